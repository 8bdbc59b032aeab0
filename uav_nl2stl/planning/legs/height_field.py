"""For each cell of a raster, the heights at which a leg may fly anywhere in it.

A band has four rows: a floor and a top in the map's frame, and a floor and a top above the ground. Bands are worked out
for a few margins, the widest first. The last is what the rules allow; each cell prefers the widest that leaves it open.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from uav_nl2stl.arrays import Booleans, Floats, Integers, kernel
from uav_nl2stl.caching import cached_method
from uav_nl2stl.planning.legs.raster import Raster, cells_near
from uav_nl2stl.planning.legs.restrictions import (
    ClearanceLimit,
    Confinement,
    Exclusion,
    HeightLimit,
    Restrictions,
    SpeedLimit,
    Volume,
)
from uav_nl2stl.planning.position_clauses import split_solids
from uav_nl2stl.verifier.flyability import WINDOW_S
from uav_nl2stl.world import World

LOW_Z, HIGH_Z, LOW_ABOVE, HIGH_ABOVE = range(4)
LEAST_MARGIN_M = 0.3
"""What a tight corner and the straight steps between a flight's points can cost."""
CORNER_CUT_M = 1.0
"""How far a corner is rounded where the widest margin is kept."""
CONCESSION_S = 30.0
"""The detour that is worth flying to keep one step of margin, or of depth in a goal."""
_BOUND_MARGIN_M = 2.0  # the most that is kept from a height limit or from the edge of a place to stay in
_SEARCHED_CELLS = 2  # how far a point in a closed cell looks for an open one
_FIELDS_KEPT = 4


@dataclass(frozen=True, eq=False)
class HeightField:
    raster: Raster
    map_size_m: tuple[float, float]
    ground_m: Floats
    allowed: Floats
    preferred: Floats
    crowding: Integers
    """How many of the margins do not fit in each cell. As many as there are, and it is closed."""
    crowding_price_s: float
    is_open: Booleans
    speed_mps: Floats
    aim_m: float | None
    """The cruise height that the mission asks for here."""

    @cached_property
    def preferred_z(self) -> tuple[Floats, Floats]:
        return heights_z(self.preferred, self.ground_m)

    def open_at(self, points: Floats) -> Booleans:
        """For rows of x, y: whether they are on the map, on the raster and in an open cell."""
        raster, in_cells = self.raster, self.raster.in_cells(points)
        inside = (in_cells >= 0) & (in_cells <= (raster.columns, raster.rows)) & (points <= self.map_size_m)
        usable: Booleans = inside.all(axis=1) & self.is_open[raster.cells_at(points)]
        return usable

    def entry(self, point: Floats) -> Floats | None:
        """The point itself if its cell is open, or else the centre of the nearest open cell close by."""
        raster = self.raster
        if self.open_at(point[None])[0]:
            return point
        steps = np.arange(-_SEARCHED_CELLS, _SEARCHED_CELLS + 1) * raster.cell_m
        cells = raster.cells_at(point + np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2))
        centres = raster.centres(cells[self.is_open[cells]])
        return centres[np.hypot(*(centres - point).T).argmin()] if len(centres) else None


def heights_z(band: Floats, ground_m: Floats) -> tuple[Floats, Floats]:
    """The lowest and the highest z of bands, over the given ground."""
    return (
        np.maximum(band[..., LOW_Z, :], ground_m + band[..., LOW_ABOVE, :]),
        np.minimum(band[..., HIGH_Z, :], ground_m + band[..., HIGH_ABOVE, :]),
    )


