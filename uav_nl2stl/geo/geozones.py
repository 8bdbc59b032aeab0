"""UAS geographical zones as no-fly zones. Where a file leaves a choice, the reading that forbids more is taken."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import shapely

from uav_nl2stl.geo import kml
from uav_nl2stl.geo.features import Tally, Tracker
from uav_nl2stl.geo.footprints import footprints_of, repaired, widened, without_holes
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.geo.geojson import read_features
from uav_nl2stl.geo.places import UNLIMITED_M
from uav_nl2stl.geo.relief import Relief
from uav_nl2stl.geo.zone_limits import SLACK_M, VerticalLimit, ZoneLayer
from uav_nl2stl.geo.zone_records import ZoneRecord, ZoneVolume, parse_zone
from uav_schemas.errors import InputError
from uav_schemas.world import Entity, Kind

_NEAR_M = 10_000.0
_GIVE_THE_GROUND = "give the ground's with --terrain or --ground-elevation"


def read_geozones(
    path: Path, frame: LocalFrame, area: Any, relief: Relief, ceiling_m: float, tally: Tally, track: Tracker
) -> list[Entity]:
    """The parts of the file's zones that lie in `area`, a rectangle in metres. Ids may repeat."""
    file, is_kml = read_features(path), path.suffix.lower() in kml.SUFFIXES
    # Far from the origin the projection folds over, so outlines are cut to the neighbourhood while still in degrees.
    vicinity = frame.vicinity(area, _NEAR_M)
    entities, has_areas = [], False
    for number, record in enumerate(track(file.records, "Reading zones"), start=1):
        if is_kml and record["geometry"] is None:
            continue
        zone = parse_zone(record, file, f"{path}, zone {number}")
        label = zone.identifier or (zone.names[0][:60] if zone.names else str(number))
        volumes = _with_extent(zone.volumes, vicinity, is_kml, f"{path}, zone {label}", label, tally)
        has_areas |= bool(volumes)
        outlines = [(volume, _in_metres(volume, frame, vicinity) & area) for volume in volumes]
        outlines = [(volume, outline) for volume, outline in outlines if not outline.is_empty]
        if not outlines:
            tally.skip("zones outside the map", label)
        elif zone.restriction == "NO_RESTRICTION":  # some publishers put a real condition in its message
            tally.skip("zones with no restriction", label, is_hazard=True)
        else:
            _note_doubts(zone, [volume.layer for volume, _ in outlines], label, tally)
            zone_id = "geozone_" + (re.sub(r"[^A-Za-z0-9]+", "_", zone.identifier or "")[:100] or str(number))
            for volume, outline in outlines:
                layer = _on_this_map(volume.layer, relief, f"{path}, zone {label}", label, tally)
                prisms = closed_prisms(zone_id, zone.names, outline, layer, relief, ceiling_m)
                if not prisms:
                    tally.skip("zones that end below the ground", label)
                entities += prisms
    if is_kml and not has_areas:
        raise InputError(f"{path}: holds no areas; a file of named points goes after --places")
    if not entities:
        tally.warnings.append(f"none of the {len(file.records)} zones of {path.name} closes any part of the map")
    return entities


def _with_extent(
    volumes: list[ZoneVolume], vicinity: Any, is_kml: bool, place: str, label: str, tally: Tally
) -> list[ZoneVolume]:
    kept = []
    for volume in volumes:
        if volume.radius_m or volume.outline.area:
            kept.append(volume)
        elif volume.outline.length:
            # The walls of a volume that is drawn in 3D are lines from above, and its floor is then among the rest.
            if not any(other.outline.area for other in volumes) and volume.outline.intersects(vicinity):
                tally.assume("zones drawn as an open line, taken as all that it spans", label)
                kept.append(ZoneVolume(volume.outline.convex_hull.buffer(1e-6), None, volume.layer))
        elif is_kml:
            if len(volumes) == 1:
                tally.skip("KML pins, which have no extent", label, is_hazard=volume.outline.intersects(vicinity))
        elif volume.outline.intersects(vicinity):
            raise InputError(f"{place}: is a point with no radius")
    return kept


