"""Orbits, surveys and corridors: whether one fits into an area, and how long its path has to be."""

import math

import numpy as np
import shapely

from uav_nl2stl.certificates.areas import ARC_ERROR, Shape
from uav_nl2stl.certificates.reachable import SLACK_M
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.world.corridors import END_REACH_M, ends_of

_SECTORS = 360  # each is wider than the angle by which an orbit may fall short of a turn


def least_path_m(manner: n.Manner, place: Shape, room: Shape) -> float:
    """A lower bound on the length of the manoeuvre, if its shadow stays in `room`; infinite if it cannot."""
    if room.is_empty:
        return math.inf
    match manner:
        case n.Orbit(turns=turns):
            return _orbit_m(place.centroid, room, turns)
        case n.Survey(spacing_m):
            return _survey_m(place, room, spacing_m / 2 + SLACK_M)
        case n.Follow():
            return _corridor_m(place, room)
    return 0.0


def _orbit_m(centre: shapely.Point, room: Shape, turns: int) -> float:
    """It is seen from the centre on every bearing, and is no shorter than the circle through its nearest point."""
    angles, far_m = np.linspace(0, 2 * math.pi, _SECTORS + 1), 2 * shapely.hausdorff_distance(centre, room)
    rim = centre.coords[0] + far_m * np.column_stack([np.cos(angles), np.sin(angles)])
    sectors = shapely.polygons(np.stack([np.broadcast_to(centre.coords[0], (_SECTORS, 2)), rim[:-1], rim[1:]], axis=1))
    shapely.prepare(room)
    if not shapely.intersects(room, sectors).all():
        return math.inf
    return 2 * math.pi * (turns - 1 / _SECTORS) * float(centre.distance(room))


def _survey_m(footprint: Shape, room: Shape, reach_m: float) -> float:
    """A path of length l comes within r of at most 2 r l + pi r² of ground, and spans the footprint less 2 r."""
    if not room.buffer(reach_m * (1 + ARC_ERROR), quad_segs=8).covers(footprint):
        return math.inf
    corners = shapely.get_coordinates(footprint.convex_hull)
    width_m = np.linalg.norm(corners[:, None] - corners, axis=2).max()
    return float(max((footprint.area - math.pi * reach_m**2) / (2 * reach_m), width_m - 2 * reach_m, 0.0))


def _corridor_m(footprint: Shape, room: Shape) -> float:
    """One connected part of the room comes near both ends."""
    ends, reach_m = shapely.points(ends_of(footprint)), END_REACH_M + SLACK_M
    parts = shapely.get_parts(room.buffer(SLACK_M, quad_segs=2))
    if not any(shapely.dwithin(part, ends, reach_m).all() for part in parts):
        return math.inf
    return max(float(shapely.distance(*ends)) - 2 * reach_m, 0.0)
