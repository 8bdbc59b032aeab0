"""A second opinion on tags, roles and links, from the words nearby alone.

It is a log-linear model, so it learns a set phrase from a few examples, and never blurs "above" into "below" as an
encoder may. The two opinions are mixed with weights that are fitted on voices that neither was trained on.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise, permutations
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from uav_agents.vera.embedded.graph import LINKS, TAGS
from uav_agents.vera.embedded.units import TextUnit

_STOPS = frozenset(".;!?")
_LIST_WORDS = frozenset((",", "and", "or", "nor", "then", "the"))
_NEGATIONS = frozenset(("not", "no", "never", "t", "dont", "without", "nothing", "cannot", "neither"))
_WINDOW, _LONGEST_GAP = 8, 24
KEYS, TABLE = "phrasing.{}.keys", "phrasing.{}.table"


class Phrasing:
    """An instruction with each mention as one word. `ranges` are the units [first, stop) of the mentions."""

    def __init__(self, units: Sequence[TextUnit], ranges: Sequence[tuple[int, int]]) -> None:
        self.units = units
        self._words: list[str] = []
        self._at, self._own = [], [[unit.word for unit in units[first:stop]] for first, stop in ranges]
        position = 0
        for first, stop in ranges:
            self._words += [unit.word for unit in units[position:first]]
            self._at.append(len(self._words))
            self._words.append(f"#{units[first].word}" if stop == first + 1 and units[first].quantity else "#")
            position = stop
        self._words += [unit.word for unit in units[position:]]
        self._near = [self._surroundings(index) for index in range(len(ranges))]

    def _side(self, at: int, step: int, *, whole_sentence: bool = False) -> list[str]:
        """The words from a mention outwards, up to the next mention or else the end of the sentence."""
        words: list[str] = []
        for word in self._words[at + 1 :] if step > 0 else self._words[:at][::-1]:
            words.append(word)
            if word in _STOPS or len(words) == _LONGEST_GAP or (word[:1] == "#" and not whole_sentence):
                break
        return words

    def _surroundings(self, index: int) -> tuple[list[str], list[str]]:
        """In a list, the words before its head and after its tail are those of every member."""
        ends = []
        for step in (-1, 1):
            member = index
            while (side := self._side(self._at[member], step))[-1:] == ["#"] and _LIST_WORDS.issuperset(side[:-1]):
                member += step
                if self._words[self._at[index]] != "#":
                    break
            ends.append(side[:_WINDOW])
        return ends[0], ends[1]

    def of_node(self, index: int) -> list[int]:
        at, (left, right) = self._at[index], self._near[index]
        before, after = self._side(at, -1, whole_sentence=True), self._side(at, 1, whole_sentence=True)
        negated = not _NEGATIONS.isdisjoint(left)
        features = [f"={word}" for word in self._own[index]] + ["", f"{left[:1]}{right[:1]}"]
        features += [f"<{left[:n]}" for n in (1, 2, 3, 4)] + [f">{right[:n]}" for n in (1, 2, 3)]
        features += [f"({before[:2]}", f"){after[:2]}", *(f"{negated}{left[:n]}" for n in (1, 2))]
        features += [f"l{negated}{word}" for word in left] + [f"r{word}" for word in right]
        features += [f"l{pair}" for pair in pairwise(left)] + [f"r{pair}" for pair in pairwise(right)]
        features += [f"b{word}" for word in before[len(left) :]] + [f"a{word}" for word in after[len(right) :]]
        return _hashed(self._words[at], features)

    def of_link(self, source: int, target: int) -> list[int]:
        first, last = sorted((source, target))
        between = self._words[self._at[first] + 1 : self._at[last]]
        stops = min(sum(word in _STOPS for word in between), 2)
        features = [f"{min(last - first, 4)} {stops}", f"={between[:6]}"]
        for mark, index in (("s", source), ("t", target)):
            left, right = self._near[index]
            features += [f"{mark}<{left[:n]}" for n in (1, 2, 3)] + [f"{mark}>{right[:n]}" for n in (1, 2)]
            features += [f"{mark}l{min(stops, 1)}{word}" for word in left] + [f"{mark}r{word}" for word in right]
        features += [f"m{last - first == 1}{word}" for word in between[-_LONGEST_GAP:]]
        features += [f"b{word}" for word in self._side(self._at[first], -1, whole_sentence=True)[:_WINDOW]]
        features += [f"a{word}" for word in self._side(self._at[last], 1, whole_sentence=True)[: 2 * _WINDOW]]
        return _hashed(f"{self._words[self._at[source]]}{self._words[self._at[target]]}{source < target}", features)

    def logits(self, weights: Mapping[str, NDArray[np.generic]]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Roles and flags side by side for each mention, and links by source and target."""
        count = len(self._at)
        nodes = np.zeros((count, weights[TABLE.format("node")].shape[1]), np.float32)
        links = np.zeros((count, count, len(LINKS)), np.float32)
        for index in range(count):
            nodes[index] = _summed(self.of_node(index), "node", weights)
        for pair in permutations(range(count), 2):
            links[pair] = _summed(self.of_link(*pair), "link", weights)
        return nodes, links


def of_units(units: Sequence[TextUnit]) -> list[list[int]]:
    """For the tag of each unit: the words up to three away."""
    words = ["^"] * 3 + [unit.word for unit in units] + ["$"] * 3
    windows = ((unit.shape.value, *words[at : at + 7]) for at, unit in enumerate(units))
    return [
        _hashed(
            "",
            [
                f"s{s}",
                f"w{w}",
                f"p{c}",
                f"n{d}",
                f"<{c} {w}",
                f">{w} {d}",
                f"|{c} {w} {d}",
                f"P{b} {c}",
                f"N{d} {e}",
                f"S{c} {s} {d}",
                f"l{a}",
                f"l{b}",
                f"r{e}",
                f"r{f}",
            ],
        )
        for s, a, b, c, w, d, e, f in windows
    ]


def tag_logits(units: Sequence[TextUnit], weights: Mapping[str, NDArray[np.generic]]) -> NDArray[np.float32]:
    return np.array([_summed(features, "tag", weights) for features in of_units(units)], np.float32).reshape(
        -1, len(TAGS)
    )


def _hashed(kind: str, features: list[str]) -> list[int]:
    seed = crc32(kind.encode())
    return list({crc32(feature.encode(errors="replace"), seed) for feature in features})


def _summed(features: list[int], name: str, weights: Mapping[str, NDArray[np.generic]]) -> NDArray[np.float32]:
    keys, wanted = weights[KEYS.format(name)], np.array(features, np.uint32)
    rows = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    total: NDArray[np.float32] = weights[TABLE.format(name)][rows[keys[rows] == wanted]].sum(0)
    return total
