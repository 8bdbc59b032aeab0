"""UAS geographical zones, in EUROCAE's formats ED-269 and ED-318, as no-fly zones."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import shapely
from pydantic import AliasChoices, BeforeValidator, Field, FiniteFloat

from uav_nl2stl.geo.features import Tally
from uav_nl2stl.geo.footprints import circle, covering_footprints, repaired
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.geo.geojson import GeoFeature, to_geometry
from uav_nl2stl.geo.places import UNLIMITED_M
from uav_schemas.base import Record
from uav_schemas.errors import InputError
from uav_schemas.files import parse_json, read_text, validate
from uav_schemas.units import SI_PER_UNIT
from uav_schemas.world import Entity, Kind

_InCapitals = BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value)
_Reference = Annotated[Literal["AGL", "AMSL", "WGS84"] | None, _InCapitals]


def _either(ed318: str, ed269: str) -> Any:
    return Field(None, validation_alias=AliasChoices(ed318, ed269))


class _Layer(Record):
    """Vertical limits. One that is absent does not limit."""

    unit: Annotated[Literal["M", "FT"] | None, _InCapitals] = _either("uom", "uomDimensions")
    lower: FiniteFloat | None = _either("lower", "lowerLimit")
    upper: FiniteFloat | None = _either("upper", "upperLimit")
    lower_reference: _Reference = _either("lowerReference", "lowerVerticalReference")
    upper_reference: _Reference = _either("upperReference", "upperVerticalReference")


class _Circle(Record):
    radius: float = Field(gt=0, le=1e6)


class _Text(Record):
    text: str | None = None
    lang: str = ""


class _Zone(Record):
    identifier: str | int | None = None
    name: str | list[_Text] | None = None
    restriction: Annotated[str | None, _InCapitals] = _either("restriction", "type")
    periods: list[dict[str, Any]] | None = _either("limitedApplicability", "applicability")

    @property
    def names(self) -> tuple[str, ...]:
        texts = self.name if isinstance(self.name, list) else [_Text(text=self.name)]
        english_first = [text.text for text in sorted(texts, key=lambda text: not text.lang.startswith("en"))]
        return tuple(dict.fromkeys(str(name) for name in (*english_first, self.identifier) if name))


class _Ed269Volume(_Layer):
    projection: dict[str, Any] = Field(alias="horizontalProjection")


class _Ed269Geometry(Record):
    geometry: list[_Ed269Volume] = Field(min_length=1)


@dataclass(frozen=True)
class _Volume:
    outline: Any
    """In degrees; the centre, for a circle."""
    radius_m: float | None
    layer: _Layer


def read_geozones(
    path: Path, frame: LocalFrame, area: Any, ground_elevation_m: float | None, tally: Tally
) -> list[Entity]:
    """The parts of the file's zones that lie in `area`, a rectangle in metres. Ids may repeat."""
    document = parse_json(read_text(path), str(path))
    records = document.get("features", document.get("UASZoneList")) if isinstance(document, dict) else document
    if not isinstance(records, list):
        raise InputError(f"{path}: not an ED-269 or ED-318 file: it has no list of features or UASZoneList")
    # Far from the origin the projection folds over, so outlines are cut to the neighbourhood while still in degrees.
    vicinity = shapely.transform(area.buffer(1_000), frame.to_degrees).envelope
    entities = []
    for number, record in enumerate(records, start=1):
        zone, volumes = _parse(record, f"{path}, zone {number}")
        label = str(zone.identifier or number)
        outlines = [_in_metres(volume, frame, vicinity).intersection(area) for volume in volumes]
        if zone.restriction == "NO_RESTRICTION":
            tally.skipped["zones with no restriction"].append(label)
            continue
        if all(outline.is_empty for outline in outlines):
            tally.skipped["zones outside the map"].append(label)
            continue
        if any(period.get("permanent") != "YES" for period in zone.periods or ()):
            tally.assumed["zones with dates or hours, taken as always active"].append(label)
        if zone.restriction != "PROHIBITED":
            tally.assumed["zones open on conditions or by authorisation, taken as forbidden"].append(label)
        if any(
            volume.radius_m and isinstance(volume.layer, _Ed269Volume) and volume.layer.unit == "FT"
            for volume in volumes
        ):
            tally.assumed["circles with limits in feet, whose radius is taken in metres (the larger reading)"].append(
                label
            )
        for volume, outline in zip(volumes, outlines, strict=True):
            if outline.is_empty:
                continue
            z = _heights(volume.layer, ground_elevation_m, f"{path}, zone {label}")
            if z[1] <= 0:
                tally.skipped["zones that end below the ground"].append(label)
                continue
            zone_id = "geozone_" + re.sub(r"[^A-Za-z0-9]+", "_", label)[:100]
            entities += [
                Entity(id=zone_id, kind=Kind.NO_FLY_ZONE, names=zone.names, footprint=footprint, z=z)
                for footprint in covering_footprints(outline)
            ]
    return entities


