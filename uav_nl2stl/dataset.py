"""Loading the benchmark, or a folder that `uav-eval generate` wrote in the same layout."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, Field

from uav_schemas import AgentInput, InitialState, InputError, ManifestRow, Task, WorldMap
from uav_schemas.base import Record
from uav_schemas.files import PathLike, parse_json, read_json_lines, read_record, read_text, validate

__all__ = [
    "DatasetInfo",
    "content_hash",
    "data_folder",
    "dataset_info",
    "instruction_id",
    "load_dataset",
    "load_inputs",
    "load_manifest",
    "load_maps",
    "map_hash",
    "public_input",
]

INFO_FILE, TASKS_FILE, MAPS_FILE, MANIFEST_FILE = "dataset.json", "tasks.jsonl", "maps.jsonl", "manifest.jsonl"
_SHIPPED = {"1.0.0": "data", "2.0.0": "data/2.0.0"}
Row = TypeVar("Row", bound=BaseModel)


class DatasetInfo(Record):
    """`dataset.json`: which data a folder holds."""

    schema_version: Literal[1] = 1
    version: str
    hash: str = Field(description="SHA-256 of the tasks and maps of every split")
    seed: int
    splits: dict[str, int] = Field(description="The number of tasks in each split")
    shard: tuple[int, int] = Field((1, 1), description="This folder is part i of n")
    canary: str | None = None


class MapRow(Record):
    map_id: str
    map: str = Field(description="A map as JSON text")


def data_folder(data: PathLike | None = None, *, version: str | None = None) -> Path:
    """The folder `data`, or that of a version that ships in the package. With neither, 1.0.0."""
    if data is not None:
        if version is not None and (held := dataset_info(data).version) != version:
            raise InputError(f"{data} holds data {held}, not {version}")
        return Path(data)
    if (version or "1.0.0") not in _SHIPPED:
        raise InputError(f"no data version {version!r}; choose from {', '.join(_SHIPPED)}")
    return Path(__file__).parent / _SHIPPED[version or "1.0.0"]


def published_folder() -> Path:
    """The published runs, which a wheel holds in the package and a checkout beside it."""
    packaged = Path(__file__).parent / "results"
    return packaged if packaged.is_dir() else Path(__file__).parents[1] / "results"


def dataset_info(data: PathLike | None = None, *, version: str | None = None) -> DatasetInfo:
    path = data_folder(data, version=version) / INFO_FILE
    if not path.is_file():
        raise InputError(f"{path.parent}: no {INFO_FILE} here; give a folder that `uav-eval generate` wrote")
    return read_record(DatasetInfo, path)


def load_dataset(split: str, data: PathLike | None = None, *, version: str | None = None) -> list[Task]:
    """The tasks of a split, with their gold."""
    return _rows(Task, TASKS_FILE, split, data_folder(data, version=version))


def load_manifest(split: str, data: PathLike | None = None, *, version: str | None = None) -> list[ManifestRow]:
    """Where each task came from, and the certificate of each UNSAT one."""
    return _rows(ManifestRow, MANIFEST_FILE, split, data_folder(data, version=version))


def load_maps(split: str, data: PathLike | None = None, *, version: str | None = None) -> dict[str, WorldMap]:
    """The maps of a split, by `map_id`."""
    maps = {}
    for row in _rows(MapRow, MAPS_FILE, split, data_folder(data, version=version)):
        source = f"map {row.map_id} of {split}"
        maps[row.map_id] = validate(WorldMap, parse_json(row.map, source), source)
    return maps


def load_inputs(split: str, data: PathLike | None = None, *, version: str | None = None) -> list[AgentInput]:
    """What an agent may see of each task."""
    maps = load_maps(split, data, version=version)
    tasks = load_dataset(split, data, version=version)
    for task in tasks:
        if task.map_id not in maps:
            raise InputError(f"{task.instruction_id}: its map {task.map_id} is not in {split}/{MAPS_FILE}")
    return [public_input(task, maps[task.map_id]) for task in tasks]


def public_input(task: Task, world_map: WorldMap) -> AgentInput:
    return AgentInput(
        instruction_id=task.instruction_id,
        natural_language_instruction=task.natural_language_instruction,
        initial_state=task.initial_state,
        map=world_map,
    )


def map_hash(world_map: WorldMap) -> str:
    """SHA-256 of all that a map holds but its id."""
    held: dict[str, Any] = {"schema_version": 1} | _stated(world_map, exclude={"map_id"})
    return _digest(held | {"entities": [{"names": []} | entity for entity in held["entities"]]})


def instruction_id(split: str, instruction: str, start: InitialState, hash_of_map: str) -> str:
    """A task's id. It ends in a hash of the public input, so answers to other data cannot be scored by mistake."""
    state = {"endurance_s": None} | _stated(start)
    return f"{split}-{_digest([instruction, state, hash_of_map])[:12]}"


def content_hash(splits: list[str], data: PathLike | None = None) -> str:
    """The hash that `dataset.json` records. Line endings do not change it."""
    folder = data_folder(data)
    return _digest({split: [read_text(folder / split / name) for name in (TASKS_FILE, MAPS_FILE)] for split in splits})


def _stated(record: BaseModel, exclude: set[str] | None = None) -> dict[str, Any]:
    """The fields that differ from their defaults, so that a later optional field moves no hash.

    The defaults that the hashes of data 1.0.0 include are put back by name.
    """
    return record.model_dump(mode="json", exclude=exclude, exclude_defaults=True)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _rows(model: type[Row], name: str, split: str, data: PathLike | None) -> list[Row]:
    splits = dataset_info(data).splits
    if split not in splits:
        raise InputError(f"no split named {split!r}; choose from {', '.join(splits)}")
    return [validate(model, value, place) for place, value in read_json_lines(data_folder(data) / split / name)]
