"""Which places given words fit, and so the clear and the unclear ways to speak of a map's places."""

import re
from collections import defaultdict
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from random import Random

from shapely import Point, Polygon

from uav_generator.bank import BANKS
from uav_generator.naming import RADIO_WORDS, name_pool, without_accents
from uav_schemas.world import Entity, InitialState, Kind, WorldMap

WINNING_RATIO = 1.15
RANKS = ("nearest", "nearest_to", "farthest", "tallest", "northmost", "southmost", "eastmost", "westmost")
_KINDS_AS_NOUNS = (Kind.PAD, Kind.CHARGER, Kind.BUILDING, Kind.CORRIDOR)


class Form(StrEnum):
    NAME = "name"
    ALIAS = "alias"
    ID = "id"
    PARTIAL = "partial_name"
    CATEGORY = "category"
    DESCRIPTION = "description"
    PLURAL = "plural"
    VAGUE = "vague"


@dataclass(frozen=True)
class Reference:
    """A way to speak of places. For a description or a plural, `words` is the bare noun."""

    form: Form
    words: str
    ids: tuple[str, ...]
    rank: str | None = None
    anchor: "Reference | None" = None

    @property
    def clear(self) -> bool:
        return len(self.ids) == 1 or self.form is Form.PLURAL

    @property
    def open_ended(self) -> bool:
        """Whether a following "and X" could be taken as part of it."""
        return self.form is Form.DESCRIPTION or bool(re.search(" (of|on) ", self.words))


