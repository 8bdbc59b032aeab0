"""The places that fit words with no relation in them: a name, part of one, a sort of place, or an address."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise, product

from rapidfuzz import fuzz, process

from uav_agents.grounding.gazetteer import Keys
from uav_agents.grounding.lexicon import lexicon
from uav_agents.grounding.place_index import Ids, PlaceIndex, category_of, squashed
from uav_agents.grounding.remarks import is_mere_description
from uav_agents.grounding.vocabulary import Term, is_everyday, name_keys, phrasing, sorts, terms_of
from uav_schemas.world import Kind

_FOREIGN_ARTICLE = r"(?i)l[ae]s? |l['’]"
_LONGEST_NOUN = 3
_MOST_SPELLINGS = 12
_NUMBER = r"(?:n[or°º]\.? ?|number |#)?(?P<number>\d+(?:[-–]\d+)?(?: ?[a-z]\b| ?bis\b)?)"
_ADDRESSES = (rf"{_NUMBER},? (?:on )?(?P<street>\D.*)", rf"(?P<street>.*?\D),? {_NUMBER}")


@dataclass(frozen=True)
class Fit:
    entity_ids: Ids
    named: bool = True
    """The words hold a name, and not only a sort of place."""
    plural: bool = False
    unchecked: tuple[str, ...] = ()
    """Words that describe, and that the map cannot confirm."""
    loose: bool = False
    """Found by nearness or by a district's name: enough to pick one place out, but not to bound a group."""
    measured: bool = False
    """Found by a distance, so the words do not point back to a place that was said before."""


def whole_name(text: str, index: PlaceIndex) -> Fit | None:
    """Words that are an id, or a name and not also a word for a sort of place."""
    if text in index.world.index and not text.isalpha():
        return Fit(frozenset([text]))
    terms = terms_of(text)
    keys = tuple(term.key for term in terms)
    found = index.by_spelling.get(squashed(text))
    if not keys or (keys in index.nouns and not (found and re.match(_FOREIGN_ARTICLE, text))):
        return None
    found = found or index.by_name.get(keys)
    if not found:
        written = re.sub(r"^the ", "", text, flags=re.I).replace(" ", "_")
        spellings = (written, written.lower(), written[:-1].lower() + written[-1:].upper())
        return next((Fit(frozenset([each])) for each in spellings if each in index.world.index), None)
    if len(terms) == 1 and _is_a_thing(terms[0]):
        found = {each for each in found if index.world.entity(each).kind is not Kind.POINT}
    return Fit(frozenset(found)) if found else None


def fits_of(text: str, index: PlaceIndex) -> Iterator[Fit]:
    """The closest fit first. A later one serves where the rest of the phrase rules out the earlier."""
    if whole := whole_name(text, index):
        yield whole
        if name_keys(text) in index.nouns:
            return  # "La Piazza" is not any square
    terms = terms_of(text)
    if terms and not whole and (door := at_address(text, index)):
        yield door
    if len(terms) == 1 and re.match(_FOREIGN_ARTICLE, text):
        # "Le Royal" is a whole name, and no part of "Royal Embassy".
        yield from (fit for fit in _respelt(terms, index) if fit.named)
        return
    for kept, unchecked in _with_words_set_aside(terms):
        for fit in _as_spelt(kept, index):
            yield replace(fit, unchecked=unchecked)
    for kept, unchecked in _with_words_set_aside(terms):
        for fit in _respelt(kept, index):
            yield replace(fit, unchecked=unchecked)
    # "The Ateneum art museum": between a name and its sort, a rare word in lower case only describes.
    compound = (
        len(terms) == len(text.split()) - text.lower().startswith("the ") and (terms[-1].key,) in index.nouns
        if terms
        else False
    )
    extra = [term for term in terms[1:-1] if compound and term.text.islower() and _may_describe(term, index)]
    kept = [term for term in terms if term not in extra]
    if 1 <= len(extra) <= 2 and any(term.text.istitle() and term.key not in index.noun_words for term in kept):
        yield from (replace(fit, unchecked=tuple(term.text for term in extra)) for fit in islice(_fits(kept, index), 1))


def _may_describe(term: Term, index: PlaceIndex) -> bool:
    if (noun := index.nouns.get((term.key,))) and noun.sort in sorts():
        return False
    return len(term.key) > 2 and term.key not in lexicon().common and is_mere_description(term.text)


def _is_a_thing(term: Term) -> bool:
    return is_everyday(term.key) and not term.text[0].isupper()


def _with_words_set_aside(terms: list[Term]) -> Iterator[tuple[list[Term], tuple[str, ...]]]:
    """All the words, then fewer. A capital makes a word part of a name: "New Bridge" is not any bridge."""
    words, seen = phrasing(), set()
    lively = [term for term in terms if term.key not in words.idle or term.text.istitle()]
    plain = [term for term in lively if term.key not in words.descriptive or term.text.istitle()]
    described = tuple(term.text for term in lively if term not in plain)
    for kept, unchecked in ((terms, ()), (lively, ()), (plain, described)):
        shorter = kept[:-1] if len(kept) > 1 and kept[-1].key.removesuffix("s") + "s" in _appended() else []
        if shorter and kept[-1].key.endswith("s") and kept[-1].key not in words.appended:
            shorter[-1] = shorter[-1]._replace(key=shorter[-1].key + "s")  # "school areas" are the schools
        for each in (kept, shorter):
            if each and tuple(each) not in seen:
                seen.add(tuple(each))
                yield each, unchecked


