"""A map as the mission sampler sees it: where a flight may start, what it may visit, and what to call a place."""

from collections import defaultdict
from functools import cached_property
from random import Random

import numpy as np
import shapely
from shapely import Point, Polygon

from uav_generator.gazetteer import RANKS, Form, PlaceCatalogue, Reference, nouns_of
from uav_nl2stl.world import World
from uav_schemas.world import InitialState, Kind, WorldMap

_FORM_WEIGHTS = {Form.NAME: 10, Form.ALIAS: 6, Form.ID: 1, Form.PARTIAL: 1.2, Form.CATEGORY: 6}
_START_CLEARANCE_M = 6


class MisfitError(Exception):
    """This draw does not give the mission that was asked for. Draw again."""


class CityIndex(PlaceCatalogue):
    def __init__(self, world_map: WorldMap) -> None:
        super().__init__(world_map)
        self.world = World.of(world_map)
        self.river = self.groups["river"][0]
        self.centres = {name: shape.centroid.coords[0] for name, shape in self.shapes.items()}

    @cached_property
    def destinations(self) -> dict[Kind, list[str]]:
        """The places of each kind that a flight can visit. One that is partly closed for good is left out."""
        closed = shapely.union_all([self.shapes[zone.id] for zone in self.world.no_fly_zones if zone.permanent])
        found = defaultdict(list)
        for name, entity in self.entities.items():
            wanted = entity.kind is not Kind.OBSTACLE or entity.category == "mast"
            if wanted and name != self.river and name in self.ways and not closed.intersects(self.shapes[name]):
                found[entity.kind].append(name)
        return found

    def closed_for_a_while(self, place: str) -> bool:
        zones = (zone for zone in self.world.no_fly_zones if not zone.permanent)
        return any(self.shapes[zone.id].covers(self.shapes[place]) for zone in zones)

    def distance_m(self, first: str, second: str) -> float:
        return float(self.shapes[first].distance(self.shapes[second]))

    def distance_from_m(self, start: InitialState, place: str) -> float:
        return float(self.shapes[place].distance(Point(start.x, start.y)))

    def clearance_m(self, start: InitialState) -> float:
        solids = self.world.solids
        across = shapely.distance(self.world.polygons[solids], Point(start.x, start.y))
        above = [max(start.z - self.map.entities[index].z[1], 0) for index in solids]
        return float(np.hypot(across, above).min())

    @cached_property
    def _no_start(self) -> Polygon:
        shapes = [self.shapes[zone.id].buffer(12) for zone in self.world.no_fly_zones]
        return shapely.union_all([*shapes, self.shapes[self.groups["crane"][0]].buffer(60)])

    def draw_start(self, rng: Random, z: float, within: Polygon | None, clearance_m: float = 0) -> InitialState:
        cell_m = self.map.grid.cell_m
        for _ in range(200):
            x, y = ((rng.randrange(2, int(side / cell_m) - 2) + 0.5) * cell_m for side in self.map.size)
            if shapely.contains_xy(self._no_start, x, y) or (within and not shapely.contains_xy(within, x, y)):
                continue
            start = InitialState(x=x, y=y, z=z)
            if self.clearance_m(start) > max(clearance_m, _START_CLEARANCE_M):
                return start
        raise MisfitError

    def name(self, place: str, rng: Random) -> Reference:
        """Words for the place that do not depend on where the aircraft is."""
        if not (ways := self.ways.get(place)):
            raise MisfitError
        return rng.choices(ways, [_FORM_WEIGHTS[way.form] for way in ways])[0]

    def describe(self, place: str, rng: Random, start: InitialState, before: list[str]) -> Reference | None:
        """A superlative that picks the place. "Nearest" has to mean the same from every place visited `before`."""
        landmarks = [name for kind in (Kind.ZONE, Kind.STATION) for name in self.destinations[kind] if name != place]
        nouns = nouns_of(self.entities[place])
        for rank in rng.sample(RANKS, len(RANKS)):
            for noun in (noun for noun in nouns if (noun == "building") == (rank == "tallest")):
                anchor = rng.choice(landmarks) if rank == "nearest_to" else None
                origins = [anchor, *before] if rank in ("nearest", "farthest") else [anchor]
                if all(self.winner(rank, noun, start, origin) == place for origin in origins):
                    return Reference(Form.DESCRIPTION, noun, (place,), rank, self.name(anchor, rng) if anchor else None)
        return None

    def plural(self, place: str) -> Reference | None:
        """The place and the few others of its sort."""
        entity = self.entities[place]
        for noun in nouns_of(entity) if entity.kind in (Kind.ZONE, Kind.STATION, Kind.CHARGER) else ():
            if 2 <= len(self.groups[noun]) <= 3:
                return Reference(Form.PLURAL, noun, self.groups[noun])
        return None

    def required(self, places: tuple[Reference, ...], fallback: Reference | None) -> list[str]:
        """The places that a step really calls for."""
        ids = [name for place in places for name in place.ids]
        return list(fallback.ids) if fallback and ids[0] in self.blocked else ids
