"""The endurance, the waits and the time limit, set from what the quickest flight takes and what no flight can beat."""

import math
from dataclasses import dataclass, replace
from random import Random

from uav_generator.graded.casting import Casting
from uav_generator.graded.evidence import passes, quickest_flight, refutation
from uav_generator.graded.meaning import WAITS, Demand
from uav_generator.scene import MisfitError
from uav_nl2stl.arrays import Floats
from uav_nl2stl.certificates import CertificateKind

TIGHT_SHARE = 0.05
ENDURANCES_S = (180, 240, 300, 420, 600, 900, 1200, 1800)  # few, so that the tasks of a town share their starts


@dataclass(frozen=True)
class TimeLimit:
    """The least time that a mission needs lies between `bound_s`, which is proved, and `flown_s`, which was flown."""

    demand: Demand
    bound_s: float
    flown_s: float

    def is_tight(self, casting: Casting) -> bool:
        return abs(_allowed_s(casting, self.demand) - self.flown_s) <= TIGHT_SHARE * self.flown_s

    def barely(self, casting: Casting, *, feasible: bool) -> Casting:
        """The limit that can be spoken and is nearest to the edge, on one side of it."""
        edge_s, away = (math.ceil(self.flown_s + 0.5), 1) if feasible else (math.floor(self.bound_s - 0.1), -1)
        for step in range(8):
            draft = with_limit(casting, self.demand, edge_s + away * step)
            if away * (_allowed_s(draft, self.demand) - edge_s) >= 0 and self.is_tight(draft):
                return draft
        raise MisfitError


def cast_waits(casting: Casting, flight: Floats, random: Random) -> tuple[Casting, Floats]:
    for _, demand in casting.demands(*WAITS):
        slot, low_s, high_s = demand.slots["time"], 2.0, flight[-1, 0] + 1
        while high_s - low_s > 4:
            middle_s = (low_s + high_s) / 2
            kept = passes(flight, casting.with_amount(slot, middle_s))
            low_s, high_s = (middle_s, high_s) if kept else (low_s, middle_s)
        casting = casting.with_amount(slot, high_s * 1.1 + random.uniform(15, 40))
        flight = quickest_flight(casting)
    return casting, flight


def cast_endurance(casting: Casting, flight: Floats, random: Random) -> Casting:
    spare = 1.25 if casting.wording.has("reserve_share", "reserve_time") else random.uniform(1.4, 2.2)
    endurance_s = next((each for each in ENDURANCES_S if each >= spare * flight[-1, 0] + 30), None)
    if endurance_s is None:
        raise MisfitError
    casting = replace(casting, start=casting.start.model_copy(update={"endurance_s": float(endurance_s)}))
    for _, demand in casting.demands("battery"):
        casting = casting.with_amount(demand.slots["endurance"], endurance_s)
    return casting


def measure_time_limit(casting: Casting, demand: Demand, flight: Floats) -> TimeLimit:
    flown_s = time_taken_s(casting, demand, flight)
    proof = refutation(with_limit(casting, demand, 0.7 * flown_s))
    if not (proof and proof.kind is CertificateKind.DEADLINE and proof.needed_s and proof.needed_s > 0.9 * flown_s):
        raise MisfitError
    return TimeLimit(demand, proof.needed_s, flown_s)


def time_taken_s(casting: Casting, demand: Demand, flight: Floats) -> float:
    """The least whole number of seconds that the limit could be for this flight; for the whole flight, its length."""
    length_s = float(flight[-1, 0])
    if "goal" not in demand.slots:
        return length_s
    low_s, high_s = 1, math.ceil(length_s) + 1
    while high_s - low_s > 1:
        middle_s = (low_s + high_s) // 2
        kept = passes(flight, with_limit(casting, demand, middle_s))
        low_s, high_s = (low_s, middle_s) if kept else (middle_s, high_s)
    return high_s


def with_limit(casting: Casting, demand: Demand, allowed_s: float) -> Casting:
    endurance_s = casting.start.endurance_s or math.inf
    if demand.kind.startswith("reserve") and allowed_s > 0.95 * endurance_s:
        raise MisfitError
    if demand.kind == "reserve_share":
        return casting.with_amount(demand.slots["share"], 1 - allowed_s / endurance_s)
    amount_s = endurance_s - allowed_s if demand.kind == "reserve_time" else allowed_s
    return casting.with_amount(demand.slots["time"], amount_s)


def _allowed_s(casting: Casting, demand: Demand) -> float:
    endurance_s = casting.start.endurance_s or math.inf
    if demand.kind == "reserve_share":
        return float(endurance_s * (1 - casting.value(demand, "share")))
    time_s: float = casting.value(demand, "time")
    return endurance_s - time_s if demand.kind == "reserve_time" else time_s
