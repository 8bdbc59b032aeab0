"""`fly_mission` on a city with the default vehicle: twelve stops, a survey, and the margins that it keeps."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from benchmarks.cities import city
from benchmarks.harness import Measurement, best_of
from uav_nl2stl import compile_mission, fly_mission, load_world, verify
from uav_nl2stl.planning import FlightOutcome
from uav_nl2stl.world import World
from uav_schemas import Entity, InitialState, Kind, TaskIR
from uav_schemas.vehicle import load_vehicle

AIM_S = 2.0
STOPS = 12
SURVEY_SIDES_M = (400.0, 250.0)
ROUNDS, ERRANDS = 10, 40
CLOSE_M = 3.5


def open_ground(world: World, rng: random.Random) -> InitialState:
    """A start on the ground near some building, with 10 m of air round it."""
    solids = shapely.STRtree(world.polygons[world.solids])
    while True:
        near = world.polygons[rng.choice(world.solids)].centroid
        x, y = (round(centre + rng.uniform(-80, 80)) for centre in (near.x, near.y))
        inside = 0 < x < world.map.size[0] and 0 < y < world.map.size[1]
        closed = any(world.polygon(zone.id).distance(shapely.Point(x, y)) < 10 for zone in world.no_fly_zones)
        if inside and not closed and not len(solids.query(shapely.Point(x, y), "dwithin", 10)):
            return InitialState(x=x, y=y, z=world.surface_m(x, y))


def _out_and_back(goals: list[dict[str, Any]]) -> TaskIR:
    home = {"name": "home", "action": "touch_down", "targets": ["home"]}
    order = [{"before": goal["name"], "after": "home"} for goal in goals]
    return TaskIR.model_validate({"goals": [*goals, home], "sequence": order})


def _inspections(world: World, rng: random.Random, count: int) -> TaskIR:
    """Buildings from all over the map, in no order."""
    solids = [world.map.entities[index] for index in world.solids]
    open_ones = [each.id for each in solids if each.kind is Kind.BUILDING and not world.is_blocked(each.id)]
    return _out_and_back([{"name": name, "action": "hold", "targets": [name]} for name in rng.sample(open_ones, count)])


def _with_a_field(world: World, start: InitialState) -> World:
    """The map with a zone of ten hectares round the start, whatever stands there."""
    west, south = (
        min(max(centre - side_m / 2, 0.0), size_m - side_m)
        for centre, side_m, size_m in zip((start.x, start.y), SURVEY_SIDES_M, world.map.size, strict=True)
    )
    corners = shapely.box(west, south, west + SURVEY_SIDES_M[0], south + SURVEY_SIDES_M[1]).exterior.coords[:-1]
    field = Entity(id="field", kind=Kind.ZONE, footprint=tuple(corners), z=(0, 10_000))
    return World(world.map.model_copy(update={"entities": (*world.map.entities, field)}))


def _timed(task_ir: TaskIR, world: World, start: InitialState) -> tuple[float, FlightOutcome, bool]:
    """The time to compile, certify, plan and verify; the outcome; and whether it passes when judged afresh."""
    time_s, outcome = best_of(lambda: fly_mission(task_ir, world, start, vehicle=load_vehicle()), repeats=1)
    stl = compile_mission(task_ir, world, start).stl
    passed = outcome.flyable and verify(outcome.trajectory, world, stl, start=start).passed
    return time_s, outcome, passed


def run(map_file: Path | None) -> Iterator[Measurement]:
    world, rng = load_world(map_file) if map_file else World(city(20, 20)), random.Random(0)
    _timed(_inspections(world, rng, 3), world, open_ground(world, rng))  # load the kernels
    survey = _out_and_back([{"name": "survey", "action": "survey", "targets": ["field"]}])
    starts = [open_ground(world, rng) for _ in range(ROUNDS)]
    for name, missions in (
        (f"home and back with {STOPS} stops", [(_inspections(world, rng, STOPS), world, start) for start in starts]),
        ("a survey of 10 ha", [(survey, _with_a_field(world, start), start) for start in starts]),
    ):
        times_s, outcomes, passed = zip(*(_timed(*mission) for mission in missions), strict=True)
        agree = [outcome.flyable for outcome in outcomes] == list(passed)
        yield Measurement(f"{name}: missions", ROUNDS, "verified and flyable", sum(passed), agree, unit="missions")
        for what, time_s in (("median", np.median(times_s)), ("slowest", max(times_s))):
            yield Measurement(f"... {what}", float(time_s), "the aim", AIM_S, agree, at_least=1)
    errands = [_timed(_inspections(world, rng, 2), world, open_ground(world, rng)) for _ in range(ERRANDS)]
    clearances_m = [
        outcome.diagnostic.min_clearance_m or 0.0 for _, outcome, passed in errands if passed and outcome.diagnostic
    ]
    agree = all(outcome.flyable == passed for _, outcome, passed in errands)
    wide = sum(clearance_m > CLOSE_M for clearance_m in clearances_m)
    yield Measurement(
        "two inspections and home", ERRANDS, f"flown, never within {CLOSE_M} m of a solid", wide, agree, unit="missions"
    )
    least_m = world.rules.min_clearance_m
    yield Measurement(
        "... least clearance, median", float(np.median(clearances_m)), "the map's rule", least_m, agree, unit="m"
    )
