"""Text that remembers which of its characters say what, however it is nested and joined."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Mark:
    start: int
    end: int
    meaning: object


@dataclass(frozen=True)
class MarkedText:
    text: str = ""
    marks: tuple[Mark, ...] = ()

    def __add__(self, other: "MarkedText | str") -> "MarkedText":
        if isinstance(other, str):
            return MarkedText(self.text + other, self.marks)
        shift = len(self.text)
        moved = (Mark(mark.start + shift, mark.end + shift, mark.meaning) for mark in other.marks)
        return MarkedText(self.text + other.text, (*self.marks, *moved))

    def meaning(self, meaning: object) -> "MarkedText":
        """The same words, marked as a whole."""
        return MarkedText(self.text, (*self.marks, Mark(0, len(self.text), meaning)))

    def capitalised(self) -> "MarkedText":
        return replace(self, text=self.text[:1].upper() + self.text[1:])


def fill(template: str, **slots: MarkedText) -> MarkedText:
    phrase = MarkedText()
    for index, part in enumerate(re.split(r"{(\w+)}", template)):
        phrase += slots[part] if index % 2 else part
    return phrase


def join(phrases: Iterable[MarkedText], separator: str) -> MarkedText:
    first, *rest = phrases
    for phrase in rest:
        first = first + separator + phrase
    return first
