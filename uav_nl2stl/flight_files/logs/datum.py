"""From a log's heights to the map's z. Lifted, a flight clears what it hit; lowered, the ceiling."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.heights import Above, HeightFrame
from uav_nl2stl.flight_files.logs.fixes import Fixes, LogError
from uav_nl2stl.flight_files.logs.options import LogOptions
from uav_nl2stl.world import World

ON_SURFACE_M = 3.0
"""A height above home within this of 0 is taken to be that of an aircraft that stands."""
_STANDS_M = 0.5  # the height is set to 0 as the motors start
_DATUMS_AGREE_M = 10.0
_SEA_LEVEL_ERROR_M = 3.5  # between a receiver's and an elevation model's
_TAKE_OFF_M = 5.0
_TAKE_OFF_WITHIN_M = 10.0
_GIVE_THE_START = "say how far above its take-off it begins with --start-height (0 if it stands)"
_Place = tuple[float, float]


class MapHeights(NamedTuple):
    z: Floats
    note: str
    error_m: float = 0.0
    """How far all of them may be off together."""


@dataclass(frozen=True)
class LogDatum:
    points: Floats
    """Rows of t, x, y and the log's height."""
    fixes: Fixes
    world: World
    home: _Place | None = None
    """In the map's metres."""
    level_error_m: float = 0.0

    def heights(self, options: LogOptions, ground_elevation_m: float | None) -> MapHeights:
        (_, x, y, heights_m), fixes = self.points.T, self.fixes
        name, above = fixes.height_name, options.heights or fixes.above
        if options.start_height_m is not None:
            if ground_elevation_m is not None or above is Above.TERRAIN:
                raise LogError("--start-height goes with neither --ground-elevation nor heights above the terrain")
            return self._above_home(heights_m - heights_m[0] + options.start_height_m)
        if above is None:
            above = Above.SEA_LEVEL if ground_elevation_m is not None else self._unsaid()
        if above is Above.TERRAIN:
            advice = "" if options.heights or fixes.above else " If they are above sea level, give --ground-elevation."
            z = heights_m + self.world.ground_m(x, y)
            return MapHeights(z, f"Heights ({name}) are taken as above the ground.{advice}")
        if above is Above.HOME:
            return self._above_home(heights_m)
        if fixes.is_video and not options.heights:
            if self._begins_at_home(heights_m) and _may_take_off(self.points):
                return self._above_home(heights_m)
            raise LogError(
                f"its heights ({name}) come from the air pressure, which the weather moves by 100 m or more, and a "
                f"video may begin in a hover; {_GIVE_THE_START}"
            )
        return self._above_sea_level(ground_elevation_m)

    def frame_at(self, place: _Place, ground_elevation_m: float | None = None) -> HeightFrame:
        return HeightFrame.at(self.world, *place, ground_elevation_m, level_error_m=self.level_error_m)

    @property
    def _start(self) -> _Place:
        return float(self.points[0, 1]), float(self.points[0, 2])

    def _above_sea_level(self, ground_elevation_m: float | None) -> MapHeights:
        (_, x, y, heights_m), fixes = self.points.T, self.fixes
        name, first_m = fixes.height_name, float(heights_m[0])
        # Receivers and maps disagree on sea level by metres, so a take-off in the log is the better datum.
        if ground_elevation_m is None and (error_m := self._take_off_error_m()) is not None:
            frame = self.frame_at(self._start)
            note = f"Heights ({name}) count from the first, {first_m:.1f} m, which is taken to be on {_surface(frame)}."
            return MapHeights(heights_m - first_m + frame.home[2], note, error_m)
        if ground_elevation_m is None and self.home and fixes.home_amsl_m is not None:
            return self._above_home(heights_m - fixes.home_amsl_m)
        frame = self.frame_at(self.home or self._start, ground_elevation_m)
        if frame.datum_amsl_m is None:
            raise LogError(
                f"its heights ({name}) are above sea level, and it shows no sure take-off; give the ground's with "
                f"--ground-elevation, or {_GIVE_THE_START}"
            )
        ground_m = frame.datum_amsl_m + float(self.world.ground_m(*frame.home[:2]))
        note = f"Heights ({name}) are taken as above sea level, with the ground at {ground_m:g} m where it begins."
        error_m = _SEA_LEVEL_ERROR_M if ground_elevation_m is None else 0.0
        return MapHeights(frame.to_z(Above.SEA_LEVEL, x, y, heights_m), note, error_m)

    def _take_off_error_m(self) -> float | None:
        """How far off the surface the log may begin, if it begins with a take-off.

        A climb out of a hover has the same shape, so something else has to put the first height on the surface.
        """
        fixes, heights_m, frame = self.fixes, self.points[:, 3], self.frame_at(self._start)
        if fixes.starts_on_surface is not None:
            return 0.0 if fixes.starts_on_surface else None
        if not _may_take_off(self.points):
            return None
        first_m = float(heights_m[0])
        ends_as_low = abs(heights_m[-1] - first_m) <= ON_SURFACE_M and heights_m.min() >= first_m - ON_SURFACE_M
        is_whole = fixes.begins_at_arming or (ends_as_low and _may_take_off(self.points[::-1]))
        mapped_m = None if frame.datum_amsl_m is None else frame.datum_amsl_m + frame.home[2]
        if mapped_m is not None and (off_m := abs(first_m - mapped_m)) <= _DATUMS_AGREE_M:
            return 0.0 if fixes.begins_at_arming else off_m
        if abs(first_m) <= ON_SURFACE_M:  # they count from home, whatever they are called
            return 0.0 if is_whole else abs(first_m)
        if mapped_m is None:
            return 0.0 if is_whole else None
        if is_whole:
            raise LogError(
                f"seems to take off from {first_m:g} m above sea level, where the map has "
                f"{mapped_m:.0f} m; {_GIVE_THE_START}, or give --ground-elevation"
            )
        return None

    def _above_home(self, heights_m: Floats) -> MapHeights:
        told = f"Heights ({self.fixes.height_name}) count from home"
        if home := self.home or (self._start if self._begins_at_home(heights_m) else None):
            frame = self.frame_at(home)
            return MapHeights(heights_m + frame.home[2], f"{told}, which is taken to be on {_surface(frame)}.")
        if self.world.ground:
            raise LogError(
                "its heights count from home, and it begins in the air; on a map with terrain, say where it took off "
                "with --home LAT,LON"
            )
        doubt = "which the log does not show. It is taken to be on the ground; if not, give --home."
        return MapHeights(heights_m, f"{told}, {doubt}")

    def _begins_at_home(self, heights_m: Floats) -> bool:
        """An aircraft may be level with home and far from it, as over a valley."""
        fixes, away_m = self.fixes, 0.0 if self.fixes.starts_on_surface else self.fixes.first_from_home_m
        if away_m is not None:
            return bool(abs(heights_m[0]) <= ON_SURFACE_M and away_m <= _TAKE_OFF_WITHIN_M)
        low_m = _STANDS_M if fixes.is_video or abs(heights_m[0]) <= _STANDS_M else ON_SURFACE_M
        moved_m = np.hypot(*(self.points[np.logical_and.accumulate(np.abs(heights_m) <= low_m), 1:3] - self._start).T)
        return bool(len(moved_m) and moved_m.max() <= _TAKE_OFF_WITHIN_M + self.level_error_m)

    def _unsaid(self) -> Above:
        first_m, has_terrain = self.points[0, 3], bool(self.world.ground)
        if has_terrain or (abs(first_m) > ON_SURFACE_M and _may_take_off(self.points)):
            doubt = "the map has terrain" if has_terrain else f"the flight seems to take off from {first_m:g} m"
            name = self.fixes.height_name
            raise LogError(f"{name} does not say what it counts from, and {doubt}; give --heights home, sea or terrain")
        return Above.HOME if abs(first_m) <= ON_SURFACE_M else Above.TERRAIN


def _may_take_off(points: Floats) -> bool:
    """Whether the log begins by rising from a spot, and either stood there first or comes back to that height."""
    rises_m = points[:, 3] - points[0, 3]
    up = np.flatnonzero(rises_m >= min(_TAKE_OFF_M, max(rises_m.max() / 2, 1.0)))
    if len(up) == 0 or rises_m[: up[0]].min() < -ON_SURFACE_M:
        return False
    low = points[: up[0]]
    on_the_spot = np.hypot(*(low[:, 1:3] - points[0, 1:3]).T).max() <= _TAKE_OFF_WITHIN_M
    stood = np.ptp(low[np.abs(rises_m[: up[0]]) <= 0.5, 0]) >= 2
    return bool(on_the_spot and (stood or abs(rises_m[-1]) <= ON_SURFACE_M or abs(points[0, 3]) <= ON_SURFACE_M))


def _surface(frame: HeightFrame) -> str:
    roof_m = frame.home[2] - float(frame.world.ground_m(*frame.home[:2]))
    return f"a roof {roof_m:g} m high" if roof_m > 0.05 else "the map's ground"
