"""`uav-eval export`."""

from pathlib import Path
from typing import Annotated

import typer

from uav_eval.cli._options import DataFolder, DataVersion


def register(app: typer.Typer) -> None:
    @app.command()
    def export(
        split: Annotated[str, typer.Option(help="train, dev, test or stress.")],
        out: Annotated[Path, typer.Option(help="The JSON Lines file to write.")],
        data: DataFolder = None,
        data_version: DataVersion = None,
        questions: Annotated[
            Path | None, typer.Option(help="A method's predictions: write the operator's replies to its apt questions.")
        ] = None,
    ) -> None:
        """Write the inputs of a split, without the gold, for a method in any language."""
        from uav_eval import export_inputs

        count = export_inputs(split, out, data, version=data_version, questions=questions)
        typer.echo(f"wrote {count} inputs to {out}")
