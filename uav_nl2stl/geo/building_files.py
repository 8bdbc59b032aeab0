"""GeoJSON as a map's source. Its properties are OpenStreetMap's tags, or whatever its publisher chose."""

import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import shapely

from uav_nl2stl.geo import tags as osm
from uav_nl2stl.geo.features import Feature, Source, Tally, Tracker
from uav_nl2stl.geo.geojson import as_tags, properties_of, read_features, z_range
from uav_nl2stl.geo.lengths import FOOT_M, METRES_PER_UNIT, length_m
from uav_nl2stl.geo.osm import ATTRIBUTION, is_wanted
from uav_nl2stl.geo.structures import HEIGHT_KEYS, LEVEL_KEYS, TALLEST_M, height_m, structure_of
from uav_nl2stl.geo.zone_records import is_zone
from uav_schemas.errors import InputError

_HEIGHT = re.compile(
    r"height|hgt|hght|hauteur|h(oe|ö|o)he|hoogte|altura|altezza|korkeus|wysoko|vyska|高|(^|_)(ht?|agl)(_|$)"
)
_LEVELS = re.compile(r"floors|flrs|stor(ie|ey)s|levels|etages|geschoss|plantas|kerro|bouwlagen|num_?floor")
_ELEVATION = re.compile(r"elev|altitud|(^|_)z(_|$)|^z(min|max)|h_(dak|maaiveld)|amsl|_msl")
_FOOT = re.compile(r"(^|_)(ft|feet)(_|$)|heightft|^height_?roof$")  # the last is New York's
_OF_THE_FOOT = re.compile(r"ground|gnd|grd|base|(^|_)sol|maaiveld|^z_?min|^min_?z|min_?elev")
_NOT_THE_TOP = re.compile(r":|^maxheight$|^min_height$|source|date|accura|confid|precision|under|_id$")
_LABEL = re.compile(r"@?id|fid|.*name.*|title|desc.*|category|address|addr:.*|(stroke|fill|marker).*|style.*|colou?r")
_OPEN_GROUND = ("leisure", "natural", "place", "highway", "aeroway", "boundary", "waterway")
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
        elif not any(length_m(tags.get(name)) for name in HEIGHT_KEYS):
            is_open = not geometry.area or osm.category(tags) or any(key in tags for key in _OPEN_GROUND)
            may_be_built = osm.says(tags, "building") or not is_open
            tags |= _foreign_height(_z_tags(record["geometry"]) | tags, may_be_built, default_m, ref, tally)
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


@lru_cache(maxsize=4096)
def _role(key: str) -> str | None:
    """What a property that is not OpenStreetMap's tells of a building's size."""
    if key in HEIGHT_KEYS or key in LEVEL_KEYS or _NOT_THE_TOP.search(key):
        return None
    key = re.sub(r"\W+", "_", key)
    if _ELEVATION.search(key) or (_HEIGHT.search(key) and _OF_THE_FOOT.search(key) and "above" not in key):
        return "foot" if _OF_THE_FOOT.search(key) and "above" not in key else "top"
    return "levels" if _LEVELS.search(key) else "height" if _HEIGHT.search(key) else None


def _z_tags(geometry: dict[str, Any]) -> dict[str, str]:
    low, high = z_range(geometry) or (0.0, 0.0)
    return {"z_max": f"{high:.2f}"} | ({"z_min": f"{low:.2f}"} if low < high else {}) if high > 0 else {}


def _foreign_height(
    tags: dict[str, str], may_be_built: bool, default_m: float, ref: str, tally: Tally
) -> dict[str, str]:
    """The tags that say what the publisher's own properties do. Metres are the taller reading of a number."""
    found: dict[str | None, list[tuple[float, str]]] = {}
    for key, text in tags.items():
        if role := _role(key):
            unit_m = FOOT_M if _FOOT.search(re.sub(r"\W+", "_", key)) else 0.01 if key.endswith("cm") else 1.0
            if value := length_m(text, unit_m):
                found.setdefault(role, []).append((value, key))
            elif role == "foot" and re.fullmatch(r"0(\.0*)?|-\d{1,3}(\.\d*)?", text):  # ground at or below the sea
                found.setdefault(role, []).append((float(text) * unit_m, key))
    derived = {"building:levels": str(max(found["levels"])[0])} if "levels" in found else {}
    if "height" in found:
        top_m, key = max(found["height"])
        unit = "feet" if _FOOT.search(re.sub(r"\W+", "_", key)) else "metres unless it says otherwise"
        tally.assume(f"heights read from the property {key[:40]}, in {unit}", ref)
    else:
        # Elevations may be those of the ground alone, so they can raise the guess and never lower it.
        top_m = (
            max(found["top"])[0] - min(found.get("foot", [(0.0, "")]))[0] if "top" in found and may_be_built else 0.0
        )
        if derived or top_m <= default_m:
            return derived
        doubt = "less that of the ground" if "foot" in found else "though it may count from sea level"
        tally.assume(f"heights taken from the elevation {max(found['top'])[1][:40]}, {doubt}", ref)
    return derived | {"height": str(min(top_m, TALLEST_M))}


def _explained(
    tags: dict[str, str], properties: dict[str, Any], geometry: Any, ref: str, tally: Tally
) -> dict[str, str] | None:
    """The tags, with the kind of thing added where they leave it open. An unexplained outline is a building."""
    structure = structure_of(tags)
    if osm.stated_kind(tags) or (structure and (structure.category or "building" in tags or not geometry.area)):
        return tags
    if geometry.area:
        # A table of OpenStreetMap's tags has a column `building`, which is empty for all else.
        has_size = any(key in HEIGHT_KEYS or key in LEVEL_KEYS or _role(key) for key in properties)
        may_be_built = "building" not in properties and not any(key in tags for key in _OPEN_GROUND)
        is_explained = bool(osm.category({**tags, "category": ""})) or any(key in tags for key in _LAND_USES)
        is_labelled = bool(osm.names(tags)) and all(_LABEL.fullmatch(key) for key in tags)
        if height_m(tags) or (has_size and may_be_built):
            return tags | {"building": "yes"}
        if not (is_explained or is_labelled or any(key in tags for key in _OPEN_GROUND)):
            if tags:
                tally.assume("outlines that do not say what they are, taken as buildings", ref)
            return tags | {"building": "yes"}
        if is_labelled and "category" not in tags:
            tally.assume("outlines with only a name, taken as open ground; give a height to make one solid", ref)
    if is_wanted(tags):
        return tags
    if osm.names(tags) and (geometry.area or isinstance(geometry, shapely.Point)):
        return tags | {"kind": "zone" if geometry.area else "point"}
    tally.skip("features that are neither solids nor named places", ref)
    return None
