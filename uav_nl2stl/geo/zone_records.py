"""One zone of an ED-269, ED-318, FAA, plain GeoJSON or KML file, whatever its publisher made of the format."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import shapely

from uav_nl2stl.geo.geojson import FeatureFile
from uav_nl2stl.geo.lengths import METRES_PER_UNIT, length_m
from uav_nl2stl.geo.tags import one_line
from uav_nl2stl.geo.zone_limits import VerticalLimit, ZoneLayer, is_ceiling_grid, layer_of, plain_keys
from uav_schemas.errors import InputError

_MAX_RADIUS_M = 1e6
_ZONE_KEYS = {"zoneauthority", "upperlimit", "upperval", "upperreference", "upperlimitaltitude", "apt1faaid", "mapeff"}
_ZONE_KEYS |= {"upperceiling"}  # openAIP
_RESTRICTIONS = ("PROHIBITED", "REQ_AUTHORISATION", "REQ_AUTHORIZATION", "CONDITIONAL", "NO_RESTRICTION", "USPACE")
_TIME_KEYS = ("limitedapplicability", "applicability", "starttime", "endtime", "timesofuse")
_RADIUS_UNIT_KEYS = ("radiusunit", "radiusunits", "radiusuom", "uomradius")
_NO_LIMITS = ZoneLayer(doubts=("zones that state no limits, closed at every height",))


@dataclass(frozen=True)
class ZoneVolume:
    outline: Any
    """In degrees; the centre, for a circle."""
    radius_m: float | None
    layer: ZoneLayer


@dataclass(frozen=True)
class ZoneRecord:
    identifier: str | None
    names: tuple[str, ...]
    restriction: str | None
    is_timed: bool
    volumes: list[ZoneVolume]


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    """GeoJSON keeps them under `properties`, and ED-269 beside the geometry."""
    properties = record.get("properties")
    return plain_keys(properties if isinstance(properties, dict) else record)


def _restriction(fields: dict[str, Any]) -> str | None:
    words = (str(fields.get(key)).strip().upper().replace(" ", "_") for key in ("restriction", "type"))
    return next((word for word in words if word in _RESTRICTIONS), None)


def is_zone(record: dict[str, Any]) -> bool:
    geometry, fields = record.get("geometry"), _fields(record)
    if isinstance(geometry, list) or (isinstance(geometry, dict) and "layer" in geometry):
        return True
    has_limits = is_ceiling_grid(fields) or {"floor", "ceiling"} <= fields.keys()
    return bool(has_limits or _ZONE_KEYS & fields.keys() or _restriction(fields))


def parse_zone(record: dict[str, Any], file: FeatureFile, place: str) -> ZoneRecord:
    fields = _fields(record)
    identifier = next(
        (str(fields[key]) for key in ("identifier", "externalreference", "objectid") if key in fields), None
    )
    names = [name for key in ("name", "facility", "limite") for name in _texts(fields.get(key))]
    if is_ceiling_grid(fields):
        airport = fields.get("apt1name") or "facility map"
        names = [f"{airport} ceiling of {fields['ceiling']} {str(fields.get('unit', 'ft')).lower()}"]
    elif identifier and "objectid" not in fields:
        names.append(identifier)
    # Estonia nests an ED-269 volume among the properties; others flatten it into them.
    holders = (fields.get("geometry"), fields.get("verticallayer"), fields.get("layer"), fields)
    layer = next(filter(None, (layer_of(plain_keys(each)) for each in holders if isinstance(each, dict))), None)
    volumes = list(_volumes(record.get("geometry"), layer, _radius(fields), file, place))
    if not volumes:
        raise InputError(f"{place}: has no geometry")
    is_timed = bool(record.get("when")) or any(_is_timed(fields.get(key)) for key in _TIME_KEYS)
    return ZoneRecord(identifier, tuple(dict.fromkeys(names)), _restriction(fields), is_timed, volumes)


def _texts(value: object) -> list[str]:
    """A name, or ED-318's list of it in several languages, the English first."""
    entries = [
        (not str(entry.get("lang")).lower().startswith("en"), entry.get("text"))
        if isinstance(entry, dict)
        else (1, entry)
        for entry in (value if isinstance(value, list) else [value])
    ]
    return [name for _, text in sorted(entries, key=lambda entry: entry[0]) if text and (name := one_line(str(text)))]


def _is_timed(periods: object) -> bool:
    if isinstance(periods, list):
        return any(map(_is_timed, periods))
    return bool(periods) and not (
        isinstance(periods, dict) and str(periods.get("permanent")).upper() in ("YES", "TRUE")
    )


def _radius(fields: dict[str, Any]) -> str | None:
    """With its unit, if that is given apart. Programs differ on whether the unit of the limits applies to the radius,
    so feet are read as metres, which forbids more."""
    key = next((key for key in fields if key.startswith("radius") and key[6:] in ("", *METRES_PER_UNIT)), None)
    if key is None:
        return None
    text, own_unit = str(fields[key]), next((fields[name] for name in _RADIUS_UNIT_KEYS if name in fields), key[6:])
    shared_unit = str(fields.get("uom", fields.get("unit"))).lower()
    unit = own_unit or (shared_unit if METRES_PER_UNIT.get(shared_unit, 1.0) > 1 else "")
    return f"{text} {unit}".strip() if text.strip()[-1:].isdigit() else text


def _volumes(
    geometry: object, outer_layer: ZoneLayer | None, radius: str | None, file: FeatureFile, place: str
) -> Iterator[ZoneVolume]:
    if isinstance(geometry, list):
        for member in geometry:
            yield from _volumes(member, outer_layer, radius, file, place)
        return
    if not isinstance(geometry, dict):
        return
    fields = plain_keys(geometry)
    own = fields["layer"] if isinstance(fields.get("layer"), dict) else fields
    layer = layer_of(plain_keys(own)) or (outer_layer if own is fields else None)
    if layer is None and "extrudedto" in fields:
        doubt = "KML shapes drawn up from the ground, taken as closed up to their top"
        layer = ZoneLayer(None, VerticalLimit(*fields["extrudedto"]), (doubt,))
    if members := fields.get("geometries") or fields.get("horizontalprojection"):
        yield from _volumes(members, layer, radius, file, place)
        return
    layer = layer or _NO_LIMITS
    if str(fields.get("type")).lower() == "circle":
        geometry = {"type": "Point", "coordinates": fields.get("center") or fields.get("coordinates")}
    outline = file.geometry(geometry, place)
    extent = plain_keys(fields["extent"]) if isinstance(fields.get("extent"), dict) else fields
    radius = _radius(extent) or radius
    if outline.area or radius is None:
        yield ZoneVolume(outline, None, layer)
        return
    radius_m = length_m(radius)
    if not 0 < radius_m <= _MAX_RADIUS_M:
        raise InputError(f"{place}: its radius, {radius[:40]}, is not a length of up to 1000 km")
    for centre in shapely.get_parts(outline):
        yield ZoneVolume(centre, radius_m, layer)
