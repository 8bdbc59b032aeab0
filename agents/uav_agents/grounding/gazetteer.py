"""A map's names and kinds of place, indexed by word."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from uav_agents.grounding.lexicon import lexicon
from uav_agents.grounding.words import keys_of
from uav_nl2stl.world import World
from uav_schemas.world import Entity

Keys = tuple[str, ...]


class Noun(NamedTuple):
    """A word or phrase for a kind or category of place, and the entities that it covers."""

    entity_ids: frozenset[str]
    plural: bool


def plural_of(word: str) -> str:
    if word.endswith("y") and word[-2:-1] not in "aeiou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "ch", "sh", "x")) else "s")


def content(keys: Keys) -> Keys:
    """The words that tell names apart. A last word always counts: it may be the letter of "pad D"."""
    return tuple(key for place, key in enumerate(keys, 1) if key not in lexicon().links or place == len(keys))


class Gazetteer:
    def __init__(self, world: World) -> None:
        self.world = world
        self.exact: dict[Keys, set[str]] = defaultdict(set)
        self.nouns: dict[Keys, Noun] = {}
        self._own_words: dict[str, set[str]] = {}
        self._by_word: dict[str, set[str]] = defaultdict(set)
        covered: dict[Keys, set[str]] = {keys_of(noun): set() for nouns in lexicon().kinds.values() for noun in nouns}
        ids = {keys_of(entity.id): entity.id for entity in world.map.entities}
        for entity in world.map.entities:
            names = [content(keys_of(name)) for name in entity.names]
            for name in filter(None, names):
                self.exact[name].add(entity.id)
            nouns = [keys_of(noun) for noun in _nouns_for(entity)]
            for noun in nouns:
                covered.setdefault(noun, set()).add(entity.id)
            self._own_words[entity.id] = {key for keys in (*names, *nouns) for key in keys}
        for keys, entity_id in ids.items():
            if len(keys) > 1 and content(keys) not in self.exact:
                self.exact[content(keys)].add(entity_id)
        for entity in world.map.entities:
            for key in self._own_words[entity.id] | self._own_words.get(entity.parent or "", set()):
                self._by_word[key].add(entity.id)
        for noun, entity_ids in covered.items():
            if noun:
                self.nouns[noun] = Noun(frozenset(entity_ids), plural=False)
                self.nouns[(*noun[:-1], plural_of(noun[-1]))] = Noun(frozenset(entity_ids), plural=True)
        self.noun_words = {key for noun in self.nouns for key in noun}
        self._known = {*self._by_word, *self.noun_words, *(key for name in self.exact for key in name)}
        self._spellable = sorted(key for key in self._known if key.isalpha() and len(key) >= 3)

    @staticmethod
    @lru_cache(maxsize=64)
    def of(world: World) -> "Gazetteer":
        return Gazetteer(world)

    def knows(self, key: str) -> bool:
        return key in self._known

    def respellings(self, key: str) -> list[str]:
        """The map's words that `key` could be a small typo of. Numbers and single letters are never corrected."""
        if len(key) < 3 or not key.isalpha() or key in self._known:
            return []
        close = process.extract(key, self._spellable, scorer=OSA.distance, score_cutoff=1 if len(key) < 9 else 2)
        return [word for word, distance, _ in close if distance == close[0][1]]

    def covering(self, keys: Keys) -> set[str]:
        """The entities whose names and nouns, or their parent's, have all of these words. Own words win."""
        fits = set.intersection(*(self._by_word.get(key, set()) for key in keys))
        own = {entity_id for entity_id in fits if self._own_words[entity_id].issuperset(keys)}
        # "The mill" is the building, not the facade whose name has the building's in it.
        parents = {entity_id for entity_id in own if self.world.entity(entity_id).parent not in own}
        return parents or fits


def _nouns_for(entity: Entity) -> list[str]:
    category = (entity.category or "").replace("_", " ").casefold()
    return [*lexicon().kinds[entity.kind], *([category] if category else []), *lexicon().categories.get(category, [])]
