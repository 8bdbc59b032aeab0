"""`uav-eval audit`."""

from pathlib import Path
from typing import Annotated

import typer

from uav_eval.cli._options import DataVersion


def register(app: typer.Typer) -> None:
    @app.command()
    def audit(
        split: Annotated[list[str] | None, typer.Option(help="Audit this split only; may be repeated.")] = None,
        data: Annotated[Path | None, typer.Option(help="A folder from `generate`, in place of the benchmark.")] = None,
        skip: Annotated[
            list[str] | None, typer.Option(metavar="CHECK", help="Leave a check out, such as rtamt; may be repeated.")
        ] = None,
        as_json: Annotated[bool, typer.Option("--json", help="Print the whole report as JSON.")] = False,
        data_version: DataVersion = None,
    ) -> None:
        """Check the data's files, labels and hold-outs, and measure what it gives away. Exits with 1 on any finding."""
        from rich.console import Console

        from uav_eval.cli._report import print_lines
        from uav_eval.workflows import audit as auditing

        with Console(stderr=True).status("auditing") as status:
            report = auditing.audit(
                data, version=data_version, splits=split or (), skip=skip or (), on_progress=status.update
            )
        if as_json:
            typer.echo(report.model_dump_json(indent=1))
        else:
            print_lines(report.lines())
        if report.findings:
            raise typer.Exit(1)
