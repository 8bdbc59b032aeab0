"""A specification split into clauses, each with the unit that its margin is in."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import FormulaError, to_text
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.trace import Predicate, Trace
from uav_nl2stl.world import World
from uav_schemas.diagnostic import Unit

_UNITS: tuple[Unit, ...] = ("m", "m/s", "s")
_OTHER_THAN_METRES: dict[str, Unit] = {"time": "s", "speed": "m/s", "ground_speed": "m/s", "climb": "m/s"}


def check_formula(formula: f.Formula, world: World, *, timed: bool = True) -> None:
    """Raise an InputError unless the formula is STL (or, if not `timed`, LTL) about flights on this map."""
    for node in f.walk(formula):
        match node:
            case f.Compare(entity=str(entity)) if world.is_group(entity):
                pass
            case f.Region(entity=str(entity)) | f.Compare(entity=str(entity)):
                world.entity(entity)
            case f.Manoeuvre(name, place, numbers):
                world.shape(place)
                if min(numbers) < 0 or numbers[-1] == 0:
                    raise FormulaError(f"the numbers of {name} cannot be negative, nor the last one 0")
            case f.Proposition(name) if name not in f.FLIGHT_PROPOSITIONS:
                advice = f"write in({name})" if name in world.index else "a place is written in(id)"
                raise FormulaError(f"unknown atom {name}; {advice}")
            case f.Next() if timed:
                raise FormulaError("X is for LTL only; in STL write F[0.1,0.1]")
            case f.Always() | f.Eventually() | f.Until() if not timed and node.interval != f.UNBOUNDED:
                raise FormulaError("LTL has no time bounds")


def split(formula: f.Formula) -> Iterator[f.Formula]:
    """The conjuncts, with G spread over a conjunction."""
    for part in f.conjuncts(formula):
        if isinstance(part, f.Always) and isinstance(part.operand, f.And):
            yield from (f.Always(state, part.interval) for state in f.conjuncts(part.operand))
        else:
            yield part


def unit_of(atom: Predicate) -> Unit | None:
    if isinstance(atom, f.Compare):
        return _OTHER_THAN_METRES.get(atom.signal, "m")
    return "m" if isinstance(atom, f.Region) and atom.relation != "active" else None


@dataclass(frozen=True)
class MeasuredClause:
    formula: f.Formula
    text: str
    unit: Unit | None
    with_deadlines: f.Formula | None
    """For a goal with deadlines: the same with each one as a bound on `time`, so that its slack can be measured."""
    bounds: tuple[f.Compare, ...] = ()
    """If the clause is just bounds on the flight's own position, time or rates, throughout: those."""

    @staticmethod
    @lru_cache(maxsize=4096)
    def of(formula: f.Formula) -> "MeasuredClause":
        # The margin of "where this holds, keep that" is in the unit of what is kept.
        kept = formula.operand if isinstance(formula, f.Always) else formula
        kept = kept.right if isinstance(kept, f.Implies) and not f.is_temporal(kept) else formula
        units = {unit_of(atom) for atom in f.atoms(kept)}
        with_deadlines: f.Formula | None = None
        if isinstance(formula, f.Eventually) and math.isfinite(formula.interval.high_s):
            deadline = f.Compare("time", "<=", formula.interval.high_s)
            with_deadlines = f.Eventually(f.And((formula.operand, deadline)), f.Interval(formula.interval.low_s))
        elif isinstance(formula, f.Eventually | f.Until) and "s" in units:
            with_deadlines = formula
        return MeasuredClause(
            formula,
            to_text(formula),
            next((unit for unit in _UNITS if unit in units), None),
            with_deadlines,
            _own_bounds(formula),
        )


def _own_bounds(formula: f.Formula) -> tuple[f.Compare, ...]:
    parts = f.conjuncts(formula.operand) if isinstance(formula, f.Always) and formula.interval == f.UNBOUNDED else ()
    bounds = tuple(
        each for each in parts if isinstance(each, f.Compare) and not each.place and each.signal != "clearance"
    )
    return bounds if len(bounds) == len(parts) and len(set(map(unit_of, bounds))) == 1 else ()


@dataclass(frozen=True)
class InUnit:
    """A trace whose atoms in other units are only true or false, so that metres are never compared with seconds."""

    trace: Trace
    unit: Unit | None

    def __len__(self) -> int:
        return len(self.trace)

    def margins(self, atom: Predicate) -> Floats:
        margins = self.trace.margins(atom)
        if unit_of(atom) in (self.unit, None):
            return margins
        return np.where(margins == 0, 0.0, np.copysign(math.inf, margins))
