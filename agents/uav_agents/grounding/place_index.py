"""A map's places by name, word, sort and address. Built once for each map."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from uav_agents.grounding.gazetteer import Keys
from uav_agents.grounding.vocabulary import Sort, in_plural, name_keys, phrasing, sorts
from uav_agents.grounding.words import fold
from uav_nl2stl.world import World
from uav_schemas.world import Entity, Kind

Ids = frozenset[str]
_ADDRESS = re.compile(r"(\d\S*(?: [A-Za-z]\b)?) (.+)")
_SHORTEST_STEM = 4


class SortWord(NamedTuple):
    sort: Sort
    plural: bool


def category_of(entity: Entity) -> str:
    return (entity.category or "").replace("_", " ").casefold()


def squashed(text: str) -> str:
    """Letters and digits alone, so that "McDonalds" is "McDonald's" and "Montecarlo" is "Monte-Carlo"."""
    return re.sub(
        r"[\W_]+", "", re.sub(r"^the\b|(?<=\d)\W+(?=\d)", lambda at: "" if at[0] == "the" else "to", fold(text))
    )


class PlaceIndex:
    def __init__(self, world: World) -> None:
        self.world = world
        self.names: dict[str, list[Keys]] = {}
        self.by_name: dict[Keys, set[str]] = defaultdict(set)
        self.by_spelling: dict[str, set[str]] = defaultdict(set)
        self.by_word: dict[str, set[str]] = defaultdict(set)
        self.doors: dict[Keys, dict[str, str]] = defaultdict(dict)
        """For each street, the house number of each entity on it; empty if it has none."""
        self._by_category: dict[str, set[str]] = defaultdict(set)
        self._by_kind: dict[Kind, set[str]] = defaultdict(set)
        self._endings = tuple({word for sort in sorts() for word in sort.names if len(word) >= _SHORTEST_STEM})
        self._members: dict[Sort, Ids] = {}
        keys_of = lru_cache(maxsize=None)(name_keys)
        for entity in world.map.entities:
            self._by_category[category_of(entity)].add(entity.id)
            self._by_kind[entity.kind].add(entity.id)
            self.names[entity.id] = [keys for name in entity.names if (keys := keys_of(name))]
            self._add_names(entity)
            if entity.address:
                door = _ADDRESS.fullmatch(entity.address)
                self.doors[keys_of(door[2] if door else entity.address)][entity.id] = door[1] if door else ""
        self.nouns = self._nouns()
        self.noun_words = {key for noun in self.nouns for key in noun}
        self._spellable = sorted(key for key in {*self.by_word, *self.noun_words} if key.isalpha() and len(key) > 2)

    @staticmethod
    @lru_cache(maxsize=16)
    def of(world: World) -> "PlaceIndex":
        return PlaceIndex(world)

    def _add_names(self, entity: Entity) -> None:
        for name in entity.names:
            self.by_spelling[squashed(name)].add(entity.id)
        for keys in self.names[entity.id]:
            self.by_name[keys].add(entity.id)
            for key in keys:
                for word in (key, *self._compounded(key)):
                    self.by_word[word].add(entity.id)

    def _compounded(self, key: str) -> tuple[str, ...]:
        """The stem and the sort in a word such as "Esplanadinpuisto" or "Hauptbahnhof"."""
        if not key.endswith(self._endings):
            return ()
        ending = max((each for each in self._endings if key.endswith(each)), key=len)
        stem = key.removesuffix(ending)
        return (stem, stem[:-1] if stem[-1] in "ns" else stem, ending) if len(stem) >= _SHORTEST_STEM else ()

    def _nouns(self) -> dict[Keys, SortWord]:
        singular: dict[Keys, Sort] = {}
        for category in filter(None, self._by_category):
            sort = Sort.model_validate({"key": category, "mapped": category})
            if keys := name_keys(category):
                stems = (keys, (*keys[:-1], keys[-1].removesuffix("s")))
                singular |= {(*stem, shop): sort for stem in stems for shop in ("shop", "store")} | {keys: sort}
        for sort in sorts():
            # A map's own category keeps its word: where there are "ponds", "the pond" is not a lake.
            said = (name_keys(word) for word in sort.said if word not in self._by_category or word in sort.mapped)
            singular |= dict.fromkeys((*said, name_keys(sort.key)), sort)
        plurals = {in_plural(noun): SortWord(sort, True) for noun, sort in singular.items()}
        nouns = {noun: SortWord(sort, False) for noun, sort in singular.items()}
        return nouns | plurals | {noun: nouns[noun] for noun in (("doctors",), ("works",))}

    def members(self, sort: Sort) -> Ids:
        """What the sort's word means when it stands alone. Names count only where no category is of the sort."""
        if sort not in self._members:
            found = self._of_categories({sort.key, *sort.mapped, *sort.said})
            found |= self._by_kind[sort.kind] if sort.kind else set()
            found |= self._showing(sort) & self._of_categories(sort.among)
            found -= self._with_any(sort.unless)
            found = found or {each for each in self._showing(sort) if self._is_named_as(each, sort)}
            self._members[sort] = frozenset(found)
        return self._members[sort]

    def called(self, sort: Sort) -> Ids:
        """What may be called by the sort's word beside a name, as in "Saint Charles church"."""
        also = self._by_kind[Kind.BUILDING] if sort.key == "tower" else set()
        return self.members(sort) | also | {each for each in self._showing(sort) if self._is_named_as(each, sort)}

    def _of_categories(self, categories: Iterable[str]) -> set[str]:
        return {each for category in categories for each in self._by_category.get(category, ())}

    def _with_any(self, words: Iterable[str]) -> set[str]:
        return {each for word in words for each in self.by_word.get(word, ())}

    def _showing(self, sort: Sort) -> set[str]:
        spoken = (name_keys(word) for word in (sort.key, *sort.said))
        whole = [set.intersection(*(self.by_word.get(key, set()) for key in keys)) for keys in spoken]
        return self._with_any(sort.names).union(*whole)

    def _is_named_as(self, entity_id: str, sort: Sort) -> bool:
        """The sort's word heads the name: "Old Mill School" and "École du Parc" are schools, and no mill or park."""
        entity = self.world.entity(entity_id)
        if category_of(entity) not in phrasing().vague or (sort.open_air and entity.kind is Kind.BUILDING):
            return False
        nouns = [name_keys(word) for word in (sort.key, *sort.said)]
        for name in entity.names:
            head = tuple(
                key for key in name_keys(re.split(" (?:of|on|at) ", name)[0]) if len(key) > 1 and key.isalpha()
            )
            if head and (head[0] in sort.names or head[-1].endswith(tuple(sort.names))):
                return True
            if any(
                noun == head[-len(noun) :] or (noun == head[:1] and noun[0] in ("hotel", "river")) for noun in nouns
            ):
                return True
        return False

    def is_the_town(self, words: str) -> bool:
        """Whether the words are the map's own name, which many of its places share."""
        keys = name_keys(words)
        return (
            bool(keys)
            and keys == name_keys(self.world.map.map_id)[: len(keys)]
            and len(self.by_word.get(keys[0], ())) > 5
        )

    def knows(self, key: str) -> bool:
        return key in self.by_word or key in self.noun_words

    def respellings(self, key: str) -> list[str]:
        """The nearest other words that `key` could be a small slip for. Numbers and letters are never corrected."""
        if len(key) < 3 or not key.isalpha():
            return []
        most = 1 if len(key) < 9 else 2
        close = process.extract(key, self._spellable, scorer=OSA.distance, score_cutoff=most, limit=6)
        distances = {word: distance for word, distance, _ in close if word != key}
        return [word for word, distance in distances.items() if distance == min(distances.values())]

    def words_beginning(self, letters: str) -> list[str]:
        return [word for word in self._spellable if word.startswith(letters)]

    def beginning(self, letters: str) -> set[str]:
        return self._with_any(self.words_beginning(letters))

    def ranked(self, entity_ids: Iterable[str]) -> tuple[str, ...]:
        """The better known first: those with names in more languages, then in the map's order."""
        return tuple(
            sorted(entity_ids, key=lambda each: (-min(len(self.names[each]), 12) // 3, self.world.index[each]))
        )

    def in_map_order(self, entity_ids: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(entity_ids, key=self.world.index.__getitem__))
