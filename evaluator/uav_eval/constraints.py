"""A TaskIR as a set of field-level constraints, so that two can be compared whatever their wording."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from uav_schemas.task_ir import Action, Goal, StayWithin, TaskIR

ROUNDING = 0.0501
"""Numbers this close are the same: a conversion of units may be rounded to one decimal."""

Key = tuple[Hashable, ...]
Constraints = dict[Key, float]
"""What is constrained, such as ("avoid", "zone_1", None), and its number in SI units; 0 where it has none."""

_CEILINGS = ("max", "latest")


class Overlap(NamedTuple):
    precision: float
    recall: float
    f1: float


NO_OVERLAP = Overlap(0.0, 0.0, 0.0)


def flatten(task_ir: TaskIR, default_dwell_s: float) -> Constraints:
    """The constraints of a TaskIR whose selectors are resolved. Of two numbers for one thing, the stricter counts."""
    constraints: Constraints = {}
    for key, number in _constraints(task_ir, default_dwell_s):
        stricter = min if key[0] in _CEILINGS else max
        constraints[key] = stricter(number, constraints.get(key, number))
    return constraints


def overlap(predicted: Constraints, gold: Constraints) -> Overlap:
    """P = shared / predicted, R = shared / gold, and their harmonic mean."""
    if predicted == gold:
        return Overlap(1.0, 1.0, 1.0)
    shared = sum(key in predicted and abs(predicted[key] - number) <= ROUNDING for key, number in gold.items())
    if not shared:
        return NO_OVERLAP
    return Overlap(shared / len(predicted), shared / len(gold), 2 * shared / (len(predicted) + len(gold)))


def _constraints(task_ir: TaskIR, default_dwell_s: float) -> Iterator[tuple[Key, float]]:
    earlier = _earlier_goals(task_ir)
    targets = {goal.name: frozenset(goal.targets) for goal in task_ir.goals}
    # In place of its name, a goal is known by its places and by the number of visits to them that come before it.
    visits: dict[str | None, Key] = {
        name: (where, sum(targets.get(other) == where for other in earlier[name])) for name, where in targets.items()
    }

    def visit(name: str | None) -> Hashable:
        return visits.get(name, name)

    for goal in task_ir.goals:
        yield from _goal_constraints(goal, visit(goal.name), default_dwell_s)
        for name in earlier[goal.name]:
            yield ("order", visit(name), visit(goal.name)), 0
    for avoid in task_ir.avoid:
        yield ("avoid", avoid.target, visit(avoid.until)), avoid.margin_m
    for bound in task_ir.metric_bounds:
        if isinstance(bound, StayWithin):
            yield ("within", bound.target), 0
            continue
        if bound.min:
            yield ("min", bound.signal), bound.min
        if bound.max is not None:
            yield ("max", bound.signal), bound.max
    for window in task_ir.time_windows:
        if window.earliest_s:
            yield ("earliest", visit(window.goal)), window.earliest_s
        if window.latest_s is not None:
            yield ("latest", visit(window.goal)), window.latest_s
    turns: dict[str, int] = {}
    for fallback in task_ir.fallbacks:
        turns[fallback.goal] = turns.get(fallback.goal, 0) + 1
        yield ("fallback", visit(fallback.goal), turns[fallback.goal], frozenset(fallback.targets)), 0
    for doubt in task_ir.uncertainty:
        yield ("doubt", doubt.reason), 0


def _goal_constraints(goal: Goal, visit: Hashable, default_dwell_s: float) -> Iterator[tuple[Key, float]]:
    action = goal.action
    if action in (Action.REACH, Action.HOLD) and goal.dwell_s is not None:
        action = Action.HOLD if goal.dwell_s else Action.REACH
    yield ("goal", action, visit), 0
    unsaid_dwell_s = default_dwell_s if action is Action.HOLD else 0.0
    if goal.dwell_s is not None and abs(goal.dwell_s - unsaid_dwell_s) > ROUNDING:
        yield ("dwell", visit), goal.dwell_s
    if goal.laps > 1:
        yield ("laps", visit), goal.laps
    if goal.ordered and len(goal.targets) > 1:
        yield ("lap_order", visit, goal.targets), 0


def _earlier_goals(task_ir: TaskIR) -> dict[str, set[str]]:
    """The transitive closure of the order, by Warshall's method."""
    earlier: dict[str, set[str]] = {goal.name: set() for goal in task_ir.goals}
    for order in task_ir.sequence:
        earlier.get(order.after, set()).add(order.before)
    for middle, before_middle in earlier.items():
        for before in earlier.values():
            if middle in before:
                before |= before_middle
    return earlier
