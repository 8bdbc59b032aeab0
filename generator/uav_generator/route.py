"""Gives an outline its start and its places. Straight lines alone are used, to discard dull routes before planning."""

import math
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, pairwise
from random import Random

from shapely import LineString

from uav_generator.brief import Brief, BriefLimit, BriefStep
from uav_generator.gazetteer import Form, Reference
from uav_generator.outline import has_one_place
from uav_generator.quantities import Amount
from uav_generator.scene import CityIndex, MisfitError
from uav_schemas.world import InitialState, Kind

_ANYWHERE = {Kind.ZONE: 4, Kind.PAD: 3, Kind.STATION: 2, Kind.CHARGER: 1, Kind.BUILDING: 1}
_KINDS = {
    "land": {Kind.PAD: 12, Kind.STATION: 1, Kind.CHARGER: 1},
    "deliver": {Kind.ZONE: 3, Kind.PAD: 3, Kind.STATION: 3, Kind.BUILDING: 1},
    "inspect": {Kind.FACE: 4, Kind.BUILDING: 4, Kind.ZONE: 3, Kind.OBSTACLE: 1, Kind.STATION: 1, Kind.CHARGER: 1},
    "hold": {Kind.ZONE: 3, Kind.PAD: 3, Kind.STATION: 2, Kind.CHARGER: 1},
}
_DWELLS = (*(Amount(seconds, "s") for seconds in (6, 8, 10, 10, 12, 15, 20, 25, 30, 45)), Amount(1, "min"))
_APART_M = 45  # over twice the approach distance, so that no point serves two goals
_LONGEST_LEG_M = 430
_ORDER_COSTS = 1.15


def can_visit(step: BriefStep, kind: Kind) -> bool:
    return has_one_place(step) and kind in _KINDS.get(step.verb.partition("_")[0], _ANYWHERE)


def draw_route(outline: Brief, scene: CityIndex, rng: Random, given: Reference | None) -> tuple[Brief, InitialState]:
    """The outline with places, one of them `given`. Times, and all limits but a corridor, are still blank."""
    for _ in range(60):
        with suppress(MisfitError):
            return _RouteChooser(outline, scene, rng).draw(given)
    raise MisfitError


