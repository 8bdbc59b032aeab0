"""Questions for the operator. Each quotes the words that could not be placed."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from uav_agents.grounding import find_quantities
from uav_agents.grounding.blame import fault_in
from uav_agents.grounding.listing import describe_place
from uav_agents.vera.claims import claims_of
from uav_agents.vera.reading import Reading, Scene
from uav_agents.vera.rejection import Rejection
from uav_agents.vera.stretches import covering
from uav_nl2stl.logic import to_text
from uav_nl2stl.mission import read_back
from uav_nl2stl.world import World
from uav_schemas import InitialState, Stage
from uav_schemas.task_ir import Doubt, Span, TaskIR, Uncertainty

_MOST_CANDIDATES_NAMED = 8
ENDURANCE_QUESTION = '"{text}" needs the endurance. How long does the battery last?'
_WORDINGS = {
    Doubt.NO_MATCH: 'I cannot find on the map the place meant by "{text}". Which place is it?',
    Doubt.SEVERAL_MATCHES: '"{text}" fits several places{places}. Which one is meant?',
    Doubt.MISSING_NUMBER: '"{text}" needs a number with its unit. What is it?',
    Doubt.UNSUPPORTED: 'I cannot plan or verify "{text}". Can you put it as places to visit or avoid, and limits?',
    Doubt.NO_GOAL: "The instruction names no place to fly to. Where should the drone go?",
}


def asked(reading: Reading, scene: Scene) -> tuple[Reading, str]:
    """A reading that is a question, and the question itself. A doubt that cites no words is about them all."""
    assert reading.task_ir is not None
    doubts = [doubt for doubt in reading.task_ir.uncertainty if doubt.span or doubt.reason is Doubt.NO_GOAL]
    doubts = doubts or [_about(reading.task_ir.uncertainty[0].reason, (), scene)]
    task_ir = reading.task_ir.model_copy(update={"uncertainty": tuple(doubts)})
    return replace(reading, task_ir=task_ir), worded(doubts, scene.world)


def worded(doubts: Sequence[Uncertainty], world: World) -> str:
    return " ".join(_wording(doubt, world) for doubt in doubts)


def disagreement(best: Reading, rival: Reading | None, scene: Scene) -> tuple[Reading, str]:
    """The question when no flight, or no refusal, is right for enough of the readings. Its text lists them."""
    if rival and rival.is_question:
        return asked(rival, scene)
    doubt = _about(Doubt.UNSUPPORTED, _differences(best, rival) if rival else (), scene)
    candidates = [
        " ".join(read_back(each.form, scene.world)) if each.form else to_text(each.stl)
        for each in (best, rival)
        if each and each.stl
    ]
    question = f'I am not sure how to read "{doubt.text}". It may mean: {" Or: ".join(candidates)}'
    offered = [each.specification.task_ir for each in (best, rival) if each and each.form]
    return replace(
        _question(best.task_ir, [doubt]), text=json.dumps(offered)
    ), f"{question} Can you say it more plainly?"


def unread(rejection: Rejection | None, scene: Scene) -> tuple[Reading, str]:
    """The question when no faithful reading was found."""
    spans = rejection.spans if rejection else ()
    apart = [span for span in spans if not any(other != span and covering([span, other]) == other for other in spans)]
    doubts = [_about(Doubt.UNSUPPORTED, [span], scene) for span in apart] or [_about(Doubt.UNSUPPORTED, (), scene)]
    said = " and ".join(f'"{doubt.text}"' for doubt in doubts)
    why = (
        f": {rejection.reason}" if rejection and rejection.task_ir and rejection.stage is not Stage.FAITHFULNESS else ""
    )
    return _question(None, doubts), f"I could not place {said}{why}. Can you say it more plainly?"


def with_answer(instruction: str, doubt: Uncertainty, answer: str) -> str:
    """The instruction with the operator's answer in place of the words that were asked about."""
    if doubt.span is None:
        return f"{answer.rstrip('.')}. {instruction}"
    return instruction[: doubt.span[0]] + answer + instruction[doubt.span[1] :]


def _differences(first: Reading, second: Reading) -> list[Span]:
    """The words of the clauses that one reading has and the other lacks. An order is blamed only if nothing else is."""
    if not (first.task_ir and second.task_ir):
        return []
    ours, theirs = (set(claims_of(each)) for each in (first.task_ir, second.task_ir))
    differing = ours ^ theirs
    return [claim.span for claim in differing if "order" not in claim.kinds] or [claim.span for claim in differing]


def _question(task_ir: TaskIR | None, doubts: Iterable[Uncertainty]) -> Reading:
    return Reading("", (task_ir or TaskIR()).model_copy(update={"uncertainty": tuple(doubts)}))


def _about(reason: Doubt, spans: Sequence[Span], scene: Scene) -> Uncertainty:
    instruction = scene.masked.instruction
    span = covering(spans or [(0, len(instruction))])
    return Uncertainty(reason=reason, span=span, text=instruction[slice(*span)])


def _is_a_reserve(words: str) -> bool:
    """It has its amount, so what is missing is what it is a part of."""
    amounts = {said.dimension for said in find_quantities(words, shares=True)}
    return "share" in amounts or (
        "time" in amounts and bool(re.search(r"(?i)reserve|battery|spare|left|remain", words))
    )


def _wording(doubt: Uncertainty, world: World) -> str:
    names = [describe_place(place, world) for place in doubt.candidates[:_MOST_CANDIDATES_NAMED]]
    more = len(doubt.candidates) - len(names)
    places = ", ".join(names) + (f" and {more} more" if more else "")
    if doubt.reason is Doubt.MISSING_NUMBER and _is_a_reserve(doubt.text):
        return ENDURANCE_QUESTION.format(text=doubt.text)
    lost = doubt.reason is Doubt.NO_MATCH
    text = fault_in(doubt.text, world, InitialState(x=0, y=0, z=0)).words if lost else doubt.text
    return _WORDINGS[doubt.reason].format(text=text, places=f": {places}" if places else "")
