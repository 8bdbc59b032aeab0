"""Finding the published runs, and scoring their predictions again to check the stored figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import PositiveInt

from uav_agents.runner.run import RECORD_FILE
from uav_eval.evaluation import evaluate
from uav_nl2stl.dataset import published_folder
from uav_schemas import SPLITS, InputError, SubmissionInfo
from uav_schemas.files import PathLike, read_record, read_text, write_atomically
from uav_schemas.result import PREDICTIONS_FILE, RESULT_FILE, SCORES_FILE

__all__ = ["Published", "find_published", "published_root", "score_again"]


class Provenance(SubmissionInfo):
    """What a stored result knows that its predictions do not."""

    name: str | None = None
    attempt: PositiveInt = 1


@dataclass(frozen=True)
class Published:
    split: str
    folder: Path
    version: str | None = None
    """Of the data; None for the first."""

    @property
    def scored(self) -> bool:
        return all((self.folder / name).is_file() for name in (RESULT_FILE, SCORES_FILE))


def find_published(root: PathLike) -> list[Published]:
    """The runs stored as `root`/SPLIT/NAME/predictions.jsonl.gz and, for later data, under `root`/VERSION."""
    runs = list(_runs(Path(root)))
    if not runs:
        raise InputError(
            f"no published results in {Path(root).absolute()}; pass the folders that `uav-eval submit --out` wrote"
        )
    return runs


def published_root() -> Path:
    """./results, if it is laid out as published runs are; otherwise those that ship with the package."""
    return Path("results") if any(_runs(Path("results"))) else published_folder()


def score_again(run: Published, out: PathLike, data: PathLike | None = None) -> Path:
    """Write the run's result folder under `out`, and return it."""
    stored = run.folder / RESULT_FILE
    provenance = read_record(Provenance, stored) if stored.is_file() else Provenance()
    # Each in a folder of its own: results that lie side by side would be taken for further attempts.
    folder = Path(out) / (run.version or "") / run.split / run.folder.name / "scored"
    evaluation = evaluate(
        run.folder / PREDICTIONS_FILE,
        run.split,
        data=data,
        version=None if data else run.version,
        name=provenance.name,
        info=provenance if provenance.method else None,
    )
    result = evaluation.write(folder).model_copy(update={"attempt": provenance.attempt})
    write_atomically(folder / RESULT_FILE, result.model_dump_json(indent=1) + "\n")
    if (run.folder / RECORD_FILE).is_file():
        write_atomically(folder / RECORD_FILE, read_text(run.folder / RECORD_FILE))
    return folder


def _runs(root: Path) -> Iterator[Published]:
    for version in (None, *sorted(path.name for path in root.glob("[0-9]*.*.*"))):
        for split in SPLITS:
            for path in sorted((root / (version or "")).glob(f"{split}/*/{PREDICTIONS_FILE}")):
                yield Published(split, path.parent, version)
