"""The public side of a split, for methods written in any language."""

import gzip
from pathlib import Path

from uav_nl2stl.dataset import load_inputs
from uav_schemas.files import PathLike, write_atomically


def export_inputs(split: str, out: PathLike, data: PathLike | None = None) -> int:
    """Write what an agent may see of each task as JSON Lines, and return the number of tasks."""
    inputs = load_inputs(split, data)
    content = "".join(f"{task.model_dump_json(exclude_none=True)}\n" for task in inputs).encode()
    write_atomically(out, gzip.compress(content, mtime=0) if Path(out).suffix == ".gz" else content)
    return len(inputs)
