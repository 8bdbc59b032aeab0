"""The part of the word check that holds goals to their words: last stops, prerequisites and prohibitions."""

import re
from collections.abc import Iterator

from uav_agents.vera.cues import cues
from uav_agents.vera.stretches import SEGMENT_END, overlap, stretches
from uav_schemas.task_ir import HOME, Action, Goal, Position, Span, TaskIR

_AFTER_FINISHING = re.compile(r"\b(?:when|once|after|before|until|not|never|\w+n['’]t)\b", re.IGNORECASE)
_ONLY_AFTER = re.compile(r"\bonly (?:after|once you)\b.+?(?=[.;!?](?:\s|$)|, then\b|$)", re.IGNORECASE | re.MULTILINE)
_SLIP = re.compile(
    r"(?:\W+(?:no|wait|sorry|oops|actually|rather|excuse|pardon|me|my|bad|correction|make|that|it|I|mean|meant|wanted|to|say))+"
    r"\W+",
    re.IGNORECASE,
)
_FORBIDDEN = "these words forbid what a goal asks"
_THERE = re.compile(r"\b(?:there|latter|last|second|third)\b", re.IGNORECASE)


def misread_goals(text: str, task_ir: TaskIR) -> Iterator[tuple[Span, str]]:
    mentions = [(mention.id, mention.span) for mention in task_ir.entities if mention.span]
    segments = stretches(text, SEGMENT_END, [span for _, span in mentions])
    homes = {HOME, *(mention.id for mention in task_ir.entities if mention.position == Position())}
    goals = {goal.name: goal for goal in task_ir.goals}

    def spoken(goal: Goal) -> set[Span]:
        return {span for place, span in mentions if place in goal.targets and goal.span and overlap(span, goal.span)}

    for goal in task_ir.goals:
        for span in spoken(goal):
            own = _prohibition_before(text, span, segments)
            if own and not cues().qualifying.search(text, span[1], own[1]):
                yield (own[0], span[1]), _FORBIDDEN
            if corrected := _corrected_prohibition(text, task_ir, span, segments):
                yield (corrected[0], span[1]), _FORBIDDEN
    for order in task_ir.sequence:
        if not (first := goals.get(order.before)) or not (second := goals.get(order.after)):
            continue
        for span in spoken(first):
            lead = next(((a, span[0]) for a, b in segments if a <= span[0] < b), span)
            is_last = cues().last_stop.search(text, *lead) and not _AFTER_FINISHING.search(text, *lead)
            if is_last and len(spoken(first)) == 1 and not set(second.targets) <= {*first.targets, *homes}:
                yield (lead[0], span[1]), "these words end the flight, and a goal follows them"
        for words in _ONLY_AFTER.finditer(text):
            last = max((span for _, span in mentions if span[1] <= words.start()), default=None)
            joined = last and re.fullmatch(r"[^.;!?]*?(?<!and)(?<!then) ", text[last[1] : words.start()])
            if joined and last in spoken(first) and any(overlap(span, words.span()) for span in spoken(second)):
                yield words.span(), "these words come first"
        shared = spoken(first) & spoken(second)
        if shared and second.span and (first.action, second.action) == (Action.PATROL, Action.TOUCH_DOWN):
            rest = (max(shared)[1], second.span[1])
            if len(first.targets) > 1 and re.search(r"\w", text[slice(*rest)]) and not _THERE.search(text, *rest):
                yield rest, "these words do not say where to land"


def _prohibition_before(text: str, place: Span, segments: list[Span]) -> Span | None:
    """The place's segment, if its words up to the place forbid going there."""
    segment = next((each for each in segments if overlap(each, place)), place)
    return segment if cues().forbidding.fullmatch(text[segment[0] : place[0]].rstrip()) else None


def _corrected_prohibition(text: str, task_ir: TaskIR, goal: Span, segments: list[Span]) -> Span | None:
    """The first segment of "never go to A, sorry, B": with no verb of its own, B takes A's place in the prohibition."""
    earlier = [mention for mention in task_ir.entities if mention.span and mention.span[1] <= goal[0]]
    last = max(earlier, key=lambda mention: mention.span or (0, 0), default=None)
    if not (last and last.span and last.ignored and _SLIP.fullmatch(text, last.span[1], goal[0])):
        return None
    return _prohibition_before(text, last.span, segments)
