"""All that `plan` prints and writes for one mission."""

import json
from dataclasses import dataclass
from pathlib import Path

from uav_agents.vera import PlannedMission, Question
from uav_eval.cli._mission_report import print_mission
from uav_eval.cli._report import print_lines
from uav_nl2stl.flight_files import PlanOptions, check_export_target, export_flight
from uav_nl2stl.world import World
from uav_schemas import Decision, InputError
from uav_schemas.vehicle import Vehicle


@dataclass(frozen=True)
class PlanOutputs:
    """A file that could not be written is refused here, before anything is planned."""

    world: World
    plot: Path | None
    export: Path | None
    flown_by: PlanOptions
    vehicle: Vehicle | None
    as_json: bool
    html: Path | None = None
    spoken: bool = True
    tune: bool = False

    def __post_init__(self) -> None:
        if self.export:
            check_export_target(self.export, self.world, autopilot=self.flown_by.autopilot, tune=self.tune)
        if self.plot and self.plot.suffix.lower() not in (".png", ".pdf"):
            raise InputError(f"{self.plot}: the name of a picture must end in .png or .pdf")

    def deliver(self, planned: PlannedMission, question: Question | None) -> bool:
        """Whether there is a flight."""
        prediction = planned.prediction
        if prediction.decision is Decision.ERROR:
            raise InputError(prediction.message or "the mission could not be planned")
        if not self.as_json:
            print_mission(planned, self.world, question)
        notes = [*self._drawn(planned), *self._briefed(planned), *self._exported(planned)]
        if self.as_json:
            parts = {"question": question, "preflight": planned.preflight(self.world)}
            more = {name: part.model_dump(mode="json", exclude_none=True) for name, part in parts.items() if part}
            whole = json.loads(prediction.model_dump_json(exclude_none=True))
            print(json.dumps(whole | {"instruction": planned.instruction} | more, allow_nan=False))
        print_lines(notes, stderr=self.as_json)
        return prediction.decision is Decision.SAT

    def _drawn(self, planned: PlannedMission) -> list[str]:
        if not self.plot:
            return []
        from uav_leaderboard import draw_mission

        prediction = planned.prediction
        task_ir = None if prediction.decision is Decision.NEED_CLARIFICATION else planned.task_ir
        draw_mission(
            self.world.map,
            prediction.trajectory,
            self.plot,
            task_ir=task_ir,
            title=planned.instruction,
            start=planned.start,
        )
        return [f"Wrote {self.plot}"]

    def _briefed(self, planned: PlannedMission) -> list[str]:
        if not self.html:
            return []
        from uav_eval.workflows.briefing import write_plan_page

        write_plan_page(planned, self.world, self.html, spoken=self.spoken)
        return [f"Wrote {self.html}"]

    def _exported(self, planned: PlannedMission) -> list[str]:
        prediction = planned.prediction
        if not self.export:
            return []
        if prediction.decision is not Decision.SAT:
            return [f"{self.export} not written: only a verified flight is exported"]
        exported = export_flight(
            prediction.trajectory,
            prediction.stl,
            self.world,
            planned.start,
            self.export,
            autopilot=self.flown_by.autopilot,
            vehicle=self.vehicle,
            parameters=self.flown_by.parameters,
            tune=self.tune,
        )
        return list(exported.lines())
