"""A geofence for a flight: the map's edge, its no-fly zones and the places that the mission avoids."""

from dataclasses import dataclass
from typing import Any

import shapely

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.itinerary import DEGREE_DECIMALS
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.logic import formula as f
from uav_nl2stl.verifier.clauses import split
from uav_nl2stl.world import World


@dataclass(frozen=True)
class Geofence:
    """Clockwise rings of (latitude, longitude)."""

    inclusion: Floats
    exclusions: list[Floats]
    notes: list[str]


def geofence(trajectory: Floats, formula: f.Formula, world: World) -> Geofence:
    """A fence has no heights or times, so a zone that the flight rightly passes over, under or later is left out."""
    frame, route = LocalFrame.of(world.map), shapely.LineString(trajectory[:, 1:3])
    forbidden = dict.fromkeys([*(zone.id for zone in world.no_fly_zones), *filter(None, map(_avoided, split(formula)))])
    gaps_m = {zone: route.distance(world.polygon(zone)) for zone in forbidden if not world.entity(zone).track}
    fenced = [zone for zone, gap_m in gaps_m.items() if gap_m > 0]
    exclusions = [_ring(world.polygon(zone), frame) for zone in fenced]
    notes = []
    if fenced:
        nearest = min(fenced, key=gaps_m.__getitem__)
        notes.append(
            f"Inside the map's edge, the geofence has {sum(map(len, exclusions))} corners round forbidden zones. "
            f"The route comes within {gaps_m[nearest]:.1f} m of {nearest}."
        )
    if left_out := [zone for zone in forbidden if zone not in fenced]:
        notes.append(f"A geofence has no heights, times or movement, so it leaves out {', '.join(left_out)}.")
    return Geofence(_ring(shapely.box(0, 0, *world.map.size), frame), exclusions, notes)


def _avoided(clause: f.Formula) -> str | None:
    match clause:
        case f.Always(f.Not(f.Region("in" | "over", place)) | f.Compare("dist" | "dist_over", ">" | ">=", _, place)):
            return place
    return None


def _ring(polygon: Any, frame: LocalFrame) -> Floats:
    corners = shapely.get_coordinates(shapely.orient_polygons(polygon, exterior_cw=True))[:-1]
    return frame.to_degrees(corners)[:, ::-1].round(DEGREE_DECIMALS)
