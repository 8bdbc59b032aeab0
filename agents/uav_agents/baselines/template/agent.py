"""Read the instruction with mined templates, compile the reading, and fly it."""

from pydantic import ValidationError

from uav_agents.agent import AgentCard, Settings
from uav_agents.baselines.outcome import flown
from uav_agents.baselines.template.reader import TemplateReader
from uav_nl2stl.logic import to_text
from uav_nl2stl.mission import MissionError, compile_mission
from uav_nl2stl.world import World
from uav_schemas import AgentInput, Decision, InputError, Prediction


class Template:
    card = AgentCard(training_regime="mined")

    def __init__(self, name: str, settings: Settings) -> None:
        if not settings.examples:
            raise InputError(f"{name} mines its templates from a train split, and the data has none")
        self._reader, self._budget = TemplateReader(settings.examples, wide=settings.wide_language), settings.budget
        self._wide = settings.wide_language

    def solve(self, task: AgentInput) -> Prediction:
        answer = Prediction(instruction_id=task.instruction_id, decision=Decision.NEED_CLARIFICATION)
        try:
            task_ir = self._reader.read(task)
            answer = answer.model_copy(update={"task_ir": task_ir.model_dump(mode="json", exclude_defaults=True)})
            mission = compile_mission(task_ir, World.of(task.map), task.initial_state)
        except (MissionError, ValidationError) as error:
            return answer.model_copy(update={"message": str(error)})
        outcome = flown(mission if self._wide or task.map.terrain else mission.stl, task, self._budget)
        return Prediction(
            instruction_id=task.instruction_id,
            decision=outcome.decision,
            message=outcome.message,
            trajectory=outcome.trajectory,
            task_ir=answer.task_ir,
            ltl=to_text(mission.ltl),
            stl=to_text(mission.stl),
        )
