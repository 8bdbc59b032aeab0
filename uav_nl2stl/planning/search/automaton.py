"""A mission's progress as an acyclic automaton: which goals are due, which timers run, and what is kept for good."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from uav_nl2stl.arrays import Booleans, Floats, Integers
from uav_nl2stl.planning.clock import OutOfBudget, SearchBudget
from uav_nl2stl.planning.position_clauses import NEVER, is_fixed
from uav_nl2stl.planning.search.problem import INVARIANT, GoalOption, SearchProblem, Timer

MAX_STATES = 300_000
NONE = -1


class GoalAutomaton(NamedTuple):
    """State q has the transitions `first[q]:first[q + 1]`. They lead to lower numbers, and the last state is initial.

    A transition either meets a goal or lets a timer expire. The search carries each running timer's end in a slot.
    """

    first: Integers  # (Q + 1,)
    accepting: Booleans  # (Q,)
    keeps: Booleans  # (Q, C): the conditions that hold while in the state
    timer_counts: Integers  # (Q,)
    target: Integers  # (E,)
    place: Integers  # (E,): a condition that holds at the node where the transition is taken
    expires: Integers  # (E,): the slot of the timer, or NONE when a goal is met
    earliest_s: Floats  # (E,)
    latest_s: Floats  # (E,)
    carried: Integers  # (E, K): for each slot of the target, the slot that it had, or NONE for a new timer
    lengths_s: Floats  # (E, K): the lengths of the target's timers


class _State(NamedTuple):
    goals: frozenset[int]
    timers: tuple[Timer, ...]
    forever: frozenset[int]


class _Transition(NamedTuple):
    target: int
    place: int
    expires: int
    earliest_s: float
    latest_s: float
    carried: tuple[int, ...]


class Progress:
    """Every state that can be reached from the goals in `roots`, given the nodes at which each condition can hold."""

    def __init__(self, problem: SearchProblem, roots: frozenset[int], places: Booleans, budget: SearchBudget) -> None:
        self._problem, self._budget = problem, budget
        self._meet = cache(lambda one, other: bool((places[one] & places[other]).any()))
        self._within = cache(lambda one, other: not (places[one] & ~places[other]).any())
        self._extent = cache(lambda condition: np.count_nonzero(places[condition]))
        self._implied: list[frozenset[int]] = []
        for goal in problem.goals:
            each = [self._implied_by(option, goal.guard) for option in goal.options]
            self._implied.append(frozenset.intersection(*each))
        self._free = {
            number: option
            for number, goal in enumerate(problem.goals)
            for option in goal.options
            if len(goal.options) == 1 and self._is_free(option, goal.guard)
        }
        self._timer_order: dict[Timer, int] = {}
        self._numbers: dict[_State, int] = {}
        self._transitions: list[list[_Transition]] = []
        self._visit(self._state(roots, [], frozenset())[0])

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def can_cut_short(self) -> bool:
        """Whether the formula lets a flight end in the middle of a hold."""
        return any(state.timers and _settled(state) for state in self._numbers)

    def automaton(self, cut_short: bool = False) -> GoalAutomaton:
        states = list(self._numbers)
        edges = [edge for group in self._transitions for edge in group]
        keeps = np.zeros((len(states), len(self._problem.conditions)), np.bool_)
        for number, state in enumerate(states):
            keeps[number, [INVARIANT, *_held(state), *(self._problem.goals[goal].guard for goal in state.goals)]] = True
        slots = max(len(state.timers) for state in states)
        carried, lengths_s = np.full((len(edges), slots), NONE), np.zeros((len(edges), slots))
        for row, edge in enumerate(edges):
            if edge.carried:
                carried[row, : len(edge.carried)] = edge.carried
                lengths_s[row, : len(edge.carried)] = [timer.length_s for timer in states[edge.target].timers]
        return GoalAutomaton(
            np.cumsum([0, *map(len, self._transitions)], dtype=np.int64),
            np.array([_settled(state) and (cut_short or not state.timers) for state in states]),
            keeps,
            np.array([len(state.timers) for state in states], np.int64),
            np.array([edge.target for edge in edges], np.int64),
            np.array([edge.place for edge in edges], np.int64),
            np.array([edge.expires for edge in edges], np.int64),
            np.array([edge.earliest_s for edge in edges], np.float64),
            np.array([edge.latest_s for edge in edges], np.float64),
            carried,
            lengths_s,
        )

    def _implied_by(self, option: GoalOption, guard: int) -> frozenset[int]:
        """The goals that a flight meets anyway if it takes this option under this guard."""
        successors = option.goals.union(*(timer.goals for timer in option.timers))
        later = successors.union(*(self._implied[goal] for goal in successors))
        return frozenset(goal for goal in later if self._problem.goals[goal].guard in (INVARIANT, guard))

    def _is_free(self, option: GoalOption, guard: int) -> bool:
        """Whether the option can be taken at any time, and taking it never makes the rest harder."""
        problem = self._problem
        return (
            not (option.timers or option.forever or option.earliest_s)
            and option.latest_s == math.inf
            and all(is_fixed(clause, problem.world) for clause in problem.conditions[option.witness])
            and all(problem.goals[goal].guard in (INVARIANT, guard) for goal in option.goals)
        )

    def _left_at(self, place: int, goals: frozenset[int]) -> frozenset[int]:
        """The goals that remain once those that come free at a place are met, such as having left another place."""
        for goal in goals & self._free.keys():
            if self._within(place, self._free[goal].witness):
                return self._left_at(place, goals - {goal} | self._free[goal].goals)
        return goals

    def _state(
        self, goals: frozenset[int], timers: list[tuple[Timer, int]], forever: frozenset[int]
    ) -> tuple[_State, tuple[int, ...]]:
        """The state in its one form, and the slot that each of its timers came from."""
        waiting = frozenset[int]().union(*(timer.goals for timer, _ in timers))
        goals = goals.difference(waiting, *(self._implied[goal] for goal in goals | waiting))
        timers.sort(key=lambda entry: self._timer_order.setdefault(entry[0], len(self._timer_order)))
        return _State(goals, tuple(timer for timer, _ in timers), forever), tuple(slot for _, slot in timers)

    def _visit(self, state: _State) -> int:
        if state not in self._numbers:
            self._budget.check()
            if len(self._numbers) > MAX_STATES:
                raise OutOfBudget(f"the goals can be met in too many orders: over {MAX_STATES:,} states of progress")
            self._transitions.append(list(self._successors(state)))
            self._numbers[state] = len(self._numbers)
        return self._numbers[state]

    def _successors(self, state: _State) -> Iterator[_Transition]:
        running = [(timer, slot) for slot, timer in enumerate(state.timers)]
        for timer, slot in running:
            after, carried = self._state(state.goals | timer.goals, running[:slot] + running[slot + 1 :], state.forever)
            place = min(timer.conditions, key=self._extent)  # all of them hold here; the narrowest guides best
            yield _Transition(self._visit(after), place, slot, 0.0, self._problem.horizon_s, carried)
        held = [number for number in _held(state) if self._problem.conditions[number] != (NEVER,)]
        for goal in sorted(state.goals):
            for option in self._problem.goals[goal].options:
                if all(self._meet(option.witness, number) for number in (INVARIANT, *held)):
                    after, carried = self._state(
                        self._left_at(option.witness, state.goals - {goal} | option.goals),
                        running + [(timer, NONE) for timer in option.timers],
                        state.forever | option.forever,
                    )
                    latest_s = min(option.latest_s, self._problem.horizon_s)
                    yield _Transition(self._visit(after), option.witness, NONE, option.earliest_s, latest_s, carried)


def _held(state: _State) -> frozenset[int]:
    return state.forever.union(*(timer.conditions for timer in state.timers))


def _settled(state: _State) -> bool:
    return not state.goals and not any(timer.binding for timer in state.timers)
