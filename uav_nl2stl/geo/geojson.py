"""GeoJSON files whose properties are OpenStreetMap's tags, or the map's own `kind` and `category`."""

from pathlib import Path
from typing import Any

import shapely
from shapely.geometry import shape

from uav_nl2stl.geo.features import Feature, Source, Tally
from uav_nl2stl.geo.footprints import repaired
from uav_nl2stl.geo.frame import in_degree_range
from uav_nl2stl.geo.osm import ATTRIBUTION
from uav_nl2stl.geo.tags import is_wanted, names, solid_kind, stated_kind
from uav_schemas.base import Record
from uav_schemas.errors import InputError
from uav_schemas.files import parse_json, read_text, validate

_HEIGHT_KEYS = {"height", "building:height", "building:levels", "levels"}


class GeoFeature(Record):
    geometry: dict[str, Any] | None
    properties: dict[str, Any] | None = None


class _Collection(Record):
    features: list[GeoFeature]
    attribution: str | None = None
    copyright: str | None = None


def to_geometry(geometry: dict[str, Any], place: str) -> Any:
    """A GeoJSON geometry as a valid flat one."""
    try:
        outline = shapely.force_2d(shape(geometry))
    except (ValueError, TypeError, KeyError, IndexError, AttributeError, shapely.errors.ShapelyError) as error:
        raise InputError(f"{place}: not a GeoJSON geometry ({error})") from None
    if outline.is_empty:
        raise InputError(f"{place}: the geometry has no coordinates")
    if not in_degree_range(shapely.get_coordinates(outline)):
        raise InputError(f"{place}: coordinates must be longitude and latitude in degrees (WGS 84)")
    return repaired(outline)


def read_geojson(path: Path, tally: Tally) -> Source:
    document = parse_json(read_text(path), str(path))
    if not isinstance(document, dict) or document.get("type") not in ("FeatureCollection", "Feature"):
        raise InputError(f"{path}: not a GeoJSON FeatureCollection; a file of geographical zones goes after --zones")
    collection = validate(_Collection, document if "features" in document else {"features": [document]}, str(path))
    features = []
    for number, feature in enumerate(collection.features, start=1):
        properties = feature.properties or {}
        if "zoneAuthority" in properties or "layer" in (feature.geometry or {}):
            raise InputError(f"{path}: holds geographical zones (ED-318); give it after --zones")
        if feature.geometry is None:
            tally.skipped["features with no geometry"].append(str(number))
            continue
        geometry = to_geometry(feature.geometry, f"{path}, feature {number}")
        tags = _tags(properties)
        if geometry.area and (_HEIGHT_KEYS & set(tags) or not tags) and not (stated_kind(tags) or solid_kind(tags)):
            tags["building"] = "yes"
        if not is_wanted(tags, is_point=geometry.area == 0):
            if not names(tags) or (geometry.length and not geometry.area):
                tally.skipped["features that are neither solids nor named places"].append(str(number))
                continue
            tags["kind"] = "zone"
        features.append(Feature(str(number), tags, geometry))
    if collection.features and not features:
        raise InputError(f"{path}: no feature has a property that says what it is, such as building, height or name")
    from_osm = "openstreetmap" in (collection.copyright or "").lower()
    return Source(features, attribution=ATTRIBUTION if from_osm else collection.attribution or collection.copyright)


def _tags(properties: dict[str, Any]) -> dict[str, str]:
    nested = properties.get("tags")
    flat = properties | nested if isinstance(nested, dict) else properties
    return {key.strip().lower(): text for key, value in flat.items() if (text := _text(value))}


def _text(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case list():
            return ";".join(map(_text, value))
        case str() | int() | float():
            return str(value).strip()
    return ""
