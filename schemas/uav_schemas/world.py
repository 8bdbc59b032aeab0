"""Maps: x east, y north, z up, in metres; time in seconds. With no terrain, the ground is z = 0."""

from collections import Counter
from enum import StrEnum
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from uav_schemas.base import StrictRecord, added
from uav_schemas.limits import MAX_COORDINATE_M, MAX_ENTITIES, MAX_TERRAIN_POSTS

ID_PATTERN = r"\w[\w.:-]*"
EntityId = Annotated[str, Field(pattern=f"^{ID_PATTERN}$", max_length=200)]
Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]


class Kind(StrEnum):
    BUILDING = "building"
    OBSTACLE = "obstacle"
    NO_FLY_ZONE = "no_fly_zone"
    ZONE = "zone"
    CORRIDOR = "corridor"
    PAD = "pad"
    STATION = "station"
    CHARGER = "charger"
    FACE = "face"
    POINT = "point"


class Entity(StrictRecord):
    """A prism: a simple polygon between two heights."""

    id: EntityId
    kind: Kind
    names: tuple[str, ...] = ()
    footprint: tuple[tuple[Coordinate, Coordinate], ...] = Field(min_length=3)
    z: tuple[Coordinate, Coordinate]
    category: str | None = None
    parent: EntityId | None = None
    active: tuple[float, float | None] | None = Field(None, description="[from_s, to_s]; absent means always")
    track: tuple[tuple[float, Coordinate, Coordinate], ...] | None = Field(
        None, description="[[t, dx, dy], ...], linear between points and at rest outside them"
    )
    address: str | None = added(description="House number and street")

    @property
    def solid(self) -> bool:
        return self.kind in (Kind.BUILDING, Kind.OBSTACLE)

    @property
    def permanent(self) -> bool:
        """Active from t = 0 with no end."""
        return self.active is None or (self.active[0] <= 0 and self.active[1] is None)

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        if self.z[0] >= self.z[1]:
            raise ValueError(f"{self.id}: z must be [low, high] with low below high")
        if self.active and self.active[1] is not None and self.active[0] >= self.active[1]:
            raise ValueError(f"{self.id}: active must end after it starts")
        if any(a[0] >= b[0] for a, b in pairwise(self.track or ())):
            raise ValueError(f"{self.id}: the times of track must rise")
        return self


class Grid(StrictRecord):
    """The reference planner's lattice: cell centres on each layer."""

    cell_m: PositiveFloat
    layers_m: tuple[PositiveFloat, ...] = Field(min_length=1)


class Origin(StrictRecord):
    """Where x = y = 0 lies, in WGS 84 degrees."""

    lat: float = Field(ge=-90, le=90)
    lon: float = Field(ge=-180, le=180)


class Terrain(StrictRecord):
    """The ground: `heights_m[j][i]` is its z at x = i cell_m, y = j cell_m.

    Each cell is two plane triangles, split from its south-west corner to its north-east one.
    """

    cell_m: PositiveFloat
    heights_m: tuple[tuple[NonNegativeFloat, ...], ...] = Field(min_length=2)
    datum_amsl_m: float = Field(description="The height of z = 0 above mean sea level")

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        width = len(self.heights_m[0])
        if width < 2 or any(len(row) != width for row in self.heights_m):
            raise ValueError("the rows of heights_m must be equally long, with at least two heights each")
        if width * len(self.heights_m) > MAX_TERRAIN_POSTS:
            raise ValueError(f"the terrain is past the limit of {MAX_TERRAIN_POSTS:,} heights")
        return self


class Rules(StrictRecord):
    """The standing rules of a map, and the defaults that missions use."""

    ceiling_m: PositiveFloat
    min_clearance_m: NonNegativeFloat
    max_speed_mps: PositiveFloat
    max_climb_mps: PositiveFloat
    max_accel_mps2: PositiveFloat
    dwell_s: NonNegativeFloat
    approach_m: PositiveFloat


class WorldMap(StrictRecord):
    schema_version: Literal[1, 2] = 1
    map_id: str
    size: tuple[Annotated[Coordinate, Field(gt=0)], Annotated[Coordinate, Field(gt=0)]]
    grid: Grid
    origin: Origin | None = None
    attribution: str | None = Field(None, description="Credit for the data that the map was made from")
    rules: Rules
    entities: tuple[Entity, ...] = Field(max_length=MAX_ENTITIES)
    terrain: Terrain | None = added(description="Absent: flat ground at z = 0")
    assumptions: tuple[str, ...] = added((), description="What its import guessed or left out, for whoever flies on it")

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        ids = Counter(entity.id for entity in self.entities)
        for entity in self.entities:
            if ids[entity.id] > 1:
                raise ValueError(f"two entities have the id {entity.id}")
            if entity.parent is not None and entity.parent not in ids:
                raise ValueError(f"{entity.id}: its parent {entity.parent} is not on the map")
        return self

    @model_validator(mode="after")
    def _check_terrain_cover(self) -> Self:
        if terrain := self.terrain:
            posts = (len(terrain.heights_m[0]), len(terrain.heights_m))
            if any((count - 1) * terrain.cell_m < size - 1e-6 for count, size in zip(posts, self.size, strict=True)):
                raise ValueError("the terrain does not cover the map's size")
        return self


class InitialState(StrictRecord):
    x: Coordinate
    y: Coordinate
    z: Coordinate
    endurance_s: PositiveFloat | None = Field(None, description="The flight must end by then")

    @property
    def position(self) -> tuple[float, float, float]:
        return (self.x, self.y, self.z)
