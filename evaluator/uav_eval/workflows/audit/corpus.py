"""The data under audit: each task with its map and its manifest row."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from uav_nl2stl.dataset import DatasetInfo, load_dataset, load_manifest, load_maps, map_hash
from uav_nl2stl.logic import Formula, parse
from uav_nl2stl.mission import NormalForm, lower, resolve
from uav_nl2stl.world import World
from uav_schemas import InputError, Label, ManifestRow, Task, TaskIR
from uav_schemas.files import parse_json, validate

Problem = tuple[str, str]
"""What is at fault, and how."""


@dataclass(frozen=True)
class AuditedTask:
    task: Task
    row: ManifestRow
    world: World
    written_ir: TaskIR

    @property
    def id(self) -> str:
        return self.task.instruction_id

    @property
    def text(self) -> str:
        return self.task.natural_language_instruction

    @property
    def label(self) -> Label:
        return self.task.satisfiability_label

    @cached_property
    def task_ir(self) -> TaskIR:
        return resolve(self.written_ir, self.world, self.task.initial_state)

    @cached_property
    def form(self) -> NormalForm:
        """Of all that is clear in it."""
        return lower(self.written_ir.model_copy(update={"uncertainty": ()}), self.world, self.task.initial_state)

    @cached_property
    def stl(self) -> Formula:
        return _formula(self.task.gold_stl, "gold_stl")

    @cached_property
    def ltl(self) -> Formula:
        return _formula(self.task.gold_ltl, "gold_ltl")


@dataclass(frozen=True)
class Split:
    name: str
    entries: tuple[AuditedTask, ...]
    worlds: dict[str, World]

    @cached_property
    def map_hashes(self) -> dict[str, str]:
        return {map_id: map_hash(world.map) for map_id, world in self.worlds.items()}

    def labelled(self, *labels: Label) -> list[AuditedTask]:
        return [entry for entry in self.entries if entry.label in labels]


@dataclass(frozen=True)
class Corpus:
    folder: Path
    info: DatasetInfo
    splits: dict[str, Split]
    """Every split that could be read, audited or not: a hold-out is a claim about the others."""
    train: Split | None
    """What hold-outs and leaks are measured against."""


def load_split(name: str, folder: Path) -> Split:
    """The split, or an InputError if its three files do not fit together."""
    tasks, rows = load_dataset(name, folder), load_manifest(name, folder)
    worlds = {map_id: World(world_map) for map_id, world_map in load_maps(name, folder).items()}
    if [task.instruction_id for task in tasks] != [row.instruction_id for row in rows]:
        raise InputError("the manifest does not list the same tasks in the same order")
    entries = []
    for task, row in zip(tasks, rows, strict=True):
        if task.map_id not in worlds:
            raise InputError(f"the map of {task.instruction_id} is missing")
        source = f"gold_task_ir of {task.instruction_id}"
        task_ir = validate(TaskIR, parse_json(task.gold_task_ir, source), source)
        entries.append(AuditedTask(task, row, worlds[task.map_id], task_ir))
    return Split(name, tuple(entries), worlds)


def _formula(text: str | None, field: str) -> Formula:
    if text is None:
        raise InputError(f"{field} is missing")
    return parse(text)