def _appended() -> set[str]:
    return {word.removesuffix("s") + "s" for word in phrasing().appended}


def _as_spelt(terms: list[Term], index: PlaceIndex) -> Iterator[Fit]:
    yield from _fits(terms, index)
    radio = [term._replace(key=phrasing().letters.get(term.key, term.key)) for term in terms]
    if radio != terms:
        yield from _fits(radio, index)


def _respelt(terms: list[Term], index: PlaceIndex) -> Iterator[Fit]:
    """Every spelling's fit at once, so that a slip that could be for two places is a question."""
    options = [_spellings(term, terms, index) for term in terms]
    spellings = (list(each) for each in islice(product(*options), _MOST_SPELLINGS))
    found = [fit for each in spellings if each != terms for fit in islice(_fits(each, index), 1)]
    if found:
        found = [fit for fit in found if not fit.named] or found
        best = [fit for fit in found if not fit.plural] or found
        yield replace(best[0], entity_ids=frozenset().union(*(fit.entity_ids for fit in best)))


def _spellings(term: Term, terms: list[Term], index: PlaceIndex) -> list[Term]:
    """The less else there is to go by, the smaller the slip must be: "Lido" is not "Lidl"."""
    others = [other for other in terms if other != term]
    supported = any(other.key in index.by_word and other.key not in index.noun_words for other in others)
    close = [] if is_everyday(term.key) and not term.text.istitle() else index.respellings(term.key)
    if index.knows(term.key) or is_everyday(term.key):
        # "Princess" for "Princesse", and "princes" for "Prince's".
        close = [key for key in close if (supported and len(term.key) >= 6) or (others and f"{key}s" == term.key)]
    elif not supported and len(term.key) < (5 if others else 6):
        close = [key for key in close if len(key) != len(term.key) or sorted(key) == sorted(term.key)]
    if not others and len(term.key) < 8:  # "Chanel" is no chapel
        close = [
            key
            for key in close
            if ((key,) in index.nouns and term.text.islower())
            or ((key,) in index.by_name and (key,) not in index.nouns)
        ]
    return [term, *(term._replace(key=key) for key in close)]


def _fits(terms: list[Term], index: PlaceIndex) -> Iterator[Fit]:
    keys = tuple(term.key for term in terms)
    named = frozenset(index.by_name.get(keys, ()))
    if noun := index.nouns.get(keys):
        members = index.members(noun.sort)
        # A supermarket called "Casino" is not what "the casino" means; a zone called "the prison" is.
        members |= {each for each in named if not members or not category_of(index.world.entity(each))}
        yield from [Fit(members, named=False, plural=noun.plural)] if members else []
        yield from [Fit(named)] if named - members else []
        return
    thing = len(terms) == 1 and _is_a_thing(terms[0])
    if named and not thing:
        yield Fit(named)
    partly, plural = _covering(keys, index)
    if len(terms) == 1 and is_everyday(keys[0]):
        partly = {each for each in partly if _is_headed_by(each, keys[0], index)}
    elif len(terms) == 1 and terms[0].is_label:
        partly = set()
    bare = tuple(key for key in keys if key not in index.noun_words)
    if reordered := {each for each in partly - named if sorted(keys) in map(sorted, index.names[each])}:
        reordered |= partly & index.by_name.get(bare, set())
        yield Fit(frozenset(reordered))
    yield from (Fit(tier, plural=plural) for tier in _by_standing(partly - named, keys, index) if tier)


def _is_headed_by(entity_id: str, key: str, index: PlaceIndex) -> bool:
    entity = index.world.entity(entity_id)
    uncategorised = entity.kind is not Kind.POINT and category_of(entity) in phrasing().vague
    return uncategorised and any(name[-1] == key for name in index.names[entity_id])


def _covering(keys: Keys, index: PlaceIndex) -> tuple[set[str], bool]:
    """The places of which every word is true, as a word of a name or as its sort; and whether a plural was said."""
    reached: list[set[str] | None] = [None, *(set() for _ in keys)]
    plural = False
    for first in range(len(keys)):
        before = reached[first]
        if before is not None and not before:
            continue
        steps = [(first + 1, _with_word(keys, first, index))]
        for stop in range(first + 1, min(first + _LONGEST_NOUN, len(keys)) + 1):
            if noun := index.nouns.get(keys[first:stop]):
                steps.append((stop, set(index.called(noun.sort))))
                plural |= noun.plural and stop == len(keys)
        for stop, fitting in steps:
            reached[stop] = (reached[stop] or set()) | (fitting if before is None else fitting & before)
    found = reached[-1] or set()
    # "Maple Gardens" is one place.
    return found, plural and not found & index.by_word.get(keys[-1], set())


