"""RRT* (Karaman and Frazzoli) in continuous space, one tree for each leg of a mission.

It finds where to go. Waits for closures and moving obstacles, and the last of the slack, are left to `tighten`.
"""

import math

import numpy as np
import shapely

from uav_nl2stl.arrays import Floats, Integers, kernel
from uav_nl2stl.certificates.areas import Range, Shape, values_of
from uav_nl2stl.certificates.reachable import ReachableSpace
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.fragment import Branch, GoalStep, Witness
from uav_nl2stl.planning.clock import TICK_S, SearchBudget
from uav_nl2stl.planning.position_clauses import PositionClause, is_fixed
from uav_nl2stl.planning.smoothing.itinerary import full_invariant, in_order, place_of, stay_of
from uav_nl2stl.planning.smoothing.margins import STEP_M, Table, depth_m, shortfall_m, spatial_clauses, tabulate
from uav_nl2stl.world import World
from uav_nl2stl.world.prisms import Prisms
from uav_schemas.world import InitialState

_SAMPLES = 300
_GOAL_SAMPLES = 24
_MARGIN_M = STEP_M


class RrtStar:
    """Rough flights for one branch of a formula. Each call of `explore` draws anew, and with more samples."""

    def __init__(self, branch: Branch, world: World, start: InitialState, seed: int, budget: SearchBudget) -> None:
        self._branch, self._world, self._start, self._budget = branch, world, start, budget
        self._random = np.random.default_rng(seed)
        invariant = full_invariant(branch, world)
        self._space = ReachableSpace(invariant, world, start)
        self._clauses = spatial_clauses(invariant, world)
        self._speed_mps, self._climb_mps = (values_of(rate, invariant, world).high for rate in ("speed", "climb"))
        self._places: dict[f.Formula, tuple[Shape, Range]] = {}
        self._round = 0

    def explore(self) -> Floats | None:
        """A flight that makes every step in an allowed order, whatever the time; None if a leg was not found."""
        self._round += 1
        rows = self._take_off()
        pending = dict.fromkeys(self._branch.steps, 0.0)
        landed: list[f.Formula] = []
        while pending:
            self._budget.check()
            later = set(in_order(tuple(c for step in pending for option in step.options for c in option.then)))
            kept = f.all_of([*landed, *(step.guard for step in pending)])
            ready = [step for step in pending if step not in later]
            if not (leg := self._next_leg(rows[-1], ready, kept)):
                return None
            step, option, path = leg
            for point in path:
                rows.append(np.array([rows[-1][0] + self._travel_s(rows[-1][1:], point), *point]))
            opens_s = max(pending.pop(step) + step.delay.low_s, values_of("time", option.state, self._world).low)
            begin_s, stay_s = max(rows[-1][0], opens_s), stay_of(option)
            rows.append(np.array([begin_s + TICK_S + (stay_s if stay_s < math.inf else 0.0), *rows[-1][1:]]))
            landed += [place_of(option)] if stay_s == math.inf else []
            pending.update(dict.fromkeys(option.then, begin_s))
        flight = np.array(rows)
        return flight[np.diff(flight[:, 0], prepend=-1.0) > 0]

    def _travel_s(self, one: Floats, other: Floats) -> float:
        return max(math.dist(one, other) / self._speed_mps, abs(one[2] - other[2]) / self._climb_mps)

    def _take_off(self) -> list[Floats]:
        """The start and, if only a take-off may be there, the first point above it with room."""
        start = np.array([0.0, *self._start.position])
        table = tabulate((c for c in self._clauses if is_fixed(c, self._world)), self._world, 0.0)
        if depth_m(self._world.prisms, table, *start) >= 0:
            return [start]
        tops = (start + np.array([rise / self._climb_mps, 0, 0, rise]) for rise in range(1, 1_000))
        return [start, next((top for top in tops if depth_m(self._world.prisms, table, *top) >= _MARGIN_M), start)]

    def _next_leg(
        self, here: Floats, ready: list[GoalStep], kept: f.Formula
    ) -> tuple[GoalStep, Witness, Floats] | None:
        """Grow a tree from here and choose where to go: landings last, and else what is urgent or near."""
        world, options = self._world, [(step, option) for step in ready for option in step.options]
        places = [tabulate(spatial_clauses(place_of(option), world), world, 0.0) for _, option in options]
        for (step, option), place in zip(options, places, strict=True):
            if depth_m(world.prisms, place, *here) >= _MARGIN_M and stay_of(option) < math.inf:
                return step, option, np.empty((0, 3))
        goals = [self._sample(*self._locate(place_of(option)), _GOAL_SAMPLES) for _, option in options]
        free = self._sample(self._space.cruising_area, self._space.cruising_z, _SAMPLES * self._round)
        samples = np.vstack([here[None, 1:], self._random.permutation(np.vstack([free, *goals])), *goals])
        table = tabulate(self._obstacles(here, goals, kept), world, _MARGIN_M, shaping=True)
        parents, costs_s = _grow(world.prisms, table, samples, here[0], self._speed_mps, self._climb_mps)

        choices, first = [], len(samples) - sum(map(len, goals))
        for (step, option), place, points in zip(options, places, goals, strict=True):
            nodes = [
                node
                for node in range(first, first + len(points))
                if costs_s[node] < math.inf
                and depth_m(world.prisms, place, here[0] + costs_s[node], *samples[node]) > 0
            ]
            first += len(points)
            if nodes:
                node = min(nodes, key=costs_s.__getitem__)
                urgency_s = self._due_s(step) if self._round % 4 != 0 else 0.0
                whim = self._random.uniform(1, 3) if self._round > 2 else 1.0
                choices.append(((stay_of(option) == math.inf, urgency_s, costs_s[node] * whim), node, step, option))
        if not choices:
            return None
        _, node, step, option = min(choices, key=lambda choice: choice[0])
        path = []
        while node:
            path.append(samples[node])
            node = parents[node]
        return step, option, np.array(path[::-1])

    def _due_s(self, step: GoalStep) -> float:
        """The earliest deadline of the step and of all that follow it."""
        states = (option.state for later in in_order((step,)) for option in later.options)
        return min(step.delay.high_s, *(values_of("time", state, self._world).high for state in states))

    def _obstacles(self, here: Floats, goals: list[Floats], kept: f.Formula) -> list[PositionClause]:
        """Every other round keeps out of closures too, but for those that hold this point or a whole goal."""
        world, found = self._world, spatial_clauses(kept, self._world)
        for clause in self._clauses:
            if is_fixed(clause, world):
                found.append(clause)
            elif self._round % 2:
                table = tabulate([clause], world, 0.0)
                groups = [here[None, 1:], *(points for points in goals if len(points))]
                if all(any(depth_m(world.prisms, table, here[0], *point) > 0 for point in points) for points in groups):
                    found.append(PositionClause(clause.limits))
        return found

    def _locate(self, state: f.Formula) -> tuple[Shape, Range]:
        if state not in self._places:
            self._places[state] = self._space.locate(state)
        area, z = self._places[state]
        return area, z.meet(self._space.cruising_z)

    def _sample(self, area: Shape, z: Range, count: int) -> Floats:
        """Points in the area, triangle by triangle, with small triangles favoured: they mark the narrow passages."""
        if area.is_empty or z.empty:
            return np.empty((0, 3))
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(area))
        weights = np.sqrt(shapely.area(triangles))
        corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
        chosen = corners[self._random.choice(len(triangles), count, p=weights / weights.sum())]
        shadow = np.einsum("nk,nkd->nd", self._random.dirichlet(np.ones(3), count), chosen)
        # Half of them stay level, since climbing is slow.
        low, high = z.low + f.TOLERANCE, max(z.high - f.TOLERANCE, z.low + f.TOLERANCE)
        level = np.clip(self._start.z, min(low + 1, (low + high) / 2), max(high - 1, (low + high) / 2))
        heights = np.where(self._random.random(count) < 0.5, level, self._random.uniform(low, high, count))
        return np.column_stack([shadow, heights]).round(3)


