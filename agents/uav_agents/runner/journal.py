"""`predictions.jsonl` as a journal: a line is on disk before its task counts as done."""

import os
from collections.abc import Iterable
from pathlib import Path

from uav_schemas import InputError, Prediction
from uav_schemas.files import read_json_lines, validate, write_atomically


def to_line(prediction: Prediction) -> str:
    return prediction.model_dump_json(exclude_none=True) + "\n"


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path

    def recover(self) -> dict[str, Prediction]:
        """The predictions so far, by id. A last line that a kill left unfinished is dropped."""
        if not self.path.is_file():
            return {}
        content = self.path.read_bytes()
        if not content.endswith(b"\n"):
            write_atomically(self.path, content[: content.rfind(b"\n") + 1])
        predictions = (validate(Prediction, value, place) for place, value in read_json_lines(self.path))
        return {prediction.instruction_id: prediction for prediction in predictions}

    def append(self, prediction: Prediction) -> None:
        try:
            with self.path.open("ab") as stream:
                stream.write(to_line(prediction).encode())
                stream.flush()
                os.fsync(stream.fileno())
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror}") from None

    def rewrite(self, predictions: Iterable[Prediction]) -> None:
        write_atomically(self.path, "".join(map(to_line, predictions)))
