"""The smallest change to one number that makes a mission possible."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import World
from uav_schemas.task_ir import Avoid, Bound, Clause, Goal, TaskIR, TimeWindow
from uav_schemas.world import InitialState

_LONGEST_S = 3_600.0


@dataclass(frozen=True, slots=True, eq=False)
class Relaxation:
    """With `needed` in place of `given`, the whole mission has a verified flight. One step less, none was found."""

    path: str
    """Such as `time_windows.0.latest_s`, or `endurance_s` for the start's."""
    span: tuple[int, int] | None
    given: float
    needed: float
    unit: str
    task_ir: TaskIR
    start: InitialState
    trajectory: Floats

    @property
    def share(self) -> float:
        return abs(self.needed - self.given) / max(self.needed, self.given)

    def __str__(self) -> str:
        verb = "needs" if self.needed > self.given else "allows"
        return f"{verb} {self.needed:g} {self.unit}, not {round(self.given, 2):g}"


class AdjustableNumber(NamedTuple):
    """A number that can be eased, in whole steps, as far as `loosest`."""

    attribute: str
    given: float
    loosest: float
    unit: str
    step: float = 1.0


def dials_of(clause: Clause | InitialState, world: World) -> Iterator[AdjustableNumber]:
    rules = world.rules
    match clause:
        case InitialState(endurance_s=float(endurance_s)):
            yield AdjustableNumber("endurance_s", endurance_s, endurance_s + _LONGEST_S, "s")
        case TimeWindow(earliest_s=earliest_s, latest_s=latest_s):
            if latest_s is not None:
                yield AdjustableNumber("latest_s", latest_s, latest_s + _LONGEST_S, "s")
            if earliest_s:
                yield AdjustableNumber("earliest_s", earliest_s, 0.0, "s")
        case Bound(signal=signal, min=least, max=most):
            unit, step, top = ("m/s", 0.1, rules.max_speed_mps) if signal == "speed" else ("m", 1.0, rules.ceiling_m)
            if least:
                yield AdjustableNumber("min", least, 0.0, unit, step)
            if most is not None and most < top:
                yield AdjustableNumber("max", most, top, unit, step)
        case Avoid(margin_m=margin_m) if margin_m:
            yield AdjustableNumber("margin_m", margin_m, 0.0, "m")
        case Goal(dwell_s=dwell_s, laps=laps):
            if dwell_s:
                yield AdjustableNumber("dwell_s", dwell_s, 0.0, "s")
            if laps > 1:
                yield AdjustableNumber("laps", laps, 1, "laps", 1)


def least_turn(dial: AdjustableNumber, flight_with: Callable[[float], Floats | None]) -> tuple[float, Floats] | None:
    """Bisect for the value nearest to the given one that has a flight."""
    way = 1 if dial.loosest > dial.given else -1
    failed, passed = (math.floor(way * value / dial.step + 1e-9) for value in (dial.given, dial.loosest))

    def value(steps: int) -> float:
        return round(way * steps * dial.step, 6)

    if passed <= failed or (flight := flight_with(value(passed))) is None:
        return None
    # No time limit has to be later than the end of a flight that passes.
    probe = math.ceil(flight[-1, 0] / dial.step) if dial.unit == "s" and way > 0 else failed
    while passed - failed > 1:
        probe = probe if failed < probe < passed else (failed + passed) // 2
        if (found := flight_with(value(probe))) is None:
            failed = probe
        else:
            passed, flight = probe, found
    return value(passed), flight
