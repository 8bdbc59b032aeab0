"""Flies one visit: picks its station or its pattern, and adds the legs to the flight."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import formula as f
from uav_nl2stl.mission import normal_form as nf
from uav_nl2stl.mission.atoms import manoeuvre_band_m
from uav_nl2stl.planning.legs import patterns
from uav_nl2stl.planning.legs.ground_track import NoTrack
from uav_nl2stl.planning.legs.height_field import CONCESSION_S, LEAST_MARGIN_M, HeightField
from uav_nl2stl.planning.legs.leg_router import LegRouter
from uav_nl2stl.planning.legs.mission_geometry import MissionGeometry
from uav_nl2stl.planning.legs.partial_flight import PartialFlight
from uav_nl2stl.planning.legs.restrictions import Confinement, Exclusion, HeightLimit, Restrictions, Volume
from uav_nl2stl.planning.legs.stations import Stations, landing_spots, stations_in, stations_outside
from uav_nl2stl.planning.legs.timing import TimedLeg
from uav_nl2stl.planning.outcome import LegKind
from uav_nl2stl.world.corridors import ends_of
from uav_schemas.world import Kind

_STATIONS_TRIED = 4
_EXTRA_DEPTH_M = 1.0  # beyond the acceptance radius
_SPREAD_M = 10.0  # a station that failed takes its neighbours with it


class NoWay(Exception):
    """No station of a visit could be reached."""


@dataclass(frozen=True)
class Approach:
    """The restrictions on the way to a visit, during it and after it, and where the flight may go next."""

    before: Restrictions
    during: Restrictions
    after: Restrictions
    shunned: frozenset[Exclusion]
    if_not_shunned: Restrictions
    onward: Floats
    """Rows of x, y."""


class Visitor:
    def __init__(self, geometry: MissionGeometry, router: LegRouter, flight: PartialFlight, spacing: float) -> None:
        self._geometry, self._router, self._flight, self._spacing = geometry, router, flight, spacing
        self._world, self._pacing, self._fields = geometry.world, router.pacing, router.fields
        radius_m = self._pacing.vehicle.acceptance_radius_m
        self.depth_m = radius_m + _EXTRA_DEPTH_M if radius_m else LEAST_MARGIN_M
        self.travel_s = 0.0
        """How long the last leg to a station took, less its wait."""

    def make(self, visit: nf.Visit, approach: Approach, meet_s: float, also: Sequence[Volume] = ()) -> float:
        """Returns when the visit began. A place that moves is met where it is at `meet_s`; `also` hold the station."""
        volumes = [volume.at(meet_s) for volume in self._geometry.volumes(*visit.areas)]
        flight, stay_s = self._flight, self._pacing.whole_ticks_s(visit.dwell_s)
        moving = any(volume.track is not None for volume in self._geometry.volumes(*visit.areas))
        match visit.manner:
            case nf.Leave():
                self.leave(volumes, approach)
                return flight.now_s
            case nf.Pass():
                kinds = map(self._geometry.kind_of, visit.areas)
                central = self.depth_m > LEAST_MARGIN_M and {Kind.PAD, Kind.POINT}.issuperset(kinds)
                # What moves must hold the station for the whole stay, but must not be flown into.
                central |= moving and not volumes[0].reach_m
                depth_m = max(self.depth_m, volumes[0].reach_m / 2 * moving)
                self._go(lambda fields: self._inside(volumes, also, fields, central, depth_m), approach, stay_s)
                began_s = self._entered_s(volumes)
                ready_s = max(meet_s if moving else 0.0, visit.earliest_s)
                flight.stay(self._pacing.whole_ticks_s(ready_s - flight.now_s), approach.during)
            case nf.Land():
                stay_s += self._pacing.tick_s if visit.dwell_s or not visit.final else 0.0
                self._go(lambda fields: self._spots(visit, volumes, also, fields[0], approach), approach, stay_s)
                flight.stay(self._pacing.whole_ticks_s(visit.earliest_s - flight.now_s), approach.during)
                began_s = flight.now_s
            case _:
                began_s = self._first_that_works(visit.manner, volumes, approach)
        flight.stay(stay_s, approach.during)
        flight.mark_visit(min(volumes, key=lambda volume: volume.across_m(flight.here[None, :2])[0]).name)
        return began_s

    def leave(self, volumes: Sequence[Volume], approach: Approach, *, may_stay: bool = False) -> None:
        """Go just outside the volumes or, if that is allowed and can be, to a point inside that suits what follows."""

        def find(fields: Sequence[HeightField]) -> Stations:
            inside = self._inside(volumes, (), fields, central=False) if may_stay and len(fields) > 1 else None
            return (
                inside
                if inside and len(inside.points)
                else stations_outside(volumes, fields, self._world, self.depth_m)
            )

        self._go(find, approach, 0.0)

    def _entered_s(self, volumes: Sequence[Volume]) -> float:
        """When the unbroken stay that the flight is in began."""
        since_s = self._flight.now_s
        for entry_s, exit_s in reversed(self._flight.times_in(*volumes)):
            since_s = min(since_s, entry_s) if exit_s >= since_s else since_s
        return since_s

    def _inside(
        self, volumes: Sequence[Volume], also: Sequence[Volume], fields: Sequence[HeightField], central: bool, depth_m: float = 0.0
    ) -> Stations:
        here, depth_m = self._flight.here[:2], depth_m or self.depth_m
        parts = [stations_in([*also, volume], fields, self._world, here, depth_m, central) for volume in volumes]
        return Stations.joined(parts)

    def _spots(
        self, visit: nf.Visit, volumes: Sequence[Volume], also: Sequence[Volume], field: HeightField, approach: Approach
    ) -> Stations:
        parts = []
        for area, volume in zip(visit.areas, volumes, strict=True):
            kind = self._geometry.kind_of(area)
            # A pad or a position was chosen by the operator: its middle is worth more than a margin.
            margin_m = 0.0 if kind in (Kind.PAD, Kind.POINT) else self._pacing.vehicle.margin_m
            roof = kind in (Kind.BUILDING, Kind.OBSTACLE, Kind.PAD, Kind.POINT)
            parts.append(landing_spots(volume, field, approach.before, self._world, margin_m, roof))
        spots = Stations.joined(parts)
        for volume in also:
            spots = spots.where(volume.across_m(spots.points) < volume.reach_m)
        return spots

    def _go(
        self,
        find: Callable[[Sequence[HeightField]], Stations],
        approach: Approach,
        stay_s: float,
        kind: LegKind = LegKind.TRANSIT,
    ) -> None:
        """Fly to the best station that can be reached. One that also suits the leg after it is tried first."""
        flight = self._flight
        any_height = frozenset(each for each in approach.during if not (isinstance(each, HeightLimit) and each.aim_m))
        choices = [(approach.before, approach.after), (approach.before,), (approach.during,), (any_height,)]
        for kept in dict.fromkeys(tuple(dict.fromkeys(choice)) for choice in choices):
            fields = [self._fields.under(restrictions) for restrictions in kept]
            stations = find(fields)
            for _ in range(_STATIONS_TRIED):
                if not len(stations.points):
                    break
                there = self._best(stations, fields[0], approach)
                try:
                    wait_s, leg, restrictions = self._leg_to(there, approach, stay_s)
                except NoTrack as failure:
                    reached = failure.reached[self._fields.raster.cells_at(stations.points)]
                    stations = stations.where(reached & (np.hypot(*(stations.points - there[:2]).T) > _SPREAD_M))
                    continue
                flight.stay(wait_s, approach.before)
                flight.fly(leg, kind, restrictions)
                self.travel_s = leg.duration_s
                return
        raise NoWay

    def _best(self, stations: Stations, field: HeightField, approach: Approach) -> Floats:
        """The station with the least price and time, to it and onward."""
        here, pacing, points = self._flight.here, self._pacing, stations.points
        height_m = self._router.cruise_m if field.aim_m is None else field.aim_m
        wanted_z = here[2] if height_m is None else self._world.ground_m(*points.T) + height_m
        z = np.clip(wanted_z, stations.low_z, stations.high_z)
        level_s, upright_s = np.hypot(*(points - here[:2]).T) / pacing.speed_mps, abs(z - wanted_z) / pacing.climb_mps
        cost_s = stations.price_s + (np.hypot(level_s, upright_s) if height_m is None else level_s + 2 * upright_s)
        if len(approach.onward):
            cost_s += np.linalg.norm(points[:, None] - approach.onward, axis=2).min(axis=1) / pacing.speed_mps * 0.99
        for each in approach.shunned | self._router.timed_exclusions(approach.before):
            if each.period_s[1] > self._flight.now_s:
                spare_m = pacing.vehicle.margin_m * each.hazard + 2 * field.raster.radius_m + LEAST_MARGIN_M
                within = [part.across_m(points) < part.reach_m + spare_m for part in each.volume.swept]
                cost_s += CONCESSION_S / 2 * np.any(within, axis=0)
        best = cost_s.argmin()
        return np.array([*points[best], z[best]])

    def _leg_to(self, there: Floats, approach: Approach, stay_s: float) -> tuple[float, TimedLeg, Restrictions]:
        here, now_s, router = self._flight.here, self._flight.now_s, self._router
        shunned = frozenset(each for each in approach.shunned if not router.holds(each.volume, here, there))
        if shunned:
            try:
                return *router.to(here, there, approach.before | shunned, now_s, stay_s), approach.before
            except NoTrack:
                approach = replace(approach, before=approach.before | approach.if_not_shunned)
        return *router.to(here, there, approach.before, now_s, stay_s), approach.before

    def _first_that_works(self, manner: nf.Manner, volumes: Sequence[Volume], approach: Approach) -> float:
        """Fly a pattern at the nearest place that allows it, and return when it began."""
        here = self._flight.here[None, :2]
        for volume in sorted(volumes, key=lambda volume: volume.across_m(here)[0]):
            try:
                if isinstance(manner, nf.Follow):
                    return self._follow(volume, approach)
                if isinstance(manner, nf.Orbit):
                    return self._orbit(volume, manner, approach)
                assert isinstance(manner, nf.Survey)
                return self._survey(volume, manner, approach)
            except (NoTrack, NoWay):
                continue
        raise NoWay

    def _detour_m(self, first: Floats, last: Floats, approach: Approach) -> float:
        onward_m = np.linalg.norm(approach.onward - last, axis=1).min() if len(approach.onward) else 0.0
        return math.dist(self._flight.here[:2], first) + float(onward_m)

    def _follow(self, corridor: Volume, approach: Approach) -> float:
        ends = np.array(ends_of(corridor.outline))
        ends = min(ends, ends[::-1], key=lambda pair: self._detour_m(pair[0], pair[1], approach))
        first, last = (Volume(corridor.name, end[None], nf.CORRIDOR_END_REACH_M) for end in ends)
        inside, central = approach.during | {Confinement((corridor,))}, self.depth_m > LEAST_MARGIN_M
        entering = replace(approach, during=inside, after=inside, onward=ends[1:])
        self._go(lambda fields: self._inside([first], [corridor], fields, central), entering, 0.0)
        began_s, within = self._flight.now_s, replace(approach, before=inside, during=inside)
        self._go(lambda fields: self._inside([last], [corridor], fields, central), within, 0.0, LegKind.CORRIDOR)
        return began_s

    def _orbit(self, volume: Volume, orbit: nf.Orbit, approach: Approach) -> float:
        width_m = orbit.farthest_m - orbit.nearest_m
        distance_m = orbit.nearest_m + width_m * (0.5 if orbit.nearest_m else 0.65)
        corners = patterns.ring(volume.outline, distance_m, width_m / 6)
        first = min(range(len(corners)), key=lambda k: self._detour_m(corners[k], corners[k], approach))
        track, restrictions = patterns.laps_round(corners, first, orbit.turns), approach.during
        if not self._router.finder(restrictions, self._router.cruise_m or 0.0).is_clear(track):
            outer, inner = (Volume(volume.name, volume.corners, r) for r in (orbit.farthest_m, orbit.nearest_m))
            restrictions |= {Confinement((outer,)), Exclusion(inner, hazard=False)}
            finder = self._router.finder(restrictions, self._router.cruise_m or 0.0)
            lap = finder.along(np.vstack([corners, corners[0]]))
            lap = np.vstack([lap, finder.between(lap[-1], lap[0])[1:]])[:-1]
            if len(lap) < 3:
                raise NoWay
            track = patterns.laps_round(lap, int(np.hypot(*(lap - track[0]).T).argmin()), orbit.turns)
        cut_m = min(self._router.cut_m, width_m / 6)
        return self._pattern(track, restrictions, approach, LegKind.ORBIT, cut_m)

    def _survey(self, volume: Volume, survey: nf.Survey, approach: Approach) -> float:
        ways = patterns.back_and_forth(patterns.survey_lines(volume.outline, survey.spacing_m * self._spacing))
        way = min(ways, key=lambda way: self._detour_m(way[0], way[-1], approach) + shapely.LineString(way).length)
        # A survey is flown in one go: between its lines it must not stray from the area.
        near = Volume(
            volume.name, volume.corners, manoeuvre_band_m(f.Manoeuvre("will_survey", "", (survey.spacing_m,)))[1]
        )
        kept = approach.during | {Confinement((near,))}
        track = self._router.finder(kept, self._router.cruise_m or 0.0).along(way)
        return self._pattern(track, kept, approach, LegKind.SURVEY, self._router.cut_m)

    def _pattern(self, track: Floats, kept: Restrictions, approach: Approach, kind: LegKind, cut_m: float) -> float:
        """Fly to the start of a track, and along it."""
        flight, router, stops = self._flight, self._router, kind is LegKind.SURVEY
        field = self._fields.under(kept)
        floors_z = field.preferred_z[0][field.raster.cells_at(track)]
        start = Volume("", track[:1], 1.0)

        def at_start(fields: Sequence[HeightField]) -> Stations:
            found = stations_in([start], [*fields, field], self._world, track[0], LEAST_MARGIN_M, central=True)
            found = found.where((found.points == track[0]).all(axis=1))
            # Begin as high as most of the track needs, so that it is flown level.
            return found._replace(low_z=np.clip(np.median(floors_z), found.low_z, found.high_z))

        self._go(at_start, replace(approach, after=approach.before, onward=np.empty((0, 2))), 0.0)
        leg = router.over(track, flight.here[2], None, kept, stops, cut_m)
        if (wait_s := router.wait_s(leg, flight.now_s, 0.0, router.timed_exclusions(kept))) is None:
            raise NoWay
        flight.stay(wait_s, approach.during)
        began_s = flight.now_s
        flight.fly(leg, kind, approach.during)
        return began_s
