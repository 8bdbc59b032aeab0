"""The speeds and holds to command, so that a route, as the autopilot flies it, keeps the mission's times."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.exporting.route import Route, depths_m, goals_of, polyline, stays_in, with_point_at
from uav_nl2stl.flight_files.plans.flown import FlownPlan, PlanFlight
from uav_nl2stl.logic import formula as f
from uav_nl2stl.verifier import Flight
from uav_nl2stl.verifier.clauses import split
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas.diagnostic import ClauseMargin, Diagnostic

SPEED_SHARE = 0.97  # of a limit, because a controller overshoots
_LEAST_SPEED_MPS = 0.2
_SAME_SPEED = (0.85, 0.98)  # at ease, and in a hurry
_SPARE_DWELL_S = 0.7
_NEAR_M = 3.0
_REPAIRS = 6


@dataclass(frozen=True)
class ExportTrial:
    """A route written, read back, flown and judged."""

    route: Route
    content: str | bytes
    plan: FlownPlan
    diagnostic: Diagnostic
    flight: PlanFlight
    """The one that the diagnostic is of."""

    @property
    def broken(self) -> list[ClauseMargin]:
        return [clause for clause in self.diagnostic.clauses if not clause.passed]

    @property
    def is_late(self) -> bool:
        return any(map(is_lateness, self.broken))


def is_lateness(broken: ClauseMargin) -> bool:
    return broken.unit == "s" or (broken.slack_s or 0) < 0


def speed_limit_mps(stl: f.Formula, world: World) -> float:
    """What may be commanded anywhere on the flight."""
    limits_mps = [world.rules.max_speed_mps]
    for clause in split(stl):
        match clause:
            case f.Always(f.Compare("speed" | "ground_speed", "<" | "<=", value), f.UNBOUNDED):
                limits_mps.append(value)
    return SPEED_SHARE * min(limits_mps)


def _speed_limits_mps(stl: f.Formula) -> list[float]:
    """Wherever and whenever each holds."""
    on_speed = [atom for atom in f.atoms(stl) if isinstance(atom, f.Compare) and atom.signal.endswith("speed")]
    return [atom.value for atom in on_speed if "<" in atom.op and atom.value > _LEAST_SPEED_MPS]


def changes_of_pace(points: Floats, stl: f.Formula, world: World) -> list[int]:
    """The rows at which a flight slows to one of the mission's speed limits, or leaves it behind."""
    speeds_mps = Flight(points, world).rates["speed"]
    crossings = (np.flatnonzero(np.diff(speeds_mps > limit + f.TOLERANCE)) + 1 for limit in _speed_limits_mps(stl))
    return [row for rows in crossings for row in rows.tolist()]


def with_speeds(
    route: Route,
    stl: f.Formula,
    cruise_mps: float,
    vertical_mps: tuple[float, float],
    ground_mps: float,
    *,
    hurries: bool,
) -> Route:
    """A leg that was planned within some speed limit of the mission stays within it. Like speeds are made one.

    `cruise_mps` bounds the speed in three dimensions, and `ground_mps` is the most that the autopilot takes.
    """
    limits_mps = _speed_limits_mps(stl)
    speeds_mps = []
    for start, end in pairwise(route):
        length_m, rise_m = math.dist(start.position, end.position), end.position[2] - start.position[2]
        planned_mps = length_m / (end.arrival_s - start.departure_s)
        top_mps = min([cruise_mps, *(SPEED_SHARE * limit for limit in limits_mps if planned_mps <= limit * 1.02)])
        # Only the ground speed is commanded, and the climb adds to it.
        rate_mps = min(vertical_mps[int(rise_m < 0)], top_mps * abs(rise_m) / length_m)
        is_upright = math.dist(start.position[:2], end.position[:2]) < 0.05
        speeds_mps.append(math.nan if is_upright else min(math.sqrt(max(top_mps**2 - rate_mps**2, 0)), ground_mps))
    first = 0
    for index in range(len(speeds_mps) + 1):
        run = [speed for speed in speeds_mps[first : index + 1] if not math.isnan(speed)]
        if index == len(speeds_mps) or (run and min(run) < _SAME_SPEED[hurries] * max(run)):
            common_mps = min(
                (speed for speed in speeds_mps[first:index] if not math.isnan(speed)),
                default=min(cruise_mps, ground_mps),
            )
            speeds_mps[first:index], first = (
                [max(math.floor(common_mps * 10 + 1e-6) / 10, _LEAST_SPEED_MPS)] * (index - first),
                index,
            )
    return [route[0], *(replace(point, speed_mps=speed) for point, speed in zip(route[1:], speeds_mps, strict=True))]


