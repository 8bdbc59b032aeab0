"""TaskIR to the normal form. This is the one place that knows what each word of TaskIR means."""

from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError
from typing import TypeVar

from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.mission.goals import spell_goal
from uav_nl2stl.mission.places import Places
from uav_nl2stl.mission.type_check import MissionError, Problem
from uav_nl2stl.world import World
from uav_schemas.task_ir import Action, Avoid, Bound, Scope, StayWithin, TaskIR, TimeWindow
from uav_schemas.world import InitialState, WorldMap

_Item = TypeVar("_Item")


def lower(task_ir: TaskIR, world: World | WorldMap, start: InitialState) -> n.NormalForm:
    """The mission's normal form, or a MissionError for a TaskIR that is ill typed or has an open question."""
    for doubt in task_ir.uncertainty:
        raise MissionError(Problem("uncertainty", f"{doubt.text!r} needs clarification ({doubt.reason})"))
    return _Lowering(task_ir, World.of(world) if isinstance(world, WorldMap) else world, start).form()


def _distinct(items: list[_Item]) -> tuple[_Item, ...]:
    return tuple(dict.fromkeys(items))


class _Lowering:
    def __init__(self, task_ir: TaskIR, world: World, start: InitialState) -> None:
        self._task_ir, self._world, self._start = task_ir, world, start
        self._places = Places(task_ir, world, start)
        self._visits: list[n.Visit] = []
        self._responses: list[n.Response] = []
        self._own: dict[str, tuple[int, ...]] = {}
        self._last: dict[str, tuple[int, ...]] = {}
        self._scopes = [each.scope for each in (*task_ir.avoid, *task_ir.metric_bounds) if each.scope]
        self._add_goals()
        self._add_order()
        self._add_ending()
        self._ancestors = self._closure()

    def form(self) -> n.NormalForm:
        task_ir, places = self._task_ir, self._places
        invariants: list[n.Invariant] = []
        gaps: list[n.Gap] = []
        entry_limits: list[n.EntryLimit] = []
        for number, avoid in enumerate(task_ir.avoid):
            citation = n.Citation(f"avoid.{number}", avoid.span)
            if avoid.entries:
                entry_limits += [
                    n.EntryLimit(places.at(name), avoid.entries, citation) for name in places.members(avoid.target)
                ]
            else:
                invariants += self._avoid(avoid, citation)
        for number, bound in enumerate(task_ir.metric_bounds):
            citation = n.Citation(f"metric_bounds.{number}", bound.span)
            invariants += (
                self._within(bound, citation) if isinstance(bound, StayWithin) else self._bound(bound, citation)
            )
        for number, window in enumerate(task_ir.time_windows):
            citation = n.Citation(f"time_windows.{number}", window.span)
            if window.goal is None:
                invariants += self._end_of_flight(window, citation)
            elif window.after is None:
                invariants += self._window(window.goal, window, citation)
            else:
                gaps += self._gaps(window.after, window.goal, window, citation)
        visits = tuple(replace(visit, after=n.latest_of(visit.after, self._ancestors)) for visit in self._visits)
        ignored = (mention.text or mention.id for mention in task_ir.entities if mention.ignored)
        noted = _distinct([*(note.text for note in task_ir.noted), *ignored])
        return n.NormalForm(
            visits, _distinct(gaps), _distinct(invariants), _distinct(self._responses), _distinct(entry_limits), noted
        )

    def _add_goals(self) -> None:
        places = self._places
        for number, goal in enumerate(self._task_ir.goals):
            fallbacks = [fallback for fallback in self._task_ir.fallbacks if fallback.goal == goal.name]
            spelt = spell_goal(goal, fallbacks, f"goals.{number}", places, self._world)
            if goal.if_entering:
                visit = self._rested(spelt.visits[0])
                self._responses += [
                    n.Response(places.at(name), visit, visit.citation) for name in places.members(goal.if_entering)
                ]
                continue
            first = len(self._visits)
            self._visits += [replace(visit, after=tuple(first + at for at in visit.after)) for visit in spelt.visits]
            self._own[goal.name] = tuple(range(first, len(self._visits)))
            self._last[goal.name] = tuple(first + at for at in spelt.last)

    def _add_order(self) -> None:
        """What is said outright, and what a gap or a scope between two goals implies."""
        task_ir = self._task_ir
        pairs = [
            *((order.before, order.after) for order in task_ir.sequence),
            *((window.after, window.goal) for window in task_ir.time_windows),
            *((scope.after, scope.until) for scope in self._scopes),
        ]
        for before, after in pairs:
            if before and after:
                for index in self._own[after]:
                    self._put_after(index, self._own[before])

    def _put_after(self, index: int, earlier: tuple[int, ...]) -> None:
        self._visits[index] = replace(self._visits[index], after=(*self._visits[index].after, *earlier))

    def _closure(self) -> tuple[frozenset[int], ...]:
        try:
            return n.closure([visit.after for visit in self._visits])
        except CycleError:
            raise MissionError(Problem("sequence", "the order, with the gaps and scopes, runs in a circle")) from None

    def _add_ending(self) -> None:
        """A lone landing that nothing follows ends the flight. Failing that, and a finish, so does coming home."""
        visits, home = self._visits, self._places.home
        open_ends = n.latest_of(tuple(range(len(visits))), self._closure())
        patrolled = {
            at
            for goal in self._task_ir.goals
            if goal.action is Action.PATROL and not goal.ordered
            for at in self._own.get(goal.name, ())
        }
        landings = [at for at in open_ends if isinstance(visits[at].manner, n.Land)]
        homecomings = [
            at
            for at in open_ends
            if visits[at].areas == (home,) and visits[at].manner == n.Pass() and at not in patrolled
        ]
        if not any(visit.final for visit in visits):
            if len(landings) == 1:
                visits[landings[0]] = replace(visits[landings[0]], final=True)
            elif homecomings:
                self._end_at_home(homecomings[-1])
            elif any(scope.way_back for scope in self._scopes):
                visits.append(n.Visit((home,), citation=n.Citation(remark="a way back was spoken of")))
                self._end_at_home(len(visits) - 1)
        if any(scope.way_back for scope in self._scopes):
            ending = self._homecoming()
            if visits[ending].final:
                later = {at for at, earlier in enumerate(self._closure()) if ending in earlier}
                self._put_after(ending, tuple(at for at in range(len(visits)) if at != ending and at not in later))
        visits[:] = map(self._rested, visits)

    def _end_at_home(self, index: int) -> None:
        visit = self._visits[index]
        others = tuple(at for at in range(len(self._visits)) if at != index)
        manner = n.Land() if self._world.on_surface(*self._start.position) else n.Pass()
        self._visits[index] = replace(visit, manner=manner, final=True, after=others)

    def _rested(self, visit: n.Visit) -> n.Visit:
        """A landing on the way lasts for a stay, unless a time was said."""
        if isinstance(visit.manner, n.Land) and not visit.final and not visit.dwell_s:
            return replace(visit, dwell_s=max(self._world.rules.dwell_s, 1.0))
        return visit

    def _homecoming(self) -> int:
        """Where the way back leads: the last visit of home that follows another, or else the flight's end."""
        visits, ancestors = self._visits, self._closure()
        homes = [
            at
            for at, visit in enumerate(visits)
            if visit.areas == (self._places.home,) and (visit.after or visit.final)
        ]
        return max(homes or [at for at, visit in enumerate(visits) if visit.final], key=lambda at: len(ancestors[at]))

    def _period(self, scope: Scope | None) -> Iterator[n.Period]:
        if scope is None:
            yield n.THROUGHOUT
        elif scope.once_in:
            yield from (n.Period(trigger=self._places.at(name)) for name in self._places.members(scope.once_in))
        elif scope.way_back:
            home = self._homecoming()
            since = n.latest_of(self._visits[home].after, self._ancestors)
            yield n.Period(since, () if self._visits[home].final else (home,))
        else:
            since, until = (self._latest(name) if name else () for name in (scope.after, scope.until))
            yield n.Period(since, until)

    def _latest(self, goal: str) -> tuple[int, ...]:
        return n.latest_of(self._own[goal], self._ancestors)

    def _avoid(self, avoid: Avoid, citation: n.Citation) -> Iterator[n.Invariant]:
        periods = list(self._period(avoid.scope))
        if avoid.until:
            until = self._latest(avoid.until)
            lasting = any(
                visit.dwell_s or visit.final or visit.manner != n.Pass()
                for visit in map(self._visits.__getitem__, until)
            )
            periods = [n.Period(until=until, through_stay=lasting)]
        if bulk := self._places.in_bulk(avoid.target):
            areas = [n.Area(n.Nearness.OVER, bulk, avoid.margin_m)]
        else:
            areas = [self._places.above(name, avoid.margin_m) for name in self._places.members(avoid.target)]
        return (n.Invariant(n.KeepOut(area), period, None, citation) for area in areas for period in periods)

    def _within(self, bound: StayWithin, citation: n.Citation) -> Iterator[n.Invariant]:
        name, *others = self._places.members(bound.target)
        if others:
            raise MissionError(Problem(citation.field, "a flight stays within one place, not a group"))
        area = self._places.at(name) if bound.distance_m is None else self._places.around(name, bound.distance_m)
        return (n.Invariant(n.KeepIn(area), period, None, citation) for period in self._period(bound.scope))

    def _bound(self, bound: Bound, citation: n.Citation) -> Iterator[n.Invariant]:
        requirements: list[n.Requirement] = []
        if bound.min is not None:
            requirements.append(n.Limit(bound.signal, "min", bound.min))
        if bound.max is not None:
            requirements.append(n.Limit(bound.signal, "max", bound.max))
        if bound.at is not None:
            requirements.append(
                n.Limit("speed", "max", bound.at, pace=True) if bound.signal == "speed" else n.Cruise(bound.at)
            )
        wheres: list[n.Area | None] = [None]
        if bound.over and (bulk := self._places.in_bulk(bound.over)):
            wheres = [n.Area(n.Nearness.LEVEL, bulk, bound.within_m)]
        elif bound.over:
            wheres = [self._places.around(name, bound.within_m) for name in self._places.members(bound.over)]
        for period in self._period(bound.scope):
            yield from (n.Invariant(each, period, where, citation) for each in requirements for where in wheres)

    def _end_of_flight(self, window: TimeWindow, citation: n.Citation) -> Iterator[n.Invariant]:
        ends_s = [] if window.latest_s is None else [window.latest_s]
        if window.reserve_s is not None or window.reserve_share is not None:
            if (endurance_s := self._start.endurance_s) is None:
                raise MissionError(Problem(citation.field, "a reserve needs the endurance, which is not known"))
            reserve_s = max(window.reserve_s or 0.0, (window.reserve_share or 0.0) * endurance_s)
            ends_s.append(round(endurance_s - reserve_s, 6))
            citation = replace(citation, remark=f"{reserve_s:.4g} s of the endurance stay in reserve")
        return (n.Invariant(n.Limit("time", "max", end_s), citation=citation) for end_s in ends_s)

    def _window(self, goal: str, window: TimeWindow, citation: n.Citation) -> Iterator[n.Invariant]:
        for index in self._last[goal] if window.latest_s is not None else ():
            visit = self._visits[index]
            if visit.latest_s is None or (window.latest_s or 0.0) < visit.latest_s:
                self._visits[index] = replace(visit, latest_s=window.latest_s, deadline_citation=citation)
        for index in self._own[goal] if window.earliest_s else ():
            visit = self._visits[index]
            for area in visit.areas:
                if area == self._places.home:
                    # The flight starts there, so only coming back can be too early.
                    self._visits[index] = replace(
                        visit, earliest_s=max(visit.earliest_s, window.earliest_s or 0.0), deadline_citation=citation
                    )
                else:
                    yield n.Invariant(n.KeepOut(area), n.Period(before_s=window.earliest_s), None, citation)

    def _gaps(self, since: str, goal: str, window: TimeWindow, citation: n.Citation) -> Iterator[n.Gap]:
        own = self._own[goal]
        for index in own:
            least_s = window.earliest_s if self._ancestors[index].isdisjoint(own) else None
            most_s = window.latest_s if index in self._last[goal] else None
            if least_s or most_s is not None:
                yield n.Gap(self._latest(since), index, least_s or 0.0, most_s, citation)
