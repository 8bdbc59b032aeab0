"""Which places do an instruction's words fit? Worked out again from the map, with none of the generator's code."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from rapidfuzz.distance import OSA

from uav_eval.workflows.audit.corpus import AuditedTask
from uav_nl2stl.mission.type_check import places_used
from uav_nl2stl.world import World
from uav_schemas import Entity
from uav_schemas.dataset import EntityAnnotation
from uav_schemas.task_ir import Doubt, Selector

LEAST_TYPO_LETTERS = 6
_SMALL_WORDS = frozenset({"the", "of", "on"})
_RANK_CUES = {
    "nearest": "near|clos|short|least|next",
    "farthest": "far|furth|distant|remote|long|great",
    "tallest": "tall|high|height",
    "northmost": "north",
    "southmost": "south",
    "eastmost": "east",
    "westmost": "west",
}


def references(entry: AuditedTask) -> Iterator[str]:
    """Each place of the gold has words in the instruction, and those words fit it alone."""
    annotations, doubted = entry.task.entity_annotations, {doubt.span for doubt in entry.task_ir.uncertainty}
    for number, annotation in enumerate(annotations):
        if entry.text[slice(*annotation.span)] != annotation.text:
            yield f"annotation {number} is not the text of its span"
        elif annotation.span not in doubted and not _is_borne_out(annotation, entry):
            yield f"the words of annotation {number} do not single out its places"
    said = {place for annotation in annotations if annotation.role != "ignored" for place in annotation.entity_ids}
    for field, place in places_used(entry.task_ir):
        if place not in said:
            yield f"{field} acts on a place that the instruction does not speak of"
    if not entry.task_ir.uncertainty and said - {place for _, place in places_used(entry.task_ir)}:
        yield "the gold does nothing with a place that the instruction means"


def ambiguity(entry: AuditedTask) -> Iterator[str]:
    for number, doubt in enumerate(entry.task_ir.uncertainty):
        if doubt.reason is Doubt.NO_GOAL:
            if entry.task_ir.goals:
                yield f"uncertainty {number} says that there is no goal, but there is"
        elif not doubt.text or doubt.span is None or entry.text[slice(*doubt.span)] != doubt.text:
            yield f"uncertainty {number} does not cite the instruction's words"
        elif doubt.reason in (Doubt.NO_MATCH, Doubt.SEVERAL_MATCHES):
            fitting = places_fitting(doubt.text, entry.world)
            if fitting != set(doubt.candidates):
                yield f"uncertainty {number} lists {len(doubt.candidates)} candidates, not the {len(fitting)} that fit"
            elif len(fitting) == 1 or bool(fitting) != (doubt.reason is Doubt.SEVERAL_MATCHES):
                yield f"uncertainty {number} says {doubt.reason}, but its words fit {len(fitting)}"


def places_fitting(text: str, world: World) -> set[str]:
    """The places with just this name or, failing that, all whose names, category and kind hold every word."""
    lexicon = _lexicon(world)
    known = frozenset[str]().union(*(words for _, words in lexicon.values()))
    words = frozenset(_corrected(word, known) for word in _words(text))
    named = {place for place, (names, _) in lexicon.items() if words in names}
    return named or {place for place, (_, described) in lexicon.items() if words and words <= described}


def _is_borne_out(annotation: EntityAnnotation, entry: AuditedTask) -> bool:
    meant, world = set(annotation.entity_ids), entry.world
    if not meant or not meant <= world.index.keys():
        return False
    if fitting := places_fitting(annotation.text, world):
        return fitting == meant and len(meant) == 1
    for noun in _nouns(world.entity(annotation.entity_ids[0])):
        group = [entity for entity in world.map.entities if noun in _nouns(entity)]
        if noun[:-1] not in annotation.text.lower():  # less its last letter, for "libraries"
            continue
        if meant == {entity.id for entity in group} or meant <= set(_winners(annotation.text, group, entry)):
            return len(meant) in (1, len(group))
    return False


def _winners(text: str, group: list[Entity], entry: AuditedTask) -> Iterator[str]:
    """The places that win a superlative which the words hint at, from the start or from a place that they name."""
    world, words = entry.world, _words(text)
    nouns = _words(" ".join(noun for entity in group for noun in _nouns(entity)))
    anchors = [place for place, (_, described) in _lexicon(world).items() if described & (words - nouns)]
    for rank in [rank for rank, cue in _RANK_CUES.items() if re.search(cue, text.lower())] or _RANK_CUES:
        for anchor in [None, *anchors] if rank == "nearest" else [None]:
            selector = Selector.model_validate({"rank": rank, "anchor": anchor})
            if len(winners := world.select(selector, entry.task.initial_state, group)) == 1:
                yield winners[0]


def _nouns(entity: Entity) -> list[str]:
    return [noun for noun in (entity.category, entity.kind.value) if noun]


@lru_cache(maxsize=256)
def _lexicon(world: World) -> dict[str, tuple[set[frozenset[str]], frozenset[str]]]:
    """For each place, the words of each of its names, and every word that describes it."""
    return {
        entity.id: (set(map(_words, (entity.id, *entity.names))), _words(" ".join([*entity.names, *_nouns(entity)])))
        for entity in world.map.entities
    }


def _words(text: str) -> frozenset[str]:
    letters = "".join(letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter))
    return frozenset(re.findall(r"[^\W_]+", letters.casefold())) - _SMALL_WORDS


def _corrected(word: str, known: frozenset[str]) -> str:
    """The one known word that is a slip of the finger away. A number is never corrected, and a plural is no slip."""
    if word in known or len(word) < LEAST_TYPO_LETTERS or not word.isalpha() or word.removesuffix("s") in known:
        return word
    close = [other for other in known if OSA.distance(word, other, score_cutoff=1) == 1]
    return close[0] if len(close) == 1 else word
