"""Waypoints flown in straight lines, as fast as the limits allow."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

from uav_agents.examples import Example
from uav_nl2stl.verifier import verify
from uav_schemas import AgentInput
from uav_schemas.submission import Waypoints
from uav_schemas.task_ir import Bound

Stop = Sequence[float]
"""x, y, z and the seconds to wait there."""

_TICKS_PER_S = 10


def fly_through(stops: Iterable[Stop], task: AgentInput, speed_mps: float | None = None) -> Waypoints:
    """The flight from the task's start. Nothing is avoided, and nothing checked."""
    rules = task.map.rules
    speed_mps = min(speed_mps or math.inf, rules.max_speed_mps)
    flight: Waypoints = [(0.0, *task.initial_state.position)]
    for x, y, z, wait_s in stops:
        here = flight[-1][1:]
        leg_s = max(math.dist(here, (x, y, z)) / speed_mps, abs(z - here[2]) / rules.max_climb_mps)
        for span_s in (leg_s, wait_s):
            if span_s > 0:
                ticks = round(flight[-1][0] * _TICKS_PER_S) + max(math.ceil(span_s * _TICKS_PER_S - 1e-9), 1)
                flight.append((ticks / _TICKS_PER_S, x, y, z))
    return flight


def cruise_speed_mps(example: Example) -> float:
    bounds = [bound for bound in example.task_ir.metric_bounds if isinstance(bound, Bound)]
    limit = min([example.input.map.rules.max_speed_mps, *(b.max for b in bounds if b.signal == "speed" and b.max)])
    return math.floor(limit * 100) / 100


def fewest_stops(example: Example) -> list[Stop]:
    """A SAT example's reference flight, less every stop that it can pass its specification without."""
    stops: list[Stop] = []
    for (before_s, *before), (now_s, *here) in pairwise(example.gold.reference_trajectory or ()):
        stops.append([*here, round(now_s - before_s, 1) if here == before else 0.0])
    task, speed_mps = example.input, cruise_speed_mps(example)

    def passes(trial: list[Stop]) -> bool:
        flight = fly_through(trial, task, speed_mps)
        return verify(flight, task.map, example.gold.gold_stl, start=task.initial_state).passed

    for index in reversed(range(len(stops))):
        if passes(fewer := stops[:index] + stops[index + 1 :]):
            stops = fewer
    return stops
