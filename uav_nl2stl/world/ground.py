"""The ground of a map with terrain: plane triangles, so that height above it is linear between known cuts."""

import math

import numpy as np
from numpy.typing import ArrayLike

from uav_nl2stl.arrays import Floats, kernel
from uav_schemas.world import Terrain


class Ground:
    def __init__(self, terrain: Terrain) -> None:
        self.cell_m = terrain.cell_m
        self.heights_m: Floats = np.array(terrain.heights_m, float)

    def at(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """The ground's z. Beyond the grid it continues level."""
        xs, ys = np.broadcast_arrays(np.divide(x, self.cell_m), np.divide(y, self.cell_m))
        return _heights_at(self.heights_m, xs.flatten(), ys.flatten()).reshape(xs.shape)

    def cuts(self, trajectory: Floats) -> Floats:
        """The times, sorted, of the trajectory's points and of every crossing from one triangle into another."""
        times, (u, v) = trajectory[:, 0].copy(), (trajectory[:, 1:3] / self.cell_m).T.copy()
        extent = float(max(self.heights_m.shape))
        return np.unique(np.concatenate([times, *(_crossings(times, line, extent) for line in (u, v, u - v))]))

    def range_within(self, west: float, south: float, east: float, north: float) -> tuple[float, float]:
        """Bounds below and above on the ground's z in a box."""
        last = np.array(self.heights_m.shape[::-1]) - 1
        i0, j0 = np.clip(np.floor(np.array([west, south]) / self.cell_m), 0, last).astype(int)
        i1, j1 = np.clip(np.ceil(np.array([east, north]) / self.cell_m), 0, last).astype(int)
        posts = self.heights_m[j0 : j1 + 1, i0 : i1 + 1]
        return float(posts.min()), float(posts.max())


@kernel
def _heights_at(heights: Floats, us: Floats, vs: Floats) -> Floats:
    """At positions that are counted in cells."""
    (rows, columns), found = heights.shape, np.full(len(us), math.nan)
    for at in range(len(us)):
        if math.isnan(us[at]) or math.isnan(vs[at]):
            continue
        u, v = min(max(us[at], 0.0), columns - 1.0), min(max(vs[at], 0.0), rows - 1.0)
        i, j = min(int(u), columns - 2), min(int(v), rows - 2)
        u, v = u - i, v - j
        first, last = heights[j, i], heights[j + 1, i + 1]
        middle = heights[j, i + 1] if u >= v else heights[j + 1, i]
        found[at] = first + max(u, v) * (middle - first) + min(u, v) * (last - middle)
    return found


@kernel
def _crossings(times: Floats, line: Floats, extent: float) -> Floats:
    """When a value that is linear between the times passes a whole number, short of `extent` either way."""
    found = []
    for row in range(len(times) - 1):
        begin, end = line[row], line[row + 1]
        low, high = max(min(begin, end), -extent), min(max(begin, end), extent)
        for crossed in range(math.floor(low) + 1, math.ceil(high)):
            found.append(times[row] + (crossed - begin) / (end - begin) * (times[row + 1] - times[row]))
    return np.array(found)
