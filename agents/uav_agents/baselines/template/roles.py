"""What a template can say about a slot, and how the train split's gold says it."""

import math
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto

from uav_agents.baselines.template.slots import Slot
from uav_agents.examples import Example
from uav_schemas.task_ir import HOME, Avoid, Bound, Clause, Doubt, Goal, Span, StayWithin, TaskIR


class SlotRole(StrEnum):
    IGNORED = auto()
    # Of a place
    REACH = auto()
    HOLD = auto()
    LAND = auto()
    PATROL = auto()
    ORDERED_PATROL = auto()
    FALLBACK = auto()
    AVOID = auto()
    UNTIL = auto()
    WITHIN = auto()
    FINISH = auto()
    TOUCH_DOWN = auto()
    FOLLOW = auto()
    ORBIT = auto()
    SURVEY = auto()
    ONCE = auto()
    OVER = auto()
    AFTER = auto()
    TIMED = auto()
    TIMED_FROM = auto()
    TRIGGER = auto()
    CONDITIONAL = auto()
    # Of a quantity
    DWELL = auto()
    LAPS = auto()
    EARLIEST = auto()
    LATEST = auto()
    FLIGHT_TIME = auto()
    MARGIN = auto()
    ALTITUDE_MIN = auto()
    ALTITUDE_MAX = auto()
    SPEED_MIN = auto()
    SPEED_MAX = auto()
    CLEARANCE_MIN = auto()
    CLEARANCE_MAX = auto()
    ALTITUDE_AT = auto()
    SPEED_AT = auto()
    TIMES = auto()
    RADIUS_M = auto()
    SPACING_M = auto()
    WITHIN_M = auto()
    DISTANCE_M = auto()
    RESERVE_S = auto()
    RESERVE_SHARE = auto()


GOALS = (
    *(SlotRole.REACH, SlotRole.HOLD, SlotRole.LAND, SlotRole.PATROL, SlotRole.ORDERED_PATROL),
    *(SlotRole.FINISH, SlotRole.TOUCH_DOWN, SlotRole.FOLLOW, SlotRole.ORBIT, SlotRole.SURVEY),
)


class ClauseRole(StrEnum):
    """What words say with no slot."""

    RETURN = auto()
    WAY_BACK = auto()


class Link(StrEnum):
    """How a goal's place stands to the one named before it."""

    AFTER = auto()
    BEFORE = auto()
    BESIDE = auto()
    SAME_GOAL = auto()


def gold_role(slot: Slot, example: Example) -> SlotRole | None:
    """None where the gold does not tell, as for a place that the instruction leaves unclear."""
    task_ir = example.task_ir
    if slot.value is not None:
        fitting = [
            (clause, role) for clause, role, value in _amounts(task_ir) if math.isclose(value, slot.value, rel_tol=1e-3)
        ]
        roles = (role for clause, role in fitting if _covers(clause, slot))
        return next(roles, None if task_ir.uncertainty else SlotRole.IGNORED)
    if any(overlap(doubt.span, slot.span) for doubt in task_ir.uncertainty):
        return None
    if task_ir.schema_version > 1 and (role := _wide_role(slot, task_ir)):
        return role
    annotation = next((a for a in example.gold.entity_annotations if overlap(a.span, slot.span)), None)
    if annotation is None:
        return SlotRole.IGNORED
    if annotation.role != "goal":
        return SlotRole(annotation.role)
    if any(avoid.until and _covers(avoid, slot) for avoid in task_ir.avoid):
        return SlotRole.UNTIL
    goal = gold_goal(slot, example)
    return None if goal is None else SlotRole.ORDERED_PATROL if goal.ordered else SlotRole(goal.action)


def _wide_role(slot: Slot, task_ir: TaskIR) -> SlotRole | None:
    """The part that a place has in a limit or a condition, where it may stand for a goal that was named before."""
    places = {goal.name: goal.targets for goal in task_ir.goals}
    found: list[tuple[Clause, SlotRole, Sequence[str | None]]] = []
    limits: list[Avoid | Bound | StayWithin] = [*task_ir.avoid, *task_ir.metric_bounds]
    for limit in limits:
        if limit.scope:
            found += [(limit, SlotRole.AFTER, places.get(limit.scope.after or "", ()))]
            found += [(limit, SlotRole.UNTIL, places.get(limit.scope.until or "", ()))]
        if isinstance(limit, Bound):
            found.append((limit, SlotRole.OVER, [limit.over]))
        elif isinstance(limit, Avoid) and limit.entries:
            found.append((limit, SlotRole.ONCE, [limit.target]))
        elif isinstance(limit, Avoid) and any(each.every and each.id == limit.target for each in task_ir.entities):
            found.append((limit, SlotRole.AVOID, slot.ids))
    for window in task_ir.time_windows:
        found += [(window, SlotRole.TIMED, places.get(window.goal or "", ()))]
        found += [(window, SlotRole.TIMED_FROM, places.get(window.after or "", ()))]
    for goal in task_ir.goals:
        if goal.if_entering:
            found += [(goal, SlotRole.TRIGGER, [goal.if_entering]), (goal, SlotRole.CONDITIONAL, goal.targets)]
        elif _covers(goal, slot) and set(slot.ids) & set(goal.targets):
            return SlotRole.ORDERED_PATROL if goal.ordered else SlotRole(goal.action)
    return next((role for clause, role, ids in found if _covers(clause, slot) and set(slot.ids) & set(ids)), None)


