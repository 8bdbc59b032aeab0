"""What each condition forbids on a lattice: edges that are never open, and closures that begin and end.

A clause's effect on the plain grid is remembered with the map, so missions on one map share that work.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from uav_nl2stl.arrays import Floats, Integers, kernel
from uav_nl2stl.planning.clock import EPSILON_S, OutOfBudget, SearchBudget
from uav_nl2stl.planning.position_clauses import AT_REST, AXES, PositionClause, is_fixed, moves
from uav_nl2stl.planning.search import moving
from uav_nl2stl.planning.search.kernels import SHORTEST_EDGE_S, LatticeAirspace
from uav_nl2stl.planning.search.lattice import ALL_SLOTS, FIRST_LINK, STAY, STAY_BIT, CellGrid, Graph, Lattice, opposite
from uav_nl2stl.planning.search.problem import SearchProblem
from uav_nl2stl.planning.search.segments import margins_m, violations
from uav_nl2stl.planning.search.solids import screen_solids
from uav_nl2stl.world import World

MAX_CLOSURES = 10_000_000
_NODES_PER_BATCH = 4096  # between two looks at the clock
_CLAUSES_PER_MAP = 96
_LINK_SLOTS = ALL_SLOTS >> FIRST_LINK << FIRST_LINK
_Closures = tuple[Integers, Floats]  # node * 64 + slot, and when it closes and opens


class _Effect(NamedTuple):
    """A clause blocks `slots` at `nodes`. If it is `confining`, it also blocks all other nodes."""

    nodes: Integers
    slots: Integers
    confining: bool
    closures: list[_Closures]


class _Test(NamedTuple):
    clause: PositionClause
    along_edges: bool
    rates_mps: tuple[float, float] | None
    """Speed and climb, if the clause changes with time."""


def build_airspace(
    problem: SearchProblem, lattice: Lattice, budget: SearchBudget, ignore: frozenset[PositionClause] = frozenset()
) -> LatticeAirspace:
    world, graph, rates_mps = problem.world, lattice.graph, (problem.speed_mps, problem.climb_mps)
    plain_size = len(lattice.grid.graph.points)
    blocked = np.zeros((len(problem.conditions), len(graph.points)), np.int64)
    closures: list[tuple[Integers, Floats, int]] = [(np.empty(0, np.int64), np.empty((0, 2)), 0)]
    for number, condition in enumerate(problem.conditions):
        for clause in (clause for clause in condition if clause not in ignore):
            if clause == AT_REST:
                blocked[number] |= ALL_SLOTS - STAY_BIT
                continue
            along_edges = number in problem.kept and bool(clause.limits)
            test = _Test(clause, along_edges, None if is_fixed(clause, world) else rates_mps)
            effects = [_on_grid(test, world, lattice.grid, budget)]
            if effects[0].confining:
                inside = blocked[number, effects[0].nodes]
                blocked[number, :plain_size] = ALL_SLOTS
                blocked[number, effects[0].nodes] = inside
            if len(lattice.linked):
                effects.append(_effect(test, world, graph, lattice.linked, _LINK_SLOTS, False, budget))
            for effect in effects:
                blocked[number, effect.nodes] |= effect.slots
                closures += [(keys, periods_s, number) for keys, periods_s in effect.closures]
    keys, periods_s = np.concatenate([part[0] for part in closures]), np.vstack([part[1] for part in closures])
    conditions = np.repeat(np.array([part[2] for part in closures], np.int64), [len(part[0]) for part in closures])
    order = np.argsort(keys, kind="stable")
    timed = np.zeros(len(graph.points), np.int64)
    np.bitwise_or.at(timed, keys >> 6, 1 << (keys & 63))
    steps_s, (closes_s, opens_s) = durations_s(lattice.grid.steps_m, *rates_mps), periods_s[order].T.copy()
    return LatticeAirspace(
        graph, *rates_mps, steps_s, blocked, timed, keys[order], conditions[order], closes_s, opens_s
    )


def is_open(space: LatticeAirspace, condition: int, node: int, time_s: float) -> bool:
    """Whether a condition holds at a node at a given time."""
    closures = (space.closure_keys == node * 64 + STAY) & (space.closure_conditions == condition)
    closed = (space.closes_s[closures] <= time_s) & (time_s < space.opens_s[closures])
    return not (space.blocked[condition, node] & STAY_BIT or closed.any())


def durations_s(steps: Floats, speed_mps: float, climb_mps: float) -> Floats:
    """The time that each displacement takes, flown as fast as the limits allow."""
    flown_s = np.maximum(np.sqrt(np.square(steps).sum(axis=-1)) / speed_mps, np.abs(steps[..., 2]) / climb_mps)
    return np.where(steps.any(axis=-1), np.maximum(flown_s, SHORTEST_EDGE_S), 0.0)


@lru_cache(maxsize=8)
def _remembered(world: World, grid: CellGrid) -> dict[_Test, _Effect]:
    return {}


def _on_grid(test: _Test, world: World, grid: CellGrid, budget: SearchBudget) -> _Effect:
    known = _remembered(world, grid)
    effect = known.pop(test, None)
    if effect is None and _is_clearance(test):
        nodes = np.arange(len(grid.graph.points))
        broken, unsure = screen_solids(world, grid, test.clause.limits[0].level)
        effect = _decided(test, world, grid.graph, nodes, broken, unsure, False, budget)
    elif effect is None:
        nodes, confining = _concerned(test.clause, world, grid)
        effect = _effect(test, world, grid.graph, nodes, ALL_SLOTS, confining, budget)
    known[test] = effect
    for stale in list(known)[: -_CLAUSES_PER_MAP - len(world.no_fly_zones)]:
        known.pop(stale, None)
    return effect


def _is_clearance(test: _Test) -> bool:
    if test.rates_mps or not test.along_edges or len(test.clause.limits) != 1:
        return False
    limit = test.clause.limits[0]
    return limit.entity is None and limit.signal not in AXES and limit.above and limit.level > 0


def _concerned(clause: PositionClause, world: World, grid: CellGrid) -> tuple[Integers, bool]:
    """The nodes that need a test, and whether the others are all blocked (or else all free)."""
    numbers = np.arange(math.prod(grid.shape)).reshape(grid.shape)
    for limit in clause.limits:
        if limit.entity is not None and (limit.above or (clause.permanent and len(clause.limits) == 1)):
            reach_m = max(limit.level, 0.0) + 2 * grid.cell_m
            west, south, east, north = world.prisms.boxes[world.index[limit.entity]]
            columns = slice(*np.searchsorted(grid.axes[0], (west - reach_m, east + reach_m)))
            rows = slice(*np.searchsorted(grid.axes[1], (south - reach_m, north + reach_m)))
            return numbers[columns, rows].ravel(), not limit.above
        if limit.signal in AXES:
            ends = grid.axes[AXES.index(limit.signal)][[0, -1]]
            if np.all(ends > limit.level if limit.above else ends < limit.level):
                return numbers.ravel()[:0], False
    return numbers.ravel(), False


def _effect(
    test: _Test, world: World, graph: Graph, nodes: Integers, slots: int, confining: bool, budget: SearchBudget
) -> _Effect:
    """The effect of a clause on the given slots of the given nodes."""
    clause, limits = test.clause, test.clause.limits
    masks = graph.slots[nodes] & (slots if test.along_edges else STAY_BIT)
    if test.rates_mps and any(moves(limit, world) for limit in limits):
        found = []
        for tails, edge_slots, heads in _edges(graph, nodes, masks, budget, both_ways=True):
            ends = graph.points[tails], graph.points[heads]
            edges, periods_s = moving.closures(clause, world, *ends, durations_s(ends[1] - ends[0], *test.rates_mps))
            found.append(((tails * 64 + edge_slots)[edges], periods_s))
        return _Effect(nodes, np.zeros_like(nodes), confining, found)

    margins = np.full(len(graph.points), -math.inf if confining else math.inf)
    margins[nodes] = margins_m(limits, world, graph.points[nodes])
    convex = len(limits) == 1 and limits[0].signal in AXES
    broken, unsure = _screen(graph, nodes, masks, margins, convex)
    if test.rates_mps:
        if np.bitwise_count(broken).sum() > MAX_CLOSURES:
            raise OutOfBudget(f"a bound that changes with time closes over {MAX_CLOSURES:,} edges")
        return _Effect(nodes[:0], nodes[:0], False, list(_closures(test, world, graph, nodes, broken | unsure, budget)))
    return _decided(test, world, graph, nodes, broken, unsure, confining, budget)


def _decided(
    test: _Test,
    world: World,
    graph: Graph,
    nodes: Integers,
    broken: Integers,
    unsure: Integers,
    confining: bool,
    budget: SearchBudget,
) -> _Effect:
    """The effect of a fixed clause, once each unsure edge has been tested along its whole length."""
    blocked = np.zeros(len(graph.points), np.int64)
    blocked[nodes] = broken
    for tails, edge_slots, heads in _edges(graph, nodes, unsure, budget):
        edges, _ = violations(test.clause.limits, world, graph.points[tails], graph.points[heads])
        np.bitwise_or.at(blocked, tails[edges], 1 << edge_slots[edges])
        np.bitwise_or.at(blocked, heads[edges], 1 << opposite(edge_slots[edges]))
    nodes = nodes if confining else nodes[blocked[nodes] != 0]
    return _Effect(nodes, blocked[nodes], confining, [])


def _closures(
    test: _Test, world: World, graph: Graph, nodes: Integers, masks: Integers, budget: SearchBudget
) -> Iterator[_Closures]:
    """An edge is closed to a departure that would be in a violating span during the clause's period."""
    assert test.rates_mps
    for tails, slots, heads in _edges(graph, nodes, masks, budget):
        edges, shares = violations(test.clause.limits, world, graph.points[tails], graph.points[heads])
        tails, slots, heads = tails[edges], slots[edges], heads[edges]
        flown_s = durations_s(graph.points[heads] - graph.points[tails], *test.rates_mps)
        for keys, begin, end in (
            (tails * 64 + slots, shares[:, 0], shares[:, 1]),
            (heads * 64 + opposite(slots), 1 - shares[:, 1], 1 - shares[:, 0]),
        ):
            opens_s = np.ceil((test.clause.until_s - begin * flown_s - EPSILON_S) * 10) / 10
            yield keys, np.column_stack([test.clause.since_s - end * flown_s, opens_s])


