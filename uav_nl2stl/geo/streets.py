"""Named roads as corridors: the many ways of one street become one entity."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import shapely

from uav_nl2stl.geo import tags as osm
from uav_nl2stl.geo.features import Feature
from uav_nl2stl.geo.footprints import joined, polygons_of, slit_open
from uav_nl2stl.geo.solids import Labelled
from uav_schemas.world import Kind

HALF_WIDTH_M = 10.0
GAP_M = 150.0
"""Stretches of one name that lie farther apart than this are different streets."""
_BLOCK_M2 = 2_000.0


def by_name(features: Iterable[Feature]) -> list[list[Feature]]:
    groups = defaultdict(list)
    for feature in features:
        groups[feature.tags["name"].casefold()].append(feature)
    return list(groups.values())


def streets_of(ways: list[Feature], area: Any) -> Iterator[Labelled]:
    """The streets that ways of one name make up."""
    strips = shapely.buffer([way.geometry for way in ways], HALF_WIDTH_M, quad_segs=2)
    reaches = shapely.buffer(strips, GAP_M / 2, quad_segs=1)
    for reach in shapely.get_parts(shapely.union_all(reaches)):
        members = shapely.intersects(strips, reach).nonzero()[0]
        if pieces := polygons_of(shapely.union_all(strips[members]) & area):
            names = tuple(dict.fromkeys(name for i in members for name in osm.names(ways[i].tags)))
            whole = joined(shapely.MultiPolygon(pieces).simplify(1.0), 2 * HALF_WIDTH_M)
            yield Labelled(ways[members[0]].ref, Kind.CORRIDOR, slit_open(whole, _BLOCK_M2), "street", names)
