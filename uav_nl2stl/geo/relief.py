"""The ground that imported things stand on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from uav_nl2stl.arrays import Floats, Integers
from uav_nl2stl.geo.footprints import polygons_of
from uav_nl2stl.world.ground import Ground
from uav_schemas.world import Terrain

STEP_M = 10.0
"""A prism has a level top, so what follows the ground is cut into steps of about this much relief."""
_MOST_STEPS_ACROSS = 32


@dataclass(frozen=True)
class Relief:
    """Two surfaces between which the true ground lies. With neither, the ground is z = 0."""

    datum_amsl_m: float | None = None
    upper: Ground | None = None
    """The map's terrain."""
    lower: Ground | None = None

    @classmethod
    def between(cls, upper: Terrain, lower: Terrain) -> "Relief":
        return cls(upper.datum_amsl_m, Ground(upper), Ground(lower))

    def ranges_m(self, shapes: Sequence[Any]) -> list[tuple[float, float]]:
        """The z of the lowest and of the highest ground under each shape, rounded outward to the centimetre."""
        if self.upper is None or self.lower is None or not len(shapes):
            return [(0.0, 0.0)] * len(shapes)
        points, owners = _extreme_points(np.array(shapes, object), self.upper)
        lows, highs = np.full(len(shapes), np.inf), np.zeros(len(shapes))
        np.minimum.at(lows, owners, self.lower.at(*points.T))
        np.maximum.at(highs, owners, self.upper.at(*points.T))
        lows, highs = np.floor(lows * 100 + 1e-6) / 100, np.ceil(highs * 100 - 1e-6) / 100
        return list(zip(np.maximum(lows, 0).tolist(), highs.tolist(), strict=True))

    def steps(self, polygon: Any, least_side_m: float = 0.0) -> Iterator[Any]:
        """The polygon in pieces, each on ground that is nearly level or too small to cut."""
        if self.upper is None:
            yield polygon
            return
        west, south, east, north = polygon.bounds
        side_m = max(east - west, north - south)
        least_side_m = least_side_m or max(4 * self.upper.cell_m, side_m / _MOST_STEPS_ACROSS)
        low, high = self.upper.range_within(west, south, east, north)
        if high - low <= STEP_M or side_m <= least_side_m:
            yield polygon
            return
        x, y = (west + east) / 2, (south + north) / 2
        is_wide = east - west == side_m
        first, second = ((x, north), (x, south)) if is_wide else ((east, y), (west, y))
        for half in (shapely.box(west, south, *first), shapely.box(*second, east, north)):
            for piece in polygons_of(polygon & half):
                yield from self.steps(piece, least_side_m)


def _extreme_points(shapes: Any, ground: Ground) -> tuple[Floats, Integers]:
    """Where plane triangles can be highest or lowest under a polygon, and the polygon that each point belongs to.

    They are its corners, the points where its edges cross the triangles' edges, and the posts within it.
    """
    corners, owners = shapely.get_coordinates(shapes, return_index=True)
    found = [(corners, owners)]
    edges = np.flatnonzero(owners[:-1] == owners[1:])
    u, v = corners.T / ground.cell_m
    for line in (u, v, u - v):
        start, end = line[edges], line[edges + 1]
        which, crossed = _whole_numbers(np.floor(np.minimum(start, end)) + 1, np.ceil(np.maximum(start, end)) - 1)
        share, edge = (crossed - start[which]) / (end - start)[which], edges[which]
        found.append((corners[edge] + share[:, None] * (corners[edge + 1] - corners[edge]), owners[edge]))
    west, south, east, north = shapely.bounds(shapes).T / ground.cell_m
    shape, column = _whole_numbers(np.ceil(west), np.floor(east))
    which, row = _whole_numbers(np.ceil(south)[shape], np.floor(north)[shape])
    posts, shape = np.column_stack([column[which], row]) * ground.cell_m, shape[which]
    shapely.prepare(shapes)
    inside = shapely.intersects_xy(shapes[shape], posts)
    shapely.destroy_prepared(shapes)
    found.append((posts[inside], shape[inside]))
    return np.concatenate([points for points, _ in found]), np.concatenate([indices for _, indices in found])


def _whole_numbers(first: Floats, last: Floats) -> tuple[Integers, Floats]:
    """Every whole number of each range, after the index of its range."""
    counts = np.maximum(last - first + 1, 0).astype(np.int64)
    which = np.repeat(np.arange(len(counts)), counts)
    return which, first[which] + np.arange(len(which)) - np.repeat(counts.cumsum() - counts, counts)
