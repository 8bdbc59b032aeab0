"""Invariants that hold for part of a flight: each visit in that part has to be reached under them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import shapely

from uav_nl2stl.certificates.areas import Range, values_of
from uav_nl2stl.certificates.certificate import Certificate, contradiction
from uav_nl2stl.certificates.reachable import SLACK_M, ReachableSpace
from uav_nl2stl.certificates.required import RequiredVisit
from uav_nl2stl.logic import formula as f


class Stretch(NamedTuple):
    """`state` holds from the last of `since`, or from the start, up to the moment at which each of `visits` begins."""

    state: f.Formula
    since: list[RequiredVisit]
    visits: list[RequiredVisit]


def refute_stretches(stretches: list[Stretch], space: ReachableSpace) -> Iterator[Certificate]:
    """It also gives the visits the lags that a stretch's speed limit brings."""
    for stretch in stretches:
        yield from _cut_off(stretch, space)
        _add_lags(stretch, space)
    for visit in dict.fromkeys(visit for stretch in stretches for visit in stretch.visits):
        covering = [stretch for stretch in stretches if visit in stretch.visits]
        # A visit that is made at t = 0 has no time before it.
        if not any(stretch.since for stretch in covering) and space.admits_start(visit.state):
            continue
        state = f.all_of(stretch.state for stretch in covering)
        if not all(space.admits_start(stretch.state) for stretch in covering if not stretch.since):
            yield contradiction(f"the start already breaks a limit that holds until {visit.name}")
        if not _can_arrive(visit, space.keeping(state)):
            yield contradiction(f"{visit.name} cannot be reached within the limits that hold on the way there")


def _can_arrive(visit: RequiredVisit, space: ReachableSpace) -> bool:
    """The limits may fail at the very moment of arrival, so it is enough that they hold right beside the visit."""
    if values_of("speed", space.invariant, space.world).meet(Range(0.0)).empty:
        return False
    heights = (f.Compare("z", ">=", visit.z.low - SLACK_M), f.Compare("z", "<=", visit.z.high + SLACK_M))
    beside = visit.area.buffer(2 * SLACK_M, quad_segs=2)
    return not space.locate(f.And(heights), reachable=False, within=beside)[0].is_empty


def _cut_off(stretch: Stretch, space: ReachableSpace) -> Iterator[Certificate]:
    if not (stretch.since and stretch.visits):
        return
    origin = shapely.union_all([end.area for end in stretch.since]).buffer(2 * SLACK_M, quad_segs=2)
    onward = space.keeping(stretch.state, origin).cruising_area.union(origin)
    for visit in stretch.visits:
        if not shapely.dwithin(onward, visit.area, 2 * SLACK_M):
            after = " and ".join(end.name for end in stretch.since)
            yield contradiction(f"{visit.name} cannot be reached within the limits that hold after {after}")


def _add_lags(stretch: Stretch, space: ReachableSpace) -> None:
    speed_mps = values_of("speed", stretch.state, space.world).high
    if not 0 < speed_mps < math.inf:
        return
    sources = [*stretch.since, *stretch.visits] if len(stretch.since) == 1 else stretch.visits
    for visit in stretch.visits:
        for earlier in visit.after.intersection(sources):
            lag_s = (earlier.area.distance(visit.area) - SLACK_M) / speed_mps
            visit.lags_s[earlier] = max(lag_s, visit.lags_s.get(earlier, 0.0))
        if not stretch.since:
            visit.opens_s = max(visit.opens_s, space.origin.distance(visit.area) / speed_mps)
