"""From a formula to a verified flight, or to the reason why there is none."""

from uav_nl2stl.certificates import certify
from uav_nl2stl.flyability import is_flyable
from uav_nl2stl.logic import Formula
from uav_nl2stl.planning.outcome import Attempt, FlightOptions, FlightOutcome, FlightStatus, Source
from uav_nl2stl.planning.planner import plan
from uav_nl2stl.planning.result import PlanStatus
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas.world import InitialState

_DEFAULTS = FlightOptions()


def fly(
    formula: Formula,
    world: World,
    start: InitialState,
    options: FlightOptions = _DEFAULTS,
    *,
    ltl: Formula | None = None,
) -> FlightOutcome:
    """Certify, plan and verify."""
    result = plan(formula, world, start, timeout_s=options.timeout_s)
    if result.trajectory is not None:
        diagnostic = verify(result.trajectory, world, formula, start=start)
        attempts = (Attempt(Source.LATTICE, result.trajectory, diagnostic),)
        flyable = is_flyable(result.trajectory, world.rules)
        return FlightOutcome(
            FlightStatus.FLOWN, result.trajectory, flyable, diagnostic, attempts, lattice_cost_s=result.cost_s
        )
    if result.status is PlanStatus.UNSUPPORTED:
        return FlightOutcome(FlightStatus.UNSUPPORTED, reason=result.reason)
    if certificate := certify(formula, world, start):
        return FlightOutcome(FlightStatus.IMPOSSIBLE, certificate=certificate, reason=certificate.reason)
    timed_out = result.status is PlanStatus.TIMEOUT
    return FlightOutcome(
        FlightStatus.TIMEOUT if timed_out else FlightStatus.IMPOSSIBLE_ON_LATTICE, reason=result.reason
    )
