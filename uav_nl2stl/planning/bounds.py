"""Lower bounds on the rest of a flight: the time to each place, and the best order of the places that are left."""

import math

import numpy as np

from uav_nl2stl.arrays import Booleans, Floats, kernel
from uav_nl2stl.planning.automaton import NONE, Automaton
from uav_nl2stl.planning.clock import Budget
from uav_nl2stl.planning.demands import INVARIANT
from uav_nl2stl.planning.lattice import FIRST_LINK, Lattice
from uav_nl2stl.planning.search import ENTRY, Airspace, Bounds, spread

_SHORTCUT_CELLS = 0.18
"""A way through an extra column is at most this much shorter than one along the grid: 1 + √2 - √5 cells."""


def direct_times(space: Airspace, lattice: Lattice, place: Booleans) -> Floats:
    """The time from each node to the box around a place, if nothing were in the way."""
    points, grid = space.graph.points, lattice.grid
    inside = points[place]
    low, high = inside.min(axis=0), inside.max(axis=0)
    saving_m = _SHORTCUT_CELLS * grid.cell_m * lattice.extra_columns

    def times_s(*coordinates: Floats) -> Floats:
        dx, dy, dz = (np.maximum(np.maximum(low[i] - at, at - high[i]), 0.0) for i, at in enumerate(coordinates))
        level_m = np.maximum(dx, dy) + (math.sqrt(2) - 1) * np.minimum(dx, dy) - saving_m
        return np.maximum(level_m / space.speed_mps, dz / space.climb_mps).ravel()

    return np.append(times_s(*np.ix_(*grid.axes)), times_s(*points[len(grid.graph.points) :].T))


def true_times(space: Airspace, place: Booleans) -> Floats:
    """The time from each node to a place, around everything that the invariant forbids for good."""
    times_s = np.where(place, 0.0, math.inf)
    heap = np.empty(len(place) * (FIRST_LINK + 1) + space.graph.links.size, ENTRY)
    spread(space, times_s, heap, np.ones(len(place), np.bool_))
    return times_s


def lower_bounds(
    space: Airspace, automaton: Automaton, places: Booleans, lattice: Lattice | None, horizon_s: float, budget: Budget
) -> Bounds:
    """With a lattice, the bounds ignore obstacles and cost next to nothing. Without, each place costs a full search."""
    travel_s, between_s = np.zeros(places.shape), np.zeros((len(places), len(places)))
    used = {int(number): np.flatnonzero(places[number]) for number in set(automaton.place.tolist()) - {INVARIANT}}
    done: dict[bytes, int] = {}
    for number, nodes in used.items():
        budget.check()
        if (same := done.setdefault(nodes.tobytes(), number)) != number:
            travel_s[number] = travel_s[same]
        elif len(nodes):
            travel_s[number] = (
                direct_times(space, lattice, places[number]) if lattice else true_times(space, places[number])
            )
        for origin, origins in used.items():
            between_s[origin, number] = travel_s[number, origins].min(initial=math.inf)
    return Bounds(travel_s, *_best_orders(automaton, between_s), horizon_s)


@kernel
def _best_orders(automaton: Automaton, between_s: Floats) -> tuple[Floats, Floats, Floats]:
    """Held and Karp's recursion over the automaton, with each place shrunk to a point."""
    first, accepting, _, timer_counts, targets, places, expires, _, deadlines_s, carried, lengths_s = automaton
    after_s, latest_s = np.empty(len(targets)), np.empty(len(targets))
    after_timer_s = np.full((len(accepting), carried.shape[1]), math.inf)
    from_place_s = np.full((len(accepting), len(between_s)), math.inf)
    for state in range(len(accepting)):
        if accepting[state]:
            for origin in range(len(between_s)):
                from_place_s[state, origin] = 0.0
            for slot in range(timer_counts[state]):
                after_timer_s[state, slot] = -math.inf
        for edge in range(first[state], first[state + 1]):
            target, place = targets[edge], places[edge]
            after_s[edge] = from_place_s[target, place]
            onward_s = math.inf if accepting[target] else -math.inf
            for slot in range(timer_counts[target]):
                old = carried[edge, slot]
                if old == NONE:
                    after_s[edge] = max(after_s[edge], lengths_s[edge, slot] + after_timer_s[target, slot])
                else:
                    after_timer_s[state, old] = min(after_timer_s[state, old], after_timer_s[target, slot])
            if expires[edge] != NONE:
                after_timer_s[state, expires[edge]] = min(after_timer_s[state, expires[edge]], after_s[edge])
            for then in range(first[target], first[target + 1]):
                gap_s = between_s[place, places[then]]
                if expires[then] != NONE and carried[edge, expires[then]] == NONE:
                    gap_s = max(gap_s, lengths_s[edge, expires[then]])
                onward_s = max(onward_s, latest_s[then] - gap_s)
            latest_s[edge] = min(deadlines_s[edge], onward_s)
            for origin in range(len(between_s)):
                through_s = max(between_s[origin, place] + after_s[edge], from_place_s[target, origin])
                from_place_s[state, origin] = min(from_place_s[state, origin], through_s)
    return after_s, latest_s, after_timer_s
