"""A written instruction: `[2 words]` marks what says demand 2, `{A}` is a slot, `<one|other>` makes a minimal pair."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from uav_generator.graded.meaning import Meaning

_TOKEN = re.compile(r"\[(?P<open>\d+) |(?P<close>\])|\{(?P<slot>\w+)\}|<(?P<one>[^<>|]*)\|(?P<other>[^<>|]*)>")
_SENTENCE_START = re.compile(r"(^|[.!?] |\n)$")
_ARTICLE_BEFORE_SLOT = re.compile(r"\b(?:the|a|an) (?:\[\d+ )?\{\w+\}|\{\w+\}(?:'s|-\w)", re.IGNORECASE)


@dataclass(frozen=True)
class FilledText:
    text: str
    demand_spans: dict[int, tuple[int, int]]
    """By the demand's index. One that is said in pieces has its longest piece."""
    slot_spans: dict[str, list[tuple[int, int]]]


def fill(marked: str, words: Mapping[str, str], flipped: bool = False) -> FilledText:
    text, position = "", 0
    opened: list[tuple[int, int]] = []
    pieces: list[tuple[int, tuple[int, int]]] = []
    slot_spans: dict[str, list[tuple[int, int]]] = {}
    capitalise = marked != marked.lower() and any(word[0].isupper() for word in _TOKEN.sub("", marked).split())
    for token in _TOKEN.finditer(marked):
        text, position = text + marked[position : token.start()], token.end()
        if token["open"]:
            opened.append((int(token["open"]) - 1, len(text)))
        elif token["close"]:
            index, begins = opened.pop()
            pieces.append((index, (begins, len(text))))
        elif slot := token["slot"]:
            said = words[slot]
            if capitalise and _SENTENCE_START.search(text) and not said.startswith("x "):
                said = said[0].upper() + said[1:]
            slot_spans.setdefault(slot, []).append((len(text), len(text) + len(said)))
            text += said
        else:
            text += token["other" if flipped else "one"]
    longest_last = sorted(pieces, key=lambda piece: piece[1][1] - piece[1][0])
    return FilledText(text + marked[position:], dict(longest_last), slot_spans)


def markup_faults(marked: str, meaning: Meaning) -> list[str]:
    """What a program can see to be wrong with a wording. Whether it says the meaning takes a reader."""
    slots = {slot for demand in meaning for slot in demand.slots.values()}
    tokens = list(_TOKEN.finditer(marked))
    depths = [0]
    for token in tokens:
        depths.append(depths[-1] + bool(token["open"]) - bool(token["close"]))
    if min(depths) < 0 or depths[-1] or re.search(r"[\[{}<>|]", _TOKEN.sub("", marked)):
        return ["the brackets do not pair up, or one of [ { } < > | stands loose"]
    used = {token["slot"] for token in tokens if token["slot"]}
    numbers, wanted = {int(token["open"]) for token in tokens if token["open"]}, set(range(1, len(meaning) + 1))
    faults = [f"{{{slot}}} is {'missing' if slot in slots else 'unknown'}" for slot in sorted(used ^ slots)]
    faults += [f"[{number} is {'missing' if number in wanted else 'unknown'}" for number in sorted(numbers ^ wanted)]
    flips = [(token["one"], token["other"]) for token in tokens if token["one"] is not None]
    if len(flips) != sum("flip" in demand.flags for demand in meaning):
        faults.append("there must be one <a|b> if the meaning has one, and none otherwise")
    faults += [f"<{one}|{other}> must be one word a side" for one, other in flips if len(f"{one} {other}".split()) != 2]
    return faults + [f"a slot is a whole phrase: {found!r}" for found in _ARTICLE_BEFORE_SLOT.findall(marked)]
