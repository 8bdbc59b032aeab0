"""The smallest change to one number that makes a mission possible."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import World
from uav_schemas.task_ir import Avoid, Bound, Clause, Goal, StayWithin, TaskIR, TimeWindow
from uav_schemas.world import InitialState

_LONGEST_S = 3_600.0
_LOWEST_CRUISE_M = 10.0
_WIDEST_SPACING_M = 200.0
_MOST_ENTRIES = 12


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
        scale, unit = (100, "% in reserve") if self.unit == "share" else (1, f" {self.unit}")
        unit = unit.removesuffix("s") if self.needed == 1 and self.unit in ("laps", "times") else unit
        return f"{verb} {scale * self.needed:g}{unit}, not {round(scale * self.given, 2):g}"


class AdjustableNumber(NamedTuple):
    """A number that can be eased, in whole steps, as far as `loosest`."""

    attribute: str
    given: float
    loosest: float
    unit: str
    step: float = 1.0
    at_once: bool = False
    """No value short of `loosest` is worth suggesting."""


def adjustable_numbers(clause: Clause | InitialState, task_ir: TaskIR, world: World) -> Iterator[AdjustableNumber]:
    rules = world.rules
    ranges: dict[str, tuple[float, str, float]] = {}  # the loosest value, the unit and the step
    match clause:
        case InitialState(endurance_s=float(endurance_s)):
            ranges["endurance_s"] = endurance_s + _LONGEST_S, "s", 1.0
        case TimeWindow(latest_s=latest_s):
            ranges["latest_s"] = (latest_s or 0.0) + _LONGEST_S, "s", 1.0
            ranges |= {
                "earliest_s": (0.0, "s", 1.0),
                "reserve_s": (0.0, "s in reserve", 1.0),
                "reserve_share": (0.0, "share", 0.01),
            }
        case Bound(signal=signal):
            unit, step, top = ("m/s", 0.1, rules.max_speed_mps) if signal == "speed" else ("m", 1.0, rules.ceiling_m)
            ranges |= {"min": (0.0, unit, step), "within_m": (0.0, "m", 1.0)}
            for end in ("max", "at") if signal == "speed" else ("max",):
                ranges[end] = max(top, getattr(clause, end) or 0.0), unit, step
            if signal == "altitude" and clause.at is not None:
                yield from _cruise_heights(clause.at, task_ir, world)
        case StayWithin(distance_m=distance_m):
            ranges["distance_m"] = max(math.hypot(*world.map.size), distance_m or 0.0), "m", 1.0
        case Avoid(entries=entries):
            ranges |= {"margin_m": (0.0, "m", 1.0)} | ({"entries": (_MOST_ENTRIES, "entries", 1)} if entries else {})
        case Goal(spacing_m=spacing_m):
            ranges |= {"dwell_s": (0.0, "s", 1.0), "laps": (1, "laps", 1), "times": (1, "times", 1)}
            ranges["spacing_m"] = max(_WIDEST_SPACING_M, spacing_m or 0.0), "m", 1.0
    for attribute, (loosest, unit, step) in ranges.items():
        if (given := getattr(clause, attribute)) not in (None, loosest):
            yield AdjustableNumber(attribute, given, loosest, unit, step)


def _cruise_heights(given_m: float, task_ir: TaskIR, world: World) -> Iterator[AdjustableNumber]:
    """Back to the limit that it breaks, which its tolerance would blur; or else down, or up."""
    bounds = [each for each in task_ir.metric_bounds if isinstance(each, Bound) and each.signal == "altitude"]
    bounds = [each for each in bounds if not (each.over or each.scope)]
    highest_m = min([world.rules.ceiling_m, *(each.max for each in bounds if each.max is not None)])
    lowest_m = max([0.0, *(each.min or 0.0 for each in bounds)])
    if not lowest_m <= given_m <= highest_m:
        yield AdjustableNumber("at", given_m, highest_m if given_m > highest_m else lowest_m, "m", at_once=True)
    else:
        yield from (AdjustableNumber("at", given_m, end, "m") for end in (max(lowest_m, _LOWEST_CRUISE_M), highest_m))


def least_change(
    number: AdjustableNumber, is_refuted: Callable[[float], bool], flight_with: Callable[[float], Floats | None]
) -> tuple[float, Floats] | None:
    """The value nearest to the given one that has a flight. Certificates, being quick, narrow the bisection first."""
    way = 1 if number.loosest > number.given else -1
    failed, passed = (math.floor(way * value / number.step + 1e-9) for value in (number.given, number.loosest))

    def value(steps: int) -> float:
        return round(way * steps * number.step, 6)

    loosest = number.loosest if number.at_once else value(passed)
    if (passed <= failed and not number.at_once) or is_refuted(loosest) or (flight := flight_with(loosest)) is None:
        return None
    if number.at_once:
        return loosest, flight
    # No time limit has to be later than the end of a flight that passes.
    ending = math.ceil(flight[-1, 0] / number.step) if number.unit == "s" and way > 0 else passed
    failed += bisect_left(range(failed + 1, min(passed, ending)), True, key=lambda at: not is_refuted(value(at)))
    probes = iter([ending, failed + 1])
    while passed - failed > 1:
        probe = next((probe for probe in probes if failed < probe < passed), (failed + passed) // 2)
        if (found := flight_with(value(probe))) is None:
            failed = probe
        else:
            passed, flight = probe, found
    return value(passed), flight
