"""Reading the folders that `uav-eval submit --out` writes."""

import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from uav_leaderboard.measures import MEASURES
from uav_leaderboard.protocol import MethodRole, protocol
from uav_leaderboard.tables.model import Blank, Estimate
from uav_schemas import InputError, Prediction
from uav_schemas.base import Record
from uav_schemas.files import parse_json, read_record, read_text, validate
from uav_schemas.result import PREDICTIONS_FILE, RESULT_FILE, SCORES_FILE, Result, TaskScore

HEADLINE = ("net_success", "task_success", "ess", "fsr")
LONGEST_NAME = 80
RUN_FILE = "run.json"
_Line = TypeVar("_Line", bound=BaseModel)


class TimedOn(Record):
    platform: str
    cpus: int | None = None
    gpus: tuple[str, ...] = ()
    workers: int = 1


class RunMachines(Record):
    """What the runner's record says of where a run was timed."""

    sessions: tuple[TimedOn, ...] = ()


@dataclass(frozen=True, eq=False)
class Entry:
    """One scored run."""

    folder: Path
    result: Result
    scores: tuple[TaskScore, ...]
    digest: str
    """Of the content alone: it breaks ties, so that the order of arguments never shows."""
    published: bool = False
    """It ships with the package, and stands beside the reader's own runs."""
    cut_from: int | None = None
    """The number of tasks that it was run on, if it is shown on fewer."""
    twin: bool = False
    """Another run on the same data has the same description."""
    _terms: dict[str, list[float | None]] = field(default_factory=dict, init=False, repr=False)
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
            f"cut from {self.cut_from} tasks" if self.cut_from else result.subset is not None and "partial",
            self.published and "published",
            self.twin and f"run {self.digest[:6]}",
        )
        return ", ".join(_short(part) for part in parts if part)

    @property
    def title(self) -> str:
        return f"{self.label} ({self.detail})" if self.detail else self.label

    @property
    def name(self) -> str:
        """For addresses: it stays the same when other runs come and go."""
        parts = (self.result.title, (self.result.model or "").rpartition("/")[2])
        words = (re.sub(r"[^\w.]+", "-", part[:LONGEST_NAME].lower()).strip("-") for part in parts)
        return "--".join(filter(None, words)) or "run"

    @cached_property
    def machine(self) -> TimedOn | None:
        """None if the folder does not say, or if the run was spread over several kinds."""
        path = self.folder / RUN_FILE
        machines = set(read_record(RunMachines, path).sessions) if path.is_file() else set()
        return machines.pop() if len(machines) == 1 else None

    def terms(self, key: str) -> list[float | None]:
        """Each task's term in a measure; None outside the denominator."""
        if key not in self._terms:
            self._terms[key] = list(map(MEASURES[key].of_task, self.scores))
        return self._terms[key]

    def measure(self, key: str) -> Estimate | Blank:
        if key not in self._estimates:
            self._estimates[key] = MEASURES[key].mean(self.terms(key), self.scores)
        return self._estimates[key]

    def cut_to(self, tasks: Sequence[TaskScore]) -> "Entry":
        """The run on the tasks of a smaller one. A minimal pair counts only if that one has both of its tasks."""
        own = {score.instruction_id: score for score in self.scores}
        scores = tuple(
            own[task.instruction_id].model_copy(
                update={"pair_consistency": None} if task.pair_consistency is None else {}
            )
            for task in tasks
        )
        result = self.result.model_copy(update={"subset": tuple(task.instruction_id for task in tasks)})
        return replace(self, result=result, scores=scores, cut_from=len(self.scores))

    def predictions(self) -> Iterator[Prediction]:
        """They are read anew each time, since twenty methods' logs do not fit in memory."""
        path = self.folder / PREDICTIONS_FILE
        return _lines(Prediction, read_text(path), path)


def load_entry(folder: Path, *, published: bool = False) -> Entry:
    result, text = read_record(Result, folder / RESULT_FILE), read_text(folder / SCORES_FILE)
    scores = tuple(_lines(TaskScore, text, folder / SCORES_FILE))
    digest = hashlib.sha256((result.model_dump_json(ensure_ascii=True) + text).encode()).hexdigest()
    entry = Entry(folder, result, scores, digest, published)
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


def _lines(model: type[_Line], text: str, path: Path) -> Iterator[_Line]:
    """The evaluator wrote these files, so they skip the slower checks that a submission gets."""
    for number, line in enumerate(text.split("\n"), start=1):
        if line:
            try:
                yield model.model_validate_json(line)
            except ValidationError:  # a fault, which this names; or a lone surrogate, which only this can read
                yield validate(model, parse_json(line, place := f"{path}, line {number}"), place)


def _mismatch(folder: Path, what: str) -> InputError:
    return InputError(f"{folder}: {RESULT_FILE} and {SCORES_FILE} disagree on {what}; score the predictions again")


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
