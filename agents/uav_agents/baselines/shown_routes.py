"""An example's reference flight, which is smooth and densely sampled, as the few waypoints that a model would write."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise, product

import numpy as np

from uav_agents.baselines.autopilot import RouteStop, fly_through
from uav_agents.examples import Example
from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import parse
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at

_TOLERANCES_M = (6.0, 2.0, 0.7, 0.25, 0.08, 0.02)
_HASTES = (1.0, 1.03, 2.0)
_SLOW_MPS = 0.05


def passes(stops: list[RouteStop], example: Example, *, braking: bool = False) -> bool:
    task = example.input
    flight, formula = fly_through(stops, task, braking=braking), _formula(example.gold.gold_stl or "true")
    return verify(flight, World.of(task.map), formula, start=task.initial_state).passed


_formula = lru_cache(maxsize=8)(parse)


def fewest_stops(example: Example) -> list[RouteStop]:
    """Less every stop, wait, speed and decimal that the flight can pass its specification without."""
    if example.gold.reference_trajectory is None:
        return []
    points, stops = np.array(example.gold.reference_trajectory), list[RouteStop]()
    top_mps = float(np.max(np.linalg.norm(np.diff(points[:, 1:], axis=0), axis=1) / np.diff(points[:, 0]), initial=0))
    for tolerance_m, haste in product(_TOLERANCES_M, _HASTES):
        if passes(stops := list(_as_stops(_thinned(points, tolerance_m), top_mps, haste)), example):
            break
    else:
        return stops
    changes: list[Callable[[RouteStop], RouteStop | None]] = [
        lambda stop: stop._replace(speed_mps=math.inf),
        lambda stop: None,
        lambda stop: stop._replace(wait_s=0.0),
        lambda stop: stop._replace(x=round(stop.x), y=round(stop.y), z=round(stop.z)),
        lambda stop: stop._replace(x=round(stop.x, 1), y=round(stop.y, 1), z=round(stop.z, 1)),
        lambda stop: stop._replace(wait_s=math.ceil(stop.wait_s)),
    ]
    for change in changes:
        if (simpler := list(filter(None, map(change, stops)))) and passes(simpler, example):
            stops = simpler
            continue
        for index in reversed(range(len(stops))):
            simpler = [*stops[:index], *filter(None, [change(stops[index])]), *stops[index + 1 :]]
            if simpler != stops and passes(simpler, example):
                stops = simpler
    return stops


def _thinned(points: Floats, tolerance_m: float) -> Floats:
    """Douglas and Peucker's simplification, by the distance between positions at the same time."""
    level = np.linalg.norm(np.diff(points[:, 1:3], axis=0), axis=1) > 1e-6
    rising = np.sign(np.diff(points[:, 3])) * ~level
    # Vertical legs and rests keep their ends, since the rules tell them from other legs.
    kept = {0, len(points) - 1, *(np.flatnonzero(np.diff(level) | (np.diff(rising) != 0)) + 1).tolist()}
    while True:
        thinned = points[sorted(kept)]
        errors_m = np.linalg.norm(positions_at(thinned, points[:, 0])[:, 1:] - points[:, 1:], axis=1)
        if errors_m.max() <= tolerance_m:
            return thinned
        kept.add(int(errors_m.argmax()))


def _as_stops(points: Floats, top_mps: float, haste: float) -> Iterator[RouteStop]:
    """Each leg at the reference's mean speed there times `haste`, but never above its highest."""
    for (began_s, *here), (due_s, x, y, z) in pairwise(points.tolist()):
        speed_mps = math.dist(here, (x, y, z)) / (due_s - began_s)
        if speed_mps < _SLOW_MPS:
            yield RouteStop(x, y, z, round(due_s - began_s, 1))
        else:
            yield RouteStop(x, y, z, 0.0, math.floor(100 * min(speed_mps * haste, top_mps)) / 100)
