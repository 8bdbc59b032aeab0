"""What a TaskIR demands, free of goal names, spans and list order, so that equal readings compare equal."""

from collections.abc import Hashable
from graphlib import TopologicalSorter

from uav_schemas.task_ir import Action, Bound, Goal, TaskIR

Meaning = frozenset[Hashable]


def earlier_goals(task_ir: TaskIR) -> dict[str, set[str]]:
    """For each goal of a well-typed TaskIR, the names of all that must be done before it."""
    direct = {goal.name: [o.before for o in task_ir.sequence if o.after == goal.name] for goal in task_ir.goals}
    earlier: dict[str, set[str]] = {}
    for name in TopologicalSorter(direct).static_order():
        earlier[name] = set(direct[name]).union(*(earlier[before] for before in direct[name]))
    return earlier


def meaning(task_ir: TaskIR) -> Meaning:
    """Of a resolved, well-typed TaskIR. All that need a question mean the same."""
    if task_ir.uncertainty:
        return frozenset({"question"})
    earlier = earlier_goals(task_ir)
    places = {goal.name: goal.targets for goal in task_ir.goals}
    visits = {
        goal.name: _visits(goal, repeat=sum(places[name] == goal.targets for name in earlier[goal.name]))
        for goal in task_ir.goals
    }
    facts: set[Hashable] = {visit for group in visits.values() for visit in group}
    facts |= {
        ("order", first, second)
        for name, group in visits.items()
        for before in earlier[name]
        for first in visits[before]
        for second in group
    }
    for avoid in task_ir.avoid:
        facts |= {("avoid", avoid.target, _rounded(avoid.margin_m), v) for v in visits.get(avoid.until or "", [None])}
    for window in task_ir.time_windows:
        ends = {"earliest": window.earliest_s, "latest": window.latest_s}
        for visit in visits.get(window.goal or "", [None]):
            facts |= {(end, visit, _rounded(time_s)) for end, time_s in ends.items() if time_s is not None}
    for bound in task_ir.metric_bounds:
        if isinstance(bound, Bound):
            ends = {"min": bound.min, "max": bound.max}
            facts |= {(bound.signal, end, _rounded(value)) for end, value in ends.items() if value is not None}
        else:
            facts.add(("within", bound.target))
    for turn, fallback in enumerate(task_ir.fallbacks):
        facts.add(("fallback", turn, visits[fallback.goal][0], frozenset(fallback.targets)))
    return frozenset(facts)


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 2)


def _visits(goal: Goal, repeat: int) -> list[Hashable]:
    """One unordered lap of a patrol is the same as reaching each of its places."""
    if goal.action is Action.PATROL and goal.laps == 1 and not goal.ordered and not goal.dwell_s:
        return [(Action.REACH, frozenset({target}), None, 1, repeat) for target in goal.targets]
    places = goal.targets if goal.ordered else frozenset(goal.targets)
    return [(goal.action, places, _rounded(goal.dwell_s), goal.laps, repeat)]
