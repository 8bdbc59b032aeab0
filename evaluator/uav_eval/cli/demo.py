"""`uav-eval demo`."""

import os
from pathlib import Path
from typing import Annotated

import typer

_MOST_WORKERS = 4


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    out: Annotated[Path, typer.Option(help="The folder for runs, results and the leaderboard.")] = Path("out/demo"),
    limit: Annotated[int, typer.Option(help="The size of the stratified sample of dev.")] = 40,
    data_version: Annotated[str, typer.Option(metavar="V", help="The benchmark's version.")] = "2.0.0",
) -> None:
    """Run the controls, the template baseline and VERA-UAV on a sample of dev, and build the leaderboard."""
    from uav_eval.cli.run import resumable
    from uav_eval.workflows.demo import run_demo
    from uav_leaderboard.build import TERMINAL_FILE

    with resumable(out):
        index = run_demo(out, limit=limit, workers=min(os.cpu_count() or 1, _MOST_WORKERS), version=data_version)
    typer.echo("\n" + index.with_name(TERMINAL_FILE).read_text("utf-8"))
    typer.echo(f"Open {index} for every table, figure and mission.")
