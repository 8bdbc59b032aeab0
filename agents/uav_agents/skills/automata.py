"""Spot's automata for a platform's formulas, read one state of the robot at a time."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from uav_agents.skills.platform import Platform, propositions_of
from uav_agents.skills.smv.scope import Valuation
from uav_nl2stl.logic import Formula
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.spot_bridge import require_spot, to_spot

MONITOR = ("monitor", "deterministic")
PARITY = ("parity max odd", "colored", "deterministic", "complete")


class Move(NamedTuple):
    state: int
    colours: tuple[int, ...]


class Automaton:
    """Spot's translation of a formula. `step` is for the deterministic kinds, MONITOR and PARITY."""

    def __init__(self, formula: Formula, platform: Platform, kind: tuple[str, ...]) -> None:
        self.graph = require_spot().translate(to_spot(formula), *kind)
        self.start: int = self.graph.get_init_state_number()
        names = sorted(propositions_of(formula))
        self._tests = [platform.propositions[name].evaluate for name in names]
        self._variables = [self.graph.register_ap(to_spot(f.Proposition(name))) for name in names]
        self._labels: dict[tuple[object, ...], Any] = {}
        self._moves: dict[tuple[int, tuple[object, ...]], Move | None] = {}

    def letter(self, valuation: Valuation) -> tuple[object, ...]:
        return tuple([test(valuation) for test in self._tests])

    def label(self, letter: tuple[object, ...]) -> Any:
        """The letter as a BDD that fixes every proposition of the formula."""
        if letter not in self._labels:
            import buddy

            label = buddy.bddtrue
            for variable, holds in zip(self._variables, letter, strict=True):
                label &= buddy.bdd_ithvar(variable) if holds else buddy.bdd_nithvar(variable)
            self._labels[letter] = label
        return self._labels[letter]

    def step(self, state: int, valuation: Valuation) -> Move | None:
        """None when a monitor finds that no continuation can satisfy the formula."""
        key = state, self.letter(valuation)
        if key not in self._moves:
            label = self.label(key[1])
            edges = (edge for edge in self.graph.out(state) if (edge.cond & label) == label)
            self._moves[key] = next((Move(edge.dst, tuple(edge.acc.sets())) for edge in edges), None)
        return self._moves[key]

    def fails_at(self, run: Iterable[Valuation]) -> int | None:
        state = self.start
        for index, valuation in enumerate(run):
            if (move := self.step(state, valuation)) is None:
                return index
            state = move.state
        return None


@lru_cache(maxsize=256)
def automaton(formula: Formula, platform: Platform, kind: tuple[str, ...] = ()) -> Automaton:
    return Automaton(formula, platform, kind)
