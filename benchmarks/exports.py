"""Plan dev's missions for an autopilot's vehicle, export them, read them back, and fly a sample in RotorPy.

Run `python -m benchmarks.exports ardupilot` or `... px4`. The maps have no origin, so they are given one.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.tracking import simulate
from uav_nl2stl.dataset import load_dataset, load_maps
from uav_nl2stl.flight_files import ExportError, PlanOptions, export_flight, read_flight
from uav_nl2stl.flight_files.exporting.pacing import is_lateness
from uav_nl2stl.planning import fly_mission
from uav_nl2stl.verifier import Flight, verify
from uav_nl2stl.world import World
from uav_schemas import InitialState, Label, TaskIR
from uav_schemas.vehicle import load_vehicle
from uav_schemas.world import Origin

ORIGIN = Origin(lat=47.3977, lon=8.5456)


@dataclass
class ExportResult:
    items: int = 0
    """0 if it was not exported."""
    is_tuned: bool = False
    starts_airborne: bool = False
    passes_read_back: bool = False
    passes_in_rotorpy: bool | None = None
    is_late: bool = False


def results(autopilot: str, path: Path, version: str, part: slice, simulated: int) -> Iterator[ExportResult | None]:
    """For each SAT task of dev; None where the planner has no flight for the vehicle."""
    maps, vehicle = load_maps("dev", version=version), load_vehicle(autopilot)
    for task in [task for task in load_dataset("dev", version=version) if task.satisfiability_label is Label.SAT][part]:
        assert task.gold_task_ir and task.gold_stl
        world, start = World.of(maps[task.map_id].model_copy(update={"origin": ORIGIN})), task.initial_state
        outcome = fly_mission(TaskIR.model_validate_json(task.gold_task_ir), world, start, vehicle=vehicle)
        if outcome.trajectory is None:
            print(task.instruction_id, outcome.status, file=sys.stderr, flush=True)
            yield None
            continue
        result = ExportResult()
        try:
            report = export_flight(
                outcome.trajectory, task.gold_stl, world, start, path, autopilot=autopilot, tune=True
            )
        except ExportError as error:
            result.is_late = any(is_lateness(clause) for clause in error.diagnostic.clauses if not clause.passed)
            print(error, file=sys.stderr)
        else:
            document, options = json.loads(path.read_text()), PlanOptions.from_text(parameters=report.tuned)
            plan = read_flight(path, world, plan_options=options).plan
            assert plan
            result.items, result.starts_airborne = len(document["mission"]["items"]), "startsAirborne" in document
            diagnostic, flight = plan.verify(world, task.gold_stl, endurance_s=start.endurance_s)
            result.passes_read_back, result.is_tuned = diagnostic.passed, report.tuned is not None
            if simulated:
                simulated -= 1
                result.passes_in_rotorpy = _passes_in_rotorpy(flight.trajectory, task.gold_stl, world, start)
        print(task.instruction_id, result, file=sys.stderr, flush=True)
        yield result


def _passes_in_rotorpy(modelled: np.ndarray, stl: str, world: World, start: InitialState) -> bool:
    """RotorPy has no ground, so it tracks the autopilot's path from the top of the take-off to that of the landing."""
    flight = Flight(modelled, world)
    first = flight.takeoff_points - 1 if world.on_surface(*modelled[0, 1:]) else 0
    stop = len(modelled) - flight.touchdown_points + 1 if world.on_surface(*modelled[-1, 1:]) else None
    delay = np.array([modelled[first, 0], 0, 0, 0])
    flown = np.vstack([modelled[:first], simulate(modelled[first:stop] - delay) + delay])
    _, x, y, z = flown[0]
    diagnostic = verify(flown, world, stl, start=start.model_copy(update={"x": x, "y": y, "z": z}))
    if not diagnostic.passed:
        print("RotorPy:", diagnostic.violated_clause, diagnostic.repair_hint, file=sys.stderr)
    return diagnostic.passed


def summary(tasks: list[ExportResult | None]) -> Iterator[tuple[str, str]]:
    def share(flags: list[bool]) -> str:
        return f"{sum(flags)} of {len(flags)} ({np.mean(flags):.0%})" if flags else "not run"

    flights = [result for result in tasks if result]
    exported = [each for each in flights if each.items]
    yield "Missions with a flight for the vehicle", share([result is not None for result in tasks])
    yield "Flights exported for the default parameters", share([bool(e.items) and not e.is_tuned for e in flights])
    yield "Flights exported with --tune", share([bool(each.items) for each in flights])
    yield "Refusals that miss a time limit", share([each.is_late for each in flights if not each.items])
    yield "Exports that pass when read back", share([each.passes_read_back for each in exported])
    yield "Exports whose clock starts in the hover", share([each.starts_airborne for each in exported])
    yield "Median items in a file", f"{median(each.items for each in exported):g}" if exported else "not run"
    yield "Pass in RotorPy", share([each.passes_in_rotorpy for each in exported if each.passes_in_rotorpy is not None])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.exports", description=__doc__)
    parser.add_argument("autopilot", choices=["ardupilot", "px4"])
    parser.add_argument("--data-version", default="1.0.0")
    parser.add_argument("--skip", type=int, default=0, metavar="N", help="leave out the first N tasks")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth task")
    parser.add_argument("--rotorpy", type=int, default=0, metavar="N", help="fly the first N exports in RotorPy")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        path, part = Path(folder, "dev.plan"), slice(arguments.skip, None, arguments.every)
        tasks = list(results(arguments.autopilot, path, arguments.data_version, part, arguments.rotorpy))
    print(f"| Dev missions for {arguments.autopilot} | |\n|---|---|")
    for name, figure in summary(tasks):
        print(f"| {name} | {figure} |")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
