"""The ground of a map with terrain: plane triangles, so that height above it is linear between known cuts."""

import numpy as np
from numpy.typing import ArrayLike

from uav_nl2stl.arrays import Floats
from uav_schemas.world import Terrain


class Ground:
    def __init__(self, terrain: Terrain) -> None:
        self.cell_m = terrain.cell_m
        self.heights_m: Floats = np.array(terrain.heights_m, float)

    def at(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """The ground's z. Beyond the grid it continues level."""
        heights, (rows, columns) = self.heights_m, self.heights_m.shape
        u, v = np.clip(np.divide(x, self.cell_m), 0, columns - 1), np.clip(np.divide(y, self.cell_m), 0, rows - 1)
        i, j = np.minimum(u.astype(int), columns - 2), np.minimum(v.astype(int), rows - 2)
        u, v = u - i, v - j
        first, last = heights[j, i], heights[j + 1, i + 1]
        middle = np.where(u >= v, heights[j, i + 1], heights[j + 1, i])
        return np.asarray(first + np.maximum(u, v) * (middle - first) + np.minimum(u, v) * (last - middle))

    def cuts(self, trajectory: Floats) -> Floats:
        """The times, sorted, of the trajectory's points and of every crossing from one triangle into another."""
        times, (u, v) = trajectory[:, 0], (trajectory[:, 1:3] / self.cell_m).T
        found, extent = [times], max(self.heights_m.shape)
        for line in (u, v, u - v):
            first = np.floor(np.clip(np.minimum(line[:-1], line[1:]), -extent, extent)) + 1
            stop = np.ceil(np.clip(np.maximum(line[:-1], line[1:]), -extent, extent))
            counts = np.maximum(stop - first, 0).astype(int)
            rows = np.repeat(np.arange(len(counts)), counts)
            crossed = first[rows] + np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
            found.append(times[rows] + (crossed - line[rows]) / np.diff(line)[rows] * np.diff(times)[rows])
        return np.unique(np.concatenate(found))

    def range_within(self, west: float, south: float, east: float, north: float) -> tuple[float, float]:
        """Bounds below and above on the ground's z in a box."""
        last = np.array(self.heights_m.shape[::-1]) - 1
        i0, j0 = np.clip(np.floor(np.array([west, south]) / self.cell_m), 0, last).astype(int)
        i1, j1 = np.clip(np.ceil(np.array([east, north]) / self.cell_m), 0, last).astype(int)
        posts = self.heights_m[j0 : j1 + 1, i0 : i1 + 1]
        return float(posts.min()), float(posts.max())
