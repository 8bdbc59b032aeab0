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
from uav_nl2stl.flight_files import ExportError, export_flight, read_flight
from uav_nl2stl.flight_files.exporting.pacing import is_lateness
from uav_nl2stl.planning import fly_mission
from uav_nl2stl.verifier import Flight, verify
from uav_nl2stl.world import World
from uav_schemas import InitialState, Label, TaskIR
from uav_schemas.vehicle import load_vehicle
from uav_schemas.world import Origin

ORIGIN = Origin(lat=47.3977, lon=8.5456)
AGILE = {
    "ardupilot": {"WPNAV_ACCEL": 400.0, "WPNAV_ACCEL_Z": 250.0, "WPNAV_JERK": 10.0},
    "px4": {"MPC_XY_VEL_MAX": 18.0, "MPC_ACC_HOR": 4.0, "MPC_JERK_AUTO": 20.0}
    | {"MPC_Z_V_AUTO_UP": 3.8, "MPC_Z_V_AUTO_DN": 3.0},
}
"""Parameters near the maps' own limits, for a second try at what the defaults cannot fly."""


@dataclass
class ExportResult:
    is_flyable: bool
    """Whether the planner's flight keeps to the acceleration limit."""
    items: int = 0
    """0 if it was not exported."""
    starts_airborne: bool = False
    passes_read_back: bool = False
    passes_in_rotorpy: bool | None = None
    is_late: bool = False
    exports_when_agile: bool = False


def results(autopilot: str, path: Path, every: int, simulated: int) -> Iterator[ExportResult | None]:
    """For each SAT task of dev; None where the planner has no flight for the vehicle."""
    maps, vehicle = load_maps("dev"), load_vehicle(autopilot)
    for task in [task for task in load_dataset("dev") if task.satisfiability_label is Label.SAT][::every]:
        assert task.gold_task_ir and task.gold_stl
        world, start = World.of(maps[task.map_id].model_copy(update={"origin": ORIGIN})), task.initial_state
        outcome = fly_mission(TaskIR.model_validate_json(task.gold_task_ir), world, start, vehicle=vehicle)
        if outcome.trajectory is None:
            yield None
            continue
        result, arguments = ExportResult(outcome.flyable), (outcome.trajectory, task.gold_stl, world, start, path)
        try:
            export_flight(*arguments, autopilot=autopilot)
        except ExportError as error:
            result.is_late = any(is_lateness(clause) for clause in error.diagnostic.clauses if not clause.passed)
            try:
                result.exports_when_agile = export_flight(*arguments, parameters=AGILE[autopilot]).diagnostic.passed
            except ExportError as second:
                print(second, file=sys.stderr)
        else:
            document, plan = json.loads(path.read_text()), read_flight(path, world).plan
            assert plan
            result.items, result.starts_airborne = len(document["mission"]["items"]), "startsAirborne" in document
            diagnostic, flight = plan.verify(world, task.gold_stl, endurance_s=start.endurance_s)
            result.passes_read_back = diagnostic.passed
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
    exported, flyable = [each for each in flights if each.items], [each for each in flights if each.is_flyable]
    yield "Missions with a flight for the vehicle", share([result is not None for result in tasks])
    yield "Flights exported", share([bool(each.items) for each in flights])
    yield "... of those planned within the acceleration limit", share([bool(each.items) for each in flyable])
    yield "Refusals that miss a time limit", share([each.is_late for each in flights if not each.items])
    yield "Exported with default or agile parameters", share([bool(e.items) or e.exports_when_agile for e in flights])
    yield "... of those planned within the limit", share([bool(e.items) or e.exports_when_agile for e in flyable])
    yield "Exports that pass when read back", share([each.passes_read_back for each in exported])
    yield "Exports whose clock starts in the hover", share([each.starts_airborne for each in exported])
    yield "Median items in a file", f"{median(each.items for each in exported):g}" if exported else "not run"
    yield "Pass in RotorPy", share([each.passes_in_rotorpy for each in exported if each.passes_in_rotorpy is not None])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.exports", description=__doc__)
    parser.add_argument("autopilot", choices=list(AGILE))
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth task")
    parser.add_argument("--rotorpy", type=int, default=0, metavar="N", help="fly the first N exports in RotorPy")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        tasks = list(results(arguments.autopilot, Path(folder, "dev.plan"), arguments.every, arguments.rotorpy))
    print(f"| Dev missions for {arguments.autopilot} | |\n|---|---|")
    for name, figure in summary(tasks):
        print(f"| {name} | {figure} |")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
