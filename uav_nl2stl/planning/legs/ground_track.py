"""A leg in plan view: A* over a height field's cells, pulled straight.

A metre costs more where a margin does not fit or the speed is limited, and each metre that the leg must rise or sink
from its cruise height has a price. Two cells are linked if their bands overlap, so any track found has a profile.
"""

import heapq
import math
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from uav_nl2stl.arrays import Booleans, Floats, Integers, kernel
from uav_nl2stl.planning.legs.height_field import HIGH_ABOVE, HIGH_Z, LOW_ABOVE, LOW_Z, HeightField

_GREED = 1.15  # the weight of A*'s estimate: pulling the track straight wins back most of what it loses
_SHORTCUT_COST = 1.01  # a straight line may cost this much more than the cells that it replaces


class TrackCosts(NamedTuple):
    columns: int
    ground_m: Floats
    allowed: Floats
    per_cell: Floats
    """The cost of crossing one cell's width; infinite where closed."""
    rise: Floats
    """The height flown above the ground, scaled so that a difference is a cost."""


class NoTrack(Exception):
    """The field does not link two points. `reached` marks the cells that the first is linked to."""

    def __init__(self, reached: Booleans) -> None:
        self.reached = reached


class TrackFinder:
    def __init__(
        self, field: HeightField, height_m: float, speed_mps: float, climb_mps: float, crowding_cost: float
    ) -> None:
        self.field, (low_z, high_z) = field, field.preferred_z
        flown_z = np.minimum(np.maximum(field.ground_m + height_m, low_z), high_z)
        rise_m = np.where(field.is_open, flown_z - field.ground_m, 0.0)
        slowness = np.maximum(speed_mps / np.maximum(field.speed_mps, 1e-3), 1.0) * (
            1 + crowding_cost * field.crowding**2
        )
        rise = rise_m * speed_mps / climb_mps / 2 / field.raster.cell_m
        per_cell = np.where(field.is_open, slowness, math.inf)
        self._costs = TrackCosts(field.raster.columns, field.ground_m, field.allowed, per_cell, rise)

    def is_clear(self, points: Floats) -> bool:
        """Whether the straight lines through the points can be flown."""
        in_cells = self.field.raster.in_cells(points)
        return bool(self.field.open_at(points).all()) and all(
            _line_cost(self._costs, *a, *b) < math.inf for a, b in pairwise(in_cells)
        )

    def along(self, corners: Floats) -> Floats:
        """A track that keeps to the lines between the corners, and goes round whatever interrupts them."""
        raster, pieces = self.field.raster, []
        for start, end in pairwise(corners):
            if self.is_clear(np.array([start, end])):
                pieces.append(np.array([start, end]))
                continue
            points = np.linspace(start, end, 2 + int(math.dist(start, end) / raster.cell_m))
            changes = np.flatnonzero(np.diff(self.field.open_at(points), prepend=False, append=False))
            pieces += [points[[first, stop - 1]] for first, stop in changes.reshape(-1, 2)]
        if not pieces:
            raise NoTrack(np.zeros(raster.size, bool))
        track = [pieces[0][0]]
        for point in np.vstack(pieces):
            with suppress(NoTrack):  # a part that is cut off is left out, and the verifier says if it mattered
                step = np.array([track[-1], point])
                track += list(step[1:] if self.is_clear(step) else self.between(*step)[1:])
        return without_repeats(np.array(track))

    def between(self, start: Floats, end: Floats) -> Floats:
        """Rows of x, y from one point to the other."""
        raster, costs = self.field.raster, self._costs
        if math.dist(start, end) < 1e-6:
            return np.array([start])
        first, last = self.field.entry(start), self.field.entry(end)
        if first is None or last is None:
            raise NoTrack(np.zeros(raster.size, bool) if first is None else self.field.is_open)
        ends = np.array([first, last])
        (x0, y0), (x1, y1) = raster.in_cells(ends)
        points = ends
        if _line_cost(costs, x0, y0, x1, y1) > _SHORTCUT_COST * math.hypot(x1 - x0, y1 - y0):
            cells, reached = _search(costs, *raster.cells_at(ends))
            if not len(cells):
                raise NoTrack(reached)
            points = np.vstack([first, raster.centres(cells), last])
            for _ in range(2):
                points = points[_pull_straight(costs, raster.in_cells(points))]
        return without_repeats(np.vstack([start, points, end]))


def without_repeats(track: Floats) -> Floats:
    return np.compress(np.append(np.hypot(*np.diff(track, axis=0).T) > 1e-6, True), track, axis=0)


