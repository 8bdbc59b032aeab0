"""Lower bounds on the rest of a flight: the time to each place, and the best order of the places that are left."""

import math
from collections.abc import Callable
from functools import reduce

import numpy as np

from uav_nl2stl.arrays import Booleans, Floats, kernel
from uav_nl2stl.planning.clock import SearchBudget
from uav_nl2stl.planning.search.airspace import durations_s
from uav_nl2stl.planning.search.automaton import NONE, GoalAutomaton
from uav_nl2stl.planning.search.kernels import ENTRY, Bounds, LatticeAirspace, spread
from uav_nl2stl.planning.search.lattice import ALL_SLOTS, FIRST_LINK, Lattice
from uav_nl2stl.planning.search.problem import INVARIANT

_SHORTCUT_CELLS = 0.18
"""A way through an extra column is at most this much shorter than one along the grid: 1 + √2 - √5 cells."""


def true_times(space: LatticeAirspace, place: Booleans) -> Floats:
    """The time from each node to a place, around everything that the invariant forbids for good."""
    times_s = np.where(place, 0.0, math.inf)
    heap = np.empty(len(place) * (FIRST_LINK + 1) + space.graph.links.size, ENTRY)
    spread(space, times_s, heap, np.zeros(len(place), np.bool_))
    return times_s


class PlanView:
    """The airspace seen from above, where a step is open if it is on any layer: far cheaper, and nearly as telling."""

    def __init__(self, space: LatticeAirspace, lattice: Lattice) -> None:
        grid, self._space, self._size = lattice.grid, space, len(lattice.grid.graph.points)
        self._layers = len(grid.axes[2])
        slots = reduce(
            np.bitwise_or, (~space.blocked[INVARIANT] & space.graph.slots)[: self._size].reshape(-1, self._layers).T
        )
        slots = slots | slots >> 1 | slots << 1  # a level step's slot lies between those of its climb and its descent
        # An extra point stands for all the cells around it, since its links may pass where no step does.
        self._around = [np.array(grid.around(point)) // self._layers for point in space.graph.points[self._size :]]
        for cells in self._around:
            slots[cells] = ALL_SLOTS
        self._saving_s = _SHORTCUT_CELLS * grid.cell_m * lattice.extra_columns / space.speed_mps
        steps_s = durations_s(grid.flat.steps_m, space.speed_mps, space.climb_mps)
        self._flat = space._replace(graph=grid.flat.graph, steps_s=steps_s, blocked=~slots[None])

    def times(self, place: Booleans) -> Floats:
        """No more than `true_times`."""
        nodes, heights = np.flatnonzero(place), self._space.graph.points[:, 2]
        cells = np.zeros(self._size // self._layers, np.bool_)
        cells[nodes[nodes < self._size] // self._layers] = True
        for node in nodes[nodes >= self._size]:
            cells[self._around[node - self._size]] = True
        level_s = true_times(self._flat, cells) - self._saving_s
        level_s = np.append(np.repeat(level_s, self._layers), [level_s[around].min() for around in self._around])
        rise_m = np.abs(heights - heights.clip(heights[nodes].min(), heights[nodes].max()))
        times_s: Floats = np.maximum(level_s, rise_m / self._space.climb_mps)
        return times_s


def lower_bounds(
    automaton: GoalAutomaton,
    places: Booleans,
    times_to: Callable[[Booleans], Floats],
    horizon_s: float,
    budget: SearchBudget,
) -> Bounds:
    travel_s, between_s = np.zeros(places.shape), np.zeros((len(places), len(places)))
    used = {number: np.flatnonzero(places[number]) for number in set(automaton.place.tolist()) - {INVARIANT}}
    done: dict[bytes, int] = {}
    for number, nodes in used.items():
        budget.check()
        if (same := done.setdefault(nodes.tobytes(), number)) != number:
            travel_s[number] = travel_s[same]
        elif len(nodes):
            travel_s[number] = times_to(places[number])
        for origin, origins in used.items():
            between_s[origin, number] = travel_s[number, origins].min(initial=math.inf)
    extents = np.array([np.count_nonzero(place) for place in places])
    return Bounds(travel_s, 2 * extents > extents[INVARIANT], *_best_orders(automaton, between_s), horizon_s)


@kernel
def _best_orders(automaton: GoalAutomaton, between_s: Floats) -> tuple[Floats, Floats, Floats]:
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
