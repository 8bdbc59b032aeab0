"""A lower bound on the time that a set of visits takes, over every order that is allowed.

Each visit's area is cut into boxes. Going from box to box takes at least their distance at full speed and their
difference in height at full climb; inside a box the drone moves for free. Dynamic programming over the sets of visits
made (Held and Karp) then gives the earliest moment at which a flight can be in each box.
"""

import math
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
import shapely

from uav_nl2stl.arrays import Booleans, Floats
from uav_nl2stl.certificates.areas import Extent, Range, Shape, narrow, values_of
from uav_nl2stl.certificates.certificate import SLACK_S
from uav_nl2stl.certificates.detours import Detours
from uav_nl2stl.certificates.reachable import SLACK_M, ReachableSpace
from uav_nl2stl.certificates.required import RequiredVisit, apart
from uav_nl2stl.logic import formula as f

_BOXES = 400
_MOST_MOMENTS = 12
_MOST_MOVES = 20_000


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
class _Boxes:
    rows: slice
    shapes: np.ndarray
    opens_s: Floats
    closures: list[tuple[Range, Booleans]]


class TimeBound:
    def __init__(self, visits: list[RequiredVisit], space: ReachableSpace) -> None:
        self.visits, self._space = visits, space
        world, start = space.world, space.start
        self._speed_mps = values_of("speed", space.invariant, world).high
        climb_mps = values_of("climb", space.invariant, world).high
        self._boxes: dict[RequiredVisit, _Boxes] = {}
        corners = [np.array([[start.x, start.y, start.z] * 2])]
        side = min(max(math.isqrt(_BOXES // max(len(visits), 1)), 2), 12)
        for visit in visits:
            shapes, first = _cut_up(visit.area, side), sum(map(len, corners))
            corners.append(np.insert(shapely.bounds(shapes), [2, 4], visit.z, axis=1))
            self._boxes[visit] = _Boxes(
                slice(first, first + len(shapes)), shapes, np.full(len(shapes), visit.opens_s), []
            )
        low, high = np.hsplit(np.vstack(corners), 2)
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
        places = [
            (self._space.origin, slice(0, 1)),
            *((visit.area, boxes.rows) for visit, boxes in self._boxes.items()),
        ]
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
            for visit, boxes in self._boxes.items():
                still_open = narrow(visit.area, timed, Extent(visit.z, phase, visit.area), world)
                if still_open is not visit.area:
                    boxes.closures.append((phase, ~shapely.intersects(still_open, boxes.shapes)))
            # What has been shut since t = 0 also keeps the drone from all that lies behind it.
            early = narrow(space.cruising_area, timed, space.cruising(Range(0.0, phase.high)), world)
            if early is not space.cruising_area and until_s < math.inf:
                areas = shapely.get_parts(early)
                reached = shapely.GeometryCollection([space.origin, *areas[shapely.intersects(areas, space.origin)]])
                for boxes in self._boxes.values():
                    beyond_m = shapely.distance(reached, boxes.shapes) - SLACK_M
                    opens_s = np.where(beyond_m > 0, phase.high + beyond_m / self._speed_mps, 0.0)
                    boxes.opens_s = np.maximum(boxes.opens_s, opens_s)

    def shuts_for_good(self, visit: RequiredVisit) -> bool:
        return any(phase.high == math.inf and shut.all() for phase, shut in self._boxes[visit].closures)

    def add_lags(self) -> None:
        """Put each visit off by the waits that have to come before it."""
        for visit in sorted(self.visits, key=lambda visit: len(visit.after)):
            for earlier, lag_s in visit.lags_s.items():
                if earlier in self._boxes:
                    over_s = self.earliest_begin_s(earlier) + self._lasts_s(earlier)
                    self._boxes[visit].opens_s = np.maximum(self._boxes[visit].opens_s, over_s + lag_s)

    def least_between_s(self, first: RequiredVisit, last: RequiredVisit) -> float:
        """From the end of one visit to the start of a later one, by the longest chain of visits between them."""
        between = [visit for visit in self.visits if first in visit.after and visit in last.after]
        over_s, begins_s = {first: 0.0}, 0.0
        for visit in (*sorted(between, key=lambda visit: len(visit.after)), last):
            earlier = [other for other in over_s if other in visit.after]
            begins_s = max((over_s[other] + self._leg_s(other, visit) for other in earlier), default=0.0)
            over_s[visit] = begins_s + self._lasts_s(visit)
        return begins_s

    def _leg_s(self, first: RequiredVisit, second: RequiredVisit) -> float:
        travel_s = float(self._travel_s[self._boxes[first].rows, self._boxes[second].rows].min())
        return max(travel_s, second.lags_s.get(first, 0.0))

    def _lasts_s(self, visit: RequiredVisit) -> float:
        return max(visit.dwell_s, visit.path_m / self._speed_mps)

    def earliest_begin_s(self, visit: RequiredVisit) -> float:
        """When the visit can begin, whatever its own deadline; infinite if a visit before it misses its own."""
        done = self._sweep([other for other in self.visits if other in visit.after], greedy=False)
        return 0.0 if done is None else float(self._begin(done, visit).min())

    def earliest_end_s(self, *, greedy: bool = False) -> float:
        """When all visits can be over; infinite if no order meets the deadlines. `greedy` tries one order: no bound."""
        done = self._sweep(self.visits, greedy)
        return 0.0 if done is None else float(done.min())

    def _sweep(self, visits: list[RequiredVisit], greedy: bool) -> Floats | None:
        """The earliest time in each box with the visits made, or None if there are too many orders to try."""
        never = np.full(len(self._travel_s), math.inf)
        layer: dict[frozenset[RequiredVisit], Floats] = {frozenset(): np.concatenate([[0.0], never[1:]])}
        needs = {visit: visit.after.intersection(visits) for visit in visits}
        dwells_s = {visit: self._dwell_s(visit, visits) for visit in visits}
        moves = 0
        for _ in visits:
            following: dict[frozenset[RequiredVisit], Floats] = {}
            for made, times_s in layer.items():
                for visit in visits:
                    if visit in made or not needs[visit] <= made:
                        continue
                    if (moves := moves + 1) > _MOST_MOVES:
                        return None
                    rows, over_s = self._boxes[visit].rows, self._begin(times_s, visit)
                    over_s[over_s > visit.begins.high + SLACK_S] = math.inf
                    if dwells_s[visit]:
                        over_s = (over_s[:, None] + np.maximum(self._travel_s[rows, rows], dwells_s[visit])).min(axis=0)
                    if over_s.min() < math.inf:
                        following.setdefault(made | {visit}, never.copy())[rows] = over_s
            layer = dict(sorted(following.items(), key=lambda item: item[1].min())[:1]) if greedy else following
        return next(iter(layer.values()), never)

    def _begin(self, times_s: Floats, visit: RequiredVisit) -> Floats:
        boxes, sources = self._boxes[visit], np.flatnonzero(times_s < math.inf)
        arrivals_s = (times_s[sources, None] + self._travel_s[sources, boxes.rows]).min(axis=0, initial=math.inf)
        begins_s: Floats = np.maximum(np.maximum(arrivals_s, boxes.opens_s), visit.begins.low)
        for phase, shut in boxes.closures:
            begins_s[shut & (phase.low <= begins_s) & (begins_s < phase.high)] = phase.high
        return begins_s

    def _dwell_s(self, visit: RequiredVisit, visits: list[RequiredVisit]) -> float:
        """The dwell, unless another visit could be made in the course of it."""
        if not (lasts_s := self._lasts_s(visit)):
            return 0.0
        unordered = (other for other in visits if other is not visit and other not in visit.after)
        return lasts_s if all(visit in other.after or apart(visit, other) for other in unordered) else 0.0


def _cut_up(area: Shape, side: int) -> np.ndarray:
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
