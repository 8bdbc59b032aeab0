"""A mission's goals as single visits in a partial order: fallbacks chosen, patrols and laps spelt out."""

from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import pairwise

from uav_nl2stl.world import World
from uav_schemas.task_ir import Action, Goal, TaskIR


@dataclass(eq=False)
class Visit:
    goal: str
    places: tuple[str, ...]  # any one serves
    dwell_s: float = 0.0
    latest_s: float | None = None
    landing: bool = False
    leaving: bool = False  # be outside the place, so that the next lap has to enter it again
    after: list["Visit"] = field(default_factory=list)  # direct predecessors
    ancestors: set["Visit"] = field(default_factory=set)


def required_places(goal: Goal, task_ir: TaskIR, world: World) -> tuple[str, ...]:
    """The goal's own targets while the map leaves one open, else those of its first fallback that is open."""
    options = [goal.targets, *(fallback.targets for fallback in task_ir.fallbacks if fallback.goal == goal.name)]
    return next((places for places in options[:-1] if not all(map(world.is_blocked, places))), options[-1])


def spell_out(task_ir: TaskIR, world: World) -> list[Visit]:
    """The visits of a resolved, well-typed TaskIR, with no order that others imply."""
    by_goal = {goal.name: _visits_of(goal, task_ir, world) for goal in task_ir.goals}
    for order in task_ir.sequence:
        for visit in by_goal[order.after]:
            visit.after.extend(by_goal[order.before])
    visits = [visit for group in by_goal.values() for visit in group]
    for visit in TopologicalSorter({visit: visit.after for visit in visits}).static_order():
        implied = {ancestor for earlier in visit.after for ancestor in earlier.ancestors}
        visit.ancestors = implied.union(visit.after)
        visit.after = [earlier for earlier in dict.fromkeys(visit.after) if earlier not in implied]
    return visits


def _visits_of(goal: Goal, task_ir: TaskIR, world: World) -> list[Visit]:
    default_dwell_s = world.rules.dwell_s if goal.action is Action.HOLD else 0.0
    dwell_s = default_dwell_s if goal.dwell_s is None else goal.dwell_s
    deadlines = [w.latest_s for w in task_ir.time_windows if w.goal == goal.name and w.latest_s is not None]
    latest_s = min(deadlines, default=None)
    if goal.action is not Action.PATROL:
        places = required_places(goal, task_ir, world)
        return [Visit(goal.name, places, dwell_s, latest_s, landing=goal.action is Action.LAND)]

    laps = [[Visit(goal.name, (place,), dwell_s) for place in goal.targets] for _ in range(goal.laps)]
    visits = [visit for lap in laps for visit in lap]
    if goal.ordered and len(set(goal.targets)) > 1:
        for earlier, later in pairwise(visits):
            later.after.append(earlier)
        visits[-1].latest_s = latest_s
        return visits
    for lap, next_lap in pairwise(laps):
        for earlier, later in zip(lap, next_lap, strict=True):
            departure = Visit(goal.name, earlier.places, leaving=True, after=[earlier])
            later.after.extend([*lap, departure])
            visits.append(departure)
    for visit in laps[-1]:
        visit.latest_s = latest_s
    return visits
