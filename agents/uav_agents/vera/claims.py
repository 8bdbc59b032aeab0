"""What each clause of a TaskIR claims of the instruction: which words, for what kind of clause, and which numbers."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from uav_schemas import task_ir as ir
from uav_schemas.task_ir import HOME, Position, Span, TaskIR

_NOWHERE = (0, 0)


class WordClaim(NamedTuple):
    span: Span
    kinds: frozenset[str]
    places: tuple[str, ...] = ()
    values: tuple[tuple[str, float], ...] = ()
    """Each number after its dimension. A count of 1 and a distance of 0 need no saying, and are left out."""


def claims_of(task_ir: TaskIR) -> list[WordClaim]:
    homes = {HOME, *(mention.id for mention in task_ir.entities if mention.position == Position())}
    goals = {goal.name: goal for goal in task_ir.goals}
    claims = []

    def claim(
        clause: ir.Clause, kinds: dict[str, object], places: tuple[str | None, ...], **values: tuple[float | None, ...]
    ) -> None:
        named = tuple(filter(None, places))
        held = {kind for kind, holds in kinds.items() if holds} | ({"home"} if homes & set(named) else set())
        numbers = ((dimension, value) for dimension, each in values.items() for value in each if value)
        said = tuple(number for number in numbers if number != ("count", 1))
        claims.append(WordClaim(clause.span or _NOWHERE, frozenset(held), named, said))

    free = set(_unordered(task_ir))
    for goal in task_ir.goals:
        kinds: dict[str, object] = {"goal": True, goal.action.value: True, "response": goal.if_entering}
        kinds |= {"repeat": goal.times * goal.laps > 1, "unordered": goal.name in free, "stay": goal.dwell_s}
        sizes = (goal.radius_m, goal.spacing_m)
        places = (*goal.targets, goal.if_entering)
        claim(goal, kinds, places, time=(goal.dwell_s,), count=(goal.laps, goal.times), length=sizes)
    for avoid in task_ir.avoid:
        kinds = {"avoid": True, "scope": avoid.scope or avoid.until}
        claim(
            avoid,
            kinds,
            (avoid.target, avoid.scope and avoid.scope.once_in),
            length=(avoid.margin_m,),
            count=(avoid.entries,),
        )
    for bound in task_ir.metric_bounds:
        trigger = bound.scope.once_in if bound.scope else None
        if isinstance(bound, ir.StayWithin):
            claim(bound, {"within": True, "scope": bound.scope}, (bound.target, trigger), length=(bound.distance_m,))
            continue
        kinds = {"bound": True, bound.signal: True, "min": bound.min is not None, "max": bound.max is not None}
        ends, speed = (bound.min, bound.max, bound.at), bound.signal == "speed"
        lengths = (bound.within_m, *(() if speed else ends))
        claim(
            bound,
            kinds | {"scope": bound.scope or bound.over},
            (bound.over, trigger),
            length=lengths,
            speed=ends * speed,
        )
    for window in task_ir.time_windows:
        reserve = window.reserve_s is not None or window.reserve_share is not None
        kinds = {"window": True, "reserve": reserve, "total": window.goal is None}
        times = (window.earliest_s, window.latest_s, window.reserve_s)
        claim(
            window,
            kinds,
            goals[window.goal].targets if window.goal in goals else (),
            time=times,
            share=(window.reserve_share,),
        )
    for fallback in task_ir.fallbacks:
        claim(fallback, {"fallback": True}, fallback.targets)
    for order in task_ir.sequence:
        claim(order, {"order": True}, ())
    return claims


def _unordered(task_ir: TaskIR) -> Iterator[str]:
    """The goals that leave some choice of order."""
    later = {
        goal.name: {order.after for order in task_ir.sequence if order.before == goal.name} for goal in task_ir.goals
    }
    for middle in later:
        for after in later.values():
            after |= later[middle] if middle in after else set()
    for first, second in combinations(later, 2):
        if second not in later[first] and first not in later[second]:
            yield from (first, second)
    yield from (goal.name for goal in task_ir.goals if len(goal.targets) > 1 and not goal.ordered)
