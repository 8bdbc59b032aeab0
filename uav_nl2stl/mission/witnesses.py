"""What makes one visit, as formulas: when it begins, what holds during it, and what ends it."""

from dataclasses import dataclass

from uav_nl2stl.logic import formula as f
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.mission.atoms import LANDED, distance, inside, manoeuvre_band_m, not_yet_left
from uav_nl2stl.world import World
from uav_nl2stl.world.corridors import ends_of


@dataclass(frozen=True)
class Way:
    """One way to make a visit. With `done`, it is a passage: `during` holds from `begun` until then."""

    begun: f.Formula
    there: f.Formula
    """The flight has not yet left the visit's area."""
    during: f.Formula
    done: f.Formula | None = None


def ways_of(visit: n.Visit, world: World, clear_exits: bool = False) -> list[Way]:
    """With `clear_exits`, leaving a place means getting clear of its edge (see `NormalForm.counts_exits`)."""
    if isinstance(visit.manner, n.Leave):
        away = f.all_of(f.Not(not_yet_left(area) if clear_exits else inside(area)) for area in visit.areas)
        return [Way(away, away, away)]
    return [way for area in visit.areas for way in _ways(visit.manner, area, world)]


def _ways(manner: n.Manner, area: n.Area, world: World) -> list[Way]:
    state, there = inside(area), not_yet_left(area)
    match manner:
        case n.Land():
            resting = f.And((LANDED, state))
            return [Way(resting, there, resting)]
        case n.Follow():
            ends = [distance("dist_xy", end, "<=", n.CORRIDOR_END_REACH_M) for end in ends_of(world.shape(area.place))]
            return [Way(f.And((state, one)), there, state, f.And((state, other))) for one, other in (ends, ends[::-1])]
        case n.Orbit(nearest_m, farthest_m, turns):
            return [_manoeuvre("will_orbit", "has_orbited", area, (nearest_m, farthest_m, float(turns)))]
        case n.Survey(spacing_m):
            return [_manoeuvre("will_survey", "has_surveyed", area, (spacing_m,))]
    return [Way(state, there, state)]


def _manoeuvre(ahead: str, complete: str, area: n.Area, numbers: tuple[float, ...]) -> Way:
    begun = f.Manoeuvre(ahead, area.place, numbers)
    nearest_m, farthest_m = manoeuvre_band_m(begun)
    band = [distance("dist_xy", area.place, "<=", farthest_m)]
    band += [distance("dist_xy", area.place, ">=", nearest_m)] if nearest_m else []
    # A survey begins where its lines reach the ground to be covered, not anywhere in its turning room.
    return Way(
        f.And((begun, inside(area))), not_yet_left(area), f.all_of(band), f.Manoeuvre(complete, area.place, numbers)
    )
