"""The kernels of the search: A* over node x progress x safe interval, and the lower bounds that guide it.

A label is one way to be at a node in a state of progress: since `time_s`, and free to stay until `until_s`. It beats
another of the same node, state and safe interval if it is no later and none of its timers ends later.

The kernels call each other, and numba's cache notices changes in a kernel's own file only: they stay in one file.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar, cast

import numba
import numpy as np

from uav_nl2stl.arrays import Booleans, Floats, Integers, kernel
from uav_nl2stl.planning.borrowing import borrowed
from uav_nl2stl.planning.clock import EPSILON_S, TICK_S
from uav_nl2stl.planning.search.automaton import NONE, GoalAutomaton
from uav_nl2stl.planning.search.lattice import FIRST_LINK, STAY, STAY_BIT, Graph

LABEL = np.dtype(
    [
        ("time_s", "f8"),
        ("until_s", "f8"),
        ("node", "i4"),
        ("state", "i4"),
        ("parent", "i4"),
        ("sibling", "i4"),
        ("closed", "?"),
    ],
    align=True,
)
ENTRY = np.dtype([("key", "f8"), ("item", "i4")], align=True)
LABELS, ENTRIES, HEADS, EXPANDED = range(4)
EXHAUSTED, PAUSED = -1, -2
SHORTEST_EDGE_S = 1e-3  # on a shorter one, the rounding of the times would show in the speed

_Function = TypeVar("_Function", bound=Callable[..., object])


def _inlined(function: _Function) -> _Function:
    options = {"error_model": "numpy", "forceinline": True, "no_cpython_wrapper": True}
    return cast(_Function, numba.njit(no_cfunc_wrapper=True, **options)(function))


class LatticeAirspace(NamedTuple):
    """A graph, and what each condition forbids on it. An edge is closed to departures in `[closes_s, opens_s)`."""

    graph: Graph
    speed_mps: float
    climb_mps: float
    steps_s: Floats  # (layers, 26): the time that each edge of the grid takes
    blocked: Integers  # (C, N): the slots that are never open
    timed: Integers  # (N,): the slots that have closures
    closure_keys: Integers  # (M,), sorted: node * 64 + slot
    closure_conditions: Integers  # (M,)
    closes_s: Floats  # (M,)
    opens_s: Floats  # (M,)


class Bounds(NamedTuple):
    """What no flight can beat."""

    travel_s: Floats  # (C, N): the time from each node to where a condition holds
    wide: Booleans  # (C,): the condition holds nearly everywhere, so the place after it says more
    after_s: Floats  # (E,): the time from a transition to the end of the flight
    latest_s: Floats  # (E,): a transition taken later misses a deadline
    after_timer_s: Floats  # (Q, K): the time from a timer's end to the end of the flight
    horizon_s: float
    greed: float = 1e-9
    """The extra weight of the time still to go. This little only breaks ties; with more, the search is not optimal."""


class Frontier(NamedTuple):
    """The search's memory. Label 0 stands for none, and its row of `timers_s` holds the timers of the next label."""

    counts: Integers  # by LABELS, ENTRIES, HEADS and EXPANDED
    labels: np.ndarray
    timers_s: Floats
    heap: np.ndarray
    pages: np.ndarray  # (Q, P): where in `heads` a run of 2**page_bits nodes begins
    heads: np.ndarray  # the newest label of each state and node
    page_bits: int


@_inlined
def _tick_after(time_s: float) -> float:
    return float(np.ceil((time_s - EPSILON_S) * 10) / 10)


@_inlined
def _whereabouts(label: np.void) -> tuple[int, int]:
    """The state and the node, widened so that no kernel is compiled a second time for 32 bits."""
    return np.int64(label["state"]), np.int64(label["node"])  # type: ignore[return-value]


@_inlined
def _head(graph: Graph, node: int, slot: int) -> int:
    return int(node + graph.offsets[slot] if slot < FIRST_LINK else graph.links[graph.link_rows[node], slot])


