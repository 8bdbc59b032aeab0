"""Fly smoothed dev flights on a simulated quadrotor, and verify the paths that it really takes.

The vehicle is RotorPy's AscTec Hummingbird with its stock SE(3) controller, at 100 Hz, with drag, in still air and
with perfect knowledge of its state. Run `python -m benchmarks.tracking`.
"""

import argparse
import math
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from uav_nl2stl.arrays import Floats
from uav_nl2stl.dataset import dataset_info, load_dataset, load_maps
from uav_nl2stl.logic import parse
from uav_nl2stl.planning import fly
from uav_nl2stl.verifier import verify
from uav_nl2stl.verifier.flyability import WINDOW_S
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas import Diagnostic, InputError, Label
from uav_schemas.errors import MissingExtraError

CONTROL_STEP_S = 0.01
_STEPS_PER_POINT = 10
_GRAVITY_MPS2 = 9.81


@dataclass(frozen=True)
class Tracked:
    task_id: str
    errors_m: Floats
    """At each point, the distance to where the plan is at that time."""
    off_path_m: Floats
    """At each point, the distance to the planned path."""
    diagnostic: Diagnostic

    @property
    def keeps_all_but_speed(self) -> bool:
        return all(clause.passed or clause.unit == "m/s" for clause in self.diagnostic.clauses)


def simulate(plan: Floats) -> Floats:
    """The path flown in the plan's time, from a hover at its start, as rows of t, x, y, z."""
    try:
        from rotorpy.controllers.quadrotor_control import SE3Control
        from rotorpy.vehicles.hummingbird_params import quad_params
        from rotorpy.vehicles.multirotor import Multirotor
    except ImportError:
        raise MissingExtraError("The tracking benchmark", "benchmark") from None
    times = np.linspace(
        0, plan[-1, 0], _STEPS_PER_POINT * math.ceil(plan[-1, 0] / CONTROL_STEP_S / _STEPS_PER_POINT) + 1
    )
    before, now, after = (positions_at(plan, times + shift)[:, 1:] for shift in (-WINDOW_S, 0, WINDOW_S))
    velocities, accelerations = (after - before) / (2 * WINDOW_S), (after - 2 * now + before) / WINDOW_S**2
    hover_rad_s = math.sqrt(quad_params["mass"] * _GRAVITY_MPS2 / (4 * quad_params["k_eta"]))
    state = {name: np.zeros(3) for name in ("v", "w", "wind")}
    state |= {"x": now[0], "q": np.array([0.0, 0, 0, 1]), "rotor_speeds": np.full(4, hover_rad_s)}
    vehicle, controller = Multirotor(quad_params, initial_state=state), SE3Control(quad_params)
    flown = [now[0]]
    for step, time_s in enumerate(times[:-1]):
        wanted = {"x": now[step], "x_dot": velocities[step], "x_ddot": accelerations[step], "yaw": 0, "yaw_dot": 0}
        state = vehicle.step(state, controller.update(time_s, state, wanted), times[1])
        flown.append(state["x"])
    return np.column_stack([times, flown])[::_STEPS_PER_POINT]


def tracked_flights(data: Path | None) -> Iterator[Tracked | None]:
    """For each SAT task of dev in turn, its gold mission planned and flown; None if no flyable plan was found."""
    maps = load_maps("dev", data)
    for task in load_dataset("dev", data):
        if task.satisfiability_label is not Label.SAT or task.gold_stl is None:
            continue
        world, formula = World.of(maps[task.map_id]), parse(task.gold_stl)
        outcome = fly(formula, world, task.initial_state)
        if outcome.trajectory is None or not outcome.flyable:
            yield None
            continue
        plan, flown = outcome.trajectory, simulate(outcome.trajectory)
        path = KDTree(positions_at(plan, np.linspace(0, plan[-1, 0], 100 * len(flown)))[:, 1:])
        yield Tracked(
            task.instruction_id,
            errors_m=np.linalg.norm(flown - positions_at(plan, flown[:, 0]), axis=1),
            off_path_m=path.query(flown[:, 1:])[0],
            diagnostic=verify(flown, world, formula, start=task.initial_state),
        )


def summary(flights: list[Tracked], passed_over: int) -> Iterator[tuple[str, str]]:
    def spread(errors: list[Floats]) -> str:
        joined = np.concatenate(errors)
        return f"{math.sqrt(np.mean(joined**2)):.2f} m RMS, {joined.max():.2f} m at most"

    count = len(flights)
    broken = [[clause for clause in flight.diagnostic.clauses if not clause.passed] for flight in flights]
    yield "Flights flown", f"{count} (tasks passed over for want of a flyable plan: {passed_over})"
    yield "Distance from the planned position", spread([flight.errors_m for flight in flights])
    yield "Distance from the planned path", spread([flight.off_path_m for flight in flights])
    yield "Flown paths that pass", f"{sum(flight.diagnostic.passed for flight in flights)} of {count}"
    yield "... if limits on speed and climb are set aside", f"{sum(f.keeps_all_but_speed for f in flights)} of {count}"
    kinds = [[(f"{clause.rule or 'mission'} ({clause.unit})", clause) for clause in clauses] for clauses in broken]
    for kind, number in Counter(kind for found in kinds for kind in dict(found)).most_common():
        worst = min(clause.margin or 0.0 for found in kinds for name, clause in found if name == kind)
        yield f"Broken: {kind}", f"{number} of {count}, by at most {abs(worst):.2f}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tracking", description=__doc__)
    parser.add_argument("--flights", type=int, default=20, help="how many to fly (default: 20)")
    parser.add_argument("--data", type=Path, help="a folder from `uav-eval generate`; by default the shipped data")
    arguments = parser.parse_args()
    flights: list[Tracked] = []
    passed_over = 0
    try:
        for flight in tracked_flights(arguments.data):
            if flight is None:
                passed_over += 1
                continue
            flights.append(flight)
            print(flight.task_id, flight.diagnostic.status, flight.diagnostic.violated_clause or "", file=sys.stderr)
            if len(flights) >= arguments.flights:
                break
    except InputError as error:
        parser.error(str(error))
    if not flights:
        parser.error("no dev task has a flyable plan")
    print(f"| Dev split of dataset {dataset_info(arguments.data).hash[:12]} | |\n|---|---|")
    for name, figure in summary(flights, passed_over):
        print(f"| {name} | {figure} |")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
