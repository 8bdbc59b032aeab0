"""What each clause of a TaskIR claims of the instruction: which words, for what kind of clause, and which numbers."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from uav_agents.vera.stretches import overlap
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

    later = _later_goals(task_ir)
    free, early = set(_unordered(task_ir, later)), set(_early(task_ir, later))
    for goal in task_ir.goals:
        kinds: dict[str, object] = {"goal": True, goal.action.value: True, "response": goal.if_entering}
        kinds |= {"repeat": goal.times * goal.laps > 1, "unordered": goal.name in free, "stay": goal.dwell_s}
        kinds["early"] = goal.name in early
        sizes = (goal.radius_m, goal.spacing_m)
        places = (*goal.targets, goal.if_entering)
        claim(goal, kinds, places, time=(goal.dwell_s,), count=(goal.laps, goal.times), length=sizes)
    for avoid in task_ir.avoid:
        kinds = {
            "avoid": True,
            "margin": avoid.margin_m,
            **_period(avoid.scope or (ir.Scope(until=avoid.until) if avoid.until else None)),
        }
        claim(
            avoid,
            kinds,
            (avoid.target, avoid.scope.once_in if avoid.scope else None),
            length=(avoid.margin_m,),
            count=(avoid.entries,),
        )
    for bound in task_ir.metric_bounds:
        trigger = bound.scope.once_in if bound.scope else None
        if isinstance(bound, ir.StayWithin):
            claim(bound, {"within": True, **_period(bound.scope)}, (bound.target, trigger), length=(bound.distance_m,))
            continue
        kinds = {"bound": True, bound.signal: True, "steady": bound.at}
        ends, speed = (bound.min, bound.max, bound.at), bound.signal == "speed"
        lengths = (bound.within_m, *(() if speed else ends))
        claim(
            bound,
            kinds | _period(bound.scope) | {"scope": bound.scope or bound.over},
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
        claim(order, {"order": True, "early": order.before in early}, ())
    return claims


class LimitEnd(NamedTuple):
    span: Span
    end: str
    """`min`, `max` or `at`."""
    amount: tuple[str, float]


def limits_of(task_ir: TaskIR) -> Iterator[LimitEnd]:
    """A margin is the least distance from a place, and a range the most."""
    for limit in (*task_ir.avoid, *task_ir.metric_bounds):
        ends: dict[str, float | None]
        if isinstance(limit, ir.Bound):
            ends = {"min": limit.min, "max": limit.max, "at": limit.at}
        else:
            ends = {"min": limit.margin_m} if isinstance(limit, ir.Avoid) else {"max": limit.distance_m}
        dimension = "speed" if isinstance(limit, ir.Bound) and limit.signal == "speed" else "length"
        yield from (LimitEnd(limit.span or _NOWHERE, end, (dimension, value)) for end, value in ends.items() if value)


def _period(scope: ir.Scope | None) -> dict[str, object]:
    since, until = (scope.after or scope.once_in, scope.until) if scope else (None, None)
    return {
        "scope": scope,
        "throughout": not scope,
        "since_only": since and not until,
        "until_only": until and not since,
    }


def _later_goals(task_ir: TaskIR) -> dict[str, set[str]]:
    later = {
        goal.name: {order.after for order in task_ir.sequence if order.before == goal.name} for goal in task_ir.goals
    }
    for middle in later:
        for after in later.values():
            after |= later[middle] if middle in after else set()
    return later


def _early(task_ir: TaskIR, later: dict[str, set[str]]) -> Iterator[str]:
    """The goals that are done before one that was spoken of earlier."""
    spoken = {
        goal.name: min(
            (
                m.span
                for m in task_ir.entities
                if m.span and m.id in goal.targets and overlap(m.span, goal.span or _NOWHERE)
            ),
            default=_NOWHERE,
        )
        for goal in task_ir.goals
    }
    return (name for name, after in later.items() if any(spoken.get(other, _NOWHERE) < spoken[name] for other in after))


def _unordered(task_ir: TaskIR, later: dict[str, set[str]]) -> Iterator[str]:
    """The goals that leave some choice of order."""
    for first, second in combinations(later, 2):
        if second not in later[first] and first not in later[second]:
            yield from (first, second)
    yield from (goal.name for goal in task_ir.goals if len(goal.targets) > 1 and not goal.ordered)
