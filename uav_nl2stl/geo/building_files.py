"""GeoJSON as a map's source. Its properties are OpenStreetMap's tags, or whatever its publisher chose."""

import re
from pathlib import Path
from typing import Any

import shapely

from uav_nl2stl.geo import tags as osm
from uav_nl2stl.geo.features import Feature, Source, Tally, Tracker
from uav_nl2stl.geo.foreign_heights import OPEN_GROUND, size_role, with_foreign_size
from uav_nl2stl.geo.geojson import as_tags, properties_of, read_features, z_range
from uav_nl2stl.geo.lengths import METRES_PER_UNIT, length_m
from uav_nl2stl.geo.osm import ATTRIBUTION, is_wanted
from uav_nl2stl.geo.structures import HEIGHT_KEYS, LEVEL_KEYS, height_m, structure_of
from uav_nl2stl.geo.zone_records import is_zone
from uav_schemas.errors import InputError

_LABEL = re.compile(r"@?id|fid|.*name.*|title|desc.*|category|address|addr:.*|(stroke|fill|marker).*|style.*|colou?r")
_LAND_USES = ("landuse", "power", "railway", "man_made", "barrier", "public_transport")


def read_buildings(path: Path, height_key: str | None, default_m: float, tally: Tally, track: Tracker) -> Source:
    """`height_key` names the property that holds the height, with its unit after a colon if that is not metres."""
    file = read_features(path)
    key, _, unit = (height_key or "").lower().rpartition(":")
    key, unit_m = (key, METRES_PER_UNIT[unit]) if key and unit in METRES_PER_UNIT else ((height_key or "").lower(), 1.0)
    features, keys_seen = [], set[str]()
    for number, record in enumerate(track(file.records, "Reading"), start=1):
        ref, properties = str(number), properties_of(record)
        if is_zone(record):
            raise InputError(f"{path}: holds geographical zones; give it after --zones")
        if not record.get("geometry"):
            tally.skip("features with no geometry", ref, is_hazard=True)
            continue
        geometry = file.geometry(record["geometry"], f"{path}, feature {number}")
        keys_seen.update(properties)
        tags = as_tags(properties)
        if key in tags and (metres := length_m(tags[key], unit_m)):
            tags = {name: text for name, text in tags.items() if name not in HEIGHT_KEYS} | {"height": str(metres)}
        else:
            tags = with_foreign_size(tags, bool(geometry.area), z_range(record["geometry"]), default_m, ref, tally)
        if explained := _explained(tags, properties, geometry, ref, tally):
            features.append(Feature(ref, explained, geometry))
    if key and key not in keys_seen:
        raise InputError(f"{path}: no feature has the property {key!r}; it has {_listed(keys_seen)}")
    if file.records and not features:
        raise InputError(f"{path}: no feature has a property that says what it is, such as building, height or name")
    solids = [feature for feature in features if "building" in feature.tags]
    if solids and keys_seen and not any(height_m(solid.tags) for solid in solids):
        tally.warnings.append(f"no building has a height; if it is one of {_listed(keys_seen)}, give --height-key")
    credit = file.header.get("attribution") or file.header.get("copyright")
    is_osm = "openstreetmap" in str(file.header.get("copyright")).lower()
    return Source(features, ATTRIBUTION if is_osm else credit if isinstance(credit, str) else None)


def _listed(keys: set[str]) -> str:
    return ", ".join(sorted(key[:30] for key in keys)[:15])


def _explained(
    tags: dict[str, str], properties: dict[str, Any], geometry: Any, ref: str, tally: Tally
) -> dict[str, str] | None:
    """The tags, with the kind of thing added where they leave it open. An unexplained outline is a building."""
    structure = structure_of(tags)
    if osm.stated_kind(tags) or (structure and (structure.category or "building" in tags or not geometry.area)):
        return tags
    if geometry.area:
        # A table of OpenStreetMap's tags has a column `building`, which is empty for all else.
        has_size = any(key in HEIGHT_KEYS or key in LEVEL_KEYS or size_role(key) for key in properties)
        may_be_built = "building" not in properties and not any(key in tags for key in OPEN_GROUND)
        is_explained = bool(osm.category({**tags, "category": ""})) or any(key in tags for key in _LAND_USES)
        is_labelled = bool(osm.names(tags)) and all(_LABEL.fullmatch(key) for key in tags)
        if height_m(tags) or (has_size and may_be_built):
            return tags | {"building": "yes"}
        if not (is_explained or is_labelled or any(key in tags for key in OPEN_GROUND)):
            if tags:
                tally.assume("outlines that do not say what they are, taken as buildings", ref)
            return tags | {"building": "yes"}
        if is_labelled and "category" not in tags:
            tally.assume("outlines with only a name, taken as open ground; give a height to make one solid", ref)
    if is_wanted(tags):
        return tags
    if osm.names(tags) and (geometry.area or isinstance(geometry, shapely.Point)):
        return tags | {"kind": "zone" if geometry.area else "point"}
    # Without OpenStreetMap's tags to say otherwise, a point or a line could be a mast or a wire.
    if osm.category(tags) or any(key in tags for key in (*OPEN_GROUND, *_LAND_USES)):
        tally.skip("features that are neither solids nor named places", ref)
    else:
        tally.skip("points and lines that do not say what they are", ref, is_hazard=True)
    return None
