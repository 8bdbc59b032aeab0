"""When an orbit or a survey lies ahead, and when it is complete. Each is flown within one stay near its place.

`will_...` holds while the rest of the stay holds a whole manoeuvre, and `has_...` once the stay so far does.
"""

import math
from bisect import bisect_left

import numpy as np
import shapely

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.trace import PERIOD_S, SAMPLES_PER_S
from uav_nl2stl.verifier.periods import Periods, periods_where
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at

_ANGLE_SLACK_RAD = math.radians(0.5)  # a closed loop of exactly one turn must hold on a sample too
_COVER_SLACK_M = 0.01  # lines exactly one spacing apart leave no gap


def manoeuvre_periods(atom: f.Manoeuvre, stay: tuple[float, float], trajectory: Floats, world: World) -> Periods:
    shape, ahead = world.shape(atom.place), atom.name.startswith("will_")
    points = _points_during(trajectory, *stay)
    points = points[::-1] if ahead else points
    if "orbit" in atom.name:
        complete = _turned(points, shape.centroid, atom.numbers[2])
    else:
        complete = np.arange(len(points)) >= _first_covering(points, trajectory[:, 0], shape, atom.numbers[0] / 2)
    return sorted((min(ends), max(ends)) for ends in periods_where(complete, points[:, 0]))


def _points_during(trajectory: Floats, since_s: float, until_s: float) -> Floats:
    """The flight's corners and samples in a period, with the period's ends."""
    samples = np.arange(math.ceil(since_s / PERIOD_S), math.floor(until_s / PERIOD_S) + 1) / SAMPLES_PER_S
    times = np.unique(np.concatenate([[since_s, until_s], samples, trajectory[:, 0]]))
    return positions_at(trajectory, times[(since_s <= times) & (times <= until_s)])


def _turned(points: Floats, centre: shapely.Point, turns: float) -> np.ndarray:
    """For each point, whether the bearing from the centre has gone round that often since some earlier point."""
    offsets = points[:, 1] - centre.x + 1j * (points[:, 2] - centre.y)
    steps = np.angle(offsets[1:] * offsets[:-1].conj())
    # A line through the centre goes round neither side of it.
    bearings = np.append(0.0, np.cumsum(np.where(np.abs(steps) < math.pi - 1e-6, steps, 0.0)))
    swept = np.maximum(bearings - np.minimum.accumulate(bearings), np.maximum.accumulate(bearings) - bearings)
    return np.logical_or.accumulate(swept >= 2 * math.pi * turns - _ANGLE_SLACK_RAD)


def _first_covering(points: Floats, corners_s: Floats, shape: shapely.Geometry, reach_m: float) -> int:
    """The first row by which the path has passed within reach of all of the shape; past the end if it never has."""
    corners = np.flatnonzero(np.isin(points[:, 0], corners_s))

    def covers(row: int) -> bool:
        # The polygon of a buffer lies inside the true one, so a gap is never overlooked.
        path = shapely.LineString(points[np.concatenate([[0], corners[corners < row], [row]]), 1:3]).simplify(1e-6)
        return bool(path.buffer(reach_m + _COVER_SLACK_M, quad_segs=32).covers(shape))

    return bisect_left(range(len(points)), True, key=covers) if covers(len(points) - 1) else len(points)
