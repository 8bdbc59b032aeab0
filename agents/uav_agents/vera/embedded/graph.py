"""A reading before it meets the map: the places and amounts of an instruction, their roles, and links among them."""

from dataclasses import dataclass
from typing import NamedTuple

from uav_schemas.task_ir import Span

GOALS = ("go", "hold", "end", "land", "patrol", "orbit", "survey", "follow")
PLACE_ROLES = (*GOALS, "start", "avoid", "inside", "spare", "response", "anchor", "skip")
"""A `spare` stands in for a blocked goal, a `response` is due after entering a place, an `anchor` is only linked to."""
BOUNDS = ("altmax", "altmin", "alt", "clear", "vmax", "vmin", "speed")
AMOUNT_ROLES = {
    "time": ("dwell", "by", "notbefore", "total", "within", "gap", "reserve"),
    "length": ("altmax", "altmin", "alt", "clear", "margin", "radius", "orbit_radius", "spacing", "near"),
    "speed": ("vmax", "vmin", "speed"),
    "count": ("times", "atmost"),
    "share": ("reserve",),
}
ROLES = tuple(dict.fromkeys((*PLACE_ROLES, *(role for roles in AMOUNT_ROLES.values() for role in roles))))
FLAGS = ("home", "pronoun", "then_land", "then_end", "avoided", "confined", "once", "back", "out")
LINKS = ("same", "again", "before", "or", "with", "of", "over", "until", "after", "else", "if")
"""`same` joins two mentions of one visit; `again` leads from a pronoun to its place; `of` from an amount to its own."""
MUTUAL = ("same", "or", "with")
ASIDES = ("noted", "cannot", "vague")
TAGS = ("plain", "place", "more_place", "amount", *ASIDES)

_OWNERS: dict[str, tuple[str, ...]] = dict.fromkeys(
    ("dwell", "by", "notbefore", "within", "gap", "times"), (*GOALS, "response")
)
_OWNERS |= dict.fromkeys(("radius", "near", "atmost", "margin"), PLACE_ROLES[:-1])
_OWNERS |= {"orbit_radius": ("orbit",), "spacing": ("survey",)}


@dataclass(frozen=True)
class Node:
    spans: tuple[Span, ...]
    """Each mention of it."""
    role: str
    flags: frozenset[str] = frozenset()
    is_place: bool = True

    @property
    def can_be_scoped(self) -> bool:
        return self.role in (*BOUNDS, "avoid", "inside", "radius") or bool(self.flags & {"avoided", "confined"})


class NodeLink(NamedTuple):
    kind: str
    source: int
    target: int


class Aside(NamedTuple):
    kind: str
    span: Span


@dataclass(frozen=True)
class ReadingGraph:
    nodes: tuple[Node, ...] = ()
    links: frozenset[NodeLink] = frozenset()
    asides: tuple[Aside, ...] = ()

    def targets(self, kind: str, source: int) -> list[int]:
        return sorted(link.target for link in self.links if link[:2] == (kind, source))

    def sources(self, kind: str, target: int) -> list[int]:
        return sorted(link.source for link in self.links if (link.kind, link.target) == (kind, target))


def roles_for(dimension: str | None) -> tuple[str, ...]:
    """A number with no unit may be meant as anything; if it is no count, the unit is asked for."""
    return (*(AMOUNT_ROLES[dimension] if dimension else ROLES[len(PLACE_ROLES) :]), "skip")


def flags_for(role: str, is_place: bool) -> tuple[str, ...]:
    if not is_place:
        return ("back", "out") if role in (*BOUNDS, "radius") else ()
    if role in GOALS:
        return FLAGS
    return ("home", "pronoun", *{"avoid": ("back", "out"), "inside": ("back", "out")}.get(role, ("once",)))


def links_for(source: Node, target: Node) -> list[str]:
    """The kinds of link that are well typed between two nodes."""
    if not target.is_place:
        return []
    live = target.role != "skip"
    allowed = {
        "again": "pronoun" in source.flags,
        "before": source.role in GOALS and target.role in GOALS,
        "or": source.role == target.role and source.role in (*GOALS, "spare", "response"),
        "with": source.role == target.role == "patrol",
        "of": not source.is_place and target.role in _OWNERS.get(source.role, ()),
        "over": source.role in BOUNDS and live,
        "until": source.can_be_scoped and target.role in (*GOALS, "anchor"),
        "after": (source.can_be_scoped or source.role in ("within", "gap")) and target.role in (*GOALS, "anchor"),
        "else": source.role in (*GOALS, "spare") and target.role == "spare",
        "if": source.is_place and source.role != "skip" and target.role == "response",
    }
    return [kind for kind, fits in allowed.items() if fits]
