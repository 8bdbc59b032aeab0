"""An instruction as the encoder reads it: words and signs, with each amount and each spelt-out name as one unit."""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from uav_agents.grounding import Quantity, find_quantities
from uav_agents.grounding.words import fold
from uav_schemas.task_ir import Span

_UNIT = re.compile(r"-+>|=>|[<>]=|\s*\n\s*|[^\W_]+(?:_[^\W_]+)*|\.{2,}|\S")
_SIGNS = {"->": "then", "-->": "then", "=>": "then", "→": "then", "<": "under", "<=": "under", "≤": "under"}
_SIGNS |= {">": "over", ">=": "over", "≥": "over", "’": "'", "‘": "'", "–": "-", "—": "-", "•": "-", "&": "and"}
_AMOUNT_WORDS = {"length": "meters", "time": "minutes", "speed": "mph", "share": "percent"}
NAME_WORD = "springfield"


class Shape(IntEnum):
    """What the encoder's lower-case vocabulary would lose."""

    PLAIN = 0
    CAPITALISED = 1
    NAME = 2
    AMOUNT = 3
    LINE_BREAK = 4


class TextUnit(NamedTuple):
    span: Span
    word: str
    shape: Shape
    quantity: Quantity | None = None


def split_units(instruction: str, names: Sequence[Span] = ()) -> list[TextUnit]:
    units = [TextUnit(span, NAME_WORD, Shape.NAME) for span in names]
    for said in find_quantities(instruction, names, shares=True):
        bare = "twice" if said.text.lower() in ("twice", "thrice") else "3" if said.value in range(13) else "100"
        units.append(TextUnit(said.span, _AMOUNT_WORDS.get(said.dimension or "", bare), Shape.AMOUNT, said))
    edges = [0, *(edge for unit in sorted(units) for edge in unit.span), len(instruction)]
    shouted = instruction.isupper()
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        for match in _UNIT.finditer(instruction, start, end):
            shape = Shape.CAPITALISED if match[0][0].isupper() and not shouted else Shape.PLAIN
            word = _SIGNS.get(match[0], fold(match[0]).replace("_", " "))
            units.append(
                TextUnit(match.span(), ";", Shape.LINE_BREAK) if word.isspace() else TextUnit(match.span(), word, shape)
            )
    return sorted(units, key=lambda unit: unit.span)


def alike(first: str, second: str) -> bool:
    """Whether one phrase repeats the other, or shortens it: "pad C" and "C"."""
    words = [set(re.findall(r"[^\W_]+", fold(phrase))) - {"the"} for phrase in (first, second)]
    return all(words) and (words[0] <= words[1] or words[1] <= words[0])
