"""The compact form of a reading: its clauses in spoken order, over the placeholders of a masked instruction.

    land A first hold B by 11 avoid C D margin 12 below 13

A goal comes after all earlier goals, unless a word before it says otherwise: `first` (just before the previous goal),
`next` (just after it), `also` (in any order with it) or `start` (before all).
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from uav_agents.vera.masking import LETTERS, NUMBERS

GOALS = ("reach", "hold", "land", "patrol", "route")
PLACEMENTS = ("first", "next", "also", "start")
BOUNDS = ("above", "below", "speed", "clear", "total")
QUESTIONS = ("place", "number", "other")
_GOAL_DETAILS = ("for", "by", "after", "else")
DETAILS = {
    **dict.fromkeys(("reach", "hold", "land"), _GOAL_DETAILS),
    **dict.fromkeys(("patrol", "route"), ("laps", "for", "by", "after")),
    "avoid": ("margin", "until"),
}
_PLACE_DETAILS = ("else", "until")
_HEADS = (*GOALS, "avoid", "inside", *BOUNDS, "skip", "ask")
WORDS = (*_HEADS, *PLACEMENTS, *_GOAL_DETAILS, "laps", "margin", "until", "or", *QUESTIONS, *LETTERS, *NUMBERS)


class SketchError(ValueError):
    """Words that are not a sketch, or a sketch that does not fit its instruction."""


@dataclass(frozen=True)
class SketchClause:
    head: str
    arguments: tuple[str, ...]
    either: bool = False
    placement: str | None = None
    details: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def placeholders(self) -> tuple[str, ...]:
        own = () if self.head == "ask" else self.arguments
        return (*own, *(name for names in self.details.values() for name in names))

    def words(self) -> list[str]:
        arguments = (" or " if self.either else " ").join(self.arguments).split()
        details = [
            word for name in DETAILS.get(self.head, ()) if name in self.details for word in (name, *self.details[name])
        ]
        return [*filter(None, [self.placement]), self.head, *arguments, *details]


def write_sketch(clauses: Iterable[SketchClause]) -> str:
    return " ".join(word for clause in clauses for word in clause.words())


def parse_sketch(text: str) -> list[SketchClause]:
    words, clauses = text.split()[::-1], []

    def take(allowed: tuple[str, ...]) -> tuple[str, ...]:
        taken = []
        while words and words[-1] in allowed:
            taken.append(words.pop())
        return tuple(taken)

    while words:
        placement = words.pop() if words[-1] in PLACEMENTS else None
        head = words.pop() if words else "the end"
        if head not in (GOALS if placement else _HEADS):
            raise SketchError(f"a clause cannot start with {head[:40]!r}")
        allowed = {"ask": QUESTIONS, "skip": LETTERS + NUMBERS}.get(head, NUMBERS if head in BOUNDS else LETTERS)
        listed = take((*allowed, "or") if head in ("reach", "hold", "land") else allowed)
        either = "or" in listed
        arguments = listed[::2] if either else listed
        details: dict[str, tuple[str, ...]] = {}
        while words and words[-1] in DETAILS.get(head, ()) and words[-1] not in details:
            name = words.pop()
            details[name] = take(LETTERS if name in _PLACE_DETAILS else NUMBERS)
            if not details[name] or (len(details[name]) > 1 and name != "else"):
                raise SketchError(f"{name} takes one argument")
        if not arguments or (head in BOUNDS and len(arguments) > 1):
            raise SketchError(f"{head} has the wrong number of arguments")
        if either and ("or" in arguments or listed[1::2] != ("or",) * (len(arguments) - 1)):
            raise SketchError("or must stand between every two places")
        clauses.append(SketchClause(head, arguments, either, placement, details))
    return clauses


def stages(goals: list[SketchClause]) -> list[list[int]]:
    """The goals' positions in the order of doing; those in one inner list are unordered."""
    order: list[list[int]] = []
    previous = 0
    for position, goal in enumerate(goals):
        if goal.placement == "also" and order:
            order[previous].append(position)
            continue
        places = {"first": previous, "next": previous + 1, "start": 0}
        previous = min(places.get(goal.placement or "", len(order)), len(order))
        order.insert(previous, [position])
    return order
