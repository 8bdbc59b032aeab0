"""Elevation models, read with rasterio, in metres above sea level."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from uav_nl2stl.arrays import Floats
from uav_nl2stl.geo.features import Tally
from uav_nl2stl.geo.file_kinds import check_kind
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.geo.lengths import FOOT_M, METRES_PER_UNIT
from uav_schemas.errors import InputError, MissingExtraError

MAX_SAMPLES = 200_000_000
LAND_M = (-500.0, 9_000.0)
"""No land lies outside this range, so a value outside it stands for "no data", declared or not."""
# Named one by one, because some of GDAL's other formats point to further files or to servers.
_DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".hgt": "SRTMHGT", ".asc": "AAIGrid", ".img": "HFA"}
_BLOCK = 512


class ElevationFile:
    """The part of one file that lies under a rectangle of the map."""

    def __init__(self, path: Path, frame: LocalFrame, area: Any, unit: str | None, tally: Tally) -> None:
        self._path, self._frame = path, frame
        with self._open() as raster:
            from pyproj import CRS, Transformer

            if raster.crs is None or raster.transform.is_identity:
                raise InputError(f"{path}: does not say where it lies; assign its coordinate system with gdal_edit")
            if raster.count > 2 or raster.dtypes[0] == "uint8":
                raise InputError(f"{path}: holds a picture, such as a shaded relief, and not heights")
            crs = CRS.from_wkt(raster.crs.to_wkt(version="WKT2_2019"))
            if not (crs.is_geographic or crs.is_projected):
                raise InputError(f"{path}: its coordinate system ({crs.name}) is not tied to the Earth")
            unit_m = _unit_m(path, crs, unit or raster.units[0], tally)
            self._scale, self._offset = raster.scales[0] * unit_m, raster.offsets[0] * unit_m
            self._to_degrees = Transformer.from_crs(crs.to_2d(), "EPSG:4326", always_xy=True)
            self._affine, size = raster.transform, (raster.width, raster.height)
        rim = self.to_pixels(shapely.get_coordinates(area.segmentize(500)))
        rim = rim if np.isfinite(rim).all() else np.full((1, 2), -9.0)
        self._first = np.clip(np.floor(rim.min(axis=0)) - 1, 0, size).astype(int)
        self._stop = np.clip(np.ceil(rim.max(axis=0)) + 2, 0, size).astype(int)
        self.samples = int(np.prod(self._stop - self._first))
        if self.samples > MAX_SAMPLES:
            raise InputError(
                f"{path}: {self.samples:,} heights lie under the map, over the limit of {MAX_SAMPLES:,}; "
                "choose a part with --bbox, or coarsen it with `gdalwarp -r max`"
            )

    def _open(self) -> Any:
        try:
            import rasterio
        except ImportError:
            raise MissingExtraError("Reading terrain", "geo") from None
        check_kind(self._path)
        if (driver := _DRIVERS.get(self._path.suffix.lower())) is None:
            raise InputError(f"{self._path}: the name of an elevation model must end in {', '.join(_DRIVERS)}")
        try:
            with warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning):
                return rasterio.open(self._path.absolute(), driver=driver)
        except rasterio.errors.RasterioIOError:
            raise self._unreadable() from None

    def _unreadable(self) -> InputError:
        return InputError(f"{self._path}: not a readable elevation model; it is cut short, damaged or of another kind")

    def to_pixels(self, x_y: Floats) -> Floats:
        """Rows of the map's (x, y) as rows of (column, row), whole at a pixel's centre."""
        a, b, c, d, e, f = (~self._affine)[:6]
        x, y = self._to_degrees.transform(*self._frame.to_degrees(x_y).T, direction="INVERSE")
        with np.errstate(invalid="ignore"):
            return np.column_stack([a * x + b * y + c - 0.5, d * x + e * y + f - 0.5])

    def to_metres(self, pixels: Floats) -> Floats:
        (a, b, c, d, e, f), (column, row) = self._affine[:6], pixels.T + 0.5
        lon, lat = self._to_degrees.transform(a * column + b * row + c, d * column + e * row + f)
        return self._frame.to_metres(np.column_stack([lon, lat]))

    @property
    def spacing_m(self) -> float:
        corner, *neighbours = self.to_metres(self._first + np.array([[0.0, 0], [1, 0], [0, 1]]))
        return float(np.linalg.norm(np.array(neighbours) - corner, axis=1).min())

    def blocks(self) -> Iterator[tuple[Floats, Floats]]:
        """Each block's first (column, row), and its heights, NaN where there are none. Neighbours overlap by one."""
        with self._open() as raster:
            for row in range(self._first[1], self._stop[1], _BLOCK):
                for column in range(self._first[0], self._stop[0], _BLOCK):
                    last_column, last_row = np.minimum((column + _BLOCK + 1, row + _BLOCK + 1), self._stop)
                    try:
                        values = raster.read(1, window=((row, last_row), (column, last_column)), masked=True)
                    except OSError:
                        raise self._unreadable() from None
                    heights_m = values.astype(float).filled(np.nan) * self._scale + self._offset
                    is_land = (heights_m >= LAND_M[0]) & (heights_m <= LAND_M[1])
                    yield np.array([column, row], float), np.where(is_land, heights_m, np.nan)


def _unit_m(path: Path, crs: Any, stated: str | None, tally: Tally) -> float:
    vertical = crs.axis_info[2] if len(crs.axis_info) > 2 else None
    if vertical and ("ellipsoid" in vertical.name.lower() or vertical.direction != "up"):
        raise InputError(f"{path}: holds {vertical.name.lower()}s; convert them to heights above sea level (gdalwarp)")
    if word := (stated or "").strip().lower():
        if "foot" in word or "feet" in word or word in ("ftus", "us-ft"):
            return FOOT_M
        if word not in METRES_PER_UNIT:
            raise InputError(f"{path}: its heights are in {stated!r}; say m or ft with --terrain-unit")
        return METRES_PER_UNIT[word]
    if vertical:
        return float(vertical.unit_conversion_factor)
    if crs.is_projected and crs.axis_info[0].unit_conversion_factor != 1:
        raise InputError(f"{path}: its grid is in feet and its heights have no unit; say m or ft with --terrain-unit")
    tally.assume("elevation models that state no unit, read as metres above sea level", path.name)
    return 1.0