def gold_clause_role(span: Span, task_ir: TaskIR) -> ClauseRole | None:
    limits: list[Avoid | Bound | StayWithin] = [*task_ir.avoid, *task_ir.metric_bounds]
    if any(goal.targets == (HOME,) and overlap(goal.span, span) for goal in task_ir.goals):
        return ClauseRole.RETURN
    if any(limit.scope and limit.scope.way_back and overlap(limit.span, span) for limit in limits):
        return ClauseRole.WAY_BACK
    return None


def gold_goal(slot: Slot, example: Example) -> Goal | None:
    ids = {i for a in example.gold.entity_annotations if overlap(a.span, slot.span) for i in a.entity_ids}
    if example.task_ir.schema_version > 1:
        ids.update(slot.ids)  # there, only a place's first mention is annotated
    goals = (goal for goal in example.task_ir.goals if ids.intersection(goal.targets) and _covers(goal, slot))
    return next(goals, None)


def gold_link(earlier: Goal, later: Goal, task_ir: TaskIR) -> Link:
    def leads_to(first: str, last: str) -> bool:
        return any(
            order.after == last or leads_to(order.after, last) for order in task_ir.sequence if order.before == first
        )

    if earlier is later:
        return Link.SAME_GOAL
    if leads_to(earlier.name, later.name):
        return Link.AFTER
    return Link.BEFORE if leads_to(later.name, earlier.name) else Link.BESIDE


def gold_doubt(span: Span, task_ir: TaskIR, slots: Sequence[Slot]) -> Doubt | None:
    """The doubt that these words raise by themselves. One that a slot shows is the map's matter, not the wording's."""
    shown = [slot.span for slot in slots if slot.doubt]
    doubts = (d for d in task_ir.uncertainty if overlap(d.span, span) and not any(overlap(d.span, s) for s in shown))
    return next((doubt.reason for doubt in doubts if doubt.reason is not Doubt.NO_GOAL), None)


def overlap(first: Span | None, second: Span) -> bool:
    return first is not None and first[0] < second[1] and second[0] < first[1]


def _covers(clause: Clause, slot: Slot) -> bool:
    return clause.span is None or overlap(clause.span, slot.span)


def _amounts(task_ir: TaskIR) -> Iterator[tuple[Clause, SlotRole, float]]:
    found: list[tuple[Clause, SlotRole, float | None]] = [
        (avoid, SlotRole.MARGIN, avoid.margin_m) for avoid in task_ir.avoid
    ]
    for window in task_ir.time_windows:
        found.append((window, SlotRole.EARLIEST, window.earliest_s))
        found.append((window, SlotRole.LATEST if window.goal else SlotRole.FLIGHT_TIME, window.latest_s))
        found += [
            (window, SlotRole.RESERVE_S, window.reserve_s),
            (window, SlotRole.RESERVE_SHARE, window.reserve_share),
        ]
    for goal in task_ir.goals:
        found += [(goal, SlotRole.DWELL, goal.dwell_s), (goal, SlotRole.LAPS, goal.laps if goal.laps > 1 else None)]
        found += [(goal, SlotRole.RADIUS_M, goal.radius_m), (goal, SlotRole.SPACING_M, goal.spacing_m)]
        found.append((goal, SlotRole.TIMES, goal.times if goal.times > 1 else None))
    for bound in task_ir.metric_bounds:
        if isinstance(bound, Bound):
            found += [
                (bound, SlotRole(f"{bound.signal}_min"), bound.min),
                (bound, SlotRole(f"{bound.signal}_max"), bound.max),
                (bound, SlotRole.SPEED_AT if bound.signal == "speed" else SlotRole.ALTITUDE_AT, bound.at),
                (bound, SlotRole.WITHIN_M, bound.within_m),
            ]
        else:
            found.append((bound, SlotRole.DISTANCE_M, bound.distance_m))
    return ((clause, role, value) for clause, role, value in found if value)
