"""Reading a submission. A bad file is refused, naming the line; a bad answer is kept, to be scored."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from uav_nl2stl.dataset import DatasetInfo
from uav_schemas import SPLITS, Decision, InputError, Prediction, Round, SubmissionInfo
from uav_schemas.errors import first_problem
from uav_schemas.files import PathLike, read_json_lines, read_record
from uav_schemas.result import PREDICTIONS_FILE, RESULT_FILE

Source = PathLike | Iterable[Prediction | Mapping[str, Any]]
Model = TypeVar("Model", bound=BaseModel)

INFO_FILE = "submission.json"
PLAIN_FILE = "predictions.jsonl"
_ESSENTIAL = {"schema_version", "instruction_id", "decision"}


@dataclass(frozen=True)
class Submission:
    info: SubmissionInfo
    default_name: str
    predictions: dict[str, Prediction]
    ignored: dict[str, tuple[str, ...]]
    """For each task, the optional fields that were malformed."""


def read_submission(
    source: Source,
    split: str,
    task_ids: set[str],
    dataset: DatasetInfo,
    info: SubmissionInfo | None = None,
    *,
    decided: bool = True,
) -> Submission:
    """The answers to `task_ids`, which are the tasks of `split`. `info` takes the place of `submission.json`.

    Unless the rows must be `decided`, one without a decision counts as SAT.
    """
    rows: Iterable[tuple[str, object]]
    if isinstance(source, str | os.PathLike):
        path = _predictions_file(Path(source))
        rows, origin, name = _lines_of(path), str(path), _name_of(path)
        info = info or _info_beside(path)
    else:
        rows = ((f"prediction {number}", row) for number, row in enumerate(source, start=1))
        origin, name = "the submission", "unnamed"
    info = info or SubmissionInfo()
    declared = task_ids if info.subset is None else set(info.subset)

    submission = Submission(info, name, {}, {})
    places: dict[str, str] = {}
    for place, row in rows:
        if not decided and isinstance(row, Mapping) and row.get("decision") is None:
            row = {**row, "decision": Decision.SAT}
        prediction, ignored = read_row(row, place)
        task_id = prediction.instruction_id
        if task_id not in task_ids:
            raise InputError(f"{place}: {why_unknown(task_id, split, dataset)}")
        if task_id not in declared:
            raise InputError(f"{place}: {task_id} is not in the subset that {INFO_FILE} declares")
        if task_id in places:
            raise InputError(f"{place}: {task_id} was already answered at {places[task_id]}")
        places[task_id] = place.removeprefix(f"{origin}, ")
        submission.predictions[task_id], submission.ignored[task_id] = prediction, ignored

    if not submission.predictions:
        raise InputError(f"{origin}: holds no predictions")
    if unknown := declared - task_ids:
        raise InputError(f"{INFO_FILE}, subset: {why_unknown(min(unknown), split, dataset)}")
    if info.dataset_hash not in (None, dataset.hash):
        raise InputError(
            f"{INFO_FILE}: made for the data with hash {info.dataset_hash!s:.12}, but this is version "
            f"{dataset.version} with hash {dataset.hash:.12}; name that data with --data-version or --data"
        )
    return submission


def with_follow_ups(submission: Submission, later: Submission) -> Submission:
    """The submission with each later answer stored in the question that led to it."""
    predictions = dict(submission.predictions)
    for task_id, answer in later.predictions.items():
        if task_id not in predictions or predictions[task_id].decision is not Decision.NEED_CLARIFICATION:
            raise InputError(f"the follow-ups answer {task_id}, about which the submission asks nothing")
        flight = answer.trajectory if answer.decision is Decision.SAT else None
        follow_up = Round(source="follow_up", output=answer.message, trajectory=flight, usage=answer.usage)
        predictions[task_id] = predictions[task_id].model_copy(update={"follow_up": follow_up})
    return replace(submission, predictions=predictions)


def to_json_line(prediction: Prediction) -> str:
    """Strict JSON that scores as `prediction` does, whatever its free-form fields hold."""
    try:
        return json.dumps(prediction, default=_plain, separators=(",", ":"), allow_nan=False, skipkeys=True) + "\n"
    except ValueError:  # NaN and infinity become text, which is as malformed as they were
        loose = json.loads(json.dumps(prediction, default=_plain, skipkeys=True), parse_constant=str)
        return json.dumps(loose, separators=(",", ":")) + "\n"


def _plain(value: Any) -> object:
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        return {name: part for name, part in value if part is not None or fields[name].is_required()}
    return value.tolist() if hasattr(value, "tolist") else f"<{type(value).__name__}>"


def _predictions_file(path: Path) -> Path:
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        return path
    for name in (PLAIN_FILE, PREDICTIONS_FILE):
        if (path / name).exists():
            return path / name
    raise InputError(f"{path}: no {PLAIN_FILE} in this folder")


def _lines_of(path: Path) -> Iterator[tuple[str, object]]:
    try:
        yield from read_json_lines(path)
    except InputError as error:
        if not isinstance(error.__context__, json.JSONDecodeError):
            raise
        raise InputError(f"{error}; each line must be one whole JSON object, with no array around them") from None


def _name_of(path: Path) -> str:
    stem = Path(path.name.removesuffix(".gz")).stem
    return path.resolve().parent.name if stem == "predictions" else stem


def _info_beside(path: Path) -> SubmissionInfo | None:
    # A result names its method and subset under the same keys, so a result folder can be scored again.
    for name in (INFO_FILE, RESULT_FILE) if path.name == PREDICTIONS_FILE else (INFO_FILE,):
        if (path.parent / name).is_file():
            return read_record(SubmissionInfo, path.parent / name)
    return None


def read_row(row: object, place: str) -> tuple[Prediction, tuple[str, ...]]:
    if isinstance(row, Prediction):
        return row, ()
    if not isinstance(row, Mapping):
        raise InputError(f"{place}: expected one JSON object on each line, with instruction_id and decision")
    fields, ignored = dict(row), set[str]()
    if isinstance(rounds := fields.get("rounds"), list | tuple):
        for index, attempt in enumerate(rounds := list(rounds)):
            if isinstance(attempt, Mapping):
                rounds[index], dropped = _salvage(Round, attempt, place)
                ignored |= {f"rounds.{name}" for name in dropped}
        fields["rounds"] = rounds
    prediction, dropped = _salvage(Prediction, fields, place)
    return prediction, tuple(sorted(ignored | dropped))


def _salvage(model: type[Model], fields: Mapping[str, Any], place: str) -> tuple[Model, set[str]]:
    """The record without its malformed optional fields, and their names: showing one's work must cost nothing."""
    known = {name: value for name, value in fields.items() if name in model.model_fields}
    try:
        return model.model_validate(known), set()
    except ValidationError as error:
        malformed = {str(problem["loc"][0]) for problem in error.errors()}
    try:
        dropped = malformed - _ESSENTIAL
        return model.model_validate({name: known[name] for name in known.keys() - dropped}), dropped
    except ValidationError as error:
        raise InputError(f"{place}: {first_problem(error)}") from None


def why_unknown(task_id: str, split: str, dataset: DatasetInfo) -> str:
    problem, prefix = f"{task_id[:60]!r} is not a task of the {split} split", task_id.rpartition("-")[0]
    if prefix == split:
        return (
            f"{problem} in version {dataset.version}; if it is from other data, name it with --data-version or --data"
        )
    if prefix in (*SPLITS, *dataset.splits):
        return f"{problem}; this looks like the {prefix} split, so try --split {prefix}"
    return problem
