"""Is a TaskIR well formed, and does it fit the map? Whether it can be flown is another matter."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from uav_nl2stl.world import World
from uav_schemas.errors import InputError
from uav_schemas.limits import MAX_VISITS
from uav_schemas.task_ir import HOME, Action, Avoid, Bound, Goal, Scope, StayWithin, TaskIR, TimeWindow


@dataclass(frozen=True)
class Problem:
    field: str
    message: str
    unknown_entity: bool = False

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


class MissionError(InputError):
    """A TaskIR that has no formula."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(f"TaskIR {problem}")
        self.problem = problem


def type_check(task_ir: TaskIR, world: World) -> list[Problem]:
    """Every problem found; none means well typed."""
    return [
        *_place_problems(task_ir, world),
        *_goal_problems(task_ir),
        *_limit_problems(task_ir),
        *_link_problems(task_ir),
    ]


def places_used(task_ir: TaskIR) -> Iterator[tuple[str, str]]:
    """Each place that a clause acts on, after the field that names it."""
    for number, goal in enumerate(task_ir.goals):
        yield from ((f"goals.{number}", target) for target in (*goal.targets, goal.if_entering) if target)
    for number, fallback in enumerate(task_ir.fallbacks):
        yield from ((f"fallbacks.{number}", target) for target in fallback.targets)
    for number, avoid in enumerate(task_ir.avoid):
        yield f"avoid.{number}", avoid.target
    for number, bound in enumerate(task_ir.metric_bounds):
        if isinstance(bound, StayWithin):
            yield f"metric_bounds.{number}", bound.target
        elif bound.over:
            yield f"metric_bounds.{number}", bound.over
    yield from ((field, scope.once_in) for field, scope in _scopes(task_ir) if scope.once_in)


def _scopes(task_ir: TaskIR) -> Iterator[tuple[str, Scope]]:
    for name in ("avoid", "metric_bounds"):
        yield from (
            (f"{name}.{number}", each.scope) for number, each in enumerate(getattr(task_ir, name)) if each.scope
        )


def _place_problems(task_ir: TaskIR, world: World) -> Iterator[Problem]:
    defined: set[str] = set()
    groups: set[str] = set()

    def unknown(field: str, place: str | None) -> Iterator[Problem]:
        if place is not None and place not in defined and place != HOME:
            try:
                world.entity(place)
            except InputError as error:
                yield Problem(field, str(error), unknown_entity=True)

    for number, mention in enumerate(task_ir.entities):
        field = f"entities.{number}"
        definitions = [each for each in (mention.select, mention.position, mention.every) if each is not None]
        if not definitions:
            yield from unknown(field, mention.id)
            continue
        if len(definitions) > 1:
            yield Problem(field, "a place has one of select, position and every")
        anchor = (mention.select and mention.select.anchor) or (mention.position and mention.position.anchor) or None
        yield from unknown(field, anchor)
        if anchor in groups:
            yield Problem(field, f"{anchor} is several places, so nothing can be measured from it")
        if mention.id in world.index or mention.id in defined:
            yield Problem(field, f"the name {mention.id} is taken; a selection needs a new one")
        if (sort := mention.select or mention.every) and sort.kind is None and sort.category is None:
            yield Problem(field, "a selection needs a kind or a category")
        defined.add(mention.id)
        groups.update([mention.id] if mention.every else [])
    for field, place in places_used(task_ir):
        yield from unknown(field, place)


def _limit_problems(task_ir: TaskIR) -> Iterator[Problem]:
    for number, avoid in enumerate(task_ir.avoid):
        yield from (Problem(f"avoid.{number}", fault) for fault in _avoid_faults(avoid))
    for number, bound in enumerate(task_ir.metric_bounds):
        if isinstance(bound, Bound):
            yield from (Problem(f"metric_bounds.{number}", fault) for fault in _bound_faults(bound))
    for number, window in enumerate(task_ir.time_windows):
        yield from (Problem(f"time_windows.{number}", fault) for fault in _window_faults(window))
    for field, scope in _scopes(task_ir):
        if sum(map(bool, (scope.after or scope.until, scope.way_back, scope.once_in))) != 1:
            yield Problem(field, "a scope has after or until or both, or way_back, or once_in")


def _avoid_faults(avoid: Avoid) -> Iterator[str]:
    if avoid.until and avoid.scope:
        yield "an avoid has until or a scope, not both"
    if avoid.entries and (avoid.until or avoid.scope or avoid.margin_m):
        yield "a limit on entries has no margin, until or scope"


