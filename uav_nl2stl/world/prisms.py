"""A map's entities packed into arrays, for the geometry kernels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from uav_nl2stl.arrays import Floats, Integers
from uav_schemas.world import Entity


class Prisms(NamedTuple):
    """Prism i has the corners `vertices[vertex_start[i]:vertex_start[i + 1]]`, and its track likewise."""

    vertices: Floats  # (V, 2)
    vertex_start: Integers  # (N + 1,)
    heights: Floats  # (N, 2): low (-inf on the ground), high
    boxes: Floats  # (N, 4): least x, least y, greatest x, greatest y, over the whole track
    active: Floats  # (N, 2): from, to (inf for no end)
    track: Floats  # (K, 3): t, dx, dy
    track_start: Integers  # (N + 1,)


def pack(entities: Sequence[Entity], heights: Sequence[tuple[float, float]]) -> Prisms:
    vertices = np.array([corner for entity in entities for corner in entity.footprint], float).reshape(-1, 2)
    vertex_start = np.cumsum([0, *(len(entity.footprint) for entity in entities)], dtype=np.int64)
    boxes = np.hstack([extreme.reduceat(vertices, vertex_start[:-1]) for extreme in (np.minimum, np.maximum)])
    active = np.tile([-math.inf, math.inf], (len(entities), 1))
    for index, entity in enumerate(entities):
        if entity.track:
            offsets = np.array(entity.track)[:, 1:]
            boxes[index] += [*offsets.min(axis=0), *offsets.max(axis=0)]
        if entity.active:
            active[index] = entity.active[0], math.inf if entity.active[1] is None else entity.active[1]
    return Prisms(
        vertices,
        vertex_start,
        np.array(heights, float).reshape(-1, 2),
        boxes,
        active,
        np.array([point for entity in entities for point in entity.track or ()], float).reshape(-1, 3),
        np.cumsum([0, *(len(entity.track or ()) for entity in entities)], dtype=np.int64),
    )
