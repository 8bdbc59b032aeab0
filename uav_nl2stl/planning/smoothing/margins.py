"""The margins that a path keeps: clauses packed into a table, and kernels that measure a path against it."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from uav_nl2stl.arrays import Floats, kernel
from uav_nl2stl.logic import formula as f
from uav_nl2stl.planning.borrowing import borrowed
from uav_nl2stl.planning.position_clauses import AXES, RATES, PositionClause, PositionLimit, split_solids, to_clauses
from uav_nl2stl.world import World
from uav_nl2stl.world.geometry import offset_at, prism_distance
from uav_nl2stl.world.prisms import Prisms

STEP_M = 0.25
"""Near a limit, a path is probed this often, so a measured margin may be half of it too large."""

_SIGNALS = (*AXES, "dist", "dist_over")
_Z, _DIST, _DIST_OVER = 2, 3, 4
_LAG_S = 3.0  # roughly how far a smoothed flight falls behind the times that its path was shaped for
_ROW = np.dtype(
    [(name, np.int64) for name in ("signal", "prism", "limits")]
    + [(name, np.float64) for name in ("sign", "level", "since_s", "until_s", "drift_mps", "wanted_m")]
)
Table = NDArray[np.void]
"""One row for each limit. The first row of a clause says how many `limits` it has, and the margin wanted."""


def spatial_clauses(state: f.Formula, world: World) -> list[PositionClause]:
    """The state's clauses on position. The few that a table cannot hold are left to the verifier."""
    return [
        clause
        for clause in to_clauses(state, world)
        if clause.limits
        and not any(limit.signal in RATES for limit in clause.limits)
        and all(limit.signal != "clearance" or (limit.above and len(clause.limits) == 1) for limit in clause.limits)
    ]


def tabulate(clauses: Iterable[PositionClause], world: World, wanted_m: float, *, shaping: bool = False) -> Table:
    """With `shaping`, an altitude bound may be flown on exactly, and whatever moves gets a wider berth."""
    tables = [np.empty(0, _ROW)]
    for clause in clauses:
        first = clause.limits[0]
        if first.signal == "clearance":
            solids = split_solids(world)[0]
            table = np.array([(_DIST, 0, 1, 1, first.level, *clause[1:], 0, wanted_m)], _ROW).repeat(len(solids))
            table["prism"] = solids
        else:
            rows = [(*_limit(limit, len(clause.limits), world), *clause[1:], 0, wanted_m) for limit in clause.limits]
            table = np.array(rows, _ROW)
            table["drift_mps"] = max(_drift_mps(limit, world) for limit in clause.limits)
            if shaping:
                table["wanted_m"] = 0.0 if first.signal == "z" else wanted_m + _LAG_S * table["drift_mps"]
        tables.append(table)
    return np.concatenate(tables)


def _limit(limit: PositionLimit, count: int, world: World) -> tuple[int, int, int, float, float]:
    prism = world.index[limit.entity] if limit.entity else 0
    return _SIGNALS.index(limit.signal), prism, count, 1.0 if limit.above else -1.0, limit.level


def _drift_mps(limit: PositionLimit, world: World) -> float:
    track = world.entity(limit.entity).track if limit.entity else None
    steps = np.diff(np.array(track or [(0, 0, 0)]), axis=0)
    return float(np.max(np.hypot(steps[:, 1], steps[:, 2]) / steps[:, 0], initial=0.0))


@kernel
def _margin_m(prisms: Prisms, table: Table, first: int, t: float, x: float, y: float, z: float) -> float:
    prisms, table = borrowed((prisms, table))
    best = -math.inf
    for number in range(first, first + table[first]["limits"]):
        row = table[number]
        if row["signal"] <= _Z:
            value = (x, y, z)[row["signal"]]
        else:
            index = row["prism"]
            dx, dy = offset_at(prisms.track[prisms.track_start[index] : prisms.track_start[index + 1]], t)
            corners = prisms.vertices[prisms.vertex_start[index] : prisms.vertex_start[index + 1]]
            high = math.inf if row["signal"] == _DIST_OVER else prisms.heights[index, 1]
            value = prism_distance(corners, prisms.heights[index, 0], high, x - dx, y - dy, z)
        best = max(best, row["sign"] * (value - row["level"]))
    return best


@kernel
def depth_m(prisms: Prisms, table: Table, t: float, x: float, y: float, z: float) -> float:
    """The least margin of a point, whatever the clauses' periods."""
    least, first = math.inf, 0
    while first < len(table):
        least = min(least, _margin_m(prisms, table, first, t, x, y, z))
        first += table[first]["limits"]
    return least


@kernel
def _least_along_m(prisms: Prisms, table: Table, first: int, path: Floats) -> float:
    """A clause's least margin on the path, or the wanted one if that is less. No margin falls faster than we move."""
    prisms, table, path = borrowed((prisms, table, path))
    row = table[first]
    least, linear = row["wanted_m"], row["limits"] == 1 and row["signal"] <= _Z
    for leg in range(max(len(path) - 1, 1)):
        t, x, y, z, to = path[leg, 0], path[leg, 1], path[leg, 2], path[leg, 3], min(leg + 1, len(path) - 1)
        dt, dx, dy, dz = path[to, 0] - t, path[to, 1] - x, path[to, 2] - y, path[to, 3] - z
        if t + dt < row["since_s"] or t > row["until_s"]:
            continue
        share = max((row["since_s"] - t) / dt, 0.0) if dt > 0 else 0.0
        end = min((row["until_s"] - t) / dt, 1.0) if dt > 0 else 1.0
        length = math.sqrt(dx * dx + dy * dy + dz * dz) + row["drift_mps"] * abs(dt)
        while True:
            margin = _margin_m(prisms, table, first, t + share * dt, x + share * dx, y + share * dy, z + share * dz)
            least = min(least, margin)
            if share >= end or length == 0:
                break
            share = end if linear else min(share + max(margin - least, STEP_M, -margin / 2) / length, end)
    return float(least)


@kernel
def shortfall_m(prisms: Prisms, table: Table, path: Floats) -> float:
    """By how much a path (rows of t, x, y, z) misses the wanted margins, summed. A near breach counts many times."""
    prisms, table, path = borrowed((prisms, table, path))
    west = south = low = math.inf
    east = north = -math.inf
    for point in range(len(path)):
        west, south, low = min(west, path[point, 1]), min(south, path[point, 2]), min(low, path[point, 3])
        east, north = max(east, path[point, 1]), max(north, path[point, 2])
    total, first, boxes, heights = 0.0, 0, prisms.boxes, prisms.heights
    while first < len(table):
        row, far = table[first], False
        if row["limits"] == 1 and row["signal"] >= _DIST and row["sign"] > 0:
            index = row["prism"]
            gap = max(boxes[index, 0] - east, west - boxes[index, 2], boxes[index, 1] - north, south - boxes[index, 3])
            gap = max(gap, low - heights[index, 1]) if row["signal"] == _DIST else gap
            far = gap > row["level"] + row["wanted_m"]
        if not far:
            least = _least_along_m(prisms, table, first, path)
            total += row["wanted_m"] - least + 100 * max(min(row["wanted_m"], 0.55 * STEP_M) - least, 0.0)
        first += row["limits"]
    return total
