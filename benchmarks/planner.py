"""The planner against networkx's A* and scipy's Dijkstra on the explicit product graph, and on its hardest missions.

The peers get their edges from our geometry, and are charged what it costs. Their graph has no clock, whereas we meet
each goal on a tick: the answers agree if ours is no less than theirs, and less than one tick per goal more.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import NamedTuple

import networkx
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from benchmarks.cities import PLACES, RULES, city
from benchmarks.harness import Measurement, best_of, peak_mb
from uav_nl2stl.arrays import Floats, Integers
from uav_nl2stl.logic import parse
from uav_nl2stl.logic.fragment import decompose
from uav_nl2stl.planning import PlanResult, PlanStatus, plan
from uav_nl2stl.planning.clock import TICK_S, SearchBudget
from uav_nl2stl.planning.position_clauses import PositionLimit
from uav_nl2stl.planning.search.airspace import build_airspace
from uav_nl2stl.planning.search.lattice import FIRST_LINK, Lattice, shared_grid
from uav_nl2stl.planning.search.problem import SearchProblem
from uav_nl2stl.planning.search.segments import margins_m
from uav_nl2stl.world import World
from uav_schemas import InitialState, WorldMap

START = InitialState(x=5, y=5, z=40)
AVOID = "G !over(school)"
_A, _B, _C = PLACES[:3]


class TimedMission(NamedTuple):
    name: str
    formula: str
    progress: list[tuple[int, str, int]]
    """From state, place, to state. State 0 is the first, and the greatest is the last."""


_SUBSETS = [frozenset(done) for size in range(4) for done in combinations((_A, _B, _C), size)]
MISSIONS = (
    TimedMission("one goal", f"F in({_A})", [(0, _A, 1)]),
    TimedMission("three in order", f"F(in({_A}) & F(in({_B}) & F in({_C})))", [(0, _A, 1), (1, _B, 2), (2, _C, 3)]),
    TimedMission(
        "three in any order",
        f"F in({_A}) & F in({_B}) & F in({_C})",
        [
            (state, place, _SUBSETS.index(done | {place}))
            for state, done in enumerate(_SUBSETS)
            for place in (_A, _B, _C)
            if place not in done
        ],
    ),
)


class Edges(NamedTuple):
    """The open edges of the lattice, each in one direction."""

    points: Floats
    tails: Integers
    heads: Integers
    times_s: Floats
    places: dict[str, Integers]
    start: int


def _edges(world: World) -> Edges:
    problem = SearchProblem(decompose(parse(AVOID))[0], world, None, 0.0)
    lattice = Lattice(shared_grid(world.map.size, world.map.grid.cell_m, world.map.grid.layers_m), [START.position])
    space = build_airspace(problem, lattice, SearchBudget(math.inf))
    points, offsets, slots = space.graph.points, space.graph.offsets, space.graph.slots & ~space.blocked[0]
    by_slot = {slot: np.flatnonzero(slots >> slot & 1) for slot in range(FIRST_LINK // 2, FIRST_LINK)}
    tails = np.concatenate(list(by_slot.values()))
    heads = np.concatenate([nodes + offsets[slot] for slot, nodes in by_slot.items()])
    layers = len(space.steps_s)
    times_s = np.concatenate([space.steps_s[nodes % layers, slot] for slot, nodes in by_slot.items()])
    return Edges(points, tails, heads, times_s, {}, lattice.columns[0][START.z])


def _product(edges: Edges, mission: TimedMission) -> tuple[Integers, Integers, Floats, int]:
    """One copy of the lattice for each state but the last, which is a single node. Going back never pays."""
    size, last = len(edges.points), max(after for _, _, after in mission.progress)
    parts = [(edges.tails + state * size, edges.heads + state * size, edges.times_s) for state in range(last)]
    for before, place, after in mission.progress:
        nodes = edges.places[place]
        parts.append((nodes + before * size, nodes * (after != last) + after * size, np.full(len(nodes), 1e-12)))
    tails, heads, times_s = (np.concatenate(column) for column in zip(*parts, strict=True))
    return tails, heads, times_s, last * size


def _scipy(edges: Edges, mission: TimedMission) -> float:
    tails, heads, times_s, goal = _product(edges, mission)
    size = len(edges.points)
    flown = tails // size == heads // size
    rows, columns = np.append(tails, heads[flown]).astype(np.int32), np.append(heads, tails[flown]).astype(np.int32)
    graph = csr_array((np.append(times_s, times_s[flown]), (rows, columns)), shape=(goal + 1, goal + 1))
    return float(dijkstra(graph, indices=edges.start)[goal])


def _networkx(edges: Edges, mission: TimedMission) -> float:
    """For ordered goals. The heuristic is the straight way to the next place, and from each place to the next."""
    tails, heads, times_s, goal = _product(edges, mission)
    graph = networkx.Graph()
    graph.add_weighted_edges_from(zip(tails.tolist(), heads.tolist(), times_s.tolist(), strict=True))
    ahead_s, estimates_s = np.zeros(len(edges.points)), [0.0]
    for _, place, _ in reversed(mission.progress):
        nodes = edges.places[place]
        nearest = edges.points.clip(edges.points[nodes].min(axis=0), edges.points[nodes].max(axis=0))
        ahead_s = np.linalg.norm(edges.points - nearest, axis=1) / RULES.max_speed_mps + ahead_s[nodes].min()
        estimates_s = ahead_s.tolist() + estimates_s
    return float(networkx.astar_path_length(graph, edges.start, goal, lambda node, _: estimates_s[node]))


def _fresh(world_map: WorldMap) -> World:
    """A world of which nothing is remembered."""
    shared_grid.cache_clear()
    decompose.cache_clear()
    return World(world_map)


def _on_a_new_map(formula: str, world_map: WorldMap, start: InitialState = START) -> PlanResult:
    return plan(formula, _fresh(world_map), start)


def _against_peers(world_map: WorldMap) -> Iterator[Measurement]:
    geometry_s, edges = best_of(lambda: _edges(_fresh(world_map)), 5)
    for name in (_A, _B, _C):  # a gift to the peers
        inside = margins_m([PositionLimit("dist", False, 0.0, name)], World.of(world_map), edges.points) > 0
        edges.places[name] = np.flatnonzero(inside)
    for mission in MISSIONS:
        formula, goals = f"{mission.formula} & {AVOID}", len({place for _, place, _ in mission.progress})
        cold_s, result = best_of(partial(_on_a_new_map, formula, world_map), 7)
        warm_s, _ = best_of(partial(plan, formula, World.of(world_map), START), 7)
        peers: list[tuple[str, Callable[[Edges, TimedMission], float], int, int]] = [("scipy", _scipy, 5, 3)]
        if len(mission.progress) == goals:  # the larger product takes networkx gigabytes
            peers.append(("networkx", _networkx, 50, 1))
        for name, peer, target, repeats in peers:
            peer_s, least_s = best_of(partial(peer, edges, mission), repeats)
            agree = least_s - 1e-6 <= (result.cost_s or math.inf) < least_s + goals * TICK_S
            yield Measurement(f"{mission.name}, map seen before", warm_s, name, peer_s, agree, at_least=target)
            yield Measurement(f"{mission.name}, new map", cold_s, name, geometry_s + peer_s, agree, at_least=target)


def _within(
    name: str, work: Callable[[], PlanResult], status: PlanStatus, seconds: float, megabytes: float
) -> Iterator[Measurement]:
    time_s, result = best_of(work, 2)
    yield Measurement(name, time_s, "the aim", seconds, result.status is status, at_least=1)
    yield Measurement(
        "... its memory", peak_mb(work), "the limit", megabytes, result.status is status, at_least=1, unit="MB"
    )


def _eight_goals(world_map: WorldMap) -> Iterator[Measurement]:
    for name, goal in (("eight goals", "F in({})"), ("eight dwells", "F(G[0,3] in({}) & F[3,inf] true)")):
        formula = " & ".join([*map(goal.format, PLACES), AVOID])
        least_s = _on_a_new_map(formula, world_map).cost_s or math.nan
        for case, deadline_s, status in (
            ("the tightest deadline", least_s, PlanStatus.FOUND),
            ("0.1 s too little", least_s - TICK_S, PlanStatus.INFEASIBLE),
        ):
            work = partial(_on_a_new_map, f"{formula} & G(time <= {deadline_s:.1f})", world_map)
            yield from _within(f"{name} in any order, {case}, new map", work, status, 1, 1024)
    late = " & ".join([*(f"F in({place})" for place in PLACES), AVOID, f"G(time >= 400 | !in({_B}))"])
    name = "eight goals in any order, one not before 400 s, new map"
    yield from _within(name, partial(_on_a_new_map, late, world_map), PlanStatus.FOUND, 1, 1024)


def _large_city() -> Iterator[Measurement]:
    large, formula = city(33, 35, (30, 60, 90, 115)), f"{MISSIONS[1].formula} & {AVOID}"
    name = "3.3 x 3.5 km, 1,155 buildings, 4 layers: three in order, new map"
    yield from _within(name, partial(_on_a_new_map, formula, large), PlanStatus.FOUND, 3, 2048)
    formula = f"{MISSIONS[0].formula} & {AVOID}"
    few, many = (partial(_on_a_new_map, formula, city(10, rows)) for rows in (10, 100))
    (few_s, one), (many_s, other) = best_of(few), best_of(many)
    agree = one.status is other.status is PlanStatus.FOUND
    yield Measurement(
        "one goal, 100 buildings, new map", few_s, "10 x the buildings and area", many_s, agree, at_most=12
    )
    yield Measurement("... its memory", peak_mb(few), "10 x", peak_mb(many), agree, at_most=12, unit="MB")


def run() -> Iterator[Measurement]:
    world_map = city(10, 10)
    _on_a_new_map(" & ".join(f"F in({place})" for place in PLACES), world_map)  # load the kernels
    yield from _against_peers(world_map)
    yield from _eight_goals(world_map)
    yield from _large_city()
