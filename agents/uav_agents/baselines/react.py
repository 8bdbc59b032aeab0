"""ReAct: thought, action, observation, until the model finishes or the steps run out. Nothing checks the mission."""

from collections.abc import Iterator
from typing import Any

from pydantic import FiniteFloat, field_validator

from uav_agents.agent import Settings
from uav_agents.baselines.commands import COMMANDS, ENDINGS, DroneCommand, Verb
from uav_agents.baselines.dialogue import ChatAgent, Dialogue, pose_example, reason_of
from uav_agents.baselines.drone import CommandFailed, Drone
from uav_agents.baselines.replies import LenientReply
from uav_agents.baselines.shown_commands import commands_of
from uav_agents.chat import ReplyError
from uav_agents.examples import Example
from uav_agents.prompt import Prompt
from uav_schemas import Decision, Prediction

_EXAMPLE_TIMEOUT_S = 300.0
"""Never reached, so that an example reads the same on a busy machine."""


class Step(LenientReply):
    thought: str = ""
    action: Verb
    place: str | None = None
    value: FiniteFloat | None = None
    extra: FiniteFloat | None = None

    @field_validator("action", mode="before")
    @classmethod
    def _as_a_verb(cls, word: Any) -> str:
        return "_".join(str(word).lower().replace("-", " ").split())

    @field_validator("place", mode="before")
    @classmethod
    def _as_text(cls, place: Any) -> Any:
        return ",".join(map(str, place[:2])) if isinstance(place, list) else place


class ReAct(ChatAgent):
    prompt = Prompt.beside(__file__)

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings, COMMANDS, commands=COMMANDS.part("commands", wide=settings.wide_language))
        self.most_replies = self.budget.steps

    def demonstrate(self, example: Example) -> Iterator[tuple[str, Step]]:
        drone, seen = Drone.at_start(example.input, _EXAMPLE_TIMEOUT_S, wide=self.wide), pose_example(example)
        for command, span in commands_of(example):
            words = example.input.natural_language_instruction[slice(*span)] if span else ""
            thought = reason_of(example) or self.prompt.part("thought", words=words, last=command.verb in ENDINGS)
            yield (
                seen,
                Step(
                    thought=thought, action=command.verb, place=command.place, value=command.value, extra=command.extra
                ),
            )
            drone, seen = self._act(drone, command)

    def converse(self, dialogue: Dialogue) -> Prediction:
        drone, seen = (
            Drone.at_start(dialogue.task, self.budget.plan_timeout_s, wide=self.wide),
            self.pose(dialogue.task),
        )
        retries = self.budget.llm_repairs
        for _ in range(self.budget.steps):
            try:
                step = dialogue.ask(seen, Step)
            except ReplyError as error:
                if (retries := retries - 1) < 0:
                    raise
                seen = self.prompt.part("observation", drone=drone, problem=error)
                continue
            if step.action in ENDINGS:
                flight = list(drone.flight) if step.action is Verb.FINISH else None
                return dialogue.conclude(ENDINGS[step.action], step.thought, flight)
            drone, seen = self._act(drone, DroneCommand(step.action, step.place, step.value, step.extra))
        return dialogue.conclude(Decision.TIMEOUT, f"not finished after {self.budget.steps} steps")

    def _act(self, drone: Drone, command: DroneCommand) -> tuple[Drone, str]:
        problem = ""
        try:
            drone = drone.after(command)
        except CommandFailed as failure:
            problem = str(failure)
        return drone, self.prompt.part("observation", drone=drone, problem=problem)


build = ReAct
