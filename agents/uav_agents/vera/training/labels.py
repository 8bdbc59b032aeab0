"""A lesson as the arrays that the network is trained on."""

from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np
from numpy.typing import NDArray

from uav_agents.vera.embedded.graph import (
    FLAGS,
    LINKS,
    MUTUAL,
    PLACE_ROLES,
    ROLES,
    TAGS,
    NodeLink,
    ReadingGraph,
    flags_for,
    links_for,
    roles_for,
)
from uav_agents.vera.embedded.network import Mentions, Pieces, mentions_of
from uav_agents.vera.embedded.phrasing import Phrasing
from uav_agents.vera.embedded.units import TextUnit, split_units
from uav_agents.vera.embedded.weights import WordPieces
from uav_agents.vera.training.composition import Lesson
from uav_schemas.task_ir import Span

UNJUDGED = -1


@dataclass(frozen=True)
class LabelledLesson:
    pieces: Pieces
    mentions: Mentions
    phrasing: Phrasing
    tags: NDArray[np.bool_]
    """By piece, the tags that are right. All are, where a piece starts no unit."""
    possible_roles: NDArray[np.bool_]
    roles: NDArray[np.bool_]
    flags: NDArray[np.int8]
    links: NDArray[np.int8]


def labelled(lesson: Lesson, vocabulary: WordPieces) -> LabelledLesson | None:
    """None if a mention does not line up with the units, as when the words of an amount are no quantity."""
    units, graph = split_units(lesson.text, lesson.names), completed(lesson.graph)
    pieces = vocabulary.pieces(units)
    found = sorted((_units_in(span, units), index) for index, node in enumerate(graph.nodes) for span in node.spans)
    right = [{"plain", "noted"} if (u.span[0], u.span[0] + 1) in lesson.unsure else {"plain"} for u in units]
    for kind, span in graph.asides:
        for at in _units_in(span, units):
            right[at] = {kind}
    ranges, possible = [], []
    for members, index in found:
        node = graph.nodes[index]
        members = members if node.is_place else [at for at in members if units[at].quantity]
        if not members or (not node.is_place and len(members) > 1):
            return None
        quantity = units[members[0]].quantity
        possible.append(PLACE_ROLES if node.is_place or not quantity else roles_for(quantity.dimension))
        if node.role.split("|")[0] not in possible[-1]:
            return None
        ranges.append((members[0], members[-1] + 1))
        for at in members:
            right[at] = {"amount" if not node.is_place else "place" if at == members[0] else "more_place"}
    tags = np.ones((len(pieces.ids), len(TAGS)), bool)
    for start, unit, allowed in zip(pieces.starts, units, right, strict=False):
        either = len(unit.word) == 1 and not unit.word.isalnum() and not allowed & {"place", "more_place"}
        tags[start] = [tag in allowed or (either and tag in ("plain", "noted")) for tag in TAGS]
    owners = [index for _, index in found]
    nodes = [graph.nodes[index] for index in owners]
    flags = [
        [f in n.flags if f in flags_for(n.role.split("|")[0], n.is_place) else UNJUDGED for f in FLAGS] for n in nodes
    ]
    mentions = mentions_of(ranges, units, pieces, lesson.text)
    return LabelledLesson(
        pieces,
        mentions,
        Phrasing(units, ranges),
        tags,
        np.array([[role in roles for role in ROLES] for roles in possible], bool).reshape(-1, len(ROLES)),
        np.array([[role in node.role.split("|") for role in ROLES] for node in nodes], bool).reshape(-1, len(ROLES)),
        np.array(flags, np.int8).reshape(-1, len(FLAGS)),
        _links(graph, owners, mentions),
    )


def _units_in(span: Span, units: list[TextUnit]) -> list[int]:
    return [at for at, unit in enumerate(units) if unit.span[0] < span[1] and span[0] < unit.span[1]]


def completed(graph: ReadingGraph) -> ReadingGraph:
    """With the links that follow from the others: a choice shares its order, and a patrol its laps and times."""
    links = set(graph.links) | {NodeLink(k, b, a) for k, a, b in graph.links if k in MUTUAL}
    for kind, a, b in list(links):
        if kind in ("or", "with"):
            inner = {target for k, source, target in links if (k, source) == (kind, a)} | {a}
            for k, source, target in list(links):
                shared = k == "before" or (k == "of" and (kind == "or" or graph.nodes[source].role == "times"))
                if shared and target == a and source not in inner:
                    links.add(NodeLink(k, source, b))
                if k in ("before", "else") and source == a and target not in inner:
                    links.add(NodeLink(k, b, target))
    for middle in range(len(graph.nodes)):
        earlier = [a for kind, a, b in links if (kind, b) == ("before", middle)]
        later = [b for kind, a, b in links if (kind, a) == ("before", middle)]
        links |= {NodeLink("before", a, b) for a, b in product(earlier, later)}
    return replace(graph, links=frozenset(links))


def _links(graph: ReadingGraph, owners: list[int], mentions: Mentions) -> NDArray[np.int8]:
    """Only well-typed links are judged. Between nodes that are mentioned twice, a link joins the nearest mentions."""
    nodes = [replace(node, role=node.role.split("|")[0]) for node in graph.nodes]
    links = np.full((len(owners), len(owners), len(LINKS)), UNJUDGED, np.int8)
    for i, j in permutations(range(len(owners)), 2):
        a, b = owners[i], owners[j]
        if nodes[a].is_place and nodes[b].is_place and (a == b or mentions.layouts[i, j] % 2):
            links[i, j, LINKS.index("same")] = a == b
        elif nodes[a].is_place and nodes[b].is_place and "home" in nodes[a].flags & nodes[b].flags:
            links[i, j, LINKS.index("same")] = 0
        if a != b:
            nearest = min(abs(m - n) for m, x in enumerate(owners) for n, y in enumerate(owners) if (x, y) == (a, b))
            for kind in links_for(nodes[a], nodes[b]):
                linked = NodeLink(kind, a, b) in graph.links
                links[i, j, LINKS.index(kind)] = linked if not linked or abs(i - j) == nearest else UNJUDGED
    return links
