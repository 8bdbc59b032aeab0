"""`uav-eval demo`."""

import os
from pathlib import Path
from typing import Annotated

import typer

_MOST_WORKERS = 4
_COLUMNS_SHOWN = 5  # the whole table is too wide for a terminal


def register(app: typer.Typer) -> None:
    app.command()(demo)


def demo(
    out: Annotated[Path, typer.Option(help="The folder for runs, results and the leaderboard.")] = Path("out/demo"),
    limit: Annotated[int | None, typer.Option(help="Only a stratified sample of this many tasks.")] = None,
) -> None:
    """Run the controls, the template baseline and VERA-UAV on dev, and build the leaderboard."""
    from rich.console import Console
    from rich.markdown import Markdown

    from uav_eval.cli.run import resumable
    from uav_eval.workflows.demo import run_demo

    with resumable(out):
        index = run_demo(out, limit=limit, workers=min(os.cpu_count() or 1, _MOST_WORKERS))
    rows = [line.split("|") for line in index.with_name("table.md").read_text("utf-8").splitlines()]
    measured = ("|".join(cells[: _COLUMNS_SHOWN + 1]) for cells in rows if " not run " not in cells)
    Console().print(Markdown("\n".join(row for row in measured if "*Not run" not in row)))
    typer.echo(f"Open {index} for every table, figure and mission.")
