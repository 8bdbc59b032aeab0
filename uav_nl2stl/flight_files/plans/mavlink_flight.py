"""What ArduCopter and PX4 each make of a MAVLink mission's items."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.autopilots.course import Course
from uav_nl2stl.flight_files.heights import HeightFrame
from uav_nl2stl.flight_files.plans.mavlink import (
    HEIGHT_FRAMES,
    PAYLOAD_COMMANDS,
    Command,
    MavlinkMission,
    MissionItem,
    in_flown_order,
)
from uav_nl2stl.geo.frame import LocalFrame
from uav_schemas.errors import InputError

_VTOL_COMMANDS = (84, 85, 3000)
_ENDS_THE_MISSION = (Command.LOITER_UNLIMITED, Command.RETURN_TO_LAUNCH)


class ItemFollower(ABC):
    """The rules that both autopilots share."""

    commands: ClassVar[frozenset[int]]
    """Those that it accepts, apart from the payload's."""
    least_takeoff_m: ClassVar[float]

    def __init__(self, mission: MavlinkMission, heights: HeightFrame, course: Course, *, is_already_up: bool) -> None:
        self.mission, self.heights, self.course = mission, heights, course
        self.rates, self.is_speed_commanded = course.tuning.rates, False
        self._frame, self._is_already_up, self._has_flown = LocalFrame.of(heights.world.map), is_already_up, False
        self._items = list(in_flown_order(mission.items, course.notes))
        self._index = 0

    def fly(self) -> Floats:
        for index, item in enumerate(self._items):
            self._index = index
            if item.command in PAYLOAD_COMMANDS:
                continue
            try:
                self._obey(item)
            except InputError as error:
                raise InputError(f"item {item.number}: {error}") from None
            if item.command in _ENDS_THE_MISSION:
                break
        return self.course.trajectory()

    def _obey(self, item: MissionItem) -> None:
        course = self.course
        if item.command in _VTOL_COMMANDS:
            raise InputError(f"MAV_CMD {item.command} is for a VTOL aeroplane, and only multirotors are modelled")
        if item.command not in tuple(Command):
            raise InputError(f"the path or timing of MAV_CMD {item.command} cannot be told from the file")
        if item.command not in self.commands:
            raise InputError(f"{course.tuning.name} does not fly a {Command(item.command).name}")
        match item.command:
            case Command.CHANGE_SPEED:
                self.change_speed(item)
            case Command.DELAY if not item.param1 >= 0:
                raise InputError("waits for a time of day, so the flight has no set timing")
            case Command.DELAY:
                course.hold(item.param1)
            case Command.CONDITION_DELAY | Command.CONDITION_DISTANCE:
                self.condition(item)
            case Command.SET_HOME if item.param1 == 1 and not self._has_flown:
                pass  # to where it stands
            case Command.SET_HOME:
                raise InputError("moves home (MAV_CMD 179), so later heights cannot be told from the file")
            case Command.RETURN_TO_LAUNCH if course.is_airborne:
                self.return_to_launch()
            case Command.LAND if course.is_airborne:
                if math.dist(self.place(item), course.here[:2]) > 0.05:
                    self.approach_landing(item)
                course.land()
            case Command.RETURN_TO_LAUNCH | Command.LAND:
                pass
            case _:
                if not course.is_airborne:
                    self._take_off(item)
                self.navigate(item)

    def _take_off(self, item: MissionItem) -> None:
        course = self.course
        if item.command != Command.TAKEOFF:
            course.note(f"Item {item.number} has no take-off before it: a climb straight up to its height is assumed.")
        if self._has_flown:
            course.note("The flight goes on after a landing, which ArduCopter does only if MIS_OPTIONS allows it.")
        top_z = max(self.height(item, course.here[:2]), course.here[2] + self.least_takeoff_m)
        course.take_off(top_z, is_already_up=self._is_already_up and not self._has_flown)
        self._has_flown = True

    def go(self, points: Floats, *, radius_m: float = 0.0, over_terrain: bool = False) -> None:
        tuning = self.course.tuning
        if not self.is_speed_commanded and math.dist(np.atleast_2d(points)[-1, :2], self.course.here[:2]) > 1:
            self.course.note(
                f"Where no item sets a speed, {tuning.name} flies at its own {tuning.rates.ground_mps:g} m/s."
            )
        self.course.go(points, self.rates, radius_m=radius_m, over_terrain=over_terrain)

    def place(self, item: MissionItem) -> Floats:
        return self._frame.to_metres((item.lon, item.lat)) if item.has_position else self.course.here[:2]

    def height(self, item: MissionItem, place: Floats) -> float:
        if item.frame not in HEIGHT_FRAMES:
            raise InputError(f"MAV_FRAME {item.frame} is not above home, sea level or terrain")
        if not math.isfinite(item.altitude_m):
            raise InputError("has no altitude")
        return float(self.heights.to_z(HEIGHT_FRAMES[item.frame], place[0], place[1], item.altitude_m))

    def next_of(self, commands: frozenset[int]) -> MissionItem | None:
        later = (self._items[index] for index in range(self._index + 1, len(self._items)))
        return next((item for item in later if item.command in commands), None)

    def return_place(self, within_m: float) -> tuple[Floats, float | None]:
        """Home, or the nearest rally point if that is nearer, with its altitude."""
        here, home = self.course.here[:2], self.course.home[:2]
        places = [(self._frame.to_metres((lon, lat)), height_m) for lat, lon, height_m in self.mission.rally_points]
        nearer = [pair for pair in places if math.dist(pair[0], here) < min(within_m, math.dist(home, here))]
        if not nearer:
            return home, None
        self.course.note("The return goes to a rally point, which is nearer than home.")
        return min(nearer, key=lambda pair: math.dist(pair[0], here))

    def return_at(self, place: Floats, z: float) -> None:
        """Up, across and down, at the default rates."""
        course, tuning = self.course, self.course.tuning
        if math.dist(place, course.here[:2]) > tuning.acceptance_radius_m:
            course.note(f"{tuning.name} returns at its own {tuning.return_height_m:g} m above home, or higher.")
        for point in ((*course.here[:2], max(z, course.here[2])), (*place, max(z, course.here[2]))):
            course.hold()
            if math.dist(point, course.here) > 0.01:
                course.go(point, tuning.rates)
        course.hold(tuning.return_pause_s)
        course.land()

    @abstractmethod
    def navigate(self, item: MissionItem) -> None: ...

    @abstractmethod
    def approach_landing(self, item: MissionItem) -> None: ...

    @abstractmethod
    def change_speed(self, item: MissionItem) -> None: ...

    @abstractmethod
    def condition(self, item: MissionItem) -> None: ...

    @abstractmethod
    def return_to_launch(self) -> None: ...


def seconds(item: MissionItem) -> float:
    """The first parameter as a time to wait."""
    return item.param1 if item.param1 > 0 else 0.0
