"""Result folders as pandas frames."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from uav_nl2stl.dataset import published_folder
from uav_schemas import InputError
from uav_schemas.files import PathLike, read_json_lines, read_record, validate
from uav_schemas.result import RESULT_FILE, SCORES_FILE, Result, TaskScore

if TYPE_CHECKING:
    from pandas import DataFrame

_RUN_FIELDS = ("method", "model", "dataset_version", "split", "track", "attempt")


def load_results(*folders: PathLike, by_task: bool = False) -> "DataFrame":
    """One row for each run in or under the folders, or with `by_task` for each of its tasks.

    With no folder, the published runs.
    """
    from pandas import DataFrame

    return DataFrame([row for folder in folders or (published_folder(),) for row in _rows(Path(folder), by_task)])


def _rows(root: Path, by_task: bool) -> Iterator[dict[str, object]]:
    paths = [path for path in sorted(root.rglob(RESULT_FILE)) if "attempts" not in path.relative_to(root).parts]
    if not paths:
        raise InputError(f"{root}: no {RESULT_FILE} in or under this folder")
    for path in paths:
        result = read_record(Result, path)
        run = {"name": result.title} | {name: getattr(result, name) for name in _RUN_FIELDS}
        if not by_task:
            yield run | {"subset": result.subset is not None} | dict(result.metrics)
            continue
        for place, value in read_json_lines(path.with_name(SCORES_FILE)):
            score = validate(TaskScore, value, place)
            yield run | {name: value for name, value in score if name != "diagnostic"} | {"reward": score.reward}
