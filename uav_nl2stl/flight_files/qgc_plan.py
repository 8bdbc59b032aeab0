"""QGroundControl's .plan files."""

import json
import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import Field, FiniteFloat

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.mission_items import Frame, Home, Item, MavlinkMission
from uav_schemas.base import Record
from uav_schemas.errors import InputError
from uav_schemas.files import validate

_GENERIC_AUTOPILOT = 0
_QUADROTOR = 2
_MULTIROTORS = (0, 2, 3, 4, 13, 14, 15, 29, 35, 43)  # MAV_TYPE: generic, helicopters and multirotors
_RELATIVE_ALTITUDE = 1
_NEWEST_TRANSECT_VERSIONS = {"survey": 5, "CorridorScan": 2}


class _SimpleItem(Record):
    type: Literal["SimpleItem"]
    command: int
    frame: int
    params: list[FiniteFloat | None] = Field(min_length=7, max_length=7)
    number: int | None = Field(None, alias="doJumpId")
    continues: bool = Field(True, alias="autoContinue")


class _Transects(Record):
    items: list[dict[str, Any]] = Field(alias="Items", min_length=1)


class _ComplexItem(Record):
    kind: str = Field(alias="complexItemType")
    version: int
    transects: _Transects | None = Field(None, alias="TransectStyleComplexItem")


class _Mission(Record):
    version: Literal[2]
    items: list[dict[str, Any]]
    home: tuple[FiniteFloat, FiniteFloat, FiniteFloat | None] = Field(alias="plannedHomePosition")
    speed_mps: float | None = Field(None, alias="hoverSpeed", gt=0, allow_inf_nan=False)
    vehicle_type: int = Field(_QUADROTOR, alias="vehicleType")


class _Plan(Record):
    version: Literal[1]
    mission: _Mission
    file_type: Literal["Plan"] = Field(alias="fileType")


def parse_plan(document: object, source: str) -> MavlinkMission:
    mission = validate(_Plan, document, f"{source}: not a plan that can be read").mission
    if mission.vehicle_type not in _MULTIROTORS:
        raise InputError(f"{source}: MAV_TYPE {mission.vehicle_type} is no multirotor, and does not fly straight legs")
    items: list[Item] = []
    for position, record in enumerate(mission.items, start=1):
        for item in _simple_items(record, f"{source}, item {position}"):
            params = (math.nan if param is None else param for param in item.params)
            items.append(Item(item.number or len(items) + 1, item.command, item.frame, *params))
    lat, lon, elevation_m = mission.home
    return MavlinkMission(Home(lat, lon, elevation_m or 0.0), tuple(items), mission.speed_mps)


def _simple_items(record: dict[str, Any], place: str) -> Iterator[_SimpleItem]:
    """A survey or a corridor scan stores the items that it stands for."""
    records = [record]
    if record.get("type") == "ComplexItem":
        pattern = validate(_ComplexItem, record, place)
        if pattern.transects is None:
            raise InputError(f"{place}: a {pattern.kind} does not store its waypoints; save the plan as .waypoints")
        if pattern.version > _NEWEST_TRANSECT_VERSIONS.get(pattern.kind, 0):
            raise InputError(f"{place}: version {pattern.version} of {pattern.kind} is not known")
        records = pattern.transects.items
    for simple in records:
        item = validate(_SimpleItem, simple, place)
        if not item.continues:
            raise InputError(f"{place}: waits for the operator (autoContinue is off), so the flight has no set timing")
        yield item


def plan_text(mission: MavlinkMission, inclusion: Floats, exclusions: Sequence[Floats]) -> str:
    """The fences are clockwise rings of (latitude, longitude)."""
    fences = [(inclusion, True), *((ring, False) for ring in exclusions)]
    plan = {
        "fileType": "Plan",
        "version": 1,
        "groundStation": "UAV-NL2STL",
        "mission": {
            "version": 2,
            "firmwareType": _GENERIC_AUTOPILOT,
            "vehicleType": _QUADROTOR,
            "globalPlanAltitudeMode": _RELATIVE_ALTITUDE,
            "cruiseSpeed": mission.speed_mps,
            "hoverSpeed": mission.speed_mps,
            "plannedHomePosition": list(mission.home),
            "items": [_item_record(item) for item in mission.items],
        },
        "geoFence": {
            "version": 2,
            "circles": [],
            "polygons": [{"version": 1, "inclusion": inside, "polygon": ring.tolist()} for ring, inside in fences],
        },
        "rallyPoints": {"version": 2, "points": []},
    }
    return json.dumps(plan, indent=2, allow_nan=False) + "\n"


def _item_record(item: Item) -> dict[str, object]:
    record: dict[str, object] = {
        "type": "SimpleItem",
        "doJumpId": item.number,
        "command": item.command,
        "frame": item.frame,
        "params": [None if math.isnan(param) else param for param in item[3:]],
        "autoContinue": True,
    }
    if item.frame == Frame.NO_POSITION:
        return record
    return record | {"Altitude": item.altitude_m, "AltitudeMode": _RELATIVE_ALTITUDE, "AMSLAltAboveTerrain": None}
