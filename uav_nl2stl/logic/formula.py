"""The syntax tree that LTL and STL share. Nodes are frozen, and temporal ones keep their interval in seconds."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

Comparison = Literal["<", "<=", ">", ">="]
Relation = Literal["in", "over", "active"]

FLIGHT_SIGNALS = ("x", "y", "z", "altitude", "speed", "ground_speed", "climb", "clearance", "time")
ENTITY_SIGNALS = ("dist", "dist_over", "dist_xy")
FLIGHT_PROPOSITIONS = ("takeoff", "touchdown", "last", "landing", "landed", "first_climb", "last_descent")
MANOEUVRES = {"will_orbit": 3, "has_orbited": 3, "will_survey": 1, "has_surveyed": 1}
"""How many numbers each takes after its place."""
TOLERANCE = 1e-6
"""Granted by `<=` and `>=`, so that flying at exactly a stated limit passes."""


class Point(NamedTuple):
    """A position seen from above."""

    x: float
    y: float


class Interval(NamedTuple):
    low_s: float = 0.0
    high_s: float = math.inf


UNBOUNDED = Interval()


@dataclass(frozen=True, slots=True)
class Constant:
    value: bool


@dataclass(frozen=True, slots=True)
class Proposition:
    """A bare atom: one of FLIGHT_PROPOSITIONS on a flight, any name in a skill."""

    name: str


@dataclass(frozen=True, slots=True)
class Manoeuvre(Proposition):
    """One of MANOEUVRES: `will_orbit(place, nearest_m, farthest_m, turns)`, `has_surveyed(place, spacing_m)`."""

    place: str | Point
    numbers: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Region:
    """`in(id)`, `over(id)` or `active(id)`."""

    relation: Relation
    entity: str


@dataclass(frozen=True, slots=True)
class Compare:
    """`signal op value`; `entity` is set for ENTITY_SIGNALS, or `point` for `dist_xy(x, y)`."""

    signal: str
    op: Comparison
    value: float
    entity: str | None = None
    point: Point | None = None

    @property
    def place(self) -> str | Point | None:
        return self.entity or self.point


@dataclass(frozen=True, slots=True)
class Not:
    operand: "Formula"


@dataclass(frozen=True, slots=True)
class And:
    operands: tuple["Formula", ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple["Formula", ...]


@dataclass(frozen=True, slots=True)
class Implies:
    left: "Formula"
    right: "Formula"


@dataclass(frozen=True, slots=True)
class Next:
    """LTL only. On a finite trace it is strong: there must be a next step."""

    operand: "Formula"


@dataclass(frozen=True, slots=True)
class Always:
    operand: "Formula"
    interval: Interval = UNBOUNDED


@dataclass(frozen=True, slots=True)
class Eventually:
    operand: "Formula"
    interval: Interval = UNBOUNDED


@dataclass(frozen=True, slots=True)
class Until:
    """`right` holds at some t' in the interval, and `left` on [t, t')."""

    left: "Formula"
    right: "Formula"
    interval: Interval = UNBOUNDED


Atom = Constant | Proposition | Region | Compare
Formula = Atom | Not | And | Or | Implies | Next | Always | Eventually | Until

TRUE = Constant(True)
FALSE = Constant(False)


def children(formula: Formula) -> tuple[Formula, ...]:
    match formula:
        case And(operands) | Or(operands):
            return operands
        case Not(operand) | Next(operand) | Always(operand) | Eventually(operand):
            return (operand,)
        case Implies(left, right) | Until(left, right):
            return (left, right)
    return ()


def with_children(formula: Formula, parts: tuple[Formula, ...]) -> Formula:
    """The same operator over other operands."""
    match formula:
        case And() | Or():
            return type(formula)(parts)
        case Not() | Next():
            return type(formula)(parts[0])
        case Always() | Eventually():
            return type(formula)(parts[0], formula.interval)
        case Implies():
            return Implies(parts[0], parts[1])
        case Until():
            return Until(parts[0], parts[1], formula.interval)
    return formula


def walk(formula: Formula) -> Iterator[Formula]:
    """Every node, parents first, left to right."""
    pending = [formula]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(children(node)))


def atoms(formula: Formula) -> list[Proposition | Region | Compare]:
    """The distinct atoms, in order of appearance."""
    return list(dict.fromkeys(node for node in walk(formula) if isinstance(node, Proposition | Region | Compare)))


def is_temporal(formula: Formula) -> bool:
    return any(isinstance(node, Next | Always | Eventually | Until) for node in walk(formula))


def depth(formula: Formula) -> int:
    level, levels = [formula], 0
    while level:
        level, levels = [child for node in level for child in children(node)], levels + 1
    return levels


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, And):
        return tuple(part for operand in formula.operands for part in conjuncts(operand))
    return (formula,)


def all_of(parts: Iterable[Formula]) -> Formula:
    """A flat conjunction without repeats or `true`."""
    kept = tuple(dict.fromkeys(leaf for part in parts for leaf in conjuncts(part) if leaf != TRUE))
    return And(kept) if len(kept) > 1 else kept[0] if kept else TRUE


def any_of(parts: Iterable[Formula]) -> Formula:
    """A disjunction without repeats or `false`."""
    kept = tuple(dict.fromkeys(part for part in parts if part != FALSE))
    return Or(kept) if len(kept) > 1 else kept[0] if kept else FALSE
