"""ReAct: thought, action, observation, until the model finishes or the steps run out. Nothing checks the mission."""

from collections.abc import Iterator

from pydantic import FiniteFloat

from uav_agents.baselines.dialogue import ChatAgent, Dialogue, pose_example, reason_of
from uav_agents.baselines.drone import ENDINGS, CommandFailed, Drone, DroneCommand, Verb, commands_of
from uav_agents.chat import ReplyError
from uav_agents.examples import Example
from uav_agents.prompt import Prompt
from uav_schemas import Decision, Prediction
from uav_schemas.base import Record


class Step(Record):
    thought: str = ""
    action: Verb
    place: str | None = None
    value: FiniteFloat | None = None


class ReAct(ChatAgent):
    prompt = Prompt.beside(__file__)

    def demonstrate(self, example: Example) -> Iterator[tuple[str, Step]]:
        drone, seen = Drone.at_start(example.input, self.budget.plan_timeout_s), pose_example(example)
        for command, span in commands_of(example):
            words = example.input.natural_language_instruction[slice(*span)] if span else ""
            thought = reason_of(example) or self.prompt.part("thought", words=words, last=command.verb in ENDINGS)
            yield seen, Step(thought=thought, action=command.verb, place=command.place, value=command.value)
            drone, seen = self._act(drone, command)

    def converse(self, dialogue: Dialogue) -> Prediction:
        drone, seen = Drone.at_start(dialogue.task, self.budget.plan_timeout_s), self.pose(dialogue.task)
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
            drone, seen = self._act(drone, DroneCommand(step.action, step.place, step.value))
        return dialogue.conclude(Decision.TIMEOUT, f"not finished after {self.budget.steps} steps")

    def _act(self, drone: Drone, command: DroneCommand) -> tuple[Drone, str]:
        problem = ""
        try:
            drone = drone.after(command)
        except CommandFailed as failure:
            problem = str(failure)
        return drone, self.prompt.part("observation", drone=drone, problem=problem)


build = ReAct
