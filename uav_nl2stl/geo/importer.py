"""A map from an OpenStreetMap or GeoJSON file."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import shapely

from uav_nl2stl.geo.features import Source, Tally
from uav_nl2stl.geo.footprints import repaired
from uav_nl2stl.geo.frame import BoundingBox, LocalFrame, in_degree_range
from uav_nl2stl.geo.geojson import read_geojson
from uav_nl2stl.geo.geozones import read_geozones
from uav_nl2stl.geo.osm import read_osm
from uav_nl2stl.geo.places import to_entities
from uav_nl2stl.geo.tags import HeightSource
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike
from uav_schemas.limits import MAX_ENTITIES
from uav_schemas.world import Entity, Grid, Origin, Rules, WorldMap

DEFAULT_HEIGHT_M = 30.0
MAX_SIDE_M = 50_000.0
RULES = Rules(
    ceiling_m=120, min_clearance_m=2, max_speed_mps=15, max_climb_mps=5, max_accel_mps2=4, dwell_s=3, approach_m=20
)
_LAYERS_M = (20, 40, 60, 80, 100)
_MAX_CELLS_PER_LAYER = 160_000
_SURROUNDINGS_M = 100.0
"""What stands this near the map is kept, since clearance to it counts."""
_BORDER_M = 50.0
_METRES_PER_DEGREE = 111_320.0


@dataclass(frozen=True)
class ImportedMap:
    map: WorldMap
    heights: Mapping[HeightSource, int]
    """How many solids had their height from each source."""
    skipped: Mapping[str, list[str]]
    assumed: Mapping[str, list[str]]
    """Like `skipped`, the features concerned under each reason."""
    warnings: tuple[str, ...]

    def lines(self) -> list[str]:
        """The report, for people."""
        kinds = Counter(entity.kind for entity in self.map.entities)
        counts = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()) or "empty"
        named = sum(bool(entity.names) for entity in self.map.entities)
        return [
            f"{self.map.size[0]:.0f} m by {self.map.size[1]:.0f} m: {counts}; {named} with a name",
            "Heights: " + ", ".join(f"{self.heights.get(source, 0)} {source}" for source in HeightSource),
            *(f"Assumed: {reason}: {_some(refs)}" for reason, refs in self.assumed.items()),
            *(f"Skipped: {reason}: {_some(refs)}" for reason, refs in self.skipped.items()),
            *(f"Warning: {warning}" for warning in self.warnings),
            *([f"Data: {self.map.attribution}"] if self.map.attribution else []),
        ]


def _some(refs: list[str]) -> str:
    return f"{len(refs)} ({', '.join(refs[:3])}{', ...' if len(refs) > 3 else ''})"


def import_map(
    path: PathLike,
    *,
    bbox: tuple[float, float, float, float] | None = None,
    zones: Iterable[PathLike] = (),
    ground_elevation_m: float | None = None,
    default_height_m: float = DEFAULT_HEIGHT_M,
) -> ImportedMap:
    """The map of `bbox` (west, south, east, north), by default of the whole file.

    `zones` are ED-269 or ED-318 files; `ground_elevation_m` converts their limits above sea level.
    """
    if not 0 < default_height_m <= 1_000:
        raise InputError("the default height must be above 0 and at most 1000 m")
    if ground_elevation_m is not None and not abs(ground_elevation_m) <= 9_000:
        raise InputError("the ground elevation must be in metres, within 9000 of sea level")
    path, tally = Path(path), Tally()
    source = _read(path, tally)
    box = BoundingBox(*bbox) if bbox else source.bounds or _extent(source, path)
    origin, size = _airspace(box)
    frame = LocalFrame(origin)
    area = shapely.box(0, 0, *size).buffer(_SURROUNDINGS_M, join_style="mitre")

    features = []
    for feature in source.features:
        geometry = repaired(frame.project(feature.geometry))
        if geometry.intersects(area):
            features.append(replace(feature, geometry=geometry))
        else:
            tally.skipped["features outside the map"].append(feature.ref)
    if source.features and not features:
        raise InputError(f"{path}: nothing in it lies in the box; the order is west,south,east,north")
    _check_count(len(features), path)
    entities, heights = to_entities(features, RULES, default_height_m, tally)
    for zone_file in zones:
        entities += read_geozones(Path(zone_file), frame, area, ground_elevation_m, tally)
    _check_count(len(entities), path)

    cell_m = max(10, 5 * math.ceil(math.sqrt(size[0] * size[1] / _MAX_CELLS_PER_LAYER) / 5))
    world_map = WorldMap(
        map_id=path.name.split(".")[0] or "imported",
        size=size,
        grid=Grid(cell_m=min(cell_m, *size), layers_m=_LAYERS_M),
        origin=origin,
        attribution=source.attribution,
        rules=RULES,
        entities=_with_distinct_ids(entities),
    )
    warnings = _warnings(world_map, source, box, heights[HeightSource.GUESSED], default_height_m)
    return ImportedMap(world_map, dict(heights), dict(tally.skipped), dict(tally.assumed), warnings)


def _read(path: Path, tally: Tally) -> Source:
    name = path.name.lower()
    if name.endswith((".osm", ".osm.bz2", ".osm.gz", ".pbf")):
        return read_osm(path, tally)
    if name.endswith((".geojson", ".json")):
        return read_geojson(path, tally)
    raise InputError(f"{path}: the name must end in .osm, .osm.bz2, .osm.gz, .osm.pbf, .geojson or .json")


def _check_count(count: int, path: Path) -> None:
    if count > MAX_ENTITIES:
        raise InputError(f"{path}: {count} entities, over the limit of {MAX_ENTITIES}; choose a part with --bbox")


def _extent(source: Source, path: Path) -> BoundingBox:
    """All the features, with room to fly round the outermost."""
    if not source.features:
        raise InputError(f"{path}: holds no buildings or places")
    west, south, east, north = map(float, shapely.total_bounds([feature.geometry for feature in source.features]))
    border_lat = _BORDER_M / _METRES_PER_DEGREE
    border_lon = border_lat / math.cos(math.radians(south))
    return BoundingBox(west - border_lon, south - border_lat, east + border_lon, north + border_lat)


def _airspace(box: BoundingBox) -> tuple[Origin, tuple[float, float]]:
    """The south-west corner, and the size in whole metres."""
    if not (in_degree_range([box[:2], box[2:]]) and box.west < box.east and box.south < box.north):
        raise InputError("the box must be west,south,east,north in degrees, west below east and south below north")
    origin = Origin(lat=round(box.south, 7), lon=round(box.west, 7))
    south_east, north_west = LocalFrame(origin).to_metres([(box.east, box.south), (box.west, box.north)])
    width_m, depth_m = math.floor(math.hypot(*south_east)), math.floor(north_west[1])
    if not all(10 <= side_m <= MAX_SIDE_M for side_m in (width_m, depth_m)):
        raise InputError(
            f"the map would be {width_m} m by {depth_m} m, and a side must be from 10 m to "
            f"{MAX_SIDE_M / 1000:.0f} km; choose the area with --bbox"
        )
    return origin, (width_m, depth_m)


def _with_distinct_ids(entities: list[Entity]) -> tuple[Entity, ...]:
    seen: Counter[str] = Counter()
    distinct = []
    for entity in entities:
        seen[entity.id] += 1
        repeat = seen[entity.id]
        distinct.append(entity.model_copy(update={"id": f"{entity.id}.{repeat}"}) if repeat > 1 else entity)
    return tuple(distinct)


def _warnings(world_map: WorldMap, source: Source, box: BoundingBox, guessed: int, default_m: float) -> tuple[str, ...]:
    warnings = ["the terrain is taken as flat; wires, trees and whatever the file lacks are not on the map"]
    if guessed:
        tallest_m = max(entity.z[1] for entity in world_map.entities if entity.solid)
        warnings.append(
            f"a guessed height is {default_m:g} m, or {2 * default_m:g} m for a mast, crane or tower, and the tallest "
            f"solid here has {tallest_m:.0f} m; --default-height changes the guess"
        )
    if source.bounds and not shapely.box(*source.bounds).covers(shapely.box(*box)):
        warnings.append("the box reaches beyond the file's bounds, where the map is empty for lack of data")
    return tuple(warnings)
