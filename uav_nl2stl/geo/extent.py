"""The rectangle that a map covers, and the features that reach into it."""

import math
from typing import Any

import numpy as np
import shapely

from uav_nl2stl.geo.features import Feature, Tally
from uav_nl2stl.geo.frame import BoundingBox, LocalFrame, in_degree_range
from uav_nl2stl.geo.structures import DEFAULT_HEIGHT_M, measured, structure_of
from uav_schemas.errors import InputError
from uav_schemas.world import Kind, Origin

MAX_SIDE_M = 50_000.0
SURROUNDINGS_M = 100.0
"""What reaches this near to the map is kept, since clearance to it counts."""
WIDEST_REACH_M = 500.0
"""A mast's guy wires or a turbine's blades reach the map from this far off."""
_BORDER_M = 50.0
_OVERRUN_M = 2_000.0
_METRES_PER_DEGREE = 111_320.0


def extent_of(features: list[Feature]) -> BoundingBox:
    """All the features, with room to fly round the outermost."""
    bounds = shapely.bounds([feature.geometry for feature in features])
    outward = np.array([-1, -1, 1, 1]) / _METRES_PER_DEGREE
    outward[::2] /= math.cos(math.radians(bounds[:, 1].min()))
    bounds += np.outer([_BORDER_M + _reach_m(feature) for feature in features], outward)
    # A road, a power line or a forest can run far beyond the area that was downloaded.
    is_local = np.array([not _may_run_on(feature) for feature in features])
    limit = _around(bounds[is_local] if is_local.any() else bounds) + _OVERRUN_M * outward
    return BoundingBox(*np.clip(_around(bounds), np.tile(limit[:2], 2), np.tile(limit[2:], 2)).tolist())


def _around(bounds: Any) -> Any:
    return np.concatenate([bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)])


def _may_run_on(feature: Feature) -> bool:
    is_wood = feature.tags.get("landuse") == "forest" or feature.tags.get("natural") == "wood"
    return is_wood or isinstance(feature.geometry, shapely.LineString)


def _reach_m(feature: Feature) -> float:
    """How far an obstacle may stand out from what is drawn of it."""
    structure = structure_of(feature.tags)
    if structure is None or (structure.kind is Kind.BUILDING and structure.form == "block" and not structure.sweeps):
        return 0.0
    structure = measured(structure, feature.tags, 0.0, DEFAULT_HEIGHT_M)[0]
    return structure.radius_m if structure.sweeps or not feature.geometry.area else 0.0


def airspace_of(box: BoundingBox) -> tuple[Origin, tuple[float, float]]:
    """The south-west corner, and the size in whole metres."""
    if not (in_degree_range([box[:2], box[2:]]) and box.west < box.east and box.south < box.north):
        raise InputError("the box must be west,south,east,north in degrees, west below east and south below north")
    origin = Origin(lat=round(box.south, 7), lon=round(box.west, 7))
    south_east, north_west = LocalFrame(origin).to_metres([(box.east, box.south), (box.west, box.north)])
    width_m, depth_m = math.floor(math.hypot(*south_east)), math.floor(north_west[1])
    if not all(10 <= side_m <= MAX_SIDE_M for side_m in (width_m, depth_m)):
        raise InputError(
            f"the map would be {width_m} m by {depth_m} m, and a side must be from 10 m to "
            f"{MAX_SIDE_M / 1000:.0f} km; choose the area with --bbox"
        )
    return origin, (width_m, depth_m)


def reaching_into(area: Any, features: list[Feature], frame: LocalFrame, tally: Tally) -> list[Feature]:
    """The features that reach into the area, in metres."""
    # Far from the origin the projection folds over, so the first cut is made in degrees.
    is_near = shapely.intersects([feature.geometry for feature in features], frame.vicinity(area, WIDEST_REACH_M))
    near = frame.project_features([features[index] for index in np.flatnonzero(is_near)])
    kept = [each for each in near if area.intersects(each.geometry) or area.distance(each.geometry) <= _reach_m(each)]
    refs = {feature.ref for feature in kept}
    for feature in features:
        if feature.ref not in refs:
            tally.skip("features outside the map", feature.ref)
    return kept
