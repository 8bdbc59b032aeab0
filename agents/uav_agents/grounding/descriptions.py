"""Superlatives around a kind of place: "the tallest building", "the pad that lies closest to the hospital"."""

from dataclasses import dataclass
from functools import cache
from typing import cast

from rapidfuzz import process
from rapidfuzz.distance import OSA

from uav_agents.grounding.lexicon import lexicon
from uav_agents.grounding.words import Word
from uav_schemas.task_ir import Rank

_COMPASS = ("north", "south", "east", "west")
_BESIDE = (("next", "to"), ("beside",), ("adjacent", "to"), ("near",), ("close", "to"))
_LOOK_AHEAD = 7
_SHORTEST_RESPELT = 6
_CLAUSE_WORDS = frozenset(("and", "or", "then", "but", "if", "before", "after", "until", "within", "for", "while"))


@dataclass(frozen=True)
class Cue:
    """The words [first, stop) of a superlative."""

    rank: Rank
    first: int
    stop: int
    needs_anchor: bool = False


def respelt(word: Word) -> Word:
    """The word of a description that this one is a slip for, as "prooximity" is; otherwise the word itself."""
    if len(word.key) < _SHORTEST_RESPELT or word.key in lexicon().common or word.capitalised:
        return word
    close = process.extractOne(word.key, _cue_words(), scorer=OSA.distance, score_cutoff=1)
    # A changed letter mostly gives another word: "nearest" and "dearest".
    if close is None or (len(close[0]) == len(word.key) and sorted(close[0]) != sorted(word.key)):
        return word
    return word._replace(key=lexicon().spellings.get(close[0], close[0]))


@cache
def _cue_words() -> list[str]:
    ranking = {word for cues in lexicon().ranks.values() for cue in cues for word in cue.split()}
    compass = {direction + "ern" for direction in _COMPASS}
    return sorted(word for word in ranking | compass | lexicon().relative if len(word) >= _SHORTEST_RESPELT)


def cue_at(words: list[Word], first: int) -> Cue | None:
    keys = tuple(word.key for word in words[first : first + 6])
    matches = [
        (len(cue.split()), rank)
        for rank, cues in lexicon().ranks.items()
        for cue in cues
        if keys[: len(cue.split())] == tuple(cue.split())
    ]
    length, rank = max(matches, default=(0, None))
    if rank == "farthest" or (not rank and keys[:1] == ("most",)):
        for place in range(length or 1, len(keys)):
            direction = keys[place].removesuffix("erly")
            if direction in _COMPASS:
                return Cue(cast(Rank, direction + "most"), first, first + place + 1)
            if keys[place] not in ("to", "the", "up", "down", "out", "over", "off", "toward", "towards", "in", "on"):
                break
    if keys[:1] and keys[0] in _COMPASS and keys[1:3] in (("of", "all"), ("of", "every")):
        return Cue(cast(Rank, keys[0] + "most"), first, first + 3)
    return Cue(rank, first, first + length) if rank else None


def cue_before(words: list[Word], noun_first: int, floor: int) -> Cue | None:
    for first in range(max(floor, noun_first - 4), noun_first):
        cue = cue_at(words, first)
        if cue and cue.stop <= noun_first and not any(word.after_break for word in words[first + 1 : noun_first + 1]):
            between = {word.key for word in words[cue.stop : noun_first]}
            if between <= lexicon().harmless | {"away", "off", "lying"} or between == {"of", "the"}:
                return cue
    return None


def cue_after(words: list[Word], noun_stop: int, ceiling: int) -> Cue | None:
    for cue_words in _BESIDE:
        stop = noun_stop + len(cue_words)
        if tuple(word.key for word in words[noun_stop:stop]) == cue_words and not words[noun_stop].after_break:
            return Cue("nearest", noun_stop, stop, needs_anchor=True)
    for first in range(noun_stop, min(ceiling, noun_stop + _LOOK_AHEAD)):
        if words[first].after_break or words[first].key in _CLAUSE_WORDS:
            break
        if (cue := cue_at(words, first)) and cue.stop <= ceiling:
            # "the pad by the shortest route" ranks routes
            following = words[cue.stop].key if cue.stop < len(words) and not words[cue.stop].after_break else ""
            return None if following in ("route", "path", "time", "speed", "altitude", "possible") else cue
    return None


def skip_relative(words: list[Word], position: int, ceiling: int) -> int:
    """The position after the small words that lead from a superlative to what it counts from."""
    while position < ceiling and not words[position].after_break and words[position].key in lexicon().relative:
        position += 1
    return position


def end_of_origin(words: list[Word], position: int, ceiling: int) -> int:
    """The position after words for the start ("to your launch point"), or `position` if none follow."""
    stop = skip_relative(words, position, ceiling)
    if stop == ceiling or words[stop].after_break or words[stop].key not in lexicon().origin:
        return position
    trailing = lexicon().origin | {"point", "spot", "site", "off", "are", "now", "we", "began", "begin", "started", "s"}
    while stop < ceiling and not words[stop].after_break and words[stop].key in trailing:
        stop += 1
    return stop
