"""A normal form's visits and invariants as requirements."""

import math

import shapely

from uav_nl2stl.certificates.areas import ARC_ERROR, Range, swept_footprint
from uav_nl2stl.certificates.reachable import ON_SURFACE_M
from uav_nl2stl.certificates.required import RequiredVisit, Requirements
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.fragment import push_negations
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.mission.atoms import inside, state_of
from uav_nl2stl.mission.witnesses import ways_of
from uav_nl2stl.world import World


def requirements_of(form: n.NormalForm, world: World) -> Requirements:
    """The visits keep their indices. Periods that begin in mid-flight, gaps and entry limits are left out."""
    states, lasting = invariant_states(form), []
    visits = [required_visit(visit, world) for visit in form.visits]
    for visit, said, ancestors in zip(visits, form.visits, form.ancestors, strict=True):
        visit.after = {visits[index] for index in ancestors}
        if isinstance(said.manner, n.Pass):
            visit.begins = visit.begins.meet(Range(min(_closed_until_s(area, form) for area in said.areas)))
    for period, state in states.items():
        if period == n.THROUGHOUT:
            lasting.append(state)
        elif period.before_s is not None:
            lasting += [f.Or((f.Compare("time", ">=", period.before_s), part)) for part in f.conjuncts(state)]
        elif period.until and not period.since:
            for index in leading_to(period.until, form):
                visit = visits[index]
                visit.guard = f.all_of([visit.guard, state])
                if (period.through_stay or index not in period.until) and (visit.final or visit.dwell_s):
                    visit.state = f.all_of([visit.state, state])
    return Requirements(visits, f.all_of(lasting), landings=f.any_of(map(inside, form.landing_areas)))


def _closed_until_s(area: n.Area, form: n.NormalForm) -> float:
    """The geometry alone would miss this for a round area, since it enlarges both its inside and its outside."""
    closures = (each for each in form.invariants if each.requirement == n.KeepOut(area) and each.where is None)
    exact = area.nearness in (n.Nearness.INSIDE, n.Nearness.NEAR)
    return max((each.period.before_s or 0.0 for each in closures if exact), default=0.0)


def invariant_states(form: n.NormalForm) -> dict[n.Period, f.Formula]:
    states: dict[n.Period, f.Formula] = {}
    for invariant in form.invariants:
        state = push_negations(state_of(invariant, lands=bool(form.landing_areas)))
        states[invariant.period] = f.all_of([states.get(invariant.period, f.TRUE), state])
    return states


def leading_to(ends: tuple[int, ...], form: n.NormalForm) -> list[int]:
    """These visits, and all that come before them."""
    return sorted(frozenset(ends).union(*(form.ancestors[index] for index in ends)))


def required_visit(visit: n.Visit, world: World) -> RequiredVisit:
    states = [way.during for way in ways_of(visit, world)]
    if isinstance(visit.manner, n.Land):
        states = [
            f.all_of([state, *_on_a_surface(area, world)]) for state, area in zip(states, visit.areas, strict=True)
        ]
    name = " or ".join(name_of(area, world) for area in visit.areas)
    return RequiredVisit(
        f"the outside of {name}" if isinstance(visit.manner, n.Leave) else name,
        push_negations(f.any_of(dict.fromkeys(states))),
        Range(visit.earliest_s, math.inf if visit.latest_s is None else visit.latest_s),
        visit.dwell_s,
        visit.final,
    )


def end_of_stay(visit: n.Visit, made: RequiredVisit, world: World) -> RequiredVisit:
    """The moment that a gap or a period counts from. By then a drone that landed may be high above the place."""
    ways = ways_of(visit, world)
    # A survey may end in its turning room, outside its area.
    states = [way.during if isinstance(visit.manner, n.Survey) else way.there for way in ways]
    return RequiredVisit(made.name, push_negations(f.any_of(dict.fromkeys(states))), after={made, *made.after})


def name_of(area: n.Area, world: World) -> str:
    if isinstance(area.place, str):
        return world.name_of(area.place)
    return area.label or f"x {area.place.x:g}, y {area.place.y:g}"


def _on_a_surface(area: n.Area, world: World) -> tuple[f.Formula, f.Formula]:
    """Between the lowest and the highest surface in the area."""
    place = swept_footprint(area.place, world) if isinstance(area.place, str) else world.shape(area.place)
    place = place.buffer(area.reach_m * (1 + ARC_ERROR) + ON_SURFACE_M)
    lowest_m, highest_m = world.ground_range_m(place)
    roofs = world.solids[shapely.intersects(place, world.polygons[world.solids])]
    highest_m = world.prisms.heights[roofs, 1].max(initial=highest_m)
    return f.Compare("z", ">=", lowest_m - ON_SURFACE_M), f.Compare("z", "<=", float(highest_m) + ON_SURFACE_M)
