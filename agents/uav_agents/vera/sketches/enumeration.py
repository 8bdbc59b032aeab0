"""Symbolic enumeration, for when the model's repairs are spent. It starts from what the diagnostic names.

A role must rest on cue words or on the proposer's score. With neither, nothing is put forward.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from uav_agents.budget import Budget
from uav_agents.vera.masking import Masked, TooLongError
from uav_agents.vera.proposer import Proposal, Proposer
from uav_agents.vera.rejection import Rejection
from uav_agents.vera.sketches.faithfulness import roles
from uav_agents.vera.sketches.notation import DETAILS, GOALS, SketchClause, SketchError, parse_sketch, write_sketch
from uav_agents.vera.sketches.plain import plain_clauses, plain_reading

_HEADS = {"place": ("reach", "hold", "land", "avoid", "inside"), "length": ("above", "below", "clear")}
_HEADS |= {"time": ("total",), "speed": ("speed",)}
_DETAILS = {"place": ("else", "until"), "length": ("margin",), "time": ("by", "after", "for"), "count": ("laps",)}


def enumerate_readings(
    masked: Masked, rejection: Rejection | None, proposer: Proposer, budget: Budget, most: int
) -> list[Proposal]:
    """At most `most` candidates: the plain reading, or else the rejected sketch with its lapses filled in anew."""
    try:
        if clauses := plain_reading(masked):
            return [Proposal(write_sketch(clauses))][:most]
        sketch = _without(parse_sketch(rejection.text), rejection, masked) if rejection else []
    except (SketchError, TooLongError):
        return []
    missing = [name for name in masked.spans if name not in roles(sketch)]
    if not sketch or len(missing) > budget.depth:
        return []
    proposals: list[Proposal] = []
    for name in missing:
        options = (option for option in _with(sketch, name, masked) if _goals(option) <= budget.horizon)
        texts = list(dict.fromkeys(map(write_sketch, islice(options, most))))
        most -= len(texts)
        scores = proposer.score(masked.text, texts) if texts else None
        if not scores or not any(scores):
            return []
        # The roles are weighed against each other: the model has already passed over the whole lot.
        proposals = sorted(
            (Proposal(t, s / sum(scores)) for t, s in zip(texts, scores, strict=True)), key=lambda p: -p[1]
        )
        if name != missing[-1] and proposals[0].probability < 0.9:
            return []
        sketch = parse_sketch(proposals[0].text)
    return proposals


def _goals(sketch: list[SketchClause]) -> int:
    return sum(clause.head in GOALS for clause in sketch)


def _without(sketch: list[SketchClause], rejection: Rejection, masked: Masked) -> list[SketchClause]:
    """The sketch less the placeholders that were misused, and those that the instruction lacks."""

    def kept(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            name for name in names if name in masked.spans and name not in masked.placeholders_in(rejection.spans)
        )

    return [
        replace(
            clause, arguments=kept(clause.arguments), details={k: kept(v) for k, v in clause.details.items() if kept(v)}
        )
        for clause in sketch
        if kept(clause.arguments)
    ]


def _with(sketch: list[SketchClause], name: str, masked: Masked) -> Iterator[list[SketchClause]]:
    """Each way to give the placeholder a role where it is spoken; only the cued role, if it has one."""
    kind = masked.quantities[name].dimension or "count" if name in masked.quantities else "place"
    cues = roles(plain_clauses(masked)).get(name)
    at = sum(masked.spans[clause.arguments[0]] < masked.spans[name] for clause in sketch)
    for head in _HEADS.get(kind, ()):
        if not cues or head in cues:
            yield [*sketch[:at], SketchClause(head, (name,)), *sketch[at:]]
            if head in GOALS and _goals(sketch[:at]):
                yield [*sketch[:at], SketchClause(head, (name,), placement="first"), *sketch[at:]]
    for index in range(max(at - 1, 0), min(at + 1, len(sketch))):
        clause = sketch[index]
        edits = [
            replace(clause, details=clause.details | {detail: (name,)})
            for detail in _DETAILS.get(kind, ())
            if detail in DETAILS.get(clause.head, ()) and detail not in clause.details and (not cues or detail in cues)
        ]
        if kind == "place" and clause.head in DETAILS and (not cues or clause.head in cues):
            edits.append(
                replace(clause, arguments=tuple(sorted((*clause.arguments, name), key=masked.spans.__getitem__)))
            )
        yield from ([*sketch[:index], edit, *sketch[index + 1 :]] for edit in edits)
    if not cues:
        # Only as a rival: if the model thinks that it is not meant, no other role gets the confidence to fly.
        yield [*sketch[:at], SketchClause("skip", (name,)), *sketch[at:]]