class _RouteChooser:
    def __init__(self, outline: Brief, scene: CityIndex, rng: Random) -> None:
        self.outline, self.scene, self.rng = outline, scene, rng
        keys = {limit.key for limit in outline.limits}
        self.corridor = rng.choice(scene.groups["corridor"]) if "stay_within" in keys else None
        self.area = scene.shapes[self.corridor].buffer(-8) if self.corridor else None
        layers = scene.map.grid.layers_m
        self.hazard, z = None, rng.choice(layers[:-1])
        if "altitude_max" in keys or ("altitude_band" in keys and rng.random() < 0.5):
            self.hazard, z = scene.groups["viaduct"][0], layers[0]
        elif keys & {"altitude_min", "altitude_band"}:
            self.hazard = scene.groups["heliway"][0]
            z = next(layer for layer in layers if layer > scene.entities[self.hazard].z[0])
        self.start = scene.draw_start(rng, z, self.area, 12 if "clearance_min" in keys else 0)
        self.visited: list[str] = []

    def draw(self, given: Reference | None) -> tuple[Brief, InitialState]:
        blanks, scene = self.outline.steps, self.scene
        hosts = [i for i, step in enumerate(blanks) if given and can_visit(step, scene.entities[given.ids[0]].kind)]
        host = self.rng.choice(hosts) if hosts else None
        steps = tuple(self._step(blank, given if index == host else None) for index, blank in enumerate(blanks))
        limits = tuple(
            BriefLimit(limit.key, (scene.name(self.corridor, self.rng),))
            if self.corridor and limit.key == "stay_within"
            else limit
            for limit in self.outline.limits
        )
        named = [name for step in steps for place in (*step.places, step.fallback) if place for name in place.ids]
        if len(set(named)) < len(named) or not self._worth_planning(steps):
            raise MisfitError
        return replace(self.outline, steps=steps, limits=limits), self.start

    def _step(self, blank: BriefStep, given: Reference | None) -> BriefStep:
        rng, scene, verb = self.rng, self.scene, blank.verb
        kinds = _KINDS.get(verb.partition("_")[0], _ANYWHERE)
        blank = replace(blank, dwell=blank.dwell and rng.choice(_DWELLS))
        before = self.visited[-3:]
        if given:
            self._visit(given.ids[0])
            return replace(blank, places=(given,))
        if blank.fallback:
            return self._with_fallback(blank, before)
        if verb == "land" and self.outline.emergency and rng.random() < 0.6:
            nearest = self._nearest_pad(before)
            self._visit(nearest.ids[0])
            return replace(blank, places=(nearest,))
        several = verb.endswith("all") or verb.startswith("patrol")
        if several and "ordered" not in verb and rng.random() < 0.3:
            plural = scene.plural(self._pick(kinds))
            if plural is None:
                raise MisfitError
            for place in plural.ids:
                self._visit(place)
            return replace(blank, places=(plural,))
        count = 1 if verb in ("reach", "inspect", "deliver", "hold", "hold_for", "land") else 2
        count += several and ("ordered" in verb or rng.random() < 0.5)
        places = []
        for _ in range(count):
            place = self._pick(kinds)
            # A description in a list would leave it open where the description ends.
            described = count == 1 and rng.random() < 0.3 and scene.describe(place, rng, self.start, before)
            places.append(described or scene.name(place, rng))
            self._visit(place)
        return replace(blank, places=tuple(places))

    def _with_fallback(self, blank: BriefStep, before: list[str]) -> BriefStep:
        rng, scene = self.rng, self.scene
        closed = sorted(name for name in scene.blocked if scene.entities[name].kind is Kind.PAD)
        first = rng.choice(closed) if rng.random() < 0.6 else self._pick({Kind.PAD: 1})
        second = self._nearest_pad(before) if rng.random() < 0.45 else scene.name(self._pick({Kind.PAD: 1}), rng)
        self._visit(second.ids[0] if first in closed else first)
        return replace(blank, places=(scene.name(first, rng),), fallback=second)

    def _nearest_pad(self, before: list[str]) -> Reference:
        first, *others = (self.scene.winner("nearest", "pad", self.start, origin) for origin in (None, *before))
        if first is None or any(other != first for other in others):
            raise MisfitError
        return Reference(Form.DESCRIPTION, "pad", (first,), "nearest")

    def _pick(self, kinds: dict[Kind, int]) -> str:
        scene = self.scene
        last = scene.centres[self.visited[-1]] if self.visited else (self.start.x, self.start.y)
        for kind in self.rng.choices(list(kinds), list(kinds.values()), k=12):
            places = scene.destinations[kind]
            if kind is Kind.BUILDING and self.rng.random() < 0.15:
                places = [max(places, key=lambda name: scene.entities[name].z[1])]
            place = self.rng.choice(places) if places else None
            if place and math.dist(last, scene.centres[place]) < _LONGEST_LEG_M and self._has_room(place):
                return place
        raise MisfitError

    def _has_room(self, place: str) -> bool:
        scene = self.scene
        return (
            place in scene.destinations[scene.entities[place].kind]
            and scene.distance_from_m(self.start, place) > _APART_M
            and (self.area is None or self.area.contains(scene.shapes[place].centroid))
            and all(scene.distance_m(place, other) > _APART_M for other in self.visited)
        )

    def _visit(self, place: str) -> None:
        if not self._has_room(place):
            raise MisfitError
        self.visited.append(place)

    def _worth_planning(self, steps: tuple[BriefStep, ...]) -> bool:
        """Whether the order, the corridor and the limits on altitude stand a chance of changing the flight."""
        scene = self.scene
        points = [(self.start.x, self.start.y)]
        stages = [-1]
        for index, step in enumerate(steps):
            left = [scene.centres[place] for place in scene.required(step.places, step.fallback)]
            ordered = step.verb == "via" or "ordered" in step.verb
            while left:
                point = left[0] if ordered else min(left, key=lambda point: math.dist(point, points[-1]))
                left = [] if step.verb.endswith("either") else [other for other in left if other != point]
                points.append(point)
                stages.append(-len(points) if ordered else index)
        line = LineString(points)
        if self.area and self.area.buffer(20).contains(line):
            return False
        if self.hazard:
            strip = scene.shapes[self.hazard]
            if not line.intersects(strip & strip.centroid.buffer(strip.length / 4 - 70)):
                return False
        free = len(points) - steps[-1].verb.startswith("land")
        swaps = [(i, j) for i, j in combinations(range(1, free), 2) if stages[i] != stages[j]]
        shortest = min((_length(points[:i] + points[i : j + 1][::-1] + points[j + 1 :]) for i, j in swaps), default=0)
        return _length(points) > _ORDER_COSTS * shortest


def _length(points: list[tuple[float, float]]) -> float:
    return sum(math.dist(first, second) for first, second in pairwise(points))
