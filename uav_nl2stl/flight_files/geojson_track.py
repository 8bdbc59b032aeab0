"""A flight as a GeoJSON line, with a time for each point."""

import json
from typing import Literal

import numpy as np
from pydantic import Field, FiniteFloat

from uav_nl2stl.arrays import Floats
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.world import World
from uav_schemas.base import Record
from uav_schemas.errors import InputError
from uav_schemas.files import validate


class _TrackLine(Record):
    type: Literal["LineString"]
    coordinates: list[tuple[FiniteFloat, FiniteFloat, FiniteFloat]] = Field(min_length=2)


class _TrackProperties(Record):
    schema_version: Literal[1] = 1
    times_s: list[FiniteFloat]
    altitude_reference: Literal["ground"]
    attribution: str | None = None


class _TrackFeature(Record):
    type: Literal["Feature"] = "Feature"
    geometry: _TrackLine
    properties: _TrackProperties


class _TrackFile(Record):
    type: Literal["FeatureCollection"] = "FeatureCollection"
    features: tuple[_TrackFeature]


def read_track(document: object, source: str, world: World) -> Floats:
    (feature,) = validate(_TrackFile, document, f"{source}: not a flight as `plan --export` writes it").features
    positions, times_s = np.array(feature.geometry.coordinates), feature.properties.times_s
    if len(times_s) != len(positions):
        raise InputError(f"{source}: {len(times_s)} times for {len(positions)} points")
    x, y = LocalFrame.of(world.map).to_metres(positions[:, :2]).T
    return np.column_stack([times_s, x, y, positions[:, 2] + world.ground_m(x, y)])


def track_text(trajectory: Floats, world: World) -> str:
    heights_m = trajectory[:, 3] - world.ground_m(trajectory[:, 1], trajectory[:, 2])
    positions = np.column_stack([LocalFrame.of(world.map).to_degrees(trajectory[:, 1:3]), heights_m])
    feature = _TrackFeature(
        geometry=_TrackLine(type="LineString", coordinates=positions.tolist()),
        properties=_TrackProperties(
            times_s=trajectory[:, 0].tolist(), altitude_reference="ground", attribution=world.map.attribution
        ),
    )
    return json.dumps(_TrackFile(features=(feature,)).model_dump(exclude_none=True)) + "\n"
