"""What proves a label: a verified flight, a certificate, and the demands that the certificate needs."""

from dataclasses import dataclass
from functools import lru_cache

from uav_generator.graded.casting import Casting
from uav_generator.graded.gold import GoldWriter
from uav_generator.graded.meaning import LIMITS, STEPS, TIME_LIMITS, WAITS
from uav_generator.scene import MisfitError
from uav_nl2stl.arrays import Floats
from uav_nl2stl.certificates import Certificate, certify_mission
from uav_nl2stl.mission import Mission, compile_mission, lower
from uav_nl2stl.planning import FlightOptions
from uav_nl2stl.planning.clock import SearchBudget
from uav_nl2stl.planning.legs.planner import FIRST_TACTICS, LegPlanner
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas.vehicle import Vehicle
from uav_schemas.world import InitialState

_NO_CLOCK_S = 1e9  # no search is ended by the clock, so a slow machine makes the same data


@dataclass(frozen=True)
class ProvedConflict:
    certificate: Certificate
    demands: tuple[int, ...]


def mission_of(casting: Casting) -> Mission:
    return compile_mission(GoldWriter(casting).task_ir, casting.atlas.world, casting.start)


def passes(flight: Floats, casting: Casting) -> bool:
    mission = mission_of(casting)
    return verify(flight, casting.atlas.world, mission.stl, ltl=mission.ltl, start=casting.start).passed


def quickest_flight(casting: Casting, *, flyable: bool = False) -> Floats:
    """The reference planner's first try, verified. With `flyable`, it keeps the limit on acceleration if it can."""
    # The endurance is drawn to suit the flight, and not the other way round.
    start = casting.start.model_copy(update={"endurance_s": None})
    return _planned(mission_of(casting), casting.atlas.world, start, flyable)


@lru_cache(maxsize=16)
def _planned(mission: Mission, world: World, start: InitialState, flyable: bool) -> Floats:
    with SearchBudget(_NO_CLOCK_S) as budget:
        vehicle, options = Vehicle(assumed=True).quickest(), FlightOptions(smooth=flyable)
        outcome = LegPlanner(mission, world, start, vehicle, options, budget).fly(FIRST_TACTICS)
    if outcome is None or outcome.trajectory is None:
        raise MisfitError
    return outcome.trajectory


def refutation(casting: Casting) -> Certificate | None:
    world, start = casting.atlas.world, casting.start
    return certify_mission(lower(GoldWriter(casting).task_ir, world, start), world, start)


def require_bite(casting: Casting) -> None:
    """Each limit and wait is broken by the quickest flight that keeps all the others."""
    timeless = casting.without(*(index for index, _ in casting.demands(*TIME_LIMITS)))
    for index, _ in casting.demands(*LIMITS, *WAITS):
        if passes(quickest_flight(timeless.without(index)), timeless):
            raise MisfitError


def proved_conflict(casting: Casting, known_flight: Floats) -> ProvedConflict:
    """Demands that have a certificate together, and a flight without any one of them. Steps keep their order."""
    if (certificate := refutation(casting)) is None:
        raise MisfitError
    kept, rest = [], casting
    for index, _ in reversed(casting.demands(*STEPS, *LIMITS, *WAITS, *TIME_LIMITS)):
        if index in GoldWriter(rest).paths and _has_goal(rest.without(index)) and refutation(rest.without(index)):
            rest = rest.without(index)
        else:
            kept.append(index)
    kept = [index for index in reversed(kept) if index in GoldWriter(rest).paths]
    for smaller in (rest.without(index) for index in kept):
        if _has_goal(smaller) and not passes(known_flight, smaller):
            quickest_flight(smaller)
    return ProvedConflict(certificate, tuple(kept))


def _has_goal(casting: Casting) -> bool:
    return any(not goal.if_entering for goal in GoldWriter(casting).task_ir.goals)
