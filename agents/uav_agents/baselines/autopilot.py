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
    speed_mps = min(speed_mps or math.inf, task.map.rules.max_speed_mps)
    flight: Waypoints = [(0.0, *task.initial_state.position)]
    for x, y, z, wait_s in stops:
        for span_s in (_leg_s(flight[-1][1:], (x, y, z), task, speed_mps), wait_s):
            if span_s > 0:
                ticks = round(flight[-1][0] * _TICKS_PER_S) + _ticks(span_s)
                flight.append((ticks / _TICKS_PER_S, x, y, z))
    return flight


def cruise_speed_mps(example: Example) -> float:
    bounds = [bound for bound in example.task_ir.metric_bounds if isinstance(bound, Bound)]
    limit = min([example.input.map.rules.max_speed_mps, *(b.max for b in bounds if b.signal == "speed" and b.max)])
    return math.floor(limit * 100) / 100


def fewest_stops(example: Example) -> list[Stop]:
    """A SAT example's reference flight, less every stop, wait and decimal that it can pass its specification without.

    The reference is smooth and densely sampled. Shown as it is, it would be longer than a reply may be.
    """
    task, speed_mps = example.input, cruise_speed_mps(example)

    def passes(trial: list[Stop]) -> bool:
        flight = fly_through(trial, task, speed_mps)
        return verify(flight, task.map, example.gold.gold_stl, start=task.initial_state).passed

    points = list(example.gold.reference_trajectory or ())
    for index in reversed(range(1, len(points))):
        if passes(_on_schedule(fewer := points[:index] + points[index + 1 :], task, speed_mps)):
            points = fewer
    stops = _on_schedule(points, task, speed_mps)
    for simplify in (_without_wait, _left_out, _in_whole_numbers):
        for index in reversed(range(len(stops))):
            if passes(simpler := [*stops[:index], *simplify(stops[index]), *stops[index + 1 :]]):
                stops = simpler
    return stops


def _on_schedule(points: Sequence[Sequence[float]], task: AgentInput, speed_mps: float) -> list[Stop]:
    """Timed points as stops. Each waits so that the next is reached no sooner than its time, which may matter."""
    stops: list[Stop] = []
    now = 0
    for (_, *here), (due_s, *there) in pairwise([*points, *points[-1:]]):
        arrival = now + _ticks(_leg_s(here, there, task, speed_mps))
        now = max(arrival, round(due_s * _TICKS_PER_S))
        stops.append([*here, (now - arrival) / _TICKS_PER_S])
    return stops


def _without_wait(stop: Stop) -> list[Stop]:
    return [[*stop[:3], 0.0]]


def _left_out(_: Stop) -> list[Stop]:
    return []


def _in_whole_numbers(stop: Stop) -> list[Stop]:
    return [[*(float(round(value)) for value in stop[:3]), float(math.ceil(stop[3]))]]


def _leg_s(here: Sequence[float], there: Sequence[float], task: AgentInput, speed_mps: float) -> float:
    return max(math.dist(here, there) / speed_mps, abs(there[2] - here[2]) / task.map.rules.max_climb_mps)


def _ticks(span_s: float) -> int:
    return max(math.ceil(span_s * _TICKS_PER_S - 1e-9), 1) if span_s > 0 else 0
