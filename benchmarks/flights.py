"""`fly` on the gold formula of every SAT task of dev: how many flights are verified and flyable, and how soon."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Measurement, best_of
from uav_nl2stl.dataset import load_dataset, load_maps
from uav_nl2stl.planning import FlightOutcome, Source, fly
from uav_nl2stl.verifier import verify
from uav_nl2stl.verifier.flyability import is_flyable
from uav_nl2stl.world import World
from uav_schemas import Label, Task

SPLIT = "dev"
FLYABLE_SHARE = 0.95
MEDIAN_S = 0.3
BUDGET_S = 30.0


def _smooth_and_safe(outcome: FlightOutcome, task: Task, world: World) -> bool:
    """Judged afresh, not taken from the outcome."""
    return (
        outcome.trajectory is not None
        and outcome.attempts[-1].source is Source.SMOOTHED
        and verify(outcome.trajectory, world, task.gold_stl, ltl=task.gold_ltl, start=task.initial_state).passed
        and is_flyable(outcome.trajectory, world.rules)
    )


def run(data: Path | None) -> Iterator[Measurement]:
    maps = load_maps(SPLIT, data)
    tasks = [task for task in load_dataset(SPLIT, data) if task.satisfiability_label is Label.SAT]
    fly(tasks[0].gold_stl or "", World(maps[tasks[0].map_id]), tasks[0].initial_state)  # load the kernels
    times_s, costs_s, good, same_optimum = [], [], 0, True
    for task in tasks:
        world = World.of(maps[task.map_id])
        time_s, outcome = best_of(partial(fly, task.gold_stl or "", world, task.initial_state), repeats=1)
        times_s.append(time_s)
        oracle_s, lattice_s = task.oracle_cost or np.nan, outcome.lattice_cost_s or np.nan
        same_optimum &= abs(lattice_s - oracle_s) < 1e-3
        if outcome.trajectory is not None and _smooth_and_safe(outcome, task, world):
            good += 1
            costs_s.append((outcome.trajectory[-1, 0], oracle_s))
    name = f"{len(tasks)} SAT missions"
    yield Measurement(
        name, len(tasks), "smoothed, verified and flyable", good, same_optimum, FLYABLE_SHARE, unit="missions"
    )
    yield Measurement("time of fly, median", float(np.median(times_s)), "the aim", MEDIAN_S, same_optimum, at_least=1)
    for what, percentile in (("95th percentile", 95), ("slowest", 100)):
        yield Measurement(
            f"... {what}", float(np.percentile(times_s, percentile)), "the budget", BUDGET_S, same_optimum
        )
    smoothed_s, on_lattice_s = np.mean(costs_s, axis=0)
    yield Measurement("mean flight time, smoothed", smoothed_s, "on the lattice", on_lattice_s, same_optimum)