class HeightFields:
    """The fields of one raster. `beneath` passes under what floats in the air, and not over it."""

    def __init__(self, world: World, raster: Raster, margin_m: float, *, beneath: bool = False) -> None:
        self.world, self.raster, self.margin_m, self._beneath = world, raster, margin_m, beneath
        wide = [margin_m + CORNER_CUT_M, margin_m / 2] if margin_m > 1 else [margin_m + CORNER_CUT_M]
        self._margins_m = np.array([*wide, 0.0]) + LEAST_MARGIN_M
        centres = raster.centres(np.arange(raster.size))
        self._ground_m = world.ground_m(centres[:, 0], centres[:, 1])
        self._off_the_map = (centres > world.map.size).any(axis=1)
        fixed = split_solids(world)[0]
        standing = world.prisms.heights[fixed, 0] == -math.inf
        self._standing, self._floating = fixed[standing], fixed[~standing]

    def on(self, raster: Raster) -> "HeightFields":
        return HeightFields(self.world, raster, self.margin_m, beneath=self._beneath)

    @cached_method(_FIELDS_KEPT)
    def under(self, restrictions: Restrictions) -> HeightField:
        """The field under restrictions. Those that come and go with time are left to the schedule."""
        clearances = [each for each in restrictions if isinstance(each, ClearanceLimit)]
        clearance_m = max(each.low_m for each in clearances if each.where is None)
        bands, speed_mps = self._among_solids(clearance_m).copy(), np.full(self.raster.size, math.inf)
        for each in restrictions:
            if isinstance(each, HeightLimit):
                self._limit_height(bands, each)
            elif isinstance(each, Confinement):
                self._keep_in(bands, each.volumes)
            elif isinstance(each, SpeedLimit) and each.high_mps < math.inf:
                # A flight's points are one window apart, and the step into the region must be slow already.
                cells = self._cells_in(each.where, LEAST_MARGIN_M + CORNER_CUT_M + each.high_mps * WINDOW_S)
                speed_mps[cells] = np.minimum(speed_mps[cells], each.high_mps)
            elif isinstance(each, ClearanceLimit) and each.where and each.low_m > clearance_m:
                cells, wider = self._cells_in(each.where, LEAST_MARGIN_M), self._among_solids(each.low_m)
                bands[:, LOW_Z, cells] = np.maximum(bands[:, LOW_Z, cells], wider[:, LOW_Z, cells])
        self._keep_off_solids(bands, self._floating, clearance_m)
        for each in restrictions:
            if isinstance(each, Exclusion) and not each.timed:
                self._keep_out(bands, each.volume, each.hazard)
        low_z, high_z = heights_z(bands, self._ground_m)
        crowding = np.count_nonzero(low_z > high_z, axis=0)
        is_open = (low_z[-1] <= high_z[-1]) & ~self._off_the_map
        preferred = np.choose(np.minimum(crowding, len(bands) - 1), list(bands))
        aims_m = [each.aim_m for each in restrictions if isinstance(each, HeightLimit) and each.where is None]
        aim_m = min((aim for aim in aims_m if aim is not None), default=None)
        allowed = bands[-1].copy()
        price_s = CONCESSION_S if len(bands) > 2 else 0.1
        return HeightField(
            self.raster,
            self.world.map.size,
            self._ground_m,
            allowed,
            preferred,
            crowding,
            price_s,
            is_open,
            speed_mps,
            aim_m,
        )

    @cached_method(2)
    def _among_solids(self, clearance_m: float) -> Floats:
        bands = np.empty((len(self._margins_m), 4, self.raster.size))
        bands[:, LOW_Z], bands[:, HIGH_Z], bands[:, HIGH_ABOVE] = -math.inf, math.inf, math.inf
        bands[:, LOW_ABOVE] = 2 * np.minimum(self._margins_m, _BOUND_MARGIN_M)[:, None]
        self._keep_off_solids(bands, self._standing, clearance_m)
        return bands

    def _keep_off_solids(self, bands: Floats, indices: Integers, clearance_m: float) -> None:
        prisms, reaches_m = self.world.prisms, clearance_m + self._margins_m
        for index in indices[self.raster.comes_near(prisms.boxes[indices], reaches_m[0])]:
            corners = prisms.vertices[prisms.vertex_start[index] : prisms.vertex_start[index + 1]]
            low_m, high_m = prisms.heights[index]
            _exclude(bands, self._ground_m, self.raster, corners, low_m, high_m, reaches_m, self._beneath)

    def _keep_out(self, bands: Floats, volume: Volume, hazard: bool) -> None:
        margins_m = self._margins_m if hazard else np.minimum(self._margins_m, _BOUND_MARGIN_M)
        shape = (volume.corners, volume.low_m, volume.high_m, volume.reach_m + margins_m)
        _exclude(bands, self._ground_m, self.raster, *shape, self._beneath)

    def _keep_in(self, bands: Floats, volumes: Iterable[Volume]) -> None:
        depths_m, raster = np.minimum(self._margins_m, _BOUND_MARGIN_M)[:, None], self.raster
        low_z, high_z = np.full((len(bands), raster.size), math.inf), np.full((len(bands), raster.size), -math.inf)
        for volume in volumes:
            cells, across_m = cells_near(raster, volume.at(0).corners, volume.reach_m, _BOUND_MARGIN_M + raster.cell_m)
            low, high = heights_inside(volume, across_m + raster.radius_m, depths_m)
            low_z[:, cells], high_z[:, cells] = np.minimum(low_z[:, cells], low), np.maximum(high_z[:, cells], high)
        bands[:, LOW_Z], bands[:, HIGH_Z] = np.maximum(bands[:, LOW_Z], low_z), np.minimum(bands[:, HIGH_Z], high_z)

    def _limit_height(self, bands: Floats, limit: HeightLimit) -> None:
        width_m = limit.high_m - max(limit.low_m, 0.0)
        least_m = min(LEAST_MARGIN_M if self.world.map.terrain else 0.0, width_m / 2)
        for number, band in enumerate(bands, 1):
            margin_m = self._margins_m[number - 1]
            pad_m = max(min(margin_m, _BOUND_MARGIN_M, 0.3 * width_m) * (number < len(bands)), least_m)
            cells = self._cells_in(limit.where, min(margin_m, _BOUND_MARGIN_M))
            band[LOW_ABOVE, cells] = np.maximum(band[LOW_ABOVE, cells], limit.low_m + pad_m)
            band[HIGH_ABOVE, cells] = np.minimum(band[HIGH_ABOVE, cells], limit.high_m - pad_m)

    def _cells_in(self, region: Volume | None, spare_m: float) -> Integers | slice:
        """The cells that come within `spare_m` of the region's plan view, wherever it moves."""
        if region is None:
            return slice(None)
        reach_m = region.reach_m + spare_m + self.raster.radius_m
        return np.concatenate([cells_near(self.raster, part.corners, reach_m, 0.0)[0] for part in region.swept])


