"""The tasks and maps behind a board, for the pictures that need more than scores."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from uav_leaderboard.boards import Board
from uav_leaderboard.scene import MissionScene, scene_of
from uav_nl2stl.arrays import Floats
from uav_nl2stl.dataset import data_folder, dataset_info, load_dataset, load_maps
from uav_nl2stl.world import TrajectoryError, World, as_trajectory
from uav_schemas import InputError, Task, TaskIR
from uav_schemas.files import PathLike, parse_json, validate
from uav_schemas.result import Result


@dataclass(frozen=True)
class MappedTask:
    task: Task
    world: World

    @cached_property
    def gold(self) -> MissionScene:
        return self.scene_of(self.task.gold_task_ir)

    def scene_of(self, value: object) -> MissionScene:
        """Of a TaskIR, given as an object or as JSON text; or an InputError."""
        task_ir = validate(TaskIR, parse_json(value, "TaskIR") if isinstance(value, str) else value, "TaskIR")
        return scene_of(task_ir, self.world, self.task.initial_state)


def load_missions(board: Board, data: PathLike | None) -> list[MappedTask] | None:
    """In the board's order, from whichever of `data` and the shipped data it was scored on; None if neither."""
    about = board.about
    source = Path(data) if data is not None and dataset_info(data).hash == about.dataset_hash else _shipped(about)
    if source is None:
        return None
    tasks = {task.instruction_id: task for task in load_dataset(board.about.split, source)}
    used = {score.map_id for score in board.tasks}
    worlds = {name: World(world_map) for name, world_map in load_maps(about.split, source).items() if name in used}
    for score in board.tasks:
        if score.instruction_id not in tasks:
            raise InputError(f"{board.entries[0].folder}: {score.instruction_id} is not a task of {board.about.split}")
    return [MappedTask(task := tasks[score.instruction_id], worlds[task.map_id]) for score in board.tasks]


def flight_or_none(value: object) -> Floats | None:
    try:
        return as_trajectory(value)
    except TrajectoryError:
        return None


def _shipped(result: Result) -> Path | None:
    try:
        folder = data_folder(version=result.dataset_version)
        return folder if dataset_info(folder).hash == result.dataset_hash else None
    except InputError:
        return None
