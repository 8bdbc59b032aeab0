"""A normal form as a set of constraints, so that two missions can be compared whatever their wording and order.

Each visit gets a key of its own, and every field of every primitive enters a key or a number. So two forms with the
same constraints differ only in their numbering and in what is implied, and pass the same flights.
"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import astuple
from typing import NamedTuple

from uav_eval.visit_keys import VisitKeys, area_key, rounded
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.world import World

ROUNDING = 0.0501
"""Numbers this close are the same: a conversion of units may be rounded to one decimal."""

Key = tuple[Hashable, ...]
Constraints = dict[Key, float]
"""What is constrained, such as ("latest", visit), and its number in SI units; 0 where it has none."""

_CEILINGS = ("max", "latest", "within", "longest_gap", "entries")


class Overlap(NamedTuple):
    precision: float
    recall: float
    f1: float


NO_OVERLAP = Overlap(0.0, 0.0, 0.0)


def constraints_of(form: n.NormalForm, world: World) -> Constraints:
    """Of two numbers for one thing, the stricter counts."""
    constraints: Constraints = {}
    for key, number in _constraints(form, VisitKeys(form, world), world.rules.dwell_s):
        stricter = min if key[0] in _CEILINGS else max
        constraints[key] = stricter(number, constraints.get(key, number))
    return constraints


def overlap(predicted: Constraints, gold: Constraints) -> Overlap:
    """P = shared / predicted, R = shared / gold, and their harmonic mean."""
    if predicted == gold:
        return Overlap(1.0, 1.0, 1.0)
    shared = sum(key in predicted and abs(predicted[key] - number) <= ROUNDING for key, number in gold.items())
    if not shared:
        return NO_OVERLAP
    return Overlap(shared / len(predicted), shared / len(gold), 2 * shared / (len(predicted) + len(gold)))


def _constraints(form: n.NormalForm, keys: VisitKeys, default_dwell_s: float) -> Iterator[tuple[Key, float]]:
    leaves = {at for at, visit in enumerate(form.visits) if isinstance(visit.manner, n.Leave)}
    for at, visit in enumerate(form.visits):
        earlier = keys.ancestors[at]
        if at in leaves:
            later = (other for other, each in enumerate(form.visits) if at in each.after)
            yield ("leave", keys[at], keys.of(visit.after), keys.of(later)), 0
        else:
            yield from _visit(visit, keys[at], default_dwell_s)
            yield from ((("order", keys[other], keys[at]), 0) for other in earlier - leaves)
    for gap in form.gaps:
        if gap.least_s:
            yield ("shortest_gap", keys.of(gap.since), keys[gap.visit]), gap.least_s
        if gap.most_s is not None:
            yield ("longest_gap", keys.of(gap.since), keys[gap.visit]), gap.most_s
    for invariant in form.invariants:
        yield from _invariant(invariant, keys)
    for response in form.responses:
        yield from _visit(response.visit, ("after each time in", area_key(response.trigger)), default_dwell_s)
    for limit in form.entry_limits:
        yield ("entries", area_key(limit.area)), limit.most


def _visit(visit: n.Visit, key: Hashable, default_dwell_s: float) -> Iterable[tuple[Key, float]]:
    manner = visit.manner
    # The reach of an orbit's or a survey's area follows from its numbers.
    areas = frozenset(area_key(area, with_reach=not astuple(manner)) for area in visit.areas)
    goal = (key, type(manner).__name__, areas, visit.final)
    yield ("goal", *goal, bool(visit.dwell_s)), 0
    if visit.dwell_s and abs(visit.dwell_s - default_dwell_s) > ROUNDING:
        yield ("dwell", *goal), visit.dwell_s
    if astuple(manner):
        yield ("manoeuvre", *goal, *map(rounded, astuple(manner))), 0
    if visit.earliest_s:
        yield ("earliest", key), visit.earliest_s
    if visit.latest_s is not None:
        yield ("latest", key), visit.latest_s


def _invariant(invariant: n.Invariant, keys: VisitKeys) -> Iterator[tuple[Key, float]]:
    period, where = invariant.period, invariant.where
    scope = (
        keys.of(period.since),
        keys.of(period.until),
        period.through_stay,
        period.trigger and area_key(period.trigger),
        where and area_key(where),
    )
    match invariant.requirement:
        case n.KeepOut(area) if period.before_s is not None:
            yield ("earliest", area_key(area), *scope), period.before_s
        case n.KeepOut(area):
            yield ("avoid", area_key(area, with_reach=False), *scope), area.reach_m
        case n.KeepIn(area):
            yield ("within", area_key(area, with_reach=False), *scope), area.reach_m
        case n.Limit(signal, end, value) if value or end == "max":
            yield (end, signal, *scope), value
        case n.Cruise(height_m):
            yield ("cruise", rounded(height_m), *scope), 0
