"""A TaskIR in plain words, so that the operator can check what was understood."""

from collections.abc import Iterator, Sequence

from uav_agents.vera.meaning import earlier_goals
from uav_nl2stl.mission.visits import required_places
from uav_nl2stl.world import World
from uav_schemas.task_ir import Action, Bound, Goal, TaskIR

_BOUNDS = {
    ("altitude", "min"): "Stay at or above {:.4g} m.",
    ("altitude", "max"): "Stay at or below {:.4g} m.",
    ("speed", "min"): "Fly no slower than {:.4g} m/s.",
    ("speed", "max"): "Fly no faster than {:.4g} m/s.",
    ("clearance", "min"): "Keep {:.4g} m from every solid.",
    ("clearance", "max"): "Keep within {:.4g} m of a solid.",
}


def name_of(place: str, world: World) -> str:
    """With the id, if the name alone would not tell which place it is."""
    name = next(iter(world.entity(place).names), place)
    return f"{name} ({place})" if sum(name in entity.names for entity in world.map.entities) > 1 else name


def read_back(task_ir: TaskIR, world: World) -> list[str]:
    """One sentence for each clause of a resolved, well-typed TaskIR, the goals in their order."""
    earlier = earlier_goals(task_ir)
    sentences, level = [], None
    for goal in sorted(task_ir.goals, key=lambda goal: len(earlier[goal.name])):
        lead = "" if level is None else "also, in any order, " if earlier[goal.name] == level else "then "
        sentence = lead + _goal(goal, task_ir, world) + "."
        sentences.append(sentence[0].upper() + sentence[1:])
        level = earlier[goal.name]
    return [*sentences, *_limits(task_ir, world)]


def _listed(places: Sequence[str], link: str, world: World) -> str:
    return link.join(name_of(place, world) for place in places)


def _goal(goal: Goal, task_ir: TaskIR, world: World) -> str:
    required = required_places(goal, task_ir, world)
    if goal.action is Action.PATROL:
        words = f"patrol {_listed(required, ', ', world)} in {'that' if goal.ordered else 'any'} order"
        words += f", {goal.laps} laps" if goal.laps > 1 else ""
    else:
        verb = {Action.REACH: "reach", Action.HOLD: "stay at", Action.LAND: "end the flight at"}[goal.action]
        words = f"{verb} {_listed(required, ' or ', world)}"
    if dwell_s := goal.dwell_s or (world.rules.dwell_s if goal.action is Action.HOLD else 0):
        words += f" for {dwell_s:g} s"
    for window in (window for window in task_ir.time_windows if window.goal == goal.name):
        words += f", not entering before {window.earliest_s:g} s" if window.earliest_s else ""
        words += f", arriving by {window.latest_s:g} s" if window.latest_s is not None else ""
    if required != goal.targets:
        return f"{words} ({_listed(goal.targets, ' or ', world)} is blocked)"
    spare = [place for fallback in task_ir.fallbacks if fallback.goal == goal.name for place in fallback.targets]
    return words + (f" (it is open, so {_listed(spare, ' or ', world)} is not needed)" if spare else "")


def _limits(task_ir: TaskIR, world: World) -> Iterator[str]:
    targets = {goal.name: goal.targets for goal in task_ir.goals}
    for avoid in task_ir.avoid:
        margin = f" by {avoid.margin_m:.4g} m" if avoid.margin_m else ""
        until = f" until {_listed(targets[avoid.until], ', ', world)} is done" if avoid.until else ""
        yield f"Avoid {name_of(avoid.target, world)}{margin}{until}."
    for bound in task_ir.metric_bounds:
        if isinstance(bound, Bound):
            ends = {"min": bound.min, "max": bound.max}
            yield from (_BOUNDS[bound.signal, end].format(value) for end, value in ends.items() if value is not None)
        else:
            yield f"Stay within {name_of(bound.target, world)}."
    yield from (f"Be done in {window.latest_s:g} s." for window in task_ir.time_windows if window.goal is None)
    for place in dict.fromkeys(mention.id for mention in task_ir.entities if mention.ignored):
        yield f"Nothing is asked about {name_of(place, world)}."
