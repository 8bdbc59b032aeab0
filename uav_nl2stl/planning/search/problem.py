"""A branch of a formula, with the map's standing rules, in the terms of the lattice search."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.fragment import Branch, GoalStep, UnsupportedFormula, Witness, decompose, negation
from uav_nl2stl.planning.clock import TICK_S, tick_after
from uav_nl2stl.planning.position_clauses import (
    AT_REST,
    NEVER,
    RATES,
    SLACK,
    Condition,
    PositionClause,
    moves,
    to_clauses,
)
from uav_nl2stl.verifier.standing import standing_rules
from uav_nl2stl.world import World
from uav_schemas.limits import MAX_FLIGHT_TIME_S

INVARIANT = 0
"""The number of the condition that holds throughout."""
_HOVER_MPS = 1.0  # a goal that asks for less speed than this is met at rest


class Timer(NamedTuple):
    """For `length_s` after a goal is met its conditions are kept, and then its goals become due."""

    length_s: float
    conditions: frozenset[int]
    goals: frozenset[int]
    binding: bool
    """The formula is false if the flight ends sooner. A bare `G[0,d]` is not binding."""


class GoalOption(NamedTuple):
    """One way to meet a goal: be where `witness` holds, at a time in the window. The rest is owed from then on."""

    witness: int
    earliest_s: float
    latest_s: float
    goals: frozenset[int]
    timers: tuple[Timer, ...]
    forever: frozenset[int]


class SearchGoal(NamedTuple):
    guard: int
    """The condition that is kept until the goal is met."""
    options: tuple[GoalOption, ...]


class SearchProblem:
    """Conditions and goals are numbered. A goal's successors have lower numbers than it has."""

    def __init__(self, branch: Branch, world: World, endurance_s: float | None, margin_m: float) -> None:
        self.world, self.margin_m = world, margin_m
        self.top_rates = {"speed": math.inf, "climb": math.inf}
        self.least_speed_mps = 0.0
        self.horizon_s = MAX_FLIGHT_TIME_S
        self.narrowed: str | None = None
        """Set if more is demanded here than the formula does: then finding no flight proves nothing."""
        self.conditions: list[Condition] = [()]
        self.kept = {INVARIANT}
        """The conditions that must hold along edges. The others are only tested at nodes."""
        self.goals: list[SearchGoal] = []
        self._numbers: dict[tuple[f.Formula, tuple[Witness, ...], f.Interval], int] = {}
        standing = decompose(f.all_of(rule.formula for rule in standing_rules(world, endurance_s)))[0]
        clauses = to_clauses(f.all_of([*standing.invariants, *branch.invariants]), world, margin_m)
        self.conditions[INVARIANT] = self._testable(tuple(self._without_flight_limits(clauses)))
        self.roots = frozenset(self._goal(step, step.delay) for step in branch.steps)

    @property
    def speed_mps(self) -> float:
        return self.top_rates["speed"]

    @property
    def climb_mps(self) -> float:
        return min(self.top_rates.values())

    def _cap(self, signal: str, level: float) -> None:
        # Without the tolerance, a flight at the limit reads as the number that was asked for.
        self.top_rates[signal] = min(self.top_rates[signal], round(level + SLACK - f.TOLERANCE, 9))

    def _without_flight_limits(self, clauses: Condition) -> Iterator[PositionClause]:
        """Take out the bounds on speed and on the length of the flight, which shape the search itself."""
        for clause in clauses:
            if not clause.limits and clause.until_s == math.inf:
                self.horizon_s = min(self.horizon_s, clause.since_s)
            elif clause.permanent and len(clause.limits) == 1 and (limit := clause.limits[0]).signal in RATES:
                if limit.above and limit.signal == "speed":
                    self.least_speed_mps = max(self.least_speed_mps, limit.level)
                elif limit.above:
                    yield clause
                elif limit.level > 2 * f.TOLERANCE:
                    self._cap(limit.signal, limit.level)
                elif limit.signal == "speed":
                    yield AT_REST
                else:
                    self._cap("climb", 2 * f.TOLERANCE)  # no climb fits in any flight
            else:
                yield clause

    def _testable(self, clauses: Condition) -> Condition:
        """The clauses, with those that the lattice cannot test replaced by stricter ones that it can."""
        result = []
        for clause in clauses:
            rates = [limit for limit in clause.limits if limit.signal in RATES]
            caps = [limit for limit in rates if not limit.above]
            if clause == AT_REST:
                result.append(clause)
            elif any(cap.level >= self.top_rates[cap.signal] for cap in caps):
                continue
            elif rates:
                self.narrowed = "a bound on speed that holds for part of the flight"
                if usable := [cap for cap in caps if cap.level >= _HOVER_MPS]:
                    self._cap(usable[0].signal, usable[0].level)
                elif caps and len(clause.limits) == 1:
                    result.append(AT_REST)
                else:
                    result.append(clause._replace(limits=tuple(part for part in clause.limits if part not in rates)))
            elif len(clause.limits) > 1 and any(moves(limit, self.world) for limit in clause.limits):
                self.narrowed = "a disjunction over a moving entity"
                fixed = tuple(limit for limit in clause.limits if not moves(limit, self.world))
                result.append(clause._replace(limits=fixed or clause.limits[:1]))
            else:
                result.append(clause)
        return tuple(dict.fromkeys(result))

    def _number(self, condition: Condition, kept: bool) -> int:
        if condition not in self.conditions[1:]:
            self.conditions.append(condition)
        number = self.conditions.index(condition, 1)
        if kept:
            self.kept.add(number)
        return number

    def _keep(self, state: f.Formula) -> int:
        condition = self._testable(to_clauses(state, self.world, self.margin_m))
        return self._number(condition, kept=True) if condition else INVARIANT

    def _goal(self, step: GoalStep, window: f.Interval = f.UNBOUNDED) -> int:
        key = (step.guard, step.options, window)
        if key not in self._numbers:
            options = [option for witness in step.options for option in self._options(witness, window)]
            self.goals.append(SearchGoal(self._keep(_guard_of(step)), tuple(options)))
            self._numbers[key] = len(self.goals) - 1
        return self._numbers[key]

    def _options(self, witness: Witness, window: f.Interval) -> Iterator[GoalOption]:
        if any(isinstance(part, f.Proposition) for part in f.conjuncts(witness.state)):
            raise UnsupportedFormula("takeoff and touchdown can excuse an invariant, but cannot be a goal")
        if any(isinstance(atom, f.Proposition) for atom in f.atoms(witness.state)):
            self.narrowed = "takeoff or touchdown in a goal"
        kept: defaultdict[float, set[int]] = defaultdict(set)
        due: defaultdict[float, set[int]] = defaultdict(set)
        for hold in witness.holds:
            if hold.interval.low_s > 0:
                self.narrowed = "a nested G[a,b] with a > 0"
            number = self._keep(hold.state)
            # A sample shows the speed of the segment that follows it, so a rest lasts one tick more.
            kept[tick_after(hold.interval.high_s + TICK_S * (AT_REST in self.conditions[number] and number > 0))].add(
                number
            )
        for step in witness.then:
            # An upper bound that counts from another goal is not searched for; the verifier has the last word.
            delay_s = tick_after(step.delay.low_s)
            due[delay_s].update(() if Witness() in step.options else (self._goal(step),))
            kept[delay_s].add(self._keep(_guard_of(step)))
        if witness.last:
            kept[math.inf].add(self._number((NEVER,), kept=True))
        for state in _cases(witness.state):
            yield self._option(state, window, kept, due)

    def _option(
        self, state: f.Formula, window: f.Interval, kept: dict[float, set[int]], due: dict[float, set[int]]
    ) -> GoalOption:
        earliest_s, latest_s, place = window.low_s, window.high_s + SLACK / 10, []
        for clause in self._testable(to_clauses(state, self.world)):
            if clause == AT_REST:
                kept = kept | {TICK_S: {*kept.get(TICK_S, ()), self._number((AT_REST,), kept=True)}}
            elif not clause.limits and clause.until_s == math.inf:
                latest_s = min(latest_s, clause.since_s)
            elif not clause.limits and clause.since_s == -math.inf:
                earliest_s = max(earliest_s, clause.until_s)
            else:
                place.append(clause)
        timers = tuple(
            Timer(length_s, frozenset(conditions), frozenset(due.get(length_s, ())), length_s in due)
            for length_s, conditions in kept.items()
            if 0 < length_s < math.inf
        )
        goals, forever = frozenset(due.get(0.0, ())), frozenset(kept.get(math.inf, ()))
        return GoalOption(
            self._number(tuple(place), kept=False), tick_after(earliest_s), latest_s, goals, timers, forever
        )


def _cases(state: f.Formula) -> list[f.Formula]:
    """`(a | b) & c` as `a & c` and `b & c`, so that each place of a choice guides the search by itself."""
    parts = f.conjuncts(state)
    choice = next((part for part in parts if isinstance(part, f.Or)), None)
    if choice is None:
        return [state]
    return [f.all_of([case, *(part for part in parts if part is not choice)]) for case in choice.operands]


def _guard_of(step: GoalStep) -> f.Formula:
    """The guard, less any part that the goal itself must break: `!in(A) U in(A)` hands over along an edge."""
    parts: list[f.Formula] = []
    for part in f.conjuncts(step.guard):
        if len(step.options) == 1 and negation(part) in (wanted := f.conjuncts(step.options[0].state)):
            times = [bound for bound in wanted if isinstance(bound, f.Compare) and bound.signal == "time"]
            parts.append(f.Or((part, f.all_of(times))))
        else:
            parts.append(part)
    return f.all_of(parts)
