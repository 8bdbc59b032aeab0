"""Putting one mission to an agent: for a flight, as `plan` does, or for its reading alone."""

from typing import Protocol, runtime_checkable

from benchmarks.strangers.judging import meaning_of, reads_as_gold
from benchmarks.strangers.missions import LabelledMission
from uav_agents import Agent
from uav_agents.vera import plan_mission
from uav_eval.workflows.plan import GivenMission
from uav_nl2stl import World
from uav_schemas import AgentInput, Decision, InitialState, InputError, Prediction, TaskIR
from uav_schemas.vehicle import load_vehicle


@runtime_checkable
class MissionReader(Protocol):
    def read(self, instruction: str, world: World, start: InitialState) -> TaskIR: ...


def ask_for_flight(agent: Agent, mission: LabelledMission, world: World) -> Prediction:
    start = mission.start
    point = (start.x, start.y, start.z)
    return plan_mission(agent, mission.instruction, world, point, endurance_s=start.endurance_s).prediction


def ask_for_reading(agent: MissionReader, mission: LabelledMission, world: World) -> Prediction:
    """The reading and no flight. Its decision is NEED_CLARIFICATION, or else SAT until someone flies it."""
    try:
        task_ir = agent.read(mission.instruction, world, mission.start)
    except InputError as question:
        return Prediction(instruction_id=mission.id, decision=Decision.NEED_CLARIFICATION, message=str(question))
    asks = meaning_of(task_ir, world, mission.start) is None
    return Prediction(
        instruction_id=mission.id,
        decision=Decision.NEED_CLARIFICATION if asks else Decision.SAT,
        task_ir=task_ir.model_dump(mode="json", exclude_defaults=True),
        message="; ".join(f"{doubt.reason}: {doubt.text!r}" for doubt in task_ir.uncertainty) or None,
    )


def fly_if_different(reading: Prediction, mission: LabelledMission, world: World) -> Prediction | None:
    """None for a reading with the gold's own normal form, which needs no flight to be judged."""
    if reading.decision is not Decision.SAT:
        return reading
    if reads_as_gold(mission, world, reading.task_ir):
        return None
    return fly_reading(TaskIR.model_validate(reading.task_ir), mission, world)


def fly_reading(task_ir: TaskIR, mission: LabelledMission, world: World) -> Prediction:
    task = AgentInput(
        instruction_id=mission.id,
        natural_language_instruction=mission.instruction,
        initial_state=mission.start,
        map=world.map,
    )
    return GivenMission(task_ir, load_vehicle()).solve(task)
