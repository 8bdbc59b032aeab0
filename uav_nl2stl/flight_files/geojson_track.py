"""A flight as a GeoJSON line, with a time for each point."""

import json
from typing import Literal

import numpy as np
from pydantic import Field, FiniteFloat

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.record import Reading
from uav_nl2stl.geo.frame import LocalFrame
from uav_schemas.base import Record
from uav_schemas.errors import InputError
from uav_schemas.files import validate
from uav_schemas.world import WorldMap


class _Line(Record):
    type: Literal["LineString"]
    coordinates: list[tuple[FiniteFloat, FiniteFloat, FiniteFloat]] = Field(min_length=2)


class _Properties(Record):
    schema_version: Literal[1] = 1
    times_s: list[FiniteFloat]
    altitude_reference: Literal["ground"]
    attribution: str | None = None


class _Feature(Record):
    type: Literal["Feature"] = "Feature"
    geometry: _Line
    properties: _Properties


class _Track(Record):
    type: Literal["FeatureCollection"] = "FeatureCollection"
    features: tuple[_Feature]


def read_track(document: object, source: str, world_map: WorldMap) -> Reading:
    (feature,) = validate(_Track, document, f"{source}: not a flight as `plan --export` writes it").features
    positions, times_s = np.array(feature.geometry.coordinates), feature.properties.times_s
    if len(times_s) != len(positions):
        raise InputError(f"{source}: {len(times_s)} times for {len(positions)} points")
    return Reading(np.column_stack([times_s, LocalFrame.of(world_map).to_metres(positions[:, :2]), positions[:, 2]]))


def track_text(trajectory: Floats, world_map: WorldMap) -> str:
    positions = np.column_stack([LocalFrame.of(world_map).to_degrees(trajectory[:, 1:3]), trajectory[:, 3]])
    feature = _Feature(
        geometry=_Line(type="LineString", coordinates=positions.tolist()),
        properties=_Properties(
            times_s=trajectory[:, 0].tolist(), altitude_reference="ground", attribution=world_map.attribution
        ),
    )
    return json.dumps(_Track(features=(feature,)).model_dump(exclude_none=True)) + "\n"
