"""One mission, from its first sentence through each answer to a verdict."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from uav_agents.agent import Agent
from uav_agents.grounding import find_quantities
from uav_agents.vera.agent import Vera
from uav_agents.vera.dialogue.answers import filling, tidied
from uav_agents.vera.dialogue.question import OfferedChoice, Question, question_of
from uav_agents.vera.launch import PlannedMission, plan_mission
from uav_agents.vera.masking import Masked
from uav_agents.vera.proposer import Draft, Feedback, Proposal
from uav_agents.vera.questions import with_answer
from uav_nl2stl.world import World
from uav_schemas import InputError, TaskIR
from uav_schemas.task_ir import Uncertainty

_NUMBERED = re.compile(r"(?:option |choice |number |no\.? ?|#)?\(?(\d{1,3})[.)]?", re.IGNORECASE)
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


@dataclass(frozen=True)
class _ChosenReading:
    """A proposer of the one reading that the operator chose. It is checked and flown like any other."""

    task_ir: TaskIR

    def propose(self, masked: Masked, feedback: Feedback | None, turn: int) -> Draft:
        return Draft([Proposal(self.task_ir.model_dump_json(exclude_defaults=True))])

    def score(self, text: str, outputs: Sequence[str]) -> None:
        return None


class MissionDialogue:
    """Plans at once. While `question` is not None, `answer` fills that gap and plans again."""

    def __init__(
        self,
        agent: Agent,
        instruction: str,
        world: World,
        start: tuple[float, float, float] | str,
        *,
        endurance_s: float | None = None,
        airborne: bool = False,
    ) -> None:
        self._agent, self._world, self._start = agent, world, start
        self._endurance_s, self._airborne = endurance_s, airborne
        self.planned: PlannedMission
        self.question: Question | None
        self._plan(agent, instruction)

    def answer(self, answer: str | int) -> PlannedMission:
        """A choice's number, or words. An InputError says why an answer will not do, and leaves the question open."""
        question, text, instruction = self.question, str(answer).strip(), self.planned.instruction
        if question is None:
            raise InputError(f"the answer {text!r} has no question")
        if not text:
            raise InputError("the answer is empty")
        if question.wants_endurance:
            times = [said.value for said in find_quantities(text) if said.dimension == "time" and said.value]
            if len(times) != 1:
                raise InputError("say how long the battery lasts, with a unit, as in 20 min")
            self._endurance_s = times[0]
            return self._plan(self._agent, instruction)
        choice = _chosen(question, text)
        if choice and choice.task_ir and isinstance(vera := self._agent, Vera):
            options = replace(vera.options, enumeration=False)
            chosen = Vera(_ChosenReading(choice.task_ir), budget=vera.budget, options=options, vehicle=vera.vehicle)
            return self._plan(chosen, instruction)
        words = (choice.words or "") if choice else filling(question, text, self._world, self.planned.start)
        mended = with_answer(instruction, Uncertainty(reason=question.reason, span=question.span), words)
        return self._plan(self._agent, tidied(mended))

    def _plan(self, agent: Agent, instruction: str) -> PlannedMission:
        self.planned = plan_mission(
            agent, instruction, self._world, self._start, endurance_s=self._endurance_s, airborne=self._airborne
        )
        self.question = question_of(self.planned, self._world)
        return self.planned


def _chosen(question: Question, text: str) -> OfferedChoice | None:
    ordinal = text.lower().removeprefix("the ").removesuffix(" one")
    numbered = _NUMBERED.fullmatch(text)
    number = int(numbered[1]) if numbered else _ORDINALS.index(ordinal) + 1 if ordinal in _ORDINALS else None
    if len(question.choices) == 1 and question.choices[0].words != "" and text.lower() in ("y", "yes"):
        number = 1
    if number is None or not question.choices:
        return None
    if not 1 <= number <= len(question.choices):
        raise InputError(f"there is no choice {number}; they run from 1 to {len(question.choices)}")
    return question.choices[number - 1]
