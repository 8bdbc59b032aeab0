"""PX4's trajectory generator for multicopters (Navigator, PositionSmoothing and TrajectoryConstraints), step by step.

It asks for a velocity towards the waypoint, no more than lets it brake for the turn there, and reaches that velocity
with limited acceleration and jerk. It turns to the next waypoint, or starts a hold, on entering the acceptance radius.
"""

import math
from collections.abc import Iterator

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.autopilots.motion import STEP_S, Leg
from uav_nl2stl.flight_files.autopilots.tuning import Tuning
from uav_schemas.errors import InputError

_HEIGHT_ACCEPTANCE_M = 0.8  # NAV_MC_ALT_RAD
_TURN_ACCEL_SHARE = 0.5  # MPC_XY_TRAJ_P
_LOOK_AHEAD_M = 5.0
_SETTLED_M = 0.3
_CREEP_MPS = 0.3
_SETTLING_S = 600.0
_Vector = tuple[float, float, float]


def fly_px4(legs: list[Leg], tuning: Tuning) -> Iterator[Floats]:
    """The flight through straight legs, from rest to rest."""
    copter = _Copter(legs[0].path[0], tuning)
    for leg, following in zip(legs, [*legs[1:], None], strict=True):
        copter.fly(leg, None if leg.hold_s or leg.stops else following)
    copter.settle(legs[-1])
    yield np.array(copter.positions)


