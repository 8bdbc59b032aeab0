"""The places that an instruction mentions, each with the entities of the map that fit it."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from uav_agents.grounding import descriptions
from uav_agents.grounding.gazetteer import Gazetteer
from uav_agents.grounding.lexicon import lexicon
from uav_agents.grounding.names import Phrase, find_phrases, is_identifier
from uav_agents.grounding.quantities import find_quantities
from uav_agents.grounding.words import Word, split_words
from uav_nl2stl.world import World
from uav_schemas.task_ir import Doubt, Selector, Span
from uav_schemas.world import InitialState

Number = Literal["one", "all", "any"]
_MOST_MODIFIERS = 3
_PART_LINKS = ("of", "atop", "on top of", "on the roof of", "on roof of")
_IDLE_ENDING = re.compile(
    r" (?:(?:in|on|around|across|throughout|within) (?:the |this |our |your )?"
    r"(?:town|city|map|chart|area|district|vicinity|neighbou?rhood|region|sector|here)|(?:all )?the (?:others|rest))"
    r"(?=[.,;:!?\n]|$| (?:and|or|then|is|are|by|until|for|in|to|at|with|within|before|after|twice|-|\d))",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class PlaceMention:
    span: Span
    text: str
    entity_ids: tuple[str, ...]
    number: Number = "one"
    """Whether the words mean exactly one of the entities, all of them, or any one."""
    generic_noun: str | None = None
    """Set when the words may speak of things in general: "10 m from the nearest obstacle"."""

    @property
    def doubt(self) -> Doubt | None:
        if not self.entity_ids:
            return Doubt.NO_MATCH
        return Doubt.SEVERAL_MATCHES if self.number == "one" and len(self.entity_ids) > 1 else None


@dataclass(frozen=True)
class _Found:
    first: int
    stop: int
    entity_ids: frozenset[str]
    number: Number = "one"
    generic_noun: str | None = None


def find_mentions(text: str, world: World, start: InitialState) -> list[PlaceMention]:
    """In order of appearance. Words that look like a place but fit none ("pad Z") give a mention with no entity."""
    gazetteer = Gazetteer.of(world)
    measures = [
        quantity.span
        for quantity in find_quantities(text)
        if quantity.dimension not in (None, "count") or text.startswith((" times", " laps"), quantity.span[1])
    ]
    words = [word if gazetteer.knows(word.key) else descriptions.respelt(word) for word in split_words(text)]
    words = _without_measures(words, measures, gazetteer)
    phrases = find_phrases(words, gazetteer)
    reader = _Reader(words, world, start)
    found: list[_Found] = []
    # From the right, since a description leans on the place after it.
    for place in reversed(range(len(phrases))):
        phrase, floor = phrases[place], phrases[place - 1].stop if place else 0
        if mention := reader.read(phrase, floor, found[0] if found else None):
            found = [mention, *(later for later in found if later.first >= mention.stop)]
    mentions, starts = [], [words[item.first].start for item in found]
    for item in sorted([*found, *_short_forms(words, found)], key=lambda item: item.first):
        span = (words[item.first].start, words[item.stop - 1].end)
        if (idle := _IDLE_ENDING.match(text, span[1])) and not any(span[1] < start < idle.end() for start in starts):
            span = (span[0], idle.end())
        entity_ids = tuple(sorted(item.entity_ids, key=world.index.__getitem__))
        mentions.append(PlaceMention(span, text[span[0] : span[1]], entity_ids, item.number, item.generic_noun))
    return mentions


def _without_measures(words: list[Word], measures: list[Span], gazetteer: Gazetteer) -> list[Word]:
    """The 30 of "the depot 30 s later" is no part of a name, but the 2 of "depot 2 to 50 m" is."""
    kept = []
    for place, word in enumerate(words):
        span = next(((start, end) for start, end in measures if start <= word.start < end), None)
        names_a_place = place and (words[place - 1].key, word.key) in gazetteer.exact and span == (word.start, word.end)
        kept.append(word._replace(key="<measure>") if span and not names_a_place else word)
    return kept


def _short_forms(words: list[Word], found: list[_Found]) -> list[_Found]:
    """The C of "pad C, or pad B if C is blocked"."""
    taken = {position for item in found for position in range(item.first, item.stop)}
    by_letter: dict[str, frozenset[str]] = {}
    for item in found:
        last = words[item.stop - 1].key
        if len(last) == 1 and last.isalpha():
            by_letter[last] = by_letter.get(last, frozenset()) | item.entity_ids
    return [
        _Found(position, position + 1, by_letter[word.key])
        for position, word in enumerate(words)
        if position not in taken
        and word.key in by_letter
        and (word.capitalised if word.text == "A" else is_identifier(word) or _is_subject(words, position))
    ]


def _is_subject(words: list[Word], position: int) -> bool:
    return [word.key for word in words[position + 1 : position + 2]] == ["is"] and words[position].key != "s"


class _Reader:
    """Reads the words around a phrase: its article, modifiers, superlative and anchor."""

    def __init__(self, words: list[Word], world: World, start: InitialState) -> None:
        self.words, self.world, self.start = words, world, start

    def key_before(self, position: int, floor: int) -> str:
        return self.words[position - 1].key if position > floor and not self.words[position].after_break else ""

    def word_at(self, position: int, ceiling: int) -> Word | None:
        return self.words[position] if position < ceiling and not self.words[position].after_break else None

    def read(self, phrase: Phrase, floor: int, following: _Found | None) -> _Found | None:
        ceiling = following.first if following else len(self.words)
        if following and (part := self._part_of(phrase, floor, following)):
            return part
        if phrase.noun:
            return self._kind_of_place(phrase, phrase.noun.plural, floor, ceiling, following)
        first, stop, entity_ids = phrase.first, phrase.stop, phrase.entity_ids
        after = self.word_at(stop, ceiling)
        if after and after.key in lexicon().suffixes:
            stop += 1
        elif after and self._extends_a_name(after, stop):
            stop, entity_ids = stop + 1, frozenset()  # "Riverside Mall" is not Riverside Hospital
        elif (cue := descriptions.cue_before(self.words, first, floor)) and len(entity_ids) > 1:
            return self._ranked(phrase, cue, floor, ceiling, following)
        return _Found(first - (self.key_before(first, floor) == "the"), stop, entity_ids)

    def _part_of(self, phrase: Phrase, floor: int, following: _Found) -> _Found | None:
        """One place from two, as in "the east side of the Mill" and "the Mill's east side": a part and its parent."""
        link = " ".join(word.key for word in self.words[phrase.stop : following.first])
        if any(word.after_break for word in self.words[phrase.stop : following.first + 1]):
            return None
        if link == "s":
            parts, parents = following.entity_ids, phrase.entity_ids
        elif link in _PART_LINKS or (link == "on" and phrase.noun):
            parts, parents = phrase.entity_ids, following.entity_ids
        else:
            return None
        if not any(self.world.entity(part).parent for part in parts):
            return None
        first, modifiers = self._modifiers(phrase.first, floor) if phrase.noun else (phrase.first, [])
        fits = frozenset(part for part in parts if self.world.entity(part).parent in parents)
        if any(word.key not in lexicon().harmless for word in modifiers):
            fits = frozenset()
        number: Number = "all" if link != "s" and phrase.noun and phrase.noun.plural else "one"
        return _Found(first - (self.key_before(first, floor) == "the"), following.stop, fits, number)

    def _extends_a_name(self, word: Word, position: int) -> bool:
        touching = self.words[position - 1].end == word.start
        return touching or (word.capitalised and not word.text.isupper() and word.key not in lexicon().common)

    def _kind_of_place(
        self, phrase: Phrase, plural: bool, floor: int, ceiling: int, following: _Found | None
    ) -> _Found | None:
        words, noun = self.words, self.words[phrase.stop - 1].key
        generic = noun.removesuffix("s") in lexicon().generic and phrase.stop - phrase.first == 1
        cue = descriptions.cue_before(words, phrase.first, floor)
        after = self.word_at(phrase.stop, ceiling)
        if not cue and after and not plural and (is_identifier(after) or self._extends_a_name(after, phrase.stop)):
            stop = phrase.stop + 1
            while stop < ceiling and words[stop].start == words[stop - 1].end:
                stop += 1
            return _Found(phrase.first - (self.key_before(phrase.first, floor) == "the"), stop, frozenset())
        first, modifiers = self._modifiers(phrase.first, floor)
        determiner = words[first].key if words[first].key in lexicon().determiners else ""
        if not plural and (
            cue := cue or descriptions.cue_after(words, phrase.stop, ceiling) if determiner or cue else None
        ):
            found = self._ranked(phrase, cue, floor, ceiling, following)
            return replace(found, generic_noun=noun if generic else None)
        counts = [int(word.key) for word in modifiers if word.key.isdigit()] + [2] * (determiner == "both")
        narrowed = any(
            word.key not in lexicon().harmless | {"s"} and not (plural and word.key.isdigit()) for word in modifiers
        )
        if generic and (plural or determiner != "the" or noun not in ("building", "obstacle", "tower", "closure")):
            return None
        if self._is_no_place(phrase, determiner, modifiers, plural, floor):
            return None
        number: Number = "all" if plural or determiner in ("each", "every", "all") else "one"
        number = "any" if determiner in ("any", "either") else number
        if self.key_before(first, floor) == "neither" and not determiner and len(phrase.entity_ids) == 2:
            number = "all"
        if plural and any(count != len(phrase.entity_ids) for count in counts):
            number = "one"
        while self.key_before(first, floor) in ("of", "all") and self.key_before(first - 1, floor) != "clear":
            quantifier = first - 1 - (words[first - 1].key == "of")
            if quantifier < floor or words[quantifier].key not in ("all", "each", "both", "any", "either", "1"):
                break
            first, number = quantifier, "any" if words[quantifier].key in ("any", "either", "1") else number
        stop = phrase.stop + bool(after and after.key.removesuffix("s") in lexicon().suffixes)
        return _Found(first, stop, frozenset() if narrowed else phrase.entity_ids, number, noun if generic else None)

    def _is_no_place(self, phrase: Phrase, determiner: str, modifiers: list[Word], plural: bool, floor: int) -> bool:
        """A verb or an idiom ("park at", "hold station"), or no-fly zones in general."""
        noun = self.words[phrase.stop - 1].key.removesuffix("s")
        if phrase.stop - phrase.first > 1 and self.words[phrase.first].key in ("no", "restricted"):
            return determiner != "the" or plural
        if self.words[phrase.first].key == "landing" and not plural:
            # "the landing site is pad A", "use pad A as your landing spot"
            ahead = [word.key for word in self.words[phrase.stop : phrase.stop + 1]]
            if (
                determiner != "the"
                or ahead in (["is"], ["will"])
                or self.key_before(phrase.first - 1, floor) in ("as", "is")
            ):
                return determiner not in ("any", "either")
        if determiner or plural or any(word.capitalised for word in modifiers):
            return False
        before = self.key_before(phrase.first, floor)
        return noun in ("park", "station", "wall") and (noun != "park" or before not in ("at", "over", "of", "avoid"))

    def _modifiers(self, noun_first: int, floor: int) -> tuple[int, list[Word]]:
        """Where the noun phrase starts, and the words between its determiner and its noun."""
        words = self.words
        for first in range(noun_first, max(floor, noun_first - _MOST_MODIFIERS - 1), -1):
            before = self.key_before(first, floor)
            if before in lexicon().determiners:
                return first - 1, words[first:noun_first]
            if not before or before in lexicon().prepositions or before == "<measure>":
                break
        first = noun_first
        while (before := self.key_before(first, floor)) and first > noun_first - _MOST_MODIFIERS:
            if before == "<measure>" or (before in lexicon().common and not words[first - 1].capitalised):
                break
            first -= 1
        return first, words[first:noun_first]

    def _ranked(
        self, phrase: Phrase, cue: descriptions.Cue, floor: int, ceiling: int, following: _Found | None
    ) -> _Found:
        words = self.words
        first, modifiers = self._modifiers(min(cue.first, phrase.first), floor)
        stop, anchor = max(cue.stop, phrase.stop), None
        understood = all(word.key in lexicon().harmless | {"very", "most"} for word in modifiers)
        if cue.rank in ("nearest", "farthest"):
            ahead = descriptions.skip_relative(words, stop, ceiling)
            link = {word.key for word in words[stop:ahead]}
            # In "via the nearest pad to the depot", the depot is where the flight goes next.
            onward = cue.first < phrase.first and self.key_before(first, floor) in ("via", "through", "from")
            leads_on = cue.first > phrase.first or bool(link & {"to", "from"} and not onward)
            if following and ahead == ceiling and leads_on and not words[ceiling].after_break:
                anchor, stop = following, following.stop
            elif (end := descriptions.end_of_origin(words, stop, ceiling)) > stop:
                stop = end
            elif cue.needs_anchor or (leads_on and "the" in link and self.word_at(ahead, ceiling)):
                understood, stop = False, min(ahead + 1, ceiling)
        if not understood or (anchor and len(anchor.entity_ids) != 1):
            return _Found(first, stop, phrase.entity_ids if anchor and len(phrase.entity_ids) > 1 else frozenset())
        selector = Selector(rank=cue.rank, anchor=min(anchor.entity_ids) if anchor else None)
        among = [self.world.entity(entity_id) for entity_id in phrase.entity_ids]
        return _Found(first, stop, frozenset(self.world.select(selector, self.start, among)))
