"""The agents that plan one mission: VERA-UAV for a sentence, and the planner alone for a TaskIR."""

from dataclasses import dataclass

from uav_agents import Budget, Settings
from uav_agents.chat import ModelSpec, ServerModel
from uav_agents.vera import Vera
from uav_agents.vera.agent import build
from uav_agents.vera.questions import worded
from uav_eval.workflows.run import require_server, train_examples
from uav_nl2stl.logic import to_text
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.planning import FlightStatus, explain_conflict, fly_mission
from uav_nl2stl.world import World
from uav_schemas import AgentInput, Decision, InitialState, InputError, Prediction, TaskIR
from uav_schemas.files import validate
from uav_schemas.vehicle import DEFAULT_PRESET, Vehicle, load_vehicle

__all__ = ["GivenMission", "chosen_vehicle", "read_mission", "vera_on"]

_FOR_A_BRIEFING = Budget(max_new_tokens=4096, llm_timeout_s=120)
"""An operator's mission may be longer than any task that the registered budget is for."""
_DECISIONS = {
    FlightStatus.FLOWN: Decision.SAT,
    FlightStatus.IMPOSSIBLE: Decision.UNSAT,
    FlightStatus.IMPOSSIBLE_ON_LATTICE: Decision.UNSAT,
    FlightStatus.TIMEOUT: Decision.TIMEOUT,
}


def chosen_vehicle(preset_or_file: str | None, quickest: bool) -> Vehicle | None:
    """None for the quickest flight that the map's rules allow."""
    if preset_or_file is None and quickest:
        return None
    vehicle = load_vehicle(DEFAULT_PRESET if preset_or_file is None else preset_or_file)
    return vehicle.quickest() if quickest else vehicle


@dataclass(frozen=True)
class GivenMission:
    """An agent that reads no sentence. An ill-typed TaskIR raises a MissionError."""

    task_ir: TaskIR
    vehicle: Vehicle | None = None

    def solve(self, task: AgentInput) -> Prediction:
        world, start = World.of(task.map), task.initial_state
        answer = {
            "instruction_id": task.instruction_id,
            "task_ir": self.task_ir.model_dump(mode="json", exclude_defaults=True),
        }
        if doubts := [f"{doubt.reason.replace('_', ' ')}: {doubt.text!r}" for doubt in self.task_ir.uncertainty]:
            question = f"The TaskIR has open questions ({'; '.join(doubts)})."
            return Prediction.model_validate(answer | {"decision": Decision.NEED_CLARIFICATION, "message": question})
        mission = compile_mission(self.task_ir, world, start)
        outcome = fly_mission(mission, world, start, vehicle=self.vehicle)
        decision, message = _DECISIONS.get(outcome.status, Decision.ERROR), " ".join(outcome.notes) or outcome.reason
        if decision is Decision.UNSAT:
            conflict, proof = (
                explain_conflict(self.task_ir, world, start, vehicle=self.vehicle),
                "" if outcome.certificate else " This is proven on the lattice only.",
            )
            message = conflict.describe() if conflict else f"Impossible: {outcome.reason}.{proof}"
        flight = (
            {}
            if outcome.trajectory is None
            else {"trajectory": outcome.trajectory.tolist(), "flyable": outcome.flyable}
        )
        formulas = {"stl": to_text(mission.stl), "ltl": to_text(mission.ltl)}
        return Prediction.model_validate(
            answer | formulas | flight | {"decision": decision, "message": message or None}
        )


def vera_on(model: str | None, base_url: str | None, vehicle: Vehicle | None = None) -> Vera:
    """With no model, the embedded one. A chat model is handed train examples, as in a run."""
    if not (model or base_url):
        return Vera(vehicle=vehicle)
    require_server(model, base_url)
    spec = validate(ModelSpec, {"name": model, "base_url": base_url}, "the model")
    agent = build("vera", Settings(ServerModel(spec, _FOR_A_BRIEFING), examples=train_examples()))
    agent.vehicle = vehicle
    return agent


def read_mission(sentence: str, world: World, start: InitialState) -> TaskIR:
    """What a sentence asks of a flight from that start. One that needs a question is an InputError that asks it."""
    if not sentence.strip():
        raise InputError("the instruction is empty")
    task_ir = Vera().read(sentence, world, start)
    if task_ir.uncertainty:
        raise InputError(f"the mission needs an answer first. {worded(task_ir.uncertainty, world)}")
    return task_ir
