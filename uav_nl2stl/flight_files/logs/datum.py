"""From a log's heights to the map's z. A flight that is lifted clears what it hit, so a doubt is never guessed."""

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.heights import Above, HeightFrame
from uav_nl2stl.flight_files.logs.fixes import Fixes, LogError
from uav_nl2stl.world import World

ON_SURFACE_M = 3.0
"""A height above home within this of 0 is taken to be that of an aircraft that stands."""
_DATUMS_AGREE_M = 10.0
_TAKE_OFF_M = 5.0
_TAKE_OFF_WITHIN_M = 10.0


def heights_on_map(
    points: Floats,
    fixes: Fixes,
    world: World,
    home: tuple[float, float] | None,
    stated: Above | None,
    ground_elevation_m: float | None,
) -> tuple[Floats, str]:
    """For rows of t, x, y and the log's height: z, and a note on how it was found. `home` is in the map's metres."""
    _, x, y, heights_m = points.T
    name, first_m, above = fixes.height_name, float(heights_m[0]), stated or fixes.above
    if above is None:
        above = Above.SEA_LEVEL if ground_elevation_m is not None else _unsaid(points, name, world)
    if above is Above.TERRAIN:
        advice = "" if stated or fixes.above else " If they are above sea level, give --ground-elevation."
        return heights_m + world.ground_m(x, y), f"Heights ({name}) are taken as above the ground.{advice}"
    start = (float(x[0]), float(y[0]))
    if above is Above.HOME:
        return _above_home(points, fixes, world, home or (start if _begins_at_home(points, fixes) else None))

    frame = HeightFrame.at(world, *(home or start), ground_elevation_m)
    # Receivers and maps disagree on sea level by metres, so a take-off in the log is the better datum.
    takes_off = fixes.starts_on_surface
    if takes_off is None:
        takes_off = _may_take_off(points) and _is_no_hover(points, fixes, frame)
    if takes_off and ground_elevation_m is None:
        frame = HeightFrame.at(world, *start)
        note = f"Heights ({name}) count from the first, {first_m:.1f} m, which is taken to be on {_surface(frame)}."
        return heights_m - first_m + frame.home[2], note
    if ground_elevation_m is None and home and fixes.home_amsl_m is not None:
        return _above_home(points - (0, 0, 0, fixes.home_amsl_m), fixes, world, home)
    if frame.datum_amsl_m is None:
        raise LogError(
            f"its heights ({name}) are above sea level, and it shows no sure take-off; give the ground's "
            "with --ground-elevation, or say what they count from with --heights"
        )
    ground_m = frame.datum_amsl_m + float(world.ground_m(*frame.home[:2]))
    note = f"Heights ({name}) are taken as above sea level, with the ground at {ground_m:g} m where the flight begins."
    return frame.to_z(Above.SEA_LEVEL, x, y, heights_m), note


def _above_home(points: Floats, fixes: Fixes, world: World, home: tuple[float, float] | None) -> tuple[Floats, str]:
    told = f"Heights ({fixes.height_name}) count from home"
    if home:
        frame = HeightFrame.at(world, *home)
        return points[:, 3] + frame.home[2], f"{told}, which is taken to be on {_surface(frame)}."
    if world.ground:
        raise LogError(
            "its heights count from home, and it begins in the air; on a map with terrain, say where it took off "
            "with --home LAT,LON"
        )
    return points[:, 3], f"{told}, which the log does not show. It is taken to be on the ground; if not, give --home."


def _unsaid(points: Floats, name: str, world: World) -> Above:
    first_m = points[0, 3]
    if world.ground or (abs(first_m) > ON_SURFACE_M and _may_take_off(points)):
        doubt = "the map has terrain" if world.ground else f"the flight seems to take off from {first_m:g} m"
        raise LogError(f"{name} does not say what it counts from, and {doubt}; give --heights home, sea or terrain")
    return Above.HOME if abs(first_m) <= ON_SURFACE_M else Above.TERRAIN


def _begins_at_home(points: Floats, fixes: Fixes) -> bool:
    """An aircraft may be level with home and far from it, as over a valley."""
    is_low = np.logical_and.accumulate(np.abs(points[:, 3]) <= ON_SURFACE_M)
    moved_m = np.hypot(*(points[is_low, 1:3] - points[0, 1:3]).T)
    return bool(is_low[0] and max(moved_m.max(), fixes.first_from_home_m) <= _TAKE_OFF_WITHIN_M)


def _is_no_hover(points: Floats, fixes: Fixes, frame: HeightFrame) -> bool:
    """A climb out of a hover looks like a take-off, so something else has to put the first height on the surface."""
    first_m, heights_m = points[0, 3], points[:, 3]
    if abs(first_m) <= ON_SURFACE_M:
        return True
    if frame.datum_amsl_m is not None:
        return bool(abs(first_m - frame.datum_amsl_m - frame.home[2]) <= _DATUMS_AGREE_M)
    lands_as_low = abs(heights_m[-1] - first_m) <= ON_SURFACE_M and _may_take_off(points[::-1])
    return fixes.begins_at_arming or bool(lands_as_low and heights_m.min() >= first_m - ON_SURFACE_M)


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