def _in_metres(volume: ZoneVolume, frame: LocalFrame, vicinity: Any) -> Any:
    if volume.radius_m is not None:
        return widened(frame.project(volume.outline), volume.radius_m)
    return repaired(frame.project(volume.outline & vicinity))


def _note_doubts(zone: ZoneRecord, layers: list[ZoneLayer], label: str, tally: Tally) -> None:
    if zone.is_timed:
        tally.assume("zones with dates or hours, taken as always active", label)
    if zone.restriction not in (None, "PROHIBITED"):
        tally.assume("zones open on conditions or by authorisation, taken as forbidden", label)
    for layer in layers:
        for doubt in layer.doubts:
            tally.assume(doubt, label)


def _on_this_map(layer: ZoneLayer, relief: Relief, place: str, label: str, tally: Tally) -> ZoneLayer:
    """The layer with each limit either above the ground, or ("AMSL") as the map's z."""

    def converted(limit: VerticalLimit | None, outward: int) -> VerticalLimit | None:
        if limit is None or limit.reference == "AGL":
            return limit
        if relief.datum_amsl_m is None:
            if outward < 0:
                raise InputError(f"{place}: its floor is a height above sea level; {_GIVE_THE_GROUND}")
            tally.assume(f"zones whose top is a height above sea level, taken as endless ({_GIVE_THE_GROUND})", label)
            return None
        if slack_m := SLACK_M[limit.reference]:
            level = "the WGS 84 ellipsoid" if limit.reference == "WGS84" else "standard pressure"
            tally.assume(f"limits that count from {level}, moved outward by {slack_m:g} m", label)
        return VerticalLimit(limit.metres + outward * slack_m - relief.datum_amsl_m, "AMSL")

    return ZoneLayer(converted(layer.lower, -1), converted(layer.upper, 1))


def closed_prisms(
    zone_id: str, names: tuple[str, ...], outline: Any, layer: ZoneLayer, relief: Relief, ceiling_m: float
) -> list[Entity]:
    """A floor above the ground counts from the lowest ground of a piece, and a top from the highest."""
    pieces = list(_pieces(outline, layer, relief, ceiling_m))
    footprints = [footprint for each in footprints_of(pieces) for footprint in each]
    grounds = relief.ranges_m([shapely.Polygon(footprint) for footprint in footprints])
    prisms = []
    for footprint, (lowest_m, highest_m) in zip(footprints, grounds, strict=True):
        low_m, high_m = _z(layer.lower, lowest_m, 0.0), min(_z(layer.upper, highest_m, UNLIMITED_M), UNLIMITED_M)
        low_m = 0.0 if low_m <= lowest_m else min(low_m, UNLIMITED_M - 1)
        if high_m > max(low_m, lowest_m):
            prisms.append(
                Entity(id=zone_id, kind=Kind.NO_FLY_ZONE, names=names, footprint=footprint, z=(low_m, high_m))
            )
    return prisms


def _z(limit: VerticalLimit | None, ground_m: float, otherwise_m: float) -> float:
    return otherwise_m if limit is None else round(limit.metres + (ground_m if limit.reference == "AGL" else 0.0), 6)


def _pieces(outline: Any, layer: ZoneLayer, relief: Relief, ceiling_m: float) -> Iterator[Any]:
    lower, upper = (limit.metres if limit and limit.reference == "AGL" else 0.0 for limit in (layer.lower, layer.upper))
    # A top at or above the ceiling closes the same air however high it is drawn.
    follows_ground = lower > 0 or 0 < upper < ceiling_m
    for piece in without_holes(outline if outline.area else outline.buffer(0.1)):
        yield from relief.steps(piece) if follows_ground else [piece]
