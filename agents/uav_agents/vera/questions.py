"""Questions for the operator. Each names the words that could not be placed."""

import re
from collections.abc import Sequence
from dataclasses import replace

from uav_agents.vera.faithfulness import roles
from uav_agents.vera.masking import Masked
from uav_agents.vera.proposer import Proposer
from uav_agents.vera.readback import name_of, read_back
from uav_agents.vera.reading import Reading, Rejection, Scene
from uav_agents.vera.sketch import QUESTIONS, parse_sketch
from uav_agents.vera.unsayable import unsayable_topic
from uav_nl2stl.logic import to_text
from uav_schemas.task_ir import Doubt, Span, TaskIR, Uncertainty

_MOST_CANDIDATES_NAMED = 8
_SENTENCE_END = re.compile(r"[.;!?]+(?:\s+|$)|\n| - ")
_CLAUSE_END = re.compile(rf"{_SENTENCE_END.pattern}|,? (?:and then|and|then|but) (?=[a-z])|, (?=[a-z])")
_WORDINGS = {
    Doubt.NO_MATCH: 'I cannot find on the map the place meant by "{text}". Which place is it?',
    Doubt.SEVERAL_MATCHES: '"{text}" fits several places: {places}. Which one is meant?',
    Doubt.MISSING_NUMBER: '"{text}" needs a number with its unit. What is it?',
    Doubt.UNSUPPORTED: 'I cannot plan or verify "{text}". Can you put it as places to visit or avoid, and limits?',
    Doubt.NO_GOAL: "The instruction names no place to fly to. Where should the drone go?",
}


def asked(reading: Reading, scene: Scene, proposer: Proposer) -> tuple[Reading, str]:
    """A reading that is a question, with the words that each doubt is about, and the question itself."""
    assert reading.task_ir is not None
    doubts = list(reading.task_ir.uncertainty)
    if any(doubt.span for doubt in doubts):
        doubts = [doubt for doubt in doubts if doubt.span]
    elif doubts[0].reason is not Doubt.NO_GOAL:
        doubts = [_about(doubts[0].reason, _most_doubtful(scene.masked, proposer), scene.masked)]
    task_ir = reading.task_ir.model_copy(update={"uncertainty": tuple(doubts)})
    return replace(reading, task_ir=task_ir), " ".join(_wording(doubt, scene) for doubt in doubts)


def disagreement(best: Reading, rival: Reading | None, scene: Scene, proposer: Proposer) -> tuple[Reading, str]:
    """The question when no flight, or no refusal, is right for enough of the readings."""
    if rival and rival.stl is None and not best.task_ir:
        return asked(rival, scene, proposer)
    differing: list[str] = []
    if rival and rival.stl and best.task_ir:
        ours, theirs = roles(parse_sketch(best.text)), roles(parse_sketch(rival.text))
        differing = [name for name in scene.masked.spans if ours.get(name) != theirs.get(name)]
    span = _sentences_with(differing, scene.masked) if differing else _most_doubtful(scene.masked, proposer)
    doubt = _about(Doubt.UNSUPPORTED, span, scene.masked)
    candidates = [
        " ".join(read_back(each.task_ir, scene.world)) if each.task_ir else to_text(each.stl)
        for each in (best, rival)
        if each and each.stl
    ]
    listed = " Or: ".join(candidates)
    return _question(
        doubt
    ), f'I am not sure how to read "{doubt.text}". It may mean: {listed} Can you say it more plainly?'


def unread(rejection: Rejection | None, masked: Masked) -> tuple[Reading, str]:
    """The question when no faithful reading was found."""
    names = rejection.placeholders if rejection else ()
    doubt = _about(Doubt.UNSUPPORTED, _sentences_with(names, masked), masked)
    said = " and ".join(f'"{masked.instruction[slice(*masked.spans[name])]}"' for name in names)
    words = f"{said} in " if names else ""
    return _question(doubt), f'I could not place {words}"{doubt.text}". Can you say it more plainly?'


def with_answer(instruction: str, doubt: Uncertainty, answer: str) -> str:
    """The instruction with the operator's answer in place of the words that were asked about."""
    if doubt.span is None:
        return f"{answer.rstrip('.')}. {instruction}"
    return instruction[: doubt.span[0]] + answer + instruction[doubt.span[1] :]


def _question(doubt: Uncertainty) -> Reading:
    return Reading("", TaskIR(uncertainty=(doubt,)))


def _about(reason: Doubt, span: Span, masked: Masked) -> Uncertainty:
    return Uncertainty(reason=reason, span=span, text=masked.instruction[slice(*span)])


def _wording(doubt: Uncertainty, scene: Scene) -> str:
    names = [name_of(place, scene.world) for place in doubt.candidates[:_MOST_CANDIDATES_NAMED]]
    more = len(doubt.candidates) - len(names)
    return _WORDINGS[doubt.reason].format(
        text=doubt.text, places=", ".join(names) + (f" and {more} more" if more else "")
    )


def _stretches(masked: Masked, ends: re.Pattern[str]) -> list[Span]:
    """The instruction, cut at each end that is not inside a name or a quantity."""
    whole = [*masked.spans.values(), *(mention.span for _, mention in masked.mentions)]
    cuts = [end.span() for end in ends.finditer(masked.instruction) if not any(a <= end.start() < b for a, b in whole)]
    edges = [0, *(edge for cut in cuts for edge in cut), len(masked.instruction)]
    stretches = [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if masked.instruction[a:b].strip()]
    return stretches or [(0, len(masked.instruction))]


def _sentences_with(names: Sequence[str], masked: Masked) -> Span:
    starts = [masked.spans[name][0] for name in names]
    found = [(a, b) for a, b in _stretches(masked, _SENTENCE_END) if any(a <= start < b for start in starts)]
    return (found[0][0], found[-1][1]) if found else (0, len(masked.instruction))


def _most_doubtful(masked: Masked, proposer: Proposer) -> Span:
    """The clause that the model is likeliest to ask about when it follows a clear one."""
    stretches = [span for span in _stretches(masked, _CLAUSE_END) if " " in masked.text_of(span)]
    if cued := [
        span for span in (*stretches, *_stretches(masked, _SENTENCE_END)) if unsayable_topic(masked.text_of(span))
    ]:
        return cued[0]
    doubts = []
    for span in stretches if len(stretches) > 1 else ():
        scores = proposer.score(f"go to V. {masked.text_of(span)}", [f"ask {topic}" for topic in QUESTIONS])
        if scores is None:
            return (0, len(masked.instruction))
        doubts.append((sum(scores), span))
    return max(doubts)[1] if doubts else (0, len(masked.instruction))
