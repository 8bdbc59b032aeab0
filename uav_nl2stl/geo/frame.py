"""Between WGS 84 degrees and a map's metres."""

from typing import Any, NamedTuple, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike

from uav_nl2stl.arrays import Floats
from uav_nl2stl.geo.features import Feature
from uav_nl2stl.geo.footprints import repaired
from uav_schemas.errors import InputError, MissingExtraError
from uav_schemas.world import Origin, WorldMap


class BoundingBox(NamedTuple):
    """In degrees."""

    west: float
    south: float
    east: float
    north: float


def in_degree_range(lon_lat: ArrayLike) -> bool:
    return bool(np.all(np.abs(np.asarray(lon_lat, dtype=float)) <= (180, 90)))


class LocalFrame:
    """The azimuthal equidistant projection about an origin. Within 50 km its scale is off by about 1 cm per km."""

    def __init__(self, origin: Origin) -> None:
        try:
            from pyproj import Proj
        except ImportError:
            raise MissingExtraError("Working in latitude and longitude", "geo") from None
        self._projection = Proj(proj="aeqd", lat_0=origin.lat, lon_0=origin.lon, ellps="WGS84")

    @classmethod
    def of(cls, world_map: WorldMap) -> Self:
        if world_map.origin is None:
            raise InputError(f"the map {world_map.map_id} has no origin, so it has no latitudes and longitudes")
        return cls(world_map.origin)

    def to_metres(self, lon_lat: ArrayLike) -> Floats:
        """Rows of (longitude, latitude) as rows of (x, y)."""
        if not in_degree_range(lon_lat):
            raise InputError("a position is not in degrees: latitude lies within ±90 and longitude within ±180")
        return np.stack(self._projection(*np.asarray(lon_lat, dtype=float).T), axis=-1)

    def to_degrees(self, x_y: ArrayLike) -> Floats:
        """Rows of (x, y) as rows of (longitude, latitude)."""
        x, y = np.asarray(x_y, dtype=float).T
        return np.stack(self._projection(x, y, inverse=True), axis=-1)

    def project(self, geometry: Any) -> Any:
        # An edge that is straight in degrees bends in metres, so long ones are cut up first.
        return shapely.transform(shapely.segmentize(geometry, 0.005), self.to_metres)

    def project_features(self, features: list[Feature]) -> list[Feature]:
        shapes = self.project(np.array([feature.geometry for feature in features], object))
        for index in np.flatnonzero(~shapely.is_valid(shapes)):
            shapes[index] = repaired(shapes[index])
        return [Feature(feature.ref, feature.tags, shape) for feature, shape in zip(features, shapes, strict=True)]

    def vicinity(self, area: Any, margin_m: float) -> Any:
        """A rectangle in degrees around an area in metres."""
        return shapely.transform(area.buffer(margin_m).segmentize(1_000), self.to_degrees).envelope
