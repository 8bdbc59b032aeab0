"""Heights above home, above sea level and above the terrain, to and from a map's z."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

import numpy as np
import shapely
from numpy.typing import ArrayLike

from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import World
from uav_schemas.errors import InputError
from uav_schemas.world import Entity

_SURELY_ON_THE_ROOF_M = 2.0


class Above(StrEnum):
    """What a height counts from."""

    HOME = "home"
    SEA_LEVEL = "sea level"
    TERRAIN = "terrain"


@dataclass(frozen=True)
class HeightFrame:
    world: World
    home: tuple[float, float, float]
    """Where the vehicle stood, in the map's frame."""
    datum_amsl_m: float | None
    """How far z = 0 is above sea level, if that is known."""

    @classmethod
    def at(
        cls,
        world: World,
        x: float,
        y: float,
        ground_elevation_m: float | None = None,
        home_amsl_m: float | None = None,
        *,
        level_error_m: float = 0.0,
    ) -> Self:
        """With home at a position. Sea level comes from the stated elevation of the ground there, or else from the
        map's terrain, or else from the elevation that a file gives for home."""
        home_z, terrain = launch_height_m(world, x, y, level_error_m), world.map.terrain
        datum_amsl_m = terrain.datum_amsl_m if terrain else None
        if ground_elevation_m is not None:
            datum_amsl_m = ground_elevation_m - float(world.ground_m(x, y))
        elif datum_amsl_m is None and home_amsl_m is not None:
            datum_amsl_m = home_amsl_m - home_z
        return cls(world, (x, y, home_z), datum_amsl_m)

    def to_z(self, above: Above, x: ArrayLike, y: ArrayLike, height_m: ArrayLike) -> Floats:
        return np.asarray(np.add(height_m, self._zero_z(above, x, y)), float)

    def from_z(self, above: Above, x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Floats:
        return np.asarray(np.subtract(z, self._zero_z(above, x, y)), float)

    def _zero_z(self, above: Above, x: ArrayLike, y: ArrayLike) -> Floats | float:
        if above is Above.HOME:
            return self.home[2]
        if above is Above.TERRAIN:
            return self.world.ground_m(x, y)
        if self.datum_amsl_m is None:
            raise InputError("the height is above sea level, and the ground's is unknown; give --ground-elevation")
        return -self.datum_amsl_m


def pads_at(world: World, x: float, y: float) -> list[Entity]:
    """The pads at rest whose footprints hold this position."""
    return [pad for pad in world.pads if not pad.track and shapely.intersects_xy(world.polygon(pad.id), x, y)]


def launch_height_m(world: World, x: float, y: float, level_error_m: float = 0.0) -> float:
    """Where a vehicle stands at a position: on the ground, on a roof pad, or on a roof well in from its edge.

    A take-off beside a wall may fall just within the footprint, and lifting the whole flight by the building's height
    would hide collisions. Under a bridge or an arch it stands on the ground.
    """
    ground_m, point = float(world.ground_m(x, y)), shapely.Point(x, y)
    if floors := [pad.z[0] for pad in pads_at(world, x, y)]:
        return world.surface_m(x, y, max(floors))
    standing_m = ground_m
    for index in sorted(world.roofs_beneath(x, y, math.inf), key=lambda index: world.map.entities[index].z):
        solid, inset_m = world.map.entities[index], world.polygons[index].boundary.distance(point)
        if solid.permanent and solid.z[0] <= standing_m + 1 and inset_m >= max(_SURELY_ON_THE_ROOF_M, level_error_m):
            standing_m = max(standing_m, solid.z[1])
    return standing_m
