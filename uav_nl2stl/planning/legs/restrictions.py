"""What a leg must keep to, as plain geometry. Each object is made once for a mission, and compares by identity."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import World, geometry
from uav_nl2stl.world.prisms import Prisms

ALWAYS = (-math.inf, math.inf)
_ONLY = np.zeros(1, np.int64)
_NO_TRACK = np.empty((0, 3))


@dataclass(frozen=True, eq=False)
class Volume:
    """The points within `reach_m` of a prism. With infinite heights that is measured level; one corner makes a disc."""

    name: str
    corners: Floats
    reach_m: float = 0.0
    low_m: float = -math.inf
    high_m: float = math.inf
    track: Floats | None = None

    @classmethod
    def of(cls, entity_id: str, world: World, reach_m: float = 0.0) -> "Volume":
        entity = world.entity(entity_id)
        low_m, high_m = world.prisms.heights[world.index[entity_id]].tolist()
        track = np.array(entity.track, float) if entity.track else None
        return cls(
            next(iter(entity.names), entity_id), np.array(entity.footprint, float), reach_m, low_m, high_m, track
        )

    @cached_property
    def column(self) -> "Volume":
        """Its plan view, at any height."""
        return Volume(self.name, self.corners, self.reach_m, track=self.track)

    @cached_property
    def middle(self) -> Floats:
        """The centroid, or else a point that is inside."""
        centre = self.outline.centroid
        centre = centre if self.outline.intersects(centre) else self.outline.representative_point()
        return np.array([centre.x, centre.y])

    @cached_property
    def outline(self) -> shapely.Geometry:
        return shapely.Polygon(self.corners) if len(self.corners) > 2 else shapely.MultiPoint(self.corners).convex_hull

    @cached_property
    def _prisms(self) -> Prisms:
        track = _NO_TRACK if self.track is None else self.track
        moves = track[:, 1:] if len(track) else np.zeros((1, 2))
        box = np.hstack([self.corners.min(axis=0) + moves.min(axis=0), self.corners.max(axis=0) + moves.max(axis=0)])
        heights, starts = np.array([[self.low_m, self.high_m]]), np.array([0, len(self.corners)])
        return Prisms(self.corners, starts, heights, box[None], np.array([ALWAYS]), track, np.array([0, len(track)]))

    def distances_m(self, points: Floats) -> Floats:
        """How far outside each row of t, x, y, z is; negative inside."""
        return geometry.signed_distances(self._prisms, 0, False, np.ascontiguousarray(points)) - self.reach_m

    def may_touch(self, south_west: Floats, north_east: Floats) -> bool:
        """False if it is never in that box."""
        west, south, east, north = self._prisms.boxes[0] + self.reach_m * np.array([-1, -1, 1, 1])
        return bool(
            west <= north_east[0] and south <= north_east[1] and south_west[0] <= east and south_west[1] <= north
        )

    def across_m(self, points: Floats) -> Floats:
        """The level distance of each row of x, y from the footprint; negative inside."""
        return self.column.distances_m(np.pad(points, ((0, 0), (1, 1)))) + self.reach_m

    def times_inside(self, flight: Floats, spare_m: float = 0.0) -> list[tuple[float, float]]:
        windows = np.array([ALWAYS])
        return sorted(geometry.times_within(self._prisms, _ONLY, windows, False, self.reach_m + spare_m, flight))

    def at(self, time_s: float) -> "Volume":
        """The volume at rest where its track has it at that time."""
        if self.track is None:
            return self
        offset = [np.interp(time_s, self.track[:, 0], axis) for axis in self.track.T[1:]]
        return Volume(self.name, self.corners + offset, self.reach_m, self.low_m, self.high_m)

    @cached_property
    def swept(self) -> tuple["Volume", ...]:
        """Volumes at rest that together hold it at all times."""
        if self.track is None:
            return (self,)
        places = [self.corners + offset for offset in self.track[:, 1:]]
        hulls = [shapely.MultiPoint(np.vstack(places[k : k + 2])).convex_hull for k in range(max(len(places) - 1, 1))]
        sizes = (self.reach_m, self.low_m, self.high_m)
        return tuple(Volume(self.name, shapely.get_coordinates(hull), *sizes) for hull in hulls)


@dataclass(frozen=True, eq=False)
class Exclusion:
    volume: Volume
    period_s: tuple[float, float] = ALWAYS
    hazard: bool = True
    """A pilot keeps a margin from it. A goal that may not be entered yet, or again, needs none."""

    @property
    def timed(self) -> bool:
        return self.volume.track is not None or self.period_s[0] > 0 or self.period_s[1] < math.inf

    @cached_property
    def at_all_times(self) -> tuple["Exclusion", ...]:
        return tuple(Exclusion(part, ALWAYS, self.hazard) for part in self.volume.swept)


@dataclass(frozen=True, eq=False)
class Confinement:
    volumes: tuple[Volume, ...]
    """The flight stays in their union."""


@dataclass(frozen=True, eq=False)
class HeightLimit:
    """Metres above the ground; everywhere, or in the plan view of `where`."""

    low_m: float = -math.inf
    high_m: float = math.inf
    where: Volume | None = None
    aim_m: float | None = None
    """The cruise height that was asked for."""


@dataclass(frozen=True, eq=False)
class SpeedLimit:
    low_mps: float = 0.0
    high_mps: float = math.inf
    where: Volume | None = None
    cruise: bool = False
    """Level legs are to be flown at `high_mps`."""


@dataclass(frozen=True, eq=False)
class ClearanceLimit:
    low_m: float
    where: Volume | None = None


Restriction = Exclusion | Confinement | HeightLimit | SpeedLimit | ClearanceLimit
Restrictions = frozenset[Restriction]


def standing_restrictions(world: World) -> Restrictions:
    """The map's rules, less the solids that never move or vanish: every height field begins with those."""
    rules = world.rules
    found: list[Restriction] = [HeightLimit(high_m=rules.ceiling_m), SpeedLimit(high_mps=rules.max_speed_mps)]
    found.append(ClearanceLimit(rules.min_clearance_m))
    for zone in world.no_fly_zones:
        since_s, until_s = world.prisms.active[world.index[zone.id]].tolist()
        found.append(Exclusion(Volume.of(zone.id, world), (since_s, until_s)))
    return frozenset(found)