@_inlined
def _duration_s(space: LatticeAirspace, layer: int, tail: int, slot: int) -> float:
    if slot < FIRST_LINK:
        return float(space.steps_s[layer, slot])
    points, head = space.graph.points, _head(space.graph, tail, slot)
    dx, dy, dz = points[head, 0] - points[tail, 0], points[head, 1] - points[tail, 1], points[head, 2] - points[tail, 2]
    flown_s: float = max(math.sqrt(dx * dx + dy * dy + dz * dz) / space.speed_mps, abs(dz) / space.climb_mps)
    return max(flown_s, SHORTEST_EDGE_S)


@_inlined
def _push(heap: np.ndarray, size: int, key: float, item: int) -> None:
    while size > 0 and heap[(size - 1) >> 1]["key"] > key:
        heap[size] = heap[(size - 1) >> 1]
        size = (size - 1) >> 1
    heap[size]["key"], heap[size]["item"] = key, item


@_inlined
def _pop(heap: np.ndarray, size: int) -> int:
    """Take the least item out of a heap that had `size + 1` entries."""
    least, key, place = int(heap[0]["item"]), heap[size]["key"], 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        child += heap[child + 1]["key"] < heap[child]["key"]
        if heap[child]["key"] >= key:
            break
        heap[place] = heap[child]
        place = child
    heap[place] = heap[size]
    return least


@_inlined
def _blocked(space: LatticeAirspace, keeps: Booleans, node: int) -> int:
    slots = 0
    for condition in range(len(keeps)):
        if keeps[condition]:
            slots |= space.blocked[condition, node]
    return slots


@_inlined
def _window(
    space: LatticeAirspace, keeps: Booleans, only: int, node: int, slot: int, time_s: float
) -> tuple[float, float]:
    """The first open period from `time_s` on, under the conditions kept or, unless it is NONE, under `only`."""
    if not space.timed[node] >> slot & 1:
        return time_s, math.inf
    key, first, stop = node * 64 + slot, 0, len(space.closure_keys)
    while first < stop:
        middle = (first + stop) >> 1
        first, stop = (middle + 1, stop) if space.closure_keys[middle] < key else (first, middle)
    row, closes_s = first, math.inf
    while row < len(space.closure_keys) and space.closure_keys[row] == key:
        condition = space.closure_conditions[row]
        if (keeps[condition] if only == NONE else condition == only) and time_s < space.opens_s[row]:
            if space.closes_s[row] <= time_s:
                time_s, closes_s, row = space.opens_s[row], math.inf, first - 1
            else:
                closes_s = min(closes_s, space.closes_s[row])
        row += 1
    return time_s, closes_s


@_inlined
def _estimate_s(
    automaton: GoalAutomaton, bounds: Bounds, timers_s: Floats, state: int, node: int, time_s: float
) -> float:
    if automaton.accepting[state]:
        return time_s
    best_s = math.inf
    for edge in range(automaton.first[state], automaton.first[state + 1]):
        there_s = time_s + bounds.travel_s[automaton.place[edge], node]
        if there_s <= bounds.latest_s[edge] + EPSILON_S:
            target, onward_s = automaton.target[edge], time_s
            if bounds.wide[automaton.place[edge]] and not automaton.accepting[target]:
                onward_s = math.inf
                for then in range(automaton.first[target], automaton.first[target + 1]):
                    onward_s = min(
                        onward_s, time_s + bounds.travel_s[automaton.place[then], node] + bounds.after_s[then]
                    )
            best_s = min(best_s, max(there_s + bounds.after_s[edge], onward_s))
    for slot in range(automaton.timer_counts[state]):
        best_s = max(best_s, timers_s[0, slot] + bounds.after_timer_s[state, slot])
    return best_s


