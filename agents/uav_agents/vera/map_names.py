"""Where an instruction spells out a name of the map, letter for letter. Finding what a phrase means is grounding."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise

from uav_agents.grounding import find_quantities
from uav_agents.grounding.words import fold
from uav_nl2stl.world import World
from uav_schemas.task_ir import Span

_WORD = re.compile(r"[^\W_]+")
_INSIDE_A_NAME = re.compile(r"[ _'’&./-]{1,3}")
_MOST_WORDS = 12
_SMALL_WORDS = frozenset(("the", "and", "then", "please", "you", "your", "also", "that", "this", "but", "now", "well"))


@cache
def mission_words() -> frozenset[str]:
    """The words that clauses are made of in the training wordings, apart from places and amounts."""
    return frozenset((files(__package__) / "mission_words.txt").read_text("utf-8").split())


def spelt_names(instruction: str, world: World, is_english: Callable[[str], bool] = bool) -> list[Span]:
    """Left to right, the longest each time. A shop called "Stop" or "Take Off" is not found in an order to do so.

    One word in lower case counts only if it is no English, as far as `is_english` can tell.
    """
    names, words = _names(world), list(_WORD.finditer(instruction))
    keys = [fold(word[0]) for word in words]
    measures = {said.span[0] for said in find_quantities(instruction) if said.dimension not in (None, "count")}
    spans: list[Span] = []
    first = 0
    while first < len(words):
        stops = range(min(first + _MOST_WORDS, len(words)), first, -1)
        stop = next((stop for stop in stops if tuple(keys[first:stop]) in names), first)
        found = words[first:stop]
        gaps = (instruction[a.end() : b.start()] for a, b in pairwise(found))
        whole = found and all(map(_INSIDE_A_NAME.fullmatch, gaps)) and found[-1].start() not in measures
        if whole and _stands_out([word[0] for word in found], instruction.isupper(), is_english):
            spans.append((found[0].start(), found[-1].end()))
            first = stop
        else:
            first += 1
    return spans


def _stands_out(words: list[str], shouted: bool, is_english: Callable[[str], bool]) -> bool:
    rare = any(fold(word) not in mission_words() for word in words)
    if len(words) == 1:
        return rare and len(words[0]) > 2 and (words[0].istitle() or not is_english(fold(words[0])))
    labelled = words[-1].isdigit() or (len(words[-1]) == 1 and words[-1] not in "ai")
    return rare or labelled or (words[-1][0].isupper() and not shouted)


@lru_cache(maxsize=8)
def _names(world: World) -> frozenset[tuple[str, ...]]:
    spelt = (_WORD.findall(fold(name)) for entity in world.map.entities for name in (entity.id, *entity.names))
    return frozenset(tuple(keys[keys[:1] == ["the"] :]) for keys in spelt)


def content_words(instruction: str, span: Span) -> list[tuple[str, Span]]:
    """Folded, each with where it stands. Numbers and the small words of any sentence are left out."""
    words = ((fold(word[0]), word.span()) for word in _WORD.finditer(instruction, *span))
    return [(word, at) for word, at in words if len(word) > 2 and word not in _SMALL_WORDS and not word.isdigit()]


def is_familiar(words: list[tuple[str, Span]]) -> bool:
    """Whether missions are made of these words, or at least of half of them."""
    return 2 * sum(word in mission_words() for word, _ in words) >= len(words)
