"""Orders of a mission's visits, the most promising first, from rough times that each attempt improves."""

import math
import random
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import shapely

from uav_nl2stl.mission import normal_form as nf
from uav_nl2stl.planning.legs.mission_geometry import MissionGeometry
from uav_nl2stl.planning.legs.restrictions import Exclusion, Volume

VisitOrder = tuple[int, ...]
START = -1
_LATENESS_COST = 100.0
_BLOCKED_COST_S = 1e7
_RESTARTS = 3


class VisitOrders:
    def __init__(self, geometry: MissionGeometry, speed_mps: float, seed: int) -> None:
        self._geometry, self._random, form = geometry, random.Random(seed), geometry.form
        self._visits, self._gaps = form.visits, form.gaps
        places = [geometry.volumes(*visit.areas) for visit in form.visits]
        places.append((Volume("start", np.array([geometry.start.position[:2]])),))
        self._travel_s = [[_distance_m(one, other) / speed_mps for other in places] for one in places]
        self._stay_s = [
            visit.dwell_s + _length_m(visit.manner, volumes[0]) / speed_mps
            for visit, volumes in zip(form.visits, places, strict=False)
        ]
        self._open_s = [
            self._open_period_s(visit, volumes) for visit, volumes in zip(form.visits, places, strict=False)
        ]
        last = {index for index, visit in enumerate(form.visits) if visit.final}
        last |= {index for index, earlier in enumerate(form.ancestors) if earlier & last}
        others = frozenset(range(len(form.visits))) - last
        self._earlier = [before | others if index in last else before for index, before in enumerate(form.ancestors)]
        self._blocked: set[tuple[int, tuple[bool, ...]]] = set()

    def took(self, before: int, visit: int, travel_s: float) -> None:
        self._travel_s[before][visit] = travel_s

    def blocked(self, visit: int, done: frozenset[int]) -> None:
        """No way to the visit was found under the restrictions that follow those done."""
        self._blocked.add((visit, self._in_force(done)))

    def best_first(self) -> Iterator[VisitOrder]:
        """Each order once. One that meets a block found since this call is given only if it is the first."""
        self._blocked.clear()
        given: set[VisitOrder] = set()
        while True:
            seeds = [self._greedy(0.0), *(self._greedy(1.0) for _ in range(_RESTARTS if given else 1))]
            order = min((self._improved(seed, given) for seed in dict.fromkeys(seeds)), key=lambda found: found[0])
            if order[0] >= _BLOCKED_COST_S and given:
                return
            given.add(order[1])
            yield order[1]

    def _open_period_s(self, visit: nf.Visit, volumes: tuple[Volume, ...]) -> tuple[float, float]:
        """When the visit may begin, as far as its deadline and the closures over its middle tell."""
        earliest_s, latest_s = visit.earliest_s, math.inf if visit.latest_s is None else visit.latest_s
        for each in self._geometry.throughout if len(volumes) == 1 else ():
            if isinstance(each, Exclusion) and each.timed and each.volume.across_m(volumes[0].middle[None])[0] <= 0:
                since_s, until_s = each.period_s
                earliest_s = max(earliest_s, until_s) if since_s <= 0 and until_s < math.inf else earliest_s
                latest_s = min(latest_s, since_s) if since_s > 0 and until_s == math.inf else latest_s
        return earliest_s, latest_s

    def _in_force(self, done: frozenset[int]) -> tuple[bool, ...]:
        return tuple(each.on_leg(done) for each in self._geometry.scoped)

    def _greedy(self, noise: float) -> VisitOrder:
        order: list[int] = []
        while len(order) < len(self._visits):
            done, travel_s = set(order), self._travel_s[order[-1] if order else START]
            ready = [visit for visit, earlier in enumerate(self._earlier) if visit not in done and earlier <= done]
            order.append(min(ready, key=lambda visit: (travel_s[visit] + 1) * (1 + 3 * noise * self._random.random())))
        return tuple(order)

    def _improved(self, order: VisitOrder, given: set[VisitOrder]) -> tuple[float, VisitOrder]:
        """A local search that moves one visit, or reverses a run of them."""
        best_s, improving = math.inf if order in given else self._cost_s(order), True
        while improving:
            improving = False
            for i, j in combinations(range(len(order)), 2):
                run = order[i : j + 1]
                moves = []
                if not any(run[0] in self._earlier[visit] for visit in run):
                    moves.append((*run[1:], run[0]))
                if self._earlier[run[-1]].isdisjoint(run):
                    moves.append((run[-1], *run[:-1]))
                if len(moves) == 2 and all(self._earlier[visit].isdisjoint(run) for visit in run):
                    moves.append(run[::-1])
                for move in moves:
                    other = (*order[:i], *move, *order[j + 1 :])
                    if other not in given and (cost_s := self._cost_s(other)) < best_s - 1e-9:
                        best_s, order, improving = cost_s, other, True
                        break
        return best_s, order

    def _cost_s(self, order: VisitOrder) -> float:
        now_s = late_s = blocked_s = 0.0
        ends_s, before = [0.0] * len(order), START
        for number, visit in enumerate(order):
            earliest_s, latest_s = self._open_s[visit]
            arrival_s = now_s + self._travel_s[before][visit]
            now_s = max(arrival_s, earliest_s)
            for gap in self._gaps:
                if gap.visit == visit:
                    since_s = max(ends_s[earlier] for earlier in gap.since)
                    late_s += 0.0 if gap.most_s is None else max(arrival_s - since_s - gap.most_s, 0.0)
                    now_s = max(now_s, since_s + gap.least_s)
            late_s += max(now_s - latest_s, 0.0)
            if self._blocked and (visit, self._in_force(frozenset(order[:number]))) in self._blocked:
                blocked_s += _BLOCKED_COST_S
            now_s = ends_s[visit] = now_s + self._stay_s[visit]
            before = visit
        return now_s + min(_LATENESS_COST * late_s, _BLOCKED_COST_S / 2) + blocked_s


def _distance_m(ones: tuple[Volume, ...], others: tuple[Volume, ...]) -> float:
    """Midway between the distance of the edges and that of the middles, for the nearest pair."""
    return min(
        (max(shapely.distance(a.outline, b.outline) - a.reach_m - b.reach_m, 0.0) + math.dist(a.middle, b.middle)) / 2
        for a in ones
        for b in others
    )


def _length_m(manner: nf.Manner, volume: Volume) -> float:
    match manner:
        case nf.Survey(spacing_m):
            return float(volume.outline.area / spacing_m)
        case nf.Orbit(nearest_m, farthest_m, turns):
            return float(turns * (volume.outline.length + math.pi * (nearest_m + farthest_m)))
        case nf.Follow():
            return float(volume.outline.length / 2)
    return 0.0