def heights_inside(volume: Volume, across_m: Floats, depth_m: float | Floats) -> tuple[Floats, Floats]:
    """The z that lie `depth_m` deep in a volume, at level distances from its footprint. Low is above high for none."""
    reach_m = volume.reach_m - depth_m
    rounded_m = np.sqrt(np.maximum(reach_m**2 - np.maximum(across_m, 0.0) ** 2, 0.0))
    beyond_m = np.where(reach_m > 0, rounded_m, reach_m)
    inside = across_m <= reach_m
    return np.where(inside, volume.low_m - beyond_m, math.inf), np.where(inside, volume.high_m + beyond_m, -math.inf)


def changing_solids(world: World, restrictions: Restrictions) -> Restrictions:
    """The solids that move, come or go, to be kept out of by the clearance in force."""
    clearance_m = max(each.low_m for each in restrictions if isinstance(each, ClearanceLimit))
    return _changing_solids(world, clearance_m)


@lru_cache(maxsize=16)
def _changing_solids(world: World, clearance_m: float) -> Restrictions:
    found = []
    for solid in split_solids(world)[1]:
        since_s, until_s = world.prisms.active[world.index[solid]].tolist()
        found.append(Exclusion(Volume.of(solid, world, clearance_m), (since_s, until_s)))
    return frozenset(found)


@kernel
def _exclude(
    bands: Floats,
    ground_m: Floats,
    raster: Raster,
    corners: Floats,
    low_m: float,
    high_m: float,
    reaches_m: Floats,
    beneath: bool,
) -> None:
    """Take the surroundings of a prism out of the bands. What is left of a band is above it, or else below it."""
    radius_m = raster.cell_m * math.sqrt(0.5)
    cells, distances_m = cells_near(raster, corners, reaches_m[0] + radius_m, 0.0)
    for number in range(len(cells)):
        cell, across_m = cells[number], max(distances_m[number] - radius_m, 0.0)
        ground = ground_m[cell]
        floor = max(bands[-1, LOW_Z, cell], ground + bands[-1, LOW_ABOVE, cell])
        top = min(bands[-1, HIGH_Z, cell], ground + bands[-1, HIGH_ABOVE, cell])
        below = low_m - reaches_m[-1] > floor and (beneath or high_m + reaches_m[-1] >= top)
        for level in range(len(reaches_m)):
            if across_m <= reaches_m[level]:
                beyond_m = math.sqrt(reaches_m[level] ** 2 - across_m**2)
                if below:
                    bands[level, HIGH_Z, cell] = min(bands[level, HIGH_Z, cell], low_m - beyond_m)
                else:
                    bands[level, LOW_Z, cell] = max(bands[level, LOW_Z, cell], high_m + beyond_m)
