"""What a mission adds to the lattice: a layer in an empty altitude band, and points in places that hold no node."""

import math

import numpy as np
import shapely

from uav_nl2stl.arrays import Floats
from uav_nl2stl.planning.position_clauses import AT_REST, AXES, Condition, PositionLimit, is_fixed
from uav_nl2stl.planning.search.lattice import Point
from uav_nl2stl.planning.search.problem import INVARIANT, SearchProblem
from uav_nl2stl.planning.search.segments import margins_m
from uav_nl2stl.world import World

_SAMPLES_ACROSS = (9, 65)
_SAMPLES_UP = 5


def layers_for(problem: SearchProblem, start_z: float) -> tuple[float, ...]:
    """The map's layers and, if none is within the heights that the invariant allows, one that is."""
    layers_m = set(problem.world.map.grid.layers_m)
    low, high = _box(problem.conditions[INVARIANT], problem.world)[:, 2].tolist()
    if low < high and not any(low < layer_m < high for layer_m in layers_m):
        layers_m.add(start_z if low < start_z < high else (low + high) / 2)
    return tuple(sorted(layers_m))


def point_in(place: Condition, problem: SearchProblem, layers_m: tuple[float, ...]) -> Point | None:
    """A point of the place that the invariant allows: on a layer if possible, and the deepest of those tried."""
    world = problem.world
    clauses = (*place, *problem.conditions[INVARIANT])
    low, high = _box(clauses, world)
    if not (low < high).all():
        return None
    on_layers = [layer_m for layer_m in layers_m if low[2] < layer_m < high[2]]
    # A thin or hollow footprint can slip between the samples, but not past a point that is known to be inside it.
    footprints = [world.polygon(limit.entity) for clause in place for limit in clause.limits if limit.entity]
    known = shapely.get_coordinates(shapely.point_on_surface(footprints))
    for across in _SAMPLES_ACROSS:
        xs, ys = np.meshgrid(*(_midpoints(low[axis], high[axis], across) for axis in (0, 1)))
        ground = np.vstack([known, np.column_stack([xs.ravel(), ys.ravel()])])
        for heights in (on_layers, _midpoints(low[2], high[2], _SAMPLES_UP)):
            points = np.column_stack([np.tile(ground, (len(heights), 1)), np.repeat(heights, len(ground))])
            depths_m = np.full(len(points), math.inf)
            for clause in clauses:
                if clause != AT_REST and is_fixed(clause, world):
                    depths_m = np.minimum(depths_m, margins_m(clause.limits, world, points))
                    points, depths_m = points[depths_m > 0], depths_m[depths_m > 0]
            if len(points):
                x, y, z = points[depths_m.argmax()].tolist()
                return x, y, z
    return None


def _midpoints(low: float, high: float, count: int) -> Floats:
    return low + (np.arange(count) + 0.5) * (high - low) / count


def _box(clauses: Condition, world: World) -> Floats:
    """The least and the greatest x, y and z at which all the clauses could hold."""
    box = np.array([[0.0, 0.0, 0.0], [math.inf] * 3])
    for clause in clauses:
        if clause.permanent and clause.limits:
            each = np.array([_extent(limit, world) for limit in clause.limits])
            box = np.array([np.maximum(box[0], each[:, 0].min(axis=0)), np.minimum(box[1], each[:, 1].max(axis=0))])
    return box


def _extent(limit: PositionLimit, world: World) -> Floats:
    box = np.array([[-math.inf] * 3, [math.inf] * 3])
    if limit.signal in AXES:
        box[0 if limit.above else 1, AXES.index(limit.signal)] = limit.level
    elif limit.entity is not None and not limit.above:
        index = world.index[limit.entity]
        box[:, :2], box[:, 2] = world.prisms.boxes[index].reshape(2, 2), world.prisms.heights[index]
        box[1, 2] = math.inf if limit.signal == "dist_over" else box[1, 2]
        box += [[-limit.level], [limit.level]]
    return box
