"""The question that a planned mission ends in, with its numbered choices."""

from contextlib import suppress
from typing import Literal

from pydantic import Field, TypeAdapter, ValidationError

from uav_agents.grounding import ground_phrase
from uav_agents.grounding.blame import fault_in
from uav_agents.grounding.listing import describe_place, words_for
from uav_agents.vera.launch import PlannedMission
from uav_agents.vera.questions import ENDURANCE_QUESTION
from uav_nl2stl.mission import lower, read_back
from uav_nl2stl.world import World
from uav_schemas import Decision, TaskIR
from uav_schemas.base import Record
from uav_schemas.task_ir import Doubt, Span, Uncertainty

_MOST_CHOICES = 9


class OfferedChoice(Record):
    number: int
    label: str
    entity_id: str | None = None
    words: str | None = Field(None, description="What takes the place of the words asked about; empty drops them")
    task_ir: TaskIR | None = Field(None, description="A whole reading, where the instruction has more than one")


class Question(Record):
    schema_version: Literal[1] = 1
    text: str
    reason: Doubt
    words: str = Field(description="The words of the instruction that it is about")
    span: Span | None
    choices: tuple[OfferedChoice, ...] = ()
    wants_endurance: bool = Field(False, description="The answer is how long the battery lasts")

    def lines(self) -> list[str]:
        return [self.text, *(f"  {choice.number}. {choice.label}" for choice in self.choices)]


def question_of(planned: PlannedMission, world: World) -> Question | None:
    """The first of the mission's doubts. Each of the others is asked in its turn."""
    task_ir = planned.task_ir
    if planned.prediction.decision is not Decision.NEED_CLARIFICATION or not (task_ir and task_ir.uncertainty):
        return None
    doubt = next((each for each in task_ir.uncertainty if each.span), task_ir.uncertainty[0])
    words = planned.instruction[slice(*doubt.span)] if doubt.span else doubt.text
    question = Question(text=planned.prediction.message or "", reason=doubt.reason, words=words, span=doubt.span)
    if doubt.reason in (Doubt.NO_MATCH, Doubt.SEVERAL_MATCHES):
        return _about_a_place(question, doubt, planned, world)
    reserves = (w.span for w in task_ir.time_windows if w.reserve_s is not None or w.reserve_share is not None)
    if doubt.reason is Doubt.MISSING_NUMBER and planned.start.endurance_s is None and doubt.span in reserves:
        text = ENDURANCE_QUESTION.format(text=words)
        return question.model_copy(update={"text": text, "wants_endurance": True})
    if readings := _readings(planned, world):
        text = f'I am not sure how to read "{words}". Choose a reading, or say it more plainly.'
        return question.model_copy(update={"text": text, "choices": readings})
    if doubt.reason is Doubt.UNSUPPORTED and doubt.span and len(words) < 0.9 * len(planned.instruction.strip()):
        leave_out = OfferedChoice(number=1, label=f'Leave out "{words}": nothing will enforce it', words="")
        return question.model_copy(update={"choices": (leave_out,)})
    return question


def _about_a_place(question: Question, doubt: Uncertainty, planned: PlannedMission, world: World) -> Question:
    words, start = question.words, planned.start
    fault = fault_in(words, world, start)
    candidates, replaced = doubt.candidates or ground_phrase(words, world, start).entity_ids, words
    if fault.measured_from:
        candidates, replaced = ground_phrase(fault.words, world, start).entity_ids, fault.words
    elif fault.head_ids:
        candidates = fault.head_ids
    more = len(candidates) - _MOST_CHOICES
    if doubt.reason is Doubt.SEVERAL_MATCHES:
        text = f'"{replaced}" fits {len(candidates) if len(candidates) > 1 else "several"} places. Which one is meant?'
    else:
        text = f'I cannot find "{fault.words}" on the map. Which place is meant?'
    if more > 0:
        text += f" These are the {_MOST_CHOICES} nearest; a name, a street or a position serves too."
        here = ground_phrase("home", world, start).shape(world, start)
        candidates = tuple(sorted(candidates, key=lambda each: world.polygon(each).distance(here)))
    choices = (
        OfferedChoice(
            number=number,
            label=describe_place(each, world, start),
            entity_id=each,
            words=words_for(each, world).join(words.rsplit(replaced, 1)) if words else words_for(each, world),
        )
        for number, each in enumerate(candidates[:_MOST_CHOICES], 1)
    )
    return question.model_copy(update={"text": text, "choices": tuple(choices)})


def _readings(planned: PlannedMission, world: World) -> tuple[OfferedChoice, ...]:
    """A round that ends in a choice of readings has them as its output."""
    offered: list[TaskIR] = []
    with suppress(ValidationError):
        offered = TypeAdapter(list[TaskIR]).validate_json(
            next((r.output for r in (planned.prediction.rounds or ())[-1:]), "") or ""
        )
    return tuple(
        OfferedChoice(number=number, label=" ".join(read_back(lower(each, world, planned.start), world)), task_ir=each)
        for number, each in enumerate(offered, 1)
    )
