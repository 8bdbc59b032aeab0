"""`fly_mission` against OMPL's planners: the way between two points of a city, below its roofs.

OMPL tests its edges with our exact geometry, called through Python, and flies to the point at which our flight ends.
Its paths are simplified, and must pass the same verifier. Ours also has times, and keeps to the limit on acceleration.
"""

import math
import random
import time
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.cities import city
from benchmarks.harness import Measurement, best_of
from benchmarks.missions import open_ground
from uav_nl2stl import fly_mission, load_world, verify
from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import World, geometry
from uav_schemas import InitialState, TaskIR

ROUTES = 10
START_M, HIGHEST_M = 15.0, 25.0
ALLOWED_S = 1.0
FIRST_PATH, IMPROVING = ("RRTConnect",), ("BITstar", "InformedRRTstar")  # AORRTC crashes in OMPL 2.0 for Python


def _length_m(points: Floats) -> float:
    return float(np.linalg.norm(np.diff(points, axis=0), axis=1).sum())


def _ours(world: World, start: InitialState, end: InitialState) -> Floats | None:
    task_ir = {
        "entities": [{"id": "end", "position": {"x": end.x, "y": end.y}}],
        "goals": [{"name": "go", "action": "reach", "targets": ["end"]}],
        "metric_bounds": [{"signal": "altitude", "max": HIGHEST_M}],
    }
    flight = fly_mission(TaskIR.model_validate(task_ir), world, start).trajectory
    return None if flight is None else np.asarray(flight)[:, 1:]


def _ompl(name: str, world: World, start: Floats, end: Floats) -> Floats | None:
    base, geometric = import_module("ompl.base"), import_module("ompl.geometric")
    zones = np.array([world.index[zone.id] for zone in world.no_fly_zones], np.int64)
    closed, clearance_m = np.append(world.solids, zones), world.rules.min_clearance_m + 0.01

    def is_free(tail: Any, head: Any) -> bool:
        edge = np.array([[0.0, tail[0], tail[1], tail[2]], [1.0, head[0], head[1], head[2]]])
        return not geometry.times_within(world.prisms, closed, world.at_all_times, False, clearance_m, edge)

    space, bounds = base.RealVectorStateSpace(3), base.RealVectorBounds(3)
    bounds.low, bounds.high = [0.0, 0.0, 0.1], [*world.map.size[:2], HIGHEST_M + 1e-6]
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    information = setup.getSpaceInformation()
    edges = type("Edges", (base.MotionValidator,), {"checkMotion": staticmethod(is_free)})(information)
    information.setMotionValidator(edges)
    setup.setStateValidityChecker(lambda state: is_free(state, state))
    first, last = space.allocState(), space.allocState()
    for axis in range(3):
        first[axis], last[axis] = start[axis], end[axis]
    setup.setStartAndGoalStates(first, last)
    setup.setPlanner(getattr(geometric, name)(information))
    deadline_s = time.process_time() + ALLOWED_S
    setup.solve(base.PlannerTerminationCondition(lambda: time.process_time() > deadline_s))
    if not setup.haveExactSolutionPath():
        return None
    path, simplifier = setup.getSolutionPath(), geometric.PathSimplifier(information)
    simplifier.reduceVertices(path)
    simplifier.ropeShortcutPath(path, 50.0)
    return np.array([[state[axis] for axis in range(3)] for state in path.getStates()])


def _passes(points: Floats, world: World) -> bool:
    """Flown at 1 m/s, so that only its shape is judged."""
    times_s = np.append(0.0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1) + 1e-3))
    return verify(np.column_stack([times_s, points]), world, f"G(altitude <= {HIGHEST_M})").passed


def run(map_file: Path | None) -> Iterator[Measurement]:
    if find_spec("ompl") is None:
        print("| | | OMPL | not run: it is not installed | | | |")
        return
    util = import_module("ompl.util")
    util.noOutputHandler()
    util.RNG.setSeed(1)
    world, rng = load_world(map_file) if map_file else World(city(20, 20)), random.Random(0)
    ends = [(open_ground(world, rng).model_copy(update={"z": START_M}), open_ground(world, rng)) for _ in range(ROUTES)]
    _ours(world, *ends[0])  # load the kernels
    flown = [(time_s, path) for time_s, path in (best_of(partial(_ours, world, *each), 1) for each in ends)]
    ours = [(time_s, path) for time_s, path in flown if path is not None]
    yield Measurement("routes asked", ROUTES, "flown by us", len(ours), True, unit="routes")
    for name in FIRST_PATH + IMPROVING:
        theirs = [best_of(partial(_ompl, name, world, path[0], path[-1]), 1) for _, path in ours]
        both = [(*our, time_s, path) for our, (time_s, path) in zip(ours, theirs, strict=True) if path is not None]
        agree = all(_passes(path, world) for *_, path in both)
        yield Measurement("routes flown", len(ours), f"{name}, in {ALLOWED_S:g} s", len(both), agree, unit="routes")
        if both:
            ours_s, our_paths, theirs_s, their_paths = zip(*both, strict=True)
            yield Measurement("... median time", median(ours_s), name, median(theirs_s), agree)
            lengths_m = (math.fsum(map(_length_m, paths)) / len(both) for paths in (our_paths, their_paths))
            yield Measurement("... mean length", next(lengths_m), name, next(lengths_m), agree, unit="m")
