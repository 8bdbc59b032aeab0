"""Run an agent on a split, or on a file of inputs. Gold is read here only to stratify, and for the train examples."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from uav_agents import Example
from uav_agents.runner import Run, RunSettings, RunSummary, Selection
from uav_nl2stl.dataset import data_folder, dataset_info, load_dataset, load_inputs
from uav_schemas import AgentInput, InputError, Task
from uav_schemas.files import PathLike, read_json_lines, validate

__all__ = ["finish_run", "prepare_run", "train_examples"]

_SPEED_WINDOW_S = 3600.0


def require_server(model: str | None, base_url: str | None) -> None:
    if not (model and base_url):
        raise InputError("a served model needs both --model and --base-url; there is no default server")


def train_examples(data: PathLike | None = None) -> list[Example]:
    """The train split, for agents. Private data with none of its own goes with the benchmark's of the same version."""
    if "train" not in (info := dataset_info(data)).splits:
        with suppress(InputError):  # not a version of the benchmark
            data = data_folder(version=info.version)
    if "train" not in dataset_info(data).splits:
        return []
    return list(map(Example, load_inputs("train", data), load_dataset("train", data)))


def prepare_run(
    settings: RunSettings,
    out: PathLike,
    *,
    split: str | None = None,
    inputs: PathLike | None = None,
    data: PathLike | None = None,
    limit: int | None = None,
    shard: tuple[int, int] | None = None,
) -> Run:
    """Choose the tasks: `limit` of them, the same for every method and seed, and of those part i of n."""
    if split is not None and inputs is None:
        tasks = load_inputs(split, data)
    elif inputs is not None and split is None:
        tasks = _read_inputs(inputs)
    else:
        raise InputError("give either --split or --inputs")
    selection = Selection(
        split=split,
        dataset_hash=dataset_info(data).hash,
        inputs_hash=_hash(tasks),
        limit=limit if limit is not None and limit < len(tasks) else None,
        shard=None if shard == (1, 1) else shard,
    )
    if selection.limit is not None:
        ids = [task.instruction_id for task in tasks]
        kept = (
            stratified_sample(load_dataset(split, data), selection.limit)
            if split
            else _evenly_spaced(ids, selection.limit)
        )
        tasks = [task for task in tasks if task.instruction_id in kept]
    if shard is not None:
        part, parts = shard
        if not 1 <= part <= parts <= len(tasks):
            raise InputError(f"shard {part}/{parts}: need 1 <= i <= n, and no more shards than the {len(tasks)} tasks")
        tasks = tasks[part - 1 :: parts]
    version = dataset_info(data).version if split else None
    return Run(Path(out), settings, selection, tasks, partial(train_examples, data), version)


def finish_run(run: Run, *, workers: int = 1, cache: PathLike | None = None, show_progress: bool = True) -> RunSummary:
    """Answer what remains of a run, with a progress bar on standard error."""
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    progress = Progress(
        *columns,
        TimeRemainingColumn(),
        console=Console(stderr=True, quiet=not show_progress),
        speed_estimate_period=_SPEED_WINDOW_S,
        refresh_per_second=2,
    )
    total = len(run.tasks)
    bar = progress.add_task(run.settings.agent, total=total, completed=total - len(run.remaining()))

    def show(done: int) -> None:
        if done == progress.tasks[0].completed:
            return
        progress.update(bar, completed=done)
        if not progress.console.is_terminal and done % max(total // 10, 1) == 0:
            left_s = progress.tasks[0].time_remaining
            left = f", about {left_s:.0f} s left" if left_s else ""
            progress.console.out(f"{run.settings.agent} {done}/{total}{left}", highlight=False)

    progress.disable = not progress.console.is_terminal
    with progress:
        return run.finish(workers=workers, cache=None if cache is None else Path(cache), on_progress=show)


def _read_inputs(path: PathLike) -> list[AgentInput]:
    tasks: dict[str, AgentInput] = {}
    for place, value in read_json_lines(path):
        task = validate(AgentInput, value, place)
        if tasks.setdefault(task.instruction_id, task) is not task:
            raise InputError(f"{place}: the id {task.instruction_id} is given twice")
    if not tasks:
        raise InputError(f"{path}: no inputs")
    return list(tasks.values())


def stratified_sample(tasks: Sequence[Task], count: int) -> set[str]:
    """The ids of that many tasks, in proportion by label and task type."""
    by_stratum = sorted(tasks, key=lambda task: (task.satisfiability_label, task.task_type, task.instruction_id))
    return _evenly_spaced([task.instruction_id for task in by_stratum], count)


def _evenly_spaced(ids: Sequence[str], count: int) -> set[str]:
    """A systematic sample: of ids sorted by stratum, each stratum gets its share to within one."""
    if count < 1:
        raise InputError("the limit must be at least 1")
    return {ids[(2 * index + 1) * len(ids) // (2 * count)] for index in range(count)}


def _hash(tasks: Sequence[AgentInput]) -> str:
    digest = hashlib.sha256()
    for task in tasks:
        digest.update(task.model_dump_json(exclude_none=True).encode())
    return digest.hexdigest()
