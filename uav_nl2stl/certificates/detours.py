"""The shortest way between two areas inside a polygon with holes, on its visibility graph.

A shortest way bends only at the polygon's reflex corners, and meets an area at the nearest point of an edge.
"""

from functools import cached_property

import numpy as np
import shapely

from uav_nl2stl.arrays import Booleans, Floats
from uav_nl2stl.certificates.areas import Shape, common
from uav_nl2stl.certificates.reachable import SLACK_M

_MOST_CORNERS = 1_200
_GRAZE_M = 1e-5


class Detours:
    def __init__(self, free: Shape) -> None:
        self._free = shapely.orient_polygons(free)
        self._passable = free.buffer(_GRAZE_M, join_style="mitre")
        shapely.prepare(self._passable)
        self._entrances: dict[int, tuple[Shape, Shape]] = {}
        self._sightlines: dict[int, Floats] = {}
        self._ways_m: dict[int, Floats] = {}

    def between_m(self, one: Shape, other: Shape) -> float:
        """A lower bound on the length of any way between the areas; exact but for the verifier's tolerances."""
        one, other = self._entrance(one), self._entrance(other)
        if one.is_empty or other.is_empty:
            return 0.0
        line = shapely.shortest_line(one, other)
        if line.length == 0 or self._passable.covers(line) or len(self._corners) > _MOST_CORNERS:
            return float(line.length)
        direct = [self._to_area(shapely.get_coordinates(a), b).min() for a, b in ((one, other), (other, one))]
        length_m = min(*direct, np.min(self._ways_to_corners_m(one) + self._sightlines_m(other), initial=np.inf))
        return float(length_m if np.isfinite(length_m) else line.length)

    def _entrance(self, area: Shape) -> Shape:
        """Where a cruising drone is over the area, or about to go straight down into it."""
        if id(area) not in self._entrances:
            self._entrances[id(area)] = area, common(area.buffer(SLACK_M, join_style="mitre"), self._free)
        return self._entrances[id(area)][1]

    @cached_property
    def _corners(self) -> Floats:
        """Each reflex corner, with the directions to its two neighbours: (n, 3, 2)."""
        starts, ends, previous = _edges(self._free)
        back, ahead = previous - starts, ends - starts
        return np.stack([starts, back, ahead], axis=1)[_cross(back, ahead) >= 0]

    @cached_property
    def _graph(self) -> Floats:
        points = self._corners[:, 0]
        tangent = self._tangent(points[None] - points[:, None])
        rows, columns = np.nonzero(np.triu(tangent & tangent.T, 1))
        lengths = np.full((len(points) + 1, len(points) + 1), np.inf)
        lengths[rows, columns] = self._visible_m(points[rows], points[columns])
        return lengths

    def _tangent(self, directions: Floats) -> Booleans:
        """Whether a line from corner i along `directions[i, j]` only touches the obstacle."""
        back, ahead = (_cross(self._corners[:, None, side], directions) for side in (1, 2))
        return ~(((back > 1e-6) & (ahead < -1e-6)) | ((back < -1e-6) & (ahead > 1e-6)))

    def _sightlines_m(self, area: Shape) -> Floats:
        if id(area) not in self._sightlines:
            self._sightlines[id(area)] = self._to_area(self._corners[:, 0], area, from_corners=True)
        return self._sightlines[id(area)]

    def _ways_to_corners_m(self, area: Shape) -> Floats:
        """The distance from the area to each corner."""
        from scipy.sparse.csgraph import csgraph_from_dense, dijkstra  # slow to load, and seldom needed

        if id(area) not in self._ways_m:
            self._graph[-1, :-1] = self._sightlines_m(area)
            graph = csgraph_from_dense(self._graph, null_value=np.inf)
            self._ways_m[id(area)] = dijkstra(graph, directed=False, indices=len(self._corners))[:-1]
        return self._ways_m[id(area)]

    def _to_area(self, points: Floats, area: Shape, from_corners: bool = False) -> Floats:
        """The length of the shortest straight way from each point to the area."""
        starts, ends, _ = _edges(area)
        edges = ends - starts
        shares = ((points[:, None] - starts) * edges).sum(axis=2) / np.maximum((edges**2).sum(axis=1), 1e-18)
        feet = starts + shares.clip(0, 1)[..., None] * edges
        wanted = self._tangent(feet - points[:, None]) if from_corners else np.ones(shares.shape, bool)
        lengths = np.full(shares.shape, np.inf)
        lengths[wanted] = self._visible_m(points[np.nonzero(wanted)[0]], feet[wanted])
        return np.asarray(lengths.min(axis=1))

    def _visible_m(self, starts: Floats, ends: Floats) -> Floats:
        lengths = np.linalg.norm(ends - starts, axis=1)
        clear = shapely.covers(self._passable, shapely.linestrings(np.stack([starts, ends], axis=1)))
        return np.where(clear | (lengths < _GRAZE_M), lengths, np.inf)


def _edges(area: Shape) -> tuple[Floats, Floats, Floats]:
    """Every corner of the area, the next one and the one before."""
    rings = [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(shapely.get_parts(area))]
    here, after, before = (np.vstack([np.roll(ring, shift, axis=0) for ring in rings]) for shift in (0, -1, 1))
    return here, after, before


def _cross(one: Floats, other: Floats) -> Floats:
    return one[..., 0] * other[..., 1] - one[..., 1] * other[..., 0]
