"""GeoJSON as it is published: one document or a feature to a line, in any coordinate system that it names."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry import shape

from uav_nl2stl.geo import kml
from uav_nl2stl.geo.file_kinds import check_kind
from uav_nl2stl.geo.footprints import repaired
from uav_nl2stl.geo.frame import in_degree_range
from uav_schemas.errors import InputError, MissingExtraError
from uav_schemas.files import parse_json, read_text

SUFFIXES = (".geojson", ".json", ".geojsonl", ".geojsons", ".geojsonseq", ".ndjson", ".jsonl")
_ONE_PER_LINE = re.compile(r"[\s\x1e]*\{[^\n]*\}[ \t]*\n[\s\x1e]*\{")
_LIST_KEYS = ("features", "uaszonelist", "uaszones", "geozones", "zones")
_SHAPES = ("Polygon", "MultiPolygon", "GeometryCollection")


@dataclass(frozen=True)
class FeatureFile:
    records: list[dict[str, Any]]
    header: dict[str, Any]
    to_degrees: Callable[[Any], Any] | None = None

    def geometry(self, geometry: object, place: str) -> Any:
        """A GeoJSON geometry as a valid flat one, in WGS 84 degrees."""
        try:
            with np.errstate(invalid="ignore"):  # NaN is refused below
                outline = shapely.force_2d(shape(geometry))
        except (ValueError, TypeError, KeyError, IndexError, AttributeError, shapely.errors.ShapelyError) as error:
            raise InputError(f"{place}: not a GeoJSON geometry ({error})") from None
        if outline.is_empty:
            raise InputError(f"{place}: the geometry has no coordinates")
        if self.to_degrees:
            outline = shapely.transform(outline, self.to_degrees)
        if not in_degree_range(shapely.get_coordinates(outline)):
            raise InputError(
                f"{place}: coordinates must be longitude and latitude in degrees (WGS 84), "
                "or in the system that the file names under `crs`"
            )
        return repaired(outline)


def read_features(path: Path) -> FeatureFile:
    """The records of a GeoJSON, ED-269, KML or KMZ file."""
    is_kml = path.suffix.lower() in kml.SUFFIXES
    check_kind(path, is_text=not is_kml)
    if is_kml:
        return FeatureFile(kml.read_placemarks(path), {})
    text = read_text(path)
    if text.lstrip().startswith("<"):
        raise InputError(f"{path}: this is XML, not JSON; KML must end in .kml, and OpenStreetMap's XML in .osm")
    if _ONE_PER_LINE.match(text):
        lines = enumerate(text.replace("\x1e", "").split("\n"), start=1)
        document: Any = [parse_json(line, f"{path}, line {number}") for number, line in lines if line.strip()]
    else:
        document = parse_json(text, str(path))
    header = document if isinstance(document, dict) else {}
    _check_header(header, path)
    return FeatureFile(_records(document, path), header, _to_degrees(header.get("crs"), path))


def _check_header(header: dict[str, Any], path: Path) -> None:
    properties = header.get("properties")
    if header.get("exceededTransferLimit") or (
        isinstance(properties, dict) and properties.get("exceededTransferLimit")
    ):
        raise InputError(f"{path}: the server cut the list short (exceededTransferLimit); download a smaller area")
    matched, returned = header.get("numberMatched"), header.get("numberReturned")
    if isinstance(matched, int) and isinstance(returned, int) and returned < matched:
        raise InputError(f"{path}: the server sent {returned} of {matched} features; download a smaller area")
    for key, description in (
        ("error", "a server's error message, not the data"),
        ("elements", "Overpass JSON; download it as XML, or export it as GeoJSON"),
        ("geometryType", "Esri JSON; download it with f=geojson"),
        ("arcs", "TopoJSON; export it as GeoJSON"),
        ("CityObjects", "CityJSON; export its footprints as GeoJSON"),
        ("entities", "a map that is already imported"),
        ("fileType", "a flight plan"),
    ):
        if header.get(key):
            raise InputError(f"{path}: this is {description}")


def _records(document: object, path: Path) -> list[dict[str, Any]]:
    if isinstance(document, list):
        return [record for item in document for record in _records(item, path)]
    if isinstance(document, dict):
        if "geometry" in document or document.get("type") == "Feature":
            return [document]
        if document.get("type") in _SHAPES:
            return [{"type": "Feature", "geometry": document}]
        lists = [value for key, value in document.items() if key.lower() in _LIST_KEYS]
        if lists:
            return _records(lists, path)
    raise InputError(f"{path}: not GeoJSON, ED-269 or ED-318: expected a list of features, each with a geometry")


def _to_degrees(crs: object, path: Path) -> Callable[[Any], Any] | None:
    """GeoJSON's first edition names a system under `crs`, and still has x before y."""
    if not crs:
        return None
    try:
        from pyproj import CRS, Transformer
        from pyproj.exceptions import ProjError
    except ImportError:
        raise MissingExtraError("Working in latitude and longitude", "geo") from None
    properties = crs.get("properties") if isinstance(crs, dict) else None
    name = properties.get("name") or properties.get("code") if isinstance(properties, dict) else crs
    try:
        if not re.fullmatch(r"[\w:./]+", str(name)):
            raise ProjError("not a name")
        transformer = Transformer.from_crs(CRS.from_user_input(name).to_2d(), "EPSG:4326", always_xy=True)
    except ProjError:
        raise InputError(f"{path}: its coordinate system, {str(name)[:100]}, is not known") from None
    return lambda points: np.column_stack(transformer.transform(*points.T))


def z_range(geometry: dict[str, Any]) -> tuple[float, float] | None:
    """The least and the greatest third coordinate of a geometry that has them."""
    first = geometry.get("coordinates")
    while isinstance(first, list) and first and isinstance(first[0], list):
        first = first[0]
    if not isinstance(first, list) or len(first) < 3:
        return None
    z = shapely.get_coordinates(shape(geometry), include_z=True)[:, 2]
    return float(z.min()), float(z.max())


def properties_of(record: dict[str, Any]) -> dict[str, Any]:
    """With keys in small letters. Exports of OpenStreetMap nest their tags, Overture its names, and others anything."""
    properties = record.get("properties")
    flat = dict(properties) if isinstance(properties, dict) else {}
    if isinstance(tags := flat.pop("tags", None), dict):
        flat |= tags
    if isinstance(flat.get("names"), dict):
        flat["name"] = flat.pop("names").get("primary")
    if isinstance(flat.get("other_tags"), str):  # as ogr2ogr writes them
        flat |= dict(re.findall(r'"([^"]+)"=>"([^"]*)"', flat.pop("other_tags")))
    nested = {key: value for group in flat.values() if isinstance(group, dict) for key, value in group.items()}
    flat = {key: value for key, value in nested.items() if isinstance(value, int | float | str)} | flat
    for key, group in flat.items():
        if isinstance(group, dict) and "value" in group:  # a quantity with its unit
            flat[key] = f"{group['value']} {group.get('unit') or group.get('uom') or ''}"
    return {key.strip().lower(): value for key, value in flat.items()}


def as_tags(properties: dict[str, Any]) -> dict[str, str]:
    return {key: text for key, value in properties.items() if (text := _text(value))}


def _text(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case list():
            return ";".join(map(_text, value))
        case str() | int() | float():
            return str(value).strip() if value == value else ""  # pandas writes NaN for null
    return ""
