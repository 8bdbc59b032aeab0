"""The quickest way along a line of knots under limits on speed, climb and acceleration.

Each corner is rounded by a parabola flown at full acceleration a. Entered and left at speed s, with a change of
direction k = |u_out - u_in|, it begins k s^2 / 2a before the knot and takes k s / a. Between corners the drone speeds
up, cruises and brakes. One pass forward and one backward find the greatest speeds at the knots that allow this.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from uav_nl2stl.arrays import Floats, kernel

KNOT = np.dtype(
    [(name, np.float64) for name in ("t", "x", "y", "z", "stay_s", "reach_m", "penalty_s", "cap_mps")]
    + [(name, np.int64) for name in ("leg_from", "leg_to", "place_from", "place_to", "pin")]
    + [(name, np.bool_) for name in ("fixed", "rest", "due")],
    align=True,
)
Knots = NDArray[np.void]
"""A route. `t` is the rough flight's time. `leg_*` are the table rows for the segment that ends at the knot, `place_*`
those for the knot itself, and `pin` numbers the knots that must stay (-1 for others). A rounded corner may begin
`reach_m` before the knot. `cap_mps`, unless 0, is one more speed limit on the segment that ends there."""


class Limits(NamedTuple):
    speed_mps: float
    climb_mps: float
    accel_mps2: float
    """Infinite for a flight that only has to pass the verifier."""


@kernel
def segment(knots: Knots, end: int, limits: Limits) -> tuple[float, float, float, float, float]:
    """The direction, the length and the top speed of the segment that ends at a knot."""
    before, after = knots[end - 1], knots[end]
    dx, dy, dz = after["x"] - before["x"], after["y"] - before["y"], after["z"] - before["z"]
    length = math.sqrt(dx * dx + dy * dy + dz * dz)
    if length == 0:
        return 0.0, 0.0, 0.0, 0.0, limits.speed_mps
    top_mps = min(limits.speed_mps, limits.climb_mps * length / abs(dz))
    if after["cap_mps"] > 0:
        top_mps = min(top_mps, after["cap_mps"])
    return dx / length, dy / length, dz / length, length, top_mps


@kernel
def profile(knots: Knots, limits: Limits) -> Floats:
    """For each knot: the seconds of speeding up, cruising and braking before it, of its corner, and its speed."""
    count, accel = len(knots), limits.accel_mps2
    phases = np.zeros((count, 5))
    lengths, tops, turns, squares = np.zeros(count), np.zeros(count), np.zeros(count), np.zeros(count)
    ux = uy = uz = 0.0
    for i in range(1, count):
        vx, vy, vz, lengths[i], tops[i] = segment(knots, i, limits)
        if i > 1 and not knots[i - 1]["rest"]:
            turns[i - 1] = math.sqrt((vx - ux) ** 2 + (vy - uy) ** 2 + (vz - uz) ** 2) + 1e-12
        ux, uy, uz = vx, vy, vz
        phases[i, 1] = lengths[i] / tops[i]
    if accel == math.inf:
        return phases
    for i in range(1, count - 1):
        if turns[i] > 0:
            # Two corners on one segment share it in proportion to their turns.
            shared = min(lengths[i] / (turns[i - 1] + turns[i]), lengths[i + 1] / (turns[i] + turns[i + 1]))
            squares[i] = min(min(tops[i], tops[i + 1]) ** 2, 2 * accel * min(shared, knots[i]["reach_m"] / turns[i]))
    for i in range(1, count):
        squares[i] = min(squares[i], (2 * accel * lengths[i] + squares[i - 1] * (1 - turns[i - 1])) / (1 + turns[i]))
    for i in range(count - 1, 0, -1):
        squares[i - 1] = min(
            squares[i - 1], (2 * accel * lengths[i] + squares[i] * (1 - turns[i])) / (1 + turns[i - 1])
        )
    for i in range(1, count):
        first, last = max(squares[i - 1], 0.0), max(squares[i], 0.0)
        straight = lengths[i] - (turns[i - 1] * first + turns[i] * last) / (2 * accel)
        peak = math.sqrt(max(min(tops[i] ** 2, accel * straight + (first + last) / 2), first, last))
        cruise = straight - (2 * peak * peak - first - last) / (2 * accel)
        phases[i, 0], phases[i, 2] = (peak - math.sqrt(first)) / accel, (peak - math.sqrt(last)) / accel
        phases[i, 1] = max(cruise, 0.0) / peak if peak > 0 else 0.0
        phases[i, 3], phases[i, 4] = turns[i] * math.sqrt(last) / accel, math.sqrt(last)
    return phases


def positions(knots: Knots) -> Floats:
    return np.column_stack([knots["x"], knots["y"], knots["z"]])


def fly_hop(knots: Knots, limits: Limits, tick_s: float) -> tuple[Floats, Floats]:
    """The flight from rest to rest in whole ticks, to the millimetre and millisecond, and when it passes each knot."""
    phases, points = profile(knots, limits), positions(knots)
    if limits.accel_mps2 == math.inf:
        passing_s = np.cumsum(np.ceil(phases[:, 1] * 1000)) / 1000
        rows = np.column_stack([passing_s, points])
        return np.vstack([rows, [math.ceil(passing_s[-1] / tick_s) * tick_s, *points[-1]]]), passing_s
    steps = np.diff(points, axis=0)
    along = steps / np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1e-12)
    turn = np.diff(along, axis=0, append=along[-1:])
    turn /= np.maximum(np.linalg.norm(turn, axis=1, keepdims=True), 1e-12)
    accels = limits.accel_mps2 * np.stack([along, 0 * along, -along, turn], axis=1).reshape(-1, 3)
    spans_s = phases[1:, :4].reshape(-1, 1)
    velocities = np.cumsum(accels * spans_s, axis=0) - accels * spans_s
    moves = (velocities + accels * spans_s / 2) * spans_s
    ends_s = np.cumsum(spans_s)

    times = np.arange(math.ceil(ends_s[-1] / tick_s) + 1) * tick_s
    phase = np.minimum(np.searchsorted(ends_s, times), len(ends_s) - 1)
    left_s = np.maximum(ends_s[phase] - times, 0.0)[:, None]
    final_velocities = (velocities + accels * spans_s)[phase]
    flown = points[0] + np.cumsum(moves, axis=0)[phase] - (final_velocities - accels[phase] * left_s / 2) * left_s
    bends = np.ones(len(times), bool)
    bends[1:-1] = np.abs(np.diff(flown, 2, axis=0)).max(axis=1, initial=0.0) > 1e-7
    flown = flown.round(3)
    flown[0], flown[-1] = points[0], points[-1]
    return np.column_stack([times, flown])[bends], np.append(0.0, ends_s[3::4] - phases[1:, 3] / 2)
