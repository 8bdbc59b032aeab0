"""`uav-eval experiment`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from uav_eval.cli._options import DataVersion
from uav_eval.cli.run import resumable


def register(app: typer.Typer) -> None:
    app.command()(experiment)


def experiment(
    file: Annotated[Path, typer.Argument(help="A TOML file of methods, models and splits.")],
    out: Annotated[Path | None, typer.Option(help="By default out/NAME. The same command resumes there.")] = None,
    results: Annotated[Path | None, typer.Option(help="For the scored results; by default OUT/results.")] = None,
    data: Annotated[Path | None, typer.Option(help="A folder from `generate`, in place of the benchmark.")] = None,
    only: Annotated[list[str] | None, typer.Option(help="Run just this method or model. Repeatable.")] = None,
    new_attempt: Annotated[
        bool, typer.Option("--new-attempt", help="Record other answers under a name used on test or stress.")
    ] = False,
    data_version: DataVersion = None,
) -> None:
    """Run methods x models x splits, score them, and build the leaderboard."""
    from uav_eval.workflows.experiment import run_experiment

    out = out or Path("out") / "-".join(filter(None, (file.stem, data_version)))
    sys.path.append(str(Path.cwd()))  # for module:Class
    with resumable(out):
        page = run_experiment(
            file, out, data=data, results=results, only=only or (), new_attempt=new_attempt, version=data_version
        )
    print(f"Leaderboard: {page}")
