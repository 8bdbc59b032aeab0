"""An example's reference flight, which is smooth and densely sampled, as the few waypoints that a model would write."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from uav_agents.baselines.autopilot import RouteStop, fly_through, leg_s
from uav_agents.examples import Example
from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import parse
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at

_TOLERANCES_M = (6.0, 2.0, 0.7, 0.25, 0.08, 0.02)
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
    for tolerance_m in _TOLERANCES_M:
        if passes(stops := list(_as_stops(_thinned(points, tolerance_m), example)), example):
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


def _as_stops(points: Floats, example: Example) -> Iterator[RouteStop]:
    """Each leg is as slow as keeps the flight from running ahead of the reference, which may matter."""
    now_s = 0.0
    for (began_s, *here), (due_s, *there) in pairwise(points.tolist()):
        x, y, z = there
        length_m, span_s = math.dist(here, there), due_s - began_s
        if length_m < _SLOW_MPS * span_s:
            stop = RouteStop(x, y, z, round(span_s, 1))
            now_s += stop.wait_s + 0.1
        else:
            stop = RouteStop(x, y, z, 0.0, math.ceil(100 * length_m / max(due_s - now_s, 0.97 * span_s)) / 100)
            now_s += math.ceil(10 * leg_s(here, there, example.input, stop.speed_mps)) / 10
        yield stop
