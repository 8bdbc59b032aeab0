"""Superlatives resolved on the map."""

from uav_nl2stl.mission.type_check import MissionError, Problem, type_check
from uav_nl2stl.world import World
from uav_schemas.task_ir import StayWithin, TaskIR
from uav_schemas.world import InitialState


def resolve(task_ir: TaskIR, world: World, start: InitialState) -> TaskIR:
    """The same mission with entity ids in place of selections, or a MissionError if it is ill typed."""
    for problem in type_check(task_ir, world):
        raise MissionError(problem)
    chosen: dict[str, str] = {}
    for number, mention in enumerate(task_ir.entities):
        if selector := mention.select:
            anchor = selector.anchor and chosen.get(selector.anchor, selector.anchor)
            winners = world.select(selector.model_copy(update={"anchor": anchor}), start)
            if len(winners) != 1:
                fits = " and ".join(winners) or "no place"
                raise MissionError(Problem(f"entities.{number}", f"the selection fits {fits}", unknown_entity=True))
            chosen[mention.id] = winners[0]
    if not chosen:
        return task_ir

    def place(name: str) -> str:
        return chosen.get(name, name)

    return task_ir.model_copy(
        update={
            "entities": tuple(m.model_copy(update={"id": place(m.id), "select": None}) for m in task_ir.entities),
            "goals": tuple(g.model_copy(update={"targets": tuple(map(place, g.targets))}) for g in task_ir.goals),
            "avoid": tuple(a.model_copy(update={"target": place(a.target)}) for a in task_ir.avoid),
            "metric_bounds": tuple(
                b.model_copy(update={"target": place(b.target)}) if isinstance(b, StayWithin) else b
                for b in task_ir.metric_bounds
            ),
            "fallbacks": tuple(
                b.model_copy(update={"targets": tuple(map(place, b.targets))}) for b in task_ir.fallbacks
            ),
        }
    )
