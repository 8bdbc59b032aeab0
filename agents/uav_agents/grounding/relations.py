"""Choosing among places by where they are: on a street, beside or north of another, the nearest, the tallest."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal, NamedTuple

import shapely

from uav_agents.grounding import descriptions
from uav_agents.grounding.place_index import Ids, PlaceIndex, category_of
from uav_agents.grounding.positions import COMPASS, bearing_of
from uav_agents.grounding.quantities import find_quantities
from uav_agents.grounding.referent import Referent
from uav_agents.grounding.words import split_words
from uav_schemas.task_ir import Rank, Selector
from uav_schemas.world import InitialState

Superlative = Rank | Literal["largest", "smallest"]
_THAT_IS = (
    r"(?:(?:that|which)(?: is|'s|’s| are| lies| sits| stands)? )?(?:(?:located|situated|standing|lying|sitting) )?"
)
_LINK = re.compile(
    rf"(?:,? |,){_THAT_IS}(?:(?:over|down|up|out) (?=by|on|at|in|near))?(?P<just>(?:just|right|directly"
    rf"|immediately) )?(?:"
    rf"(?:to the |due )?(?P<way>{COMPASS}) (?:of|from)"
    r"|(?:within|(?:less|no more|no f[au]rther) than|at most) (?P<reach>.+?) (?:of|(?:away )?from)"
    r"|(?P<near>next door to|next to|near to|near|nearby|beside|by|close to|adjacent to|adjoining|alongside|opposite"
    r"|across from|across the (?:street|road) from|behind|in front of|outside|facing|around|off)"
    r"|(?P<at>on top of|atop|on|in|at|inside|within|along|of|belonging to|from)|(?=between )) ?(?<= )|, ",
    re.I,
)
_SIZES: dict[str, Superlative] = {
    "largest": "largest",
    "biggest": "largest",
    "longest": "largest",
    "smallest": "smallest",
}
_ORDINAL_WORDS = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_ORDINALS = {said: place for place, word in enumerate(_ORDINAL_WORDS, 2) for said in (word, f"{place}{word[-2:]}")}
_FRONTAGE_M, _AT_M, _NEAR_M = 20.0, 40.0, 300.0
_SHORTLIST = 8


class Relation(NamedTuple):
    head: str
    anchor: str
    bearing: float | None = None
    reach_m: float | None = None
    near: bool = False
    by_comma: bool = False

    @property
    def is_at(self) -> bool:
        return self.bearing is None and self.reach_m is None and not self.near


class Ranking(NamedTuple):
    head: str
    rank: Superlative
    place: int
    anchor: str


def relations_in(text: str) -> Iterator[Relation]:
    """Each way to cut the words in two at a preposition, from the left."""
    for link in _LINK.finditer(text):
        lengths = [said.value for said in find_quantities(link["reach"] or "") if said.dimension == "length"]
        if link.start() and link.end() < len(text) and bool(lengths) == bool(link["reach"]):
            bearing = bearing_of(link["way"]) if link["way"] else None
            near = bool(link["near"] or (link["way"] and link["just"]))
            yield Relation(
                text[: link.start()], text[link.end() :], bearing, next(iter(lengths), None), near, link[0] == ", "
            )


def ranking_in(text: str) -> Ranking | None:
    """The first superlative, before its noun ("the nearest pad to X") or after it ("the pad that is nearest X")."""
    words = [descriptions.respelt(word) for word in split_words(text)]
    for first, word in enumerate(words):
        cue = descriptions.cue_at(words, first)
        rank = cue.rank if cue else _SIZES.get(word.key)
        if rank is None:
            continue
        before, after = text[: word.start], text[words[cue.stop - 1 if cue else first].end :].strip(" ,-")
        ordinal = re.search(rf"\b({'|'.join(_ORDINALS)})[- ]$", before, re.I)
        place = _ORDINALS[ordinal[1].lower()] if ordinal else 1
        before = re.sub(
            rf"(?i)\b(?:whichever|whatever)\b|[ ,(]*\b{_THAT_IS}(?:is |lies |sits |stands |has )?(?:in |at |with "
            rf"|of )?(?:the )?(?:very |most )?$",
            "",
            before[: ordinal.start()] if ordinal else before,
        ).strip()
        if before.lower() not in ("", "the", "a", "your", "our", "its", "my"):
            after = re.sub(r"(?i)^(?:area|footprint|size)\b ?", "", after) if rank in _SIZES.values() else after
            anchor = re.sub(
                r"(?i)^(?:(?:one|away|off|out|of|among|them|all|any other|(?:the )?others?|the rest)\b ?)*(?:(?:to"
                r"|from)\b ?)?",
                "",
                after,
            ).rstrip(")")
            if rank not in ("nearest", "farthest") and any(relations_in(f"x {after}")) and anchor == after:
                before, anchor = f"{before} {after}", ""  # "the building that is tallest on Main Street"
            return Ranking(before, rank, place, anchor)
        parts = re.split(r"(?i),? (?:away |measured |as measured |relative )?(?:to|from) ", after, maxsplit=1)
        head, anchor = parts if len(parts) == 2 and rank in ("nearest", "farthest") else (after, "")
        return Ranking(re.sub(r"(?i)^(?:away |off |lying |(?:one )?of (?:all )?)", "", head), rank, place, anchor)
    return None


class Surroundings:
    def __init__(self, index: PlaceIndex, start: InitialState) -> None:
        self._index, self._world, self._start = index, index.world, start

    def distances(self, entity_ids: Iterable[str], shape: shapely.Geometry) -> dict[str, float]:
        """Nearest first."""
        ordered = self._index.in_map_order(entity_ids)
        polygons = self._world.polygons[[self._world.index[each] for each in ordered]]
        return dict(sorted(zip(ordered, shapely.distance(polygons, shape).tolist(), strict=True), key=lambda at: at[1]))

    def related(self, entity_ids: Ids, relation: Relation, anchor: Referent) -> Ids:
        """Those of which the relation is true. Of places that are near, one that is much nearer wins."""
        shape = anchor.shape(self._world, self._start)
        # The place that stands for an address may be the very shop that is at it.
        itself = () if anchor.doubt or (relation.is_at and re.search(r"\d", relation.anchor)) else anchor.entity_ids
        apart = self.distances(entity_ids - set(itself), shape)
        if anchor.doubt:
            # Several places may be meant, or a district that only their names speak of, so no nearness decides.
            plain = relation.bearing is None and relation.reach_m is None
            alike = len({category_of(self._world.entity(each)) for each in anchor.entity_ids}) == 1
            reach_m = _AT_M if alike and relation.is_at else _NEAR_M
            return frozenset(each for each, metres in apart.items() if plain and metres <= reach_m)
        if relation.reach_m is not None:
            return frozenset(each for each, metres in apart.items() if metres <= relation.reach_m)
        if relation.bearing is not None:
            spread = math.radians(60 if len(entity_ids) > 1 else 85)
            apart = {each: apart[each] for each in apart if self._turn(each, shape, relation.bearing) <= spread}
            if not relation.near:
                return frozenset(apart)
        elif not relation.near:
            return self._at(apart, anchor)
        least = next(iter(apart.values()), math.inf)
        return frozenset(each for each, metres in apart.items() if least <= _NEAR_M and metres <= 1.3 * least + 10)

    def are_streets(self, referent: Referent) -> bool:
        return {category_of(self._world.entity(each)) for each in referent.entity_ids} == {"street"}

    def owned(self, entity_ids: Ids, owner: Referent, *, strictly: bool) -> Ids:
        """Those that are at the owner, or at any of several; `strictly`, only its parts and what lies inside it."""
        if strictly:
            world, shape = self._world, owner.shape(self._world, self._start)
            parts = {each for each in entity_ids if world.entity(each).parent in owner.entity_ids}
            return frozenset(
                parts or (each for each in entity_ids if shapely.contains_properly(shape, world.polygon(each)))
            )
        return self.related(entity_ids - set(owner.entity_ids), Relation("", ""), owner)

    def _at(self, apart: dict[str, float], anchor: Referent) -> Ids:
        entity = self._world.entity
        if parts := {each for each in apart if entity(each).parent in anchor.entity_ids}:
            return frozenset(parts)
        apart = {each: metres for each, metres in apart.items() if entity(each).kind != "face"}
        if self.are_streets(anchor):
            names = {name for each in anchor.entity_ids for name in self._index.names[each]}
            listed = {each for name in names for each in self._index.doors.get(name, ()) if each in apart}
            found = listed | {each for each in apart if apart[each] <= _FRONTAGE_M and not entity(each).address}
        else:
            addresses = {entity(each).address for each in anchor.entity_ids} - {None}
            found = {each for each in apart if apart[each] == 0}
            found = found or {each for each in apart if entity(each).address in addresses and apart[each] <= 2 * _AT_M}
        return frozenset(found or (each for each in apart if apart[each] <= _AT_M))

    def _turn(self, entity_id: str, origin: shapely.Geometry, bearing: float) -> float:
        there, here = self._world.polygon(entity_id).centroid, origin.centroid
        return abs(math.remainder(math.atan2(there.x - here.x, there.y - here.y) - bearing, math.tau))

    def outermost(self, entity_ids: Ids, bearing: float) -> Ids:
        """The one that lies clearly farthest that way, as "the north pad" does; or all, if none does."""
        centres = {each: self._world.polygon(each).centroid for each in entity_ids}
        along = {each: at.x * math.sin(bearing) + at.y * math.cos(bearing) for each, at in centres.items()}
        first, second = sorted(along, key=along.__getitem__, reverse=True)[:2]
        clear = along[first] - along[second] >= max(10.0, 0.25 * (along[first] - min(along.values())))
        return (
            frozenset([first])
            if clear and along[first] - along[second] > 0.3 * centres[first].distance(centres[second])
            else entity_ids
        )

    def winners(self, entity_ids: Ids, ranking: Ranking, anchor: Referent) -> Ids:
        """One, several in a tie, or none. TaskIR's `select` decides, so that both mean the same."""
        left, best = entity_ids - set(anchor.entity_ids), frozenset[str]()
        ranked = 0
        # Each place in a tie takes up a rank: after two that are tallest comes the third tallest.
        while ranked < ranking.place:
            left -= best
            best = frozenset(self._best(left, ranking.rank, anchor)) if left else frozenset()
            ranked += len(best) or ranking.place
        return best

    def _best(self, entity_ids: Ids, rank: Superlative, anchor: Referent) -> list[str]:
        world = self._world
        if rank == "largest" or rank == "smallest":
            areas = {each: world.polygon(each).area * (1 if rank == "largest" else -1) for each in entity_ids}
            most = max(areas.values())
            return [each for each in areas if areas[each] >= most - 0.02 * abs(most)]
        among = list(entity_ids)
        if rank in ("nearest", "farthest"):
            apart = self.distances(entity_ids, anchor.shape(world, self._start))
            usable = reversed(apart) if rank == "farthest" else (each for each in apart if not world.is_blocked(each))
            among = list(islice(usable, _SHORTLIST))
            return [each for each in among if abs(apart[each] - apart[among[0]]) <= 1e-6]
        return world.select(Selector(rank=rank), self._start, [world.entity(each) for each in among])
