"""The patterns of a .plan (its complex items), as the simple items that QGroundControl uploads for them."""

from typing import Any

import numpy as np
import shapely
from pydantic import Field, FiniteFloat

from uav_nl2stl.flight_files.plans.mavlink import Command, MavFrame
from uav_nl2stl.geo.frame import LocalFrame
from uav_schemas.base import Record
from uav_schemas.errors import InputError
from uav_schemas.files import validate
from uav_schemas.world import Origin

_NEWEST_VERSIONS = {"survey": 5, "CorridorScan": 2, "StructureScan": 3}


class _Transects(Record):
    items: list[dict[str, Any]] = Field([], alias="Items")


class _ComplexItem(Record):
    kind: str = Field(alias="complexItemType")
    version: int
    transects: _Transects = Field(_Transects(), alias="TransectStyleComplexItem")


class _CameraCalc(Record):
    distance_m: FiniteFloat = Field(alias="DistanceToSurface")
    layer_m: FiniteFloat = Field(alias="AdjustedFootprintFrontal")


class _StructureScan(Record):
    camera: _CameraCalc = Field(alias="CameraCalc")
    polygon: list[tuple[FiniteFloat, FiniteFloat]] = Field(min_length=3, max_length=1000)
    layers: int = Field(alias="Layers", ge=1, le=1000)
    entrance_m: FiniteFloat = Field(alias="EntranceAltitude")
    bottom_m: FiniteFloat = Field(alias="ScanBottomAlt")
    top_m: FiniteFloat = Field(alias="StructureHeight")
    from_top: bool = Field(alias="StartFromTop")


def pattern_items(record: dict[str, Any], place: str) -> list[dict[str, Any]]:
    pattern = validate(_ComplexItem, record, place)
    if pattern.kind not in _NEWEST_VERSIONS:
        raise InputError(f"{place}: the pattern {pattern.kind!r:.40} is not one that a multirotor flies")
    if pattern.version > _NEWEST_VERSIONS[pattern.kind]:
        raise InputError(f"{place}: version {pattern.version} of {pattern.kind} is not known")
    if pattern.kind == "StructureScan" and pattern.version == _NEWEST_VERSIONS[pattern.kind]:
        return _round_the_structure(validate(_StructureScan, record, place), place)
    if not pattern.transects.items:
        raise InputError(f"{place}: this {pattern.kind} does not store its waypoints; save it again in QGroundControl")
    return pattern.transects.items


def _round_the_structure(scan: _StructureScan, place: str) -> list[dict[str, Any]]:
    """In at the first corner, once round for each layer, and out the same way."""
    lat, lon = scan.polygon[0]
    frame = LocalFrame(validate(Origin, {"lat": lat, "lon": lon}, place))
    corners = frame.to_metres(np.fliplr(np.array(scan.polygon)))
    if not shapely.LinearRing(corners).is_simple or shapely.LinearRing(corners).is_ccw:
        raise InputError(f"{place}: a structure's outline must run clockwise, and not cross itself")
    edges = np.roll(corners, -1, axis=0) - corners
    normals = edges[:, ::-1] * (-1, 1) / np.maximum(np.linalg.norm(edges, axis=1, keepdims=True), 1e-9)
    before = np.roll(normals, 1, axis=0)
    mitres = (normals + before) / np.maximum(1 + (normals * before).sum(axis=1, keepdims=True), 1e-9)
    ring = frame.to_degrees(corners + scan.camera.distance_m * mitres)[:, ::-1].tolist()
    steps_m = (np.arange(scan.layers) + 0.5) * scan.camera.layer_m
    layers_m = scan.top_m - steps_m if scan.from_top else scan.bottom_m + steps_m
    gate = (*ring[0], scan.entrance_m)
    points = [gate, *((*corner, height_m) for height_m in layers_m.tolist() for corner in (*ring, ring[0])), gate]
    return [{"command": Command.WAYPOINT, "frame": MavFrame.ABOVE_HOME, "params": [0, 0, 0, 0, *at]} for at in points]
