"""The parts of a flight in which it leaves or meets a surface, and its first climb and last descent."""

import math
from typing import NamedTuple

import numpy as np

from uav_nl2stl.arrays import Floats, kernel
from uav_nl2stl.world import World

VERTICAL_TOLERANCE_M = 0.01
"""How far a take-off or touchdown may stray sideways."""
LEAST_LEG_M = 1.0
"""A landing comes straight down, and goes straight up again, by at least this."""
LEAST_GRADIENT = 0.2
"""Anything flatter is cruising, so that a whole flight cannot pass for its own climb and descent."""
_TURN_S = 1e-3  # the top of a climb is no part of it, or a flight could go up and down and never hold its height


class Landing(NamedTuple):
    """Rows of the trajectory: it comes down from `top`, rests from `contact` to `lift_off`, and is up at `away`."""

    top: int
    contact: int
    lift_off: int
    away: int


@kernel
def points_straight_up(points: Floats) -> int:
    """How many of the first points make a leg straight up, pauses included; 0 for none."""
    count = 0
    for row in range(1, len(points)):
        aside_m = math.hypot(points[row, 1] - points[0, 1], points[row, 2] - points[0, 2])
        if aside_m > VERTICAL_TOLERANCE_M or points[row, 3] < points[row - 1, 3]:
            break
        if points[row, 3] > points[row - 1, 3]:
            count = row + 1
    return count


def find_landings(trajectory: Floats, world: World) -> list[Landing]:
    """Each leg straight down to a surface that the flight ends on, or leaves straight up."""
    steps = np.diff(trajectory[:, 1:], axis=0)
    sinking = (np.hypot(steps[:, 0], steps[:, 1]) <= VERTICAL_TOLERANCE_M) & (steps[:, 2] < 0)
    landings = []
    for contact in (np.flatnonzero(sinking & ~np.append(sinking[1:], False)) + 1).tolist():
        point = trajectory[contact, 1:]
        if not world.on_surface(*point):
            continue
        top = contact + 1 - max(points_straight_up(trajectory[contact::-1]), 1)
        still = np.linalg.norm(trajectory[contact:, 1:] - point, axis=1) <= VERTICAL_TOLERANCE_M
        lift_off = contact + int(np.logical_and.accumulate(still).sum()) - 1
        away = lift_off + max(points_straight_up(trajectory[lift_off:]), 1) - 1
        leaves_upright = lift_off == len(trajectory) - 1 or trajectory[away, 3] - point[2] >= LEAST_LEG_M
        if leaves_upright and trajectory[top, 3] - point[2] >= LEAST_LEG_M:
            landings.append(Landing(top, contact, lift_off, away))
    return landings


def first_change_of_height_s(points: Floats, altitudes_m: Floats, *, either_way: bool) -> float:
    """How long the first points keep rising or, if allowed, sinking, pauses included; -inf if they do neither."""
    rises, runs = np.diff(altitudes_m), np.hypot(*np.diff(points[:, 1:3], axis=0).T)
    moving = (rises != 0) | (runs > VERTICAL_TOLERANCE_M)
    if either_way and moving.any() and rises[np.argmax(moving)] < 0:
        rises = -rises
    steep = (rises > 0) & (rises >= LEAST_GRADIENT * runs)
    pausing = ~moving & (np.cumsum(np.where(moving, 0.0, runs)) <= LEAST_LEG_M)
    rows = np.flatnonzero(np.logical_and.accumulate(steep | pausing) & steep)
    return abs(float(points[rows[-1] + 1, 0] - points[0, 0])) - _TURN_S if len(rows) else -math.inf