@_inlined
def _admit(
    automaton: GoalAutomaton,
    bounds: Bounds,
    frontier: Frontier,
    parent: int,
    state: int,
    node: int,
    time_s: float,
    until_s: float,
) -> None:
    """Queue a label, unless another beats it or it cannot end in time."""
    counts, labels, timers_s, heap, pages, heads, page_bits = frontier
    page, within = pages[state, node >> page_bits], node & (1 << page_bits) - 1
    other, number = heads[page + within], 0
    while other:
        if labels[other]["until_s"] == until_s:
            beaten, beats = labels[other]["time_s"] <= time_s + EPSILON_S, time_s <= labels[other]["time_s"]
            for slot in range(automaton.timer_counts[state]):
                beaten &= timers_s[other, slot] <= timers_s[0, slot]
                beats &= timers_s[0, slot] <= timers_s[other, slot]
            if beaten:
                return
            if beats and not labels[other]["closed"]:
                number = other
        other = labels[other]["sibling"]
    estimate_s = _estimate_s(automaton, bounds, timers_s, state, node, time_s)
    if estimate_s > bounds.horizon_s + EPSILON_S:
        return
    if not page:
        page = pages[state, node >> page_bits] = counts[HEADS]
        counts[HEADS] += 1 << page_bits
    if not number:
        number = counts[LABELS]
        counts[LABELS] += 1
        labels[number]["sibling"], heads[page + within] = heads[page + within], number
    label = labels[number]
    label["time_s"], label["until_s"], label["node"], label["state"], label["parent"] = (
        time_s,
        until_s,
        node,
        state,
        parent,
    )
    for slot in range(automaton.timer_counts[state]):
        timers_s[number, slot] = timers_s[0, slot]
    _push(heap, counts[ENTRIES], estimate_s + bounds.greed * (estimate_s - time_s), number)
    counts[ENTRIES] += 1


@kernel
def enter(
    space: LatticeAirspace,
    automaton: GoalAutomaton,
    bounds: Bounds,
    frontier: Frontier,
    parent: int,
    state: int,
    node: int,
    time_s: float,
) -> float:
    """Begin a state at a node, and return when its conditions next change there.

    If they fail now, the label may still meet a goal at this very moment: a guard is not owed at its goal.
    """
    space, automaton, bounds, frontier = borrowed((space, automaton, bounds, frontier))
    opens_s, closes_s = _window(space, automaton.keeps[state], NONE, node, STAY, time_s)
    if _blocked(space, automaton.keeps[state], node) & STAY_BIT:
        opens_s = math.inf
    _admit(automaton, bounds, frontier, parent, state, node, time_s, closes_s if opens_s == time_s else time_s)
    return closes_s if opens_s == time_s else opens_s


@_inlined
def _progress(
    space: LatticeAirspace, automaton: GoalAutomaton, bounds: Bounds, frontier: Frontier, number: int
) -> None:
    """Take each transition as soon as possible, and again whenever a closure has come in between."""
    label, timers_s = frontier.labels[number], frontier.timers_s
    (state, node), now_s = _whereabouts(label), label["time_s"]
    for edge in range(automaton.first[state], automaton.first[state + 1]):
        place, target, slot = automaton.place[edge], automaton.target[edge], automaton.expires[edge]
        if space.blocked[place, node] & STAY_BIT:
            continue
        time_s = (
            max(now_s, timers_s[number, slot]) if slot != NONE else _tick_after(max(now_s, automaton.earliest_s[edge]))
        )
        while time_s <= bounds.latest_s[edge] + EPSILON_S and (
            time_s < label["until_s"] or time_s <= now_s + EPSILON_S
        ):
            opens_s, closes_s = _window(space, automaton.keeps[state], place, node, STAY, time_s)
            if opens_s > time_s:
                time_s = opens_s
                continue
            for new in range(automaton.timer_counts[target]):
                old = automaton.carried[edge, new]
                timers_s[0, new] = (
                    timers_s[number, old] if old != NONE else _tick_after(time_s + automaton.lengths_s[edge, new])
                )
            closes_s = min(closes_s, enter(space, automaton, bounds, frontier, number, target, node, time_s))
            time_s = _tick_after(max(closes_s, time_s + TICK_S))