def words_of(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", without_accents(text).lower())) - {"the", "of", "on"}


def nouns_of(entity: Entity) -> list[str]:
    return [str(noun) for noun in (entity.category, entity.kind in _KINDS_AS_NOUNS and entity.kind) if noun]


class PlaceCatalogue:
    def __init__(self, world_map: WorldMap) -> None:
        self.map = world_map
        self.entities = {entity.id: entity for entity in world_map.entities}
        self.shapes = {entity.id: Polygon(entity.footprint) for entity in world_map.entities}
        self._names = [(entity, words_of(name)) for entity in world_map.entities for name in entity.names]
        self._words = {
            entity.id: words_of(" ".join([*entity.names, *nouns_of(entity)])) for entity in world_map.entities
        }
        self.groups: dict[str, tuple[str, ...]] = {}
        for entity in world_map.entities:
            for noun in nouns_of(entity):
                self.groups[noun] = (*self.groups.get(noun, ()), entity.id)

    def fits(self, text: str) -> tuple[str, ...]:
        """The places with just this name or, failing that, all whose names and category hold every word."""
        words = words_of(text)
        named = dict.fromkeys(entity.id for entity, name in self._names if name == words)
        return tuple(named or (entity_id for entity_id, known in self._words.items() if words <= known))

    @cached_property
    def blocked(self) -> frozenset[str]:
        closed = [each for each in self.entities.values() if each.kind is Kind.NO_FLY_ZONE and each.permanent]
        return frozenset(
            entity.id
            for entity in self.entities.values()
            for zone in closed
            if zone.z[0] <= entity.z[0] and self.shapes[zone.id].covers(self.shapes[entity.id])
        )

    @cached_property
    def ways(self) -> dict[str, list[Reference]]:
        """The references that fit each place alone, its name first."""
        ways = defaultdict(list)
        for reference in self._references:
            if reference.clear:
                ways[reference.ids[0]].append(reference)
        return dict(ways)

    @cached_property
    def ambiguous(self) -> list[Reference]:
        """The references that fit several places, none of them a part of another."""
        return [
            reference
            for reference in dict.fromkeys(self._references)
            if 1 < len(reference.ids) <= 8 and not any(self.entities[i].parent in reference.ids for i in reference.ids)
        ]

    @cached_property
    def _references(self) -> list[Reference]:
        stems = {stem for pool in BANKS for stem in name_pool(pool).stems}
        references = []
        for entity in self.entities.values():
            phrases = [(Form.ALIAS if index else Form.NAME, name) for index, name in enumerate(entity.names)]
            phrases.append((Form.ID, entity.id))
            phrases += [(Form.CATEGORY, f"the {noun}") for noun in nouns_of(entity)]
            stem, *rest = entity.names[0].split()
            if stem in stems and entity.kind is not Kind.FACE:
                partial = [stem, f"{stem} {rest[-1]}", *(f"the {stem} {noun}" for noun in nouns_of(entity)[:1])]
                phrases += [(Form.PARTIAL, text) for text in partial if words_of(text) != words_of(entity.names[0])]
            for form, text in phrases:
                ids = self.fits(text)
                if form is not Form.CATEGORY or ids == self.groups[text.removeprefix("the ")]:
                    references.append(Reference(form, text, ids))
        return references

    def absent(self, like: str, rng: Random) -> Reference | None:
        """Words that fit nothing here: a missing category, or the name of `like` with an unused number or letter."""
        name = self.entities[like].names[0]
        used = frozenset().union(*self._words.values())
        spare_words = [word for word in RADIO_WORDS if not {word.lower(), word[0].lower()} & used]
        if rng.random() < 0.3:
            text = "the " + rng.choice(("airport", "lighthouse", "castle", "windmill", "embassy", "observatory"))
        elif re.search(r" \d+$", name):
            number = int(name.split()[-1])
            spare = [other for other in range(max(1, number - 12), number + 13) if str(other) not in used]
            text = f"{name.rpartition(' ')[0]} {rng.choice(spare or [number + 200])}"
        elif re.search(" [A-Z]$", name):
            text = name[:-1] + rng.choice(spare_words)[0]
        else:
            return None
        return None if self.fits(text) else Reference(Form.NAME, text, ())

    def winner(self, rank: str, noun: str, start: InitialState, anchor: str | None = None) -> str | None:
        """The place that a superlative picks, if it wins by 15% both by edge and by centre."""
        ids = [i for i in self.groups.get(noun, ()) if not (rank.startswith("nearest") and i in self.blocked)]
        if len(ids) < 2 or anchor in ids or (rank == "tallest" and not self.entities[ids[0]].solid):
            return None
        origin = self.shapes[anchor] if anchor else Point(start.x, start.y)
        winners = set()
        for scores in zip(*(self._scores(rank, i, origin) for i in ids), strict=True):
            (best, winner), (second, _) = sorted(zip(scores, ids, strict=True), reverse=True)[:2]
            winners.add(winner if best >= WINNING_RATIO * second else None)
        return winners.pop() if len(winners) == 1 and not winners & self.blocked else None

    def _scores(self, rank: str, entity_id: str, origin: Point | Polygon) -> tuple[float, ...]:
        """By edge and by centre; more is better. A compass rank counts from the opposite side of the map."""
        shape = self.shapes[entity_id]
        if rank == "tallest":
            return (self.entities[entity_id].z[1],)
        if rank.endswith("most"):
            (west, south, east, north), (x, y) = shape.bounds, shape.centroid.coords[0]
            width, depth = self.map.size
            return {
                "northmost": (north, y),
                "southmost": (depth - south, depth - y),
                "eastmost": (east, x),
                "westmost": (width - west, width - x),
            }[rank]
        centre = origin.centroid
        distances = (shape.distance(origin), shape.distance(centre), shape.centroid.distance(centre))
        return distances if rank == "farthest" else tuple(1 / max(distance, 1e-3) for distance in distances)

    def resolve(self, reference: Reference, start: InitialState) -> tuple[str, ...]:
        """What a reference made for another edition of the map fits on this one."""
        if reference.form is Form.PLURAL:
            return self.groups.get(reference.words, ())
        if reference.rank is None:
            return self.fits(reference.words)
        anchors = self.resolve(reference.anchor, start) if reference.anchor else (None,)
        winner = self.winner(reference.rank, reference.words, start, anchors[0]) if len(anchors) == 1 else None
        return (winner,) if winner else ()
