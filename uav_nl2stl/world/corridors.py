"""The two ends of a corridor, and whether it is open between them."""

from functools import lru_cache

import numpy as np
import shapely

from uav_nl2stl.logic.formula import Point
from uav_nl2stl.world.world import World

END_REACH_M = 30.0
"""To follow a corridor, a flight comes this near to each end."""
_MOST_SIDES = 64


@lru_cache(maxsize=256)
def ends_of(footprint: shapely.Polygon) -> tuple[Point, Point]:
    """The middles of the two sides that are farthest apart, by the shortest way inside the footprint."""
    tolerance_m, outline = 0.5, footprint.simplify(0.5)
    while len(outline.exterior.coords) > _MOST_SIDES:
        tolerance_m *= 2
        outline = footprint.simplify(tolerance_m)
    corners = shapely.get_coordinates(shapely.normalize(outline).exterior)
    middles = (corners[:-1] + corners[1:]) / 2
    nodes = np.vstack([middles, corners[:-1]])
    pairs = np.stack(np.broadcast_arrays(nodes[:, None], nodes[None]), axis=2)
    inside = shapely.covers(outline.buffer(1e-3), shapely.linestrings(pairs))
    ways_m = np.where(inside, np.linalg.norm(nodes[:, None] - nodes[None], axis=2), np.inf)
    np.fill_diagonal(ways_m, 0.0)
    for via in range(len(nodes)):  # Floyd and Warshall, since the light install has no scipy
        ways_m = np.minimum(ways_m, ways_m[:, via, None] + ways_m[via])
    between_sides_m = ways_m[: len(middles), : len(middles)]
    first, second = np.unravel_index(np.argmax(between_sides_m), between_sides_m.shape)
    return Point(*middles[first].round(2).tolist()), Point(*middles[second].round(2).tolist())


def is_severed(entity_id: str, world: World) -> bool:
    """Whether lasting no-fly zones and solids, each as high as the corridor, leave no way from one end to the other."""
    corridor, footprint = world.entity(entity_id), world.polygon(entity_id)
    lowest_m, highest_m = world.ground_range_m(footprint)
    low, high = max(corridor.z[0], lowest_m), min(corridor.z[1], highest_m + world.rules.ceiling_m)
    barriers = [
        world.polygon(each.id).buffer(world.rules.min_clearance_m if each.solid else 0.0)
        for each in (
            world.map.entities[index] for index in np.flatnonzero(shapely.intersects(world.polygons, footprint))
        )
        if (each.solid or each in world.no_fly_zones) and each.permanent and not each.track
        if each.z[0] <= low and high <= each.z[1]
    ]
    ends = shapely.points(ends_of(footprint))
    pieces = shapely.get_parts(footprint.difference(shapely.union_all(barriers)))
    return not any((shapely.distance(piece, ends) <= END_REACH_M).all() for piece in pieces)
