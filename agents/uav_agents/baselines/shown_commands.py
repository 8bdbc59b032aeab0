"""The commands that carry out an example."""

from collections.abc import Iterator
from graphlib import TopologicalSorter

import numpy as np
import shapely

from uav_agents.baselines.commands import BOUNDS, MOVES, DroneCommand, Verb
from uav_agents.examples import Example
from uav_nl2stl.mission import resolve
from uav_nl2stl.mission.places import Places
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at
from uav_nl2stl.world.world import EVERY
from uav_schemas import Label
from uav_schemas.task_ir import HOME, Action, Avoid, Bound, Goal, Scope, Span, StayWithin

CitedCommand = tuple[DroneCommand, Span | None]
_VERBS = {action: verb for verb, action in MOVES.items()}
_ENDING = (Action.LAND, Action.FINISH)


def commands_of(example: Example) -> Iterator[CitedCommand]:
    """Each with the words that call for it. A mission that cannot be flown is refused at once."""
    if example.label is Label.SAT:
        yield from _CommandWriter(example).commands()
    yield DroneCommand({Label.SAT: Verb.FINISH, Label.UNSAT: Verb.REFUSE}.get(example.label, Verb.ASK)), None


class _CommandWriter:
    def __init__(self, example: Example) -> None:
        self._world, self._start = World.of(example.input.map), example.input.initial_state
        self._task_ir = resolve(example.task_ir, self._world, self._start)
        self._places = Places(self._task_ir, self._world, self._start)
        flight = np.array(example.gold.reference_trajectory)
        self._track = shapely.points(positions_at(flight, np.arange(0, flight[-1, 0] + 0.5, 0.5))[:, 1:3])

    def commands(self) -> Iterator[CitedCommand]:
        task_ir, goals = self._task_ir, self._in_order()
        limits = [
            (command, clause.span, *self._period(clause, goals))
            for clause in (*task_ir.avoid, *task_ir.metric_bounds)
            for command in self._limit(clause)
        ]
        yield from ((command, span) for command, span, since, _ in limits if since is None)
        for window in (window for window in task_ir.time_windows if window.goal is None):
            left_s = (self._start.endurance_s or 0) * (1 - (window.reserve_share or 0)) - (window.reserve_s or 0)
            yield DroneCommand(Verb.FINISH_BY, value=window.latest_s or left_s), window.span
        for goal in (goal for goal in task_ir.goals if goal.if_entering):
            yield DroneCommand(Verb.ONLY_IF_IN, self._said(str(goal.if_entering))), goal.span
            yield DroneCommand(Verb.GO_TO, self._said(self._chosen(goal))), goal.span
        for goal in goals:
            yield from self._visit(goal)
            for command, span, since, until in limits:
                if until == goal.name and goal is not goals[-1]:
                    yield DroneCommand(Verb.LIFT, command.verb if command.verb in BOUNDS else command.place), span
                if since == goal.name:
                    yield command, span

    def _visit(self, goal: Goal) -> Iterator[CitedCommand]:
        places = [self._chosen(goal)] * goal.times
        if goal.action is Action.PATROL:
            lap = [member for target in goal.targets for member in self._places.members(target)]
            places = (lap if goal.ordered else sorted(lap, key=self._reached)) * goal.laps
        verb, laps = _VERBS.get(goal.action, Verb.GO_TO), goal.laps if goal.action is Action.ORBIT else 1
        for place in places:
            size_m = goal.radius_m or goal.spacing_m
            yield DroneCommand(verb, self._said(place), size_m, laps if laps > 1 else None), goal.span
            if goal.dwell_s or goal.action is Action.HOLD:
                yield DroneCommand(Verb.HOLD, value=goal.dwell_s or self._world.rules.dwell_s), goal.span
        for window in (window for window in self._task_ir.time_windows if window.goal == goal.name):
            since = next((self._said(self._chosen(g)) for g in self._task_ir.goals if g.name == window.after), None)
            for verb, seconds in ((Verb.NOT_BEFORE, window.earliest_s), (Verb.BY, window.latest_s)):
                if seconds:
                    yield DroneCommand(verb, since, seconds), window.span

    def _limit(self, clause: Avoid | Bound | StayWithin) -> Iterator[DroneCommand]:
        if isinstance(clause, Avoid):
            yield DroneCommand(
                Verb.ONLY_ONCE if clause.entries else Verb.AVOID, self._said(clause.target), clause.margin_m or None
            )
        elif isinstance(clause, StayWithin):
            yield DroneCommand(Verb.STAY_WITHIN, self._said(clause.target), clause.distance_m)
        else:
            for verb, (signal, end) in BOUNDS.items():
                value = getattr(clause, end) or (clause.at if verb is Verb.MAX_SPEED else None)
                if signal == clause.signal and value:
                    yield DroneCommand(verb, clause.over and self._said(clause.over), value, clause.within_m or None)

    def _period(self, clause: Avoid | Bound | StayWithin, goals: list[Goal]) -> tuple[str | None, str | None]:
        """The goals after which a limit is set and lifted."""
        scope = clause.scope or Scope()
        if scope.way_back:
            return goals[-2].name if len(goals) > 1 else None, None
        return scope.after, scope.until or getattr(clause, "until", None)

    def _in_order(self) -> list[Goal]:
        """Where the mission leaves the order open, as the reference flies it."""
        goals = {goal.name: goal for goal in self._task_ir.goals if not goal.if_entering}
        sorter = TopologicalSorter(
            {name: [o.before for o in self._task_ir.sequence if o.after == name] for name in goals}
        )
        sorter.prepare()
        ordered: list[Goal] = []
        ready: list[Goal] = []
        while ready := [*ready, *(goals[name] for name in sorter.get_ready())]:
            ready.sort(
                key=lambda goal: (goal.action in (*_ENDING, Action.TOUCH_DOWN), self._reached(self._chosen(goal)))
            )
            ordered.append(ready.pop(0))
            sorter.done(ordered[-1].name)
        return ordered

    def _chosen(self, goal: Goal) -> str:
        """Of a goal's places and fallbacks, the open one that the reference comes nearest."""
        choices = [goal.targets, *(each.targets for each in self._task_ir.fallbacks if each.goal == goal.name)]
        for targets in choices:
            members = [member for target in targets for member in self._places.members(target)]
            if usable := [member for member in members if not self._places.is_blocked(member)]:
                return min(usable, key=self._reached)
        return goal.targets[0]

    def _reached(self, place: str) -> tuple[float, int]:
        """By how much the reference misses a place, and when it first comes that near."""
        area = self._places.at(place)
        misses_m = np.maximum(shapely.distance(self._track, self._world.shape(area.place)) - area.reach_m - 3, 0)
        return float(misses_m.min()), int(misses_m.argmin())

    def _said(self, name: str) -> str:
        for mention in self._task_ir.entities:
            if mention.id == name and mention.every:
                return f"{EVERY}{mention.every.category or mention.every.kind}"
            if mention.id == name and mention.position:
                area = self._places.at(name)
                return HOME if area == self._places.home else ",".join(f"{metres:.0f}" for metres in area.place)
        return name
