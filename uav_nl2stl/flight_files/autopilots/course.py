"""A flight being built from take-offs, legs, holds and landings, by one autopilot's way of moving."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.autopilots.motion import STEP_S, Leg, along, follow, rest
from uav_nl2stl.flight_files.autopilots.tuning import Rates, Tuning
from uav_nl2stl.world import World
from uav_schemas.errors import InputError
from uav_schemas.limits import MAX_FLIGHT_TIME_S

Motion = Callable[[list[Leg], Tuning], Iterator[Floats]]
MAX_LEGS = 10_000
_TERRAIN_STEP_M = 2.0
_FAR_OFF_THE_MAP_M = 50_000.0


class Course:
    def __init__(self, world: World, home: ArrayLike, tuning: Tuning, motion: Motion) -> None:
        self.world, self.tuning, self._motion = world, tuning, motion
        self.home = self.here = np.array(home, float)
        self.is_airborne = False
        self.notes: list[str] = []
        self._pieces, self._leg_count, self._least_s = [self.here[None]], 0, 0.0
        self._legs: list[Leg] = []
        self._check_near(self.home)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def take_off(self, z: float, *, is_already_up: bool = False) -> None:
        """Straight up. A flight that `is_already_up` begins at the top."""
        top = np.array([*self.here[:2], z])
        if is_already_up:
            self._pieces = [top[None]]
        else:
            slow_m, slow_mps, slow_mps2 = self.tuning.lift_off
            path = self._column(top, [self.here[2] + slow_m])
            is_slow = path[1:, 2] <= self.here[2] + slow_m
            speeds_mps = np.minimum(np.where(is_slow, slow_mps, math.inf), self.tuning.rates.climb_mps)
            self._fly_column(path, speeds_mps, np.where(is_slow, slow_mps2, self.tuning.vertical_accel_mps2))
        self.here, self.is_airborne = top, True

    def land(self) -> None:
        """Come to rest, then straight down to the roof or the ground beneath."""
        self._fly_legs()
        tuning, (x, y, z) = self.tuning, self.here
        surface = np.array([x, y, self.world.surface_m(x, y, z)])
        if surface[2] < z:
            low_m, high_m = tuning.landing_heights_m
            path = self._column(surface, surface[2] + np.linspace(low_m, high_m, 6))
            heights_m = (path[1:, 2] + path[:-1, 2]) / 2 - surface[2]
            speeds_mps = np.interp(heights_m, (low_m, high_m), (tuning.landing_mps, tuning.rates.descent_mps))
            self._fly_column(path, speeds_mps, np.full(len(speeds_mps), tuning.vertical_accel_mps2))
            self.here = surface
        self.is_airborne = False

    def go(self, points: ArrayLike, rates: Rates, *, radius_m: float = 0.0, over_terrain: bool = False) -> None:
        """To a point, or through several. `over_terrain` changes the height above the ground evenly on the way."""
        path = np.vstack([self.here, np.asarray(points, float)])
        self._check_near(path)
        if over_terrain and self.world.map.terrain:
            path = self._draped(path)
        steps = np.diff(path, axis=0)
        lengths_m = np.linalg.norm(steps, axis=1)
        self._spend(float((lengths_m / along(steps / np.maximum(lengths_m, 1e-9)[:, None], *rates)).sum()))
        self._leg_count += 1
        if self._leg_count > MAX_LEGS:
            raise InputError(f"the plan flies more legs than the limit of {MAX_LEGS:,}")
        self._legs.append(Leg(path, rates, radius_m or self.tuning.acceptance_radius_m))
        self.here = path[-1]

    def hold(self, duration_s: float = 0.0) -> None:
        """Stop at the last point, for a time."""
        self._spend(duration_s)
        if self._legs:
            self._legs[-1] = replace(self._legs[-1], hold_s=self._legs[-1].hold_s + duration_s, stops=True)
        else:
            self._pieces.append(rest(self.here, duration_s))

    def trajectory(self) -> Floats:
        """Rows of t, x, y, z, less those that lie evenly between their neighbours."""
        self._fly_legs()
        positions = np.vstack([self._pieces[0], *(piece[1:] for piece in self._pieces[1:])])
        if not np.ptp(positions, axis=0).any():
            raise InputError("no item moves the vehicle")
        bends = np.abs(np.diff(positions, 2, axis=0)).max(axis=1) > 1e-9
        kept = np.flatnonzero(np.concatenate([[True], bends, [True]]))
        return np.column_stack([kept * STEP_S, positions[kept]])

    def _fly_legs(self) -> None:
        if self._legs:
            self._pieces += self._motion(self._legs, self.tuning)
            self._legs = []

    def _column(self, end: Floats, cuts_z: ArrayLike) -> Floats:
        low, high = sorted((self.here[2], end[2]))
        levels = np.unique(np.clip([low, high, *np.asarray(cuts_z)], low, high))
        return np.column_stack([np.tile(end[:2], (len(levels), 1)), levels[:: 1 if end[2] > self.here[2] else -1]])

    def _fly_column(self, path: Floats, speeds_mps: Floats, accels_mps2: Floats) -> None:
        self._check_near(path)
        if len(path) > 1:
            self._spend(float((np.abs(np.diff(path[:, 2])) / speeds_mps).sum()))
            self._pieces.append(follow(path, speeds_mps, accels_mps2, math.inf))

    def _draped(self, path: Floats) -> Floats:
        covered_m = np.append(0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1)))
        at_m = np.linspace(0, covered_m[-1], math.ceil(covered_m[-1] / _TERRAIN_STEP_M) + 2)
        x, y = (np.interp(at_m, covered_m, axis) for axis in path.T[:2])
        first_m, last_m = path[[0, -1], 2] - self.world.ground_m(path[[0, -1], 0], path[[0, -1], 1])
        draped = np.column_stack([x, y, self.world.ground_m(x, y) + np.linspace(first_m, last_m, len(at_m))])
        return np.vstack([path[0], draped[1:-1], path[-1]])

    def _spend(self, duration_s: float) -> None:
        self._least_s += duration_s
        if not self._least_s <= MAX_FLIGHT_TIME_S:
            raise InputError(f"the plan flies for longer than the limit of {MAX_FLIGHT_TIME_S:g} s")

    def _check_near(self, points: Floats) -> None:
        off_m = float(np.abs(points - np.clip(points, 0, (*self.world.map.size, 0))).max())
        if not off_m <= _FAR_OFF_THE_MAP_M:
            raise InputError(f"a position is {off_m / 1000:,.0f} km off the map {self.world.map.map_id}")
