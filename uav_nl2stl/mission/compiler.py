"""TaskIR to STL and LTL.

The order of visits is unfolded into nested eventualities. Starting a visit sooner never hurts a later visit, a
deadline or an "until", so if each branch has witnesses, the earliest ones serve all branches at once: each goal has
one witness interval, although the formula may name it several times.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from uav_nl2stl.logic import formula as f
from uav_nl2stl.mission.selection import resolve
from uav_nl2stl.mission.type_check import MissionError, Problem
from uav_nl2stl.mission.visits import Visit, required_places, spell_out
from uav_nl2stl.world import World
from uav_schemas.limits import MAX_FORMULA_DEPTH
from uav_schemas.task_ir import Avoid, StayWithin, TaskIR
from uav_schemas.world import InitialState

MAX_UNFOLDED_VISITS = 2_000
VERTICAL_LEGS = (f.Proposition("takeoff"), f.Proposition("touchdown"))


@dataclass(frozen=True)
class Mission:
    """What a TaskIR demands, apart from the map's standing rules."""

    stl: f.Formula
    ltl: f.Formula

    @property
    def clauses(self) -> tuple[f.Formula, ...]:
        return f.conjuncts(self.stl)


def compile_mission(task_ir: TaskIR, world: World, start: InitialState) -> Mission:
    """Both formulas, or a MissionError for a TaskIR that is ill typed or has an open question."""
    for doubt in task_ir.uncertainty:
        raise MissionError(Problem("uncertainty", f"{doubt.text!r} needs clarification ({doubt.reason})"))
    task_ir = resolve(task_ir, world, start)
    visits = spell_out(task_ir, world)
    stl, ltl = (f.all_of(_clauses(task_ir, visits, world, timed)) for timed in (True, False))
    if f.depth(stl) > MAX_FORMULA_DEPTH:
        raise MissionError(Problem("goals", f"the formula nests deeper than the limit of {MAX_FORMULA_DEPTH}"))
    return Mission(stl, ltl)


def presence(place: str, world: World) -> f.Formula:
    """Being at a place: inside it or, for a solid, within the map's approach distance."""
    if world.entity(place).solid:
        return f.Compare("dist", "<=", world.rules.approach_m, place)
    return f.Region("in", place)


def _clauses(task_ir: TaskIR, visits: list[Visit], world: World, timed: bool) -> Iterator[f.Formula]:
    yield _unfold(visits, f.TRUE, world, timed)
    for avoid in task_ir.avoid:
        if avoid.until is None:
            yield f.Always(_keeping_out(avoid, timed))
        else:
            own = {visit for visit in visits if visit.goal == avoid.until}
            needed = own.union(*(visit.ancestors for visit in own))
            yield _unfold([visit for visit in visits if visit in needed], _keeping_out(avoid, timed), world, timed)
    for bound in task_ir.metric_bounds:
        if isinstance(bound, StayWithin):
            yield f.Always(presence(bound.target, world))
        elif timed:
            if bound.min is not None:
                floor = f.Compare(bound.signal, ">=", bound.min)
                yield f.Always(f.Or((floor, *VERTICAL_LEGS)) if bound.signal == "altitude" else floor)
            if bound.max is not None:
                yield f.Always(f.Compare(bound.signal, "<=", bound.max))
    goals = {goal.name: goal for goal in task_ir.goals}
    for window in task_ir.time_windows if timed else ():
        if window.goal is None and window.latest_s is not None:
            yield f.Always(f.Compare("time", "<=", window.latest_s))
        elif window.goal is not None and window.earliest_s:
            for place in required_places(goals[window.goal], task_ir, world):
                yield f.Always(f.Or((f.Compare("time", ">=", window.earliest_s), f.Not(presence(place, world)))))


def _keeping_out(avoid: Avoid, timed: bool) -> f.Formula:
    if timed and avoid.margin_m > 10 * f.TOLERANCE:
        return f.Compare("dist_over", ">=", avoid.margin_m, avoid.target)
    return f.Not(f.Region("over", avoid.target))


def _unfold(visits: list[Visit], guard: f.Formula, world: World, timed: bool) -> f.Formula:
    """All of `visits` are done in their order, with `guard` holding until then. Only the unguarded has deadlines."""
    successors = {visit: [later for later in visits if visit in later.after] for visit in visits}

    def sometime(operand: f.Formula, interval: f.Interval) -> f.Formula:
        return f.Eventually(operand, interval) if guard == f.TRUE else f.Until(guard, operand, interval)

    def witness(visit: Visit, dwell_s: float) -> f.Formula:
        places = [presence(place, world) for place in visit.places]
        if visit.leaving:
            return f.Not(places[0])
        if visit.landing:
            return f.any_of(f.Always(f.all_of([place, guard])) for place in places)
        return f.any_of(f.Always(place, f.Interval(0.0, dwell_s)) if dwell_s else place for place in places)

    def step(visit: Visit, wait_s: float) -> f.Formula:
        dwell_s = visit.dwell_s if timed else 0.0
        rest = [step(later, dwell_s) for later in successors[visit]]
        if dwell_s and not rest:
            # A window is cut at the end of the trace, so the flight must be shown to outlast the dwell.
            rest = [sometime(f.TRUE, f.Interval(dwell_s, math.inf))]
        interval, deadline = f.Interval(wait_s, math.inf), []
        if timed and guard == f.TRUE and visit.latest_s is not None:
            if visit.after:
                deadline = [f.Compare("time", "<=", visit.latest_s)]
            else:
                interval = f.Interval(0.0, visit.latest_s)
        return sometime(f.all_of([witness(visit, dwell_s), *deadline, *rest]), interval)

    @cache
    def size(visit: Visit) -> int:
        return 1 + sum(map(size, successors[visit]))

    roots = [visit for visit in visits if not visit.after]
    if sum(map(size, roots)) > MAX_UNFOLDED_VISITS:
        raise MissionError(Problem("goals", f"the order unfolds past the limit of {MAX_UNFOLDED_VISITS:,} visits"))
    return f.all_of(step(root, 0.0) for root in roots)
