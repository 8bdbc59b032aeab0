"""MAVLink missions, as the .plan and .waypoints formats both hold them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from uav_nl2stl.flight_files.autopilots.tuning import Autopilot
from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.plans.fence import FenceArea
from uav_schemas.errors import InputError
from uav_schemas.limits import MAX_TRAJECTORY_POINTS

DEGREE_DECIMALS = 7
"""What MAVLink carries: about a centimetre."""


class Command(IntEnum):
    """The values of MAV_CMD that bear on the path or are written here."""

    WAYPOINT = 16
    LOITER_UNLIMITED = 17
    LOITER_TURNS = 18
    LOITER_TIME = 19
    RETURN_TO_LAUNCH = 20
    LAND = 21
    TAKEOFF = 22
    LOITER_TO_ALTITUDE = 31
    SPLINE_WAYPOINT = 82
    DELAY = 93
    PAYLOAD_PLACE = 94
    CONDITION_DELAY = 112
    CONDITION_DISTANCE = 114
    JUMP = 177
    CHANGE_SPEED = 178
    SET_HOME = 179
    CAMERA_DISTANCE = 206
    JUMP_TAG = 600
    JUMP_TO_TAG = 601


class MavFrame(IntEnum):
    SEA_LEVEL = 0
    NO_POSITION = 2
    ABOVE_HOME = 3


class SpeedType(IntEnum):
    AIR = 0
    GROUND = 1
    CLIMB = 2
    DESCENT = 3


HEIGHT_FRAMES = {0: Above.SEA_LEVEL, 3: Above.HOME, 10: Above.TERRAIN}
HEIGHT_FRAMES |= {5: Above.SEA_LEVEL, 6: Above.HOME, 11: Above.TERRAIN}  # the same with integer degrees
# Yaw, relays, servos, markers, gates, regions of interest, cameras, gimbals, grippers and winches leave the path alone.
PAYLOAD_COMMANDS = frozenset(
    (80, 115, *range(181, 185), 187, 188, 189, *range(195, 199), *range(200, 208), 211, 214, 215, 216, 220, 260)
) | {*range(530, 535), 600, 1000, 1001, *range(2000, 2004), *range(2500, 2504), 4501, 42600}
POSITION_COMMANDS = frozenset((16, 17, 18, 19, 21, 22, 31, 82, 94))


class MissionItem(NamedTuple):
    """A parameter that is not set is NaN."""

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
    continues: bool = True
    """False makes PX4 wait for the operator. ArduCopter ignores it."""

    @property
    def params(self) -> tuple[float, ...]:
        return self[3:10]

    @property
    def has_position(self) -> bool:
        """Zeros or NaN mean the present position."""
        return not (math.isnan(self.lat + self.lon) or self.lat == self.lon == 0)


class GeoPoint(NamedTuple):
    lat: float
    lon: float
    altitude_m: float


@dataclass(frozen=True)
class MavlinkMission:
    home: GeoPoint | None
    """Its altitude is above sea level, and 0 where a program did not know it."""
    items: tuple[MissionItem, ...]
    autopilot: Autopilot | None = None
    fence: tuple[FenceArea, ...] = ()
    rally_points: tuple[GeoPoint, ...] = ()
    """Their altitudes are above home."""
    starts_airborne: bool = False
    notes: tuple[str, ...] = ()


def in_flown_order(items: tuple[MissionItem, ...], notes: list[str]) -> Iterator[MissionItem]:
    """The items with their jumps made. An endless loop is flown twice, so that every leg and turn of it is seen."""
    numbered = {float(item.number): index for index, item in enumerate(items)}
    tagged = {
        item.param1: index for index, item in reversed(list(enumerate(items))) if item.command == Command.JUMP_TAG
    }
    jumps_made, index = [0] * len(items), 0
    for _ in range(MAX_TRAJECTORY_POINTS):
        if index == len(items):
            return
        item = items[index]
        if item.command not in (Command.JUMP, Command.JUMP_TO_TAG):
            yield item
            index += 1
            continue
        target = (numbered if item.command == Command.JUMP else tagged).get(item.param1)
        if target is None or math.isnan(item.param2):
            raise InputError(f"item {item.number}: a jump must name an item of the plan, and a number of repeats")
        if item.param2 < 0 and target <= index and jumps_made[index]:
            notes.append(f"Item {item.number} repeats without end. Two rounds are judged; what follows is never flown.")
            return
        if item.param2 < 0 or jumps_made[index] < int(item.param2):
            jumps_made[index] += 1
            index = target
        else:
            index += 1
    raise InputError(f"the plan runs more items than the limit of {MAX_TRAJECTORY_POINTS:,}")
