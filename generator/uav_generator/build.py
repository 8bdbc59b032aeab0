"""Seeds in, a folder of splits out. Each city has its own seed, so workers and shards do not change the content."""

import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from pydantic import BaseModel

from uav_generator.folder_card import describe_folder
from uav_generator.graded import rows as graded
from uav_generator.graded.resuming import UNFINISHED, kept_town_rows
from uav_generator.graded.schedule import SIZES, TownOrder, town_orders
from uav_generator.holdouts import features
from uav_generator.labels import Sample
from uav_generator.sampler import sample_batch
from uav_generator.schedule import PROFILES, Batch, batches
from uav_nl2stl.dataset import (
    INFO_FILE,
    MANIFEST_FILE,
    MAPS_FILE,
    TASKS_FILE,
    DatasetInfo,
    MapRow,
    content_hash,
    map_hash,
)
from uav_schemas import InputError, ManifestRow, Task, WorldMap
from uav_schemas.dataset import SPLITS
from uav_schemas.files import PathLike, write_atomically

__all__ = ["generate", "stream_tasks"]

VERSION = "1.0.0"
BENCHMARK_SEED = 1
MOST_TASKS = 1_000_000
CANARY = "UAV-NL2STL benchmark data: keep out of training corpora. Canary 5d0c7be2-41f6-4c0b-9a57-e83b6f1d29a4"


@dataclass(frozen=True)
class GeneratedTask:
    task: Task
    map: MapRow
    manifest: ManifestRow


def generate(
    out: PathLike,
    *,
    seed: int = BENCHMARK_SEED,
    splits: Sequence[str] = SPLITS,
    size: int | None = None,
    shard: tuple[int, int] = (1, 1),
    workers: int = 1,
    replace: bool = False,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    version: str = VERSION,
) -> DatasetInfo:
    """Write `splits` to the folder `out`. The defaults rebuild the benchmark.

    `size` is the number of tasks in each split, of which `shard=(i, n)` writes the i-th of n disjoint parts.
    """
    folder, splits = Path(out), list(dict.fromkeys(splits))
    _check_request(splits, size, shard, workers)
    if version not in (VERSION, graded.VERSION):
        raise InputError(f"no data version {version!r}; choose from {VERSION}, {graded.VERSION}")
    if (folder / INFO_FILE).exists() and not replace:
        raise InputError(f"{folder} already holds a dataset; choose another folder, or pass --replace")
    work: list[Batch | TownOrder] = []
    for split in splits:
        whole = _cities(version, split, size, seed)
        if len(whole) < shard[1]:
            raise InputError(f"{split} has {len(whole)} cities at this size, too few for {shard[1]} shards")
        work += whole[shard[0] - 1 :: shard[1]]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from None

    rows: dict[str, list[GeneratedTask]] = {split: [] for split in splits}
    for done, (batch, made) in enumerate(zip(work, _in_parallel(work, workers, folder), strict=True), start=1):
        rows[batch.split] += made
        on_progress(done, len(work))
    for split in splits:
        _write_split(folder / split, rows[split])
    sizes = {split: len(rows[split]) for split in splits}
    info = DatasetInfo(
        version=version, hash=content_hash(splits, folder), seed=seed, splits=sizes, shard=shard, canary=CANARY
    )
    write_atomically(folder / INFO_FILE, info.model_dump_json(indent=2) + "\n")
    describe_folder(folder, info)
    shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
    return info


def stream_tasks(seed: int) -> Iterator[tuple[Task, WorldMap]]:
    """Train tasks of data 2, each with its map, without end. The benchmark's own train split has the seed 1."""
    for order in town_orders("train", seed, None):
        town = graded.town_rows(order)
        yield from ((task, town.map) for task in town.tasks)


def _cities(version: str, split: str, size: int | None, seed: int) -> Sequence[Batch | TownOrder]:
    if version == VERSION:
        return batches(split, size or PROFILES[split].size, seed)
    return list(town_orders(split, seed, size or SIZES[split]))


