"""Could a multirotor with the map's acceleration limit follow this flight?

A flight p(t) is straight between its points, so its velocity jumps at each of them, and differences between
neighbouring points say more about their spacing than about the flight. The test therefore builds one smooth curve from
p(t) alone: q, the mean of p under a triangular window that reaches h = WINDOW_S each way. Its acceleration is exactly

    q''(t) = (p(t + h) - 2 p(t) + p(t - h)) / h^2.

The flight is flyable when |q''| stays within the limit a, and q stays within a h^2 / 4 of p. The first condition
catches sparse points (a corner, a standing start), the second dense ones (a zigzag that averages out). The drone
hovers before t = 0 and after the last point, so it has to speed up and to brake. A turn at speed v needs the
acceleration v^2 / r, so the same test holds every turn to a radius of at least v^2 / a.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uav_schemas.world import Rules

__all__ = ["WINDOW_S", "Flyability", "is_flyable", "measure_flyability"]

WINDOW_S = 0.5
_PROBE_S = 0.05
_TOLERANCE = 1e-6
_PIVOT_MPS = 2.0  # a multirotor turns on the spot, so a radius means nothing at walking pace

Array = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Flyability:
    """What a flight asks of the drone. The turn radius is the tightest above 2 m/s, and infinite without a turn."""

    flyable: bool
    peak_accel_mps2: float
    peak_accel_at_s: float
    tracking_error_m: float
    min_turn_radius_m: float


def is_flyable(trajectory: ArrayLike, rules: Rules) -> bool:
    """Whether a well-formed flight, [[t, x, y, z], ...], keeps to the acceleration limit and its turn radius."""
    return measure_flyability(trajectory, rules).flyable


def measure_flyability(trajectory: ArrayLike, rules: Rules) -> Flyability:
    """The verdict of `is_flyable`, with the numbers behind it."""
    points = np.asarray(trajectory, dtype=np.float64)
    times, positions = points[:, 0], points[:, 1:] - points[0, 1:]
    # q'' is linear between the first three sets of times, so its peak is found exactly.
    probes = np.concatenate([times, times - WINDOW_S, times + WINDOW_S, np.arange(0.0, times[-1], _PROBE_S)])
    before, now, after = (_position(times, positions, probes + shift) for shift in (-WINDOW_S, 0.0, WINDOW_S))
    accel = (after - 2 * now + before) / WINDOW_S**2
    demand = np.linalg.norm(accel, axis=1)
    peak = int(demand.argmax())
    error_m = float(np.linalg.norm(_windowed_mean(times, positions, probes) - now, axis=1).max())
    limit = rules.max_accel_mps2 + _TOLERANCE
    return Flyability(
        flyable=bool(demand[peak] <= limit and error_m <= limit * WINDOW_S**2 / 4),
        peak_accel_mps2=float(demand[peak]),
        peak_accel_at_s=float(probes[peak]),
        tracking_error_m=error_m,
        min_turn_radius_m=_tightest_turn_m((after - before) / (2 * WINDOW_S), accel),
    )


def _position(times: Array, positions: Array, at: Array) -> Array:
    return np.column_stack([np.interp(at, times, axis) for axis in positions.T])


def _windowed_mean(times: Array, positions: Array, at: Array) -> Array:
    """q(t): the second difference of the twice integrated flight, which is a cubic between points."""
    times = np.concatenate([[-3 * WINDOW_S], times, [times[-1] + 3 * WINDOW_S]])
    positions = np.vstack([positions[:1], positions, positions[-1:]])
    step, move, here = np.diff(times)[:, None], np.diff(positions, axis=0), positions[:-1]

    def sum_before(gains: Array) -> Array:
        return np.vstack([np.zeros(3), np.cumsum(gains[:-1], axis=0)])

    once = sum_before(step * (here + move / 2))
    twice = sum_before(step * (once + step * (here / 2 + move / 6)))

    def integral(t: Array) -> Array:
        i = np.searchsorted(times, t, side="right") - 1
        s = (t - times[i])[:, None]
        return np.asarray(twice[i] + s * (once[i] + s * (here[i] / 2 + s / step[i] * move[i] / 6)))

    return (integral(at + WINDOW_S) - 2 * integral(at) + integral(at - WINDOW_S)) / WINDOW_S**2


def _tightest_turn_m(velocity: Array, accel: Array) -> float:
    speed = np.linalg.norm(velocity, axis=1)
    sideways = np.linalg.norm(np.cross(velocity, accel), axis=1)
    turning = (speed > _PIVOT_MPS) & (sideways > _TOLERANCE)
    return float(np.min(speed[turning] ** 3 / sideways[turning], initial=np.inf))
