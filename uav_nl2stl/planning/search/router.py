"""Runs the search kernels: owns their memory, watches the clock, and reads the route back."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from uav_nl2stl.arrays import Booleans
from uav_nl2stl.planning.clock import OutOfBudget, SearchBudget
from uav_nl2stl.planning.search import kernels
from uav_nl2stl.planning.search.automaton import GoalAutomaton
from uav_nl2stl.planning.search.bounds import PlanView, lower_bounds, true_times
from uav_nl2stl.planning.search.kernels import Bounds, Frontier, LatticeAirspace
from uav_nl2stl.planning.search.lattice import Lattice

MAX_LABELS = 2**24
_MAX_PAGES = 2**24
_STEPS_PER_CALL = 20_000
_EXPANSIONS_PER_FULL_SEARCH = 0.2  # per node: what `true_times` costs for one place
_GREEDY_EXPANSIONS = 2.0  # per node and place
_GREED = 1e4  # the time still to go decides, and the time gone breaks ties


class Arrival(NamedTuple):
    node: int
    time_s: float


class Router:
    """Finds routes through one airspace. A route is its nodes, each with the time of getting or progressing there."""

    def __init__(
        self,
        space: LatticeAirspace,
        lattice: Lattice,
        places: Booleans,
        starts: Sequence[Arrival],
        budget: SearchBudget,
    ) -> None:
        self._space, self._places, self._starts, self._budget = space, places, starts, budget
        self._plan_view = PlanView(space, lattice)

    def quickest(
        self, automaton: GoalAutomaton, horizon_s: float, parts: Iterable[GoalAutomaton] = ()
    ) -> list[Arrival] | None:
        """The quickest route that the automaton accepts. `parts` are automata that each ask for some of the same.

        Cheap bounds settle most missions. When they have cost as much as the good ones would, the search begins again.
        """
        nodes = self._places.shape[1] * len(set(automaton.place.tolist()))
        bounds = lower_bounds(automaton, self._places, self._plan_view.times, horizon_s, self._budget)
        run = self._run(automaton, bounds, _EXPANSIONS_PER_FULL_SEARCH * nodes)
        if run.outcome != kernels.PAUSED:
            return run.route()
        bounds = lower_bounds(automaton, self._places, partial(true_times, self._space), horizon_s, self._budget)
        # The bounds do not foresee waiting. If one part waits so long that the rest fits in, any such route is best.
        least_s = 0.0
        for part in parts:
            if (route := self.quickest(part, horizon_s)) is None:
                return None
            least_s = max(least_s, route[-1].time_s)
        if least_s:
            run = self._run(automaton, bounds._replace(horizon_s=least_s, greed=_GREED), _GREEDY_EXPANSIONS * nodes)
        return run.route() or self._run(automaton, bounds, math.inf).route()

    def _run(self, automaton: GoalAutomaton, bounds: Bounds, expansions: float) -> "_SearchRun":
        run = _SearchRun(self._space, automaton, bounds, self._starts)
        run.advance(expansions, self._budget)
        return run


class _SearchRun:
    def __init__(
        self, space: LatticeAirspace, automaton: GoalAutomaton, bounds: Bounds, starts: Sequence[Arrival]
    ) -> None:
        self._task = (space, automaton, bounds)
        self.outcome = kernels.PAUSED
        states, nodes = len(automaton.accepting), len(space.graph.points)
        page_bits = max(6, (states * nodes // _MAX_PAGES).bit_length())
        # The most labels that one expansion can make: one for each edge, transition and open period.
        periods = 2 + 2 * int(
            np.diff(np.flatnonzero(np.diff(space.closure_keys, prepend=-1, append=-1))).max(initial=0)
        )
        self._spare = (64 + int(np.diff(automaton.first).max())) * periods
        size = 2**13 + self._spare + len(starts)
        self._frontier = Frontier(
            np.array([1, 0, 1 << page_bits, 0]),
            np.zeros(size, kernels.LABEL),
            np.zeros((size, automaton.carried.shape[1])),
            np.zeros(size, kernels.ENTRY),
            np.zeros((states, (nodes >> page_bits) + 1), np.int32),
            np.zeros(2 * (self._spare + len(starts)) << page_bits, np.int32),
            page_bits,
        )
        for node, time_s in starts:
            kernels.enter(*self._task, self._frontier, 0, states - 1, node, time_s)

    def advance(self, expansions: float, budget: SearchBudget) -> None:
        while self.outcome == kernels.PAUSED and self._frontier.counts[kernels.EXPANDED] <= expansions:
            budget.check()
            self._grow()
            expanded = int(self._frontier.counts[kernels.EXPANDED])
            steps = int(min(_STEPS_PER_CALL, expansions - expanded + 1))
            self.outcome = kernels.advance(*self._task, self._frontier, steps, self._spare)
            budget.spend(int(self._frontier.counts[kernels.EXPANDED]) - expanded)

    def _grow(self) -> None:
        old = self._frontier
        labels, entries, heads, _ = old.counts.tolist()
        if max(labels, entries, heads // 8) > MAX_LABELS:
            raise OutOfBudget(f"the search outgrew its memory of {MAX_LABELS:,} labels")
        self._frontier = old._replace(
            labels=_holding(old.labels, labels + self._spare),
            timers_s=_holding(old.timers_s, labels + self._spare),
            heap=_holding(old.heap, entries + self._spare),
            heads=_holding(old.heads, heads + (self._spare << old.page_bits)),
        )

    def route(self) -> list[Arrival] | None:
        if (number := self.outcome) in (kernels.PAUSED, kernels.EXHAUSTED):
            return None
        labels, parents, numbers = self._frontier.labels, self._frontier.labels["parent"], []
        while number:
            numbers.append(number)
            number = parents[number]
        chain = labels[numbers[::-1]]
        return list(map(Arrival, chain["node"].tolist(), chain["time_s"].tolist()))


def _holding(array: np.ndarray, rows: int) -> np.ndarray:
    if rows <= len(array):
        return array
    larger = np.zeros((2 * rows, *array.shape[1:]), array.dtype)
    larger[: len(array)].view(np.uint8)[...] = array.view(np.uint8)  # as bytes: copying records is several times slower
    return larger
