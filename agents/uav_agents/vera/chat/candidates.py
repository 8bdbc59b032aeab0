"""The places of a map that a sentence may be speaking of, as lines for a prompt."""

import math
from collections import Counter

import shapely

from uav_agents.grounding.listing import sort_of
from uav_agents.grounding.name_fits import at_address
from uav_agents.grounding.place_index import PlaceIndex
from uav_agents.grounding.relations import Surroundings
from uav_agents.grounding.vocabulary import Term, is_everyday, terms_of
from uav_nl2stl.world import World
from uav_schemas import InitialState

_SMALL_MAP = 60
_FOR_A_WORD, _FOR_A_SORT, _MOST = 6, 8, 90
_LONGEST_NOUN = 3


def candidates_for(instruction: str, world: World, start: InitialState) -> list[str]:
    """Those whose names share its rarer words, then the nearest of each sort that it speaks of."""
    index, terms = PlaceIndex.of(world), terms_of(instruction)
    spellings = [_spellings(term, index) for term in terms]
    found: list[str] = []
    for at, term in enumerate(terms):
        nearby = {key for keys in spellings[max(at - 3, 0) : at + 4] for key in keys}
        having = {each for key in spellings[at] for each in index.by_word.get(key, ())}
        having = {each for each in having if any(len("".join(name)) > 1 for name in index.names[each])}
        weak = term.is_label or term.key in index.noun_words or (is_everyday(term.key) and not term.text.istitle())
        shares = {each: _share_said(each, nearby, index) for each in index.ranked(having)}
        best = sorted(shares, key=lambda each: -shares[each])[:_FOR_A_WORD]
        found += [each for each in best if shares[each] >= (0.99 if weak else 0.5 * shares[best[0]])]
    for at in (at for at, term in enumerate(terms) if term.key.isdigit()):
        windows = (
            *(terms[at : at + size] for size in range(2, 6)),
            *(terms[max(at - size, 0) : at + 1] for size in (1, 2, 3)),
        )
        doors = (at_address(" ".join(term.text for term in window), index) for window in windows)
        found += [each for door in doors if door for each in index.in_map_order(door.entity_ids)]
    keys, here = tuple(term.key for term in terms), shapely.Point(start.x, start.y)
    for first in range(len(keys)):
        spans = (keys[first : first + length] for length in range(_LONGEST_NOUN, 0, -1))
        if noun := next((index.nouns[span] for span in spans if span in index.nouns), None):
            members = list(Surroundings(index, start).distances(index.members(noun.sort), here))
            found += members[:_FOR_A_SORT] if len(members) <= 2 * _FOR_A_SORT else []
    return list(dict.fromkeys(found))[:_MOST]


def _spellings(term: Term, index: PlaceIndex) -> list[str]:
    if index.knows(term.key) or is_everyday(term.key) or len(term.key) < 5:
        return [term.key]
    return index.respellings(term.key) or index.words_beginning(term.key[:5])[:3]


def _share_said(entity_id: str, said: set[str], index: PlaceIndex) -> float:
    """Of the likeliest of its names, with rare words counting for more."""

    def weight(keys: tuple[str, ...]) -> float:
        return sum(1 / math.log(1 + len(index.by_word[key])) for key in keys)

    return max(weight(tuple(key for key in name if key in said)) / weight(name) for name in index.names[entity_id])


def map_lines(instruction: str, world: World, start: InitialState, *, brief: bool = False) -> list[str]:
    """A small map is given whole, unless `brief`; of a large one, the candidates and a count of each sort said."""
    entities = world.map.entities
    if len(entities) <= _SMALL_MAP and not brief:
        return [_line(entity.id, instruction, world) for entity in entities]
    lines = [_line(each, instruction, world) for each in candidates_for(instruction, world, start)]
    index, keys = PlaceIndex.of(world), tuple(term.key for term in terms_of(instruction))
    spans = (keys[first : first + length] for first in range(len(keys)) for length in range(1, _LONGEST_NOUN + 1))
    said = dict.fromkeys(index.nouns[span].sort for span in spans if span in index.nouns)
    counts: dict[str, int] = {}
    for sort in said:
        members = (world.entity(each) for each in index.in_map_order(index.members(sort)))
        counts |= Counter(each.kind if each.kind is sort.kind else sort_of(each) for each in members).items()
    tally = ", ".join(f"{name} {count}" for name, count in counts.items())
    return [*lines, f"(Only likely places are listed.{f' In all the map has: {tally}.' if tally else ''})"]


def _line(entity_id: str, instruction: str, world: World) -> str:
    entity, said = world.entity(entity_id), {term.key for term in terms_of(instruction)}
    aliases = sorted(entity.names[1:], key=lambda name: -len(said & {term.key for term in terms_of(name)}))
    x, y = world.polygon(entity_id).centroid.coords[0]
    parts = (
        entity.id,
        " / ".join(" ".join(name.split())[:80] for name in (*entity.names[:1], *aliases[:1])),
        f"{entity.kind}{f', {entity.category}' if entity.category else ''}",
        entity.address,
        entity.parent and f"on {entity.parent}",
        f"x {x:.0f} y {y:.0f}",
    )
    return " | ".join(filter(None, parts))
