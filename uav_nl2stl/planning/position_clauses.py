"""State formulas in the one form that the lattice tests: during a period, one of some limits on position holds."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from uav_nl2stl.arrays import Integers
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.fragment import MAX_ALTERNATIVES, UnsupportedFormula
from uav_nl2stl.logic.printer import to_text
from uav_nl2stl.logic.trace import threshold
from uav_nl2stl.world import World

AXES = ("x", "y", "z")
RATES = ("speed", "climb")
SLACK = 3e-7
"""Every limit is kept by this much: more than the verifier calls a touch, and less than the tolerance of `<=`."""


class PositionLimit(NamedTuple):
    """A signal is above, or below, a level. Distances are signed, and `clearance` counts the fixed solids only."""

    signal: str
    above: bool
    level: float
    entity: str | None = None


class PositionClause(NamedTuple):
    """From `since_s` to `until_s`, one of the limits holds. With no limits, that period is forbidden."""

    limits: tuple[PositionLimit, ...] = ()
    since_s: float = -math.inf
    until_s: float = math.inf

    @property
    def permanent(self) -> bool:
        return self.since_s == -math.inf and self.until_s == math.inf


Condition = tuple[PositionClause, ...]
"""All of its clauses hold."""

NEVER = PositionClause()
AT_REST = PositionClause((PositionLimit("speed", False, SLACK),))
_SIGNALS = (*AXES, *RATES, "altitude", "time", "clearance", "dist", "dist_over")
_PROPOSITIONS = ("takeoff", "touchdown", "last")


def check_expressible(formula: f.Formula, world: World) -> None:
    """Raise UnsupportedFormula unless every atom can be put as clauses on position, which know no terrain."""
    advice = "plan the mission's TaskIR with fly_mission"
    if world.map.terrain:
        raise UnsupportedFormula(f"a formula is planned for over flat ground only; {advice}")
    for atom in f.atoms(formula):
        entity = getattr(atom, "entity", None)
        if (
            (isinstance(atom, f.Compare) and atom.signal not in _SIGNALS)
            or (isinstance(atom, f.Proposition) and atom.name not in _PROPOSITIONS)
            or (entity and entity not in world.index)
        ):
            raise UnsupportedFormula(f"the lattice cannot test {to_text(atom)}; {advice}")


def moves(limit: PositionLimit, world: World) -> bool:
    return limit.entity is not None and bool(world.entity(limit.entity).track)


def is_fixed(clause: PositionClause, world: World) -> bool:
    """Whether the clause says the same at every time."""
    return clause.permanent and not any(moves(limit, world) for limit in clause.limits)


@lru_cache(maxsize=256)
def split_solids(world: World) -> tuple[Integers, tuple[str, ...]]:
    """The indices of the solids that are always there and at rest, and the ids of the others."""
    solids = [world.map.entities[index] for index in world.solids]
    changing = tuple(solid.id for solid in solids if solid.track or not solid.permanent)
    return np.setdiff1d(world.solids, [world.index[name] for name in changing]).astype(np.int64), changing


def to_clauses(state: f.Formula, world: World, margin_m: float = 0.0) -> Condition:
    """The conjunctive normal form of a state with `!` on atoms only. `margin_m` widens whatever it keeps away from.

    The lattice has no vertical legs of its own, so `takeoff` and `touchdown` are false on it.
    """
    return tuple(dict.fromkeys(_clauses(state, world, margin_m)))


def _clauses(state: f.Formula, world: World, margin_m: float, wanted: bool = True) -> Iterator[PositionClause]:
    match state:
        case f.Not(atom):
            yield from _clauses(atom, world, margin_m, not wanted)
        case f.And(operands) | f.Or(operands):
            parts = [list(_clauses(operand, world, margin_m, wanted)) for operand in operands]
            yield from (
                (clause for part in parts for clause in part) if isinstance(state, f.And) == wanted else _any(parts)
            )
        case f.Region("active", entity):
            since_s, until_s = world.prisms.active[world.index[entity]].tolist()
            begun = f.Compare("time", ">", since_s) if since_s > 0 else f.TRUE
            unfinished = f.Compare("time", "<", until_s) if until_s < math.inf else f.TRUE
            yield from _clauses(f.And((begun, unfinished)), world, margin_m, wanted)
        case f.Region(relation, entity):
            signal = "dist" if relation == "in" else "dist_over"
            yield PositionClause((PositionLimit(signal, not wanted, -SLACK if wanted else SLACK + margin_m, entity),))
        case f.Compare():
            yield from _comparison(state, (state.op[0] == ">") == wanted, world, margin_m)
        case _ if (state == f.TRUE) != wanted:
            yield NEVER


def _comparison(atom: f.Compare, above: bool, world: World, margin_m: float) -> Iterator[PositionClause]:
    level = threshold(atom) + (SLACK if above else -SLACK)
    signal = "z" if atom.signal == "altitude" else atom.signal
    if signal in AXES:
        yield PositionClause((PositionLimit(signal, above, level),))
    elif level <= 0:  # no other signal is ever negative
        yield from () if above else (NEVER,)
    elif signal == "time":
        yield PositionClause(until_s=level) if above else PositionClause(since_s=level)
    elif signal in RATES:
        yield PositionClause((PositionLimit(signal, above, level),))
    elif signal != "clearance":
        yield PositionClause((PositionLimit(signal, above, level + margin_m * above, atom.entity),))
    else:
        parts = [[PositionClause((PositionLimit(signal, above, level + margin_m * above),))]]
        for solid in split_solids(world)[1]:
            near = f.And((f.Region("active", solid), f.Compare("dist", "<", threshold(atom), solid)))
            parts.append(list(_clauses(near, world, margin_m, not above)))
        yield from (clause for part in parts for clause in part) if above else _any(parts)


def _any(parts: list[list[PositionClause]]) -> Iterator[PositionClause]:
    """The disjunction of conjunctions, multiplied out."""
    if sum(len(part) > 1 for part in parts) > 1 and math.prod(map(len, parts)) > MAX_ALTERNATIVES:
        raise UnsupportedFormula(f"a state formula multiplies out to more than {MAX_ALTERNATIVES} clauses")
    for choice in product(*parts):
        since_s, until_s = max(clause.since_s for clause in choice), min(clause.until_s for clause in choice)
        if since_s <= until_s:
            yield PositionClause(
                tuple(dict.fromkeys(limit for clause in choice for limit in clause.limits)), since_s, until_s
            )
