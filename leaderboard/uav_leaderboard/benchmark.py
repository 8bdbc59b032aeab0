"""The tasks and maps behind a board, for the pictures that need more than scores."""

from dataclasses import dataclass
from functools import cached_property

from uav_leaderboard.boards import Board
from uav_leaderboard.scene import resolved
from uav_nl2stl.arrays import Floats
from uav_nl2stl.dataset import dataset_info, load_dataset, load_maps
from uav_nl2stl.world import TrajectoryError, World, as_trajectory
from uav_schemas import InputError, Task, TaskIR
from uav_schemas.files import PathLike, parse_json, validate


@dataclass(frozen=True)
class MappedTask:
    task: Task
    world: World

    @cached_property
    def gold(self) -> TaskIR:
        return self.read_task_ir(self.task.gold_task_ir)

    def read_task_ir(self, value: object) -> TaskIR:
        """A TaskIR, given as an object or as JSON text, with its superlatives resolved; or an InputError."""
        task_ir = validate(TaskIR, parse_json(value, "TaskIR") if isinstance(value, str) else value, "TaskIR")
        return resolved(task_ir, self.world, self.task.initial_state)


def load_missions(board: Board, data: PathLike | None) -> list[MappedTask] | None:
    """In the board's order, from whichever of `data` and the shipped data it was scored on; None if neither."""
    wanted = board.about.dataset_hash
    source = data if data is not None and dataset_info(data).hash == wanted else None
    if source is None and not _shipped(wanted):
        return None
    tasks = {task.instruction_id: task for task in load_dataset(board.about.split, source)}
    worlds = {name: World.of(world_map) for name, world_map in load_maps(board.about.split, source).items()}
    for score in board.tasks:
        if score.instruction_id not in tasks:
            raise InputError(f"{board.entries[0].folder}: {score.instruction_id} is not a task of {board.about.split}")
    return [MappedTask(task := tasks[score.instruction_id], worlds[task.map_id]) for score in board.tasks]


def flight_or_none(value: object) -> Floats | None:
    try:
        return as_trajectory(value)
    except TrajectoryError:
        return None


def _shipped(dataset_hash: str) -> bool:
    try:
        return dataset_info().hash == dataset_hash
    except InputError:
        return False
