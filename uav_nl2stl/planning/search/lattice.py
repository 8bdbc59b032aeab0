"""The graph that is searched: cell centres on each layer with 26 neighbours, and columns of extra points.

Each node numbers its edges by slot, so that a set of them is one integer: slots 0 to 25 go to lattice neighbours,
the next ones are links to and from extra points, and the last one stands for staying at the node.
"""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from uav_nl2stl.arrays import Floats, Integers
from uav_nl2stl.logic.fragment import UnsupportedFormula

MAX_NODES = 5_000_000
STEPS = tuple(step for step in product((-1, 0, 1), repeat=3) if any(step))
FIRST_LINK = len(STEPS)
STAY = 62
STAY_BIT = 1 << STAY
ALL_SLOTS = (STAY_BIT << 1) - 1
_SAME_POINT_M = 1e-9
Point = tuple[float, float, float]


class Graph(NamedTuple):
    points: Floats  # (N, 3)
    slots: Integers  # (N,): the edges that exist
    offsets: Integers  # (26,): a lattice neighbour's number, less the node's own
    link_rows: Integers  # (N,): the node's row in `links`
    links: Integers  # (L, STAY): the other end of each link, by slot


class CellGrid:
    """The plain lattice. The node in column i, row j and layer k has the number (i * rows + j) * layers + k."""

    def __init__(self, size: tuple[float, float], cell_m: float, layers_m: tuple[float, ...]) -> None:
        counts = [max(extent_m / cell_m + 0.5, 1.0) // 1 for extent_m in size]
        if not (nodes := math.prod(counts) * len(layers_m)) <= MAX_NODES:
            raise UnsupportedFormula(
                f"a lattice of {nodes:.3g} nodes is past the limit of {MAX_NODES:,}; use larger cells"
            )
        self.size, self.cell_m = size, cell_m
        self.axes = (*((np.arange(count) + 0.5) * cell_m for count in counts), np.array(layers_m, float))
        self.shape = tuple(len(axis) for axis in self.axes)
        self.steps_m = np.tile(np.multiply(STEPS, float(cell_m)), (len(layers_m), 1, 1))
        """The displacement of each edge, by layer and slot."""
        for layer, (slot, step) in product(range(len(layers_m)), enumerate(STEPS)):
            self.steps_m[layer, slot, 2] = layers_m[(layer + step[2]) % len(layers_m)] - layers_m[layer]
        points = np.stack(np.meshgrid(*self.axes, indexing="ij", copy=False), axis=-1).reshape(-1, 3)
        slots = np.full(self.shape, STAY_BIT | (1 << FIRST_LINK) - 1)
        for axis, (edge, direction) in product(range(3), ((0, -1), (-1, 1))):
            outward = sum(1 << slot for slot, step in enumerate(STEPS) if step[axis] == direction)
            np.moveaxis(slots, axis, 0)[edge] &= ~outward
        offsets = np.array(STEPS) @ np.array([self.shape[1] * self.shape[2], self.shape[2], 1])
        self.graph = Graph(
            points, slots.ravel(), offsets, np.zeros(len(points), np.int64), np.zeros((1, STAY), np.int64)
        )

    @cached_property
    def flat(self) -> "CellGrid":
        """The same cells on one layer."""
        return CellGrid(self.size, self.cell_m, (0.0,))

    def around(self, point: Point) -> list[int]:
        """The node nearest to a point, and that node's neighbours."""
        nearest = [int(np.abs(axis - value).argmin()) for axis, value in zip(self.axes, point, strict=True)]
        xs, ys, zs = (range(max(i - 1, 0), min(i + 2, count)) for i, count in zip(nearest, self.shape, strict=True))
        return [(i * self.shape[1] + j) * self.shape[2] + k for i, j, k in product(xs, ys, zs)]


shared_grid = lru_cache(maxsize=4)(CellGrid)


class Lattice:
    """A grid with a column of points through each anchor: one at the anchor, and one on every layer."""

    def __init__(self, grid: CellGrid, anchors: Sequence[Point]) -> None:
        self.grid = grid
        self._size = len(grid.graph.points)
        self._extra: dict[Point, int] = {}
        self._links: dict[int, dict[int, int]] = {}
        self.columns = [self._add_column(anchor) for anchor in anchors]
        """For each anchor, its nodes by height."""
        self.linked = np.array(sorted({*self._links, *self._extra.values()}), np.int64)
        """The extra points, and the nodes that they are linked to."""
        self.graph = self._joined() if self._extra else grid.graph

    @property
    def extra_columns(self) -> int:
        return len({point[:2] for point in self._extra})

    def _add_column(self, anchor: Point) -> dict[float, int]:
        heights = sorted({anchor[2], *(z for z in self.grid.axes[2].tolist() if abs(z - anchor[2]) > _SAME_POINT_M)})
        column = {z: self._node((anchor[0], anchor[1], z)) for z in heights}
        for lower, upper in pairwise(column.values()):
            if min(lower, upper) >= self._size:
                self._link(lower, upper)
        return column

    def _node(self, point: Point) -> int:
        if point not in self._extra:
            nearby = self.grid.around(point)
            gaps_m = np.abs(self.grid.graph.points[nearby] - point).max(axis=1)
            if gaps_m.min() <= _SAME_POINT_M:
                return nearby[int(gaps_m.argmin())]
            self._extra[point] = self._size + len(self._extra)
            for node in nearby:
                self._link(self._extra[point], node)
        return self._extra[point]

    def _link(self, one: int, other: int) -> None:
        """A link has the same slot at both ends."""
        ours, theirs = self._links.setdefault(one, {}), self._links.setdefault(other, {})
        for slot in range(FIRST_LINK, STAY):
            if slot not in ours and slot not in theirs:
                ours[slot], theirs[slot] = other, one
                return

    def _joined(self) -> Graph:
        plain = self.grid.graph
        slots = np.append(plain.slots, np.full(len(self._extra), STAY_BIT))
        link_rows, links = np.zeros(len(slots), np.int64), np.zeros((len(self._links), STAY), np.int64)
        for row, (node, ends) in enumerate(self._links.items()):
            link_rows[node], links[row, list(ends)] = row, list(ends.values())
            slots[node] |= sum(1 << slot for slot in ends)
        return Graph(np.vstack([plain.points, list(self._extra)]), slots, plain.offsets, link_rows, links)


def opposite(slots: Integers) -> Integers:
    """The slots of the same edges, seen from their other ends."""
    return np.where(slots < FIRST_LINK, FIRST_LINK - 1 - slots, slots)
