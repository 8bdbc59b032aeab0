"""`uav-eval export`."""

from pathlib import Path
from typing import Annotated

import typer


def register(app: typer.Typer) -> None:
    @app.command()
    def export(
        split: Annotated[str, typer.Option(help="train, dev, test or stress.")],
        out: Annotated[Path, typer.Option(help="The JSON Lines file to write.")],
        data: Annotated[Path | None, typer.Option(help="A folder from `generate`, in place of the benchmark.")] = None,
    ) -> None:
        """Write the inputs of a split, without the gold, for a method in any language."""
        from uav_eval import export_inputs

        typer.echo(f"wrote {export_inputs(split, out, data)} inputs to {out}")