def _with_word(keys: Keys, at: int, index: PlaceIndex) -> set[str]:
    having = index.by_word.get(keys[at], set())
    if not Term(keys[at], "").is_label:
        return having
    # The 9 of "roof pad on Building 9" is the building's, so that is not "pad 9".
    return {
        each
        for each in having
        for name in index.names[each]
        if (at and (keys[at - 1], keys[at]) in pairwise(name))
        or (at + 1 < len(keys) and (keys[at], keys[at + 1]) in pairwise(name))
        or (name[-1] == keys[at] and (name[:-1] in index.nouns or len("".join(name[:-1])) <= 1))
    }


def _by_standing(entity_ids: set[str], keys: Keys, index: PlaceIndex) -> tuple[Ids, Ids]:
    """Places in their own right, then the streets and parts that are named after them."""
    spans = (keys[first:stop] for stop in range(len(keys) + 1) for first in range(stop))
    said = [index.members(noun.sort) for span in spans if (noun := index.nouns.get(span))]
    ending = next((index.nouns[keys[first:]] for first in range(len(keys)) if keys[first:] in index.nouns), None)
    proper, derived = set[str](), set[str]()
    for each in entity_ids:
        entity = index.world.entity(each)
        category = category_of(entity)
        if any(each in members for members in said):
            (derived if entity.parent in entity_ids and not ending else proper).add(each)
        elif category in phrasing().namesakes or (category == "street" and ending):
            continue
        else:
            (derived if category == "street" or entity.parent else proper).add(each)
    # "The Maple school" is a school, and not the cafe called Maple School.
    if ending and (of_the_sort := proper & index.called(ending.sort)):
        proper = set(of_the_sort)
    # One word that stops and streets are named after is a district's, and one that only a street has is too little.
    if len(keys) == 1 and len(entity_ids - proper) > 2 and proper:
        proper = {each for each in entity_ids if not index.world.entity(each).parent}
    return frozenset(proper), frozenset(derived if len(keys) > 1 else ())


def street_names(text: str, index: PlaceIndex) -> set[Keys]:
    """The names under which addresses may give the street that the words mean."""
    keys = name_keys(text)
    if keys in index.doors:
        return {keys}
    for fit in fits_of(text, index) if not any(key.isdigit() for key in keys[:1] + keys[-1:]) else ():
        streets = [each for each in fit.entity_ids if category_of(index.world.entity(each)) == "street"]
        if streets and fit.named and len({index.names[each][0] for each in streets}) == 1:
            return {name for each in streets for name in index.names[each]}
    return set()


def at_address(text: str, index: PlaceIndex) -> Fit | None:
    for match in filter(None, (re.fullmatch(pattern, text, re.I) for pattern in _ADDRESSES if index.doors)):
        doors = [door for name in street_names(match["street"], index) for door in index.doors.get(name, {}).items()]
        said = squashed(match["number"])
        here = [each for each, number in doors if said in map(squashed, number.split(";"))]
        here = here or [each for each, number in doors if _takes_in(number, said)]
        entities = [index.world.entity(each) for each in index.in_map_order(here)]
        buildings = [entity for entity in entities if entity.kind is Kind.BUILDING]
        doorsteps = [entity for entity in entities if entity.category == "address"]
        if chosen := buildings or doorsteps[:1] or entities[:1]:
            return Fit(frozenset(entity.id for entity in chosen))
    return None


def _takes_in(written: str, number: str) -> bool:
    """Whether "14-20" or "16 A" is at number 16."""
    ends = [int(each) for each in re.findall(r"\d{1,9}", written)]
    if not ends or not number.isdecimal() or len(number) > 9:
        return False
    return int(number) in (range(ends[0], ends[-1] + 1, 2) if re.search("[-–]", written) else ends) or (
        int(number) == ends[-1]
    )


def likeliest(text: str, index: PlaceIndex, most: int = 5) -> tuple[str, ...]:
    """What to offer for words that fit nothing: like names, or else the few places of the sort that was said."""
    keys = name_keys(text)
    telling = [key for key in keys if key not in index.noun_words and len(key) > 2 and not is_everyday(key)]
    near = {each for key in telling for word in (key, *index.respellings(key)) for each in index.by_word.get(word, ())}
    near = near or {each for key in telling if len(key) > 4 for each in index.beginning(key[:5])}
    spans = (keys[first : first + length] for length in (2, 1) for first in range(len(keys)))
    noun = next((index.nouns[span] for span in spans if span in index.nouns), None)
    of_the_sort = index.members(noun.sort) if noun else frozenset()
    pool = (near & of_the_sort) or near | (of_the_sort if len(of_the_sort) <= 3 * most else frozenset())
    pool = pool or {each for key in keys if len(key) > 2 and not noun for each in index.by_word.get(key, ())}
    names = {(each, name): " ".join(name) for each in index.in_map_order(pool) for name in index.names[each] or [()]}
    scored = process.extract(" ".join(keys), names, scorer=fuzz.token_set_ratio, limit=None)
    return tuple(islice(dict.fromkeys(each for _, _, (each, _) in scored), most))
