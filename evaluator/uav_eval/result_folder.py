"""Writing a result folder, and the lock on the held-out splits."""

import csv
import gzip
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from uav_eval.submission import to_json_line
from uav_schemas import InputError, Prediction
from uav_schemas.files import read_record, read_text, write_atomically
from uav_schemas.result import PREDICTIONS_FILE, RESULT_FILE, SCORES_FILE, TABLE_FILE, Result, TaskScore

LOCKED_SPLITS = ("test", "stress")
ATTEMPTS_FOLDER = "attempts"


def write_folder(
    folder: Path, result: Result, scores: Sequence[TaskScore], predictions: Iterable[Prediction], new_attempt: bool
) -> Result:
    """Write the four files, and return the result with its attempt number."""
    answers = "".join(map(to_json_line, predictions))
    if result.split in LOCKED_SPLITS:
        result = result.model_copy(update={"attempt": _attempt(folder, result, answers, new_attempt)})
    _keep_locked_result(folder, result)
    files: dict[str, str | bytes] = {
        PREDICTIONS_FILE: _packed(answers),
        SCORES_FILE: _packed("".join(f"{score.model_dump_json()}\n" for score in scores)),
        TABLE_FILE: _table(scores),
        RESULT_FILE: result.model_dump_json(indent=1) + "\n",  # last, as it marks the folder as whole
    }
    for name, content in files.items():
        write_atomically(folder / name, content)
    return result


def _attempt(folder: Path, result: Result, answers: str, new_attempt: bool) -> int:
    """The results in and beside `folder`, with the attempts that they keep, are the record of which names are used."""
    earlier, parent = {}, folder.resolve().parent
    for path in sorted([*parent.glob(f"*/{RESULT_FILE}"), *parent.glob(f"*/{ATTEMPTS_FOLDER}/*/{RESULT_FILE}")]):
        other = _stored_result(path.parent)
        if other and _entry(other) == _entry(result):
            stored = path.with_name(PREDICTIONS_FILE)
            if other.subset == result.subset and stored.is_file() and read_text(stored) == answers:
                return other.attempt
            earlier[other.attempt] = path.parent
    if earlier and not new_attempt:
        raise InputError(
            f"{result.split} results are locked, and {earlier[max(earlier)]} holds other answers under the name "
            f"{result.title!r}; pass --new-attempt to record these as attempt {max(earlier) + 1}"
        )
    return max(earlier, default=0) + 1


def _keep_locked_result(folder: Path, result: Result) -> None:
    """A result on a held-out split is never lost: an earlier attempt is set aside, and another's is left alone."""
    old = _stored_result(folder)
    if old is None or old.split not in LOCKED_SPLITS:
        return
    if _entry(old) != _entry(result):
        raise InputError(
            f"{folder} holds the locked {old.split} result of {old.title!r} on data {old.dataset_hash:.12}; "
            "choose another folder"
        )
    for name in (PREDICTIONS_FILE, SCORES_FILE, TABLE_FILE, RESULT_FILE) if old.attempt != result.attempt else ():
        if (folder / name).is_file():
            write_atomically(folder / ATTEMPTS_FOLDER / str(old.attempt) / name, (folder / name).read_bytes())


def _stored_result(folder: Path) -> Result | None:
    try:
        return read_record(Result, folder / RESULT_FILE)
    except InputError:
        return None  # none there, or some other program's file


def _entry(result: Result) -> tuple[str | None, ...]:
    return result.title, result.model, result.split, result.track, result.dataset_hash


def _packed(text: str) -> bytes:
    # GzipFile, unlike gzip.compress, writes the same header on every platform and Python version.
    buffer = io.BytesIO()
    with gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=6, mtime=0) as stream:
        stream.write(text.encode())
    return buffer.getvalue()


def _table(scores: Sequence[TaskScore]) -> str:
    columns = [name for name in TaskScore.model_fields if name not in ("schema_version", "diagnostic")]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_cell(getattr(score, name)) for name in columns] for score in scores)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, tuple):
        value = " ".join(value)
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return int(value) if isinstance(value, bool) else value
