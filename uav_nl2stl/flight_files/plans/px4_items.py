"""PX4's reading of mission items (its Navigator)."""

import math

import numpy as np

from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.plans.mavlink import HEIGHT_FRAMES, Command, MissionItem, SpeedType
from uav_nl2stl.flight_files.plans.mavlink_flight import ItemFollower, seconds
from uav_schemas.errors import InputError

ARDUCOPTER_ONLY = frozenset(
    (Command.SPLINE_WAYPOINT, Command.LOITER_TURNS, Command.PAYLOAD_PLACE, Command.CONDITION_DISTANCE)
)
_RETURN_CONE_M = 10.0  # RTL_MIN_DIST; nearer than this, the return is no higher than it is far (RTL_CONE_ANG)


class Px4Follower(ItemFollower):
    commands = frozenset(Command) - ARDUCOPTER_ONLY
    least_takeoff_m = 2.5  # MIS_TAKEOFF_ALT

    def navigate(self, item: MissionItem) -> None:
        """It flies to a take-off's position, and an altitude of 0 is just that."""
        if HEIGHT_FRAMES.get(item.frame) is Above.TERRAIN:
            raise InputError("PX4 does not accept heights above the terrain")
        if not item.continues:
            raise InputError("PX4 waits for the operator here (autoContinue is off); ArduCopter does not")
        place = self.place(item)
        target = np.array([*place, self.height(item, place)])
        if item.command == Command.LOITER_TO_ALTITUDE:
            self.go(np.array([*place, self.course.here[2]]))
        if math.dist(target, self.course.here) > 0.05:
            self.go(
                target, radius_m=max(item.param2, 0.05) if item.command == Command.WAYPOINT and item.param2 > 0 else 0
            )
        if item.command in (Command.WAYPOINT, Command.LOITER_TIME) and seconds(item):
            self.course.hold(seconds(item))

    def approach_landing(self, item: MissionItem) -> None:
        self.go(np.array([*self.place(item), self.course.here[2]]))

    def change_speed(self, item: MissionItem) -> None:
        """Every type of speed sets the ground speed, and anything but a positive one restores the default."""
        tuning = self.course.tuning
        self.is_speed_commanded = item.param2 > 0
        if self.is_speed_commanded and item.param1 in (SpeedType.CLIMB, SpeedType.DESCENT):
            self.course.note(f"PX4 takes the vertical speed of item {item.number} for a ground speed.")
        if item.param2 > tuning.top_speed_mps:
            self.course.note(f"PX4 flies no faster than its limit of {tuning.top_speed_mps:g} m/s.")
        speed_mps = min(item.param2, tuning.top_speed_mps) if self.is_speed_commanded else tuning.rates.ground_mps
        self.rates = self.rates._replace(ground_mps=speed_mps)

    def condition(self, item: MissionItem) -> None:
        self.course.hold(seconds(item))

    def return_to_launch(self) -> None:
        course = self.course
        place, _ = self.return_place(math.inf)
        floor_z = course.home[2] if (place == course.home[:2]).all() else course.world.surface_m(*place)
        away_m = math.dist(place, course.here[:2])
        self.return_at(place, floor_z + (course.tuning.return_height_m if away_m > _RETURN_CONE_M else away_m))
