"""The written instructions: `wordings/SPLIT.jsonl`, one for each meaning that a voice was given."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from uav_generator.graded.meaning import Meaning, parse_meaning


@dataclass(frozen=True)
class WrittenInstruction:
    id: str
    """The voice and the item's number on its worksheet."""
    meaning: Meaning
    text: str

    def has(self, *kinds: str) -> bool:
        return any(demand.kind in kinds for demand in self.meaning)


@cache
def load_wordings(split: str) -> tuple[WrittenInstruction, ...]:
    lines = files(__package__).joinpath("wordings", f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
    rows = map(json.loads, lines)
    return tuple(WrittenInstruction(row["id"], parse_meaning(row["meaning"]), row["text"]) for row in rows)
