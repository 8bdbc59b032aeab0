"""Finds the mined templates whose wording is nearest to some words, and lets them vote."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

Meaning = TypeVar("Meaning", bound=Hashable)
Wording = dict[str, float]
"""Words and phrases, each with how much it counts."""

_VOTERS = 9
_DECAY = 0.8
_PUNCTUATION_DECAY = {",": 0.5, ":": 0.7, ";": 0.15, ".": 0.15}
_REACH = 12
_STEM_CHARS = 6


def wording(*, decay: float = _DECAY, **sides: Sequence[str]) -> Wording:
    """Each side's tokens run outward from a slot. They count for less the farther they are, and past punctuation."""
    found: Wording = {}
    for side, tokens in sides.items():
        for phrase, weight in _phrases([token[:_STEM_CHARS] for token in tokens[:_REACH]], decay):
            found.setdefault(f"{side} {phrase}", weight)
            found.setdefault(phrase, weight / 2)
    return found


def _phrases(tokens: list[str], decay: float) -> Iterator[tuple[str, float]]:
    weight = 1.0
    for index, token in enumerate(tokens):
        if index < 3:
            yield "^ " + " ".join(tokens[: index + 1]), weight
        yield token, weight
        if index:
            yield f"{tokens[index - 1]} {token}", weight
        weight *= _PUNCTUATION_DECAY.get(token, decay)


class Templates(Generic[Meaning]):
    """Wordings with their meanings. A phrase weighs as much as it tells meanings apart."""

    def __init__(self, mined: Sequence[tuple[Wording, Meaning]], default: Meaning) -> None:
        self._default = default
        self._meanings = [meaning for _, meaning in mined]
        prior = Counter(self._meanings)
        postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for index, (phrases, _) in enumerate(mined):
            for phrase, weight in phrases.items():
                postings[phrase].append((index, weight))
        self._index = {}
        squares = np.zeros(len(mined))
        for phrase, entries in postings.items():
            seen: dict[Meaning, float] = defaultdict(float)
            for index, weight in entries:
                seen[self._meanings[index]] += weight
            telling = _divergence(seen, prior)
            rows, weights = (np.array(column) for column in zip(*entries, strict=True))
            self._index[phrase] = (rows, weights * telling, telling)
            squares[rows] += (weights * telling) ** 2
        self._norms = np.sqrt(squares) + 1e-9

    def match(self, phrases: Wording, least_similarity: float = 0.0) -> Meaning:
        similarity, square = np.zeros(len(self._meanings)), 1e-18
        for phrase, weight in phrases.items():
            if phrase in self._index:
                rows, weights, telling = self._index[phrase]
                similarity[rows] += weights * weight * telling
                square += (weight * telling) ** 2
        similarity /= self._norms * math.sqrt(square)
        votes: dict[Meaning, float] = defaultdict(float)
        for index in np.argsort(-similarity, kind="stable")[:_VOTERS]:
            if similarity[index] > least_similarity:
                votes[self._meanings[index]] += similarity[index] ** 2
        return max(votes, key=votes.__getitem__, default=self._default)


def _divergence(seen: dict[Meaning, float], prior: Counter[Meaning]) -> float:
    """How far the meanings beside a phrase are from the usual ones; a rare phrase is pulled towards those."""
    total, count = sum(seen.values()) + 1, prior.total()
    shares = ((n / count, (seen.get(meaning, 0.0) + n / count) / total) for meaning, n in prior.items())
    return math.sqrt(max(sum(share * math.log(share / usual) for usual, share in shares), 0.0) + 1e-3)
