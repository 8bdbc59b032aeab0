"""Does a split hold every kind of clause, and twins that are as close as they claim to be?"""

from collections.abc import Iterator

from uav_eval.constraints import constraints_of
from uav_eval.workflows.audit.corpus import AuditedTask, Problem, Split
from uav_schemas import Label, TaskType
from uav_schemas.task_ir import Action, Bound, Doubt

LEAST_TASKS = 150
"""A smaller split need not hold everything."""

CLAUSES = (
    *("reach", "hold", "land", "patrol", "dwell", "either", "order", "laps", "ordered_patrol"),
    *("avoid", "avoid_by", "avoid_until", "within", "altitude", "speed", "clearance"),
    *("deadline", "earliest", "flight_time", "fallback_unused", "fallback_taken", "description", "plural"),
)


def clauses_of(entry: AuditedTask) -> set[str]:
    """Which of CLAUSES the task's gold holds."""
    task_ir, found = entry.task_ir, set[str]()
    for number, goal in enumerate(task_ir.goals):
        backed = any(fallback.goal == goal.name for fallback in task_ir.fallbacks)
        visits = [visit for visit in entry.form.visits if visit.citation.field == f"goals.{number}"]
        taken = all(area.place not in goal.targets for visit in visits for area in visit.areas)
        marks = {
            goal.action.value: True,
            "dwell": goal.dwell_s,
            "either": goal.action is not Action.PATROL and len(goal.targets) > 1,
            "laps": goal.laps > 1,
            "ordered_patrol": goal.ordered,
            "fallback_taken" if taken else "fallback_unused": backed,
        }
        found |= {name for name, present in marks.items() if present}
    found |= {"avoid_until" if a.until else "avoid_by" if a.margin_m else "avoid" for a in task_ir.avoid}
    for bound in task_ir.metric_bounds:
        found.add(bound.signal)
        if isinstance(bound, Bound):
            found.add(f"{bound.signal}_{'max' if bound.min is None else 'min' if bound.max is None else 'band'}")
    for window in task_ir.time_windows:
        found.add("flight_time" if window.goal is None else "earliest" if window.earliest_s else "deadline")
    found |= {"order"} if task_ir.sequence else set()
    return found | {form for form in ("description", "plural") if f"by_{form}" in entry.task.tags}


def coverage(split: Split) -> Iterator[Problem]:
    if len(split.entries) < LEAST_TASKS:
        return
    found = set[str]().union(*map(clauses_of, split.labelled(Label.SAT, Label.UNSAT)))
    for entry in split.entries:
        found |= {entry.label, entry.task.task_type, *(doubt.reason for doubt in entry.task_ir.uncertainty)}
    for wanted in (*Label, *TaskType, *Doubt, *CLAUSES):
        if wanted not in found:
            yield split.name, f"no task has `{wanted}`"


def twins(split: Split) -> Iterator[Problem]:
    by_id = {entry.id: entry for entry in split.entries}
    for entry in split.entries:
        if entry.row.twin_id is None:
            continue
        twin = by_id.get(entry.row.twin_id)
        if twin is None or twin.row.twin_id != entry.id:
            yield entry.id, "its twin is missing, or does not name it in turn"
        elif twin.label is entry.label:
            yield entry.id, "has the same label as its twin"
        elif entry.id < twin.id and (count := _differences(entry, twin)) != 1:
            yield entry.id, f"differs from its twin in {count} numbers or places of the map, not in one"


def _differences(entry: AuditedTask, twin: AuditedTask) -> int:
    if entry.text == twin.text:
        ours, theirs = (set(each.world.map.entities) for each in (entry, twin))
        return max(len(ours - theirs), len(theirs - ours))
    numbers, others = (constraints_of(each.form, each.world) for each in (entry, twin))
    # "30 m from the schools" is one number, however many schools there are.
    pairs = {(key[0], numbers.get(key), others.get(key)) for key in numbers.keys() | others.keys()}
    return sum(ours != theirs for _, ours, theirs in pairs) + (entry.task.map_id != twin.task.map_id)
