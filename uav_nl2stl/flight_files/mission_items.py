"""MAVLink missions, and the flight that one describes: straight legs at the commanded speeds, with no acceleration."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from uav_nl2stl.flight_files.record import Reading, pads_at, surface_height_m
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.world import World
from uav_schemas.errors import InputError
from uav_schemas.limits import MAX_TRAJECTORY_POINTS


class Command(IntEnum):
    """The values of MAV_CMD that move the vehicle and are understood here."""

    WAYPOINT = 16
    LOITER_UNLIMITED = 17
    LOITER_TIME = 19
    RETURN_TO_LAUNCH = 20
    LAND = 21
    TAKEOFF = 22
    DELAY = 93
    JUMP = 177
    CHANGE_SPEED = 178


class Frame(IntEnum):
    """MAV_FRAME."""

    SEA_LEVEL = 0
    NO_POSITION = 2
    ABOVE_HOME = 3
    TERRAIN = 10


class SpeedType(IntEnum):
    AIR = 0
    GROUND = 1
    CLIMB = 2
    DESCENT = 3


_INTEGER_FRAMES = {5: Frame.SEA_LEVEL, 6: Frame.ABOVE_HOME, 11: Frame.TERRAIN}
# Yaw, relays, servos, markers, regions of interest, cameras, gimbals, grippers and sprayers leave the path alone.
_PAYLOAD_COMMANDS = frozenset(
    (115, *range(181, 185), 187, 188, 189, *range(195, 199), *range(200, 208), 211, 214, 216, 220, *range(530, 535))
) | {1000, 1001, 2000, 2001, 2003, *range(2500, 2504)}


class Item(NamedTuple):
    """A mission item. A parameter that is not set is NaN."""

    number: int
    """What a jump calls it."""
    command: int
    frame: int
    param1: float = 0.0
    param2: float = 0.0
    param3: float = 0.0
    param4: float = 0.0
    lat: float = 0.0
    lon: float = 0.0
    altitude_m: float = 0.0


class Home(NamedTuple):
    lat: float
    lon: float
    elevation_m: float
    """Above sea level; 0 where a program did not know it."""


@dataclass(frozen=True)
class MavlinkMission:
    home: Home
    items: tuple[Item, ...]
    speed_mps: float | None = None
    """The ground speed until an item sets one."""


def fly_mission(mission: MavlinkMission, source: str, world: World, ground_elevation_m: float | None) -> Reading:
    vehicle = _Vehicle(mission, world, ground_elevation_m, source)
    for item in _in_flown_order(mission.items, source):
        vehicle.obey(item, f"{source}, item {item.number}")
        if item.command == Command.LOITER_UNLIMITED:
            break
    if len(vehicle.points) == 1:
        raise InputError(f"{source}: no item moves the vehicle")
    return Reading(np.array(vehicle.points), tuple(vehicle.notes))


def _in_flown_order(items: tuple[Item, ...], source: str) -> Iterator[Item]:
    positions = {item.number: position for position, item in enumerate(items)}
    jumps_made = [0] * len(items)
    position = 0
    for _ in range(MAX_TRAJECTORY_POINTS):
        if position == len(items):
            return
        item = items[position]
        if item.command != Command.JUMP:
            yield item
        elif item.param1 not in positions or not item.param2 >= 0:
            raise InputError(
                f"{source}, item {item.number}: a jump must name an item, and repeat a set number of times"
            )
        elif jumps_made[position] < item.param2:
            jumps_made[position] += 1
            position = positions[int(item.param1)]
            continue
        position += 1
    raise InputError(f"{source}: runs more items than the limit of {MAX_TRAJECTORY_POINTS:,}")


class _Vehicle:
    def __init__(self, mission: MavlinkMission, world: World, ground_elevation_m: float | None, source: str) -> None:
        if not (mission.home.lat or mission.home.lon):
            raise InputError(f"{source}: has no home position, so the flight has no start")
        self._world, self._frame = world, LocalFrame.of(world.map)
        self._home = self._to_metres(mission.home.lat, mission.home.lon)
        self._home_z = surface_height_m(world, *self._home)
        if ground_elevation_m is None and mission.home.elevation_m:
            ground_elevation_m = mission.home.elevation_m - self._home_z
        self._ground_elevation_m = ground_elevation_m
        self._defaults = {SpeedType.GROUND: mission.speed_mps, SpeedType.CLIMB: None, SpeedType.DESCENT: None}
        self._speeds = dict(self._defaults)
        self.points = [(0.0, *self._home, self._home_z)]
        self.notes = ["A mission file has no times: each leg is flown straight, at its commanded speed throughout."]
        if self._home_z:
            self._note(f"Home is on a roof pad, so heights count from that roof, {self._home_z:g} m up.")

    def obey(self, item: Item, place: str) -> None:
        here = self.points[-1][1:3]
        match item.command:
            case Command.TAKEOFF:
                height_m, target = self._height(item, place), self._target(item)
                self._go(here, height_m)
                if math.dist(here, target) > 1:
                    self._note(
                        "The take-off is away from home: PX4 flies there, as judged here, and ArduPilot does not."
                    )
                    self._go(target, height_m)
            case Command.WAYPOINT | Command.LOITER_TIME | Command.LOITER_UNLIMITED:
                if len(self.points) == 1:
                    self._note("There is no take-off item: the vehicle is taken to climb straight up from home first.")
                    self._go(here, self._height(item, place))
                self._go(self._target(item), self._height(item, place))
                if item.command != Command.LOITER_UNLIMITED:
                    self._hold(item.param1)
            case Command.LAND:
                self._land(self._target(item))
            case Command.RETURN_TO_LAUNCH:
                self._note("The return to launch is taken as level, then down: the autopilot's own height is unknown.")
                self._land(self._home)
            case Command.DELAY if item.param1 >= 0:
                self._hold(item.param1)
            case Command.CHANGE_SPEED if item.param1 in tuple(SpeedType):
                kind = SpeedType(max(int(item.param1), SpeedType.GROUND))
                if item.param2 > 0 or item.param2 == -2:  # -1 keeps the speed, and -2 restores the default
                    self._speeds[kind] = item.param2 if item.param2 > 0 else self._defaults[kind]
            case command if command not in _PAYLOAD_COMMANDS:
                raise InputError(f"{place}: the path or timing of this MAV_CMD {command} cannot be told from the file")

    def _note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def _to_metres(self, lat: float, lon: float) -> tuple[float, float]:
        x, y = self._frame.to_metres((lon, lat))
        return float(x), float(y)

    def _target(self, item: Item) -> tuple[float, float]:
        """Zeros or NaN mean the present position."""
        if math.isnan(item.lat + item.lon) or item.lat == item.lon == 0:
            return self.points[-1][1:3]
        return self._to_metres(item.lat, item.lon)

    def _height(self, item: Item, place: str) -> float:
        if not math.isfinite(item.altitude_m):
            raise InputError(f"{place}: has no altitude")
        match _INTEGER_FRAMES.get(item.frame, item.frame):
            case Frame.ABOVE_HOME if item.altitude_m == 0 and item.command != Command.TAKEOFF:
                raise InputError(
                    f"{place}: an altitude of 0 is the present one to ArduPilot and home's to PX4; state it"
                )
            case Frame.ABOVE_HOME:
                return self._home_z + item.altitude_m
            case Frame.TERRAIN:
                return item.altitude_m
            case Frame.SEA_LEVEL if self._ground_elevation_m is not None:
                self._note(f"Heights above sea level are converted with the ground at {self._ground_elevation_m:g} m.")
                return item.altitude_m - self._ground_elevation_m
            case Frame.SEA_LEVEL:
                raise InputError(f"{place}: is above sea level, and home has no elevation; give --ground-elevation")
        raise InputError(f"{place}: MAV_FRAME {item.frame} is not above home, sea level or terrain")

    def _speed(self, kind: SpeedType) -> float:
        if speed_mps := self._speeds[kind]:
            return speed_mps
        rules = self._world.rules
        limit_mps = rules.max_speed_mps if kind is SpeedType.GROUND else rules.max_climb_mps
        self._note(f"Where no {kind.name.lower()} speed is set, the map's limit of {limit_mps:g} m/s is assumed.")
        return limit_mps

    def _go(self, target: tuple[float, float], height_m: float) -> None:
        time_s, x, y, z = self.points[-1]
        across_m, up_m = math.dist((x, y), target), height_m - z
        duration_s = max(
            across_m and across_m / self._speed(SpeedType.GROUND),
            up_m and abs(up_m) / self._speed(SpeedType.CLIMB if up_m > 0 else SpeedType.DESCENT),
        )
        if time_s + duration_s > time_s:
            self.points.append((time_s + duration_s, *target, height_m))

    def _hold(self, duration_s: float) -> None:
        time_s, x, y, z = self.points[-1]
        if time_s + duration_s > time_s:
            self.points.append((time_s + duration_s, x, y, z))

    def _land(self, target: tuple[float, float]) -> None:
        if not pads_at(self._world, *target):
            self._note("The landing is not on a pad of the map, and the standing rules allow no other.")
        self._go(target, self.points[-1][3])
        self._go(target, surface_height_m(self._world, *target))
