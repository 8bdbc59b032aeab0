"""The words for sorts of place, and the English around a name, read from sorts.toml and phrasing.toml."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Annotated, NamedTuple

from pydantic import BaseModel, BeforeValidator

from uav_agents.grounding.gazetteer import Keys, plural_of
from uav_agents.grounding.lexicon import Words, lexicon
from uav_agents.grounding.words import split_words
from uav_schemas.world import Kind

Listed = Annotated[frozenset[str], BeforeValidator(lambda text: text.split(", "))]


class Sort(BaseModel, frozen=True):
    key: str
    kind: Kind | None = None
    said: Listed = frozenset()
    mapped: Listed = frozenset()
    names: Listed = frozenset()
    among: Listed = frozenset()
    unless: Listed = frozenset()
    open_air: bool = False


class WordsAroundNames(BaseModel, frozen=True):
    descriptive: Words
    idle: Words
    appended: Words
    things: Words
    namesakes: frozenset[str]
    vague: frozenset[str]
    abbreviations: dict[str, str]
    letters: dict[str, str]


class Term(NamedTuple):
    """A word that can tell places apart."""

    key: str
    text: str

    @property
    def is_label(self) -> bool:
        """The number or letter of "depot 2" and "pad B"."""
        return self.key.isdigit() or (len(self.key) == 1 and self.key.isascii())


@cache
def phrasing() -> WordsAroundNames:
    return WordsAroundNames(**tomllib.loads((files(__package__) / "phrasing.toml").read_text("utf-8")))


@cache
def sorts() -> tuple[Sort, ...]:
    table = tomllib.loads((files(__package__) / "sorts.toml").read_text("utf-8"))
    return tuple(Sort(**{"key": key, "mapped": key, **fields}) for key, fields in table.items())


def terms_of(text: str) -> list[Term]:
    """Without articles and the links inside names, so that "Rue de la Paix" and "rue Paix" are the same."""
    words, links, short = split_words(text), lexicon().links, phrasing().abbreviations
    terms: list[Term] = []
    for place, word in enumerate(words):
        last = place == len(words) - 1
        elided = text[word.start - 1 : word.start] in ("'", "’") if word.key == "s" else False
        if elided or (word.key in links and not (last and (len(word.key) == 1 or not terms))):
            continue
        if word.key == "saint" and len(word.text) == 2 and last and place:
            terms.append(Term("street", word.text))
        elif word.key not in ("les", "and") or len(words) == 1:
            terms.append(Term(short.get(word.key, word.key), word.text))
    return terms


def name_keys(text: str) -> Keys:
    return tuple(term.key for term in terms_of(text))


def in_plural(noun: Keys) -> Keys:
    """The head takes the ending: "places of worship", "bus stops"."""
    head = 0 if noun[-1] in ("worship", "water", "justice") else len(noun) - 1
    return (*noun[:head], plural_of(noun[head]), *noun[head + 1 :])


def is_everyday(key: str) -> bool:
    words = phrasing()
    return key in lexicon().common or key in words.descriptive or key.removesuffix("s") in words.things
