"""Real outlines as a map's footprints: simple polygons, without holes, that cover all of the original."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely

Footprint = tuple[tuple[float, float], ...]

GROWTH_M = 0.25
"""How far an outline is pushed out, so that simplifying and rounding it cannot cut into the original."""
_CIRCLE_EXCESS_M = 0.5
_SLIT_M = 0.05


def repaired(geometry: Any) -> Any:
    """A valid geometry with all that a self-crossing or self-overlapping one encloses."""
    if geometry.is_valid:
        return geometry
    return shapely.union_all([shapely.make_valid(geometry, method=method) for method in ("structure", "linework")])


def widened(geometry: Any, radius_m: float) -> Any:
    """A polygon drawn around all that lies within the radius, with no more corners than its size needs."""
    quarter = min(max(math.ceil(math.pi / 4 / math.acos(radius_m / (radius_m + _CIRCLE_EXCESS_M))), 2), 256)
    # At a bend, the arc's steps can be half as long again as on a circle.
    step = math.pi / 4 / quarter * (1 if isinstance(geometry, shapely.Point) else 1.5)
    return geometry.buffer(radius_m / math.cos(step), quad_segs=quarter)


def polygons_of(geometry: Any) -> list[Any]:
    """The pieces that have an area."""
    if isinstance(geometry, shapely.Polygon):
        return [] if geometry.is_empty else [geometry]
    return [polygon for part in getattr(geometry, "geoms", ()) for polygon in polygons_of(part)]


def covering_footprints(geometry: Any) -> list[Footprint]:
    """One footprint for each separate piece."""
    return footprints_of([geometry])[0]


def footprints_of(geometries: Sequence[Any]) -> list[list[Footprint]]:
    """`covering_footprints` of many geometries at once."""
    originals = np.array(geometries, object)
    grown = shapely.buffer(originals, GROWTH_M, join_style="mitre", mitre_limit=2, cap_style="square")
    pieces, owners = shapely.get_parts(grown, return_index=True)
    outlines = shapely.polygons(shapely.get_exterior_ring(pieces))
    simple = shapely.simplify(outlines, 0.8 * GROWTH_M, preserve_topology=False)
    simple = shapely.remove_repeated_points(shapely.transform(simple, lambda corners: corners.round(2)))
    fits = shapely.is_valid(simple) & (shapely.get_type_id(simple) == shapely.GeometryType.POLYGON)
    fits &= shapely.get_num_interior_rings(simple) == 0
    fits[fits] = shapely.covers(simple[fits], originals[owners[fits]])
    corners = list(map(tuple, shapely.get_coordinates(simple).tolist()))
    counts = shapely.get_num_coordinates(simple)
    footprints: list[list[Footprint]] = [[] for _ in geometries]
    for piece, (owner, end, count) in enumerate(zip(owners, counts.cumsum(), counts, strict=True)):
        footprints[owner].append(
            tuple(corners[end - count : end - 1]) if fits[piece] else _simplified(outlines[piece], originals[owner])
        )
    return footprints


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


def joined(geometry: Any, width_m: float = 1.0) -> Any:
    """The pieces as one, tied together by strips across the shortest gaps."""
    whole, *rest = shapely.get_parts(geometry)
    while rest:
        piece = rest.pop(int(shapely.distance(whole, rest).argmin()))
        strip = shapely.shortest_line(whole, piece).buffer(width_m / 2, cap_style="square")
        whole = shapely.union_all([whole, piece, strip])
    return whole


def without_holes(geometry: Any) -> Iterator[Any]:
    """The same area as polygons with no holes, by cutting through each hole."""
    for polygon in polygons_of(geometry):
        holes = [hole for ring in polygon.interiors if (hole := shapely.Polygon(ring)).area > 1]
        if not holes:
            yield polygon
            continue
        middle = sorted(hole.representative_point().x for hole in holes)[len(holes) // 2]
        west, south, east, north = polygon.bounds
        yield from without_holes(polygon & shapely.box(west, south, middle, north))
        yield from without_holes(polygon & shapely.box(middle, south, east, north))


def slit_open(polygon: Any, least_hole_m2: float) -> Any:
    """A ring as a simple polygon: a hairline joins each large hole to the outside, and small ones are filled."""
    opened = shapely.Polygon(polygon.exterior)
    holes = [hole for ring in polygon.interiors if (hole := shapely.Polygon(ring)).area >= least_hole_m2]
    for hole in sorted(holes, key=polygon.exterior.distance):
        slit = shapely.shortest_line(hole, opened.exterior).buffer(_SLIT_M, cap_style="square")
        cut = shapely.set_precision(opened - hole - slit, 0.01)
        if isinstance(cut, shapely.Polygon) and not cut.interiors:
            opened = cut
    return opened
