"""Scoring the published predictions again, so that the leaderboard rests on answers rather than on stored figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import PositiveInt

from uav_eval.evaluation import evaluate
from uav_schemas import SPLITS, InputError, SubmissionInfo
from uav_schemas.files import PathLike, read_record, write_atomically
from uav_schemas.result import PREDICTIONS_FILE, RESULT_FILE

__all__ = ["Published", "find_published", "score_again"]


class Provenance(SubmissionInfo):
    """What a stored result knows that its predictions do not."""

    name: str | None = None
    attempt: PositiveInt = 1


@dataclass(frozen=True)
class Published:
    split: str
    folder: Path


def find_published(root: PathLike) -> list[Published]:
    """The runs stored as `root`/SPLIT/NAME/predictions.jsonl.gz."""
    runs = list(_runs(Path(root)))
    if not runs:
        raise InputError(
            f"no published results in {Path(root).absolute()}; run this in a checkout, or pass the folders that "
            "`uav-eval submit --out` wrote"
        )
    return runs


def score_again(run: Published, out: PathLike, data: PathLike | None = None) -> Path:
    """Write the run's result folder under `out`, and return it."""
    stored = run.folder / RESULT_FILE
    provenance = read_record(Provenance, stored) if stored.is_file() else Provenance()
    # Each in a folder of its own: results that lie side by side would be taken for further attempts.
    folder = Path(out) / run.split / run.folder.name / "scored"
    info = provenance if provenance.method else None
    result = evaluate(run.folder / PREDICTIONS_FILE, run.split, data=data, name=provenance.name, info=info).write(
        folder
    )
    write_atomically(folder / RESULT_FILE, result.model_copy(update={"attempt": provenance.attempt}).model_dump_json())
    return folder


def _runs(root: Path) -> Iterator[Published]:
    for split in SPLITS:
        for path in sorted(root.glob(f"{split}/*/{PREDICTIONS_FILE}")):
            yield Published(split, path.parent)