class _Copter:
    def __init__(self, start: Floats, tuning: Tuning) -> None:
        self._tuning = tuning
        self.positions: list[_Vector] = [(float(start[0]), float(start[1]), float(start[2]))]
        self._velocity: _Vector = (0.0, 0.0, 0.0)
        self._accel: _Vector = (0.0, 0.0, 0.0)
        self._speed_before_turn_mps = self._last_step = math.inf

    def fly(self, leg: Leg, following: Leg | None) -> None:
        ends, exit_mps = leg.path.tolist(), self._corner_speed(leg, following)
        (x0, y0, _), (x1, y1, _) = ends
        self._allow_time(leg)
        while True:
            (x, y, _), stride_m = self.positions[-1], math.hypot(*self._velocity) * STEP_S
            # PX4 looks more often than these steps, and so does not stride over a small radius.
            if self._within(ends[1], max(leg.acceptance_radius_m, 0.6 * stride_m), _HEIGHT_ACCEPTANCE_M):
                break
            if (x1 - x) * (x1 - x0) + (y1 - y) * (y1 - y0) < 0:  # past the waypoint, and not yet at its height
                exit_mps = 0.0
            self._step(leg, ends, exit_mps)
        for _ in range(round(leg.hold_s / STEP_S)):
            self._step(leg, ends, 0.0)

    def settle(self, leg: Leg) -> None:
        """The approach to a last point never quite ends, so its last decimetres are flown evenly."""
        ends = leg.path.tolist()
        self._allow_time(leg)
        while not self._within(ends[1], _SETTLED_M, _SETTLED_M) or math.hypot(*self._velocity) > 2 * _CREEP_MPS:
            self._step(leg, ends, 0.0)
        creep_mps = min(_CREEP_MPS, leg.rates.ground_mps)
        steps = math.ceil(math.dist(self.positions[-1], ends[1]) / (creep_mps * STEP_S))
        self.positions += map(tuple, np.linspace(self.positions[-1], ends[1], steps + 1)[1:].tolist())

    def _allow_time(self, leg: Leg) -> None:
        longest_s = 2 * math.dist(self.positions[-1], leg.path[1]) / min(leg.rates) + leg.hold_s + _SETTLING_S
        self._last_step = len(self.positions) + longest_s / STEP_S

    def _within(self, target: list[float], level_m: float, height_m: float) -> bool:
        x, y, z = self.positions[-1]
        return math.hypot(target[0] - x, target[1] - y) <= level_m and abs(target[2] - z) <= height_m

    def _corner_speed(self, leg: Leg, following: Leg | None) -> float:
        """The speed of a circle that touches both legs at the acceptance radius. PX4 looks one waypoint ahead."""
        if following is None:
            return 0.0
        back, on = (leg.path[0] - leg.path[1])[:2], (following.path[1] - leg.path[1])[:2]
        back_m, on_m = math.hypot(*back), math.hypot(*on)
        if on_m < leg.acceptance_radius_m or back_m < 1e-3:
            return 0.0
        half_angle = math.acos(min(max(float(back @ on) / (back_m * on_m), -1 + 1e-9), 1)) / 2
        accel = self._tuning.accel_mps2
        turning_mps = math.sqrt(_TURN_ACCEL_SHARE * accel * leg.acceptance_radius_m * math.tan(half_angle))
        return min(turning_mps, self._braking_speed(on_m, 0.0, accel), leg.rates.ground_mps)

    def _braking_speed(self, distance_m: float, final_mps: float, accel: float) -> float:
        """Braking is taken to begin after 2 accel / jerk, the time to swing from full acceleration to full braking."""
        lag_mps = 2 * accel**2 / self._tuning.jerk_mps3
        return math.sqrt(lag_mps**2 + 2 * accel * distance_m + final_mps**2) - lag_mps

    def _step(self, leg: Leg, ends: list[list[float]], exit_mps: float) -> None:
        if len(self.positions) > self._last_step:
            raise InputError("with these speeds and parameters PX4 does not come to rest on a waypoint")
        (x, y, z), (vx, vy, _), target, tuning = self.positions[-1], self._velocity, ends[1], self._tuning
        dx, dy, dz = target[0] - x, target[1] - y, target[2] - z
        level_m, level_mps = math.hypot(dx, dy), math.hypot(vx, vy)
        ground_mps = min(leg.rates.ground_mps, self._braking_speed(level_m, exit_mps, tuning.accel_mps2))
        rate_mps = leg.rates.climb_mps if dz > 0 else leg.rates.descent_mps
        rate_mps = min(rate_mps, self._braking_speed(abs(dz), 0.0, tuning.vertical_accel_mps2))
        if level_mps > 0.2 and level_m > leg.acceptance_radius_m and vx * dx + vy * dy < 0.98 * level_mps * level_m:
            # In a turn it does not speed up, and steers back onto the line between the waypoints.
            ground_mps = min(ground_mps, self._speed_before_turn_mps)
            dx, dy, dz = self._look_ahead(leg)
        else:
            self._speed_before_turn_mps = max(ground_mps, _CREEP_MPS)
        slowest_s = max(math.hypot(dx, dy) / max(ground_mps, 1e-9), abs(dz) / max(rate_mps, _CREEP_MPS), 1e-9)
        self._accelerate((dx / slowest_s, dy / slowest_s, dz / slowest_s), leg)

    def _look_ahead(self, leg: Leg) -> _Vector:
        here, line = np.array(self.positions[-1]), leg.path[1] - leg.path[0]
        length_m = max(math.hypot(*line), 1e-9)
        along_m = float((here - leg.path[0]) @ line) / length_m
        off_m = math.dist(leg.path[0] + line * along_m / length_m, here)
        along_m += math.sqrt(max(max(leg.acceptance_radius_m, _LOOK_AHEAD_M) ** 2 - off_m**2, 0))
        dx, dy, dz = (leg.path[0] + line * min(along_m / length_m, 1) - here).tolist()
        return dx, dy, dz

    def _accelerate(self, wanted: _Vector, leg: Leg) -> None:
        """The limits hold on each axis, and all three finish together."""
        tuning, old = self._tuning, self._velocity
        error = [goal - now for goal, now in zip(wanted, old, strict=True)]
        worst_mps, jolt = max(*map(abs, error), 1e-12), tuning.jerk_mps3 * STEP_S
        easing = math.sqrt(jolt**2 / 4 + 2 * tuning.jerk_mps3 * worst_mps) - jolt / 2
        size = min(tuning.accel_mps2, easing, worst_mps / STEP_S)
        change = [part / worst_mps * size - now for part, now in zip(error, self._accel, strict=True)]
        share = jolt / max(*map(abs, change), jolt)
        ax, ay, az = (now + part * share for now, part in zip(self._accel, change, strict=True))
        vx, vy, vz = old[0] + ax * STEP_S, old[1] + ay * STEP_S, old[2] + az * STEP_S
        # The real generator lands on its limits exactly, where these coarse steps would overshoot them.
        scale = min(1.0, max(leg.rates.ground_mps, math.hypot(old[0], old[1])) / max(math.hypot(vx, vy), 1e-12))
        vx, vy, vz = vx * scale, vy * scale, min(max(vz, -leg.rates.descent_mps), leg.rates.climb_mps)
        x, y, z = self.positions[-1]
        half_s = STEP_S / 2
        self.positions.append((x + (old[0] + vx) * half_s, y + (old[1] + vy) * half_s, z + (old[2] + vz) * half_s))
        self._velocity, self._accel = (vx, vy, vz), (ax, ay, az)
