"""The two ends of a corridor."""

from functools import lru_cache

import numpy as np
import shapely

from uav_nl2stl.logic.formula import Point

_MOST_SIDES = 64


@lru_cache(maxsize=256)
def ends_of(footprint: shapely.Polygon) -> tuple[Point, Point]:
    """The middles of the two sides that are farthest apart, by the shortest way inside the footprint."""
    from scipy.sparse.csgraph import shortest_path

    tolerance_m, outline = 0.5, footprint.simplify(0.5)
    while len(outline.exterior.coords) > _MOST_SIDES:
        tolerance_m *= 2
        outline = footprint.simplify(tolerance_m)
    corners = shapely.get_coordinates(shapely.normalize(outline).exterior)
    middles = (corners[:-1] + corners[1:]) / 2
    nodes = np.vstack([middles, corners[:-1]])
    pairs = np.stack(np.broadcast_arrays(nodes[:, None], nodes[None]), axis=2)
    inside = shapely.covers(outline.buffer(1e-3), shapely.linestrings(pairs))
    ways_m = shortest_path(np.where(inside, np.linalg.norm(nodes[:, None] - nodes[None], axis=2), 0.0))
    between_sides_m = ways_m[: len(middles), : len(middles)]
    first, second = np.unravel_index(np.argmax(between_sides_m), between_sides_m.shape)
    return Point(*middles[first].round(2).tolist()), Point(*middles[second].round(2).tolist())
