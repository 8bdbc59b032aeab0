"""Few waypoints, deep enough in their goals. The verifier allows each change, or it is not made."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.exporting.route import (
    Route,
    RoutePoint,
    depths_m,
    goals_of,
    is_pinned,
    meeting_point,
    polyline,
    stays_in,
    with_point_at,
)
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import to_text
from uav_nl2stl.verifier import Flight, verify
from uav_nl2stl.verifier.clauses import split
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at

GOAL_DEPTH_M = 3.0
"""An autopilot turns away up to its acceptance radius, 2 m, short of a waypoint."""
_STRAY_M = 10.0
_WEIGHTS = np.array([1, 1, 5])  # so that the height stays within 2 m of the planned one
_MOST_SAMPLES = 3_000_000  # verified in all; on a long flight, the changes that stray least come first
_PROBES = np.array(list(product((0, -1, 1), repeat=3)), float)
_PROBES[1:] /= np.linalg.norm(_PROBES[1:], axis=1, keepdims=True)


class Simplifier:
    """Keeps each clause's margin in metres, up to `room_m`. Speeds and times are settled later."""

    def __init__(self, route: Route, stl: f.Formula, world: World, room_m: float) -> None:
        self.route, self._stl, self._world, self._room_m = route, stl, world, room_m
        self._planned = polyline(route)
        self._checks_left = _MOST_SAMPLES // (10 * math.ceil(self._planned[-1, 0]) + 1000)
        self._scoped = {to_text(clause) for clause in split(stl) if len(f.atoms(clause)) > 1}
        self._floors_m = self._margins_m(route)

    def deepen_goals(self) -> None:
        for place in dict(goals_of(self._stl)):
            trace = Flight(polyline(self.route), self._world).sampled()
            for stay in stays_in(trace, place):
                margins_m = trace.margins(place)[stay]
                if margins_m.max() < GOAL_DEPTH_M:
                    # The last of equal depths, so that a stay which ends the flight moves its end.
                    self._deepen(place, float(trace.times[stay][len(margins_m) - 1 - margins_m[::-1].argmax()]))

    def _deepen(self, place: f.Region | f.Compare, time_s: float) -> None:
        route, index = with_point_at(self.route, time_s)
        if is_pinned(route, index):
            return
        path = [np.array(route[index].position)]
        for _ in range(round(4 * GOAL_DEPTH_M)):
            depths = depths_m(place, probes := path[-1] + _PROBES / 2, time_s, self._world)
            if depths[0] >= GOAL_DEPTH_M or depths.max() < depths[0] + 0.05:
                break
            path.append(probes[np.argmax(depths > depths.max() - 1e-6)])
        for position in path[:0:-2]:
            if self._adopt([*route[:index], route[index].at(position), *route[index + 1 :]]):
                return

    def drop_points(self) -> None:
        """Leave out a point, or put one where two that round a corner were: whichever strays least, again and again."""
        refused: set[tuple[RoutePoint, ...]] = set()
        strays_m: dict[tuple[RoutePoint, ...], float] = {}
        while self._checks_left > 0:
            changes = []
            for first, stop, new in self._changes():
                key = (self.route[first - 1], *new, self.route[stop])
                if key not in strays_m:
                    strays_m[key] = self._stray_m(list(key))
                if key not in refused and strays_m[key] <= _STRAY_M:
                    changes.append((strays_m[key], first, stop, new, key))
            if not changes:
                return
            _, first, stop, new, key = min(changes, key=lambda change: change[:3])
            if not self._adopt([*self.route[:first], *new, *self.route[stop:]]):
                refused.add(key)

    def _changes(self) -> Iterator[tuple[int, int, Route]]:
        """The span of points to replace, and with what."""
        route = self.route
        is_free = [
            point.departure_s == point.arrival_s and not is_pinned(route, index) and index < len(route) - 1
            for index, point in enumerate(route)
        ]
        for index in np.flatnonzero(is_free).tolist():
            yield index, index + 1, []
            if is_free[index + 1] and (corner := meeting_point(route[index - 1 : index + 3])) is not None:
                time_s = (route[index].arrival_s + route[index + 1].arrival_s) / 2
                yield index, index + 2, [RoutePoint(corner, time_s, time_s)]

    def _stray_m(self, part: Route) -> float:
        """How far a part of the route and the planned flight of the same time are from each other."""
        since_s, until_s, times_s = part[0].departure_s, part[-1].arrival_s, self._planned[:, 0]
        at_s = np.array([since_s, *times_s[(times_s > since_s) & (times_s < until_s)], until_s])
        planned = positions_at(self._planned, at_s)[:, 1:] * _WEIGHTS
        corners = np.array([point.position for point in part]) * _WEIGHTS
        return max(_farthest_m(planned, corners), _farthest_m(corners, planned))

    def _adopt(self, route: Route) -> bool:
        self._checks_left -= 1
        margins_m = self._margins_m(route)
        if (margins_m < np.where(self._floors_m > 0, 0.9 * self._floors_m, self._floors_m)).any():
            return False
        self.route, self._floors_m = route, np.maximum(self._floors_m, margins_m)
        return True

    def _margins_m(self, route: Route) -> Floats:
        """A speed limit for a part of the flight counts as kept or broken, so that slow legs are not merged away."""
        margins_m = []
        for clause in verify(polyline(route), self._world, self._stl, land_anywhere=True).clauses:
            margin_m = math.inf if clause.margin is None or clause.unit == "m/s" else clause.margin
            if clause.unit != "s" and (clause.unit != "m/s" or clause.clause in self._scoped):
                margins_m.append(min(margin_m, self._room_m if clause.passed else -1e-9))
        return np.array(margins_m)


def _farthest_m(points: Floats, path: Floats) -> float:
    legs, offsets = np.diff(path, axis=0), points[:, None] - path[:-1]
    shares = np.clip((offsets * legs).sum(axis=2) / np.maximum((legs**2).sum(axis=1), 1e-12), 0, 1)
    return float(np.linalg.norm(offsets - shares[..., None] * legs, axis=2).min(axis=1).max())
