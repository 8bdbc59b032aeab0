"""`uav-eval leaderboard`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from uav_schemas.errors import InputError


def register(app: typer.Typer) -> None:
    @app.command()
    def leaderboard(
        out: Annotated[Path, typer.Option(help="The folder for index.html, the tables and the figures.")],
        results: Annotated[
            list[Path] | None,
            typer.Argument(
                help="Folders from `submit --out`, or folders of them. With none, the published runs.",
                metavar="[RESULT]...",
            ),
        ] = None,
        data: Annotated[Path | None, typer.Option(help="The folder from `generate` that they were scored on.")] = None,
        reference: Annotated[str | None, typer.Option(help="The method to test the others against.")] = None,
        published: Annotated[
            bool, typer.Option(help="Set the published runs on the same data and split beside those given.")
        ] = True,
        rescore: Annotated[
            bool, typer.Option("--score-again", help="With no RESULT: score the published predictions afresh.")
        ] = False,
    ) -> None:
        """Turn scored runs into tables, figures and a site with a mission viewer."""
        from rich.console import Console
        from rich.progress import track

        from uav_leaderboard.build import TERMINAL_FILE, build_leaderboard

        if results and rescore:
            raise InputError("--score-again is for the published runs; score your own with `uav-eval submit`")
        console, beside = Console(stderr=True), published and bool(results)
        console.quiet = not console.is_terminal
        with TemporaryDirectory() as scratch:
            if not results:
                from uav_eval.workflows.published import find_published, published_root, score_again

                root = published_root()
                runs = track(find_published(root), "Scoring the published runs", console=console, transient=True)
                results = [
                    run.folder if run.scored and not rescore else score_again(run, scratch, data) for run in runs
                ]
                results += root.glob("skills")
            with console.status("Building the leaderboard"):
                index = build_leaderboard(results, out, data=data, reference=reference, published=beside)
        typer.echo(index.with_name(TERMINAL_FILE).read_text("utf-8"))
        typer.echo(f"Wrote {index}, with table.md, table.csv and table.tex beside it.")
