"""A lower bound on the time that a set of calls takes, over every order that is allowed.

Each call's area is cut into boxes. Going from box to box takes at least their distance at full speed and their
difference in height at full climb; inside a box the drone moves for free. Dynamic programming over the sets of calls
made (Held and Karp) then gives the earliest moment at which a flight can be in each box.
"""

import math
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
import shapely

from uav_nl2stl.arrays import Booleans, Floats
from uav_nl2stl.certificates.airspace import SLACK_M, ReachableSpace
from uav_nl2stl.certificates.areas import Area, HeightsAndTimes, Range, narrow, values_of
from uav_nl2stl.certificates.calls import RequiredVisit
from uav_nl2stl.certificates.detours import Detours
from uav_nl2stl.logic import formula as f

SLACK_S = 1e-3
"""More than the verifier's tolerances can add to a deadline."""

_BOXES = 400
_MOST_MOMENTS = 12
_MOST_MOVES = 20_000


def apart(one: RequiredVisit, other: RequiredVisit) -> bool:
    """Whether the drone cannot be at both at once."""
    return one.z.meet(other.z).empty or not shapely.dwithin(one.area, other.area, SLACK_M)


def moments_s(invariant: f.Formula, space: ReachableSpace) -> list[float]:
    """The times after 0 at which the invariant's demands can change."""
    world, found = space.world, set()
    for atom in f.atoms(invariant):
        if isinstance(atom, f.Region) and atom.relation == "active":
            found.update(world.prisms.active[world.index[atom.entity]].tolist())
        elif isinstance(atom, f.Compare) and atom.signal == "time":
            found.add(atom.value)
        elif isinstance(atom, f.Compare) and atom.signal == "clearance":
            found.update(world.prisms.active[world.solids].ravel().tolist())
    return sorted(moment for moment in found if 0 < moment < math.inf)


@dataclass
class _Stop:
    rows: slice
    shapes: np.ndarray
    opens_s: Floats
    closures: list[tuple[Range, Booleans]]


