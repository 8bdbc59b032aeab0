"""A cruise height that holds throughout. It spares only the first climb, the last descent and landings."""

from collections.abc import Iterator

from uav_nl2stl.certificates.certificate import Certificate, contradiction
from uav_nl2stl.certificates.reachable import ON_SURFACE_M, ReachableSpace
from uav_nl2stl.certificates.required import RequiredVisit
from uav_nl2stl.logic import formula as f
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.mission.atoms import LANDING
from uav_nl2stl.verifier.vertical import LEAST_GRADIENT, LEAST_LEG_M

_SLACK_M = 1.5 * LEAST_LEG_M  # more than a climb may drift in its pauses


def refute_cruise(form: n.NormalForm, visits: list[RequiredVisit], space: ReachableSpace) -> Iterator[Certificate]:
    heights_m = [
        each.requirement.height_m
        for each in form.invariants
        if isinstance(each.requirement, n.Cruise) and each.period == n.THROUGHOUT and each.where is None
    ]
    if not heights_m:
        return
    start, world, lands = space.start, space.world, bool(form.landing_areas)
    low_m, high_m = max(heights_m) - n.CRUISE_TOLERANCE_M, min(heights_m) + n.CRUISE_TOLERANCE_M
    band = f.And((f.Compare("altitude", ">=", low_m), f.Compare("altitude", "<=", high_m)))
    cruise = f"a cruise at {' and at '.join(f'{height_m:g} m' for height_m in heights_m)}"
    start_m = start.z - float(world.ground_m(start.x, start.y)) + ON_SURFACE_M
    away_m = {visit: space.origin.distance(visit.area) for visit in visits}

    # A flight that goes anywhere is at that height outside its vertical legs too, where floors bind. One that may
    # land could instead sink from its start to a landing, if all its visits are near enough for that.
    travels = max(away_m.values(), default=0.0) > (_run_m(start_m) if lands else _SLACK_M)
    if space.keeping(band).cruising_z.empty if travels else space.locate(band)[0].is_empty:
        yield contradiction(f"the other limits leave no room for {cruise}")
    descent_m = _run_m(world.rules.ceiling_m if lands else high_m)
    for visit in visits:
        later = [other for other in visits if visit in other.after]
        between = away_m[visit] > _run_m(max(start_m, high_m)) and any(
            visit.area.distance(other.area) > descent_m for other in later
        )
        if between and space.locate(f.all_of([visit.state, f.Or((band, LANDING))]))[0].is_empty:
            yield contradiction(f"{visit.name} cannot be reached from {cruise}")


def _run_m(height_m: float) -> float:
    """The most ground that a climb or a descent of this height covers."""
    return height_m / LEAST_GRADIENT + _SLACK_M