def _parse(record: object, place: str) -> tuple[_Zone, list[_Volume]]:
    if isinstance(record, dict) and record.get("type") == "Feature":
        feature = validate(GeoFeature, record, place)
        zone = validate(_Zone, feature.properties or {}, place)
        return zone, list(_ed318_volumes(feature.geometry, None, place))
    volumes = validate(_Ed269Geometry, record, place).geometry
    return validate(_Zone, record, place), [_ed269_volume(volume, place) for volume in volumes]


def _ed269_volume(volume: _Ed269Volume, place: str) -> _Volume:
    if volume.projection.get("type") != "Circle":
        return _Volume(to_geometry(volume.projection, place), None, volume)
    centre = to_geometry({"type": "Point", "coordinates": volume.projection.get("center")}, place)
    # Programs differ on whether uomDimensions applies to the radius. Metres is the reading that forbids more.
    return _Volume(centre, validate(_Circle, volume.projection, place).radius, volume)


def _ed318_volumes(geometry: object, outer_layer: object, place: str) -> Iterator[_Volume]:
    if not isinstance(geometry, dict):
        raise InputError(f"{place}: has no geometry")
    layer = geometry.get("layer") or outer_layer
    if isinstance(members := geometry.get("geometries"), list):
        for member in members:
            yield from _ed318_volumes(member, layer, place)
        return
    outline = to_geometry(geometry, place)
    radius_m = None if outline.area else validate(_Circle, geometry.get("extent") or {}, f"{place}, extent").radius
    yield _Volume(outline, radius_m, validate(_Layer, layer or {}, f"{place}, layer"))


def _in_metres(volume: _Volume, frame: LocalFrame, vicinity: Any) -> Any:
    if volume.radius_m is not None:
        return circle(frame.project(volume.outline), volume.radius_m)
    return repaired(frame.project(volume.outline.intersection(vicinity)))


def _metres(layer: _Layer, place: str) -> float:
    if layer.unit is None:
        raise InputError(f"{place}: does not say whether it is measured in metres or feet")
    return SI_PER_UNIT["length"][layer.unit.lower()]


def _heights(layer: _Layer, ground_elevation_m: float | None, place: str) -> tuple[float, float]:
    def above_ground(limit: float, reference: str | None) -> float:
        height_m = limit * _metres(layer, place)
        if reference == "AGL":
            return height_m
        if reference != "AMSL":
            base = "the WGS 84 ellipsoid" if reference else "an unstated level"
            raise InputError(f"{place}: a limit is measured from {base}; restate it as AGL or AMSL")
        if ground_elevation_m is None:
            raise InputError(f"{place}: a limit is above sea level (AMSL); give the ground's with --ground-elevation")
        return height_m - ground_elevation_m

    low = 0.0 if layer.lower is None else above_ground(layer.lower, layer.lower_reference)
    high = UNLIMITED_M if layer.upper is None else above_ground(layer.upper, layer.upper_reference)
    if low >= high:
        raise InputError(f"{place}: its lower limit is not below its upper limit")
    return min(max(low, 0.0), UNLIMITED_M - 1), min(high, UNLIMITED_M)
