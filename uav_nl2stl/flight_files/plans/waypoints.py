"""MAVLink's plain-text missions (.waypoints). Item 0 is the home position, unless it is plainly a command."""

import math
import re
from itertools import groupby

from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.plans.fence import FenceArea
from uav_nl2stl.flight_files.plans.mavlink import (
    HEIGHT_FRAMES,
    Command,
    GeoPoint,
    MavFrame,
    MavlinkMission,
    MissionItem,
)
from uav_schemas.errors import InputError

_HEADER = re.compile(r"QGC WPL 1[12]0", re.IGNORECASE)
_FENCE_RETURN, _INCLUSION_CORNER, _EXCLUSION_CORNER, _INCLUSION_CIRCLE, _EXCLUSION_CIRCLE = range(5000, 5005)
_RALLY_POINT = 5100


def parse_waypoints(text: str) -> MavlinkMission:
    lines = [(number, line.replace('"', "").strip(" \t,;")) for number, line in enumerate(text.split("\n"), start=1)]
    rows = [(number, line) for number, line in lines if line.strip() and not line.startswith("#")]
    if len(rows) < 2 or not _HEADER.fullmatch(" ".join(rows[0][1].split())):
        raise InputError("must begin with the line 'QGC WPL 110', followed by mission items")
    items, notes = [_item(number, line) for number, line in rows[1:]], []
    for expected, (item, (number, _)) in enumerate(zip(items, rows[1:], strict=True), start=min(items[0].number, 1)):
        if item.number != expected:
            muddle = f"line {number}: item {item.number} stands where item {expected} should"
            if any(each.command == Command.JUMP for each in items):
                raise InputError(f"{muddle}, so the jumps are in doubt")
            notes.append(f"On {muddle}. The items are flown in the file's order: check that none is missing.")
            break
    first, home = items[0], None
    has_home_row = first.number == 0 and rows[0][1].endswith("110")  # version 120 has none
    if has_home_row and first.command in (0, Command.WAYPOINT):
        items.pop(0)
        is_elevation = HEIGHT_FRAMES.get(first.frame) is Above.SEA_LEVEL and math.isfinite(first.altitude_m)
        home = GeoPoint(first.lat, first.lon, first.altitude_m if is_elevation else 0.0) if first.has_position else None
    elif has_home_row:
        notes.append("Item 0 is flown as a command. ArduPilot would overwrite it with home: add a home row first.")
    return MavlinkMission(
        home,
        tuple(item for item in items if not (_FENCE_RETURN <= item.command <= _RALLY_POINT)),
        fence=_fence(items),
        rally_points=tuple(GeoPoint(*item.params[4:]) for item in items if item.command == _RALLY_POINT),
        notes=tuple(notes),
    )


def _item(number: int, line: str) -> MissionItem:
    fields = re.split(r"[\s;]+", line.split("#")[0].strip())
    fields = fields if len(fields) == 12 else re.split(r"\s*,\s*", line)
    try:
        index, _, frame, command, *params, continues = (float(field.replace(",", ".")) for field in fields)
        if len(params) != 7 or any(map(math.isinf, params)) or any(value % 1 for value in (index, frame, command)):
            raise ValueError
    except ValueError:
        raise InputError(f"line {number}: a mission item is 12 numbers, separated by tabs") from None
    return MissionItem._make((int(index), int(command), int(frame), *params, continues != 0))


def _fence(items: list[MissionItem]) -> tuple[FenceArea, ...]:
    """Each corner of a polygon states how many corners it has."""
    areas = [
        FenceArea(item.command == _INCLUSION_CIRCLE, ((item.lat, item.lon),), item.param1)
        for item in items
        if item.command in (_INCLUSION_CIRCLE, _EXCLUSION_CIRCLE)
    ]
    in_polygons = (item for item in items if item.command in (_INCLUSION_CORNER, _EXCLUSION_CORNER))
    for (command, count), group in groupby(in_polygons, key=lambda item: (item.command, item.param1)):
        corners = [(item.lat, item.lon) for item in group]
        if not count >= 3 or len(corners) % count:
            raise InputError(f"a fence of {count:g} corners has {len(corners)} items")
        starts = range(0, len(corners), int(count))
        areas += [FenceArea(command == _INCLUSION_CORNER, tuple(corners[at : at + int(count)])) for at in starts]
    return tuple(areas)


def waypoints_text(mission: MavlinkMission) -> str:
    assert mission.home
    lines = ["QGC WPL 110"]
    for item in (MissionItem(0, Command.WAYPOINT, MavFrame.SEA_LEVEL, 0, 0, 0, 0, *mission.home), *mission.items):
        # Programs that read this format do not all take NaN, which only ever stands for a yaw left to the autopilot.
        params = (f"{0.0 if math.isnan(param) else param:.8f}" for param in item.params)
        numbers = (item.number, int(item.number == 0), int(item.frame), int(item.command))
        lines.append("\t".join((*map(str, numbers), *params, "1")))
    return "\n".join(lines) + "\n"