class Pacer:
    def __init__(self, route: Route, stl: f.Formula, world: World) -> None:
        """Each stay that the mission needs gets a point of the route to hold at."""
        self._world, dwells = world, sorted({goal for goal in goals_of(stl) if goal[1]}, key=lambda goal: goal[1])
        self._dwells: dict[float, tuple[f.Region | f.Compare, float]] = {}
        trace = Flight(polyline(route), world).sampled()
        for place, dwell_s in dwells:
            for stay in stays_in(trace, place):
                times_s = trace.times[stay]
                if times_s[-1] - times_s[0] < dwell_s - 0.3:
                    continue
                inside = [
                    point for point in route if point.departure_s >= times_s[0] and point.arrival_s <= times_s[-1]
                ]
                at_s = float(times_s[trace.margins(place)[stay].argmax()])
                if inside:
                    depths = depths_m(place, np.array([point.position for point in inside]), at_s, world)
                    at_s = max(
                        zip(inside, depths, strict=True),
                        key=lambda pair: (pair[0].departure_s - pair[0].arrival_s, pair[1]),
                    )[0].arrival_s
                route, index = with_point_at(route, at_s)
                self._dwells[route[index].arrival_s] = (place, dwell_s)
        self.route = [replace(point, hold_s=point.departure_s - point.arrival_s) for point in route]

    def without_waits(self, route: Route) -> Route:
        """Holds in the air are cut to what the stays need."""
        return [
            point if point.is_on_surface else replace(point, hold_s=min(point.hold_s, self._dwell_s(point.arrival_s)))
            for point in route
        ]

    def _dwell_s(self, arrival_s: float) -> float:
        return self._dwells[arrival_s][1] if arrival_s in self._dwells else 0.0

    def settle(self, route: Route, judge: Callable[[Route], ExportTrial], *, hurries: bool) -> ExportTrial:
        """Mend short stays, overshot speeds and early arrivals. In a hurry, stays are also cut to their least."""
        trial = judge(route)
        for attempt in range(_REPAIRS):
            if trial.diagnostic.passed:
                break
            mended = self._with_dwells(trial, trims=hurries and attempt < 2)
            if mended == trial.route and not trial.is_late:
                mended = _slowed(trial) or self._delayed(trial, judge) or _with_stops(trial.route)
            if mended == trial.route:
                break
            trial = judge(mended)
        return trial

    def _with_dwells(self, trial: ExportTrial, *, trims: bool) -> Route:
        route = list(trial.route)
        spare_s: dict[int, float] = {}
        for _, trajectory in trial.plan.flights if self._dwells else ():
            trace = Flight(trajectory, self._world).sampled()
            for index, at_s in enumerate(_arrivals_s(route, trajectory)):
                if route[index].arrival_s in self._dwells:
                    place, dwell_s = self._dwells[route[index].arrival_s]
                    spans_s = [trace.times[stay][[0, -1]] for stay in stays_in(trace, place)]
                    since_s, until_s = min(spans_s, key=lambda span: abs(np.clip(at_s, *span) - at_s), default=(0, 0))
                    spare_s[index] = min(spare_s.get(index, math.inf), until_s - since_s - dwell_s)
        for index, spare in spare_s.items():
            hold_s = route[index].hold_s
            if spare < _SPARE_DWELL_S / 2:
                route[index] = replace(route[index], hold_s=math.ceil(math.ceil(hold_s) + _SPARE_DWELL_S - spare))
            elif trims and not route[index].is_on_surface:
                route[index] = replace(
                    route[index], hold_s=max(math.ceil(math.ceil(hold_s) + _SPARE_DWELL_S - spare), 0)
                )
        return route

    def _delayed(self, trial: ExportTrial, judge: Callable[[Route], ExportTrial]) -> Route | None:
        """The shortest wait, at the last fit point before the trouble, after which the first broken clause holds."""
        if not trial.diagnostic.counterexample_trace or trial.broken[0].unit == "m/s":
            return None
        route, clause, trouble = trial.route, trial.diagnostic.violated_clause, trial.diagnostic.counterexample_trace[0]
        arrivals_s = list(_arrivals_s(route, trial.flight.trajectory))
        before = [
            index for index, at_s in enumerate(arrivals_s[:-1]) if at_s + route[index].hold_s < trouble.t - 1
        ] or [0]
        rests = [index for index in before if route[index].departure_s > route[index].arrival_s or route[index].hold_s]
        ahead_s = max(point.departure_s - at_s for point, at_s in zip(route, arrivals_s, strict=True))
        for index in dict.fromkeys([*rests[:-3:-1], int(route[0].is_on_surface)]):

            def waiting(wait_s: int, index: int = index) -> Route:
                return [*route[:index], replace(route[index], hold_s=route[index].hold_s + wait_s), *route[index + 1 :]]

            low_s, high_s = 0, math.ceil(max(ahead_s, 0) + 4)
            if any(each.clause == clause for each in judge(waiting(high_s)).broken):
                continue
            while high_s - low_s > 1:
                middle_s = (low_s + high_s) // 2
                is_early = any(each.clause == clause for each in judge(waiting(middle_s)).broken)
                low_s, high_s = (middle_s, high_s) if is_early else (low_s, middle_s)
            return waiting(high_s)
        return None


def _slowed(trial: ExportTrial) -> Route | None:
    """For a small overshoot, as where a climb begins at full speed."""
    excess_mps = -min((clause.margin or 0.0 for clause in trial.broken if clause.unit == "m/s"), default=0.0)
    step_mps = math.ceil(excess_mps * 10) / 10
    if not 0 < step_mps < min(point.speed_mps for point in trial.route[1:]) / 6:
        return None
    return [trial.route[0], *(replace(each, speed_mps=round(each.speed_mps - step_mps, 1)) for each in trial.route[1:])]


def _with_stops(route: Route) -> Route:
    """Speeds blend at a waypoint, and corners are cut: stop where the speed changes, or else everywhere."""
    for is_everywhere in (False, True):
        stopping = [
            replace(point, hold_s=max(point.hold_s, 1))
            if (is_everywhere or following.speed_mps != point.speed_mps) and not following.is_on_surface
            else point
            for point, following in pairwise(route[1:])
        ]
        if stopping != route[1:-1]:
            return [route[0], *stopping, route[-1]]
    return route


def _arrivals_s(route: Route, trajectory: Floats) -> Iterator[float]:
    """When a flight comes to each point in turn."""
    samples, first = positions_at(trajectory, np.arange(0, trajectory[-1, 0] + 0.25, 0.25)), 0
    for point in route:
        distances_m = np.linalg.norm(samples[first:, 1:] - point.position, axis=1)
        first += int(np.argmax(distances_m <= max(_NEAR_M, distances_m.min())))
        yield float(samples[first, 0])
