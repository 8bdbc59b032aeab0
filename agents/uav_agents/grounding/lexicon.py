"""The grounder's English, read from lexicon.toml and common_words.txt."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from uav_schemas.task_ir import Rank
from uav_schemas.units import Dimension
from uav_schemas.world import Kind

Words = Annotated[frozenset[str], BeforeValidator(str.split)]


class Lexicon(BaseModel, frozen=True):
    determiners: Words
    prepositions: Words
    links: Words
    harmless: Words
    suffixes: Words
    generic: Words
    origin: Words
    relative: Words
    spellings: dict[str, str]
    letters: dict[str, str]
    kinds: dict[Kind, list[str]]
    categories: dict[str, list[str]]
    ranks: dict[Rank, list[str]]
    units: dict[Dimension, dict[str, list[str]]]
    common: Words
    """Everyday words of missions. One is never taken for a misspelt name, nor alone for part of a name."""


@cache
def lexicon() -> Lexicon:
    folder = files(__package__)
    table = tomllib.loads((folder / "lexicon.toml").read_text("utf-8"))
    return Lexicon(**table, common=(folder / "common_words.txt").read_text("utf-8"))
