"""One leg from where the flight is: its ground track, its heights and its times."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from uav_nl2stl.arrays import Booleans, Floats
from uav_nl2stl.caching import cached_method
from uav_nl2stl.planning.legs.ground_track import NoTrack, TrackFinder
from uav_nl2stl.planning.legs.height_field import CORNER_CUT_M, LEAST_MARGIN_M, HeightFields, changing_solids
from uav_nl2stl.planning.legs.raster import Raster
from uav_nl2stl.planning.legs.restrictions import Exclusion, Restrictions, Volume
from uav_nl2stl.planning.legs.timing import Pacing, TimedLeg, in_the_way, least_wait_s
from uav_nl2stl.planning.legs.vertical_profile import VerticalProfile
from uav_nl2stl.planning.smoothing.dynamics import KNOT
from uav_nl2stl.verifier.vertical import LEAST_LEG_M

_HEIGHT_STEP_M = 5.0
_BUILT_UP_PERCENTILE = 75
_SURROUNDINGS_M = 40.0
_WORTH_REFINING = 0.7
_NEARBY_M = (-90.0, -45.0, 0.0, 45.0, 90.0)
_ABOVE_EVERYTHING_M = 1e4


class LegRouter:
    def __init__(self, fields: HeightFields, pacing: Pacing, cut_m: float = CORNER_CUT_M) -> None:
        self.fields, self.pacing, self.cut_m, self._world = fields, pacing, cut_m, fields.world
        self.cruise_m = pacing.vehicle.cruise_height_m

    def close_to(self, volume: Volume) -> "LegRouter":
        """A router for the surroundings of a place, whose cells are finer if the mission is much larger than that."""
        raster = Raster.around(
            volume.corners, volume.reach_m + _SURROUNDINGS_M, self._world.map.size, self.fields.raster.size
        )
        if raster.cell_m > _WORTH_REFINING * self.fields.raster.cell_m:
            return self
        router = LegRouter(self.fields.on(raster), self.pacing, self.cut_m)
        router.cruise_m = self.cruise_m
        return router

    @cached_method(4)
    def finder(self, restrictions: Restrictions, height_m: float, whole_margin: bool = False) -> TrackFinder:
        field, pacing = self.fields.under(restrictions), self.pacing
        if whole_margin:
            field = replace(field, is_open=field.is_open & (field.crowding == 0))
        height_m = height_m if field.aim_m is None else field.aim_m
        crowding_cost = 6.0 if pacing.vehicle.margin_m else 0.02
        return TrackFinder(field, height_m, pacing.speed_mps, pacing.climb_mps, crowding_cost)

    def roof_height_m(self, points: Floats, restrictions: Restrictions) -> float:
        """A round height above the ground that clears most of what stands near the lines through the points."""
        field = self.fields.under(restrictions)
        along_m = np.append(0.0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))
        probes_m = np.linspace(0.0, along_m[-1], 2 + int(along_m[-1] / field.raster.cell_m))
        probes = np.column_stack([np.interp(probes_m, along_m, axis) for axis in points.T])
        around = np.stack(np.meshgrid(_NEARBY_M, _NEARBY_M), axis=-1).reshape(-1, 1, 2)
        cells = field.raster.cells_at((probes + around).reshape(-1, 2))
        floors_m = (field.preferred_z[0][cells] - field.ground_m[cells])[field.is_open[cells]]
        height_m = np.percentile(floors_m, _BUILT_UP_PERCENTILE) if len(floors_m) else 0.0
        return _HEIGHT_STEP_M * math.ceil(height_m / _HEIGHT_STEP_M)

    def to(
        self, here: Floats, there: Floats, restrictions: Restrictions, now_s: float, stay_s: float
    ) -> tuple[float, TimedLeg]:
        """The wait and the leg that arrive first, by waiting for what is in the way or by going round it."""
        leg = self.quickest(here, there, restrictions)
        timed, found = self.timed_exclusions(restrictions), []
        met: set[Exclusion] = set()
        for _ in range(3):
            if (wait_s := self.wait_s(leg, now_s, stay_s, timed)) is not None:
                found.append((wait_s, leg))
            flight = leg.rows + np.array([now_s, 0, 0, 0])
            crossed = {each for each in timed - met if in_the_way(flight, each, self.pacing.vehicle.margin_m + 1)}
            detours = {each for each in crossed if not any(self.holds(part, here, there) for part in each.volume.swept)}
            if wait_s == 0 or not detours:
                break
            met |= detours
            try:
                leg = self.quickest(here, there, restrictions.union(*(each.at_all_times for each in met)))
            except NoTrack:
                break
        if not found:
            raise NoTrack(self.fields.under(restrictions).is_open)
        return min(found, key=lambda option: option[0] + option[1].duration_s)

    def holds(self, volume: Volume, *points: Floats) -> bool:
        """Whether the cells that keeping out of the volume would close take in one of the points."""
        reach_m = volume.reach_m + 2 * self.fields.raster.radius_m + LEAST_MARGIN_M
        return bool(volume.across_m(np.array(points)[:, :2]).min() <= reach_m)

    def timed_exclusions(self, restrictions: Restrictions) -> frozenset[Exclusion]:
        every = restrictions | changing_solids(self._world, restrictions)
        return frozenset(each for each in every if isinstance(each, Exclusion) and each.timed)

    def wait_s(self, leg: TimedLeg, now_s: float, stay_s: float, timed: frozenset[Exclusion]) -> float | None:
        for spare_m in dict.fromkeys([self.pacing.vehicle.margin_m + 0.05, 0.05]):
            if (wait_s := least_wait_s(leg, now_s, stay_s, timed, spare_m, self.pacing)) is not None:
                return wait_s
        return None

    def over(
        self, track: Floats, start_z: float, end_z: float | None, restrictions: Restrictions, stops: bool, cut_m: float
    ) -> TimedLeg:
        """The leg along a given track; with `stops`, it rests at each corner."""
        if len(track) > 1:
            profile = VerticalProfile(track, self.fields.under(restrictions), self._world, self.cruise_m)
            rests: Booleans = np.full(len(track), stops)
            return self.pacing.time(profile.knots(start_z, end_z, rests, cut_m), restrictions)
        heights = list(dict.fromkeys([start_z, start_z if end_z is None else end_z]))
        field, cell = self.fields.under(restrictions), self.fields.raster.cells_at(track)[0]
        if heights == [end_z] and self._world.on_surface(
            track[0, 0], track[0, 1], start_z
        ):  # a landing needs a take-off before it
            wanted_z = max(field.ground_m[cell] + (field.aim_m or self.cruise_m or 0.0), start_z + 2 * LEAST_LEG_M)
            heights = [start_z, float(np.clip(wanted_z, *(z[cell] for z in field.preferred_z))), start_z]
        knots = np.zeros(len(heights), KNOT)
        (knots["x"], knots["y"]), knots["z"], knots["rest"] = track[0], heights, True
        knots["cap_mps"] = field.speed_mps[cell]
        return self.pacing.time(knots, restrictions)

    def quickest(self, here: Floats, there: Floats, restrictions: Restrictions) -> TimedLeg:
        legs = []
        for track in self._tracks(here, there, restrictions):
            legs.append(self.over(track, here[2], there[2], restrictions, stops=False, cut_m=self.cut_m))
        return min(legs, key=lambda leg: leg.duration_s)

    def _tracks(self, here: Floats, there: Floats, restrictions: Restrictions) -> Iterator[Floats]:
        """At the cruise height or, with none, over everything, over most roofs, and at the height of the ends."""
        if self.cruise_m is not None:
            yield self.finder(restrictions, self.cruise_m).between(here[:2], there[:2])
            return
        ends = np.array([here, there])
        low_m = _HEIGHT_STEP_M * round((ends[:, 2] - self._world.ground_m(*ends.T[:2])).max() / _HEIGHT_STEP_M)
        yield self.finder(restrictions, _ABOVE_EVERYTHING_M).between(here[:2], there[:2])
        for height_m in {low_m, max(low_m, self.roof_height_m(ends[:, :2], restrictions))}:
            with suppress(NoTrack):
                yield self.finder(restrictions, height_m).between(here[:2], there[:2])
