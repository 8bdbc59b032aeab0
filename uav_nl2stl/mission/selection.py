"""Superlatives resolved on the map."""

from typing import Any

from uav_nl2stl.mission.places import Places
from uav_nl2stl.world import World
from uav_schemas.task_ir import TaskIR
from uav_schemas.world import InitialState, WorldMap

_PLACE_FIELDS = ("id", "target", "targets", "anchor", "over", "once_in", "if_entering")


def resolve(task_ir: TaskIR, world: World | WorldMap, start: InitialState) -> TaskIR:
    """The same mission with entity ids in place of selections, or a MissionError if it is ill typed."""
    chosen = Places(task_ir, World.of(world) if isinstance(world, WorldMap) else world, start).selected

    def renamed(value: Any, field: str) -> Any:
        if isinstance(value, dict):
            return {key: renamed(part, key) for key, part in value.items() if key != "select"}
        if isinstance(value, tuple):
            return tuple(renamed(part, field) for part in value)
        return chosen.get(value, value) if field in _PLACE_FIELDS else value

    return TaskIR.model_validate(renamed(task_ir.model_dump(), "")) if chosen else task_ir