@_inlined
def _fly(space: LatticeAirspace, automaton: GoalAutomaton, bounds: Bounds, frontier: Frontier, number: int) -> None:
    """Take each edge at the start of each of its open periods that the label can wait for."""
    label, timers_s = frontier.labels[number], frontier.timers_s
    (state, node), now_s, until_s = _whereabouts(label), label["time_s"], label["until_s"]
    for slot in range(automaton.timer_counts[state]):
        timers_s[0, slot] = timers_s[number, slot]
        if timers_s[0, slot] <= now_s:
            return  # letting the timer expire first can only help
    keeps, layer = automaton.keeps[state], node % len(space.steps_s)
    slots = space.graph.slots[node] & ~_blocked(space, keeps, node) & ~STAY_BIT
    for slot in range(STAY):
        if not slots >> slot:
            break
        if slots >> slot & 1:
            head, leave_s = _head(space.graph, node, slot), now_s
            while leave_s < until_s:
                leave_s, closes_s = _window(space, keeps, NONE, node, slot, leave_s)
                if leave_s < until_s:
                    arrive_s = leave_s + _duration_s(space, layer, node, slot)
                    opens_s, stay_until_s = _window(space, keeps, NONE, head, STAY, arrive_s)
                    if opens_s == arrive_s:
                        _admit(automaton, bounds, frontier, number, state, head, arrive_s, stay_until_s)
                    elif opens_s < math.inf:  # closures are rounded outward, and this one is about to end
                        closes_s = min(closes_s, leave_s + opens_s - arrive_s)
                if closes_s == math.inf:
                    break
                leave_s = _tick_after(closes_s + 2 * EPSILON_S)


@kernel
def advance(
    space: LatticeAirspace, automaton: GoalAutomaton, bounds: Bounds, frontier: Frontier, steps: int, spare: int
) -> int:
    """The label that ends the quickest flight, or EXHAUSTED; PAUSED after `steps`, or with less than `spare` free."""
    space, automaton, bounds, frontier = borrowed((space, automaton, bounds, frontier))
    counts, labels, heap = frontier.counts, frontier.labels, frontier.heap
    for _ in range(steps):
        if counts[ENTRIES] == 0:
            return EXHAUSTED
        if (
            counts[LABELS] + spare > len(labels)
            or counts[ENTRIES] + spare > len(heap)
            or counts[HEADS] + (spare << frontier.page_bits) > len(frontier.heads)
        ):
            break
        counts[ENTRIES] -= 1
        number = _pop(heap, counts[ENTRIES])
        if not labels[number]["closed"]:
            if automaton.accepting[labels[number]["state"]]:
                return number
            labels[number]["closed"] = True
            counts[EXPANDED] += 1
            _progress(space, automaton, bounds, frontier, number)
            _fly(space, automaton, bounds, frontier, number)
    return PAUSED


@kernel
def spread(space: LatticeAirspace, times_s: Floats, heap: np.ndarray, settled: Booleans) -> None:
    """Dijkstra's algorithm under the invariant's fixed part, from every node whose time is 0."""
    space, times_s, heap, settled = borrowed((space, times_s, heap, settled))
    size = 0
    for node in range(len(times_s)):
        if times_s[node] == 0:
            _push(heap, size, 0.0, node)
            size += 1
    while size:
        size -= 1
        node = _pop(heap, size)
        if settled[node]:
            continue
        settled[node] = True
        slots, layer = space.graph.slots[node] & ~space.blocked[0, node] & ~STAY_BIT, node % len(space.steps_s)
        for slot in range(STAY):
            if not slots >> slot:
                break
            if slots >> slot & 1:
                head, time_s = _head(space.graph, node, slot), times_s[node] + _duration_s(space, layer, node, slot)
                if time_s < times_s[head] - EPSILON_S / 1000:
                    times_s[head] = time_s
                    _push(heap, size, time_s, head)
                    size += 1
