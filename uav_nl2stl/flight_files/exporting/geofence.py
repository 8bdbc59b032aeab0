"""A geofence for a flight: the map's edge, its no-fly zones and the places that the mission avoids."""

from collections.abc import Iterator
from typing import Any

import shapely

from uav_nl2stl.flight_files.plans.fence import FenceArea
from uav_nl2stl.flight_files.plans.flown import FlownPlan
from uav_nl2stl.flight_files.plans.mavlink import DEGREE_DECIMALS
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.logic import formula as f
from uav_nl2stl.verifier.clauses import split
from uav_nl2stl.world import World

MAX_FENCE_CORNERS = 60
"""In all areas together. PX4 stores 64 fence points, and ArduPilot 70."""
_ROUNDING_M = 0.02
_LEAST_GAP_M = 0.25
_NAMED = 5


def geofence(plan: FlownPlan, formula: f.Formula, world: World) -> tuple[tuple[FenceArea, ...], list[str]]:
    """The areas, and notes on them. A zone with too many corners is fenced by a simpler shape round it.

    A fence has no heights or times, so a zone that the flight rightly passes over, under or later is left out.
    """
    route = shapely.MultiLineString([flight.trajectory[:, 1:3] for flight in plan.flights])
    avoided = [place for place in map(_avoided, split(formula)) if place in world.index]
    forbidden = dict.fromkeys([*(zone.id for zone in world.no_fly_zones), *filter(None, avoided)])
    gaps_m = {zone: route.distance(world.polygon(zone)) for zone in forbidden if not world.entity(zone).track}
    clear = sorted((zone for zone, gap_m in gaps_m.items() if gap_m > _LEAST_GAP_M), key=gaps_m.__getitem__)
    room = MAX_FENCE_CORNERS - 4
    choices = {
        zone: [shape for shape in _covers(world.polygon(zone)) if route.distance(shape) > _LEAST_GAP_M / 2]
        for zone in clear[: room // 3]
    }
    # The nearest zones come first, each in its simplest shape; corners that are left over make them truer.
    shapes: dict[str, Any] = {}
    for zone, covers in choices.items():
        if covers and _corners(simplest := min(covers, key=_corners)) <= room:
            shapes[zone], room = simplest, room - _corners(simplest)
    for zone, shape in shapes.items():
        room += _corners(shape)
        shapes[zone] = min((cover for cover in choices[zone] if _corners(cover) <= room), key=shapely.area)
        room -= _corners(shapes[zone])
    notes = []
    if shapes:
        nearest = min(shapes, key=lambda zone: route.distance(shapes[zone]))
        notes.append(
            f"Inside the map's edge, the geofence has {sum(map(_corners, shapes.values()))} corners round forbidden "
            f"zones. The route comes within {route.distance(shapes[nearest]):.1f} m of the fence round {nearest}."
        )
    if left_out := [zone for zone in forbidden if zone not in clear]:
        notes.append(f"A geofence has no heights, times or movement, so it leaves out {_listed(left_out)}.")
    if left_out := [zone for zone in clear if zone not in shapes]:
        notes.append(f"An autopilot's geofence has too few corners to hold {_listed(left_out)} as well.")
    frame, edge = LocalFrame.of(world.map), shapely.box(0, 0, *world.map.size).buffer(_ROUNDING_M, join_style="mitre")
    return (_area(edge, True, frame), *(_area(shape, False, frame) for shape in shapes.values())), notes


def _covers(polygon: Any) -> Iterator[Any]:
    """Shapes that hold all of the polygon, even once their corners are rounded to the format's centimetre."""
    simpler = (polygon.buffer(2**power, join_style="mitre").simplify(0.95 * 2**power) for power in range(-1, 8))
    for shape in (polygon, polygon.convex_hull, polygon.oriented_envelope, *simpler):
        grown = shapely.Polygon(shape.buffer(_ROUNDING_M, join_style="mitre").exterior)
        if grown.contains_properly(polygon):
            yield grown


def _corners(polygon: Any) -> int:
    return len(polygon.exterior.coords) - 1


def _listed(zones: list[str]) -> str:
    return ", ".join(zones[:_NAMED]) + (f" and {len(zones) - _NAMED} more" if len(zones) > _NAMED else "")


def _avoided(clause: f.Formula) -> str | None:
    match clause:
        case f.Always(f.Not(f.Region("in" | "over", place)) | f.Compare("dist" | "dist_over", ">" | ">=", _, place)):
            return place
    return None


def _area(polygon: Any, is_inclusion: bool, frame: LocalFrame) -> FenceArea:
    corners = shapely.get_coordinates(shapely.orient_polygons(polygon, exterior_cw=True))[:-1]
    degrees = frame.to_degrees(corners).round(DEGREE_DECIMALS).tolist()
    return FenceArea(is_inclusion, tuple((lat, lon) for lon, lat in degrees))
