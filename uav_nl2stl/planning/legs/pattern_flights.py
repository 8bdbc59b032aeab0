"""Flies the visits that are tracks: along a corridor, round a place, and over an area."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import shapely
from shapely.ops import substring

from uav_nl2stl.arrays import Floats
from uav_nl2stl.mission import normal_form as nf
from uav_nl2stl.mission.atoms import SURVEY_TURNING_ROOM_M
from uav_nl2stl.planning.legs import patterns
from uav_nl2stl.planning.legs.ground_track import NoTrack, TrackFinder, without_repeats
from uav_nl2stl.planning.legs.height_field import LEAST_MARGIN_M, HeightField
from uav_nl2stl.planning.legs.leg_router import LegRouter
from uav_nl2stl.planning.legs.partial_flight import PartialFlight
from uav_nl2stl.planning.legs.raster import cells_near
from uav_nl2stl.planning.legs.restrictions import Confinement, Exclusion, Restrictions, Volume
from uav_nl2stl.planning.legs.stations import Stations, stations_in
from uav_nl2stl.planning.legs.transits import Approach, NoWay, Transits
from uav_nl2stl.planning.outcome import LegKind
from uav_nl2stl.world.corridors import ends_of

_HEIGHTS_ONLY_M = 50.0  # a corridor widened by this confines the heights alone
_MOST_SPURS = 60
_SPARE_REACH_M = 0.005


class PatternFlights:
    def __init__(self, router: LegRouter, flight: PartialFlight, transits: Transits) -> None:
        self._mission_router, self._router, self._flight, self._transits = router, router, flight, transits
        self._whole_margin = False

    def fly(self, manner: nf.Follow | nf.Orbit | nf.Survey, volumes: Sequence[Volume], approach: Approach) -> float:
        """Fly the pattern at the nearest place that allows it, and return when it began."""
        here = self._flight.here[None, :2]
        for volume in sorted(volumes, key=lambda volume: volume.across_m(here)[0]):
            self._router = self._mission_router.close_to(volume)
            for whole_margin in (True, False) if self._mission_router.pacing.vehicle.margin_m else (False,):
                self._whole_margin = whole_margin
                with suppress(NoTrack, NoWay):
                    match manner:
                        case nf.Follow():
                            return self._follow(volume, approach)
                        case nf.Orbit():
                            return self._orbit(volume, manner, approach)
                        case nf.Survey(spacing_m):
                            return self._survey(volume, spacing_m, approach)
        raise NoWay

    def _finder(self, restrictions: Restrictions) -> TrackFinder:
        return self._router.finder(restrictions, self._router.cruise_m or 0.0, self._whole_margin)

    def _detour_m(self, first: Floats, last: Floats, approach: Approach) -> float:
        onward_m = np.linalg.norm(approach.onward - last, axis=1).min() if len(approach.onward) else 0.0
        return math.dist(self._flight.here[:2], first) + float(onward_m)

    def _follow(self, corridor: Volume, approach: Approach) -> float:
        ends = np.array(ends_of(corridor.outline))
        ends = min(ends, ends[::-1], key=lambda pair: self._detour_m(pair[0], pair[1], approach))
        kept, depth_m = approach.during | {Confinement((corridor,))}, self._transits.depth_m
        fields, gates = [self._router.fields.under(kept)], []
        for end in ends:
            near_end = Volume(corridor.name, end[None], nf.CORRIDOR_END_REACH_M)
            found = stations_in([corridor, near_end], fields, self._router.fields.world, end, depth_m, central=False)
            if not len(found.points):
                raise NoWay
            # A pilot flies the whole length; the quickest flight goes in and out as late and as early as it may.
            aim = end if depth_m > LEAST_MARGIN_M else ends.sum(axis=0) - end
            gates.append(found.points[(found.price_s + np.hypot(*(found.points - aim).T)).argmin()])
        try:
            track, cut_m = self._finder(kept).between(*gates), self._router.cut_m
        except NoTrack:
            if self._whole_margin:
                raise
            # A neck that is narrower than the cells is threaded exactly, with a stop at each corner.
            track, cut_m = patterns.way_inside(corridor.outline, gates[0], gates[1]), None
            kept = approach.during | {
                Confinement(
                    (
                        replace(
                            corridor, corners=shapely.get_coordinates(corridor.outline.buffer(_HEIGHTS_ONLY_M).envelope)
                        ),
                    )
                )
            }
            if not (len(track) and self._finder(kept).is_clear(track)):
                raise
        return self._track(track, kept, approach, LegKind.CORRIDOR, cut_m)

    def _orbit(self, volume: Volume, orbit: nf.Orbit, approach: Approach) -> float:
        width_m, kept = orbit.farthest_m - orbit.nearest_m, approach.during
        distance_m = orbit.nearest_m + width_m * (0.5 if orbit.nearest_m else 0.65)
        lap = patterns.ring(volume.outline, distance_m, width_m / 6)
        if not self._finder(kept).is_clear(np.vstack([lap, lap[0]])):
            outer, inner = (Volume(volume.name, volume.corners, r) for r in (orbit.farthest_m, orbit.nearest_m))
            kept |= {Confinement((outer,)), *([Exclusion(inner, hazard=False)] if orbit.nearest_m else [])}
            lap = self._finder(kept).along(np.vstack([lap, lap[0]]))
            lap = np.vstack([lap, self._finder(kept).between(lap[-1], lap[0])[1:]])[:-1]
        if abs(patterns.turns_round(lap, volume.outline)) < 0.5:
            raise NoWay
        # It ends where it began, so that point has to suit the next leg too.
        barred = ~self._router.fields.under(approach.after).open_at(lap)
        first = min(range(len(lap)), key=lambda k: (barred[k], self._detour_m(lap[k], lap[k], approach)))
        cut_m = min(self._router.cut_m, width_m / 6)
        return self._track(patterns.laps_round(lap, first, orbit.turns), kept, approach, LegKind.ORBIT, cut_m)

    def _survey(self, volume: Volume, spacing_m: float, approach: Approach) -> float:
        ways = patterns.back_and_forth(patterns.survey_lines(volume.outline, spacing_m))
        way = min(ways, key=lambda way: self._detour_m(way[0], way[-1], approach) + shapely.LineString(way).length)
        # A survey is flown in one go: between its lines it must not stray from the area.
        near = Volume(volume.name, volume.corners, spacing_m / 2 + SURVEY_TURNING_ROOM_M)
        kept = approach.during | {Confinement((near,))}
        track = _with_spurs(self._finder(kept).along(way), volume.outline, spacing_m / 2, self._finder(kept))
        return self._track(track, kept, approach, LegKind.SURVEY, None)

    def _track(
        self, track: Floats, kept: Restrictions, approach: Approach, kind: LegKind, cut_m: float | None
    ) -> float:
        """Fly to the start of a track, and along it. With no `cut_m`, stop at each corner."""
        flight, router, field = self._flight, self._router, self._router.fields.under(kept)
        usual_z = float(np.median(field.preferred_z[0][field.raster.cells_at(track)]))
        start = Volume("", track[:1], 1.0)

        def at_start(fields: Sequence[HeightField]) -> Stations:
            found = stations_in([start], [field, *fields], router.fields.world, track[0], LEAST_MARGIN_M, central=True)
            found = found.where((found.points == track[0]).all(axis=1))
            # Begin as high as most of the track needs, so that it is flown level.
            return found._replace(low_z=found.high_z.clip(max=found.low_z.clip(min=usual_z)))

        self._transits.go(at_start, replace(approach, after=approach.before, onward=np.empty((0, 2))), 0.0, [start])
        leg = router.over(
            track, flight.here[2], None, kept, stops=cut_m is None, cut_m=router.cut_m if cut_m is None else cut_m
        )
        if (wait_s := router.wait_s(leg, flight.now_s, 0.0, router.timed_exclusions(kept))) is None:
            raise NoWay
        flight.stay(wait_s, approach.during)
        began_s = flight.now_s
        flight.fly(leg, kind, approach.during)
        return began_s


def _with_spurs(track: Floats, area: shapely.Geometry, reach_m: float, finder: TrackFinder) -> Floats:
    """The track, with a way out and back to each part of the area that going round an obstacle has left unseen."""
    field, line = finder.field, shapely.LineString(np.vstack([track[:1], track]))
    unseen = area - line.buffer(reach_m - _SPARE_REACH_M)
    for _ in range(_MOST_SPURS):
        if unseen.is_empty:
            return without_repeats(shapely.get_coordinates(line))
        corners = shapely.get_coordinates(unseen.segmentize(reach_m / 4))
        farthest = corners[shapely.distance(shapely.points(corners), line).argmax()]
        cells, distances_m = cells_near(field.raster, farthest[None], 0.99 * reach_m, 0.0)
        if not (usable := field.is_open[cells]).any():
            raise NoWay
        price_m = distances_m[usable] + reach_m / 3 * field.crowding[cells[usable]]
        lookout = field.raster.centres(cells[usable])[price_m.argmin()]
        fork_m = line.project(shapely.Point(lookout))
        before, after = (
            shapely.get_coordinates(substring(line, *part)) for part in ((0, fork_m), (fork_m, line.length))
        )
        spur = finder.between(before[-1], lookout)
        line = shapely.LineString(np.vstack([before, spur, spur[::-1], after]))
        unseen -= shapely.LineString(np.vstack([spur, lookout])).buffer(reach_m - _SPARE_REACH_M)
    raise NoWay
