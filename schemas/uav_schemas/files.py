"""Reading and writing the project's files: UTF-8 text, JSON and JSON Lines."""

import gzip
import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from uav_schemas.errors import InputError, first_problem
from uav_schemas.limits import MAX_FILE_BYTES, MAX_LINE_BYTES

__all__ = ["read_record"]

Model = TypeVar("Model", bound=BaseModel)
PathLike = str | os.PathLike[str]
_PIECE_BYTES = 2**16


def read_text(path: PathLike, errors: str = "strict") -> str:
    """The file as text. A BOM is dropped, and a name ending in `.gz` is unpacked. `errors` is that of `decode`."""
    try:
        with (gzip.open if Path(path).suffix == ".gz" else open)(path, "rb") as stream:
            # In pieces: one read up to the limit would reserve that much memory, however small the file.
            data = bytearray()
            while len(data) <= MAX_FILE_BYTES and (piece := stream.read(_PIECE_BYTES)):
                data += piece
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
        return data.decode("utf-8-sig", errors).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def parse_json(text: str, source: str) -> Any:
    """JSON text as a value; `source` names it in errors. A repeated key is refused, since one value would be lost."""
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if "\n" in text else f"column {error.colno}"
        raise InputError(f"{source}: not valid JSON ({error.msg}, {place})") from None
    except RecursionError:
        raise InputError(f"{source}: JSON nested too deeply") from None
    except ValueError as error:
        raise InputError(f"{source}: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} is given twice")
            seen.add(key)
    return record


def validate(model: type[Model], value: object, source: str) -> Model:
    """`value` as a `model`, or an InputError that starts with `source`."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        raise InputError(f"{source}: {first_problem(error)}") from None


def read_record(model: type[Model], path: PathLike) -> Model:
    return validate(model, parse_json(read_text(path), str(path)), str(path))


def read_json_lines(path: PathLike) -> Iterator[tuple[str, Any]]:
    """Each value of a JSON Lines file, after its place ("FILE, line N"). Blank lines are skipped."""
    # Not splitlines(): U+2028 may stand inside a JSON string.
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        place = f"{path}, line {number}"
        if len(line) > MAX_LINE_BYTES:
            raise InputError(f"{place}: longer than the limit of {MAX_LINE_BYTES // 2**20} MB")
        if line.strip():
            yield place, parse_json(line, place)


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Write the whole file or leave the old one, making its folder if need be."""
    target = Path(path)
    partial = target.parent / f".{target.name}.{os.getpid()}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content.encode(errors="backslashreplace") if isinstance(content, str) else content)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
