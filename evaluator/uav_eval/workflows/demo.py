"""The main job in small: run the methods that need no server on dev, score them, and build the leaderboard."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from uav_agents.runner import RunSettings
from uav_eval.evaluation import evaluate
from uav_eval.gold import gold_predictions
from uav_eval.workflows.run import finish_run, prepare_run
from uav_leaderboard import build_leaderboard
from uav_nl2stl.dataset import data_folder
from uav_schemas import SubmissionInfo
from uav_schemas.files import PathLike

__all__ = ["run_demo"]

METHODS = ("refuse", "hover", "straight", "tour", "template", "vera")
_SPLIT = "dev"


def run_demo(
    out: PathLike,
    *,
    limit: int | None = None,
    workers: int = 1,
    report: Callable[[str], None] = print,
    version: str = "1.0.0",
) -> Path:
    """Returns the leaderboard's index.html. The same call resumes."""
    out, data = Path(out), data_folder(version=version)
    prepared = prepare_run(RunSettings(agent=""), out, split=_SPLIT, data=data, limit=limit)
    for name in METHODS:
        run = replace(prepared, folder=out / "runs" / name, settings=RunSettings(agent=name))
        report(str(finish_run(run, workers=workers, show_progress=sys.stderr.isatty())))
        evaluate(run.folder, _SPLIT, data=data).write(out / "results" / name)
    chosen = tuple(task.instruction_id for task in prepared.tasks)
    gold = [prediction for prediction in gold_predictions(_SPLIT, data) if prediction.instruction_id in chosen]
    evaluate(gold, _SPLIT, data=data, info=SubmissionInfo(method="gold", subset=chosen)).write(out / "results" / "gold")
    return build_leaderboard([out / "results"], out / "leaderboard")
