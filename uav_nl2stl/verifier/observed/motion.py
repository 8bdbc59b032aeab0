"""A log's path with its scatter taken out, and bounds on its speeds.

Position error that drifts slowly hardly shows in a speed, and error that jumps from fix to fix swamps it. So a speed
is the slope of a line fitted over a window, and the log's own scatter says how good that is. That is enough for a
pass. A failure must also show in a distance flown, less the whole position error at both of its ends.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.verifier.observed.observation import Observation
from uav_nl2stl.world.trajectory import positions_at

LONGEST_WINDOW_S = 4.0
_SHORTEST_WINDOW_S = 1.0
_LEAST_STEP_S = 0.1
_SIGMAS = 3.5
_MEDIAN_OF_A_NORMAL = 0.6745  # of its absolute value, in standard deviations
_LEAST_RATE_ERROR_MPS = 0.2
_WANTED_RATE_ERROR_MPS = 0.5
_CHORDS_S = (1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
_AXES = {"speed": [0, 1, 2], "ground_speed": [0, 1], "climb": [2]}


class RateBounds(NamedTuple):
    least: Floats
    fitted: Floats
    most: Floats


@dataclass(frozen=True)
class SteadiedLog:
    trajectory: Floats
    observation: Observation
    """With the errors raised to what scatter is left, if that is more."""
    rate_times_s: Floats
    rates: dict[str, RateBounds]
    window_s: float

    def rate_at(self, signal: str, times_s: Floats) -> RateBounds:
        return RateBounds(*(np.interp(times_s, self.rate_times_s, each) for each in self.rates[signal]))


def steadied(trajectory: Floats, observation: Observation) -> SteadiedLog:
    """For a log of two points or more."""
    from scipy.signal import savgol_filter  # slow to import, and only logs need it

    end_s, typical_s = trajectory[-1, 0], float(np.median(np.diff(trajectory[:, 0])))
    times_s = np.linspace(0, end_s, max(2, round(end_s / max(typical_s, _LEAST_STEP_S)) + 1))
    step_s, positions = float(times_s[1]), positions_at(trajectory, times_s)[:, 1:]
    shows_scatter = typical_s <= LONGEST_WINDOW_S / 2 and not observation.is_exact
    scatter_m = _scatter_m(trajectory, observation.resolution_m) if shows_scatter else np.zeros(3)
    most = min(2 * round(LONGEST_WINDOW_S / step_s / 2) + 1, len(times_s) - 1 + len(times_s) % 2)
    windows = range(3, most + 1, 2)

    errors_m = np.array([observation.level_error_m, observation.level_error_m, observation.height_error_m])
    smoothed, velocities = positions.copy(), np.gradient(positions, step_s, axis=0)
    rate_errors_mps, window_s = np.zeros(3), step_s
    for axis, sigma_m in enumerate(scatter_m):
        # A parabola fitted to n points leaves 1.5 / sqrt(n) of their scatter, and follows a steady turn.
        left_m = {count: _SIGMAS * sigma_m * min(1.0, 1.5 / math.sqrt(count)) for count in (1, *windows[1:])}
        count = next((count for count in left_m if left_m[count] <= errors_m[axis] / 2), max(left_m))
        if count > 1:
            smoothed[:, axis] = savgol_filter(positions[:, axis], count, 2)
        errors_m[axis] = max(errors_m[axis], left_m[count])
        slope_errors = {
            count: _SIGMAS * sigma_m * math.sqrt(12 / (count**3 - count)) / step_s
            for count in windows
            if count == most or (count - 1) * step_s >= _SHORTEST_WINDOW_S - 1e-6
        }
        if slope_errors:
            count = next((count for count, error in slope_errors.items() if error <= _WANTED_RATE_ERROR_MPS), most)
            velocities[:, axis] = savgol_filter(positions[:, axis], count, 1, deriv=1, delta=step_s)
            rate_errors_mps[axis], window_s = slope_errors[count], max(window_s, (count - 1) * step_s)
    if not np.array_equal(smoothed, positions):
        trajectory = np.column_stack([times_s, smoothed])
    observation = replace(observation, level_error_m=float(errors_m[:2].max()), height_error_m=float(errors_m[2]))

    rates = {}
    for signal, axes in _AXES.items():
        fitted = np.linalg.norm(velocities[:, axes], axis=1)
        error_mps = max(float(rate_errors_mps[axes].max()), _LEAST_RATE_ERROR_MPS)
        proven = _proven_rate(trajectory, times_s, axes, float(errors_m[axes].max()))
        rates[signal] = RateBounds(np.clip(fitted - error_mps, 0.0, proven), fitted, fitted + error_mps)
    return SteadiedLog(trajectory, observation, times_s, rates, window_s)


def _scatter_m(trajectory: Floats, resolution_m: float) -> Floats:
    """The standard deviation, on each axis, of the error that changes from one fix to the next."""
    rounding_m: Floats = np.array([resolution_m, resolution_m, 0.0]) / math.sqrt(12)
    if len(trajectory) < 12:
        return rounding_m
    # How far each fix is from the line between its neighbours; the change of that leaves out a steady acceleration.
    times, positions = trajectory[:, :1], trajectory[:, 1:]
    share = (times[1:-1] - times[:-2]) / (times[2:] - times[:-2])
    off_line_m = positions[1:-1] - (1 - share) * positions[:-2] - share * positions[2:]
    typical_m = np.median(np.abs(np.diff(off_line_m, axis=0)), axis=0)
    return np.asarray(np.maximum(typical_m / _MEDIAN_OF_A_NORMAL / math.sqrt(5), rounding_m))


def _proven_rate(trajectory: Floats, times_s: Floats, axes: list[int], error_m: float) -> Floats:
    """The greatest mean rate, over a period about each time, that position error cannot explain."""
    proven = np.zeros(len(times_s))
    for chord_s in _CHORDS_S:
        since_s, until_s = (np.clip(times_s + side * chord_s / 2, 0, times_s[-1]) for side in (-1, 1))
        moved = (positions_at(trajectory, until_s) - positions_at(trajectory, since_s))[:, 1:]
        proven = np.maximum(proven, (np.linalg.norm(moved[:, axes], axis=1) - 2 * error_m) / (until_s - since_s))
    return proven
