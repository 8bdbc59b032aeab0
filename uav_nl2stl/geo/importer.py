"""A map from an OpenStreetMap or GeoJSON file."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike as OsPath
from pathlib import Path

import shapely

from uav_nl2stl.geo import geojson, kml, osm
from uav_nl2stl.geo.building_files import read_buildings
from uav_nl2stl.geo.elevation_files import LAND_M
from uav_nl2stl.geo.extent import SURROUNDINGS_M, WIDEST_REACH_M, airspace_of, extent_of, reaching_into
from uav_nl2stl.geo.features import Source, Tally, Tracker, some, untracked
from uav_nl2stl.geo.file_kinds import check_kind
from uav_nl2stl.geo.frame import BoundingBox, LocalFrame
from uav_nl2stl.geo.geozones import closed_prisms, read_geozones
from uav_nl2stl.geo.own_places import add_places
from uav_nl2stl.geo.places import to_entities, with_distinct_ids
from uav_nl2stl.geo.relief import Relief
from uav_nl2stl.geo.solids import SolidBuilder
from uav_nl2stl.geo.structures import DEFAULT_HEIGHT_M, HeightSource
from uav_nl2stl.geo.terrain import read_terrain
from uav_nl2stl.geo.zone_limits import ZoneLayer
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike
from uav_schemas.limits import MAX_ENTITIES
from uav_schemas.world import Entity, Grid, Kind, Rules, WorldMap

RULES = Rules(
    ceiling_m=120, min_clearance_m=2, max_speed_mps=15, max_climb_mps=5, max_accel_mps2=4, dwell_s=3, approach_m=20
)
_LAYERS_M = (20, 40, 60, 80, 100)
_MAX_CELLS_PER_LAYER = 160_000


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
            *self._terrain_lines(),
            *(f"Assumed: {reason}: {some(refs)}" for reason, refs in self.assumed.items()),
            *(f"Skipped: {reason}: {some(refs)}" for reason, refs in self.skipped.items()),
            *(f"Warning: {warning}" for warning in self.warnings),
            *([f"Data: {self.map.attribution}"] if self.map.attribution else []),
        ]

    def _terrain_lines(self) -> list[str]:
        if (terrain := self.map.terrain) is None:
            return []
        low_m, high_m = (pick(map(pick, terrain.heights_m)) + terrain.datum_amsl_m for pick in (min, max))
        return [
            f"Terrain: {low_m:.0f} m to {high_m:.0f} m above sea level, in cells of {terrain.cell_m:g} m; "
            f"z = 0 lies at {terrain.datum_amsl_m:g} m"
        ]


def import_map(
    path: PathLike,
    *,
    bbox: tuple[float, float, float, float] | None = None,
    zones: Iterable[PathLike] = (),
    ground_elevation_m: float | None = None,
    default_height_m: float = DEFAULT_HEIGHT_M,
    terrain: PathLike | Iterable[PathLike] = (),
    terrain_unit: str | None = None,
    places: Iterable[PathLike] = (),
    height_key: str | None = None,
    trees: bool = True,
    track: Tracker = untracked,
) -> ImportedMap:
    """The map of `bbox` (west, south, east, north), by default of the whole file.

    `zones` are files of geographical zones, and `places` those of `add_places`. `terrain` is an elevation model or its
    tiles, and `ground_elevation_m` the ground's height above sea level wherever there is none. `height_key` names a
    GeoJSON file's property for the height, as "roof" or "roof:ft". `track(items, stage)` may show progress.
    """
    if not 0 < default_height_m <= 1_000:
        raise InputError("the default height must be above 0 and at most 1000 m")
    if ground_elevation_m is not None and not abs(ground_elevation_m) <= LAND_M[1]:
        raise InputError("the ground elevation must be in metres, within 9000 of sea level")
    path, tally = Path(path), Tally()
    source, box = _read(path, BoundingBox(*bbox) if bbox else None, height_key, default_height_m, tally, track)
    origin, size = airspace_of(box)
    frame = LocalFrame(origin)
    area = shapely.box(0, 0, *size).buffer(SURROUNDINGS_M, join_style="mitre")
    shapely.prepare(area)
    attribution, features = source.attribution, reaching_into(area, source.features, frame, tally)
    del source  # a city's outlines in degrees are worth freeing
    if not features and "features outside the map" in tally.skipped:
        raise InputError(f"{path}: nothing in it lies in the box; the order is west,south,east,north")
    _check_count(len(features), path)

    tiles = [Path(tile) for tile in ([terrain] if isinstance(terrain, str | OsPath) else terrain)]
    ground = read_terrain(tiles, frame, size, terrain_unit, ground_elevation_m, tally, track) if tiles else None
    relief = ground.relief if ground else Relief(ground_elevation_m)
    closed = []
    for zone_file in zones:
        closed += read_geozones(Path(zone_file), frame, area, relief, RULES.ceiling_m, tally, track)
    if ground and not ground.unknown.is_empty:
        closed += closed_prisms("unknown_ground", (), ground.unknown, ZoneLayer(), relief, RULES.ceiling_m)
    builder = SolidBuilder(area, relief, default_height_m, trees, tally)
    entities = to_entities(features, builder, area, relief, RULES, track) + closed
    _check_count(len(entities), path)

    tally.warnings[:0] = _warnings(entities, bool(ground), trees, builder.heights, default_height_m)
    cell_m = max(10, 5 * math.ceil(math.sqrt(size[0] * size[1] / _MAX_CELLS_PER_LAYER) / 5))
    world_map = WorldMap(
        schema_version=2,
        map_id=path.name.split(".")[0] or "imported",
        size=size,
        grid=Grid(cell_m=min(cell_m, *size), layers_m=_LAYERS_M),
        origin=origin,
        attribution=attribution,
        rules=RULES,
        entities=with_distinct_ids(entities),
        terrain=ground.terrain if ground else None,
        assumptions=tally.for_the_map(),
    )
    for place_file in places:
        world_map = add_places(world_map, place_file)
    return ImportedMap(
        world_map, dict(builder.heights), dict(tally.skipped), dict(tally.assumed), tuple(tally.warnings)
    )


def _read(
    path: Path, box: BoundingBox | None, height_key: str | None, default_m: float, tally: Tally, track: Tracker
) -> tuple[Source, BoundingBox]:
    name = path.name.lower()
    check_kind(path)
    if name.removesuffix(".gz").endswith(geojson.SUFFIXES):
        source = read_buildings(path, height_key, default_m, tally, track)
        return source, box or _extent(source, path)
    if name.endswith(kml.SUFFIXES):
        raise InputError(f"{path}: KML does not tell a building from a zone; give it after --zones or --places")
    if not name.endswith(osm.SUFFIXES):
        raise InputError(f"{path}: the name must end in .osm, .osm.bz2, .osm.gz, .osm.pbf, .geojson or .json")
    file = osm.OsmFile(path)
    bounds, vicinity = file.bounds(), shapely.box(-180, -90, 180, 90)
    if box := box or bounds:
        origin, size = airspace_of(box)
        vicinity = LocalFrame(origin).vicinity(shapely.box(0, 0, *size), SURROUNDINGS_M + WIDEST_REACH_M)
        if bounds and not shapely.box(*bounds).covers(shapely.box(*box)):
            tally.warnings.append("the box reaches beyond the file's bounds, where the map is empty for lack of data")
    source = file.read(vicinity, tally, track)
    return source, box or _extent(source, path)


def _extent(source: Source, path: Path) -> BoundingBox:
    if not source.features:
        raise InputError(f"{path}: holds no buildings or places")
    return extent_of(source.features)


def _check_count(count: int, path: Path) -> None:
    if count > MAX_ENTITIES:
        raise InputError(f"{path}: {count} entities, over the limit of {MAX_ENTITIES}; choose a part with --bbox")


def _warnings(
    entities: list[Entity], has_terrain: bool, trees: bool, heights: Counter[HeightSource], default_m: float
) -> list[str]:
    warnings = [] if has_terrain else ["the terrain is taken as flat, which is unsafe among hills; give --terrain"]
    left_out = "street lamps, fences, tram wires" + ("" if trees else ", trees")
    warnings.append(f"{left_out} and whatever the file lacks are not on the map")
    if not any(entity.kind is Kind.BUILDING for entity in entities):
        warnings.append("the file has no building here")
    if guessed := heights[HeightSource.GUESSED]:
        warnings.append(
            f"{guessed} of {heights.total()} heights are guessed, {default_m:g} m for a building (--default-height) "
            "and by type for the rest; a guess can be too low"
        )
    return warnings