def _edges(
    graph: Graph, nodes: Integers, masks: Integers, budget: SearchBudget, both_ways: bool = False
) -> Iterator[tuple[Integers, Integers, Integers]]:
    """The tails, slots and heads of the edges in `masks`, in batches. Staying is an edge from a node to itself."""
    nodes, masks = nodes[masks != 0], masks[masks != 0]
    size = _NODES_PER_BATCH // 16 if both_ways else _NODES_PER_BATCH
    for first in range(0, len(nodes), size):
        budget.check()
        bits = np.flatnonzero(
            np.unpackbits(masks[first : first + size].astype("<i8").view(np.uint8), bitorder="little").view(bool)
        )
        tails, slots = nodes[first + (bits >> 6)], bits & 63
        heads = tails + np.append(graph.offsets, np.zeros(STAY + 1 - FIRST_LINK, np.int64))[slots]
        links = np.flatnonzero((slots >= FIRST_LINK) & (slots < STAY))
        heads[links] = graph.links[graph.link_rows[tails[links]], slots[links]]
        if (chosen := (heads >= tails) | both_ways).any():
            yield tails[chosen], slots[chosen], heads[chosen]


@kernel
def _screen(graph: Graph, nodes: Integers, masks: Integers, margins: Floats, convex: bool) -> tuple[Integers, Integers]:
    """For each node, the edges with an end in violation, and those that the margins of the ends leave undecided."""
    points, _, offsets, link_rows, links = graph
    broken, unsure = np.zeros(len(nodes), np.int64), np.zeros(len(nodes), np.int64)
    for row in range(len(nodes)):
        node, mask = nodes[row], masks[row]
        if margins[node] <= 0:
            broken[row] = mask
            continue
        mask &= ~STAY_BIT
        for slot in range(STAY):
            if not mask >> slot:
                break
            if mask >> slot & 1:
                head = node + offsets[slot] if slot < FIRST_LINK else links[link_rows[node], slot]
                if margins[head] <= 0:
                    broken[row] |= 1 << slot
                elif not convex and head > node:
                    length_squared = 0.0
                    for axis in range(3):
                        length_squared += (points[head, axis] - points[node, axis]) ** 2
                    if (margins[node] + margins[head]) ** 2 <= length_squared:
                        unsure[row] |= 1 << slot
    return broken, unsure
