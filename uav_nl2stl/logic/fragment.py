"""The formulas that can be planned for, read as invariants and goal steps.

With negations pushed inward, the fragment is

    φ := state | G[a,b] state | state U[a,b] φ | φ & φ | φ | φ

where `F` is `true U`, and a state is a Boolean mix of atoms. A few more shapes have an equivalent in it on finite
traces: `G(s -> F φ)`, `G F φ`, `G(s -> G r)`, `!(s U r)` and `X φ`. Every rewrite keeps the meaning.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.printer import to_text

__all__ = ["Branch", "GoalStep", "Hold", "UnsupportedFormula", "Witness", "decompose", "negation", "push_negations"]

MAX_ALTERNATIVES = 256
_NEXT_S = 0.1
_INSTANT_S = 1e-5
"""The last point can follow a sample by any time at all, so `!last` must not be read as a whole step more."""
_LAST = f.Proposition("last")


class UnsupportedFormula(Exception):
    """A formula outside the fragment. The message says which part."""


@dataclass(frozen=True, slots=True)
class Hold:
    """`G[interval] state`, counted from the moment of its witness: a dwell or, with no end, a landing."""

    state: f.Formula
    interval: f.Interval


@dataclass(frozen=True, slots=True)
class Witness:
    """What is true at one moment, and what is owed from that moment on."""

    state: f.Formula = f.TRUE
    """True at the moment. It includes the states of the holds that begin at once, and any bound on `time`."""
    holds: tuple[Hold, ...] = ()
    then: tuple["GoalStep", ...] = ()
    last: bool = False
    """The flight ends at this moment."""


@dataclass(frozen=True, slots=True, eq=False)
class GoalStep:
    """`guard U[delay] (option | option ...)`; `delay` counts from the parent's moment, or from t = 0 at the root.

    Equal steps of one formula are one object, so they compare and hash by identity.
    """

    guard: f.Formula
    delay: f.Interval
    options: tuple[Witness, ...]


@dataclass(frozen=True, slots=True)
class Branch:
    """One way to satisfy a formula. In every state formula here, `!` stands on atoms only and `->` is gone."""

    initially: f.Formula
    invariants: tuple[f.Formula, ...]
    """True throughout. `G[a,b] s` has become `time < a | time > b | s`."""
    steps: tuple[GoalStep, ...]


@lru_cache(maxsize=256)
def decompose(formula: f.Formula) -> tuple[Branch, ...]:
    """Branches of which a flight must satisfy one: one for a compiled mission, none for `false`.

    Raises UnsupportedFormula outside the fragment.
    """
    reader = _Decomposer()
    branches = []
    for root in reader.read(push_negations(formula)):
        if root.last:
            raise UnsupportedFormula("`last` outside F or U asks for a flight of no length")
        invariants = f.all_of(_timed(part, hold.interval) for hold in root.holds for part in f.conjuncts(hold.state))
        held = {part for hold in root.holds if hold.interval.low_s == 0 for part in f.conjuncts(hold.state)}
        initially = f.all_of(part for part in f.conjuncts(root.state) if part not in held)
        branches.append(Branch(initially, () if invariants == f.TRUE else f.conjuncts(invariants), root.then))
    return tuple(branches)


def negation(formula: f.Formula) -> f.Formula:
    """`!formula`, pushed inward. A comparison keeps its `!`, since `<=` and `>=` carry a tolerance."""
    match formula:
        case f.Constant(value):
            return f.Constant(not value)
        case f.Not(operand):
            return push_negations(operand)
        case f.And(operands):
            return _either(map(negation, operands))
        case f.Or(operands):
            return _both(map(negation, operands))
        case f.Implies(left, right):
            return _both((push_negations(left), negation(right)))
        case f.Always(operand, interval):
            return f.Eventually(negation(operand), interval)
        case f.Eventually(operand, interval):
            return f.Always(negation(operand), interval)
        case f.Until(left, right, interval):
            if interval.low_s > 0:
                raise _unsupported(formula, "a negated U cannot have a lower bound")
            never = negation(right)
            return f.Or((f.Always(never, interval), f.Until(never, _both((negation(left), never)), interval)))
        case f.Next(operand):
            return f.Or((_LAST, f.Next(negation(operand))))
    return f.Not(formula)


def push_negations(formula: f.Formula) -> f.Formula:
    """The same formula with `!` on atoms only, no `->`, and flat `&` and `|`."""
    match formula:
        case f.Not(operand):
            return negation(operand)
        case f.Implies(left, right):
            return _either((negation(left), push_negations(right)))
        case f.And(operands):
            return _both(map(push_negations, operands))
        case f.Or(operands):
            return _either(map(push_negations, operands))
    return f.with_children(formula, tuple(map(push_negations, f.children(formula))))


def _both(parts: Iterable[f.Formula]) -> f.Formula:
    joined = f.all_of(parts)
    return f.FALSE if f.FALSE in f.conjuncts(joined) else joined


def _disjuncts(formula: f.Formula) -> tuple[f.Formula, ...]:
    return formula.operands if isinstance(formula, f.Or) else (formula,)


def _either(parts: Iterable[f.Formula]) -> f.Formula:
    flat = [leaf for part in parts for leaf in _disjuncts(part)]
    return f.TRUE if f.TRUE in flat else f.any_of(flat)


def _timed(state: f.Formula, interval: f.Interval) -> f.Formula:
    before = f.Compare("time", "<", interval.low_s) if interval.low_s > 0 else f.FALSE
    after = f.Compare("time", ">", interval.high_s) if interval.high_s < math.inf else f.FALSE
    return _either((before, after, state))


def _is_state(formula: f.Formula) -> bool:
    return not any(
        isinstance(node, f.Next | f.Always | f.Eventually | f.Until) or node == _LAST for node in f.walk(formula)
    )


def _unsupported(formula: f.Formula, why: str) -> UnsupportedFormula:
    text = to_text(formula)
    return UnsupportedFormula(f"{why}: {text if len(text) <= 120 else text[:117] + '...'}")


class _Decomposer:
    """Reads a formula, negations pushed, as the witnesses of which one must hold now."""

    def __init__(self) -> None:
        self._steps: dict[tuple[f.Formula, f.Interval, tuple[Witness, ...]], GoalStep] = {}

    def read(self, formula: f.Formula) -> tuple[Witness, ...]:
        if _is_state(formula):
            return () if formula == f.FALSE else (Witness(formula),)
        match formula:
            case f.And(operands):
                return self._conjunction(formula, operands)
            case f.Or(operands):
                states = _either(filter(_is_state, operands))
                parts = (states, *(operand for operand in operands if not _is_state(operand)))
                return self._merged([option for part in parts for option in self.read(part)])
            case f.Eventually(operand, interval):
                return self._until(f.TRUE, interval, self.read(operand))
            case f.Until(left, right, interval):
                if not _is_state(left):
                    raise _unsupported(formula, "the left side of U must have no temporal operator")
                return self._until(left, interval, self.read(right))
            case f.Next(f.Eventually(operand, f.UNBOUNDED)):
                return self._until(f.TRUE, f.Interval(_NEXT_S), self.read(operand))
            case f.Next(operand):
                return self._until(f.TRUE, f.Interval(_NEXT_S, _NEXT_S), self.read(operand))
            case f.Always(operand, interval):
                if _is_state(operand):
                    return (Witness(operand if interval.low_s == 0 else f.TRUE, (Hold(operand, interval),)),)
                return self.read(_unnested(formula))
            case f.Not():  # only `!last` is left
                return self._until(f.TRUE, f.Interval(_INSTANT_S), (Witness(),))
        return (Witness(last=True),)

    def _conjunction(self, formula: f.Formula, operands: tuple[f.Formula, ...]) -> tuple[Witness, ...]:
        choices = [self.read(operand) for operand in operands]
        if math.prod(map(len, choices)) > MAX_ALTERNATIVES:
            raise _unsupported(formula, f"more than {MAX_ALTERNATIVES} alternatives")
        return tuple(
            Witness(
                _both(part.state for part in parts),
                tuple(dict.fromkeys(hold for part in parts for hold in part.holds)),
                tuple(dict.fromkeys(step for part in parts for step in part.then)),
                any(part.last for part in parts),
            )
            for parts in product(*choices)
        )

    def _until(self, guard: f.Formula, delay: f.Interval, options: tuple[Witness, ...]) -> tuple[Witness, ...]:
        key = (guard, delay, options)
        return (Witness(then=(self._steps.setdefault(key, GoalStep(*key)),)),) if options else ()

    def _merged(self, options: list[Witness]) -> tuple[Witness, ...]:
        """`F a | F b` is `F(a | b)`: one step with two options, and not two branches."""
        alike: dict[tuple[f.Formula, f.Interval], tuple[Witness, ...]] = {}
        others = []
        for option in options:
            if len(option.then) == 1 and replace(option, then=()) == Witness():
                step = option.then[0]
                alike[step.guard, step.delay] = alike.get((step.guard, step.delay), ()) + step.options
            else:
                others.append(option)
        return (*others, *(self._until(guard, delay, joined)[0] for (guard, delay), joined in alike.items()))


def _unnested(formula: f.Always) -> f.Formula:
    """An equivalent of `G[a,b] φ` in which that `G` stands over state formulas only."""
    operand, outer = formula.operand, formula.interval
    if isinstance(operand, f.And):
        return f.And(tuple(f.Always(part, outer) for part in operand.operands))
    if isinstance(operand, f.Always):
        inner = operand.interval
        return f.Always(operand.operand, f.Interval(outer.low_s + inner.low_s, outer.high_s + inner.high_s))
    calm = _either(filter(_is_state, _disjuncts(operand)))
    if outer == f.UNBOUNDED:
        match [part for part in _disjuncts(operand) if not _is_state(part)]:
            case [f.Not(f.Proposition("last"))]:
                return f.Eventually(_both((calm, _LAST)))
            case [f.Always(_, f.UNBOUNDED) as forever]:
                return _either((f.Always(calm), f.Until(calm, forever)))
            case [f.Eventually(answer, f.UNBOUNDED)]:
                # One answer serves every earlier request, so only the last one matters.
                quiet = f.Always(_either((calm, answer))) if _is_state(answer) else f.Always(calm, f.Interval(_NEXT_S))
                answered = f.Eventually(_both((answer, quiet)))
                return answered if calm == f.FALSE else _either((f.Always(calm), answered))
            case [f.And(parts)]:
                return f.And(tuple(f.Always(_either((calm, part))) for part in parts))
    raise _unsupported(formula, "this nesting of temporal operators under G cannot be planned for")
