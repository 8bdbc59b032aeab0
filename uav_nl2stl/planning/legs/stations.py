"""The points at which a visit can be made, each with a price in seconds for what a pilot would dislike about it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uav_nl2stl.arrays import Booleans, Floats
from uav_nl2stl.planning.legs.height_field import (
    CONCESSION_S,
    LEAST_MARGIN_M,
    LOW_Z,
    HeightField,
    heights_inside,
    heights_z,
)
from uav_nl2stl.planning.legs.raster import cells_near
from uav_nl2stl.planning.legs.restrictions import ClearanceLimit, Exclusion, Restrictions, Volume
from uav_nl2stl.world import World, geometry

_OFF_CENTRE_S_PER_M = 10.0
_LEAST_DEPTH_M = 0.02
_MOST_CELLS = 4_000
_MOST_LANDING_SPOTS = 48


class Stations(NamedTuple):
    points: Floats
    """Rows of x, y."""
    low_z: Floats
    high_z: Floats
    price_s: Floats

    def where(self, chosen: Booleans) -> "Stations":
        return Stations(*(column[chosen] for column in self))

    @staticmethod
    def joined(parts: Sequence["Stations"]) -> "Stations":
        return Stations(*(np.concatenate(columns) for columns in zip(*parts, strict=True)))


def stations_in(
    volumes: Sequence[Volume], fields: Sequence[HeightField], world: World, here: Floats, depth_m: float, central: bool
) -> Stations:
    """Points in all of the volumes that all of the fields allow; `depth_m` deep, and `central`, where that can be."""
    raster, volume = fields[0].raster, volumes[-1]
    cells, _ = cells_near(raster, volume.corners, volume.reach_m, 0.0)
    for field in fields:
        cells = cells[field.open_at(raster.centres(cells))]
    points = np.vstack([here, volume.middle, raster.centres(cells[:: 1 + len(cells) // _MOST_CELLS])])
    bands, price_s = _bands_at(points, fields, world, exact=2)
    across_m = [each.across_m(points) for each in volumes]
    low_z, high_z = np.full(len(points), math.inf), np.full(len(points), -math.inf)
    depths_m = sorted({depth_m, max(depth_m / 2, LEAST_MARGIN_M), LEAST_MARGIN_M, _LEAST_DEPTH_M}, reverse=True)
    concessions = np.zeros(len(points))
    for cramped, (low, high) in enumerate(bands):
        for shallow, wanted_m in enumerate(depths_m):
            inside = [heights_inside(each, across, wanted_m) for each, across in zip(volumes, across_m, strict=True)]
            lowest, highest = np.max([low, *(z for z, _ in inside)], 0), np.min([high, *(z for _, z in inside)], 0)
            found = (lowest <= highest) & (low_z > high_z)
            low_z[found], high_z[found], concessions[found] = lowest[found], highest[found], shallow + 2 * cramped
    price_s += _concession_s(depth_m) * concessions
    if central:
        price_s += _OFF_CENTRE_S_PER_M * np.hypot(*(points - volume.middle).T)
    return Stations(points, low_z, high_z, price_s).where((low_z <= high_z) & _on_the_map(points, world))


def stations_outside(
    volumes: Sequence[Volume], fields: Sequence[HeightField], world: World, depth_m: float
) -> Stations:
    """Points just outside all of the volumes, seen from above."""
    raster, beyond_m = fields[0].raster, depth_m + fields[0].raster.cell_m
    found = []
    for volume in volumes:
        cells, across_m = cells_near(raster, volume.corners, volume.reach_m + beyond_m + 10 * raster.cell_m, 0.0)
        found.append(cells[across_m > volume.reach_m])
    cells = np.concatenate(found)
    points = raster.centres(cells[:: 1 + len(cells) // _MOST_CELLS])
    outside_m = np.min([volume.across_m(points) - volume.reach_m for volume in volumes], axis=0)
    (preferred, allowed), price_s = _bands_at(points, fields, world, exact=0)
    low_z, high_z = np.where(preferred[0] <= preferred[1], preferred, allowed)
    price_s += _concession_s(depth_m) * (outside_m < depth_m)
    return Stations(points, low_z, high_z, price_s).where((low_z <= high_z) & (outside_m > LEAST_MARGIN_M))


def landing_spots(
    volume: Volume, field: HeightField, restrictions: Restrictions, world: World, margin_m: float, roof: bool
) -> Stations:
    """Points of the surface with free air above them: the middle if it serves, and on a roof only if one is meant."""
    cells, across_m = cells_near(field.raster, volume.corners, volume.reach_m if len(volume.corners) < 3 else 0.0, 1e3)
    usable = field.is_open[cells]
    bare = usable & (field.allowed[LOW_Z, cells] == -math.inf)
    chosen = usable if roof or not bare.any() else bare
    cells = cells[chosen][np.argsort(across_m[chosen], kind="stable")]
    spread = cells[:: 1 + len(cells) // _MOST_LANDING_SPOTS]
    points = np.vstack([volume.middle, field.raster.centres(np.append(cells[:4], spread))])
    surface_z = np.array([world.surface_m(x, y) for x, y in points])
    rows = np.column_stack([np.zeros(len(points)), points, surface_z])
    limits = [each for each in restrictions if isinstance(each, ClearanceLimit)]
    spare_m = np.array([_clearance_m(row, world) for row in rows])
    spare_m -= np.max(
        [each.low_m * (each.where.distances_m(rows) <= 0 if each.where else np.ones(len(rows))) for each in limits], 0
    )
    for each in restrictions:
        if isinstance(each, Exclusion) and not each.timed:
            spare_m = np.minimum(spare_m, each.volume.distances_m(rows))
    price_s = _OFF_CENTRE_S_PER_M / 5 * np.hypot(*(points - volume.middle).T)
    price_s += 10 * CONCESSION_S * (surface_z > world.ground_m(*points.T)) * (not roof)
    price_s += CONCESSION_S * np.maximum(margin_m - spare_m, 0.0)
    tops_z = heights_z(field.allowed[:, field.raster.cells_at(points)], world.ground_m(*points.T))[1]
    possible = (spare_m > 1e-3) & (tops_z > surface_z) & (volume.distances_m(rows + np.array([0, 0, 0, 1e-6])) < 0)
    return Stations(points, surface_z, surface_z, price_s).where(possible & _on_the_map(points, world))


def _on_the_map(points: Floats, world: World) -> Booleans:
    return np.asarray(((points >= 0) & (points <= world.map.size)).all(axis=1))


def _clearance_m(row: Floats, world: World) -> float:
    """From the solids that last, less the roofs beneath."""
    windows = world.prisms.active.copy()
    passing = (windows[:, 1] < math.inf) | (np.diff(world.prisms.track_start) > 0)
    windows[passing] = windows[world.roofs_beneath(*row[1:])] = (math.inf, -math.inf)
    return float(geometry.clearances(world.prisms, world.solids, windows, row[None])[0])


def _concession_s(depth_m: float) -> float:
    return CONCESSION_S if depth_m > LEAST_MARGIN_M else 0.1


def _bands_at(points: Floats, fields: Sequence[HeightField], world: World, exact: int) -> tuple[Floats, Floats]:
    """The preferred and the allowed z at points, and a price. The first `exact` may borrow a cell close by."""
    ground_m, price_s = world.ground_m(*points.T), np.zeros(len(points))
    bands = np.zeros((2, 2, len(points))) + np.array([[-math.inf], [math.inf]])
    for field in fields:
        cells = field.raster.cells_at(points)
        for number in range(exact):
            if not field.is_open[cells[number]] and (entry := field.entry(points[number])) is not None:
                cells[number], price_s[number] = field.raster.cells_at(entry[None])[0], 10 * CONCESSION_S
        low_z, high_z = heights_z(np.array([field.preferred[:, cells], field.allowed[:, cells]]), ground_m)
        bands[:, 0] = np.where(field.is_open[cells], np.maximum(bands[:, 0], low_z), math.inf)
        bands[:, 1] = np.minimum(bands[:, 1], high_z)
        price_s += field.crowding[cells] * field.crowding_price_s / len(fields)
    return bands, price_s
