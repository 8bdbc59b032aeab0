"""Text as words, in a form in which case, accents and spelling variants do not matter."""

import re
import unicodedata
from typing import NamedTuple

from uav_agents.grounding.lexicon import lexicon

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # scripts written without spaces: a character is a word
_WORD = re.compile(rf"\d+|[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}][\u0300-\u036f]*)+|&")
_BREAK = re.compile(r"[,;:!?()\[\]\n—–]|\.(?=\s|$)|\s[-/|*•]\s")
_ABBREVIATIONS = ("st", "ste", "no", "nr", "bldg", "mt", "dr")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ı": "i", "&": "and"})

_UNITS = "zero one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
SMALL_NUMBERS: dict[str, int] = dict(
    zip(f"{_UNITS} {_TEENS} {_TENS}".split(), [*range(20), *range(20, 100, 10)], strict=True)
)


class Word(NamedTuple):
    key: str
    text: str
    start: int
    end: int
    after_break: bool
    """Punctuation, or the start of the text, stands before it."""

    @property
    def capitalised(self) -> bool:
        """Written with a capital that the start of a sentence does not explain."""
        return self.text[0].isupper() and not self.after_break and self.text != "I"


def fold(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.casefold().translate(_UNDECOMPOSED))
    return "".join(character for character in decomposed if not unicodedata.combining(character))


def split_words(text: str) -> list[Word]:
    words: list[Word] = []
    for match in _WORD.finditer(text):
        key = fold(match[0])
        gap = text[words[-1].end : match.start()] if words else "\n"
        if words and fold(words[-1].text) in _ABBREVIATIONS:
            gap = gap.removeprefix(".")
        if key in SMALL_NUMBERS and words and gap in ("-", " ") and _is_tens(words[-1]) and 0 < SMALL_NUMBERS[key] < 10:
            tens = words.pop()
            number = str(int(tens.key) + SMALL_NUMBERS[key])
            words.append(tens._replace(key=number, text=text[tens.start : match.end()], end=match.end()))
            continue
        key = (
            key.lstrip("0") or "0" if key.isdigit() else str(SMALL_NUMBERS.get(key, lexicon().spellings.get(key, key)))
        )
        words.append(Word(key, match[0], match.start(), match.end(), bool(_BREAK.search(gap))))
    return words


def _is_tens(word: Word) -> bool:
    return SMALL_NUMBERS.get(word.text.casefold(), 0) >= 20


def keys_of(text: str) -> tuple[str, ...]:
    return tuple(word.key for word in split_words(text))
