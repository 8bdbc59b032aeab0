"""Square cells over a part of the map, and the distance from their centres to a footprint."""

import math
from typing import NamedTuple

import numpy as np

from uav_nl2stl.arrays import Booleans, Floats, Integers, kernel
from uav_nl2stl.world.geometry import prism_distance

FINEST_CELL_M = 0.5


class Raster(NamedTuple):
    """Cells are numbered row by row, from the south-west."""

    west_m: float
    south_m: float
    cell_m: float
    columns: int
    rows: int

    @classmethod
    def around(cls, points: Floats, border_m: float, map_size_m: tuple[float, float], cells: int) -> "Raster":
        """About that many cells, which cover the points and a border, as far as the map goes."""
        points = points.clip(0.0, map_size_m)
        west, south = np.maximum(points.min(axis=0) - border_m, 0.0).tolist()
        east, north = np.minimum(points.max(axis=0) + border_m, map_size_m).tolist()
        cell_m = max(math.sqrt((east - west) * (north - south) / cells), FINEST_CELL_M)
        return cls(west, south, cell_m, math.ceil((east - west) / cell_m), math.ceil((north - south) / cell_m))

    @property
    def size(self) -> int:
        return self.columns * self.rows

    @property
    def radius_m(self) -> float:
        """No point of a cell is further than this from its centre."""
        return self.cell_m * math.sqrt(0.5)

    def comes_near(self, boxes: Floats, reach_m: float) -> Booleans:
        """For rows of west, south, east, north: whether any cell is within reach."""
        low, high = self.in_cells(boxes[:, :2] - reach_m), self.in_cells(boxes[:, 2:] + reach_m)
        return np.asarray(((high >= -1) & (low <= (self.columns + 1, self.rows + 1))).all(axis=1))

    def centres(self, cells: Integers) -> Floats:
        rows, columns = np.divmod(cells, self.columns)
        return np.column_stack([self.west_m + (columns + 0.5) * self.cell_m, self.south_m + (rows + 0.5) * self.cell_m])

    def in_cells(self, points: Floats) -> Floats:
        """Points in units of cells, from the south-west corner."""
        return np.asarray((points - np.array([self.west_m, self.south_m])) / self.cell_m)

    def cells_at(self, points: Floats) -> Integers:
        columns, rows = np.floor(self.in_cells(points)).astype(np.int64).T
        cells: Integers = rows.clip(0, self.rows - 1) * self.columns + columns.clip(0, self.columns - 1)
        return cells


@kernel
def cells_near(raster: Raster, corners: Floats, reach_m: float, depth_m: float) -> tuple[Integers, Floats]:
    """The cells whose centres are within `reach_m` of a footprint, and their signed distances, from -`depth_m` up."""
    size = raster.cell_m
    left = max(int((corners[:, 0].min() - reach_m - raster.west_m) / size), 0)
    right = min(int((corners[:, 0].max() + reach_m - raster.west_m) / size) + 1, raster.columns)
    bottom = max(int((corners[:, 1].min() - reach_m - raster.south_m) / size), 0)
    top = min(int((corners[:, 1].max() + reach_m - raster.south_m) / size) + 1, raster.rows)
    most, count = max(right - left, 0) * max(top - bottom, 0), 0
    cells, distances = np.empty(most, np.int64), np.empty(most)
    for row in range(bottom, top):
        column, y = left, raster.south_m + (row + 0.5) * size
        while column < right:
            distance = prism_distance(corners, -math.inf, math.inf, raster.west_m + (column + 0.5) * size, y, 0.0)
            # A distance changes no faster than we move, so far inside or outside one answer serves a run of cells.
            run = min(1 + int(max(distance - reach_m, -depth_m - distance, 0.0) / size), right - column)
            if distance <= reach_m:
                for each in range(column, column + run):
                    cells[count], distances[count] = row * raster.columns + each, max(distance, -depth_m)
                    count += 1
            column += run
    return cells[:count], distances[:count]
