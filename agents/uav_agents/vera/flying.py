"""Planning, smoothing and verifying one task's readings, within one planning budget."""

import time
from collections.abc import Hashable
from dataclasses import replace

from uav_agents.vera.options import Options
from uav_agents.vera.reading import Reading, Scene
from uav_nl2stl.arrays import Floats
from uav_nl2stl.planning import Conflict, FlightOptions, FlightOutcome, FlightStatus, explain_conflict, fly, fly_mission
from uav_nl2stl.verifier import verify
from uav_schemas import TaskIR
from uav_schemas.vehicle import Vehicle

IMPOSSIBLE = (FlightStatus.IMPOSSIBLE, FlightStatus.IMPOSSIBLE_ON_LATTICE)
_EXPLAINING_S = 5.0


class Pilot:
    def __init__(self, scene: Scene, options: Options, timeout_s: float, vehicle: Vehicle | None = None) -> None:
        self._vehicle = vehicle
        self._scene, self._options, self._left_s = scene, options, timeout_s
        self._outcomes: dict[Hashable, FlightOutcome] = {}

    def fly(self, reading: Reading) -> FlightOutcome:
        """A meaning is planned once."""
        if reading.meaning not in self._outcomes:
            began_s = time.perf_counter()
            self._outcomes[reading.meaning] = self._fly(reading)
            self._left_s = max(self._left_s - (time.perf_counter() - began_s), 0.0)
        return self._outcomes[reading.meaning]

    def _fly(self, reading: Reading) -> FlightOutcome:
        options = self._options
        checked = FlightOptions(repair=options.planner_repair, timeout_s=self._left_s)
        if not (options.final_check and options.stl_feedback):
            outcome = self._planned(reading, replace(checked, verify=False))
            if not options.final_check or outcome.trajectory is None or self.serves(outcome.trajectory, reading):
                return outcome
        return self._planned(reading, checked)

    def _planned(self, reading: Reading, options: FlightOptions) -> FlightOutcome:
        world, start = self._scene.world, self._scene.start
        if reading.mission:
            return fly_mission(reading.mission, world, start, options, vehicle=self._vehicle)
        assert reading.formula is not None
        return fly(reading.formula, world, start, options)

    def serves(self, trajectory: Floats, reading: Reading) -> bool:
        if reading.stl is None or not self._options.final_check:
            return reading.stl is not None
        stl = reading.stl if self._options.stl_feedback else None
        return verify(trajectory, self._scene.world, stl, ltl=reading.ltl, start=self._scene.start).passed

    def conflict(self, reading: Reading) -> Conflict | None:
        if reading.task_ir is None:
            return None
        world, start, timeout_s = self._scene.world, self._scene.start, min(self._left_s, _EXPLAINING_S)
        return explain_conflict(reading.task_ir, world, start, timeout_s=timeout_s, vehicle=self._vehicle)

    def forced(self, reading: Reading) -> list[list[float]]:
        """For the ablation that may not refuse: a flight to the goals alone, or else a hover."""
        world, start = self._scene.world, self._scene.start
        read = reading.task_ir or TaskIR()
        goals = TaskIR(entities=read.entities, goals=read.goals)
        trajectory = fly_mission(goals, world, start, FlightOptions(timeout_s=self._left_s)).trajectory
        return [[0.0, *start.position], [1.0, *start.position]] if trajectory is None else trajectory.tolist()
