"""Reading the folders that `uav-eval submit --out` writes."""

import hashlib
import math
from dataclasses import dataclass, field
from pathlib import Path

from uav_leaderboard.measures import MEASURES
from uav_leaderboard.protocol import MethodRole, protocol
from uav_leaderboard.tables.model import Blank, Estimate
from uav_schemas import InputError, Prediction
from uav_schemas.files import read_json_lines, read_record, validate
from uav_schemas.result import PREDICTIONS_FILE, RESULT_FILE, SCORES_FILE, Result, TaskScore

HEADLINE = ("net_success", "task_success", "ess", "fsr")
LONGEST_NAME = 80


@dataclass(frozen=True, eq=False)
class Entry:
    """One scored run."""

    folder: Path
    result: Result
    scores: tuple[TaskScore, ...]
    digest: str
    """Of the content alone: it breaks ties, so that the order of arguments never shows."""
    twin: bool = False
    """Another run on the same data has the same description."""
    _estimates: dict[str, Estimate | Blank] = field(default_factory=dict, init=False, repr=False)

    @property
    def role(self) -> MethodRole:
        return protocol().method(self.result.method).role

    @property
    def label(self) -> str:
        return _short(self._method_label if self.result.name in (None, "", self.result.method) else self.result.title)

    @property
    def _method_label(self) -> str:
        return protocol().method(self.result.method).label

    @property
    def detail(self) -> str:
        result = self.result
        parts = (
            result.method in protocol().methods and self.label != self._method_label and self._method_label,
            result.model,
            result.training_regime != "none" and result.training_regime,
            result.attempt > 1 and f"attempt {result.attempt}",
            result.subset is not None and "partial",
            self.twin and f"run {self.digest[:6]}",
        )
        return ", ".join(_short(part) for part in parts if part)

    @property
    def title(self) -> str:
        return f"{self.label} ({self.detail})" if self.detail else self.label

    def measure(self, key: str) -> Estimate | Blank:
        if key not in self._estimates:
            self._estimates[key] = MEASURES[key].over(self.scores)
        return self._estimates[key]

    def predictions(self) -> dict[str, Prediction]:
        """The answers by task. They are read anew each time, since twenty methods' logs do not fit in memory."""
        lines = read_json_lines(self.folder / PREDICTIONS_FILE)
        return {(row := validate(Prediction, value, place)).instruction_id: row for place, value in lines}


def load_entry(folder: Path) -> Entry:
    result = read_record(Result, folder / RESULT_FILE)
    scores = tuple(validate(TaskScore, value, place) for place, value in read_json_lines(folder / SCORES_FILE))
    content = "".join(record.model_dump_json(ensure_ascii=True) for record in (result, *scores))
    entry = Entry(folder, result, scores, hashlib.sha256(content.encode()).hexdigest())
    distinct = len({score.instruction_id for score in scores})
    if not scores or not len(scores) == distinct == result.metrics.tasks:
        raise _mismatch(folder, "the number of tasks")
    for key in HEADLINE:
        stated, found = getattr(result.metrics, key), entry.measure(key)
        if isinstance(found, Blank) or stated is None:
            agree = isinstance(found, Blank) and stated is None
        else:
            agree = math.isclose(stated, found.value, abs_tol=1e-6)
        if not agree:
            raise _mismatch(folder, key)
    return entry


def _mismatch(folder: Path, what: str) -> InputError:
    return InputError(f"{folder}: {RESULT_FILE} and {SCORES_FILE} disagree on {what}; score the predictions again")


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
