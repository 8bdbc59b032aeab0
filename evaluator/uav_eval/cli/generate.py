"""`uav-eval generate`."""

from pathlib import Path
from typing import Annotated

import typer

from uav_eval.cli._options import parse_shard


def register(app: typer.Typer) -> None:
    @app.command()
    def generate(
        out: Annotated[Path, typer.Option(help="The folder to write; `run` and `submit` take it as --data.")],
        seed: Annotated[int | None, typer.Option(help="Another seed gives fresh maps and tasks.")] = None,
        split: Annotated[
            list[str] | None, typer.Option(help="A split to write; may be repeated. Default: all.")
        ] = None,
        size: Annotated[int | None, typer.Option(help="Tasks in each split. Default: as in the benchmark.")] = None,
        shard: Annotated[str, typer.Option(help="I/N: write only the I-th of N disjoint parts.")] = "1/1",
        workers: Annotated[int, typer.Option(help="Processes to use. The content does not depend on it.")] = 1,
        replace: Annotated[bool, typer.Option("--replace", help="Write over a dataset in the folder.")] = False,
        data_version: Annotated[str, typer.Option(help="The version to make: 1.0.0 or 2.0.0.")] = "1.0.0",
    ) -> None:
        """Rebuild the benchmark, or make fresh splits from another seed."""
        from rich.console import Console
        from rich.progress import Progress

        from uav_generator import build
        from uav_schemas import SPLITS

        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            bar = progress.add_task("cities", total=None)
            info = build.generate(
                out,
                seed=build.BENCHMARK_SEED if seed is None else seed,
                splits=split or SPLITS,
                size=size,
                shard=parse_shard(shard),
                workers=workers,
                replace=replace,
                version=data_version,
                on_progress=lambda done, total: progress.update(bar, completed=done, total=total),
            )
        sizes = ", ".join(f"{name} {count}" for name, count in info.splits.items())
        typer.echo(f"wrote {sizes} to {out} (hash {info.hash[:12]})")
