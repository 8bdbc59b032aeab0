"""A flight whose take-off and landings are only as vertical, and as near the surface, as a log can show."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
import shapely

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import formula as f
from uav_nl2stl.verifier import periods
from uav_nl2stl.verifier.flight import Flight
from uav_nl2stl.verifier.observed.motion import SteadiedLog
from uav_nl2stl.verifier.periods import Periods
from uav_nl2stl.verifier.vertical import LEAST_LEG_M, Landing, first_change_of_height_s
from uav_nl2stl.world import World

FIRM_CONTACT_M = 0.5
"""A rest in mid-flight that reads higher than this may have been a hover."""
_LEAST_REST_S = 1.0
_AT_REST_M = 0.2


class LoggedFlight(Flight):
    """It may land anywhere. A leg is vertical while it keeps within twice the level error of its foot."""

    def __init__(self, log: SteadiedLog, world: World) -> None:
        super().__init__(log.trajectory, world)
        self.log = log
        points, error = log.trajectory, log.observation
        self._leg_radius_m = max(2 * error.level_error_m, LEAST_LEG_M)
        self._slack_m = max(error.height_error_m, _AT_REST_M)
        errors_m = self._slack_m + self.slope_errors_m(points, error.level_error_m)
        # Heights count from home, so at the far end of a flight they carry the error of both ends.
        self.roof_slack_m = float(errors_m.max()) + self._slack_m
        self._above_m = points[:, 3] - self._surfaces_m()
        on_surface = np.abs(self._above_m) <= errors_m + self._slack_m
        last = len(points) - 1
        self.takeoff_points = self._top_of_leg(0, 1) + 1 if on_surface[0] else 0
        self._firm: list[bool] = []
        self._rests: Periods = []
        final_top = self._top_of_leg(last, -1) if on_surface[last] else last + 1
        self.touchdown_points = last + 1 - final_top
        low = on_surface & (self._above_m <= errors_m)
        low[: self.takeoff_points] = low[final_top:] = False
        for first, stop in np.flatnonzero(np.diff(low, prepend=False, append=False)).reshape(-1, 2).tolist():
            foot = first + int(np.argmin(self._above_m[first:stop]))
            if not self.landings or foot > self.landings[-1].away:
                self._add_landing(self._top_of_leg(foot, -1), foot, self._top_of_leg(foot, 1), FIRM_CONTACT_M)
        if on_surface[last]:
            self._add_landing(final_top, last, last, float(errors_m[last]))

    def slope_errors_m(self, points: Floats, level_error_m: Floats | float) -> Floats:
        """How much a level error can change the height of the ground beneath."""
        ground, x, y = self.world.ground, points[:, 1], points[:, 2]
        if ground is None:
            return np.zeros(len(points))
        offsets = (np.exp(1j * math.pi * turn / 4) * level_error_m for turn in range(8))
        rises_m = [ground.at(x + each.real, y + each.imag) for each in offsets] - ground.at(x, y)
        return np.asarray(np.abs(rises_m).max(axis=0))

    def _surfaces_m(self) -> Floats:
        world, points = self.world, self.trajectory
        surfaces_m = np.array(world.ground_m(points[:, 1], points[:, 2]))
        entities = world.map.entities
        roofs = [index for index in world.solids if entities[index].permanent and not entities[index].track]
        slots, rows = shapely.STRtree(shapely.points(points[:, 1:3])).query(world.polygons[roofs], "intersects")
        tops_m = np.array([entities[index].z[1] for index in roofs])[slots]
        beneath = tops_m <= points[rows, 3] + self.roof_slack_m
        np.maximum.at(surfaces_m, rows[beneath], tops_m[beneath])
        return surfaces_m

    def _top_of_leg(self, foot: int, direction: int) -> int:
        """The highest row of the leg that rises from `foot`, forwards or backwards in time."""
        leg = self.trajectory[foot::direction]
        near = np.hypot(*(leg[:, 1:3] - leg[0, 1:3]).T) <= self._leg_radius_m
        rising = leg[:, 3] >= np.maximum.accumulate(leg[:, 3]) - 2 * self._slack_m
        heights_m = leg[np.logical_and.accumulate(near & rising), 3]
        if heights_m.max() - heights_m[0] < LEAST_LEG_M:
            return foot + direction * (len(heights_m) - 1)
        return foot + direction * int(np.argmax(heights_m))

    def _add_landing(self, top: int, foot: int, away: int, firm_m: float) -> None:
        times, above_m, is_final = self.trajectory[:, 0], self._above_m, foot == len(self.trajectory) - 1
        rows = np.arange(top, away + 1)
        low = rows[above_m[rows] <= max(above_m[foot], 0.0) + self._slack_m]
        level_m = above_m[foot] if is_final else np.median(above_m[low])
        resting = low[above_m[low] <= level_m + _AT_REST_M]
        ends = [top] if is_final else [top, away]
        if above_m[ends].min() - level_m < LEAST_LEG_M:
            return
        if is_final or times[low[-1]] - times[low[0]] >= _LEAST_REST_S:
            self.landings.append(Landing(top, int(resting[0]), int(resting[-1]), away))
            self._rests.append((float(times[low[0]]), float(times[low[-1]])))
            self._firm.append(bool(level_m <= firm_m))

    def contact_periods(self, name: str, *, surely: bool) -> Periods:
        """When `landing` or `landed` holds: for certain, or for all that the log can tell."""
        if not surely:
            return self._rests if name == "landed" else self.periods_of(f.Proposition(name))
        times, firm = (
            self.trajectory[:, 0],
            [each for each, firm in zip(self.landings, self._firm, strict=True) if firm],
        )
        rows = [(each.contact, each.lift_off) if name == "landed" else (each.top, each.away) for each in firm]
        return periods.merged(((times[first], times[last]) for first, last in rows), self.duration_s)

    def _pieces_of(self, atom: f.Proposition | f.Region) -> Iterator[tuple[float, float]]:
        if atom == f.Proposition("first_climb"):
            yield 0.0, self._change_of_height_s(self.trajectory, either_way=True)
        elif atom == f.Proposition("last_descent"):
            yield self.duration_s - self._change_of_height_s(self.trajectory[::-1], either_way=False), self.duration_s
        else:
            yield from super()._pieces_of(atom)

    def _change_of_height_s(self, points: Floats, *, either_way: bool) -> float:
        """On steps that are long beside the error, so that noise does not end a climb."""
        kept = [points[0].tolist()]
        for point in points.tolist():
            if math.dist(point[1:], kept[-1][1:]) >= max(self._leg_radius_m, 2 * self._slack_m):
                kept.append(point)
        strides = np.array(kept)
        changing_s = first_change_of_height_s(strides, self.altitudes_m(strides), either_way=either_way)
        # The change may end anywhere in the stride after the last steep one.
        elapsed_s, heights_m = np.abs(points[:, 0] - points[0, 0]), self.altitudes_m(points)
        ends_s = np.abs(strides[:, 0] - points[0, 0])
        following_s = ends_s[min(int(np.searchsorted(ends_s, changing_s)) + 1, len(ends_s) - 1)]
        changes_m = np.abs(heights_m - heights_m[0])[elapsed_s <= max(following_s, changing_s)]
        if math.isinf(changing_s):
            return changing_s
        return float(elapsed_s[np.argmax(changes_m >= changes_m.max() - _AT_REST_M)])

    @cached_property
    def rates(self) -> dict[str, Floats]:
        if self.log.observation.is_exact:
            return super().rates
        middles_s = (self.trajectory[1:, 0] + self.trajectory[:-1, 0]) / 2
        return {signal: self.log.rate_at(signal, middles_s).fitted for signal in self.log.rates}
