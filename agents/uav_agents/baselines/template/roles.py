"""What a template can say about a slot, and how the train split's gold says it."""

import math
from collections.abc import Iterator, Sequence
from enum import StrEnum, auto

from uav_agents.baselines.template.slots import Slot
from uav_agents.examples import Example
from uav_schemas.task_ir import Bound, Clause, Doubt, Goal, Span, TaskIR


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


GOALS = (SlotRole.REACH, SlotRole.HOLD, SlotRole.LAND, SlotRole.PATROL, SlotRole.ORDERED_PATROL)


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
    annotation = next((a for a in example.gold.entity_annotations if overlap(a.span, slot.span)), None)
    if annotation is None:
        return SlotRole.IGNORED
    if annotation.role != "goal":
        return SlotRole(annotation.role)
    if any(avoid.until and _covers(avoid, slot) for avoid in task_ir.avoid):
        return SlotRole.UNTIL
    goal = gold_goal(slot, example)
    return None if goal is None else SlotRole.ORDERED_PATROL if goal.ordered else SlotRole(goal.action)


def gold_goal(slot: Slot, example: Example) -> Goal | None:
    ids = {i for a in example.gold.entity_annotations if overlap(a.span, slot.span) for i in a.entity_ids}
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
    for goal in task_ir.goals:
        found += [(goal, SlotRole.DWELL, goal.dwell_s), (goal, SlotRole.LAPS, goal.laps if goal.laps > 1 else None)]
    for bound in task_ir.metric_bounds:
        if isinstance(bound, Bound):
            found += [
                (bound, SlotRole(f"{bound.signal}_min"), bound.min),
                (bound, SlotRole(f"{bound.signal}_max"), bound.max),
            ]
    return ((clause, role, value) for clause, role, value in found if value)
