"""MAVLink's plain-text missions (.waypoints), in which item 0 is the home position."""

import math

from uav_nl2stl.flight_files.mission_items import Command, Frame, Home, Item, MavlinkMission
from uav_schemas.errors import InputError

_HEADER = "QGC WPL 110"


def parse_waypoints(text: str, source: str) -> MavlinkMission:
    lines = [(number, line.split()) for number, line in enumerate(text.split("\n"), start=1)]
    rows = [(number, fields) for number, fields in lines if fields and not fields[0].startswith("#")]
    if len(rows) < 2 or rows[0][1] != _HEADER.split():
        raise InputError(f"{source}: must begin with the line {_HEADER!r}, followed by mission items")
    items = []
    for expected, (number, fields) in enumerate(rows[1:]):
        try:
            index, _, frame, command = map(int, fields[:4])
            *params, continues = (float(field.replace(",", ".")) for field in fields[4:])
            if len(params) != 7 or any(map(math.isinf, params)):
                raise ValueError
        except ValueError:
            raise InputError(f"{source}, line {number}: a mission item is 12 numbers, separated by tabs") from None
        if index != expected:
            raise InputError(f"{source}, line {number}: item {index} stands where item {expected} should")
        if index and not continues:
            raise InputError(f"{source}, line {number}: waits for the operator, so the flight has no set timing")
        items.append(Item(index, command, frame, *params))
    home = items[0]
    if home.command != Command.WAYPOINT:
        raise InputError(f"{source}: item 0 must be the home position, as a waypoint")
    elevation_m = home.altitude_m if home.frame == Frame.SEA_LEVEL and math.isfinite(home.altitude_m) else 0.0
    return MavlinkMission(Home(home.lat, home.lon, elevation_m), tuple(items[1:]))


def waypoints_text(mission: MavlinkMission) -> str:
    home = mission.home
    items = (Item(0, Command.WAYPOINT, Frame.SEA_LEVEL, 0, 0, 0, 0, *home), *mission.items)
    lines = [_HEADER]
    for item in items:
        # Programs that read this format do not all take NaN, and ArduPilot ignores the yaw that it stands for.
        params = (f"{0.0 if math.isnan(param) else param:.8f}" for param in item[3:])
        lines.append(
            "\t".join((*map(str, (item.number, int(item.number == 0), item.frame, item.command)), *params, "1"))
        )
    return "\n".join(lines) + "\n"
