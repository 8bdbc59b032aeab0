"""A guard that needs no model: the phrases of unsayable.toml are asked about, however sure the model is."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from uav_agents.vera.masking import LETTERS

_SLOTS = {"PLACE": rf"[{''.join(LETTERS)}]\b", "TIME": r"\d\d seconds", "LENGTH": r"\d\d meters", "SPEED": r"\d\d mph"}


def unsayable_topic(masked_text: str) -> str | None:
    """What a sketch's `ask` would be followed by, if the text holds such a phrase."""
    return next((topic for topic, pattern in _patterns().items() if pattern.search(masked_text)), None)


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    table = tomllib.loads((files(__package__) / "unsayable.toml").read_text("utf-8"))
    return {
        topic: re.compile(re.sub("|".join(_SLOTS), lambda slot: _SLOTS[slot[0]], "|".join(phrases)))
        for topic, phrases in table.items()
    }
