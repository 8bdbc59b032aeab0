"""The order of visits, with its gaps and scopes, unfolded into nested eventualities.

A visit with several predecessors stands in the formula several times, and yet has one witness: the latest of its
copies' witnesses comes after all the predecessors, and satisfies all that follows. That fails only for a *tie*, a
greatest gap or a scope from one visit to another, when some other predecessor of the second is in no order with the
first. So the formula has one case for each way of putting those in order.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from uav_nl2stl.logic import formula as f
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.mission.atoms import inside
from uav_nl2stl.mission.type_check import MissionError, Problem
from uav_nl2stl.mission.witnesses import ways_of
from uav_nl2stl.world import World

MAX_UNFOLDED_VISITS = 2_000
MAX_ORDER_CASES = 64

Ancestors = tuple[frozenset[int], ...]
Tie = tuple[tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True)
class Guard:
    """A state that holds for a period with an `until`."""

    state: f.Formula
    period: n.Period


def unfold(
    form: n.NormalForm, world: World, guards: Sequence[Guard] = (), *, timed: bool, only: frozenset[int] | None = None
) -> f.Formula:
    """All the visits are made. With `only`, just those, and with no regard to deadlines and gaps."""
    gaps = form.gaps if timed and only is None else ()
    ties: list[Tie] = [(gap.since, (gap.visit,)) for gap in gaps if gap.most_s is not None]
    ties += [(guard.period.since, guard.period.until) for guard in guards if guard.period.since]
    orders = list(islice(_orders(form.ancestors, ties), MAX_ORDER_CASES + 1))
    if len(orders) > MAX_ORDER_CASES:
        raise MissionError(Problem("sequence", "too many goals around a gap or a scope are in no order; give one"))
    members = [index for index in range(len(form.visits)) if only is None or index in only]
    trees = [_Tree(form, world, order, members, guards, gaps, timed, only is None) for order in orders]
    if sum(tree.size() for tree in trees) > MAX_UNFOLDED_VISITS:
        raise MissionError(Problem("goals", f"the order unfolds past the limit of {MAX_UNFOLDED_VISITS:,} visits"))
    return f.any_of(tree.formula() for tree in trees)


def _orders(ancestors: Ancestors, ties: list[Tie]) -> Iterator[Ancestors]:
    """Orders that together allow what this one does, in which each tie starts at one visit and has no side entry."""

    def with_links(*links: tuple[int, int]) -> Ancestors:
        return n.closure([(*own, *(a for a, b in links if b == index)) for index, own in enumerate(ancestors)])

    for since, until in ties:
        first, *rivals = latest = n.latest_of(since, ancestors)
        loose = [
            other
            for other in sorted(frozenset[int]().union(*(ancestors[end] for end in until)))
            if other != first and other not in ancestors[first] and first not in ancestors[other]
        ]
        if rivals:
            cases = [with_links(*((other, last) for other in latest if other != last)) for last in latest]
        elif loose:
            cases = [with_links((loose[0], first)), with_links((first, loose[0]))]
        else:
            continue
        for case in cases:
            yield from _orders(case, ties)
        return
    yield ancestors


class _Tree:
    def __init__(
        self,
        form: n.NormalForm,
        world: World,
        ancestors: Ancestors,
        members: list[int],
        guards: Sequence[Guard],
        gaps: Sequence[n.Gap],
        timed: bool,
        whole: bool,
    ) -> None:
        self._visits, self._ancestors, self._gaps = form.visits, ancestors, gaps
        self._timed, self._deadlines = timed, timed and whole
        self._ways = {index: ways_of(form.visits[index], world, form.counts_exits) for index in members}
        direct = {index: n.latest_of(tuple(sorted(ancestors[index])), ancestors) for index in members}
        self._roots = [index for index in members if not direct[index]]
        self._next = {index: [later for later in members if index in direct[later]] for index in members}
        # STL cannot share a witness between a long gap and the visits inside it, so there the first entry is the one.
        self._long = [gap for gap in gaps if gap.most_s is not None and direct[gap.visit] != (self._last(gap.since),)]
        self._guards = [
            *guards,
            *(Guard(f.Not(self._begun(g.visit)), n.Period(g.since, (g.visit,))) for g in self._long),
        ]

    def size(self) -> int:
        @cache
        def of(index: int) -> int:
            passages = sum(way.done is not None for way in self._ways[index])
            return max(passages, 1) * (1 + sum(map(of, self._next[index])))

        return sum(map(of, self._roots))

    def formula(self) -> f.Formula:
        return f.all_of(self._step(None, root, 0.0) for root in self._roots)

    def _last(self, members: tuple[int, ...]) -> int:
        return n.latest_of(members, self._ancestors)[0]

    def _begun(self, index: int) -> f.Formula:
        return f.any_of(way.begun for way in self._ways[index])

    def _leads_to(self, index: int, ends: tuple[int, ...]) -> bool:
        return any(index in self._ancestors[end] for end in ends)

    def _guard_between(self, earlier: int | None, later: int) -> f.Formula:
        return f.all_of(
            guard.state
            for guard in self._guards
            if (later in guard.period.until or self._leads_to(later, guard.period.until))
            and (
                not guard.period.since
                or (earlier is not None and self._last(guard.period.since) in (earlier, *self._ancestors[earlier]))
            )
        )

    def _guard_during(self, index: int) -> f.Formula:
        return f.all_of(
            guard.state
            for guard in self._guards
            if (
                self._leads_to(index, guard.period.until) or (guard.period.through_stay and index in guard.period.until)
            )
            and self._ancestors[index].issuperset(guard.period.since)
        )

    def _step(self, earlier: int | None, index: int, wait_s: float) -> f.Formula:
        """The visit, and all after it, no sooner than `wait_s` from now."""
        visit, guard = self._visits[index], self._guard_between(earlier, index)
        limits_s = [gap.most_s for gap in self._gaps if gap.visit == index and gap not in self._long]
        high_s = wait_s + min((limit_s for limit_s in limits_s if limit_s is not None), default=math.inf)
        window: list[f.Formula] = []
        if self._deadlines and visit.earliest_s:
            window.append(f.Compare("time", ">=", visit.earliest_s))
        if self._deadlines and visit.latest_s is not None:
            if earlier is None:
                high_s = visit.latest_s
            else:
                window.append(f.Compare("time", "<=", visit.latest_s))
        return _sometime(guard, self._made(index, window), f.Interval(wait_s, high_s))

    def _made(self, index: int, window: list[f.Formula]) -> f.Formula:
        visit, ways, guard = self._visits[index], self._ways[index], self._guard_during(index)
        if ways[0].done is not None:
            return f.any_of(
                f.all_of(
                    [
                        way.begun,
                        *window,
                        _sometime(
                            f.all_of([way.during, guard]), f.all_of([way.done, *self._rest(index, way.there, 0.0)])
                        ),
                    ]
                )
                for way in ways
                if way.done is not None
            )
        dwell_s = visit.dwell_s if self._timed else 0.0
        if visit.final:
            witness = f.any_of(f.Always(f.all_of([way.during, guard])) for way in ways)
        else:
            witness = f.any_of(f.Always(way.during, f.Interval(0.0, dwell_s)) if dwell_s else way.begun for way in ways)
        return f.all_of([witness, *window, *self._rest(index, f.any_of(way.there for way in ways), dwell_s)])

    def _rest(self, index: int, there: f.Formula, dwell_s: float) -> list[f.Formula]:
        """What is owed from the start of a stay, or from the end of a passage."""
        guard, successors = self._guard_during(index), self._next[index]
        owed: list[f.Formula] = [
            f.Eventually(self._begun(g.visit), f.Interval(0.0, g.most_s or 0.0))
            for g in self._long
            if self._last(g.since) == index
        ]
        pauses = [gap for gap in self._gaps if gap.least_s and index in gap.since]
        if pauses:
            owed.append(f.all_of(f.Not(inside(area)) for area in self._visits[index].areas))
            owed += [f.Always(f.Not(self._begun(gap.visit)), f.Interval(0.0, gap.least_s)) for gap in pauses]
        if pauses or self._lingers(index, dwell_s):
            afterwards = f.all_of([*owed, *(self._step(index, later, 0.0) for later in successors)])
            return [f.Until(f.all_of([there, guard]), afterwards, f.Interval(dwell_s))]
        rest = [*owed, *(self._step(index, later, dwell_s) for later in successors)]
        carried = {state for later in successors for state in f.conjuncts(self._guard_between(index, later))}
        if dwell_s and not (successors and carried.issuperset(set(f.conjuncts(guard)) - {f.TRUE})):
            # A window is cut at the end of the trace, so the flight must be shown to outlast the dwell.
            rest.append(_sometime(guard, f.TRUE, f.Interval(dwell_s)))
        return rest

    def _lingers(self, index: int, dwell_s: float) -> bool:
        """Whether the stay needs an end apart from its start: a tie counts from it, and it cannot just begin later."""
        scoped = any(guard.period.since and self._last(guard.period.since) == index for guard in self._guards)
        if not scoped and not any(gap.most_s is not None and self._last(gap.since) == index for gap in self._gaps):
            return False
        return (
            (scoped and dwell_s > 0)
            or any(self._last(gap.since) == index for gap in self._long)
            or self._ways[index][0].done is not None
            or self._visits[index].latest_s is not None
            or any(gap.visit == index for gap in self._gaps)
            or any(index in guard.period.until for guard in self._guards)
        )


def _sometime(guard: f.Formula, operand: f.Formula, interval: f.Interval = f.UNBOUNDED) -> f.Formula:
    return f.Eventually(operand, interval) if guard == f.TRUE else f.Until(guard, operand, interval)
