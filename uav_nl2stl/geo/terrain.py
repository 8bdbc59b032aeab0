"""A map's terrain from elevation models: a grid that no sample of theirs rises above."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from scipy import ndimage

from uav_nl2stl.arrays import Floats
from uav_nl2stl.geo.elevation_files import ElevationFile
from uav_nl2stl.geo.features import Tally, Tracker
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.geo.relief import Relief
from uav_nl2stl.world.ground import Ground
from uav_schemas.errors import InputError
from uav_schemas.world import Terrain

_FINEST_CELL_M = 5
_MOST_POSTS = 500_000
_SMALL_GAP_M = 15.0
"""Ground this near to known ground is filled in from it."""
_BELOW_THE_SEA_M = -10.0


@dataclass(frozen=True)
class ImportedTerrain:
    terrain: Terrain
    relief: Relief
    unknown: Any
    """Where no model has a height."""


def read_terrain(
    paths: Sequence[Path],
    frame: LocalFrame,
    size: tuple[float, float],
    unit: str | None,
    elsewhere_m: float | None,
    tally: Tally,
    track: Tracker,
) -> ImportedTerrain:
    """`elsewhere_m` is the elevation where the files have none, such as 0 for the sea."""
    coarsest_m = math.ceil(math.sqrt(size[0] * size[1] / _MOST_POSTS))
    area = shapely.box(0, 0, *size).buffer(max(coarsest_m, 50), join_style="mitre")
    files = [file for path in paths if (file := ElevationFile(path, frame, area, unit, tally)).samples]
    spacing_m = min((file.spacing_m for file in files), default=0.0)
    cell_m = max(_FINEST_CELL_M, coarsest_m, min(round(spacing_m / 2), 30))
    columns, rows = (math.ceil(side_m / cell_m) + 1 for side_m in size)
    posts = (np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1).reshape(-1, 2) * cell_m).astype(float)
    heights_m = _interpolated(files, posts).reshape(rows, columns)
    if np.isnan(heights_m).all():
        raise InputError(f"{', '.join(map(str, paths))}: no height in it lies under the map; it is of another area")
    heights_m, is_unknown = _filled(heights_m, cell_m, elsewhere_m, tally)

    raised_m, sunk_m = _misfits(files, heights_m, cell_m, track)
    upper_m, lower_m = heights_m + raised_m, heights_m - sunk_m
    datum_m = math.floor(lower_m.min() + 1e-3)
    upper = _terrain(np.ceil((upper_m - datum_m) * 100 - 0.1) / 100, cell_m, datum_m)
    lower = _terrain(np.floor((lower_m - datum_m) * 100 + 0.1) / 100, cell_m, datum_m)
    tally.warnings.append(
        f"the terrain comes from samples {spacing_m:.0f} m apart, and misses what lies between them; to hide no peak "
        f"it stands up to {(upper_m - lower_m).max():.1f} m above them, so a flight may be that much higher than stated"
    )
    if datum_m < _BELOW_THE_SEA_M:
        tally.warnings.append(f"the terrain falls to {datum_m} m; if that is a sea bed, the water is not on the map")
    return ImportedTerrain(upper, Relief.between(upper, lower), _around(is_unknown, cell_m))


def _terrain(heights_m: Floats, cell_m: float, datum_m: float) -> Terrain:
    return Terrain(cell_m=cell_m, heights_m=(np.maximum(heights_m, 0) + 0.0).tolist(), datum_amsl_m=datum_m)


def _interpolated(files: list[ElevationFile], posts: Floats) -> Floats:
    """The files' heights at the posts: the highest where they overlap, and NaN where none has any."""
    heights_m = np.full(len(posts), np.nan)
    for file in files:
        pixels = file.to_pixels(posts)
        between, nearest = np.full((2, len(posts)), np.nan)
        for first, block in file.blocks():
            local, last = pixels - first, np.array(block.shape[::-1]) - 1
            for values, order, reach in ((between, 1, 0.0), (nearest, 0, 0.5)):
                inside = ((local >= -reach) & (local <= last + reach)).all(axis=1)
                values[inside] = ndimage.map_coordinates(block, local[inside].T[::-1], order=order, mode="nearest")
        heights_m = np.fmax(heights_m, np.where(np.isnan(between), nearest, between))
    return heights_m


def _filled(heights_m: Floats, cell_m: float, elsewhere_m: float | None, tally: Tally) -> tuple[Floats, Any]:
    """Heights for every post, and the posts whose height is no more than a stand-in."""
    is_gap = np.isnan(heights_m)
    if not is_gap.any():
        return heights_m, is_gap
    reach = math.ceil(_SMALL_GAP_M / cell_m)
    highest_near_m = ndimage.maximum_filter(np.where(is_gap, -np.inf, heights_m), 2 * reach + 1, mode="nearest")
    is_wide = is_gap & ndimage.maximum_filter(np.isinf(highest_near_m), 2 * reach + 1, mode="nearest")
    nearest = ndimage.distance_transform_edt(is_gap, return_distances=False, return_indices=True)
    stand_in_m = heights_m[tuple(nearest)] if elsewhere_m is None else elsewhere_m
    if (is_gap & ~is_wide).any():
        tally.warnings.append("small gaps in the elevation model are filled with the highest ground around them")
    if is_wide.any():
        tally.warnings.append(
            f"the elevation model has no data for {is_wide.mean():.1%} of the map, "
            + (
                "which is closed as a no-fly zone; add its tile, or give its elevation with --ground-elevation"
                if elsewhere_m is None
                else f"which is taken to lie {elsewhere_m:g} m above sea level"
            )
        )
    filled_m = np.where(is_wide, stand_in_m, np.where(is_gap, highest_near_m, heights_m))
    return filled_m, is_wide & (elsewhere_m is None)


def _misfits(files: list[ElevationFile], heights_m: Floats, cell_m: float, track: Tracker) -> tuple[Floats, Floats]:
    """How far each post must rise, and sink, for the surface to pass above, and below, every sample of its cells.

    An even slope needs neither, so it stays as it is; taking the highest sample of each cell would lift it.
    """
    least_m = heights_m.min()
    ground = Ground(_terrain(heights_m - least_m, cell_m, least_m))
    cells = np.array(heights_m.shape[::-1]) - 1
    above_m, below_m = np.zeros((2, *cells[::-1]))
    blocks = ((file, *block) for file in files for block in file.blocks())
    for file, first, block in track(blocks, "Fitting the terrain"):
        row, column = np.nonzero(~np.isnan(block))
        points = file.to_metres(first + np.column_stack([column, row]))
        misfit_m = block[row, column] - least_m - ground.at(*points.T)
        inside = ((points >= 0) & (points <= cells * cell_m)).all(axis=1)
        i, j = np.minimum(points[inside] // cell_m, cells - 1).astype(int).T
        np.maximum.at(above_m, (j, i), misfit_m[inside])
        np.maximum.at(below_m, (j, i), -misfit_m[inside])
    return _at_posts(above_m), _at_posts(below_m)


def _at_posts(per_cell: Floats) -> Floats:
    padded = np.pad(per_cell, 1)
    return np.asarray(np.max([padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:]], axis=0))


def _around(is_marked: Any, cell_m: float) -> Any:
    """The cells that touch a marked post, as one shape."""
    changes = np.diff(np.pad(is_marked, ((0, 0), (1, 1))).astype(int), axis=1)
    (row, first), (_, stop) = np.nonzero(changes > 0), np.nonzero(changes < 0)
    return shapely.union_all(shapely.box((first - 1) * cell_m, (row - 1) * cell_m, stop * cell_m, (row + 1) * cell_m))
