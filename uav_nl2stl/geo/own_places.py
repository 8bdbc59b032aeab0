"""A user's own places, added to a map."""

from collections.abc import Iterable
from pathlib import Path

import shapely

from uav_nl2stl.geo import tags as osm
from uav_nl2stl.geo.features import Feature, Tally, untracked
from uav_nl2stl.geo.foreign_heights import size_role, with_foreign_size
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.geo.geojson import as_tags, properties_of, read_features
from uav_nl2stl.geo.places import to_entities, with_distinct_ids
from uav_nl2stl.geo.relief import Relief
from uav_nl2stl.geo.solids import Solid, SolidBuilder
from uav_nl2stl.geo.structures import DEFAULT_HEIGHT_M, height_m, structure_of
from uav_nl2stl.geo.zone_records import is_zone
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike
from uav_schemas.world import Entity, Kind, WorldMap


class _Roof(Solid):
    """A solid that the map already has, under its own id."""

    @property
    def id(self) -> str:
        return self.ref


def add_place(
    world_map: WorldMap,
    name: str,
    *,
    lat: float,
    lon: float,
    kind: Kind | str = Kind.POINT,
    category: str | None = None,
    height_m: float | None = None,
) -> WorldMap:
    """The map with one more place: a point, or a `pad`, `zone` or `obstacle` around it."""
    properties = {"name": name, "kind": str(kind), "category": category, "height": height_m}
    return _with_features(world_map, [_feature(1, as_tags(properties), shapely.Point(lon, lat), name)], Tally())


def add_places(world_map: WorldMap, path: PathLike) -> WorldMap:
    """The map with the places of a GeoJSON, KML or KMZ file: points, areas as zones and lines as corridors.

    A property `kind` makes one a pad, an obstacle or a no-fly zone instead, and a `height` makes it solid.
    """
    file, features, tally = read_features(Path(path)), [], Tally()
    for number, record in enumerate(file.records, start=1):
        place = f"{path}, place {number}"
        if is_zone(record):
            raise InputError(f"{path}: holds geographical zones; give it after --zones")
        geometry = file.geometry(record.get("geometry"), place)
        # Google Earth puts a pin beside a shape to carry its label.
        shapes = [part for part in getattr(geometry, "geoms", ()) if part.length]
        tags = as_tags(properties_of(record))
        tags = {"name": tags["title"]} | tags if "title" in tags else tags
        if not osm.stated_kind(tags) or osm.stated_kind(tags) in (Kind.BUILDING, Kind.OBSTACLE):
            # A drawn place's elevation is that of the ground, so only its heights count.
            sizes = {key: text for key, text in tags.items() if size_role(key) not in ("top", "foot")}
            tags |= with_foreign_size(sizes, bool(geometry.area), None, DEFAULT_HEIGHT_M, f"own{number}", tally)
        features.append(_feature(number, tags, shapely.union_all(shapes or [geometry]), place))
    if not features:
        raise InputError(f"{path}: holds no places")
    return _with_features(world_map, features, tally)


def _feature(number: int, tags: dict[str, str], geometry: shapely.Geometry, place: str) -> Feature:
    if "kind" in tags and not osm.stated_kind(tags):
        raise InputError(f"{place}: the kind {tags['kind']!r} is none of {', '.join(Kind)}")
    if osm.stated_kind(tags) is None and not structure_of(tags):
        if not osm.names(tags):
            raise InputError(f"{place}: has no name")
        shape = Kind.ZONE if geometry.area else Kind.CORRIDOR if geometry.length else Kind.POINT
        tags = tags | {"kind": Kind.OBSTACLE if height_m(tags) else shape}
    return Feature(f"own{number}", tags, geometry)


def _with_features(world_map: WorldMap, features: list[Feature], tally: Tally) -> WorldMap:
    frame = LocalFrame.of(world_map)
    area = shapely.box(0, 0, *world_map.size)
    local = frame.project_features(features)
    for feature in local:
        if not feature.geometry.intersects(area):
            name = next(iter(osm.names(feature.tags)), feature.ref)
            raise InputError(f"the place {name!r} lies outside the map; in a file, longitude comes before latitude")
    terrain = world_map.terrain
    relief = Relief.between(terrain, terrain) if terrain else Relief()
    builder = SolidBuilder(area, relief, DEFAULT_HEIGHT_M, True, tally, list(_roofs(world_map.entities)))
    added = to_entities(local, builder, area, relief, world_map.rules, untracked)
    fields = dict(world_map) | {
        "entities": with_distinct_ids([*world_map.entities, *added]),
        "assumptions": world_map.assumptions + tally.for_the_map(),
    }
    return WorldMap(**fields | {"schema_version": 2})


def _roofs(entities: Iterable[Entity]) -> Iterable[Solid]:
    for entity in entities:
        if entity.kind is Kind.BUILDING:
            yield _Roof(entity.id, entity.kind, shapely.Polygon(entity.footprint), height_m=entity.z[1])
