"""The word check's English, read from cues.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

Phrases = Annotated[re.Pattern[str], BeforeValidator(lambda text: re.compile(rf"\b(?:{text})\b", re.IGNORECASE))]


class Need(BaseModel, frozen=True):
    words: Phrases
    kinds: frozenset[str]
    never: frozenset[str] = frozenset()
    close: bool = False


class Bar(BaseModel, frozen=True):
    words: Phrases
    kind: str
    unless: Phrases


class Qualifier(BaseModel, frozen=True):
    dimension: str
    before: Phrases | None = None
    after: Phrases | None = None
    never: frozenset[str]
    reason: str


class CueTable(BaseModel, frozen=True):
    negation: Phrases
    condition: Phrases
    home: Phrases
    correction: Phrases
    idioms: Phrases
    tallies: Phrases
    counted: Phrases
    repeating: Phrases
    camera: Phrases
    battery: Phrases
    writers_place: Phrases
    withdrawing: Phrases
    lifted: Phrases
    last_stop: Phrases
    exempt: Phrases
    routine: Phrases
    standing_off: Phrases
    excepting: Phrases
    outside: Phrases
    beside: Phrases
    forbidding: Phrases
    qualifying: Phrases
    standing: Phrases
    flight: Phrases
    unknowable: Phrases
    roles: dict[str, Phrases]
    comparisons: dict[str, Phrases]
    needs: tuple[Need, ...]
    bars: tuple[Bar, ...]
    qualifiers: tuple[Qualifier, ...]


def ending_at(words: re.Pattern[str], text: str, start: int, end: int, gap: str = r"\s+") -> re.Match[str] | None:
    """The words, if only a gap and perhaps "the" stand between them and `end`."""
    return re.compile(rf"{words.pattern}{gap}(?:the\s+)?$", re.IGNORECASE).search(text, start, end)


@cache
def cues() -> CueTable:
    return CueTable(**tomllib.loads((files(__package__) / "cues.toml").read_text("utf-8")))
