"""The part of the word check that holds a count of visits to the word that qualifies it."""

import re
from collections.abc import Iterator, Sequence

from uav_agents.grounding import Quantity
from uav_agents.vera.stretches import overlap
from uav_schemas.task_ir import Span, TaskIR

_QUALIFIER = re.compile(r"\b(?:(?P<negated>no|not) )?(?P<word>exactly|precisely|(?:more|fewer|less) than) $", re.I)


def is_exact(text: str, count: Span) -> bool:
    found = _QUALIFIER.search(text, 0, count[0])
    return bool(found and not found["negated"] and found["word"].lower() in ("exactly", "precisely"))


def misread_counts(text: str, task_ir: TaskIR, amounts: Sequence[Quantity]) -> Iterator[tuple[Span, str]]:
    """ "More than twice" is not met by two visits, "fewer than four" not by four, and "exactly three" has two ends."""
    for said in amounts:
        found = _QUALIFIER.search(text, 0, said.span[0])
        if not found or found["negated"] or said.dimension not in ("count", None):
            continue
        goals = [goal for goal in task_ir.goals if goal.span and overlap(goal.span, said.span)]
        limits = [avoid for avoid in task_ir.avoid if avoid.span and overlap(avoid.span, said.span)]
        at_most = any(avoid.entries == said.value for avoid in limits)
        if is_exact(text, said.span):
            wrong = any(goal.times == said.value > 1 for goal in goals) and not at_most
        elif found["word"].lower() == "more than":
            wrong = any(said.value in (goal.times, goal.laps) for goal in goals) and not at_most
        else:
            wrong = at_most
        if wrong:
            yield (found.start(), said.span[1]), "the count does not meet these words"
