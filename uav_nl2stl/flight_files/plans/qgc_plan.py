"""QGroundControl's .plan files. Their hoverSpeed and cruiseSpeed only feed its estimates, and are not read."""

import json
import math
from typing import Any, Literal

from pydantic import Field, FiniteFloat

from uav_nl2stl.flight_files.autopilots.tuning import TUNINGS, Autopilot
from uav_nl2stl.flight_files.plans.fence import FenceArea
from uav_nl2stl.flight_files.plans.mavlink import Command, GeoPoint, MavFrame, MavlinkMission, MissionItem, SpeedType
from uav_nl2stl.flight_files.plans.qgc_patterns import pattern_items
from uav_schemas.base import Record
from uav_schemas.errors import InputError
from uav_schemas.files import validate

_FIRMWARE_TYPES = {None: 0, Autopilot.ARDUPILOT: 3, Autopilot.PX4: 12}  # MAV_AUTOPILOT
_QUADROTOR = 2
_MULTIROTORS = (0, 2, 3, 4, 13, 14, 15, 29, 35, 43)  # MAV_TYPE: generic, helicopters and multirotors
_RELATIVE_ALTITUDE = 1
_Degrees = tuple[FiniteFloat, FiniteFloat]


class _SimpleItem(Record):
    command: int
    frame: int
    params: list[float | None] = Field(min_length=4, max_length=7)
    coordinate: list[float | None] = Field([], description="The last three parameters, in older files")
    number: int | None = Field(None, alias="doJumpId")
    continues: bool = Field(True, alias="autoContinue")


class _PlanMission(Record):
    version: Literal[2] = 2
    items: list[dict[str, Any]]
    home: list[FiniteFloat | None] | None = Field(None, alias="plannedHomePosition", min_length=2, max_length=3)
    firmware_type: int = Field(0, alias="firmwareType")
    vehicle_type: int = Field(_QUADROTOR, alias="vehicleType")


class _FenceRing(Record):
    inclusion: bool
    polygon: list[_Degrees] = Field(min_length=3)


class _Disc(Record):
    center: _Degrees
    radius: FiniteFloat = Field(gt=0)


class _FenceCircle(Record):
    inclusion: bool
    circle: _Disc


class _PlanFence(Record):
    polygons: tuple[_FenceRing, ...] = ()
    circles: tuple[_FenceCircle, ...] = ()
    polygon: list[_Degrees] = Field([], description="The one inclusion area of version 1")


class _RallyPoints(Record):
    points: tuple[tuple[FiniteFloat, FiniteFloat, FiniteFloat], ...] = ()


class _PlanFile(Record):
    version: Literal[1]
    mission: _PlanMission
    file_type: Literal["Plan"] = Field(alias="fileType")
    fence: _PlanFence | None = Field(None, alias="geoFence")
    rally: _RallyPoints | None = Field(None, alias="rallyPoints")
    starts_airborne: bool = Field(False, alias="startsAirborne", description="This project's own key")


def parse_plan(document: object) -> MavlinkMission:
    plan = validate(_PlanFile, document, "not a plan that can be read")
    mission, fence = plan.mission, plan.fence or _PlanFence()
    if mission.vehicle_type not in _MULTIROTORS:
        raise InputError(f"MAV_TYPE {mission.vehicle_type} is no multirotor, and does not fly as one")
    items: list[MissionItem] = []
    for position, record in enumerate(mission.items, start=1):
        place = f"item {position}"
        for simple in pattern_items(record, place) if record.get("type") == "ComplexItem" else [record]:
            item = validate(_SimpleItem, simple, place)
            params = [math.nan if param is None else param for param in (*item.params, *item.coordinate)][:7]
            if len(params) < 7 or any(map(math.isinf, params)):
                raise InputError(f"{place}: needs seven parameters, each a number or null")
            number = len(items) + 1 if item.number is None else item.number
            items.append(MissionItem._make((number, item.command, item.frame, *params, item.continues)))
    lat, lon, elevation_m = (value or 0.0 for value in [*(mission.home or ()), 0.0, 0.0, 0.0][:3])
    areas = [FenceArea(ring.inclusion, tuple(ring.polygon)) for ring in fence.polygons]
    areas += [FenceArea(area.inclusion, (area.circle.center,), area.circle.radius) for area in fence.circles]
    areas += [FenceArea(True, tuple(fence.polygon))] if len(fence.polygon) > 2 else []
    return MavlinkMission(
        GeoPoint(lat, lon, elevation_m) if lat or lon else None,
        tuple(items),
        next((autopilot for autopilot, code in _FIRMWARE_TYPES.items() if code == mission.firmware_type), None),
        tuple(areas),
        tuple(GeoPoint(*point) for point in plan.rally.points) if plan.rally else (),
        plan.starts_airborne,
    )


def plan_text(mission: MavlinkMission) -> str:
    """The fence's areas must be clockwise polygons."""
    speeds = (
        item.param2 for item in mission.items if (item.command, item.param1) == (Command.CHANGE_SPEED, SpeedType.GROUND)
    )
    estimate_mps = next(speeds, TUNINGS[mission.autopilot or Autopilot.PX4].rates.ground_mps)
    rings = [{"version": 1, "inclusion": area.is_inclusion, "polygon": area.corners} for area in mission.fence]
    plan = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "UAV-NL2STL",
        **({"startsAirborne": True} if mission.starts_airborne else {}),
        "mission": {
            "version": 2,
            "firmwareType": _FIRMWARE_TYPES[mission.autopilot],
            "vehicleType": _QUADROTOR,
            "globalPlanAltitudeMode": _RELATIVE_ALTITUDE,
            "cruiseSpeed": estimate_mps,
            "hoverSpeed": estimate_mps,
            "plannedHomePosition": mission.home,
            "items": [_item_record(item) for item in mission.items],
        },
        "geoFence": {"version": 2, "circles": [], "polygons": rings},
        "rallyPoints": {"version": 2, "points": []},
    }
    return json.dumps(plan, indent=2, allow_nan=False) + "\n"


def _item_record(item: MissionItem) -> dict[str, object]:
    record: dict[str, object] = {
        "type": "SimpleItem",
        "doJumpId": item.number,
        "command": item.command,
        "frame": item.frame,
        "params": [None if math.isnan(param) else param for param in item.params],
        "autoContinue": True,
    }
    if item.frame == MavFrame.NO_POSITION:
        return record
    return record | {"Altitude": item.altitude_m, "AltitudeMode": _RELATIVE_ALTITUDE, "AMSLAltAboveTerrain": None}
