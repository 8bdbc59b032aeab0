"""A way that one leg cannot fly: it stops between closures, or leaves and enters tight places on finer cells."""

from contextlib import suppress

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.planning.legs.ground_track import NoTrack
from uav_nl2stl.planning.legs.leg_router import LegRouter
from uav_nl2stl.planning.legs.raster import cells_near
from uav_nl2stl.planning.legs.restrictions import Restrictions, Volume
from uav_nl2stl.planning.legs.timing import TimedLeg
from uav_nl2stl.world.trajectory import positions_at

Stages = list[tuple[float, TimedLeg]]
"""Each leg, after the wait before it."""
_COARSE_CELL_M = 5.0
_GATE_CELLS = 6  # how far from a tight place the coarse cells may take over
_GATES_TRIED = 6
_HOLDING_POINTS = 12
_MOST_HOLDS = 3


def stages_to(
    router: LegRouter, here: Floats, there: Floats, kept: Restrictions, now_s: float, stay_s: float
) -> Stages:
    """Raises NoTrack."""
    field = router.fields.under(kept)
    stages: Stages = []
    tight_start, tight_end = ~field.open_at(np.array([here, there])[:, :2]) & (field.raster.cell_m > _COARSE_CELL_M)
    parts = [(router, there)]
    if tight_end and (found := _gate(router, there, kept)):
        parts = [(router, found[1]), (found[0], there)]
    if tight_start and (found := _gate(router, here, kept)):
        parts.insert(0, found)
    for each, goal in parts:
        try:
            stages += _with_holds(each, here, goal, kept, now_s + _duration_s(stages), stay_s * (goal is there))
        except NoTrack as failure:
            raise failure if each is router else NoTrack(field.is_open) from None
        here = goal
    return stages


def _duration_s(stages: Stages) -> float:
    return sum(wait_s + leg.duration_s for wait_s, leg in stages)


def _gate(router: LegRouter, point: Floats, kept: Restrictions) -> tuple[LegRouter, Floats] | None:
    """A router for the point's surroundings, and the nearest point of an open coarse cell that it links it to."""
    field = router.fields.under(kept)
    reach_m = _GATE_CELLS * field.raster.cell_m
    close = router.close_to(Volume("", point[None, :2], reach_m))
    cells, distances_m = cells_near(field.raster, point[None, :2], reach_m, 0.0)
    cells = cells[distances_m.argsort()]
    for cell in cells[field.is_open[cells]][:_GATES_TRIED]:
        (x, y), (low_z, high_z) = field.raster.centres(np.array([cell]))[0], field.preferred_z
        wanted_z = point[2] if router.cruise_m is None else field.ground_m[cell] + router.cruise_m
        with suppress(NoTrack):
            close.finder(kept, router.cruise_m or 0.0).between(point[:2], np.array([x, y]))
            return close, np.array([x, y, np.clip(wanted_z, low_z[cell], high_z[cell])])
    return None


def _with_holds(
    router: LegRouter, here: Floats, there: Floats, kept: Restrictions, now_s: float, stay_s: float
) -> Stages:
    """If no wait at the start will do, go as far as is open, and wait there."""
    stages: Stages = []
    while True:
        clock_s = now_s + _duration_s(stages)
        try:
            return [*stages, router.to(here, there, kept, clock_s, stay_s)]
        except NoTrack:
            if len(stages) == _MOST_HOLDS or not (hold := _furthest_hold(router, here, there, kept, clock_s)):
                raise
        stages.append(hold)
        here = hold[1].rows[-1, 1:]


def _furthest_hold(
    router: LegRouter, here: Floats, there: Floats, kept: Restrictions, now_s: float
) -> tuple[float, TimedLeg] | None:
    if not (timed := router.timed_exclusions(kept)):
        return None
    rows = router.quickest(here, there, kept).rows
    points = positions_at(rows, np.linspace(rows[-1, 0], 0.0, _HOLDING_POINTS + 2)[1:-1])
    margin_m = router.pacing.vehicle.margin_m
    for part in (part for each in timed if each.period_s[1] > now_s for part in each.volume.swept):
        points = points[part.distances_m(points) > margin_m + 1]
    for point in points[np.hypot(*(points[:, 1:3] - here[:2]).T) > 1]:
        with suppress(NoTrack):
            return router.to(here, point[1:], kept, now_s, 0.0)
    return None
