"""The stretches of an instruction that name a place or a kind of place, before any description is read."""

from dataclasses import dataclass, replace
from itertools import islice, product

from uav_agents.grounding.gazetteer import Gazetteer, Keys, Noun, content
from uav_agents.grounding.lexicon import lexicon
from uav_agents.grounding.words import Word

_LONGEST_NAME = 14
_ALSO_VERBS = ("landing", "park", "parking", "charge", "charging", "dock", "station")
_AFTER_A_VERB = (("at",), ("on",), ("atop",), ("the",))


@dataclass(frozen=True)
class Phrase:
    """The words [first, stop)."""

    first: int
    stop: int
    entity_ids: frozenset[str]
    noun: Noun | None = None
    """Set when the words give only a kind of place."""


def find_phrases(words: list[Word], gazetteer: Gazetteer) -> list[Phrase]:
    """Left to right, the longest phrase each time."""
    phrases: list[Phrase] = []
    position = 0
    while position < len(words):
        found = _identifiers_after(words, position, gazetteer) or _longest(words, position, gazetteer)
        if found and phrases and _runs_on(phrases[-1], found[0], words, gazetteer):
            found = []
        phrases += found
        position = found[-1].stop if found else position + 1
    return phrases


def _runs_on(earlier: Phrase, later: Phrase, words: list[Word], gazetteer: Gazetteer) -> bool:
    """The "Mall" of "Riverside Mall" is more of that name, not a misspelt "Mill"."""
    word = words[later.first]
    return earlier.stop == later.first == later.stop - 1 and word.capitalised and not gazetteer.knows(word.key)


def is_identifier(word: Word) -> bool:
    """A number or a letter, as in "depot 2" and "pad b"."""
    if word.key.isdigit():
        return word.text.casefold() != "one"
    return len(word.key) == 1 and word.key.isascii() and word.text not in ("a", "i", "I", "s", "d", "m", "t")


def _longest(words: list[Word], first: int, gazetteer: Gazetteer) -> list[Phrase]:
    if words[first].key in lexicon().links and not words[first].capitalised:
        return []
    stop = first
    while stop < min(len(words), first + _LONGEST_NAME) and (stop == first or not words[stop].after_break):
        key = words[stop].key
        if not (
            gazetteer.knows(key) or key in lexicon().links or key in lexicon().letters or gazetteer.respellings(key)
        ):
            break
        stop += 1
    phrases = (_phrase(words, first, end, gazetteer) for end in range(stop, first, -1))
    return list(islice(filter(None, phrases), 1))


def _phrase(words: list[Word], first: int, stop: int, gazetteer: Gazetteer) -> Phrase | None:
    stretch, before = words[first:stop], words[first - 1].key if first and not words[first].after_break else ""
    keys = tuple(word.key for word in stretch)
    if len(keys) > 1 and stretch[-1].text == "a" and keys[:-1] in gazetteer.nouns and _is_described(words, first):
        return None  # "give the nearest pad a wide berth"
    if keys[0] in _ALSO_VERBS and keys[1:2] in _AFTER_A_VERB and (keys[0] == "landing" or before != "the"):
        return None  # "make the landing at pad A", but not "the park on the hill"
    if keys in gazetteer.nouns:
        named = gazetteer.exact.get(keys, set())
        noun = gazetteer.nouns[keys]
        if len(named) != 1 or named <= noun.entity_ids:
            return Phrase(first, stop, noun.entity_ids, noun)
    everyday = all(key in lexicon().common or key.isdigit() for key in keys)
    marked = before == "the" or any(word.capitalised for word in stretch)
    if named := gazetteer.exact.get(content(keys), set()):
        plain = len(content(keys)) == 1 and everyday and not marked
        return None if plain else Phrase(first, stop, frozenset(named))
    if keys[-1] in lexicon().links and not is_identifier(stretch[-1]):
        return None
    readings = list(islice(product(*(_spellings(word, len(keys), gazetteer) for word in stretch)), 16))
    if named := {entity_id for reading in readings for entity_id in gazetteer.exact.get(content(reading), ())}:
        return Phrase(first, stop, frozenset(named))
    for reading in readings:
        if reading in gazetteer.nouns and (before in lexicon().determiners or _is_described(words, first)):
            return Phrase(first, stop, gazetteer.nouns[reading].entity_ids, gazetteer.nouns[reading])
    partial = [reading for reading in readings if _can_be_partial(stretch, reading, everyday, marked, gazetteer)]
    fits = {entity_id for reading in partial for entity_id in gazetteer.covering(content(reading))}
    return Phrase(first, stop, frozenset(fits)) if fits else None


