"""From the network's scores to well-typed graphs, likeliest first.

Building a graph is a run of choices: tags, which mentions are one, roles, flags, links. Each later choice is among what
the earlier ones leave well typed. A graph's probability is the product of its choices', and the next best graph is
found by running again with one more choice made differently.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, groupby, permutations
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy import special

from uav_agents.vera.embedded.graph import (
    ASIDES,
    FLAGS,
    LINKS,
    MUTUAL,
    PLACE_ROLES,
    ROLES,
    TAGS,
    Aside,
    Node,
    NodeLink,
    ReadingGraph,
    flags_for,
    links_for,
    roles_for,
)
from uav_agents.vera.embedded.network import Pieces, TaggerNetwork, mentions_of
from uav_agents.vera.embedded.phrasing import Phrasing, tag_logits
from uav_agents.vera.embedded.tagging import tag_chances
from uav_agents.vera.embedded.units import TextUnit
from uav_nl2stl.caching import cached_method
from uav_schemas.task_ir import Span

NEGLIGIBLE = 0.004
_WITHIN_A_PHRASE = frozenset(("to", "at", "on", "it", "her", "again", "in"))
"""As in "come back to base", which is one way home."""
_ENDS_NO_PLACE = frozenset(("and", "or", "then", "but", ","))
_TIMES_OF_ARRIVAL, _OUTRIGHT = ("by", "notbefore", "within", "gap"), 0.8
_UNSAMPLED, _THINKABLE = 0.05, 0.02
_PLAIN, _PLACE, _MORE, _AMOUNT, _NOTED = range(5)

Scores = NDArray[np.float32]
Ranges = tuple[tuple[int, int], ...]


class _Choices:
    """Takes the likeliest option of each choice, but for the choices that `forced` names by their number."""

    def __init__(self, forced: dict[int, int], rng: Random | None = None) -> None:
        """With `rng`, it draws each option by its probability."""
        self._rng = rng
        self.forced, self.probability = forced, 1.0
        self.others: list[tuple[int, int, float]] = []
        """Each option not taken after the last forced choice, with its odds against the one taken."""
        self._count, self._last_forced = 0, max(forced, default=-1)

    def choose(self, weights: Sequence[float]) -> int:
        least = NEGLIGIBLE * sum(weights)
        options = {option: weight for option, weight in enumerate(weights) if weight > least}
        taken = self.forced.get(self._count, max(options, key=options.__getitem__))
        if self._rng and len(options) > 1:
            (taken,) = self._rng.choices(list(options), list(options.values()))
        self.probability *= options[taken] / sum(options.values())
        if self._count > self._last_forced:
            self.others += [(self._count, other, w / options[taken]) for other, w in options.items() if other != taken]
        self._count += 1
        return taken

    def holds(self, probability: float) -> bool:
        return probability > NEGLIGIBLE and bool(self.choose((1 - probability, probability)))


class Decoder:
    """One instruction. `binding` are the words that were sent back."""

    def __init__(
        self, network: TaggerNetwork, text: str, units: list[TextUnit], pieces: Pieces, binding: Sequence[Span] = ()
    ) -> None:
        self._network, self._text, self._units, self._pieces = network, text, units, pieces
        self._hidden, self._mix = network.encode_one(pieces), network.weights.get("mix")
        logits = network.tags(self._hidden)[0, pieces.starts[:-1]]
        if self._mix is not None:
            logits = logits * self._mix[0, 0] + tag_logits(units, network.weights) * self._mix[0, 1]
        self._tags = tag_chances(logits, text, units, binding)

    def weighed(self, most: int) -> dict[ReadingGraph, float]:
        """The likeliest graphs. In a long text they leave much probability over, which goes to a sample of the rest."""
        chances: dict[ReadingGraph, float] = defaultdict(float)
        for graph, probability in self.graphs(most):
            chances[graph] += probability
        if (left := 1 - sum(chances.values())) > _UNSAMPLED:
            rng = Random(0)
            rest = [graph for _ in range(2 * most) if (graph := self._graph(_Choices({}, rng))) not in chances][:most]
            for graph in rest:
                chances[graph] += left / len(rest)
        return chances

    def graphs(self, most: int) -> Iterator[tuple[ReadingGraph, float]]:
        queue: list[tuple[float, list[tuple[int, int]]]] = [(-1.0, [])]
        while queue and most:
            run, most = _Choices(dict(heapq.heappop(queue)[1])), most - 1
            yield self._graph(run), run.probability
            for choice, option, odds in run.others:
                if run.probability * odds > NEGLIGIBLE / 4:
                    heapq.heappush(queue, (-run.probability * odds, [*run.forced.items(), (choice, option)]))

    def _graph(self, run: _Choices) -> ReadingGraph:
        tags = self._tagging(run)
        ranges: list[tuple[int, int]] = []
        for at, tag in enumerate(tags):
            if tag == _MORE and at and tags[at - 1] in (_PLACE, _MORE):
                ranges[-1] = (ranges[-1][0], at + 1)
            elif tag in (_PLACE, _MORE, _AMOUNT):
                ranges.append((at, at + 1))
        ranges = [(a, b - (b - a > 1 and self._units[b - 1].word in _ENDS_NO_PLACE)) for a, b in ranges]
        ranges = [(a, b) for a, b in ranges if any(unit.word.isalnum() for unit in self._units[a:b])]
        places = [tags[first] != _AMOUNT for first, _ in ranges]
        roles, flags, links, repeats = self._scores(tuple(ranges))
        owner = list(range(len(ranges)))
        homely = flags[:, FLAGS.index("home")] > 0.5
        for i, j in combinations(range(len(ranges)), 2):
            gap = {unit.word for unit in self._units[ranges[i][1] : ranges[j][0]]}
            if places[i] and places[j] and homely[i] and homely[j] and gap <= _WITHIN_A_PHRASE:
                owner[j] = owner[i]
            comparable = places[i] and places[j] and (repeats[i, j] or (homely[i] and homely[j]))
            if comparable and owner[j] == j and run.holds(float(links[i, j, 0] + links[j, i, 0]) / 2):
                owner[j] = owner[i]
        clusters = [[i for i, own in enumerate(owner) if own == first] for first in sorted(set(owner))]
        nodes = []
        for members in clusters:
            quantity, is_place = self._units[ranges[members[0]][0]].quantity, places[members[0]]
            possible = PLACE_ROLES if is_place or not quantity else roles_for(quantity.dimension)
            scores = roles[members].mean(0)[[ROLES.index(role) for role in possible]]
            role = possible[run.choose(special.softmax(scores).tolist())]
            raised = [f for f in flags_for(role, is_place) if run.holds(float(flags[members, FLAGS.index(f)].mean()))]
            nodes.append(Node(tuple(self._span(*ranges[i]) for i in members), role, frozenset(raised), is_place))
        between = np.array([links[members].max(0) for members in clusters]).reshape(len(nodes), *links.shape[1:])
        by_node = [between[:, members].max(1).tolist() for members in clusters]
        return ReadingGraph(tuple(nodes), frozenset(_links(nodes, by_node, run)), tuple(self._asides(tags)))

    def _tagging(self, run: _Choices) -> list[int]:
        """Neighbours that waver between the same two tags waver together. One question is as good as another."""
        ranked = np.argsort(-self._tags, -1)
        tags: list[int] = ranked[:, 0].tolist()
        rivals = [next(tag for tag in row[1:] if min(tag, row[0]) <= _NOTED) for row in ranked.tolist()]

        def wavering(at: int) -> tuple[int, int] | None:
            pair = [_PLACE if tag == _MORE else _PLAIN if tag == _NOTED else tag for tag in (tags[at], rivals[at])]
            return (pair[0], pair[1]) if self._tags[at, rivals[at]] > NEGLIGIBLE else None

        for pair, group in [(pair, list(group)) for pair, group in groupby(range(len(tags)), wavering)]:
            if pair:
                odds = self._tags[group, [rivals[at] for at in group]] / self._tags[group, [tags[at] for at in group]]
                if run.choose((1.0, float(odds.max()))):
                    for at in np.array(group)[odds > odds.max() / 4]:
                        tags[at] = rivals[at]
        return tags

    def _asides(self, tags: list[int]) -> Iterator[Aside]:
        """Signs neither start nor end an aside, and within a sentence do not split one."""
        words = [
            at
            for at, unit in enumerate(self._units)
            if len(unit.word) > 1 or unit.word.isalnum() or unit.word in ".;!?"
        ]
        for tag, group in groupby(words, lambda at: "plain" if self._units[at].word in ".;!?" else TAGS[tags[at]]):
            if tag in ASIDES:
                members = list(group)
                yield Aside(tag, self._span(members[0], members[-1] + 1))

    def _span(self, first: int, stop: int) -> Span:
        return self._units[first].span[0], self._units[stop - 1].span[1]

    @cached_method()
    def _scores(self, ranges: Ranges) -> tuple[Scores, Scores, Scores, NDArray[np.int64]]:
        mentions = mentions_of(ranges, self._units, self._pieces, self._text)
        roles, flags, links = self._network.relate(self._hidden, *(part[None] for part in mentions))
        if self._mix is not None:
            nodes, linked = Phrasing(self._units, ranges).logits(self._network.weights)
            seconds = (nodes[:, : len(ROLES)], nodes[:, len(ROLES) :], linked)
            opinions = zip((roles, flags, links), seconds, self._mix[1:], strict=True)
            roles, flags, links = (first * shares[0] + second * shares[1] for first, second, shares in opinions)
        return roles[0], special.expit(flags[0]), special.expit(links[0]), mentions.layouts % 2


def _links(nodes: list[Node], by_target: list[list[list[float]]], run: _Choices) -> Iterator[NodeLink]:
    def chance(kind: str, source: int, target: int) -> float:
        return by_target[target][source][LINKS.index(kind)]

    def choose_one(chances: dict[int, float]) -> int:
        return list(chances)[run.choose([p / (1 - p) + 1e-9 for p in chances.values()])]

    # An amount that qualifies a place has one for sure. Others join it only if the model says so outright.
    for a, node in enumerate(nodes):
        odds = {b: chance("of", a, b) for b, other in enumerate(nodes) if "of" in links_for(node, other)}
        if odds and (node.role in _TIMES_OF_ARRIVAL or max(odds.values()) < 0.5):
            shared = [b for b in odds if odds[b] > _OUTRIGHT]
            owners = shared or [choose_one(odds)]
            for b in odds:
                by_target[b][a][LINKS.index("of")] = float(b in owners)

    # A time from one goal to another has the first for sure as well.
    for a, node in enumerate(nodes):
        others = [b for b, other in enumerate(nodes) if "after" in links_for(node, other) and not chance("of", a, b)]
        anchors = {b: chance("after", a, b) for b in others if node.role in ("within", "gap")}
        if anchors and _THINKABLE < max(anchors.values()) < _OUTRIGHT:
            anchor = choose_one(anchors)
            for b in anchors:
                by_target[b][a][LINKS.index("after")] = float(b == anchor)

    later: list[set[int]] = [set() for _ in nodes]
    for a, b in sorted(permutations(range(len(nodes)), 2), key=lambda pair: abs(pair[0] - pair[1])):
        for kind in links_for(nodes[a], nodes[b]):
            if kind in MUTUAL:
                if a < b and run.holds((chance(kind, a, b) + chance(kind, b, a)) / 2):
                    yield from (NodeLink(kind, a, b), NodeLink(kind, b, a))
            elif kind != "before":
                if run.holds(chance(kind, a, b)):
                    yield NodeLink(kind, a, b)
            elif a < b and b not in later[a] and a not in later[b]:
                # Near pairs come first, and settle the far ones that follow from them: so there is no cycle.
                forth, back = chance(kind, a, b), chance(kind, b, a)
                if way := run.choose((max(1 - forth - back, 1e-6), forth, back)):
                    first, second = (a, b) if way == 1 else (b, a)
                    for index, after in enumerate(later):
                        after |= {second, *later[second]} if index == first or first in after else set()
    yield from (NodeLink("before", a, b) for a, after in enumerate(later) for b in after)
