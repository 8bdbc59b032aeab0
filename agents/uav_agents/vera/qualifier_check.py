"""The part of the word check that holds an amount or a place to the words just beside it.

A model that has learnt "50 m" as a height still reads one into "50 m past the mill". Such words make a question.
"""

import math
import re
from collections.abc import Iterator, Sequence

from uav_agents.grounding import Quantity
from uav_agents.vera.claims import WordClaim
from uav_agents.vera.cues import cues, ending_at
from uav_agents.vera.stretches import overlap
from uav_nl2stl.world import World
from uav_schemas.task_ir import Action, Span, TaskIR
from uav_schemas.world import Kind

_LOOK_BACK = 80


def _shortly_before(words: re.Pattern[str], text: str, end: int) -> re.Match[str] | None:
    return ending_at(words, text, max(end - _LOOK_BACK, 0), end, gap=r"[\s:]+")


def misread_amounts(text: str, claims: Sequence[WordClaim], amounts: Sequence[Quantity]) -> Iterator[tuple[Span, str]]:
    for said in amounts:
        (start, end), dimension = said.span, said.dimension or "count"
        own = [
            claim.kinds
            for claim in claims
            if overlap(claim.span, said.span)
            and any(each == dimension and math.isclose(value, said.value) for each, value in claim.values)
        ]
        for rule in cues().qualifiers:
            if rule.dimension == (said.dimension or "bare") and own and all(rule.never & kinds for kinds in own):
                before = _shortly_before(rule.before, text, start) if rule.before else None
                after = rule.after.match(text, end + 1) if rule.after and text[end : end + 1] == " " else None
                if before or after:
                    yield (before.start() if before else start, after.end() if after else end), rule.reason


def misread_places(text: str, task_ir: TaskIR, world: World) -> Iterator[tuple[Span, str]]:
    """ "All pads but C" is no visit to C, and "land beside the mill" no landing on its roof."""
    for mention in task_ir.entities:
        goals = (goal for goal in task_ir.goals if mention.id in goal.targets)
        actions = {goal.action for goal in goals if goal.span and mention.span and overlap(goal.span, mention.span)}
        if not actions or not mention.span:
            continue
        kind = world.entity(mention.id).kind if mention.id in world.index else None
        rules = (
            (cues().excepting, True, "these words leave it out"),
            (cues().outside, kind is Kind.ZONE, "a visit is inside it, and these words say outside"),
            (cues().beside, kind is Kind.BUILDING and Action.TOUCH_DOWN in actions, "a landing there is on its roof"),
        )
        for words, applies, reason in rules:
            if applies and (cue := _shortly_before(words, text, mention.span[0])):
                yield (cue.start(), mention.span[1]), reason
