"""Real outlines as a map's footprints: simple polygons, without holes, that cover all of the original."""

import math
from typing import Any

import shapely

Footprint = tuple[tuple[float, float], ...]

GROWTH_M = 0.25
"""How far an outline is pushed out, so that simplifying and rounding it cannot cut into the original."""
_CIRCLE_SIDES = 64


def repaired(geometry: Any) -> Any:
    """A valid geometry with all that a self-crossing or self-overlapping one encloses."""
    if geometry.is_valid:
        return geometry
    return shapely.union_all([shapely.make_valid(geometry, method=method) for method in ("structure", "linework")])


def circle(centre: Any, radius_m: float) -> Any:
    """A polygon drawn around the circle, not within it."""
    return centre.buffer(radius_m / math.cos(math.pi / _CIRCLE_SIDES), quad_segs=_CIRCLE_SIDES // 4)


def covering_footprints(geometry: Any) -> list[Footprint]:
    """One footprint for each separate piece."""
    grown = geometry.buffer(GROWTH_M, join_style="mitre", mitre_limit=2, cap_style="square")
    return [_simplified(shapely.Polygon(piece.exterior), geometry) for piece in shapely.get_parts(grown)]


def _simplified(outline: Any, original: Any) -> Footprint:
    inner = original.intersection(outline)
    for candidate in (outline.simplify(0.8 * GROWTH_M), outline, outline.convex_hull):
        footprint = rounded(candidate)
        polygon = shapely.Polygon(footprint)
        if polygon.is_valid and polygon.covers(inner):
            return footprint
    return rounded(outline.envelope)


def rounded(polygon: Any) -> Footprint:
    """The outer ring to the centimetre."""
    return tuple(dict.fromkeys((round(x, 2), round(y, 2)) for x, y in polygon.exterior.coords))


def joined(geometry: Any) -> Any:
    """The pieces as one, tied together by strips a metre wide across the shortest gaps."""
    whole, *rest = shapely.get_parts(geometry)
    while rest:
        piece = rest.pop(int(shapely.distance(whole, rest).argmin()))
        whole = shapely.union_all([whole, piece, shapely.shortest_line(whole, piece).buffer(0.5, cap_style="square")])
    return whole
