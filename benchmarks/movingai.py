"""The planner's search kernel on the Moving AI Lab's grid and voxel scenarios, whose optimal lengths are published.

Their moves cost 1, √2 and √3, and may not cut a corner. Only the edges and the one-goal automaton are built here.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.harness import Measurement, best_of
from uav_nl2stl.arrays import Booleans, Floats
from uav_nl2stl.planning.clock import TICK_S, SearchBudget
from uav_nl2stl.planning.search.airspace import durations_s
from uav_nl2stl.planning.search.automaton import NONE, GoalAutomaton
from uav_nl2stl.planning.search.kernels import LatticeAirspace
from uav_nl2stl.planning.search.lattice import STEPS, CellGrid, Lattice
from uav_nl2stl.planning.search.router import Arrival, Router

SCENARIOS = 200
_CELL_S = 1e4  # so slow that a tick is a hundred-thousandth of a cell
_TOLERANCE_CELLS = 1.1 * TICK_S / _CELL_S
_NEVER_S = 1e12
_REACH = GoalAutomaton(
    first=np.array([0, 0, 1]),
    accepting=np.array([True, False]),
    keeps=np.array([[True, False], [True, False]]),
    timer_counts=np.array([0, 0]),
    target=np.array([0]),
    place=np.array([1]),
    expires=np.array([NONE]),
    earliest_s=np.array([0.0]),
    latest_s=np.array([_NEVER_S]),
    carried=np.zeros((1, 0), np.int64),
    lengths_s=np.zeros((1, 0)),
)


def _read(scenarios: Path) -> tuple[Booleans, Floats]:
    """The free cells by x, y, z, and rows of start x, y, z, goal x, y, z and optimal length."""
    lines = scenarios.with_suffix("").read_text().splitlines()
    if scenarios.suffix == ".3dscen":
        free = np.ones([int(word) for word in lines[0].split()[1:]], np.bool_)
        free[tuple(np.loadtxt(lines[1:], int, ndmin=2).T)] = False
        return free, np.loadtxt(scenarios, skiprows=2, usecols=range(7), ndmin=2)
    free = np.isin([list(line) for line in lines[4:] if line], list(".GS")).T[:, :, None]
    return free, np.insert(np.loadtxt(scenarios, skiprows=1, usecols=range(4, 9), ndmin=2), [2, 4], 0, axis=1)


def _airspace(free: Booleans, grid: CellGrid) -> LatticeAirspace:
    walls = np.zeros(free.shape, np.int64)
    for slot, step in enumerate(STEPS):
        for corner in product(*({0, along} for along in step)):
            walls |= np.int64(1 << slot) * np.roll(~free, np.negative(corner), (0, 1, 2))
    none, never = np.zeros(0, np.int64), np.zeros(0)
    blocked = np.stack([walls.ravel(), walls.ravel()])
    rates, timed = (1 / _CELL_S, 1 / _CELL_S), np.zeros(free.size, np.int64)
    return LatticeAirspace(
        grid.graph, *rates, durations_s(grid.steps_m, *rates), blocked, timed, none, none, never, never
    )


def _lengths(free: Booleans, scenarios: Floats) -> Floats:
    grid = CellGrid((free.shape[0], free.shape[1]), 1.0, tuple(range(free.shape[2])))
    space, lattice, lengths = _airspace(free, grid), Lattice(grid, []), []
    for cells in scenarios[:, :6].astype(int):
        start, goal = np.ravel_multi_index(tuple(cells.reshape(2, 3).T), free.shape).tolist()
        places = np.stack([free.ravel(), np.zeros(free.size, np.bool_)])
        places[1, goal], space.blocked[1], space.blocked[1, goal] = True, -1, 0
        route = Router(space, lattice, places, [Arrival(start, 0.0)], SearchBudget(math.inf)).quickest(_REACH, _NEVER_S)
        lengths.append(route[-1].time_s / _CELL_S if route else math.inf)
    return np.array(lengths)


def run(folder: Path) -> Iterator[Measurement]:
    for path in sorted(folder.glob("*scen")):
        free, scenarios = _read(path)
        chosen = scenarios[np.unique(np.linspace(0, len(scenarios) - 1, SCENARIOS).astype(int))]
        time_s, lengths = best_of(partial(_lengths, free, chosen), 1)
        matched = int((np.abs(lengths - chosen[:, 6]) <= _TOLERANCE_CELLS).sum())
        name = f"{path.stem}: {matched} of {len(chosen)} lengths match, in {time_s:.1f} s"
        yield Measurement(name, lengths.sum(), "published", chosen[:, 6].sum(), matched == len(chosen), unit="cells")
