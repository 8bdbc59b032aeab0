"""The names and phrases of one side of the data, from places.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

_SIDES = ("train", "dev", "test")


@dataclass(frozen=True)
class TownVocabulary:
    styles: list[str]
    stems: list[list[str]]
    buildings: list[str]
    pads: list[str]
    corridors: list[str]
    absent: list[str]
    """Stems that no town has, and that are far from any that it does."""
    streets: list[str]
    zones: dict[str, str]
    shops: dict[str, str]
    plurals: dict[str, str]
    phrases: dict[str, str]
    vague: dict[str, list[str]]


@cache
def vocabulary_of(split: str) -> TownVocabulary:
    tables = tomllib.loads(files(__package__).joinpath("places.toml").read_text(encoding="utf-8"))
    side = "test" if split == "stress" else split
    own = {name: {key: each[_SIDES.index(side)] for key, each in tables[name].items()} for name in ("phrases", "vague")}
    shared = {name: tables[name] for name in ("streets", "zones", "shops", "plurals")}
    return TownVocabulary(**(tables["sides"][side] | shared | own))
