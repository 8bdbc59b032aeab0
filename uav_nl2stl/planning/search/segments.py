"""Limits on position, tested at points and, exactly, along straight edges. Entities are taken at rest."""

import math
from collections.abc import Sequence

import numpy as np

from uav_nl2stl.arrays import Floats, Integers
from uav_nl2stl.planning.position_clauses import AXES, PositionLimit, split_solids
from uav_nl2stl.world import World, geometry


def margins_m(limits: Sequence[PositionLimit], world: World, points: Floats) -> Floats:
    """By how much the best of the limits holds at each point. It changes no faster than the position does."""
    best = np.full(len(points), -math.inf)
    for limit in limits:
        if limit.signal in AXES:
            values = points[:, AXES.index(limit.signal)]
        else:
            rows = np.column_stack([np.zeros(len(points)), points])
            if limit.entity is None:
                values = geometry.clearances(world.prisms, split_solids(world)[0], _always(world), rows)
            else:
                over = limit.signal == "dist_over"
                values = geometry.signed_distances(world.prisms, world.index[limit.entity], over, rows)
        np.maximum(best, values - limit.level if limit.above else limit.level - values, out=best)
    return best


def violations(limits: Sequence[PositionLimit], world: World, tails: Floats, heads: Floats) -> tuple[Integers, Floats]:
    """Where none of the limits holds: the edge of each such span, and the shares of the way that bound it.

    The edges are strung into one flight that takes edge i from t = 2i to t = 2i + 1, so that spans are times.
    """
    flight = np.empty((2 * len(tails), 4))
    flight[:, 0], flight[0::2, 1:], flight[1::2, 1:] = np.arange(len(flight)), tails, heads
    end = len(flight) - 1.0
    fine = [flight[1:-1, 0].reshape(-1, 2)]  # the way from one edge to the next
    for limit in limits:
        below = _times_below(limit, world, flight)
        fine.append(_gaps(below, end) if limit.above else below)
    spans = _gaps(np.vstack(fine), end)
    edges = (spans[:, 0] // 2).astype(np.int64)
    return edges, spans - 2.0 * edges[:, None]


def _always(world: World) -> Floats:
    return np.full_like(world.prisms.active, (-math.inf, math.inf))


def _times_below(limit: PositionLimit, world: World, flight: Floats) -> Floats:
    if limit.signal in AXES:
        values = flight[:, 1 + AXES.index(limit.signal)] - limit.level
        rows = np.flatnonzero((values[:-1] < 0) | (values[1:] < 0))
        before, after = values[rows], values[rows + 1]
        crossing = before / np.where(before == after, 1.0, before - after)
        since, until = np.where(before < 0, 0.0, crossing), np.where(after < 0, 1.0, crossing)
        return np.column_stack([rows + since, rows + until])
    prisms = split_solids(world)[0] if limit.entity is None else np.array([world.index[limit.entity]])
    # Edges come in batches that lie together, so most of a large city is out of reach of each.
    boxes, reach_m = world.prisms.boxes[prisms], abs(limit.level) + 1.0
    for axis in (0, 1):
        along = flight[:, 1 + axis]
        near = (boxes[:, axis] <= along.max() + reach_m) & (boxes[:, 2 + axis] >= along.min() - reach_m)
        prisms, boxes = prisms[near], boxes[near]
    found = geometry.times_within(
        world.prisms, prisms, _always(world), limit.signal == "dist_over", limit.level, flight
    )
    return np.array(found, float).reshape(-1, 2)


def _gaps(periods: Floats, end: float) -> Floats:
    """The parts of [0, end] that no period covers."""
    periods = periods[np.argsort(periods[:, 0], kind="stable")]
    gaps = np.column_stack([np.append(0.0, np.maximum.accumulate(periods[:, 1])), np.append(periods[:, 0], end)])
    return gaps[gaps[:, 0] < gaps[:, 1]]
