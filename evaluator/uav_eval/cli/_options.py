"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from uav_schemas.errors import InputError

DataFolder = Annotated[Path | None, typer.Option(help="A folder from `generate`, in place of the benchmark.")]
DataVersion = Annotated[str | None, typer.Option(help="The benchmark's data: 1.0.0 (the default) or 2.0.0.")]


def parse_shard(text: str) -> tuple[int, int]:
    try:
        part, parts = map(int, text.split("/"))
    except ValueError:
        raise InputError(f"a shard is I/N, such as 2/8, not {text!r:.40}") from None
    return part, parts