@kernel
def _step_cost(costs: TrackCosts, cell: int, other: int) -> float:
    """What it costs to change from one cell's height to that of its neighbour; infinite if they share none."""
    band, ground = costs.allowed, (costs.ground_m[cell] + costs.ground_m[other]) / 2
    low = max(band[LOW_Z, cell], band[LOW_Z, other], ground + max(band[LOW_ABOVE, cell], band[LOW_ABOVE, other]))
    high = min(band[HIGH_Z, cell], band[HIGH_Z, other], ground + min(band[HIGH_ABOVE, cell], band[HIGH_ABOVE, other]))
    return float(abs(costs.rise[cell] - costs.rise[other])) if low <= high else math.inf


@kernel
def _line_cost(costs: TrackCosts, x0: float, y0: float, x1: float, y1: float) -> float:
    """Walks every cell that the line crosses. Its ends are in units of cells."""
    columns, rows = costs.columns, len(costs.per_cell) // costs.columns
    column, row = min(max(int(x0), 0), columns - 1), min(max(int(y0), 0), rows - 1)
    dx, dy, length = x1 - x0, y1 - y0, math.hypot(x1 - x0, y1 - y0)
    share = total = 0.0
    while total < math.inf:
        cell = row * columns + column
        next_x = (column + (dx > 0) - x0) / dx if dx != 0 else math.inf
        next_y = (row + (dy > 0) - y0) / dy if dy != 0 else math.inf
        leaving = min(next_x, next_y, 1.0)
        total += max((leaving - share) * length, 1e-12) * costs.per_cell[cell]
        if leaving >= 1 - 1e-9:
            break
        column += (1 if dx > 0 else -1) * (next_x <= leaving + 1e-9)
        row += (1 if dy > 0 else -1) * (next_y <= leaving + 1e-9)
        if not (0 <= column < columns and 0 <= row < rows):
            return math.inf
        share, total = leaving, total + _step_cost(costs, cell, row * columns + column)
    return total


@kernel
def _search(costs: TrackCosts, first: int, last: int) -> tuple[Integers, Booleans]:
    """The cells of a cheap way, or none; and the cells that were reached."""
    size, columns = len(costs.per_cell), costs.columns
    best, parents, reached = np.full(size, math.inf), np.full(size, -1), np.zeros(size, np.bool_)
    best[first], heap = 0.0, [(0.0, first)]
    while len(heap) and not reached[last]:
        cell = heapq.heappop(heap)[1]
        if reached[cell]:
            continue
        reached[cell] = True
        row, column = divmod(cell, columns)
        for to_row in range(max(row - 1, 0), min(row + 2, size // columns)):
            for to_column in range(max(column - 1, 0), min(column + 2, columns)):
                other = to_row * columns + to_column
                if reached[other] or costs.per_cell[other] == math.inf:
                    continue
                length = 1.0 if to_row == row or to_column == column else math.sqrt(2.0)
                crossing = length * (costs.per_cell[cell] + costs.per_cell[other]) / 2
                cost = best[cell] + crossing + _step_cost(costs, cell, other)
                if cost < best[other]:
                    best[other], parents[other] = cost, cell
                    left = math.sqrt((to_row - last // columns) ** 2 + (to_column - last % columns) ** 2)
                    heapq.heappush(heap, (cost + _GREED * left, other))
    cells, count, cell = np.empty(size, np.int64), 0, last if reached[last] else -1
    while cell >= 0:
        cells[count], count, cell = cell, count + 1, parents[cell]
    return cells[:count][::-1].copy(), reached


@kernel
def _pull_straight(costs: TrackCosts, points: Floats) -> Booleans:
    """Which points to keep: from each, the furthest that a straight line reaches at no more cost."""
    so_far, keep = np.zeros(len(points)), np.zeros(len(points), np.bool_)
    for k in range(1, len(points)):
        so_far[k] = so_far[k - 1] + _line_cost(costs, points[k - 1, 0], points[k - 1, 1], points[k, 0], points[k, 1])
    here, keep[0] = 0, True
    while here < len(points) - 1:
        there = len(points) - 1
        while there > here + 1:
            cost = _line_cost(costs, points[here, 0], points[here, 1], points[there, 0], points[there, 1])
            if cost < math.inf and cost <= _SHORTCUT_COST * (so_far[there] - so_far[here]):
                break
            there -= 1 + (there - here) // 32
        here, keep[there] = there, True
    return keep
