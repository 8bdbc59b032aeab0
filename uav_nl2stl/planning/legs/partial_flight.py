"""The part of a flight that has been planned so far."""

from dataclasses import replace

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.planning.legs.restrictions import Restrictions, SpeedLimit, Volume
from uav_nl2stl.planning.legs.timing import TimedLeg, joined
from uav_nl2stl.planning.outcome import LegKind, Waypoint
from uav_nl2stl.planning.search.waypoints import keep_moving
from uav_nl2stl.planning.smoothing.dynamics import positions
from uav_nl2stl.world import World
from uav_schemas.world import InitialState

_WEAVE_M = 0.05


class PartialFlight:
    def __init__(self, world: World, start: InitialState) -> None:
        self._world = world
        self.rows: Floats = np.array([[0.0, *start.position]])
        self.waypoints = [Waypoint(*start.position, 0.0, 0.0, LegKind.TAKEOFF)]
        self.stretches: list[tuple[float, float, Restrictions]] = []
        """From when to when each set of restrictions was kept."""

    @property
    def now_s(self) -> float:
        return float(self.rows[-1, 0])

    @property
    def here(self) -> Floats:
        return self.rows[-1, 1:]

    def stay(self, duration_s: float, restrictions: Restrictions) -> None:
        if duration_s > 0:
            self._extend(np.array([[0.0, *self.here], [duration_s, *self.here]]), restrictions)
            self.waypoints[-1] = replace(self.waypoints[-1], stay_s=self.waypoints[-1].stay_s + duration_s)

    def fly(self, leg: TimedLeg, kind: LegKind, restrictions: Restrictions) -> None:
        corners = positions(leg.knots).tolist()
        for number in range(1, len(corners)):
            before, corner, part = corners[number - 1], corners[number], kind
            if before[:2] == corner[:2] and self._world.on_surface(*min(before, corner)):
                part = LegKind.TAKEOFF if before < corner else LegKind.LANDING
            t_s, speed_mps = self.now_s + float(leg.passing_s[number]), float(leg.knots["cap_mps"][number])
            self.waypoints.append(Waypoint(corner[0], corner[1], corner[2], round(t_s, 3), speed_mps, part))
        self._extend(leg.rows, restrictions)

    def mark_visit(self, name: str) -> None:
        self.waypoints[-1] = replace(self.waypoints[-1], visit=name)

    def times_in(self, *volumes: Volume) -> list[tuple[float, float]]:
        rows = np.vstack([self.rows, self.rows[-1] + np.array([1e-3, 0, 0, 0])])
        return sorted(period for volume in volumes for period in volume.times_inside(rows))

    def _rests_on_a_surface(self, rows: Floats) -> bool:
        return bool((rows[:, 1:] == rows[0, 1:]).all()) and self._world.on_surface(*rows[0, 1:])

    def _extend(self, rows: Floats, restrictions: Restrictions) -> None:
        since_s, least_mps = self.now_s, 0.0
        for each in restrictions:
            if isinstance(each, SpeedLimit) and (each.where is None or each.where.times_inside(rows)):
                least_mps = max(least_mps, each.low_mps)
        rows = rows + np.array([since_s, 0, 0, 0])
        rows[:, 0] = rows[:, 0].round(3)
        if least_mps and not self._rests_on_a_surface(rows):
            # A leg is filled up to a whole tick by a pause; a weave there would tilt a take-off or a landing.
            paused = np.append((rows[1:, 1:] == rows[:-1, 1:]).all(axis=1), False)
            rows = rows[~paused | (np.arange(len(rows)) == 0)]
            self.rows = np.vstack([self.rows, keep_moving(rows, least_mps + 1e-4, _WEAVE_M)[1:]])
        else:
            self.rows = np.vstack([self.rows, joined([rows])[1:]])
        self.stretches.append((since_s, self.now_s, restrictions))
