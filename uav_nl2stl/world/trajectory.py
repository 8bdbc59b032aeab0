"""Trajectories: rows of t, x, y, z, flown straight and at constant speed between them."""

from itertools import chain
from numbers import Real

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_schemas.errors import InputError
from uav_schemas.limits import MAX_COORDINATE_M, MAX_FLIGHT_TIME_S, MAX_TRAJECTORY_POINTS

_SHAPE = "a trajectory is a non-empty list of [t, x, y, z] points, all numbers"


class TrajectoryError(InputError):
    """The value is not a trajectory."""


class TrajectoryLimitError(TrajectoryError):
    """The trajectory is past a stated limit."""


def as_trajectory(value: object) -> Floats:
    """`value` as an (n, 4) array that starts at t = 0 and whose time rises strictly, or a TrajectoryError."""
    if not isinstance(value, list | tuple | np.ndarray) or getattr(value, "ndim", 2) != 2 or len(value) == 0:
        raise TrajectoryError(_SHAPE)
    if len(value) > MAX_TRAJECTORY_POINTS:
        raise TrajectoryLimitError(f"{len(value):,} points, past the limit of {MAX_TRAJECTORY_POINTS:,}")
    try:
        # numpy would read "3" and true as numbers, and null as NaN.
        types = {value.dtype.type} if isinstance(value, np.ndarray) else set(map(type, chain.from_iterable(value)))
        points = np.array(value, dtype=np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise TrajectoryError(_SHAPE) from None
    if points.shape[1:] != (4,) or not all(issubclass(kind, Real) and kind is not bool for kind in types):
        raise TrajectoryError(_SHAPE)
    if not np.isfinite(points).all():
        raise TrajectoryError(f"point {np.argmin(np.isfinite(points).all(axis=1)) + 1} is not finite")
    if points[0, 0] != 0:
        raise TrajectoryError(f"the flight must start at t = 0, not at t = {points[0, 0]:g}")
    rising = points[1:, 0] > points[:-1, 0]
    if not rising.all():
        raise TrajectoryError(f"time does not rise at point {np.argmin(rising) + 2}")
    if points[-1, 0] > MAX_FLIGHT_TIME_S:
        raise TrajectoryLimitError(f"a flight of {points[-1, 0]:g} s, past the limit of {MAX_FLIGHT_TIME_S:g} s")
    if np.abs(points).max() > MAX_COORDINATE_M:
        raise TrajectoryError(f"a coordinate is past the limit of {MAX_COORDINATE_M:g} m")
    return points


def positions_at(trajectory: Floats, times: Floats) -> Floats:
    """Rows of t, x, y, z at the given times."""
    points = np.empty((len(times), 4))
    points[:, 0] = times
    for axis in (1, 2, 3):
        points[:, axis] = np.interp(times, trajectory[:, 0], trajectory[:, axis])
    return points


def length_m(trajectory: Floats) -> float:
    return float(np.linalg.norm(np.diff(trajectory[:, 1:], axis=0), axis=1).sum())
