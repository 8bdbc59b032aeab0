"""A flight from the ground up, as MAVLink mission items."""

import math
from itertools import pairwise

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.mission_items import Command, Frame, Home, Item, MavlinkMission, SpeedType
from uav_nl2stl.geo.frame import LocalFrame

DEGREE_DECIMALS = 7
"""What MAVLink carries: about a centimetre."""
_LEAST_HEIGHT_M = 0.02  # to ArduPilot a waypoint at 0, level with a home on a roof, means "at the present height"
_HOVER_ONLY_MPS = 1.0
_SPEED_STEP_MPS = 1e-4
_SAME_SPEED_MPS = 2e-3


def to_mission(points: Floats, frame: LocalFrame, *, lands: bool) -> MavlinkMission:
    """The first movement must be straight up and, if the flight lands, the last one straight down."""
    degrees = frame.to_degrees(points[:, 1:3]).round(DEGREE_DECIMALS)
    heights_m = (points[:, 3] - points[0, 3]).round(6)
    moves = np.flatnonzero(np.diff(np.column_stack([degrees, heights_m]), axis=0).any(axis=1)) + 1
    takeoff, landing = moves[0], moves[-1] if lands else len(points)
    airborne_m = heights_m[takeoff:landing]
    airborne_m[np.abs(airborne_m) < _LEAST_HEIGHT_M] = _LEAST_HEIGHT_M
    stored = np.column_stack([frame.to_metres(degrees), heights_m])
    writer = _Writer()
    for leg, (start, end) in enumerate(pairwise(points), start=1):
        duration_s, step = end[0] - start[0], stored[leg] - stored[leg - 1]
        position = (float(degrees[leg, 1]), float(degrees[leg, 0]), float(heights_m[leg]))
        if not takeoff <= leg <= landing:
            writer.wait_on_the_ground(duration_s)
        elif not step.any():
            writer.hold(duration_s, position)
        else:
            # A leg that rounding has lengthened takes longer, so that no speed is pushed over a limit.
            velocity = step / duration_s * min(1, math.dist(start[1:], end[1:]) / np.linalg.norm(step))
            writer.set_speeds(math.hypot(*velocity[:2]), velocity[2])
            writer.go({takeoff: Command.TAKEOFF, landing: Command.LAND}.get(leg, Command.WAYPOINT), position)
    if not lands:
        writer.go(Command.LOITER_UNLIMITED, position)
    home = Home(float(degrees[0, 1]), float(degrees[0, 0]), 0.0)
    return MavlinkMission(home, tuple(writer.items), writer.first_ground_speed_mps or _HOVER_ONLY_MPS)


class _Writer:
    def __init__(self) -> None:
        self.items: list[Item] = []
        self.first_ground_speed_mps: float | None = None
        self._speeds: dict[SpeedType, float] = {}

    def go(self, command: Command, position: tuple[float, float, float]) -> None:
        self.items.append(Item(len(self.items) + 1, command, Frame.ABOVE_HOME, 0, 0, 0, math.nan, *position))

    def wait_on_the_ground(self, duration_s: float) -> None:
        self.items.append(Item(len(self.items) + 1, Command.DELAY, Frame.NO_POSITION, float(duration_s), -1, -1, -1))

    def hold(self, duration_s: float, position: tuple[float, float, float]) -> None:
        if self.items[-1].command != Command.WAYPOINT:
            self.go(Command.WAYPOINT, position)
        self.items[-1] = self.items[-1]._replace(param1=round(float(self.items[-1].param1 + duration_s), 6))

    def set_speeds(self, across_mps: float, up_mps: float) -> None:
        """A leg lasts as long as the slower of its two motions needs, so the ground speed paces a slanting one."""
        vertical = SpeedType.CLIMB if up_mps > 0 else SpeedType.DESCENT
        if up_mps and (not across_mps or self._speeds.get(vertical, 0) < abs(up_mps) - _SPEED_STEP_MPS):
            self._set(vertical, abs(up_mps))
        if across_mps:
            self._set(SpeedType.GROUND, across_mps)

    def _set(self, kind: SpeedType, speed_mps: float) -> None:
        speed_mps = round(max(1, math.floor(speed_mps / _SPEED_STEP_MPS + 1e-3)) * _SPEED_STEP_MPS, 4)
        if 0 <= speed_mps - self._speeds.get(kind, math.inf) <= _SAME_SPEED_MPS * min(1, speed_mps):
            return
        # The ground speed is said again after a vertical one, for an autopilot that does not tell the types apart.
        self._speeds.pop(SpeedType.GROUND, None)
        self._speeds[kind] = speed_mps
        if kind is SpeedType.GROUND and self.first_ground_speed_mps is None:
            self.first_ground_speed_mps = speed_mps
        self.items.append(Item(len(self.items) + 1, Command.CHANGE_SPEED, Frame.NO_POSITION, int(kind), speed_mps, -1))
