"""A symbolic transition system, and the search for a fair run in it (Emerson and Lei, 1986)."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from oxidd.bcdd import BCDDSubstitution
from oxidd.util import BooleanOperator

from uav_agents.skills.smv import words as w
from uav_agents.skills.smv.encoding import Encoding, after
from uav_agents.skills.smv.syntax import SmvError, Valuation
from uav_agents.skills.smv.words import Bdd
from uav_schemas.skills import MAX_RUN_STEPS, MAX_SEARCH_ROUNDS


class RoundCounter:
    """Ends a search that would go on for too long."""

    def __init__(self) -> None:
        self.rounds = 0

    def count(self) -> None:
        self.rounds += 1
        if self.rounds > MAX_SEARCH_ROUNDS:
            raise SmvError(f"the search takes more than the limit of {MAX_SEARCH_ROUNDS:,} rounds")
        w.free_dead_nodes()


@dataclass(frozen=True)
class TransitionSystem:
    """`edges` relates the variables of `start`, the free inputs, and the former's next values."""

    encoding: Encoding
    start: Valuation
    calm: Valuation
    """The inputs, each with the value that a run shows unless it needs another."""
    edges: Bdd

    def reachable(self) -> Bdd:
        moves, present = self.edges.exists(self._inputs), self.encoding.variable_set(self.start)
        back = self._renaming(after, str)
        reached = frontier = self.encoding.exactly(self.start)
        for _ in range(MAX_RUN_STEPS):
            frontier = frontier.apply_exists(BooleanOperator.AND, moves, present).substitute(back) & ~reached
            if not frontier.satisfiable():
                return reached
            reached |= frontier
            w.free_dead_nodes()
        raise SmvError(f"some state lies further from the start than the limit of {MAX_RUN_STEPS:,} steps")

    def approaches(self, fairness: Sequence[Bdd], within: Bdd) -> list[list[Bdd]] | None:
        """For each set of edges, the states at most 0, 1, ... steps from it, of those with a run that meets every set
        again and again. None if the start has no such run.
        """
        moves, start, rounds = self.edges.exists(self._inputs), self.encoding.exactly(self.start), RoundCounter()
        fair_moves = [self.edges.apply_exists(BooleanOperator.AND, edges, self._inputs) for edges in fairness]
        while True:
            before, approaches = within, []
            for fair in fair_moves:
                rings = [within & self._before(within, fair)]
                while (wider := rings[-1] | within & self._before(rings[-1], moves)) != rings[-1]:
                    rings.append(wider)
                    rounds.count()
                within = rings[-1]
                approaches.append(rings)
            rounds.count()
            if not (within & start).satisfiable():
                return None
            if within == before:
                return approaches

    def fair_run(self, fairness: Sequence[Bdd], within: Bdd) -> tuple[list[Valuation], int] | None:
        """Its steps, and where its loop starts. It heads for each set in turn by a shortest way, until it repeats."""
        if (approaches := self.approaches(fairness, within)) is None:
            return None
        state, goal, steps = self.start, 0, list[Valuation]()
        seen: dict[tuple[object, ...], int] = {}
        calm = [self.encoding.exactly({name: value}) for name, value in self.calm.items()]
        while (loop_start := seen.setdefault((goal, *state.values()), len(steps))) == len(steps):
            if len(steps) > MAX_RUN_STEPS:
                raise SmvError(f"it is violated, by a run longer than the limit of {MAX_RUN_STEPS:,} steps")
            here, rings = self.encoding.exactly(state), approaches[goal]
            distance = bisect_left(rings, True, key=lambda ring, here=here: (ring & here).satisfiable())  # type: ignore[misc]
            # From ring 0, any fair state will do: that is the last ring.
            edges = here & self.edges & rings[distance - 1].substitute(self._forward)
            if distance == 0:
                edges, goal = edges & fairness[goal], (goal + 1) % len(fairness)
            for preferred in calm:
                edges = narrower if (narrower := edges & preferred).satisfiable() else edges
            chosen = self.encoding.example(edges, [*self.calm, *map(after, state)])
            steps.append({**{name: chosen[name] for name in self.calm}, **state})
            state = {name: chosen[after(name)] for name in state}
            w.free_dead_nodes()
        return steps, loop_start

    def _before(self, states: Bdd, moves: Bdd) -> Bdd:
        return states.substitute(self._forward).apply_exists(BooleanOperator.AND, moves, self._following)

    @cached_property
    def _inputs(self) -> Bdd:
        return self.encoding.variable_set(self.calm)

    @cached_property
    def _following(self) -> Bdd:
        return self.encoding.variable_set(map(after, self.start))

    @cached_property
    def _forward(self) -> BCDDSubstitution:
        return self._renaming(str, after)

    def _renaming(self, old: Callable[[str], str], new: Callable[[str], str]) -> BCDDSubstitution:
        numbers, bits = self.encoding.numbers, self.encoding.bits
        return BCDDSubstitution([pair for n in self.start for pair in zip(numbers(old(n)), bits(new(n)), strict=True)])