def _spellings(word: Word, length: int, gazetteer: Gazetteer) -> list[str]:
    if gazetteer.knows(word.key) or word.key in lexicon().links:
        return [word.key]
    if word.key in lexicon().letters and length > 1:
        return [lexicon().letters[word.key]]
    mistypable = word.key not in lexicon().common and (length > 1 or len(word.key) > 3 or word.capitalised)
    return gazetteer.respellings(word.key) if mistypable or (word.capitalised and length > 1) else []


def _can_be_partial(stretch: list[Word], keys: Keys, everyday: bool, marked: bool, gazetteer: Gazetteer) -> bool:
    """Whether words that are no whole name may be taken as part of one: "Riverside", "the east face of the Mill"."""
    telling = [key for key in content(keys) if key not in gazetteer.noun_words]
    has_noun = any(keys[i:j] in gazetteer.nouns for j in range(len(keys) + 1) for i in range(j))
    if not telling or stretch[0].text == "a" or keys[0] in lexicon().prepositions or keys[-1] in lexicon().prepositions:
        return False
    if {"and", "or", "to"} & set(keys) or (keys[0].isdigit() and not marked):
        return False
    if has_noun:
        return not (keys[:1] in gazetteer.nouns and keys[1:2] in _AFTER_A_VERB and not marked)
    if all(len(key) < 3 or key.isdigit() for key in telling):
        return len(keys) > 1 and stretch[0].text.isupper()
    if keys != tuple(word.key for word in stretch):
        return stretch[0].capitalised or len(telling) > 1 or len(telling[0]) > 6
    return not everyday or all(word.capitalised for word in stretch if word.key in telling)


def _is_described(words: list[Word], first: int) -> bool:
    before = words[first - 1] if first and not words[first].after_break else None
    return before is not None and (before.key == "the" or any(before.key in cues for cues in lexicon().ranks.values()))


def _identifiers_after(words: list[Word], first: int, gazetteer: Gazetteer) -> list[Phrase]:
    """The places of "pads A and B" or "depot 1, 2 or 3", one phrase each."""
    noun = words[first].key if (words[first].key,) in gazetteer.nouns else ""
    if not noun or first + 3 > len(words) or words[first + 1].after_break:
        return []
    plural = gazetteer.nouns[noun,].plural
    noun = noun.removesuffix("s") if plural else noun
    phrases: list[Phrase] = []
    position = first + 1
    while position < len(words) and (is_identifier(words[position]) or words[position].key in "abcd"):
        keys = (noun, words[position].key)
        fits = gazetteer.exact.get(keys) or gazetteer.covering(keys)
        closes = position + 1 == len(words) or words[position + 1].after_break
        if not is_identifier(words[position]) and phrases and not (fits and (closes or words[position].key != "a")):
            break
        if not fits and not plural:
            break
        phrases.append(Phrase(position, position + 1, frozenset(fits)))
        position += 1
        if position < len(words) and words[position].key in ("and", "or", "then"):
            position += 1
        elif not (plural and closes):
            break
    return [replace(phrases[0], first=first), *phrases[1:]] if len(phrases) > 1 else []
