"""Is what the data calls unseen really absent from train? Each claim is checked against the tasks that train holds."""

import re
from collections.abc import Iterator
from functools import cached_property

from uav_eval.workflows.audit.corpus import AuditedTask, Corpus, Problem, Split
from uav_generator.bank import BANKS, load_bank, plain_words
from uav_generator.holdouts import HELD_OUT_PAIRS
from uav_generator.naming import name_pool
from uav_nl2stl.world import World
from uav_schemas import InputError, Kind
from uav_schemas.task_ir import Action

LONG_HORIZON_PLACES = 5
LEAST_UNSEEN_NAMES = 0.3
LEAST_TASKS = 150
"""A smaller split need not reach a share."""
MOST_SHARED_BUILDINGS = 0.2
_OF_EVERY_TASK = ("unseen_layout", "unseen_wording")
_HELD_OUT = (*_OF_EVERY_TASK, "unseen_names", "unseen_combination", "long_horizon")


class Seen:
    """What a method can learn from train."""

    def __init__(self, train: Split) -> None:
        self._train = train

    @cached_property
    def wordings(self) -> set[str]:
        return set().union(*map(_wordings, self._train.entries))

    @cached_property
    def names(self) -> set[str]:
        entities = (entity for world in self._train.worlds.values() for entity in world.map.entities)
        return {_pattern(name) for entity in entities for name in entity.names}

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        return set().union(*map(_held_out_pairs, self._train.entries))


def separation(split: Split, corpus: Corpus) -> Iterator[Problem]:
    """No layout and no instruction is in two splits."""
    layouts = {_layout(world): map_id for map_id, world in split.worlds.items()}
    for other in (other for other in corpus.splits.values() if other is not split):
        theirs = set(map(_layout, other.worlds.values()))
        for layout, map_id in layouts.items():
            if any(len(layout & their) > MOST_SHARED_BUILDINGS * len(layout) for their in theirs):
                yield map_id, f"shares its layout with a map of {other.name}"
        said = {entry.text.casefold() for entry in other.entries}
        for entry in split.entries:
            if entry.text.casefold() in said:
                yield entry.id, f"its instruction is also in {other.name}"


def claims(entry: AuditedTask, split: Split, seen: Seen) -> Iterator[str]:
    tags = set(entry.task.tags)
    places = sum(len(goal.targets) if goal.action is Action.PATROL else 1 for goal in entry.task_ir.goals)
    if ("long_horizon" in tags) != (places >= LONG_HORIZON_PLACES):
        yield f"has {places} places to visit, which its tags do not agree with"
    if split.name == "train":
        yield from (f"is in train, but tagged {tag}" for tag in _HELD_OUT if tag in tags)
        return
    yield from (f"lacks the tag {tag}" for tag in _OF_EVERY_TASK if tag not in tags)
    if shared := _wordings(entry) & seen.wordings:
        yield f"{len(shared)} of its wordings are also used in train"
    if "unseen_names" in tags and not any(_is_new(name, seen) for name in _names(entry)):
        yield "is tagged unseen_names, but train has names like all of its own"
    if "unseen_combination" in tags and not _held_out_pairs(entry) - seen.pairs:
        yield "is tagged unseen_combination, but has no held-out pair of clauses that train lacks"


def shares(split: Split) -> Iterator[Problem]:
    share = sum("unseen_names" in entry.task.tags for entry in split.entries) / max(len(split.entries), 1)
    if split.name == "test" and len(split.entries) >= LEAST_TASKS and share < LEAST_UNSEEN_NAMES:
        yield split.name, f"{share:.0%} of its tasks have unseen names, not the {LEAST_UNSEEN_NAMES:.0%} promised"


def _layout(world: World) -> frozenset[object]:
    """The buildings' footprints or, on a map with none, all footprints."""
    buildings = [entity for entity in world.map.entities if entity.kind is Kind.BUILDING]
    return frozenset(frozenset(entity.footprint) for entity in buildings or world.map.entities)


def _wordings(entry: AuditedTask) -> set[str]:
    bank, _, listed = entry.row.paraphrase_id.partition(":")
    try:
        if bank not in BANKS:
            raise KeyError(bank)
        return {plain_words(load_bank(bank).wording(name)) for name in listed.split(",") if name}
    except (LookupError, ValueError):
        raise InputError("its paraphrase_id names a wording that the phrase banks lack") from None


def _held_out_pairs(entry: AuditedTask) -> set[tuple[str, str]]:
    features = set(entry.row.template_id.rpartition(":")[2].split("+"))
    return {pair for pair in HELD_OUT_PAIRS if features.issuperset(pair)}


def _names(entry: AuditedTask) -> list[str]:
    places = [place for annotation in entry.task.entity_annotations for place in annotation.entity_ids]
    return [name for place in places for name in entry.world.entity(place).names[:1]]


def _is_new(name: str, seen: Seen) -> bool:
    return _pattern(name) not in seen.names and not name_pool("train").could_write(name)


def _pattern(name: str) -> str:
    """Another number or letter does not make a name new."""
    return re.sub(r"\d+|\b[A-Z]\b", "#", name).casefold()
