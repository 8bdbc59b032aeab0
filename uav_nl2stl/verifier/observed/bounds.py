"""The least and the greatest robustness of a formula, over all the flights that a log allows.

Each atom has a least and a greatest margin at each sample, and in a gap they are infinite. Every operator is monotone
but for negation, which swaps the two. So a formula surely holds if it does with each atom at its worst, and surely
fails if it does with each at its best.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import shapely

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.monitor import robustness_signal
from uav_nl2stl.logic.trace import PERIOD_S, Predicate, Signals, compare_margins
from uav_nl2stl.verifier.blame import places_in
from uav_nl2stl.verifier.observed.logged_flight import LoggedFlight
from uav_nl2stl.verifier.periods import Periods
from uav_nl2stl.verifier.trace import FlightTrace
from uav_nl2stl.world import geometry

_ON_THE_SPOT_MPS = 0.5  # no log shows a lower speed over the ground, and no aircraft holds one


class MarginBounds:
    def __init__(self, flight: LoggedFlight, trace: FlightTrace, fix_times_s: Floats) -> None:
        self._flight, self._trace, self._error = flight, trace, flight.log.observation
        self.unseen = self._during(list(self._error.gaps_s), closed=False)
        self._bounds: dict[Predicate, tuple[Floats, Floats]] = {}
        # Between two fixes the aircraft can leave the straight line, as far as its acceleration lets it.
        after = np.clip(np.searchsorted(fix_times_s, trace.times), 1, len(fix_times_s) - 1)
        stray_m = (trace.times - fix_times_s[after - 1]) * (fix_times_s[after] - trace.times) / 2
        stray_m *= 0.0 if self._error.is_exact else flight.world.rules.max_accel_mps2
        self._level_m, self._height_m = self._error.level_error_m + stray_m, self._error.height_error_m + stray_m

    def signal(self, formula: f.Formula, *, best: bool, gaps_hold: bool = False) -> Floats:
        """The robustness at each sample, at its best or its worst. With `gaps_hold`, no gap counts against it."""
        margins: dict[str, Floats] = {}
        names: dict[tuple[Predicate, bool], f.Proposition] = {}
        edges = _edges_to_leave(formula)

        def resolved(node: f.Formula, positive: bool) -> f.Formula:
            if isinstance(node, f.Proposition | f.Region | f.Compare):
                if (node, positive) not in names:
                    name = names[node, positive] = f.Proposition(f"atom_{len(names)}")
                    spared = positive and (node in edges or node == f.Proposition("landing"))
                    values = self._of(node)[spared or best == positive]
                    if _is_observed(node):
                        values = np.where(
                            self.unseen, math.inf * (1 if (best or gaps_hold) == positive else -1), values
                        )
                    margins[name.name] = values
                return names[node, positive]
            parts = f.children(node)
            flips = [isinstance(node, f.Not | f.Implies) and slot == 0 for slot in range(len(parts))]
            return f.with_children(
                node, tuple(resolved(p, positive != flip) for p, flip in zip(parts, flips, strict=True))
            )

        return robustness_signal(resolved(formula, True), Signals(margins or {"time": self._trace.times}))

    def _during(self, periods: Periods, *, closed: bool = True) -> np.ndarray:
        times, found = self._trace.times, np.zeros(len(self._trace), bool)
        for since_s, until_s in periods:
            found |= (since_s <= times) & (times <= until_s) if closed else (since_s < times) & (times < until_s)
        return found

    def _truth(self, periods: Periods) -> Floats:
        return np.where(self._during(periods), math.inf, -math.inf)

    def _of(self, atom: Predicate) -> tuple[Floats, Floats]:
        if atom not in self._bounds:
            one, other = self._extremes(atom)
            self._bounds[atom] = np.minimum(one, other), np.maximum(one, other)
        return self._bounds[atom]

    def _extremes(self, atom: Predicate) -> tuple[Floats, Floats]:
        flight, trace = self._flight, self._trace
        match atom:
            case f.Manoeuvre():
                harder, easier = (_widened(atom, side * self._error.level_error_m) for side in (-1, 1))
                return trace.margins(harder) if harder else self._truth([]), trace.margins(easier or atom)
            case f.Proposition("landing" | "landed" as name):
                surely, perhaps = (flight.contact_periods(name, surely=each) for each in (True, False))
                return self._truth(surely), self._truth(perhaps)
            case f.Region("in" | "over" as relation, entity):
                least, most = self._distances("dist" if relation == "in" else "dist_over", entity)
                return -most, -least
            case f.Compare(signal) if signal in flight.log.rates and not self._error.is_exact:
                least, _, most = flight.log.rate_at(signal, trace.times)
                if signal == "ground_speed" and atom.op[0] == "<" and atom.value < _ON_THE_SPOT_MPS:
                    most = np.maximum(2 * flight.log.rate_at(signal, trace.times).fitted - most - _ON_THE_SPOT_MPS, 0)
            case f.Compare("x" | "y" | "z" | "altitude" as signal):
                errors_m = self._level_m if signal in ("x", "y") else self._height_m
                if signal == "altitude":
                    errors_m = errors_m + flight.slope_errors_m(trace.points, self._level_m)
                least, most = trace.signal(signal) - errors_m, trace.signal(signal) + errors_m
            case f.Compare(signal) if signal == "clearance" or atom.place is not None:
                least, most = self._distances(signal, atom.place)
            case _:
                return trace.margins(atom), trace.margins(atom)
        return compare_margins(atom, least), compare_margins(atom, most)

    @cached_property
    def _half_sample_m(self) -> Floats:
        """How far the flight is, between two samples, from the nearer of them."""
        return self._trace.signal("speed") * (0.0 if self._error.is_exact else PERIOD_S / 2)

    def _distances(self, signal: str, place: str | f.Point | None) -> tuple[Floats, Floats]:
        """Bounds on a distance, which is negative inside."""
        errors_m = self._level_m if signal == "dist_xy" else np.maximum(self._level_m, self._height_m)
        distances_m = self._signed(signal, place)
        if signal == "dist" and place in self._flight.world.index:
            # At rest on a roof pad, the height says nothing about how well inside it the aircraft is.
            resting = self._during(self._flight.contact_periods("landed", surely=False))
            level_m = self._signed("dist_xy", place)
            on_it = resting & (level_m < 0) & (distances_m <= self._flight.roof_slack_m)
            distances_m = np.where(on_it, level_m, distances_m)
        return distances_m - errors_m - self._half_sample_m, distances_m + errors_m

    def _signed(self, signal: str, place: str | f.Point | None) -> Floats:
        world, points = self._flight.world, self._trace.points
        distances_m = self._trace.signal(signal, place).copy()
        rows = np.flatnonzero(distances_m <= 0)
        if isinstance(place, f.Point) or len(rows) == 0:
            return distances_m
        members = world.solids if place is None else world.members(place)
        touched = shapely.intersects(world.polygons[members], shapely.multipoints(points[rows, 1:3]))
        prisms = world.columns if signal == "dist_xy" else world.prisms
        for index, is_touched in zip(members.tolist(), touched, strict=True):
            if is_touched or world.map.entities[index].track:
                depths_m = geometry.signed_distances(prisms, index, signal == "dist_over", points[rows])
                since_s, until_s = prisms.active[index] if place is None else (-math.inf, math.inf)
                counts = (since_s <= points[rows, 0]) & (points[rows, 0] <= until_s)
                distances_m[rows] = np.minimum(distances_m[rows], np.where(counts, depths_m, 0.0))
        return distances_m


def _is_observed(atom: Predicate) -> bool:
    """Whether it takes a position to know it."""
    if isinstance(atom, f.Compare):
        return atom.signal != "time"
    return atom.relation != "active" if isinstance(atom, f.Region) else atom.name != "last"


def _widened(atom: f.Manoeuvre, by_m: float) -> f.Manoeuvre | None:
    """The same orbit or survey with this much more room; None if there is no room left."""
    if "survey" in atom.name:
        spacing_m = atom.numbers[0] + 2 * by_m
        return replace(atom, numbers=(spacing_m,)) if spacing_m > 0 else None
    nearest_m, farthest_m, turns = atom.numbers
    turns -= min(max(by_m, 0.0) / (math.pi * max(farthest_m, 1.0)), 0.25)
    nearest_m, farthest_m = max(nearest_m - by_m, 0.0) if nearest_m else 0.0, farthest_m + by_m
    return replace(atom, numbers=(nearest_m, farthest_m, turns)) if nearest_m < farthest_m else None


def _edges_to_leave(formula: f.Formula) -> set[f.Formula]:
    """The atoms "still at a place" that last until the flight is out of it.

    No flight goes from surely inside to surely outside at once, so crossing the band of doubt counts as one exit.
    """
    edges: set[f.Formula] = set()
    for node in f.walk(formula):
        if isinstance(node, f.Until):
            outside = [part for part in f.conjuncts(node.right) if isinstance(part, f.Not | f.Always)]
            left = {place for part in outside for place in places_in(part)[:1]}
            edges |= {
                part
                for part in f.conjuncts(node.left)
                if isinstance(part, f.Compare) and part.op == "<=" and part.place in left and _is_an_edge(part, outside)
            }
    return edges


def _is_an_edge(there: f.Compare, outside: list[f.Not | f.Always]) -> bool:
    """Whether what follows is about the same boundary, and not about some other distance from the place."""
    reaches_m = (atom.value if isinstance(atom, f.Compare) else 0.0 for part in outside for atom in f.atoms(part)[:1])
    return any(abs(there.value - reach_m) < 0.02 for reach_m in reaches_m)
