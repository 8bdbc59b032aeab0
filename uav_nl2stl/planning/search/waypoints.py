"""From a route on the lattice to a trajectory."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.planning.clock import EPSILON_S
from uav_nl2stl.planning.search.airspace import durations_s
from uav_nl2stl.planning.search.kernels import LatticeAirspace
from uav_nl2stl.planning.search.router import Arrival
from uav_schemas.limits import MAX_TRAJECTORY_POINTS

_SAME_VELOCITY_MPS = 1e-9


def to_trajectory(route: Sequence[Arrival], space: LatticeAirspace) -> Floats:
    """Each edge at full speed, after any wait; a straight run is one segment."""
    points = space.graph.points[[node for node, _ in route]]
    flown_s = durations_s(np.diff(points, axis=0), space.speed_mps, space.climb_mps)
    arrivals = np.column_stack([[time_s for _, time_s in route], points])
    rows = np.repeat(arrivals, 2, axis=0)[:-1]
    rows[1::2, 0] = arrivals[1:, 0] - flown_s
    rows = rows[np.append(np.diff(rows[:, 0]) > 2 * EPSILON_S, True)]
    rows[0, 0] = 0.0
    steps = np.diff(rows, axis=0)
    turns = np.abs(np.diff(steps[:, 1:] / steps[:, :1], axis=0)).max(axis=1) > _SAME_VELOCITY_MPS
    corners: Floats = np.delete(rows, 1 + np.flatnonzero(~turns), axis=0)
    return corners


def keep_moving(trajectory: Floats, speed_mps: float, swing_m: float) -> Floats:
    """The same flight, never slower than `speed_mps`: it weaves by at most `swing_m` wherever it was."""
    rows = [trajectory[:1]]
    for before, after in pairwise(trajectory):
        step = after - before
        sideways_m = math.sqrt(max((speed_mps * step[0]) ** 2 - step[1:] @ step[1:], 0.0))
        legs = min(2 * math.ceil(sideways_m / swing_m / 2), MAX_TRAJECTORY_POINTS // len(trajectory) // 2 * 2)
        if legs:
            heading = math.atan2(step[2], step[1])
            weave = before + np.outer(np.arange(1, legs) / legs, step)
            weave[::2, 1:3] += np.array([-math.sin(heading), math.cos(heading)]) * sideways_m / legs
            rows.append(weave)
        rows.append(after[None])
    return np.vstack(rows)
