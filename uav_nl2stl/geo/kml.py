"""The placemarks of a KML or KMZ file, as GeoJSON features."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from uav_schemas.errors import InputError
from uav_schemas.limits import MAX_FILE_BYTES

SUFFIXES = (".kml", ".kmz")
_REFERENCES = {"relativeToGround": "AGL", "absolute": "AMSL"}
_SCHEMA_LOCATION = re.compile(rb'\sxsi:schemaLocation="[^"<]*"')
"""ArcGIS writes it without declaring its prefix, which Google Earth lets pass."""


def read_placemarks(path: Path) -> list[dict[str, Any]]:
    """`ExtendedData` become properties. A shape that is extruded from the ground has its top as `extruded_to`."""
    documents = _documents(path)
    features = []
    for text in documents.values():
        try:
            root = ElementTree.fromstring(_SCHEMA_LOCATION.sub(b"", text.lstrip()))
        except (ElementTree.ParseError, ValueError, LookupError) as error:
            raise InputError(f"{path}: not valid KML ({error})") from None
        if root.tag.rpartition("}")[2] not in ("kml", "Document", "Folder", "Placemark"):
            raise InputError(f"{path}: XML of another kind than KML")
        for link in root.iterfind(".//{*}NetworkLink//{*}href"):
            if (link.text or "").strip().removeprefix("./") not in documents:
                raise InputError(f"{path}: links to data that it does not hold; download {(link.text or '')[:100]}")
        features += [
            _feature(placemark, f"{path}, placemark {number}")
            for number, placemark in enumerate(root.iterfind(".//{*}Placemark"), start=1)
        ]
    if not features:
        raise InputError(f"{path}: holds no placemarks")
    return features


def _documents(path: Path) -> dict[str, bytes]:
    too_large = InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
    if path.suffix.lower() == ".kml":
        if path.stat().st_size > MAX_FILE_BYTES:
            raise too_large
        return {path.name: path.read_bytes()}
    try:
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if member.filename.lower().endswith(".kml")]
            if sum(member.file_size for member in members) > MAX_FILE_BYTES:
                raise too_large
            return {m.filename: archive.read(m) for m in members if not m.filename.startswith("__MACOSX/")}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{path}: not a readable KMZ archive ({error})") from None


def _feature(placemark: Element, place: str) -> dict[str, Any]:
    properties = {data.get("name", ""): data.text for data in placemark.iterfind(".//{*}SimpleData")}
    properties |= {data.get("name", ""): data.findtext("{*}value") for data in placemark.iterfind(".//{*}Data")}
    if name := (placemark.findtext("{*}name") or "").strip():
        properties["name"] = name
    shapes = list(_shapes(placemark, place))
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": "GeometryCollection", "geometries": shapes} if shapes else None,
        "when": placemark.find("{*}TimeSpan") is not None,
    }


def _shapes(placemark: Element, place: str) -> Iterator[dict[str, Any]]:
    for point in placemark.iterfind(".//{*}Point"):
        yield from ({"type": "Point", "coordinates": position[:2]} for position in _positions(point, place)[:1])
    rings = [*placemark.iterfind("{*}LinearRing"), *placemark.iterfind(".//{*}MultiGeometry/{*}LinearRing")]
    for line in (*placemark.iterfind(".//{*}LineString"), *rings):
        positions = [position[:2] for position in _positions(line, place)]
        is_closed = len(positions) > 3 and (line in rings or positions[0] == positions[-1])
        yield {"type": "Polygon" if is_closed else "LineString", "coordinates": [positions] if is_closed else positions}
    for polygon in placemark.iterfind(".//{*}Polygon"):
        outer = [position for ring in polygon.iterfind("{*}outerBoundaryIs/*") for position in _positions(ring, place)]
        holes = [_positions(ring, place) for ring in polygon.iterfind("{*}innerBoundaryIs/{*}LinearRing")]
        shape: dict[str, Any] = {"type": "Polygon", "coordinates": [[p[:2] for p in ring] for ring in (outer, *holes)]}
        reference = _REFERENCES.get((polygon.findtext("{*}altitudeMode") or "").strip())
        top_m = max((position[2] for position in outer if len(position) > 2), default=0.0)
        if reference and top_m > 0 and (polygon.findtext("{*}extrude") or "").strip() in ("1", "true"):
            shape["extruded_to"] = (top_m, reference)
        yield shape


def _positions(shape: Element, place: str) -> list[list[float]]:
    # The standard allows no space after a comma, but Google Earth does.
    tuples = re.sub(r"\s*,\s*", ",", shape.findtext("{*}coordinates") or "").split()
    try:
        positions = [[float(number) for number in text.strip(",").split(",")] for text in tuples]
    except ValueError as error:
        raise InputError(f"{place}: a coordinate is not a number ({error})") from None
    if any(len(position) not in (2, 3) for position in positions):
        raise InputError(f"{place}: each position must be longitude,latitude or longitude,latitude,altitude")
    return positions
