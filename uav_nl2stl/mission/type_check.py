"""Is a TaskIR well formed, and does it fit the map? Whether it can be flown is another matter."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from uav_nl2stl.world import World
from uav_schemas.errors import InputError
from uav_schemas.limits import MAX_VISITS
from uav_schemas.task_ir import Action, Bound, StayWithin, TaskIR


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
    return [*_place_problems(task_ir, world), *_goal_problems(task_ir), *_link_problems(task_ir)]


def places_used(task_ir: TaskIR) -> Iterator[tuple[str, str]]:
    """Each place that a clause acts on, after the field that names it."""
    for number, goal in enumerate(task_ir.goals):
        yield from ((f"goals.{number}", target) for target in goal.targets)
    for number, fallback in enumerate(task_ir.fallbacks):
        yield from ((f"fallbacks.{number}", target) for target in fallback.targets)
    for number, avoid in enumerate(task_ir.avoid):
        yield f"avoid.{number}", avoid.target
    for number, bound in enumerate(task_ir.metric_bounds):
        if isinstance(bound, StayWithin):
            yield f"metric_bounds.{number}", bound.target


def _place_problems(task_ir: TaskIR, world: World) -> Iterator[Problem]:
    selected: set[str] = set()

    def unknown(field: str, place: str | None) -> Iterator[Problem]:
        if place is not None and place not in selected:
            try:
                world.entity(place)
            except InputError as error:
                yield Problem(field, str(error), unknown_entity=True)

    for number, mention in enumerate(task_ir.entities):
        field = f"entities.{number}"
        if mention.select is None:
            yield from unknown(field, mention.id)
            continue
        yield from unknown(field, mention.select.anchor)
        if mention.id in world.index or mention.id in selected:
            yield Problem(field, f"the name {mention.id} is taken; a selection needs a new one")
        if mention.select.kind is None and mention.select.category is None:
            yield Problem(field, "a selection needs a kind or a category")
        selected.add(mention.id)
    for field, place in places_used(task_ir):
        yield from unknown(field, place)
    for number, bound in enumerate(task_ir.metric_bounds):
        if isinstance(bound, Bound) and bound.min is None and bound.max is None:
            yield Problem(f"metric_bounds.{number}", f"the bound on {bound.signal} has neither min nor max")


def _goal_problems(task_ir: TaskIR) -> Iterator[Problem]:
    names = Counter(goal.name for goal in task_ir.goals)
    for number, goal in enumerate(task_ir.goals):
        field = f"goals.{number}"
        if names[goal.name] > 1:
            yield Problem(field, f"two goals have the name {goal.name}")
        if goal.action is not Action.PATROL and (goal.laps > 1 or goal.ordered):
            yield Problem(field, "only a patrol has laps or is ordered")
    visits = sum(len(goal.targets) * goal.laps if goal.action is Action.PATROL else 1 for goal in task_ir.goals)
    if visits > MAX_VISITS:
        yield Problem("goals", f"{visits} visits, past the limit of {MAX_VISITS}")


def _link_problems(task_ir: TaskIR) -> Iterator[Problem]:
    goals = {goal.name: goal for goal in task_ir.goals}
    links = [
        *((f"avoid.{n}", avoid.until) for n, avoid in enumerate(task_ir.avoid)),
        *((f"sequence.{n}", name) for n, order in enumerate(task_ir.sequence) for name in (order.before, order.after)),
        *((f"time_windows.{n}", window.goal) for n, window in enumerate(task_ir.time_windows)),
        *((f"fallbacks.{n}", fallback.goal) for n, fallback in enumerate(task_ir.fallbacks)),
    ]
    for field, name in links:
        if name is not None and name not in goals:
            yield Problem(field, f"no goal has the name {name!r}")
    for number, window in enumerate(task_ir.time_windows):
        if window.earliest_s is None and window.latest_s is None:
            yield Problem(f"time_windows.{number}", "the window has neither earliest_s nor latest_s")
        if window.goal is None and window.earliest_s is not None:
            yield Problem(f"time_windows.{number}", "earliest_s needs a goal")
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
