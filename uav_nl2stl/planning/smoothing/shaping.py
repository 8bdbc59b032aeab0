"""Moves and drops a route's knots until it is as quick as a local search can make it.

The cost is the real flight time, corners and braking included, plus a price on each metre of margin that is missing.
So a knot swings wide of a building, or deep into a goal, just where a faster corner pays for the longer way.
"""

import math

import numpy as np

from uav_nl2stl.arrays import Floats, kernel
from uav_nl2stl.planning.smoothing.dynamics import Knots, Limits, profile, segment
from uav_nl2stl.planning.smoothing.margins import Table, depth_m, shortfall_m
from uav_nl2stl.world.prisms import Prisms

_PRICE_S_PER_M = 3.0
_GAIN_S = 2e-3
_CHORDS = 8
_HALVINGS = 5
_MOVES_PER_KNOT = 6
_DIAGONAL = math.sqrt(0.5)
_DIRECTIONS = np.array(
    [*np.eye(3), *-np.eye(3), *((x, y, 0) for x in (_DIAGONAL, -_DIAGONAL) for y in (_DIAGONAL, -_DIAGONAL))]
)


def shape(knots: Knots, table: Table, prisms: Prisms, limits: Limits, finest_m: float) -> Knots:
    knots = _drop_knots(knots.copy(), table, prisms, limits._replace(accel_mps2=math.inf))
    lowest, highest, step_m = knots["z"].min(), knots["z"].max(), 16.0
    while step_m >= finest_m:
        _move_knots(knots, table, prisms, limits, step_m * _DIRECTIONS, lowest, highest)
        knots, step_m = _drop_knots(knots, table, prisms, limits), step_m / 2
    return knots


def _drop_knots(knots: Knots, table: Table, prisms: Prisms, limits: Limits) -> Knots:
    cost_s, index = _cost_s(knots, 0, len(knots), table, prisms, limits), 1
    while index < len(knots):
        if knots["pin"][index] < 0:
            fewer = np.delete(knots, index)
            if (fewer_s := _cost_s(fewer, index - 1, index + 1, table, prisms, limits)) <= cost_s + _GAIN_S:
                knots, cost_s, index = fewer, fewer_s, max(index - 1, 1)
                continue
        index += 1
    return knots


@kernel
def _move_knots(
    knots: Knots, table: Table, prisms: Prisms, limits: Limits, moves: Floats, lowest: float, highest: float
) -> None:
    first: int = np.int64(0)  # type: ignore[assignment]  # for a literal 0, numba would compile the cost twice
    cost_s, saved = _cost_s(knots, first, len(knots), table, prisms, limits), knots.copy()
    for index in range(1, len(knots)):
        for move in range(0 if knots[index]["fixed"] else len(moves)):
            for _ in range(_MOVES_PER_KNOT):
                knot, moved_s = knots[index], math.inf
                if lowest <= knot["z"] + moves[move, 2] <= highest:
                    knot["x"] += moves[move, 0]
                    knot["y"] += moves[move, 1]
                    knot["z"] += moves[move, 2]
                    moved_s = _cost_s(knots, index - 1, index + 2, table, prisms, limits)
                better = moved_s < cost_s - _GAIN_S
                source, target = (knots, saved) if better else (saved, knots)
                for near in range(index - 1, min(index + 2, len(knots))):
                    target[near] = source[near]
                if not better:
                    break
                cost_s = moved_s


@kernel
def _cost_s(knots: Knots, first: int, stop: int, table: Table, prisms: Prisms, limits: Limits) -> float:
    """The cost of the whole route, after working out again what belongs to the knots from `first` to `stop`."""
    path = np.empty((_CHORDS + 1, 4))
    for index in range(max(first, 1), min(stop, len(knots))):
        knot = knots[index]
        for row, end in enumerate((knots[index - 1], knot)):
            path[row, 0], path[row, 1], path[row, 2], path[row, 3] = end["t"], end["x"], end["y"], end["z"]
        place = table[knot["place_from"] : knot["place_to"]]
        missing_m = shortfall_m(prisms, table[knot["leg_from"] : knot["leg_to"]], path[:2])
        knot["penalty_s"] = _PRICE_S_PER_M * (missing_m + shortfall_m(prisms, place, path[1:2]))
        if len(place) and (knot["stay_s"] > 0 or knot["due"]):
            # Braking inside a place counts towards a stay, and is over the line of a deadline already.
            deep_m = max(depth_m(prisms, place, knot["t"], knot["x"], knot["y"], knot["z"]), 0.0)
            inside_s = max(math.sqrt(2 * deep_m / limits.accel_mps2), deep_m / limits.speed_mps)
            ways = 1 if index == len(knots) - 1 else 2
            knot["penalty_s"] += max(knot["stay_s"] - ways * inside_s, 0.0) - (0.8 * inside_s if knot["due"] else 0.0)
        if not knot["rest"] and limits.accel_mps2 < math.inf:
            knot["reach_m"] = _reach_m(knots, index, table, prisms, limits, path)
    phases, cost_s = profile(knots, limits), 0.0
    for index in range(1, len(knots)):
        cost_s += phases[index, 0] + phases[index, 1] + phases[index, 2] + phases[index, 3] + knots[index]["penalty_s"]
    return cost_s


@kernel
def _reach_m(knots: Knots, index: int, table: Table, prisms: Prisms, limits: Limits, path: Floats) -> float:
    """How far before the knot its corner may begin, and miss no more margin than the sharp corner does."""
    knot, following, middle = knots[index], knots[index + 1], _CHORDS // 2
    ux, uy, uz, before_m, top_in = segment(knots, index, limits)
    vx, vy, vz, after_m, top_out = segment(knots, index + 1, limits)
    turn = math.sqrt((vx - ux) ** 2 + (vy - uy) ** 2 + (vz - uz) ** 2)
    high = min(before_m, after_m, min(top_in, top_out) ** 2 * turn / (2 * limits.accel_mps2) + 1e-6)
    low = allowed_m = 0.0
    for trial in range(_HALVINGS + 2):
        reach = 0.0 if trial == 0 else high if trial == 1 else (low + high) / 2
        for row in range(_CHORDS + 1):
            back, ahead = reach * (1 - row / _CHORDS) ** 2, reach * (row / _CHORDS) ** 2
            path[row, 0], path[row, 1] = knot["t"], knot["x"] - back * ux + ahead * vx
            path[row, 2], path[row, 3] = knot["y"] - back * uy + ahead * vy, knot["z"] - back * uz + ahead * vz
        missing_m = shortfall_m(prisms, table[knot["place_from"] : knot["place_to"]], path[middle : middle + 1])
        missing_m += shortfall_m(prisms, table[knot["leg_from"] : knot["leg_to"]], path[: middle + 1])
        missing_m += shortfall_m(prisms, table[following["leg_from"] : following["leg_to"]], path[middle:])
        if trial == 0:
            allowed_m = missing_m + 0.05
        elif missing_m > allowed_m:
            high = reach
        elif trial == 1:
            return reach
        else:
            low = reach
    return low
