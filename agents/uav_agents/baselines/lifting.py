"""From a formula back to the visits and limits that it demands, so that the mission planner can fly it.

The planner for bare formulas knows neither terrain nor landings and manoeuvres. What is read here only guides the
search: parts that fit no pattern are passed over, and the flight is verified against the formula itself.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from uav_agents.baselines.lifted_states import area_of, invariants_of, visit_of
from uav_nl2stl.logic import formula as f
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.world import World

_Path = tuple[int, ...]
_STAY_SLACK_S = 1e-6


def lifted(formula: f.Formula, world: World) -> n.NormalForm:
    return _Lifter(world).form(formula)


def _clauses(formula: f.Formula) -> Iterator[f.Formula]:
    """The conjuncts, with the first case of each that has several."""
    for part in f.conjuncts(formula):
        if isinstance(part, f.Or) and f.is_temporal(part):
            yield from _clauses(part.operands[0])
        else:
            yield part


class _Lifter:
    def __init__(self, world: World) -> None:
        self._world = world
        self._visits: list[n.Visit] = []
        self._gaps: list[n.Gap] = []
        self._invariants: list[n.Invariant] = []
        self._responses: list[n.Response] = []
        self._entry_limits: list[n.EntryLimit] = []
        self._copies: dict[f.Formula, int] = {}
        self._pause_from: dict[f.Always, _Path] = {}
        self._restated = 0
        """How many visits the clause at hand may be saying again."""

    def form(self, formula: f.Formula) -> n.NormalForm:
        clauses = list(_clauses(formula))
        for kind in (f.Eventually, f.Until):
            for clause in (clause for clause in clauses if isinstance(clause, kind)):
                self._restated = len(self._visits) if kind is f.Until else 0
                self._step(clause, ())
        for lasting in (clause for clause in clauses if isinstance(clause, f.Always)):
            self._lasting(lasting, n.THROUGHOUT)
        visits = self._visits
        for index in (index for index, visit in enumerate(visits) if visit.final):
            for other in range(len(visits)):
                self._order(other, index)
        ancestors = n.closure([visit.after for visit in visits])
        return n.NormalForm(
            tuple(replace(visit, after=n.latest_of(visit.after, ancestors)) for visit in visits),
            tuple(dict.fromkeys(self._gaps)),
            tuple(dict.fromkeys(self._invariants)),
            tuple(self._responses),
            tuple(self._entry_limits),
        )

    def _step(self, node: f.Formula, path: _Path, pauses: tuple[f.Always, ...] = ()) -> None:
        """An eventuality or an until that is owed after the visits on `path`."""
        assert isinstance(node, f.Eventually | f.Until)
        *guard, operand = f.children(node)
        visit, rest = visit_of(operand, self._world)
        if visit is None or (guard and path and self._is_stay(guard[0], path[-1])):
            self._owed(list(_clauses(operand)), path, pauses)
            return
        index = self._place(visit, operand, path)
        self._time(node.interval, path, index)
        for pause in pauses:
            if {area.place for area in visit.areas} & {area.place for area in _areas_in(pause)}:
                self._gaps.append(n.Gap(self._pause_from[pause], index, pause.interval.high_s))
        for state in guard:
            self._guard(state, path, index)
        self._owed(rest, (*path, index), pauses)

    def _owed(self, parts: list[f.Formula], path: _Path, pauses: tuple[f.Always, ...]) -> None:
        for part in parts:
            if isinstance(part, f.Always) and path and part.interval.high_s < math.inf:
                self._pause_from[part], pauses = path[-1:], (*pauses, part)
            elif isinstance(part, f.Always) and path:
                self._lasting(part, n.Period(since=path[-1:]))
        for part in parts:
            if isinstance(part, f.Until) and part.right == f.TRUE and path:
                self._through_stay(part.left, path[-1])
            elif isinstance(part, f.Eventually | f.Until):
                self._step(part, path, pauses)

    def _place(self, visit: n.Visit, operand: f.Formula, path: _Path) -> int:
        """The visit's index. A visit stands once for each that it follows, and again in each "until"."""

        def alike(index: int) -> bool:
            return _identity(self._visits[index]) == _identity(visit)

        said_before = list(filter(alike, range(self._restated)))[sum(map(alike, path)) :]
        index = said_before[0] if said_before else self._copies.setdefault(operand, len(self._visits))
        if index == len(self._visits):
            self._visits.append(visit)
        elif visit.dwell_s > self._visits[index].dwell_s:
            self._visits[index] = replace(self._visits[index], dwell_s=visit.dwell_s)
        if path:
            self._order(path[-1], index)
        return index

    def _order(self, earlier: int, later: int) -> None:
        visit = self._visits[later]
        if earlier != later and later not in n.closure([each.after for each in self._visits])[earlier]:
            self._visits[later] = replace(visit, after=tuple(dict.fromkeys((*visit.after, earlier))))

    def _time(self, interval: f.Interval, path: _Path, index: int) -> None:
        visit, (low_s, high_s) = self._visits[index], interval
        if not path:
            latest_s = min(high_s, visit.latest_s or math.inf)
            self._visits[index] = replace(visit, latest_s=latest_s if latest_s < math.inf else None)
            earliest_s = max(low_s, visit.earliest_s)
            self._visits[index] = replace(self._visits[index], earliest_s=earliest_s)
            return
        # A stay that has an end of its own is followed at once; otherwise the bounds count from its start.
        stay_s = min(self._visits[path[-1]].dwell_s, low_s)
        if low_s > stay_s + _STAY_SLACK_S:
            self._gaps.append(n.Gap(path[-1:], index, low_s - stay_s))
        if high_s < math.inf:
            self._gaps.append(n.Gap(path[-1:], index, most_s=high_s - stay_s))

    def _guard(self, state: f.Formula, path: _Path, index: int) -> None:
        """A guard that also held on the way to the last visit is one invariant with that."""
        for new in invariants_of(state):
            carried = (
                old
                for old in self._invariants
                if (old.requirement, old.where) == (new.requirement, new.where)
                and path
                and old.period.until == path[-1:]
            )
            if old := next(carried, None):
                self._invariants.remove(old)
            since = old.period.since if old else path[-1:]
            self._invariants.append(replace(new, period=n.Period(since, (index,))))

    def _through_stay(self, state: f.Formula, index: int) -> None:
        kept = [invariant.requirement for invariant in invariants_of(state)]
        for number, old in enumerate(self._invariants):
            if old.period.until == (index,) and old.requirement in kept:
                self._invariants[number] = replace(old, period=replace(old.period, through_stay=True))

    def _is_stay(self, guard: f.Formula, index: int) -> bool:
        """Whether a guard says that the flight has not yet left the visit's place."""
        first = f.conjuncts(guard)[0]
        area = area_of(first.operands[0] if isinstance(first, f.Or) else first)
        own = self._visits[index].areas[0]
        return area is not None and area.place == own.place and area.reach_m <= own.reach_m + 1

    def _lasting(self, node: f.Formula, period: n.Period, trigger: n.Area | None = None) -> None:
        """What holds from some time on."""
        match node:
            case _ if not f.is_temporal(node):
                scoped = period != n.THROUGHOUT
                self._invariants += [replace(each, period=period) if scoped else each for each in invariants_of(node)]
            case f.Always(state, (0, high_s)) if high_s < math.inf and period == n.THROUGHOUT:
                self._lasting(state, n.Period(before_s=high_s))
            case f.Always(operand) | f.Until(_, operand) | f.Not(f.Until(_, f.And((_, f.Not(operand))))):
                self._lasting(operand, period)
            case f.And(operands):
                for operand in operands:
                    self._lasting(operand, period)
            case f.Implies(condition, consequence) if area := next(_areas_in(condition), None):
                if isinstance(consequence, f.Always) and not f.is_temporal(consequence.operand):
                    self._lasting(f.Implies(condition, consequence.operand), n.THROUGHOUT)
                self._lasting(consequence, self._after(area, period), area)
            case f.Eventually(operand) if trigger and (visit := visit_of(operand, self._world)[0]):
                self._responses.append(n.Response(trigger, visit))
            case f.Or() if trigger:
                self._entry_limits.append(
                    n.EntryLimit(trigger, sum(isinstance(each, f.Until) for each in f.walk(node)))
                )

    def _after(self, area: n.Area, earlier: n.Period) -> n.Period:
        first = max(earlier.since, default=-1) + 1
        for index, visit in enumerate(self._visits[first:], first):
            if area.place in {own.place for own in visit.areas} and not isinstance(visit.manner, n.Leave):
                return n.Period(since=(index,))
        return n.Period(trigger=area)


def _identity(visit: n.Visit) -> tuple[object, ...]:
    return isinstance(visit.manner, n.Leave), *(area.place for area in visit.areas)


def _areas_in(formula: f.Formula) -> Iterator[n.Area]:
    return filter(None, map(area_of, f.walk(formula)))
