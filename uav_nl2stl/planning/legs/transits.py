"""Flies to the best of some stations, and adds the leg to the flight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.planning.legs.ground_track import NoTrack
from uav_nl2stl.planning.legs.height_field import CONCESSION_S, LEAST_MARGIN_M, HeightField, HeightFields
from uav_nl2stl.planning.legs.leg_router import LegRouter
from uav_nl2stl.planning.legs.partial_flight import PartialFlight
from uav_nl2stl.planning.legs.restrictions import Exclusion, HeightLimit, Restrictions, Volume
from uav_nl2stl.planning.legs.staging import Stages, stages_to
from uav_nl2stl.planning.legs.stations import Stations, stations_in, stations_outside
from uav_nl2stl.planning.outcome import LegKind

FindStations = Callable[[Sequence[HeightField]], Stations]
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


class Transits:
    def __init__(self, router: LegRouter, flight: PartialFlight) -> None:
        self._router, self._flight = router, flight
        self._world, self._pacing, self._fields = router.fields.world, router.pacing, router.fields
        radius_m = self._pacing.vehicle.acceptance_radius_m
        self.depth_m = radius_m + _EXTRA_DEPTH_M if radius_m else LEAST_MARGIN_M
        self.travel_s = 0.0
        """How long the last leg to a station took, less its wait."""

    def leave(self, volumes: Sequence[Volume], approach: Approach, *, may_stay: bool = False) -> None:
        """Go just outside the volumes or, if that is allowed and can be, to a point inside that suits what follows."""

        def find(fields: Sequence[HeightField]) -> Stations:
            inside = self.inside(volumes, (), fields, central=False) if may_stay and len(fields) > 1 else None
            return (
                inside
                if inside and len(inside.points)
                else stations_outside(volumes, fields, self._world, self.depth_m)
            )

        self.go(find, approach, 0.0)

    def inside(
        self,
        volumes: Sequence[Volume],
        also: Sequence[Volume],
        fields: Sequence[HeightField],
        central: bool,
        depth_m: float = 0.0,
    ) -> Stations:
        here, depth_m = self._flight.here[:2], depth_m or self.depth_m
        parts = [stations_in([*also, volume], fields, self._world, here, depth_m, central) for volume in volumes]
        return Stations.joined(parts)

    def go(self, find: FindStations, approach: Approach, stay_s: float, places: Sequence[Volume] = ()) -> None:
        """Fly to the best station that can be reached. Failing that, look for one on finer cells round the places."""
        finer = (close for place in places if (close := self._router.close_to(place)) is not self._router)
        if not any(self._go(find, approach, stay_s, router.fields) for router in chain([self._router], finer)):
            raise NoWay

    def _go(self, find: FindStations, approach: Approach, stay_s: float, among: HeightFields) -> bool:
        """A station that also suits the leg after it is tried first."""
        any_height = frozenset(each for each in approach.during if not (isinstance(each, HeightLimit) and each.aim_m))
        choices = [(approach.before, approach.after), (approach.before,), (approach.during,), (any_height,)]
        for kept in dict.fromkeys(tuple(dict.fromkeys(choice)) for choice in choices):
            fields = [among.under(restrictions) for restrictions in kept]
            stations = find(fields)
            for _ in range(_STATIONS_TRIED):
                if not len(stations.points):
                    break
                there = self._best(stations, fields[0], approach)
                try:
                    stages = self._stages_to(there, approach, stay_s)
                except NoTrack as failure:
                    reached = failure.reached[self._fields.raster.cells_at(stations.points)]
                    stations = stations.where(reached & (np.hypot(*(stations.points - there[:2]).T) > _SPREAD_M))
                    continue
                for wait_s, leg in stages:
                    self._flight.stay(wait_s, approach.before)
                    self._flight.fly(leg, LegKind.TRANSIT, approach.before)
                self.travel_s = sum(leg.duration_s for _, leg in stages)
                return True
        return False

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

    def _stages_to(self, there: Floats, approach: Approach, stay_s: float) -> Stages:
        here, now_s, router = self._flight.here, self._flight.now_s, self._router
        shunned = frozenset(each for each in approach.shunned if not router.holds(each.volume, here, there))
        if shunned:
            try:
                return stages_to(router, here, there, approach.before | shunned, now_s, stay_s)
            except NoTrack:
                approach = replace(approach, before=approach.before | approach.if_not_shunned)
        return stages_to(router, here, there, approach.before, now_s, stay_s)
