"""`uav-eval leaderboard`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

PUBLISHED = Path("results")


def register(app: typer.Typer) -> None:
    @app.command()
    def leaderboard(
        out: Annotated[Path, typer.Option(help="The folder for index.html, the tables and the figures.")],
        results: Annotated[
            list[Path] | None,
            typer.Argument(
                help="Folders from `submit --out`, or folders of them. With none, ./results is scored again.",
                metavar="[RESULT]...",
            ),
        ] = None,
        data: Annotated[Path | None, typer.Option(help="The folder from `generate` that they were scored on.")] = None,
        reference: Annotated[str | None, typer.Option(help="The method to test the others against.")] = None,
    ) -> None:
        """Turn scored runs into tables, figures and a site with a mission viewer."""
        from rich.console import Console
        from rich.progress import track

        from uav_leaderboard import build_leaderboard

        console = Console(stderr=True)
        with TemporaryDirectory() as scratch:
            if not results:
                from uav_eval.workflows.published import find_published, score_again

                runs = track(find_published(PUBLISHED), "Scoring the published runs", console=console, transient=True)
                results = [score_again(run, scratch, data) for run in runs]
                results += PUBLISHED.glob("skills")
            with console.status("Building the leaderboard"):
                index = build_leaderboard(results, out, data=data, reference=reference)
        typer.echo(f"Wrote {index}, with table.md, table.csv and table.tex beside it.")
