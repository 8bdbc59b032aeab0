"""Places as people can tell them apart, and the words that name each without doubt."""

import math
from collections import Counter
from typing import Literal

import shapely

from uav_agents.grounding.name_fits import fits_of
from uav_agents.grounding.phrases import ground_phrase
from uav_agents.grounding.place_index import PlaceIndex, category_of
from uav_agents.grounding.vocabulary import name_keys
from uav_nl2stl.world import World
from uav_schemas.base import Record
from uav_schemas.task_ir import Doubt, Position
from uav_schemas.world import Entity, InitialState, Kind

_WAYS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_BY_A_STREET_M = 40.0
_ORIGIN = InitialState(x=0, y=0, z=0)


class ListedPlace(Record):
    id: str
    kind: Kind
    category: str | None
    names: tuple[str, ...]
    address: str | None
    x: float
    y: float


class PlaceListing(Record):
    """What `uav-eval places` prints."""

    schema_version: Literal[1] = 1
    reading: Literal["one", "all", "any", "position", "several_matches", "no_match"] | None = None
    """What a mission would make of the query."""
    places: tuple[ListedPlace, ...] = ()
    position: tuple[float, float] | None = None
    also: tuple[ListedPlace, ...] = ()
    """Other places that have the query's words."""
    sorts: dict[str, int] = {}  # noqa: RUF012 (pydantic copies it)
    """With no query: how many places there are of each category or kind."""


def sort_of(entity: Entity) -> str:
    return category_of(entity) or entity.kind.replace("_", " ")


def list_places(world: World, query: str | None = None) -> PlaceListing:
    """With no query, every place that has a name or an address, and every pad."""
    index, entities = PlaceIndex.of(world), world.map.entities
    if not query or not query.strip():
        nameable = [each for each in entities if each.names or each.address or each.kind is Kind.PAD]
        places = tuple(_listed(each, world) for each in sorted(nameable, key=lambda each: (sort_of(each), each.names)))
        return PlaceListing(places=places, sorts=dict(Counter(map(sort_of, entities)).most_common()))
    found = ground_phrase(query, world, _ORIGIN)
    if found.position and found.position != Position():
        return PlaceListing(reading="position", position=found.shape(world, _ORIGIN).coords[0])
    keys = name_keys(query)
    worded = (
        set.intersection(*(index.beginning(key) | index.by_word.get(key, set()) for key in keys)) if keys else set()
    )
    others = worded.union(*(fit.entity_ids for fit in fits_of(query[:200], index))) - set(found.entity_ids)
    reading = "one" if found.in_pieces else found.number if found.entity_ids else Doubt.NO_MATCH.value
    return PlaceListing.model_validate(
        {
            "reading": found.doubt.value if found.doubt else reading,
            "places": [_listed(world.entity(each), world) for each in found.entity_ids],
            "also": [_listed(world.entity(each), world) for each in index.ranked(others)],
        }
    )


def _listed(entity: Entity, world: World) -> ListedPlace:
    x, y = world.polygon(entity.id).representative_point().coords[0]
    own = entity.model_dump(include={"id", "kind", "category", "names"})
    return ListedPlace(**own, address=entity.address, x=round(x, 1), y=round(y, 1))


def describe_place(entity_id: str, world: World, start: InitialState | None = None) -> str:
    """As in "Spar (supermarket, 3 Rue Basse, 420 m north-east of the start)"."""
    entity, shape = world.entity(entity_id), world.polygon(entity_id)
    name = next(iter(entity.names), entity_id)
    details = [sort_of(entity)] * (sort_of(entity) not in name.casefold())
    if entity.address:
        details.append(entity.address)
    elif entity.parent and world.entity(entity.parent).names and world.entity(entity.parent).names[0] not in name:
        details.append(f"on {world.entity(entity.parent).names[0]}")
    elif street := _street_by(entity, world):
        details.append(f"by {street}")
    if start:
        east_m, north_m = shape.centroid.x - start.x, shape.centroid.y - start.y
        way = _WAYS[round(math.atan2(east_m, north_m) / math.tau * len(_WAYS)) % len(_WAYS)]
        details.append(f"{math.hypot(east_m, north_m):,.0f} m {way} of the start")
    return f"{name} ({', '.join(details)})" if details else name


def _street_by(entity: Entity, world: World) -> str | None:
    near = shapely.dwithin(world.polygons, world.polygon(entity.id), _BY_A_STREET_M).nonzero()[0]
    streets = [each for index in near if (each := world.map.entities[index]).category == "street" and each.names]
    if entity.category == "street" or not streets:
        return None
    centre = world.polygon(entity.id).centroid
    nearest: Entity = min(streets, key=lambda each: world.polygon(each.id).distance(centre))
    return nearest.names[0]


def words_for(entity_id: str, world: World) -> str:
    """A name that means this place alone; or, if it has none, its id."""
    names = (name for name in world.entity(entity_id).names[:4] if not set(name) & set(",.;:()"))
    meant = ((name, ground_phrase(name, world, _ORIGIN)) for name in names)
    return next((name for name, found in meant if found.is_single and entity_id in found.entity_ids), entity_id)
