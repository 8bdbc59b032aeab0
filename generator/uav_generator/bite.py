"""Whether constraints bite: whether the quickest flight that ignores them fails the gold."""

from collections import Counter
from collections.abc import Iterable, Mapping

from uav_generator.draft import PATIENCE_S
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.planning import plan
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas.dataset import Label, Task
from uav_schemas.diagnostic import Status
from uav_schemas.task_ir import Action, TaskIR
from uav_schemas.world import InitialState, WorldMap

KINDS = ("avoid", "bound", "order")


def biting(task_ir: TaskIR, world: World, start: InitialState, kinds: Iterable[str] = KINDS) -> dict[str, bool]:
    """For each of the kinds of constraint that a SAT mission has: does ignoring all of that kind fail it?

    "Do A, then land" does not count as an order, since a landing comes last whether that is said or not.
    """
    gold = compile_mission(task_ir, world, start).stl
    landings = {goal.name for goal in task_ir.goals if goal.action is Action.LAND}
    relaxations: dict[str, dict[str, object]] = {
        "avoid": {"avoid": ()},
        "bound": {"metric_bounds": ()},
        "order": {
            "sequence": tuple(order for order in task_ir.sequence if order.after in landings),
            "goals": tuple(goal.model_copy(update={"ordered": False}) for goal in task_ir.goals),
        },
    }
    bites = {}
    for kind in kinds:
        relaxed = task_ir.model_copy(update=relaxations[kind])
        if relaxed != task_ir:
            flight = plan(compile_mission(relaxed, world, start).stl, world, start, timeout_s=PATIENCE_S).trajectory
            bites[kind] = flight is not None and verify(flight, world, gold, start=start).status is Status.FAILED
    return bites


def bite_shares(tasks: Iterable[Task], maps: Mapping[str, WorldMap]) -> dict[str, tuple[int, int]]:
    """(SAT tasks where it bites, SAT tasks that have it) by kind. Under "all", every kind in a task has to bite."""
    bitten: Counter[str] = Counter()
    present: Counter[str] = Counter()
    for task in (task for task in tasks if task.satisfiability_label is Label.SAT):
        bites = biting(TaskIR.model_validate_json(task.gold_task_ir), World.of(maps[task.map_id]), task.initial_state)
        if bites:
            bites["all"] = all(bites.values())
        present.update(bites.keys())
        bitten.update(kind for kind in bites if bites[kind])
    return {kind: (bitten[kind], present[kind]) for kind in sorted(present)}
