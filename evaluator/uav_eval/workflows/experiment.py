"""Methods x models x splits from one TOML file, through to the leaderboard. The same call resumes."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from uav_agents.runner import Run, RunSettings
from uav_agents.runner.run import RECORD_FILE
from uav_eval.evaluation import evaluate
from uav_eval.workflows.experiment_plan import Experiment, ServedModel, read_experiment
from uav_eval.workflows.experiment_server import serving
from uav_eval.workflows.run import finish_run, prepare_run
from uav_leaderboard import build_leaderboard
from uav_nl2stl.dataset import data_folder
from uav_schemas.files import PathLike, read_text, write_atomically

__all__ = ["run_experiment"]


def run_experiment(
    file: PathLike,
    out: PathLike,
    *,
    data: PathLike | None = None,
    results: PathLike | None = None,
    only: Sequence[str] = (),
    new_attempt: bool = False,
    report: Callable[[str], None] = print,
    version: str | None = None,
) -> Path:
    """Run and score the matrix, and return the leaderboard's index.html.

    Runs go to `out/runs`, and scores to `results`/SPLIT/NAME (by default under `out/results`), where those on test
    and stress are locked. `only` names the methods or models to run now; the leaderboard shows all of `results`.
    `version` or `data` replaces the file's `data_version`.
    """
    experiment, out = read_experiment(file).narrowed(only), Path(out)
    results = out / "results" if results is None else Path(results)
    if data is not None or (version := version or experiment.data_version):
        data = data_folder(data, version=version)
    splits = [
        prepare_run(RunSettings(agent=""), out, split=split, data=data, limit=experiment.limit)
        for split in experiment.splits
    ]
    batches = [(model, _runs(experiment, model, splits)) for model in (None, *experiment.models)]
    # Asked of every folder before any work, so that a clash of settings does not show only after hours.
    unfinished = {run.folder for _, runs in batches for run in runs if run.remaining()}
    for model, runs in batches:
        needed = any(run.folder in unfinished for run in runs)
        with serving(model if needed else None, Path(file).parent, out / "server.log"):
            for run in runs:
                workers = (model and model.workers) or experiment.workers
                report(str(finish_run(run, workers=workers, cache=out / "cache")))
                split = str(run.selection.split)
                scored = results / split / run.folder.name
                evaluate(run.folder, split, data=data).write(scored, new_attempt=new_attempt)
                write_atomically(scored / RECORD_FILE, read_text(run.folder / RECORD_FILE))
    return build_leaderboard([results], out / "leaderboard", data=data)


def _runs(experiment: Experiment, model: ServedModel | None, splits: Sequence[Run]) -> list[Run]:
    runs = []
    for settings in experiment.settings(model):
        name = "--".join(re.sub(r"[^\w.-]", "_", part) for part in (settings.agent, model and model.name) if part)
        for split in splits:
            folder = split.folder / "runs" / str(split.selection.split) / name
            runs.append(replace(split, folder=folder, settings=settings))
    return runs
