"""SayCan: take the skill with the best product of the model's likelihood and the drone's affordance, until done.

Chat servers cannot score a given text, so each skill has a letter, and its likelihood is the letter's. An affordance is
1 or 0, so the best product is the likeliest skill that the drone can carry out.
"""

from collections.abc import Iterator
from contextlib import suppress
from string import ascii_lowercase, ascii_uppercase

from uav_agents.baselines.dialogue import ChatAgent, Dialogue, pose_example
from uav_agents.baselines.drone import ENDINGS, CommandFailed, Drone, DroneCommand, Verb, commands_of
from uav_agents.chat import ReplyError
from uav_agents.examples import Example
from uav_agents.grounding import find_mentions, find_quantities
from uav_agents.prompt import Prompt
from uav_nl2stl.world import World
from uav_schemas import AgentInput, Decision, Prediction

_LETTERS = ascii_uppercase + ascii_lowercase
_VERBS_OF: dict[str | None, tuple[Verb, ...]] = {
    "time": (Verb.HOLD, Verb.WAIT_UNTIL),
    "length": (Verb.MIN_ALTITUDE, Verb.MAX_ALTITUDE, Verb.MIN_CLEARANCE),
    "speed": (Verb.MAX_SPEED,),
}


class SayCan(ChatAgent):
    prompt = Prompt.beside(__file__)

    def demonstrate(self, example: Example) -> Iterator[tuple[str, str]]:
        skills = ", ".join(str(command) for command, _ in commands_of(example))
        yield f"{pose_example(example)}\n{self.prompt.part('example')}", skills

    def converse(self, dialogue: Dialogue) -> Prediction:
        skills = dict(zip(_LETTERS, skills_for(dialogue.task), strict=False))
        drone = Drone.at_start(dialogue.task, self.budget.plan_timeout_s)
        done: list[DroneCommand] = []
        failed: list[str] = []
        for _ in range(self.budget.steps):
            for letter in self._by_likelihood(dialogue, skills, done, failed):
                skill = skills[letter]
                if skill.verb is Verb.FINISH and len(drone.flight) == 1:
                    failed.append(letter)
                    continue
                if skill.verb in ENDINGS:
                    flight = list(drone.flight) if skill.verb is Verb.FINISH else None
                    return dialogue.conclude(ENDINGS[skill.verb], ", ".join(map(str, [*done, skill])), flight)
                if afforded := _attempt(drone, skill, done):
                    drone, done, failed = afforded, [*done, skill], []
                    break
                failed.append(letter)
        return dialogue.conclude(Decision.TIMEOUT, f"not finished after {self.budget.steps} steps")

    def _by_likelihood(
        self, dialogue: Dialogue, skills: dict[str, DroneCommand], done: list[DroneCommand], failed: list[str]
    ) -> list[str]:
        letters = [letter for letter in skills if letter not in failed]
        question = self.prompt.part("choice", task=self.pose(dialogue.task), skills=skills, done=done, failed=failed)
        dialogue.forget()
        reply = dialogue.say(question, {"type": "string", "enum": letters}, likelihoods=True)
        likelihoods = {reply.text.strip('" '): 0.0} | reply.likelihoods
        if ranked := sorted(filter(likelihoods.__contains__, letters), key=lambda letter: -likelihoods[letter]):
            return ranked
        raise ReplyError(f"the reply is not the letter of a possible skill: {reply.text[:40]!r}")


def skills_for(task: AgentInput) -> list[DroneCommand]:
    """The commands, filled in with what the instruction speaks of. Letters may run out, so rare kinds come last."""
    text = task.natural_language_instruction
    mentions = find_mentions(text, World.of(task.map), task.initial_state)
    amounts = find_quantities(text, outside=[mention.span for mention in mentions])
    places = [place for mention in mentions if not mention.doubt for place in mention.entity_ids]
    margins = [amount.value for amount in amounts if amount.dimension == "length"]
    skills = [
        *(DroneCommand(Verb.GO_TO, place) for place in places),
        DroneCommand(Verb.HOLD, value=task.map.rules.dwell_s),
        *(DroneCommand(verb, value=amount.value) for amount in amounts for verb in _VERBS_OF.get(amount.dimension, ())),
        *(DroneCommand(verb, place) for verb in (Verb.AVOID, Verb.STAY_WITHIN, Verb.ALLOW) for place in places),
        *(DroneCommand(Verb.AVOID, place, margin_m) for margin_m in margins for place in places),
    ]
    return [*list(dict.fromkeys(skills))[: len(_LETTERS) - len(ENDINGS)], *map(DroneCommand, ENDINGS)]


def _attempt(drone: Drone, skill: DroneCommand, done: list[DroneCommand]) -> Drone | None:
    """The drone after the skill, unless that fails, repeats the last skill or changes nothing."""
    with suppress(CommandFailed):
        if [skill] != done[-1:] and (after := drone.after(skill)) != drone:
            return after
    return None


build = SayCan
