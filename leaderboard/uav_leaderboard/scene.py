"""A TaskIR as pictures and the viewer show it."""

from enum import StrEnum

from uav_nl2stl.mission import MissionError, resolve
from uav_nl2stl.world import World
from uav_schemas import InitialState, TaskIR
from uav_schemas.task_ir import Action, Bound, Goal, StayWithin


class PlaceRole(StrEnum):
    """The part that a place plays in a mission."""

    GOAL = "goal"
    AVOID = "avoid"
    WITHIN = "within"
    FALLBACK = "fallback"
    CANDIDATE = "candidate"


def resolved(task_ir: TaskIR, world: World, start: InitialState) -> TaskIR:
    """With places for its superlatives; as it stands if it is ill typed, since that too is worth seeing."""
    try:
        return resolve(task_ir, world, start)
    except MissionError:
        return task_ir


def parts_of(task_ir: TaskIR) -> dict[str, PlaceRole]:
    """By entity id, for a TaskIR whose selections are resolved. Of two parts, the later one here is shown."""
    return {
        **{place: PlaceRole.CANDIDATE for doubt in task_ir.uncertainty for place in doubt.candidates},
        **{place: PlaceRole.FALLBACK for fallback in task_ir.fallbacks for place in fallback.targets},
        **{bound.target: PlaceRole.WITHIN for bound in task_ir.metric_bounds if isinstance(bound, StayWithin)},
        **{avoid.target: PlaceRole.AVOID for avoid in task_ir.avoid},
        **{place: PlaceRole.GOAL for goal in task_ir.goals for place in goal.targets},
    }


def altitude_limits_m(task_ir: TaskIR) -> list[float]:
    bounds = [bound for bound in task_ir.metric_bounds if isinstance(bound, Bound) and bound.signal == "altitude"]
    return sorted({limit for bound in bounds for limit in (bound.min, bound.max) if limit is not None})


def describe(task_ir: TaskIR) -> list[str]:
    """A line for each demand. Goals go by their places, so two readings that agree give the same lines."""
    places: dict[str | None, str] = {goal.name: _places(goal) for goal in task_ir.goals}

    def visit(name: str) -> str:
        return places.get(name, name)

    lines = [
        f"{goal.action} {_places(goal)}"
        + (f" for {goal.dwell_s:.4g} s" if goal.dwell_s else "")
        + (f", {goal.laps} laps" if goal.laps > 1 else "")
        for goal in task_ir.goals
    ]
    lines += [f"{visit(order.before)} before {visit(order.after)}" for order in task_ir.sequence]
    for avoid in task_ir.avoid:
        margin = f" by {avoid.margin_m:.4g} m" if avoid.margin_m else ""
        lines.append(f"avoid {avoid.target}{margin}" + (f" until {visit(avoid.until)}" if avoid.until else ""))
    for bound in task_ir.metric_bounds:
        if isinstance(bound, StayWithin):
            lines.append(f"stay within {bound.target}")
        else:
            unit, ends = "m/s" if bound.signal == "speed" else "m", {"≥": bound.min, "≤": bound.max}
            lines += [f"{bound.signal} {sign} {end:.4g} {unit}" for sign, end in ends.items() if end is not None]
    for window in task_ir.time_windows:
        subject, ends = visit(window.goal or "finish"), {"not before": window.earliest_s, "by": window.latest_s}
        lines += [f"{subject} {word} {end:.4g} s" for word, end in ends.items() if end is not None]
    lines += [f"if {visit(f.goal)} is blocked, {' or '.join(sorted(f.targets))}" for f in task_ir.fallbacks]
    return lines + [f"unclear: {doubt.reason.replace('_', ' ')}" for doubt in task_ir.uncertainty]


def _places(goal: Goal) -> str:
    if goal.action is not Action.PATROL:
        return " or ".join(sorted(goal.targets))
    return " → ".join(goal.targets) if goal.ordered else ", ".join(sorted(goal.targets))