def _bound_faults(bound: Bound) -> Iterator[str]:
    if bound.min is None and bound.max is None and bound.at is None:
        yield f"the bound on {bound.signal} has neither min nor max"
    if bound.at is not None and bound.signal == "clearance":
        yield "only a height or a speed can be held; give a clearance as min"
    if bound.within_m and not bound.over:
        yield "within_m needs over, the place that it counts from"


def _window_faults(window: TimeWindow) -> Iterator[str]:
    reserve = window.reserve_s is not None or window.reserve_share is not None
    if window.earliest_s is None and window.latest_s is None and not reserve:
        yield "the window has neither earliest_s nor latest_s"
    if window.goal is None and window.earliest_s is not None:
        yield "earliest_s needs a goal"
    if window.goal is None and window.after is not None:
        yield "after needs a goal"
    if window.goal is not None and reserve:
        yield "a reserve is for the whole flight, and takes no goal"


def _goal_faults(goal: Goal) -> Iterator[str]:
    action = goal.action
    if action is not Action.PATROL and (goal.ordered or (goal.laps > 1 and action is not Action.ORBIT)):
        yield "only a patrol has laps or is ordered" if action is not Action.ORBIT else "only a patrol is ordered"
    if goal.times > 1 and action in (Action.PATROL, Action.ORBIT):
        yield f"a {action} is repeated with laps, not times"
    if action in (Action.LAND, Action.FINISH) and goal.times > 1:
        yield "a flight finishes only once"
    if goal.radius_m is not None and (action is not Action.ORBIT or not goal.radius_m):
        yield "only an orbit has radius_m, and it is above 0"
    if goal.spacing_m is not None and (action is not Action.SURVEY or not goal.spacing_m):
        yield "only a survey has spacing_m, and it is above 0"
    if goal.dwell_s and action in (Action.FOLLOW, Action.ORBIT, Action.SURVEY):
        yield f"{action} has no dwell_s; give the stay a goal of its own"
    if goal.if_entering and (action is Action.PATROL or goal.times > 1):
        yield "a conditional goal is one visit; give each place a goal of its own"


def _goal_problems(task_ir: TaskIR) -> Iterator[Problem]:
    names = Counter(goal.name for goal in task_ir.goals)
    for number, goal in enumerate(task_ir.goals):
        field = f"goals.{number}"
        if names[goal.name] > 1:
            yield Problem(field, f"two goals have the name {goal.name}")
        yield from (Problem(field, fault) for fault in _goal_faults(goal))
    visits = sum(
        len(goal.targets) * goal.laps if goal.action is Action.PATROL else goal.times for goal in task_ir.goals
    )
    if visits > MAX_VISITS:
        yield Problem("goals", f"{visits} visits, past the limit of {MAX_VISITS}")


def _link_problems(task_ir: TaskIR) -> Iterator[Problem]:
    goals = {goal.name: goal for goal in task_ir.goals}
    links = [
        *((f"avoid.{n}", avoid.until) for n, avoid in enumerate(task_ir.avoid)),
        *((f"sequence.{n}", name) for n, order in enumerate(task_ir.sequence) for name in (order.before, order.after)),
        *(
            (f"time_windows.{n}", name)
            for n, each in enumerate(task_ir.time_windows)
            for name in (each.goal, each.after)
        ),
        *((field, name) for field, scope in _scopes(task_ir) for name in (scope.after, scope.until)),
        *((f"fallbacks.{n}", fallback.goal) for n, fallback in enumerate(task_ir.fallbacks)),
    ]
    for field, name in links:
        if name is not None and name not in goals:
            yield Problem(field, f"no goal has the name {name!r}")
        elif name is not None and goals[name].if_entering and not field.startswith("fallbacks"):
            yield Problem(field, f"the goal {name} is conditional, so it has no order, window or scope")
    for number, fallback in enumerate(task_ir.fallbacks):
        if fallback.goal in goals and goals[fallback.goal].action is Action.PATROL:
            yield Problem(f"fallbacks.{number}", "a patrol has no fallback; give its places goals of their own")
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for order in task_ir.sequence:
        sorter.add(order.after, order.before)
    try:
        sorter.prepare()
    except CycleError as error:
        yield Problem(
            "sequence", f"the order runs in a circle ({' -> '.join(error.args[1])}); a second visit is a second goal"
        )