class TimeBound:
    def __init__(self, calls: list[RequiredVisit], space: ReachableSpace) -> None:
        self.calls, self._space = calls, space
        world, start = space.world, space.start
        self._speed_mps = values_of("speed", space.invariant, world).high
        climb_mps = values_of("climb", space.invariant, world).high
        self._stops: dict[RequiredVisit, _Stop] = {}
        boxes = [np.array([[start.x, start.y, start.z] * 2])]
        side = min(max(math.isqrt(_BOXES // max(len(calls), 1)), 2), 12)
        for call in calls:
            shapes, first = _cut_up(call.area, side), sum(map(len, boxes))
            boxes.append(np.insert(shapely.bounds(shapes), [2, 4], call.z, axis=1))
            self._stops[call] = _Stop(slice(first, first + len(shapes)), shapes, np.zeros(len(shapes)), [])
        low, high = np.hsplit(np.vstack(boxes), 2)
        gaps = np.maximum(np.maximum(low[:, None] - high, low - high[:, None]) - SLACK_M, 0.0)
        self._across_m, self._rise_m = np.hypot(gaps[..., 0], gaps[..., 1]), gaps[..., 2]
        self._climb_s = self._rise_m / climb_mps
        self._travel_s = self._travel()
        self._add_closures()

    def _travel(self) -> Floats:
        travel_s: Floats = np.maximum(np.hypot(self._across_m, self._rise_m) / self._speed_mps, self._climb_s)
        return travel_s

    def add_detours(self) -> None:
        """Tighten the bound by the way around whatever cannot be overflown."""
        detours = Detours(self._space.cruising_area)
        places = [(self._space.origin, slice(0, 1)), *((call.area, stop.rows) for call, stop in self._stops.items())]
        for (one, rows), (other, columns) in combinations(places, 2):
            length_m = detours.between_m(one, other)
            self._across_m[rows, columns] = np.maximum(self._across_m[rows, columns], length_m)
            self._across_m[columns, rows] = self._across_m[rows, columns].T
        self._travel_s = self._travel()

    def _add_closures(self) -> None:
        space, world = self._space, self._space.world
        # The flight's own time limit must not cut a closure short: the bound is to say how long the flight would take.
        parts = (part for part in f.conjuncts(space.invariant) if getattr(part, "signal", None) != "time")
        timed = f.all_of(part for part in parts if moments_s(part, space))
        end_s = values_of("time", space.invariant, world).high
        for since_s, until_s in pairwise([0.0, *moments_s(timed, space)[:_MOST_MOMENTS], math.inf]):
            if since_s + SLACK_S >= min(end_s, until_s):
                continue
            phase = Range(since_s + SLACK_S if since_s else 0.0, until_s - SLACK_S)
            for call, stop in self._stops.items():
                still_open = narrow(call.area, timed, HeightsAndTimes(call.z, phase, call.area), world)
                if still_open is not call.area:
                    stop.closures.append((phase, ~shapely.intersects(still_open, stop.shapes)))
            # What has been shut since t = 0 also keeps the drone from all that lies behind it.
            early = narrow(space.cruising_area, timed, HeightsAndTimes(space.cruising_z, Range(0.0, phase.high)), world)
            if early is not space.cruising_area and until_s < math.inf:
                areas = shapely.get_parts(early)
                reached = shapely.GeometryCollection([space.origin, *areas[shapely.intersects(areas, space.origin)]])
                for stop in self._stops.values():
                    beyond_m = shapely.distance(reached, stop.shapes) - SLACK_M
                    opens_s = np.where(beyond_m > 0, phase.high + beyond_m / self._speed_mps, 0.0)
                    stop.opens_s = np.maximum(stop.opens_s, opens_s)

    def earliest_begin_s(self, call: RequiredVisit) -> float:
        """When the call can begin, whatever its own deadline; infinite if a call before it misses its own."""
        done = self._sweep([other for other in self.calls if other in call.after], greedy=False)
        return 0.0 if done is None else float(self._begin(done, call).min())

    def earliest_end_s(self, *, greedy: bool = False) -> float:
        """When all calls can be over; infinite if no order meets the deadlines. `greedy` tries one order: no bound."""
        done = self._sweep(self.calls, greedy)
        return 0.0 if done is None else float(done.min())

    def _sweep(self, calls: list[RequiredVisit], greedy: bool) -> Floats | None:
        """The earliest time in each box with the calls made, or None if there are too many orders to try."""
        never = np.full(len(self._travel_s), math.inf)
        layer: dict[frozenset[RequiredVisit], Floats] = {frozenset(): np.concatenate([[0.0], never[1:]])}
        needs = {call: call.after.intersection(calls) for call in calls}
        dwells_s = {call: self._dwell_s(call, calls) for call in calls}
        moves = 0
        for _ in calls:
            following: dict[frozenset[RequiredVisit], Floats] = {}
            for made, times_s in layer.items():
                for call in calls:
                    if call in made or not needs[call] <= made:
                        continue
                    if (moves := moves + 1) > _MOST_MOVES:
                        return None
                    rows, over_s = self._stops[call].rows, self._begin(times_s, call)
                    over_s[over_s > call.begins.high + SLACK_S] = math.inf
                    if dwells_s[call]:
                        over_s = (over_s[:, None] + np.maximum(self._travel_s[rows, rows], dwells_s[call])).min(axis=0)
                    if over_s.min() < math.inf:
                        following.setdefault(made | {call}, never.copy())[rows] = over_s
            layer = dict(sorted(following.items(), key=lambda item: item[1].min())[:1]) if greedy else following
        return next(iter(layer.values()), never)

    def _begin(self, times_s: Floats, call: RequiredVisit) -> Floats:
        stop, sources = self._stops[call], np.flatnonzero(times_s < math.inf)
        arrivals_s = (times_s[sources, None] + self._travel_s[sources, stop.rows]).min(axis=0, initial=math.inf)
        begins_s: Floats = np.maximum(np.maximum(arrivals_s, stop.opens_s), call.begins.low)
        for phase, shut in stop.closures:
            begins_s[shut & (phase.low <= begins_s) & (begins_s < phase.high)] = phase.high
        return begins_s

    def _dwell_s(self, call: RequiredVisit, calls: list[RequiredVisit]) -> float:
        """The dwell, unless another call could be made in the course of it."""
        if not call.dwell_s:
            return 0.0
        unordered = (other for other in calls if other is not call and other not in call.after)
        return call.dwell_s if all(call in other.after or apart(call, other) for other in unordered) else 0.0


def _cut_up(area: Area, side: int) -> np.ndarray:
    """The area's pieces in a grid, with about side * side cells in all."""
    parts = shapely.get_parts(area)
    pieces = []
    for part in parts if len(parts) <= 4 else [area]:
        west, south, east, north = part.bounds
        count = max(side if len(parts) > 4 else round(side / math.sqrt(len(parts))), 1) + 1
        xs, ys = np.linspace(west, east, count), np.linspace(south, north, count)
        cells = shapely.box(xs[:-1, None], ys[:-1], xs[1:, None], ys[1:]).ravel()
        shapely.prepare(part)
        pieces.append(cells[shapely.intersects(part, cells)])
    return np.concatenate(pieces)
