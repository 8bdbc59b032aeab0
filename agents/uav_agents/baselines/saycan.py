"""SayCan: take the skill with the best product of the model's likelihood and the drone's affordance, until done.

Chat servers cannot score a given text, so each choice has a letter, and a skill's likelihood is the product of its
letters'. An affordance is 1 or 0, so the best product is the likeliest skill that the drone can carry out.
"""

import heapq
import re
from collections.abc import Iterator
from itertools import count
from string import ascii_lowercase, ascii_uppercase

from uav_agents.agent import Settings
from uav_agents.baselines.commands import COMMANDS, ENDINGS, DroneCommand, Verb
from uav_agents.baselines.dialogue import ChatAgent, Dialogue, pose_example
from uav_agents.baselines.drone import CommandFailed, Drone
from uav_agents.baselines.shown_commands import commands_of
from uav_agents.baselines.skill_menu import SkillMenu
from uav_agents.chat import Reply, ReplyError
from uav_agents.examples import Example
from uav_agents.prompt import Prompt
from uav_schemas import Decision, Prediction

_LETTERS = ascii_uppercase + ascii_lowercase
_LETTER = re.compile(r"\W*(?:(?i:answer|letter|choice)\W+)?([A-Za-z])(?:\W*$|\s*[:.)\n*\"])")
_LEAST_LIKELIHOOD = 0.02
"""Below this, the model is told what failed and asked again."""
_QUESTIONS = 3
_OTHERS = "none of these"


class SayCan(ChatAgent):
    prompt = Prompt.beside(__file__)

    def __init__(self, name: str, settings: Settings) -> None:
        super().__init__(name, settings, COMMANDS, commands=COMMANDS.part("commands", wide=settings.wide_language))
        self.most_replies = _QUESTIONS * self.budget.steps

    def demonstrate(self, example: Example) -> Iterator[tuple[str, str]]:
        skills = ", ".join(str(command) for command, _ in commands_of(example))
        yield f"{pose_example(example)}\n{self.prompt.part('example')}", skills

    def converse(self, dialogue: Dialogue) -> Prediction:
        menu, posed = SkillMenu(dialogue.task, wide=self.wide), self.pose(dialogue.task)
        drone = Drone.at_start(dialogue.task, self.budget.plan_timeout_s, wide=self.wide)
        failed: dict[str, str] = {}
        for _ in range(self.budget.steps):
            for rank, skill in enumerate(self._by_likelihood(dialogue, posed, menu, drone, failed)):
                if skill.verb in ENDINGS and rank:
                    break  # not before the model has been told what failed
                if skill.verb in ENDINGS and (skill.verb is not Verb.FINISH or len(drone.flight) > 1):
                    flight = list(drone.flight) if skill.verb is Verb.FINISH else None
                    message = ", ".join([*map(str, drone.done), *failed.values(), str(skill)])
                    return dialogue.conclude(ENDINGS[skill.verb], message, flight)
                try:
                    drone = _afforded(drone, skill)
                    break
                except CommandFailed as failure:
                    failed[str(skill)] = str(failure)
        return dialogue.conclude(Decision.TIMEOUT, f"not finished after {self.budget.steps} steps")

    def _by_likelihood(
        self, dialogue: Dialogue, posed: str, menu: SkillMenu, drone: Drone, failed: dict[str, str]
    ) -> Iterator[DroneCommand]:
        """Whole skills, best first. A question is put only once its branch is the likeliest."""
        tie = count()
        branches = [(-1.0, next(tie), 1, menu.verbs())]
        while branches:
            negated, _, depth, options = heapq.heappop(branches)
            if len(options) == 1 and depth == _QUESTIONS:
                yield options[0]
            elif len(options) == 1:
                onward = menu.with_place(options[0], drone.done) if depth == 1 else menu.with_numbers(options[0])
                heapq.heappush(branches, (negated, next(tie), depth + 1, onward))
            elif options:
                listed = len(options) if len(options) <= len(_LETTERS) else len(_LETTERS) - 1
                parts = {str(option): [option] for option in options[:listed]}
                parts |= {_OTHERS: options[listed:]} if options[listed:] else {}
                choices = dict(zip(_LETTERS, parts, strict=False))
                dialogue.forget()
                question = self.prompt.part("choice", task=posed, drone=drone, failed=failed, choices=choices)
                shares = _shares(dialogue.say(question, likelihoods=True), choices)
                for letter, share in shares.items():
                    if share == max(shares.values()) or -negated * share >= _LEAST_LIKELIHOOD:
                        heapq.heappush(branches, (negated * share, next(tie), depth, parts[choices[letter]]))


def _shares(reply: Reply, choices: dict[str, str]) -> dict[str, float]:
    """A bare letter is one token in any vocabulary; in quotes, as a schema would have it, some letters are two."""
    text = reply.unfenced()
    letter = found[1] if (found := _LETTER.match(text)) else None
    words = text.strip('"`. ') + " "
    spelt = [key for key, choice in choices.items() if words.startswith(f"{choice} ")]
    chosen = max(spelt, key=lambda key: len(choices[key]), default=None) or letter
    likely = {key: share for key, share in reply.likelihoods.items() if key in choices and share > 0}
    if chosen in choices and chosen not in likely:
        return {str(chosen): 1.0}
    if not likely:
        raise ReplyError(f"the reply is not the letter of a choice: {reply.text[:40]!r}")
    return {key: share / sum(likely.values()) for key, share in likely.items()}


def _afforded(drone: Drone, skill: DroneCommand) -> Drone:
    if skill.verb is Verb.FINISH:
        raise CommandFailed("nothing has been flown")
    if skill.verb is not Verb.GO_TO and (skill,) == drone.done[-1:]:
        raise CommandFailed("it has just been done")
    return drone.after(skill)


build = SayCan
