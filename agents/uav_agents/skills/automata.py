"""Spot's automata for a platform's formulas, read one state at a time or as decision diagrams."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from uav_agents.skills.platform import Platform
from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv import words as w
from uav_agents.skills.smv.encoding import Encoding, after
from uav_agents.skills.smv.syntax import Valuation
from uav_agents.skills.smv.words import Bdd
from uav_agents.skills.transitions import TransitionSystem
from uav_nl2stl.logic import Formula
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.spot_bridge import require_spot, to_spot

BUCHI = ("low",)
MONITOR = ("monitor", "deterministic")
PARITY = ("parity max odd", "colored", "deterministic", "complete")

_Label = bool | tuple[int, "_Label", "_Label"]
"""A decision on one condition, by its number: what follows if it holds, and what if not."""


class _AutomatonEdge(NamedTuple):
    label: _Label
    target: int
    colours: tuple[int, ...]


class _EdgeTable(NamedTuple):
    start: int
    colours: int
    leaving: list[list[_AutomatonEdge]]


class EncodedAutomaton(NamedTuple):
    state: str
    """The variable that holds it."""
    edges: Bdd
    coloured: list[Bdd]
    """The edges of each colour."""


class Automaton:
    """Spot sees each largest part without temporal operators as one proposition, so the number of inputs in a formula
    costs it nothing. The parts get their meaning back here, and with it their exclusions.
    """

    def __init__(self, formula: Formula, platform: Platform, kind: tuple[str, ...]) -> None:
        parts: dict[Formula, int] = {}
        self.start, self._colours, self._leaving = _translated(_outline(formula, parts), kind)
        self.size = len(self._leaving)
        self._conditions = [platform.condition(part) for part in parts]
        self._tests = [platform.scope.term(condition).evaluate for condition in self._conditions]

    def step(self, state: int, valuation: Valuation) -> int | None:
        """For MONITOR and PARITY. None when a monitor finds that no continuation can satisfy the formula."""
        for label, target, _ in self._leaving[state]:
            while isinstance(label, tuple):
                label = label[1] if self._tests[label[0]](valuation) else label[2]
            if label:
                return target
        return None

    def fails_at(self, run: Iterable[Valuation]) -> int | None:
        state = self.start
        for index, valuation in enumerate(run):
            if (following := self.step(state, valuation)) is None:
                return index
            state = following
        return None

    def update(self, name: str) -> s.Expression:
        """`step` in the plan language, for a variable `name` that holds the state. A failed monitor stays put."""

        def test(label: _Label) -> s.Expression:
            if not isinstance(label, tuple):
                return s.ConstantValue(label)
            condition, then, otherwise = self._conditions[label[0]], label[1], label[2]
            sides = ((condition, then), (s.Operation("!", (condition,)), otherwise))
            ways = [side if rest is True else s.Operation("&", (side, test(rest))) for side, rest in sides if rest]
            return ways[0] if len(ways) == 1 else s.Operation("|", tuple(ways))

        arms = [
            s.Arm(
                s.Operation("&", (s.Operation("=", (s.Name(name), s.literal(state))), test(label))), s.literal(target)
            )
            for state, leaving in enumerate(self._leaving)
            for label, target, _ in leaving
            if target != state
        ]
        return s.CaseExpression((*arms, s.Arm(s.TRUE, s.Name(name))))

    def encoded(self, encoding: Encoding, name: str | None = None) -> EncodedAutomaton:
        conditions, name = list(map(encoding.where, self._conditions)), encoding.fresh(self.size, name)

        def where(label: _Label) -> Bdd:
            if isinstance(label, tuple):
                return conditions[label[0]].ite(where(label[1]), where(label[2]))
            return w.constant(label)[0]

        edges = [
            (where(label) & encoding.exactly({name: source, after(name): target}), colours)
            for source, leaving in enumerate(self._leaving)
            for label, target, colours in leaving
        ]
        coloured = [w.disjunction(edge for edge, has in edges if colour in has) for colour in range(self._colours)]
        return EncodedAutomaton(name, w.disjunction(edge for edge, _ in edges), coloured)


@lru_cache(maxsize=256)
def automaton(formula: Formula, platform: Platform, kind: tuple[str, ...] = BUCHI) -> Automaton:
    return Automaton(formula, platform, kind)


def product(system: TransitionSystem, readers: Sequence[Automaton]) -> tuple[TransitionSystem, list[Bdd]]:
    """The system as Büchi automata read it, and the sets of edges that a run must keep meeting for all to accept."""
    parts = [reader.encoded(system.encoding) for reader in readers]
    start = {**system.start, **{part.state: reader.start for part, reader in zip(parts, readers, strict=True)}}
    edges = system.edges & w.conjunction(part.edges for part in parts)
    accepting = [colour for part in parts for colour in part.coloured]
    return TransitionSystem(system.encoding, start, system.calm, edges), accepting or [edges]


def _outline(formula: Formula, parts: dict[Formula, int]) -> Formula:
    """The formula with a numbered proposition for each of its conditions, which it enters in `parts`."""
    if not f.is_temporal(formula) and not isinstance(formula, f.Not | f.Constant):
        return f.Proposition(f"p{parts.setdefault(formula, len(parts))}")
    operands = f.children(formula)
    if isinstance(formula, f.And | f.Or) and len(now := tuple(p for p in operands if not f.is_temporal(p))) > 1:
        operands = (f.with_children(formula, now), *filter(f.is_temporal, operands))
    return f.with_children(formula, tuple(_outline(operand, parts) for operand in operands))


@lru_cache(maxsize=256)
def _translated(outline: Formula, kind: tuple[str, ...]) -> _EdgeTable:
    graph = require_spot().translate(to_spot(outline), *kind)
    import buddy

    numbers = {graph.register_ap(atom): int(atom.ap_name()[1:]) for atom in graph.ap()}

    def label(node: Any) -> _Label:
        if node in (buddy.bddtrue, buddy.bddfalse):
            return bool(node == buddy.bddtrue)
        return numbers[buddy.bdd_var(node)], label(buddy.bdd_high(node)), label(buddy.bdd_low(node))

    leaving = [
        [_AutomatonEdge(label(edge.cond), edge.dst, tuple(edge.acc.sets())) for edge in graph.out(state)]
        for state in range(graph.num_states())
    ]
    return _EdgeTable(graph.get_init_state_number(), graph.num_sets(), leaving)
