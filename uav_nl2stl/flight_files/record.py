"""What a flight file holds, once it is in the map's frame."""

from dataclasses import dataclass

from shapely import intersects_xy

from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import World
from uav_schemas.world import Entity


@dataclass(frozen=True)
class FlightRecord:
    trajectory: Floats
    """Rows of t, x, y, z."""
    notes: tuple[str, ...] = ()
    """What had to be assumed in reading it."""


@dataclass(frozen=True)
class Reading:
    """A whole file, on its own clock."""

    points: Floats
    notes: tuple[str, ...] = ()
    default_span_s: tuple[float, float] | None = None
    """For a log, whose clock need not start with the mission: the part that is the flight."""


def pads_at(world: World, x: float, y: float) -> list[Entity]:
    """The pads at rest whose footprints hold this position."""
    return [pad for pad in world.pads if not pad.track and intersects_xy(world.polygon(pad.id), x, y)]


def surface_height_m(world: World, x: float, y: float) -> float:
    """Where a vehicle stands at this position: on the roof if there is a roof pad, otherwise on the ground.

    A roof with no pad does not count. A take-off beside a wall may fall within the building's footprint, and lifting
    the whole flight by its height would hide collisions.
    """
    floors = [pad.z[0] for pad in pads_at(world, x, y)]
    roofs = world.roofs_beneath(x, y, max(floors)) if floors else []
    return max((world.map.entities[index].z[1] for index in roofs), default=0.0)