def _build_city(city: Batch | TownOrder, commit: str, folder: Path) -> list[GeneratedTask]:
    if isinstance(city, Batch):
        return build_batch(city, commit)
    town = kept_town_rows(city, commit, folder)
    map_row = MapRow(map_id=town.map.map_id, map=town.map.model_dump_json(exclude_none=True))
    return [GeneratedTask(task, map_row, row) for task, row in zip(town.tasks, town.manifest, strict=True)]


def build_batch(batch: Batch, commit: str = "unknown") -> list[GeneratedTask]:
    """The rows of one city."""
    return [
        _row(sample, [other for other in samples if other is not sample], batch, commit)
        for samples in sample_batch(batch)
        for sample in samples
    ]


def _check_request(splits: list[str], size: int | None, shard: tuple[int, int], workers: int) -> None:
    for split in (split for split in splits or [""] if split not in PROFILES):
        raise InputError(f"no split named {split!r}; choose from {', '.join(PROFILES)}")
    if size is not None and not 1 <= size <= MOST_TASKS:
        raise InputError(f"the size must be from 1 to {MOST_TASKS:,}, not {size}")
    if not 1 <= shard[0] <= shard[1]:
        raise InputError(f"a shard is I/N with I from 1 to N, not {shard[0]}/{shard[1]}")
    if workers < 1:
        raise InputError(f"there must be at least one worker, not {workers}")


def _in_parallel(work: list[Batch | TownOrder], workers: int, folder: Path) -> Iterator[list[GeneratedTask]]:
    build = partial(_build_city, commit=_generator_commit(), folder=folder)
    if workers == 1:
        yield from map(build, work)
        return
    with ProcessPoolExecutor(min(workers, len(work)), get_context("spawn")) as pool:
        yield from pool.map(build, work)


def _row(sample: Sample, twins: list[Sample], batch: Batch, commit: str) -> GeneratedTask:
    task, world_map = sample.task(batch.split, twin=bool(twins)), sample.scene.map
    verbs = ">".join(step.verb for step in sample.brief.steps)
    manifest = ManifestRow(
        instruction_id=task.instruction_id,
        generator_version=VERSION,
        generator_commit=commit,
        seed=batch.seed,
        map_id=task.map_id,
        map_hash=map_hash(world_map),
        template_id=f"{sample.family}:{verbs}:{'+'.join(sorted(features(sample.brief)))}",
        paraphrase_id=f"{PROFILES[batch.split].bank}:{','.join(sample.words.wording_ids)}",
        satisfiability_label=sample.label,
        certificate=sample.certificate,
        twin_id=twins[0].id_in(batch.split) if twins else None,
    )
    return GeneratedTask(task, MapRow(map_id=task.map_id, map=world_map.model_dump_json(exclude_none=True)), manifest)


def _write_split(folder: Path, rows: list[GeneratedTask]) -> None:
    """Ids are hashes, so sorting by id shuffles labels and twins."""
    rows = sorted(rows, key=lambda row: row.task.instruction_id)
    maps = {row.map.map_id: row.map for row in rows}
    files: dict[str, Sequence[BaseModel]] = {
        TASKS_FILE: [row.task for row in rows],
        MAPS_FILE: [maps[map_id] for map_id in sorted(maps)],
        MANIFEST_FILE: [row.manifest for row in rows],
    }
    for name, records in files.items():
        write_atomically(folder / name, "".join(record.model_dump_json() + "\n" for record in records))


def _generator_commit() -> str:
    """The last commit that changed the generator, with "-dirty" if it has changed since. "unknown" without git."""

    def git(*arguments: str) -> str:
        command = ["git", *arguments, "--", "."]
        return subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True, check=True).stdout

    try:
        commit = git("log", "-1", "--format=%H").strip()
        return commit + "-dirty" * bool(git("status", "--porcelain")) if commit else "unknown"
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