@kernel
def _grow(
    prisms: Prisms, table: Table, points: Floats, start_s: float, speed_mps: float, climb_mps: float
) -> tuple[Integers, Floats]:
    """Add the points in turn to a tree rooted at the first. Gives each one's parent and cost, infinite if left out."""
    count = len(points)
    parents, costs_s, steps_s = np.zeros(count, np.int64), np.full(count, math.inf), np.empty(count)
    costs_s[0], edge, size = 0.0, np.full((2, 4), start_s), 1
    for axis in range(3):
        edge[0, axis + 1] = points[0, axis]
    tight_start_m = shortfall_m(prisms, table, edge[:1])
    for new in range(1, count):
        for node in range(new):
            dx, dy, dz = (
                points[node, 0] - points[new, 0],
                points[node, 1] - points[new, 1],
                points[node, 2] - points[new, 2],
            )
            step_s = max(math.sqrt(dx * dx + dy * dy + dz * dz) / speed_mps, abs(dz) / climb_mps)
            steps_s[node] = step_s if costs_s[node] < math.inf else math.inf
        near = np.argsort(steps_s[:new])[: min(size, math.ceil(math.e * (1 + 1 / 3) * math.log(size + 1)))]
        for rewiring in (False, True):
            for node in near:
                source, target = (new, node) if rewiring else (node, new)
                gain_s = costs_s[target] - costs_s[source] - steps_s[node]
                if not gain_s > 1e-9:
                    continue
                for axis in range(3):
                    edge[0, axis + 1], edge[1, axis + 1] = points[source, axis], points[target, axis]
                if shortfall_m(prisms, table, edge) <= (tight_start_m if source == 0 else 0.0):
                    parents[target], costs_s[target] = source, costs_s[source] + steps_s[node]
                    if rewiring:
                        _pass_on(parents, costs_s, target, gain_s, new)
        size += costs_s[new] < math.inf
    return parents, costs_s


@kernel
def _pass_on(parents: Integers, costs_s: Floats, ancestor: int, gain_s: float, count: int) -> None:
    for node in range(1, count):
        above = parents[node]
        while above not in (0, ancestor):
            above = parents[above]
        if above == ancestor:
            costs_s[node] -= gain_s
