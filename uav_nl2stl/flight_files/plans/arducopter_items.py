"""ArduCopter's reading of mission items (AP_Mission and its Auto mode)."""

import math

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.autopilots.motion import hermite
from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.plans.mavlink import HEIGHT_FRAMES, POSITION_COMMANDS, Command, MissionItem, SpeedType
from uav_nl2stl.flight_files.plans.mavlink_flight import ItemFollower, seconds
from uav_schemas.errors import InputError

_NAVIGATION = POSITION_COMMANDS | {Command.RETURN_TO_LAUNCH, Command.DELAY}
_FLOWS_INTO = (Command.WAYPOINT, Command.SPLINE_WAYPOINT, Command.LOITER_TIME, Command.LOITER_UNLIMITED)
_LEAST_SPEED_MPS = 0.2
_CIRCLE_RADIUS_M = 10.0  # CIRCLE_RADIUS
_CIRCLE_RATE_RAD_S = math.radians(20)  # CIRCLE_RATE
_RALLY_LIMIT_M = 300.0  # RALLY_LIMIT_KM
_RETURN_CONE_SLOPE = 3.0  # RTL_CONE_SLOPE


class ArduCopterFollower(ItemFollower):
    commands = frozenset(Command)
    least_takeoff_m = 1.0
    _tangent: Floats | None = None
    """How the last leg ends, if the vehicle does not stop there."""
    _waiting: tuple[MissionItem, ...] = ()
    """A condition, and the speed changes that wait for it."""

    def navigate(self, item: MissionItem) -> None:
        """A take-off's position is ignored, and holds are whole seconds."""
        course, start, tangent = self.course, self.course.here, self._tangent
        self._tangent = None
        if item.command == Command.TAKEOFF:
            if item.has_position and math.dist(self.place(item), start[:2]) > 1:
                course.note("ArduCopter takes off straight up, whatever the position of the take-off item.")
            if (top_z := self.height(item, start[:2])) > start[2] + 0.05:
                self.go(np.array([*start[:2], top_z]))
            course.hold()
            return
        if item.command == Command.PAYLOAD_PLACE:
            self._place_payload(item)
            return
        target, following = self._target(item, start), self.next_of(_NAVIGATION)
        hold_s = math.floor(seconds(item)) if item.command in _FLOWS_INTO else 0
        flows = item.command in _FLOWS_INTO[:2] and not hold_s and following and following.command in _FLOWS_INTO
        over_terrain = HEIGHT_FRAMES[item.frame] is Above.TERRAIN
        if item.command == Command.LOITER_TURNS:
            self._circle(item, target)
        elif item.command == Command.LOITER_TO_ALTITUDE:
            self.go(target)
        elif item.command == Command.SPLINE_WAYPOINT and math.dist(start, target) > 0.05:
            out = np.zeros(3)
            if flows and following:
                out = self._target(following, target) - (start if following.command == item.command else target)
            curve = hermite(start, target, np.zeros(3) if tangent is None else tangent, out)
            self.go(np.vstack([curve[1:-1], target]), over_terrain=over_terrain)
            self._tangent = out
        elif math.dist(start, target) > 0.05:
            self._go_straight(target, over_terrain)
            self._tangent = target - start
        self._release_waiting()
        if not flows:
            course.hold(0 if item.command == Command.LOITER_UNLIMITED else hold_s)
            self._tangent = None

    def _target(self, item: MissionItem, before: Floats) -> Floats:
        """A position or an altitude of 0 stays as it was."""
        place = self.place(item) if item.has_position else before[:2]
        z = self.height(item, place)
        if item.altitude_m == 0:
            self.course.note("To ArduCopter an altitude of 0 means the present one.")
            z += float(self.heights.from_z(HEIGHT_FRAMES[item.frame], *before))
        return np.array([*place, z])

    def _go_straight(self, target: Floats, over_terrain: bool) -> None:
        """A condition does not stop the vehicle: it puts off the commands after it to some way along the leg."""
        start, waiting, self._waiting = self.course.here, self._waiting, ()
        if len(waiting) > 1:
            length_m, condition = math.dist(start, target), waiting[0]
            is_delay = condition.command == Command.CONDITION_DELAY
            after_m = seconds(condition) * self.rates.ground_mps if is_delay else length_m - seconds(condition)
            if after_m < length_m:  # reaching the waypoint drops the commands that have not run
                if after_m > 0:
                    self.go(start + (target - start) * after_m / length_m)
                for change in waiting[1:]:
                    self.change_speed(change)
        self.go(target, over_terrain=over_terrain)

    def _release_waiting(self) -> None:
        if len(self._waiting) > 1:
            raise InputError("a condition puts off a change of speed, to a moment that cannot be told from the file")
        self._waiting = ()

    def _place_payload(self, item: MissionItem) -> None:
        """Down until the payload touches, or by the most that the item allows, and up again."""
        course = self.course
        course.note("A payload is taken to touch only when the vehicle does, since the length of its line is unknown.")
        if math.dist(self.place(item), course.here[:2]) > 0.05:
            self.approach_landing(item)
        top = course.here
        if 0 < item.param1 < top[2] - course.world.surface_m(*top):
            for point in (top - (0, 0, item.param1), top):
                course.hold()
                course.go(point, course.tuning.rates)
            course.hold()
        else:
            course.land()
            course.take_off(top[2])

    def _circle(self, item: MissionItem, centre: Floats) -> None:
        """To the nearest point of the circle, and round it: clockwise, unless the radius is negative."""
        course, tuning = self.course, self.course.tuning
        stated_m = abs(item.param3) if math.isfinite(item.param3) else 0.0
        radius_m = math.floor(stated_m) if stated_m <= 255 else min(stated_m // 10, 255) * 10
        if not radius_m:
            course.note(f"A circle with no radius is taken to have ArduCopter's default of {_CIRCLE_RADIUS_M:g} m.")
        radius = radius_m or _CIRCLE_RADIUS_M
        east, north = course.here[:2] - centre[:2]
        turns = min(seconds(item), 255)
        sweep = 2 * math.pi * (turns if turns < 1 else math.floor(turns)) * (1 if item.param3 < 0 else -1)
        angles = math.atan2(north, east) + np.linspace(0, sweep, math.ceil(abs(sweep) * max(radius / 2, 20)) + 1)
        points = centre + radius * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(len(angles))])
        self.go(points[0])
        course.hold()
        if len(points) > 2:
            speed_mps = min(
                _CIRCLE_RATE_RAD_S * radius, math.sqrt(tuning.accel_mps2 * radius / 2), self.rates.ground_mps
            )
            course.go(points[1:], self.rates._replace(ground_mps=speed_mps))

    def approach_landing(self, item: MissionItem) -> None:
        place, here = self.place(item), self.course.here
        above = Above.TERRAIN if HEIGHT_FRAMES.get(item.frame) is Above.TERRAIN else Above.HOME
        z = self.heights.to_z(above, place[0], place[1], self.heights.from_z(above, *here))
        self._go_straight(np.array([*place, z]), above is Above.TERRAIN)

    def change_speed(self, item: MissionItem) -> None:
        """Anything but a positive speed changes nothing."""
        if self._waiting:
            self._waiting += (item,)
        elif item.param2 > 0 and item.param1 == SpeedType.CLIMB:
            self.rates = self.rates._replace(climb_mps=item.param2)
        elif item.param2 > 0 and item.param1 == SpeedType.DESCENT:
            self.rates = self.rates._replace(descent_mps=item.param2)
        elif item.param2 >= _LEAST_SPEED_MPS:
            self.rates, self.is_speed_commanded = self.rates._replace(ground_mps=item.param2), True

    def condition(self, item: MissionItem) -> None:
        self.course.note("ArduCopter does not stop for a condition: only the commands after it wait.")
        self._release_waiting()
        self._waiting = (item,)

    def return_to_launch(self) -> None:
        course = self.course
        place, rally_m = self.return_place(_RALLY_LIMIT_M)
        cone_m = _RETURN_CONE_SLOPE * math.dist(place, course.here[:2])
        self.return_at(place, course.home[2] + min(max(course.tuning.return_height_m, rally_m or 0.0), cone_m))
