"""A map made ready for geometry. Work that depends on the map alone is done once, here."""

import math
from collections import Counter
from difflib import get_close_matches
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import ArrayLike

from uav_nl2stl.arrays import Floats, Integers
from uav_nl2stl.logic.formula import TOLERANCE, Point
from uav_nl2stl.world.ground import Ground
from uav_nl2stl.world.prisms import Prisms, pack
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike, read_record
from uav_schemas.task_ir import Selector
from uav_schemas.world import Entity, InitialState, Kind, WorldMap

EVERY = "every:"
"""Before a kind, it names all the entities of that kind at once."""
SURFACE_TOLERANCE_M = 0.05
"""A point this near to the ground or a roof is on it."""
_ROOF_CONTACT_M = 1e-3


class World:
    def __init__(self, world_map: WorldMap) -> None:
        self.map = world_map
        self.rules = world_map.rules
        self.ground = Ground(world_map.terrain) if world_map.terrain else None
        entities = world_map.entities
        self.index = {entity.id: index for index, entity in enumerate(entities)}
        self.solids = np.array([index for index, entity in enumerate(entities) if entity.solid], np.int64)
        self.no_fly_zones = tuple(entity for entity in entities if entity.kind is Kind.NO_FLY_ZONE)
        self.pads = tuple(entity for entity in entities if entity.kind is Kind.PAD)
        corners = np.array([corner for entity in entities for corner in entity.footprint], float).reshape(-1, 2)
        owners = np.repeat(np.arange(len(entities)), [len(entity.footprint) for entity in entities])
        self.polygons = (
            shapely.polygons(shapely.linearrings(corners, indices=owners)) if entities else np.empty(0, object)
        )
        for index in np.flatnonzero(~shapely.is_valid(self.polygons)):
            reason = shapely.is_valid_reason(self.polygons[index])
            raise InputError(f"map: the footprint of {entities[index].id} is not a simple polygon ({reason})")

    @staticmethod
    @lru_cache(maxsize=256)
    def of(world_map: WorldMap) -> "World":
        """The World of a map, shared between equal maps."""
        return World(world_map)

    def entity(self, entity_id: str) -> Entity:
        if entity_id not in self.index:
            close = get_close_matches(entity_id[:200], self.index, n=1)
            raise InputError(f"no entity {entity_id!r} on the map" + (f"; did you mean {close[0]}?" if close else ""))
        return self.map.entities[self.index[entity_id]]

    def name_of(self, entity_id: str) -> str:
        """What to call an entity; with its id, if the name alone would not tell which it is."""
        name = next(iter(self.entity(entity_id).names), entity_id)
        return f"{name} ({entity_id})" if self._name_counts[name] > 1 else name

    @cached_property
    def _name_counts(self) -> Counter[str]:
        return Counter(name for entity in self.map.entities for name in set(entity.names))

    def polygon(self, entity_id: str) -> shapely.Polygon:
        """The footprint, before any movement along the track."""
        return self.polygons[self.index[self.entity(entity_id).id]]

    def shape(self, place: str | Point) -> shapely.Geometry:
        """The footprint of an entity, or a position as a point."""
        return self.polygon(place) if isinstance(place, str) else shapely.Point(place)

    def is_group(self, name: str) -> bool:
        return name not in self.index and name.startswith(EVERY) and name.removeprefix(EVERY) in set(Kind)

    def members(self, name: str) -> Integers:
        """The indices of the entities that a name stands for: one for an id, all of the kind for `every:building`."""
        if name in self.index:
            return np.array([self.index[name]])
        if not self.is_group(name):
            self.entity(name)
        kind = name.removeprefix(EVERY)
        return np.array([index for index, entity in enumerate(self.map.entities) if entity.kind == kind], np.int64)

    def ground_m(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """The ground's z at one point or many."""
        return self.ground.at(x, y) if self.ground else np.zeros(np.broadcast(x, y).shape)

    def ground_range_m(self, shape: shapely.Geometry) -> tuple[float, float]:
        """Bounds below and above on the ground's z under a shape."""
        return self.ground.range_within(*shape.bounds) if self.ground else (0.0, 0.0)

    def surface_m(self, x: float, y: float, below_m: float = math.inf) -> float:
        """The z of the ground, or of the highest lasting roof there that is not above `below_m`."""
        solids = (self.map.entities[index] for index in self.roofs_beneath(x, y, below_m))
        return max([float(self.ground_m(x, y)), *(solid.z[1] for solid in solids if solid.permanent)])

    def on_surface(self, x: float, y: float, z: float) -> bool:
        return abs(z - self.surface_m(x, y, z + SURFACE_TOLERANCE_M)) <= SURFACE_TOLERANCE_M

    @cached_property
    def at_all_times(self) -> Floats:
        """Periods for the geometry kernels, in which every prism counts whether it is active or not."""
        return np.full_like(self.prisms.active, (-math.inf, math.inf))

    @cached_property
    def columns(self) -> Prisms:
        """The prisms without top or bottom, for distances measured level."""
        return self.prisms._replace(heights=np.full_like(self.prisms.heights, (-math.inf, math.inf)))

    @cached_property
    def prisms(self) -> Prisms:
        return pack(self.map.entities, [self._heights(entity) for entity in self.map.entities])

    def _heights(self, entity: Entity) -> tuple[float, float]:
        low, high = entity.z
        if self.ground and low > 0 and low <= self.ground_m(*np.array(entity.footprint).T).min() + SURFACE_TOLERANCE_M:
            low = 0.0
        if entity.kind is Kind.PAD and low > 0:
            # A pad is the whole free column, so that a flight may end on the roof itself.
            centre = self.polygon(entity.id).representative_point()
            roofs = [self.map.entities[index].z[1] for index in self.roofs_beneath(centre.x, centre.y, low)]
            low = max(roofs) - _ROOF_CONTACT_M if roofs else low
        if high == self.rules.ceiling_m:
            # The ceiling's tolerance must not open a gap above a zone that reaches it.
            high += 2 * TOLERANCE
        # The ground is no way out of a prism that stands on it.
        return (low if low > 0 else -math.inf), high

    def roofs_beneath(self, x: float, y: float, z: float) -> list[int]:
        """The indices of the solids at rest that lie straight below a point."""
        under = self.solids[shapely.intersects_xy(self.polygons[self.solids], x, y)]
        entities = self.map.entities
        return [int(index) for index in under if not entities[index].track and entities[index].z[1] <= z + TOLERANCE]

    def is_blocked(self, entity_id: str) -> bool:
        """Whether no-fly zones cover all of the place, from t = 0 with no end."""
        place = self.entity(entity_id)
        return not place.track and self.is_closed(self.polygon(entity_id), *place.z)

    def is_closed(self, footprint: shapely.Polygon, low: float = 0.0, high: float = math.inf) -> bool:
        """Whether no-fly zones cover all the air of a prism, from t = 0 with no end."""
        lowest_m, highest_m = self.ground_range_m(footprint)
        low, high = max(low, lowest_m), min(high, highest_m + self.rules.ceiling_m)
        zones = [
            zone
            for zone in self.no_fly_zones
            if zone.permanent and not zone.track and self.polygon(zone.id).intersects(footprint)
        ]
        if not zones or low >= high:
            return False
        levels = sorted({low, high, *(z for zone in zones for z in zone.z if low < z < high)})
        return all(
            shapely.union_all([self.polygon(z.id) for z in zones if z.z[0] <= bottom and top <= z.z[1]]).covers(
                footprint
            )
            for bottom, top in pairwise(levels)
        )

    def select(self, selector: Selector, start: InitialState, among: list[Entity] | None = None) -> list[str]:
        """The ids that win a superlative: one, several in a tie, or none. `among` narrows the field further."""
        origin = self.polygon(selector.anchor) if selector.anchor else shapely.Point(start.x, start.y)
        scores = {}
        for entity in self.map.entities if among is None else among:
            if (
                selector.kind not in (None, entity.kind)
                or (selector.category and selector.category.casefold() != (entity.category or "").casefold())
                or entity.id == selector.anchor
                or (selector.rank == "nearest" and self.is_blocked(entity.id))
            ):
                continue
            footprint = self.polygon(entity.id)
            west, south, east, north = footprint.bounds
            distance = footprint.distance(origin)
            height_m = entity.z[1] - (float(self.ground_m(*footprint.centroid.coords[0])) if self.ground else 0.0)
            scores[entity.id] = {
                "nearest": -distance,
                "farthest": distance,
                "tallest": height_m,
                "shortest": -height_m,
                "northmost": north,
                "southmost": -south,
                "eastmost": east,
                "westmost": -west,
            }[selector.rank]
        best = max(scores.values(), default=0.0)
        return [entity_id for entity_id, score in scores.items() if score >= best - TOLERANCE]


def load_world(path: PathLike) -> World:
    """The World of a map file."""
    return World.of(read_record(WorldMap, path))
