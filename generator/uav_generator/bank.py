"""The phrase banks: wordings kept as data. `banks/README.md` gives their format."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from uav_schemas.files import read_text

BANKS = ("train", "dev", "test")


@dataclass(frozen=True)
class Bank:
    name: str
    wordings: Mapping[str, tuple[str, ...]]  # by key, such as "imperative.reach"

    def wording_id(self, key: str, wording: str) -> str:
        return f"{key}.{self.wordings[key].index(wording)}"

    def wording(self, wording_id: str) -> str:
        key, _, index = wording_id.rpartition(".")
        return self.wordings[key][int(index)]


def plain_words(wording: str) -> str:
    """What is left without case, punctuation and the names of slots: two wordings with the same are one."""
    return " ".join(re.findall(r"\w+|{}", re.sub(r"{\w+}", "{}", wording.lower())))


@cache
def load_bank(name: str) -> Bank:
    """A bank, less every wording that an earlier bank has."""
    earlier = [load_bank(other) for other in BANKS[: BANKS.index(name)]]
    seen = {plain_words(wording) for bank in earlier for wordings in bank.wordings.values() for wording in wordings}
    wordings: dict[str, tuple[str, ...]] = {}
    for path in sorted((Path(__file__).parent / "banks" / name).glob("*.toml")):
        for section, table in tomllib.loads(read_text(path)).items():
            for key, listed in table.items():
                fresh = tuple(wording for wording in listed if plain_words(wording) not in seen)
                wordings[f"{section}.{key}"] = wordings.get(f"{section}.{key}", ()) + fresh
    return Bank(name, wordings)
