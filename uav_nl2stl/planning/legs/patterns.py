"""The ground tracks that a visit may consist of: survey lines, a way through a corridor, and a ring."""

import math
from itertools import pairwise

import numpy as np
import shapely
from shapely import affinity

from uav_nl2stl.arrays import Floats
from uav_schemas.errors import InputError

MAX_SURVEY_LINES = 500
_INSET_M = 0.1
_MOST_CORNERS = 600
_OVERLAP_M = 0.2  # so that a point midway between two lines is covered beyond doubt
_RING_OVERRUN_M = 3.0  # a ring goes on past its start, so that the turn is beyond doubt a full one


def survey_lines(area: shapely.Geometry, spacing_m: float) -> Floats:
    """The ends of parallel lines that pass within half the spacing of all the area, as (lines, 2, 2).

    They run along the side of its hull that needs the fewest. Each spans a part of the area in its own strip.
    """
    hull = shapely.get_coordinates(area.convex_hull)
    sides = np.diff(hull, axis=0)
    angles = np.arctan2(sides[:, 1], sides[:, 0])
    angle = float(angles[np.ptp(hull @ np.array([-np.sin(angles), np.cos(angles)]), axis=0).argmin()])
    turned = affinity.rotate(area, -angle, origin=(0, 0), use_radians=True)
    west, south, east, north = turned.bounds
    count = math.ceil((north - south) / (spacing_m - min(_OVERLAP_M, spacing_m / 10)))
    if count > MAX_SURVEY_LINES:
        raise InputError(f"a survey with lines {spacing_m:g} m apart is past the limit of {MAX_SURVEY_LINES} lines")
    lines: list[list[list[float]]] = []
    for bottom, top in pairwise(np.linspace(south, north, count + 1)):
        parts, y = shapely.get_parts(turned & shapely.box(west - 1, bottom, east + 1, top)), (bottom + top) / 2
        for left, _, right, _ in sorted(part.bounds for part in parts if part.area):
            if lines and lines[-1][1][1] == y and left - lines[-1][1][0] < spacing_m:
                lines[-1][1][0] = max(lines[-1][1][0], right)
            else:
                lines.append([[left, y], [right, y]])
    cos, sin = math.cos(angle), math.sin(angle)
    return np.asarray(np.array(lines) @ np.array([[cos, sin], [-sin, cos]]))


def back_and_forth(lines: Floats) -> list[Floats]:
    """Ways to fly all the lines, each as rows of x, y: from an end of an outer line, always on to the nearest end."""
    ends, ways = lines.reshape(-1, 2), []
    for first in (0, 1, len(ends) - 2, len(ends) - 1):
        order = [first, first ^ 1]
        while len(order) < len(ends):
            distances_m = np.hypot(*(ends - ends[order[-1]]).T)
            distances_m[order] = math.inf
            order += [nearest := int(distances_m.argmin()), nearest ^ 1]
        ways.append(ends[order])
    return ways


def way_inside(area: shapely.Geometry, start: Floats, end: Floats) -> Floats:
    """The shortest way between two points that keeps a little inside an area; no rows if there is none."""
    from scipy.sparse.csgraph import shortest_path  # slow to load, and seldom needed

    nodes = np.vstack([start, end, shapely.get_coordinates(area.buffer(-_INSET_M, join_style="mitre"))])
    if len(nodes) > _MOST_CORNERS:
        return nodes[:0]
    pairs = np.stack(np.broadcast_arrays(nodes[:, None], nodes[None]), axis=2)
    inner = area.buffer(-_INSET_M / 2)
    shapely.prepare(inner)
    lengths_m = np.linalg.norm(nodes[:, None] - nodes[None], axis=2) * shapely.covers(inner, shapely.linestrings(pairs))
    onward, way = shortest_path(lengths_m, indices=1, return_predecessors=True)[1], [0]
    while onward[way[-1]] >= 0:
        way.append(onward[way[-1]])
    return nodes[way if way[-1] == 1 else []]


def ring(footprint: shapely.Geometry, distance_m: float, tolerance_m: float) -> Floats:
    """Corners round a footprint, within the tolerance of that distance from it; convex if that is allowed."""
    for shape in (footprint.convex_hull, footprint):
        line = shape.buffer(distance_m).exterior.simplify(tolerance_m / 2)
        probes = shapely.points(shapely.get_coordinates(line.segmentize(2.0)))
        if shapely.distance(probes, footprint).max() <= distance_m + tolerance_m:
            break
    corners: Floats = shapely.get_coordinates(line)[:-1]
    return corners


def turns_round(corners: Floats, footprint: shapely.Geometry) -> float:
    """How often a closed track goes round the footprint's centroid, anticlockwise."""
    offsets = (corners - shapely.get_coordinates(footprint.centroid)) @ np.array([1, 1j])
    return float(np.angle(np.roll(offsets, -1) * offsets.conj()).sum() / (2 * math.pi))


def laps_round(corners: Floats, first: int, laps: int) -> Floats:
    """The ring from one of its corners, round to it that many times, and a little beyond."""
    loop = np.roll(corners, -first, axis=0)
    side = loop[1] - loop[0]
    return np.vstack([*[loop] * laps, loop[0], loop[0] + side * min(_RING_OVERRUN_M / np.hypot(*side), 1.0)])
