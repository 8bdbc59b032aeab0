"""Names for the places of a map, from the pools in `names.toml`."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from random import Random

from uav_schemas.base import StrictRecord
from uav_schemas.files import read_text

RADIO_WORDS = (
    *("Alpha", "Bravo", "Charlie", "Delta", "Echo", "Foxtrot", "Kilo", "Lima", "Mike", "November", "Papa", "Quebec"),
    *("Romeo", "Sierra", "Tango", "Victor", "Whiskey", "Yankee", "Zulu"),
)
_SLOT_PATTERNS = {
    "stem": r"[^\W\d]+",
    "letter": "[A-Z]",
    "word": "[A-Z][a-z]+",
    "n": r"\d+",
    "big": r"\d+",
    "code": r"[A-Z]\d",
    "side": "[a-z]+",
    "parent": ".+",
}


class NamePool(StrictRecord):
    stems: tuple[str, ...]
    nicknames: tuple[str, ...]
    schemes: dict[str, tuple[tuple[str, ...], ...]]
    zones: dict[str, tuple[str, ...]]
    landmarks: dict[str, tuple[str, ...]]
    others: dict[str, tuple[str, ...]]

    @property
    def by_category(self) -> dict[str, tuple[str, ...]]:
        return self.zones | self.landmarks | self.others

    def could_write(self, name: str) -> bool:
        """Whether the name follows one of this pool's patterns, with any stem or number."""
        patterns = [pattern for schemes in self.schemes.values() for scheme in schemes for pattern in scheme]
        patterns += [pattern for choices in self.by_category.values() for pattern in choices]
        return name in self.nicknames or any(re.fullmatch(each.format(**_SLOT_PATTERNS), name) for each in patterns)


@cache
def name_pool(name: str) -> NamePool:
    return NamePool.model_validate(tomllib.loads(read_text(Path(__file__).with_name("names.toml")))[name])


def without_accents(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFD", text) if not unicodedata.combining(char))


def id_for(name: str) -> str:
    """`pad_B` for "pad B": an id says nothing that the name does not."""
    words = re.findall(r"\w+", without_accents(name.removeprefix("the ")).replace("ø", "o"))
    return "_".join(word.lower() if word.isalpha() and len(word) > 1 else word for word in words)


class Namer:
    """Hands out the names of one map, never the same one twice."""

    def __init__(self, pool: NamePool, rng: Random) -> None:
        self.pool = pool
        self._rng = rng
        self._schemes = {role: rng.choice(schemes) for role, schemes in pool.schemes.items()}
        self._stems = rng.sample(pool.stems, len(pool.stems))
        self._nicknames = rng.sample(pool.nicknames, len(pool.nicknames))
        self._radio_words = rng.sample(RADIO_WORDS, len(RADIO_WORDS))
        self._big = rng.sample(range(20, 160), 140)
        self._codes = rng.sample([f"{letter}{digit}" for letter in "CEGKNTW" for digit in range(1, 10)], 63)
        self._small: dict[str, list[int]] = {}

    def in_scheme(self, role: str, parent: str = "", side: str = "") -> tuple[str, ...]:
        """The name and aliases of the next pad, station, charger, building, corridor, face or roof."""
        return self._write(self._schemes[role], role, {"parent": parent, "side": side})

    def in_category(self, category: str, stem: str | None = None) -> tuple[str, ...]:
        pattern = self._rng.choice(self.pool.by_category[category])
        return self._write((pattern,), category, {"stem": stem} if stem else {})

    def stem(self) -> str:
        return self._stems.pop()

    def nickname(self) -> str:
        return self._nicknames.pop()

    def _write(self, patterns: tuple[str, ...], role: str, given: dict[str, str]) -> tuple[str, ...]:
        slots: dict[str, object] = dict(given)
        wanted = set(re.findall(r"{(\w+)}", " ".join(patterns))) - set(given)
        if "stem" in wanted:
            slots["stem"] = self.stem()
        if "n" in wanted:
            slots["n"] = self._small.setdefault(role, self._rng.sample(range(1, 15), 14)).pop()
        if "big" in wanted:
            slots["big"] = self._big.pop()
        if "code" in wanted:
            slots["code"] = self._codes.pop()
        if wanted & {"letter", "word"}:
            word = self._radio_words.pop()
            slots |= {"letter": word[0], "word": word}
        return tuple(pattern.format(**slots) for pattern in patterns)
