"""From a false formula down to the first thing that the flight did wrong.

Of parts that must all hold, the one that fails first is blamed. Of alternatives, and of the stays that could be a
visit, the one that gets furthest is: until that fails, the clause could still have been kept.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile

from uav_nl2stl.logic import formula as f
from uav_nl2stl.verifier import periods
from uav_nl2stl.verifier.periods import Periods

JUST_AFTER_S = 1e-4  # periods are closed, so a formula is false only just after its period ends
_MOST_STAYS_TRIED = 4


@dataclass(frozen=True)
class Blame:
    """A state that is false from `since_s` to `until_s`, or a goal that is not met between them."""

    formula: f.Formula
    since_s: float
    until_s: float
    is_goal: bool = False
    after: f.Formula | None = None
    """The last visit or trigger before it."""
    before: f.Formula | None = None
    """The visit that would have lifted the state."""
    lifted_s: float = math.inf
    """The time that would have."""
    visits_made: int = 0

    @property
    def progress(self) -> tuple[int, float]:
        return self.visits_made, self.until_s if self.is_goal else self.since_s


def places_in(formula: f.Formula | None) -> list[str | f.Point]:
    atoms = f.atoms(formula) if formula else []
    found = (atom.entity if isinstance(atom, f.Region) else getattr(atom, "place", None) for atom in atoms)
    return list(dict.fromkeys(place for place in found if place is not None))


class BlameFinder:
    def __init__(self, periods_of: Callable[[f.Formula], Periods], end_s: float) -> None:
        self._periods_of, self._end_s = periods_of, end_s
        # Keyed by identity, since hashing a deep formula walks all of it; each entry keeps its formula alive.
        self._periods: dict[int, tuple[f.Formula, Periods]] = {}
        self._goals: dict[tuple[int, float], tuple[f.Formula, Blame]] = {}

    def periods(self, formula: f.Formula) -> Periods:
        if id(formula) not in self._periods:
            self._periods[id(formula)] = formula, self._periods_of(formula)
        return self._periods[id(formula)][1]

    def holds(self, formula: f.Formula, time_s: float) -> bool:
        return any(since <= time_s <= until for since, until in self.periods(formula))

    def blame(self, formula: f.Formula, time_s: float = 0.0, after: f.Formula | None = None) -> Blame:
        """Why the formula is false at this time."""
        if not f.is_temporal(formula):
            until_s = next((since for since, _ in self.periods(formula) if since > time_s), self._end_s)
            return Blame(formula, time_s, until_s, after=after)
        match formula:
            case f.And(parts):
                failing = [part for part in parts if not self.holds(part, time_s)] or parts
                return min((self.blame(part, time_s, after) for part in failing), key=lambda each: each.progress[1])
            case f.Or(parts):
                return max((self.blame(part, time_s, after) for part in parts), key=lambda each: each.progress)
            case f.Implies(left, right):
                return self.blame(right, time_s, left)
            case f.Always(operand, (low_s, high_s)):
                broken_s = self._first_false(operand, time_s + low_s)
                found = self.blame(operand, min(broken_s, self._end_s), after)
                return found if f.is_temporal(operand) else replace(found, lifted_s=time_s + high_s)
            case f.Eventually() | f.Until():
                if (id(formula), time_s) not in self._goals:
                    self._goals[id(formula), time_s] = formula, self._unmet(formula, time_s, after)
                return self._goals[id(formula), time_s][1]
            case f.Not(f.Until(_, right, (low_s, _))):
                met_s = next((max(since, time_s) for since, end in self.periods(right) if end >= time_s + low_s), 0.0)
                return self.blame(f.Not(right), met_s, after)
            case f.Not(operand):
                return self.blame(negated(operand), time_s, after)
        raise ValueError("X has no meaning in continuous time")

    def _first_false(self, formula: f.Formula, time_s: float) -> float:
        """From this time on; infinite if the formula holds to the end."""
        for since, until in self.periods(formula):
            if since <= time_s <= until:
                following_s = next((start for start, _ in self.periods(formula) if start > until), self._end_s)
                return math.inf if until >= self._end_s else min(until + JUST_AFTER_S, (until + following_s) / 2)
        return time_s

    def _unmet(self, formula: f.Eventually | f.Until, time_s: float, after: f.Formula | None) -> Blame:
        guard, body = (formula.left, formula.right) if isinstance(formula, f.Until) else (f.TRUE, formula.operand)
        since_s, until_s = (time_s + bound_s for bound_s in formula.interval)
        if isinstance(body, f.Or) and all(isinstance(way, f.And) and f.is_temporal(way) for way in body.operands):
            ways = [self.blame(f.Until(guard, way, formula.interval), time_s, after) for way in body.operands]
            return max(ways, key=lambda each: each.progress)
        parts = f.conjuncts(body)
        states = list(takewhile(lambda part: not f.is_temporal(part) and not _is_time(part), parts)) or [parts[0]]
        witness, rest = f.all_of(states), parts[len(states) :]
        for part in rest:
            if isinstance(part, f.Compare) and _is_time(part):
                since_s = max(since_s, part.value) if part.op[0] == ">" else since_s
                until_s = min(until_s, part.value) if part.op[0] == "<" else until_s
        broken_s = self._first_false(guard, time_s)
        staying = [part for part in f.conjuncts(guard) if _is_stay(part, after)]
        if staying and broken_s >= min(self._first_false(part, time_s) for part in staying):
            # What is owed on leaving a place is judged as the flight leaves it.
            left_s = min(broken_s, self._end_s)
            if not f.is_temporal(witness) and not self.holds(witness, left_s):
                return Blame(witness, time_s, left_s, is_goal=True, after=after)
            return self.blame(body, left_s, after)
        stays = periods.intersection(self.periods(witness), [(since_s, until_s)]) if since_s <= until_s else []
        if not stays:
            return Blame(witness, since_s, until_s, is_goal=True, after=after)
        if stays[0][0] >= broken_s or not rest:
            return replace(self.blame(guard, min(broken_s, self._end_s), after), before=witness)
        tries = [moment_s for stay in stays[:_MOST_STAYS_TRIED] for moment_s in stay if moment_s < broken_s]
        owed = f.And(tuple(rest))
        best = max((self.blame(owed, moment_s, witness) for moment_s in tries), key=lambda each: each.progress)
        return replace(best, visits_made=best.visits_made + 1)


def _is_time(formula: f.Formula) -> bool:
    return isinstance(formula, f.Compare) and formula.signal == "time"


def _is_stay(guard: f.Formula, after: f.Formula | None) -> bool:
    """Whether the guard only says that the flight is still at the place that it has just come to."""
    places = places_in(guard)
    near = all(
        isinstance(node, f.Or | f.Region) or (isinstance(node, f.Compare) and node.op == "<=") for node in f.walk(guard)
    )
    return near and bool(places) and set(places) <= set(places_in(after))


def negated(formula: f.Formula) -> f.Formula:
    """The negation, one level further in."""
    match formula:
        case f.Not(operand):
            return operand
        case f.And(parts):
            return f.Or(tuple(map(f.Not, parts)))
        case f.Or(parts):
            return f.And(tuple(map(f.Not, parts)))
        case f.Implies(left, right):
            return f.And((left, f.Not(right)))
        case f.Always(operand, interval):
            return f.Eventually(f.Not(operand), interval)
        case f.Eventually(operand, interval):
            return f.Always(f.Not(operand), interval)
    return f.Not(formula)
