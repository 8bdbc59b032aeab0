"""The grid's nodes and edges that come too near a fixed solid, found solid by solid so that open air costs nothing."""

import math

import numpy as np

from uav_nl2stl.arrays import Floats, Integers, kernel
from uav_nl2stl.planning.position_clauses import split_solids
from uav_nl2stl.planning.search.lattice import FIRST_LINK, STAY_BIT, STEPS, CellGrid
from uav_nl2stl.world import World
from uav_nl2stl.world.geometry import prism_distance
from uav_nl2stl.world.prisms import Prisms

_STEPS = np.array(STEPS)
_HAIR_M = 1e-6  # a closer call than this is left to the exact test


def screen_solids(world: World, grid: CellGrid, clearance_m: float) -> tuple[Integers, Integers]:
    """For each node, the edges that break the clearance, and those that only the exact test can decide."""
    broken, unsure = np.zeros((2, *grid.shape), np.int64)
    xs, ys, zs = grid.axes
    _screen(world.prisms, split_solids(world)[0], xs, ys, zs, float(grid.cell_m), clearance_m, broken, unsure)
    broken, unsure = broken.ravel() & grid.graph.slots, unsure.ravel()
    return broken, unsure & ~broken


@kernel
def _screen(
    prisms: Prisms,
    solids: Integers,
    xs: Floats,
    ys: Floats,
    zs: Floats,
    cell_m: float,
    clearance_m: float,
    broken: Integers,
    unsure: Integers,
) -> None:
    reach_m = clearance_m + 1.5 * cell_m
    for index in solids:
        corners = prisms.vertices[prisms.vertex_start[index] : prisms.vertex_start[index + 1]]
        west, south, east, north = prisms.boxes[index]
        low, high = prisms.heights[index]
        i0, i1 = np.searchsorted(xs, west - reach_m), np.searchsorted(xs, east + reach_m)
        j0, j1 = np.searchsorted(ys, south - reach_m), np.searchsorted(ys, north + reach_m)
        across = np.empty((i1 - i0, j1 - j0))  # the level distance from each column, negative inside
        for i in range(i0, i1):
            for j in range(j0, j1):
                across[i - i0, j - j0] = prism_distance(corners, -math.inf, math.inf, xs[i], ys[j], 0.0)
        for i in range(i0, i1):
            for j in range(j0, j1):
                here = across[i - i0, j - j0]
                for slot in range(FIRST_LINK):
                    to_i, to_j, rise = i + _STEPS[slot, 0], j + _STEPS[slot, 1], _STEPS[slot, 2]
                    if not (i0 <= to_i < i1 and j0 <= to_j < j1):
                        continue
                    there = across[to_i - i0, to_j - j0]
                    run_m = cell_m * math.sqrt((to_i - i) ** 2 + (to_j - j) ** 2)
                    if here + there - run_m > 2 * clearance_m and min(here, there) > clearance_m:
                        continue
                    nearest_m = min(here, there)
                    if nearest_m > clearance_m - _HAIR_M:
                        nearest_m = min(nearest_m, _passing_m(corners, xs[i], ys[j], xs[to_i], ys[to_j]))
                    if nearest_m > clearance_m + _HAIR_M:
                        continue
                    for k in range(max(-rise, 0), len(zs) - max(rise, 0)):
                        z, to_z = zs[k], zs[k + rise]
                        if min(z, to_z) > high + clearance_m or max(z, to_z) < low - clearance_m:
                            continue
                        beside = low <= min(z, to_z) and max(z, to_z) <= high and nearest_m < clearance_m - _HAIR_M
                        if beside or _within(there, max(low - to_z, to_z - high), clearance_m):
                            broken[i, j, k] |= 1 << slot
                        elif 2 * slot >= FIRST_LINK:  # each edge once, from its lower-numbered end
                            unsure[i, j, k] |= 1 << slot
                for k in range(len(zs)):
                    if _within(here, max(low - zs[k], zs[k] - high), clearance_m):
                        broken[i, j, k] = STAY_BIT | (1 << FIRST_LINK) - 1


@kernel
def _passing_m(corners: Floats, x: float, y: float, to_x: float, to_y: float) -> float:
    """How near a level segment passes to the footprint's corners; 0 if it crosses a side."""
    dx, dy, nearest = to_x - x, to_y - y, math.inf
    if dx == 0 and dy == 0:
        return nearest
    ax, ay = corners[-1, 0] - x, corners[-1, 1] - y
    for corner in range(len(corners)):
        bx, by = corners[corner, 0] - x, corners[corner, 1] - y
        side_a, side_b = dx * ay - dy * ax, dx * by - dy * bx
        if side_a * side_b < 0 and 0 <= (ax * by - ay * bx) / (side_b - side_a) <= 1:
            return 0.0
        along = min(max((bx * dx + by * dy) / (dx * dx + dy * dy), 0.0), 1.0)
        nearest = min(nearest, (bx - along * dx) ** 2 + (by - along * dy) ** 2)
        ax, ay = bx, by
    return math.sqrt(nearest)


@kernel
def _within(across_m: float, beyond_m: float, clearance_m: float) -> bool:
    return max(across_m, 0.0) ** 2 + max(beyond_m, 0.0) ** 2 <= clearance_m**2
