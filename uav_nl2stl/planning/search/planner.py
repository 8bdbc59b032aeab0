"""The reference planner: the quickest flight on the lattice that satisfies a formula."""

import math
from collections.abc import Iterator

import numpy as np

from uav_nl2stl.arrays import Booleans, Floats
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import parse
from uav_nl2stl.logic.fragment import Branch, UnsupportedFormula, decompose
from uav_nl2stl.logic.monitor import robustness
from uav_nl2stl.planning.clock import TICK_S, OutOfBudget, SearchBudget
from uav_nl2stl.planning.position_clauses import PositionClause, check_expressible, moves
from uav_nl2stl.planning.search.airspace import build_airspace, durations_s, is_open
from uav_nl2stl.planning.search.anchors import layers_for, point_in
from uav_nl2stl.planning.search.automaton import GoalAutomaton, Progress
from uav_nl2stl.planning.search.kernels import LatticeAirspace
from uav_nl2stl.planning.search.lattice import STAY_BIT, Lattice, shared_grid
from uav_nl2stl.planning.search.problem import INVARIANT, SearchProblem
from uav_nl2stl.planning.search.result import PlanResult, PlanStatus
from uav_nl2stl.planning.search.router import Arrival, Router
from uav_nl2stl.planning.search.waypoints import keep_moving, to_trajectory
from uav_nl2stl.verifier import verify
from uav_nl2stl.verifier.clauses import check_formula, unit_of
from uav_nl2stl.verifier.flight import Flight
from uav_nl2stl.world import World
from uav_schemas import InitialState, InputError, Status, WorldMap

_SWINGS_M = (2.0, 0.05)


def plan(
    formula: f.Formula | str,
    world: World | WorldMap,
    start: InitialState,
    *,
    timeout_s: float = 30.0,
    margin_m: float = 0.0,
    max_expansions: float = math.inf,
) -> PlanResult:
    """The quickest flight on the map's lattice that satisfies an STL or LTL formula and the standing rules.

    A FOUND flight has passed `verify`. `margin_m` widens everything that must be kept away from.
    `max_expansions` ends a search with TIMEOUT as `timeout_s` does, but at the same point on every machine.
    """
    if not (timeout_s >= 0 and 0 <= margin_m < math.inf):
        raise InputError(f"timeout_s and margin_m must be numbers from 0 up, not {timeout_s} and {margin_m}")
    world = World.of(world) if isinstance(world, WorldMap) else world
    formula = without_next(parse(formula) if isinstance(formula, str) else formula)
    try:
        check_formula(formula, world)
        check_expressible(formula, world)
    except (InputError, UnsupportedFormula) as error:
        return PlanResult(PlanStatus.UNSUPPORTED, reason=str(error))
    results = []
    try:
        with SearchBudget(timeout_s, max_expansions) as budget:
            for branch in decompose(formula):
                results.append(_BranchSearch(formula, branch, world, start, margin_m, budget).run())
    except UnsupportedFormula as error:
        results.append(PlanResult(PlanStatus.UNSUPPORTED, reason=str(error)))
    except OutOfBudget as error:
        return PlanResult(PlanStatus.TIMEOUT, reason=str(error))
    return min(
        results,
        key=lambda result: (result.cost_s is None, result.cost_s, result.status is PlanStatus.INFEASIBLE),
        default=PlanResult(PlanStatus.INFEASIBLE, reason="the formula is false on every flight"),
    )


def without_next(formula: f.Formula) -> f.Formula:
    """LTL's `X` as STL: the next sample is one tick away."""
    if not any(isinstance(node, f.Next) for node in f.walk(formula)):
        return formula
    formula = f.with_children(formula, tuple(map(without_next, f.children(formula))))
    match formula:
        case f.Next(f.Eventually(operand, f.UNBOUNDED)):
            return f.Eventually(operand, f.Interval(TICK_S))
        case f.Next(operand):
            return f.Eventually(operand, f.Interval(TICK_S, TICK_S))
    return formula


class _BranchSearch:
    """The search for one branch of a formula."""

    def __init__(
        self,
        formula: f.Formula,
        branch: Branch,
        world: World,
        start: InitialState,
        margin_m: float,
        budget: SearchBudget,
    ) -> None:
        self._formula, self._branch, self._world, self._start, self._budget = formula, branch, world, start, budget
        self._problem = SearchProblem(branch, world, start.endurance_s, margin_m)
        self._layers_m = layers_for(self._problem, start.z)
        self._grid = shared_grid(world.map.size, world.map.grid.cell_m, self._layers_m)

    def run(self) -> PlanResult:
        at_start = Flight(np.array([[0.0, *self._start.position]]), self._world).sampled()
        if robustness(self._branch.initially, at_start) <= 0:
            if any(
                isinstance(atom, f.Proposition) or unit_of(atom) == "m/s" for atom in f.atoms(self._branch.initially)
            ):
                raise UnsupportedFormula("speed, climb, takeoff and touchdown cannot be asked of t = 0 alone")
            return self._no_flight("what the formula says of t = 0 is false at the start")
        if self._problem.least_speed_mps > self._problem.speed_mps:
            return self._no_flight("the least speed is above the greatest")
        # Moving obstacles are the costly part and seldom in the way: a quickest flight that misses them anyway stands.
        traffic = frozenset(
            clause
            for clause in self._problem.conditions[INVARIANT]
            if any(limit.above and moves(limit, self._world) for limit in clause.limits)
        )
        hopeful = traffic and not self._problem.margin_m  # the verifier knows nothing of a margin
        if hopeful and (result := self._search(ignore=traffic)).status is not PlanStatus.UNSUPPORTED:
            return result
        return self._search(ignore=frozenset())

    def _search(self, ignore: frozenset[PositionClause]) -> PlanResult:
        problem, budget = self._problem, self._budget
        lattice, space, places = self._prepare(ignore)
        starts = list(self._starts(lattice, space))
        if not starts:
            return self._no_flight("the start breaks a rule or an invariant, and no take-off straight up gets clear")
        progress, router = (
            Progress(problem, problem.roots, places, budget),
            Router(space, lattice, places, starts, budget),
        )
        # A dwell is flown in full, unless that is impossible and the formula does not insist.
        for cut_short in (False, True) if progress.can_cut_short else (False,):
            automaton = progress.automaton(cut_short)
            may_wait = len(space.closure_keys) or automaton.earliest_s.any()
            parts = self._parts(progress, places, cut_short) if may_wait else ()
            if route := router.quickest(automaton, problem.horizon_s, parts):
                start = Arrival(lattice.columns[0][self._start.z], 0.0)
                return self._verified(to_trajectory([start, *route], space))
        if any(not any(places[option.witness].any() for option in goal.options) for goal in problem.goals):
            return self._no_flight("a goal has no point that the rules and the invariants allow")
        return self._no_flight("no flight on the lattice meets every goal within the limits")

    def _parts(self, whole: Progress, places: Booleans, cut_short: bool) -> Iterator[GoalAutomaton]:
        """Each tree of goals alone, if that is much less to search than all of them together."""
        parts = [Progress(self._problem, frozenset([root]), places, self._budget) for root in self._problem.roots]
        if 2 * sum(map(len, parts)) < len(whole):
            yield from (part.automaton(cut_short) for part in parts)

    def _prepare(self, ignore: frozenset[PositionClause]) -> tuple[Lattice, LatticeAirspace, Booleans]:
        """The lattice with the start and a point in each place that lacks one, and where each condition can hold."""
        problem = self._problem

        def on(lattice: Lattice) -> tuple[Lattice, LatticeAirspace, Booleans]:
            space = build_airspace(problem, lattice, self._budget, ignore)
            places = space.blocked < STAY_BIT
            return lattice, space, places & places[INVARIANT]

        lattice, space, places = on(Lattice(self._grid, [self._start.position]))
        witnesses = sorted({option.witness for goal in problem.goals for option in goal.options})
        empty = (problem.conditions[witness] for witness in witnesses if not places[witness].any())
        anchors = [point for place in empty if (point := point_in(place, problem, self._layers_m))]
        return on(Lattice(self._grid, [self._start.position, *anchors])) if anchors else (lattice, space, places)

    def _starts(self, lattice: Lattice, space: LatticeAirspace) -> Iterator[Arrival]:
        """The start or, if only a take-off may be there, the top of each take-off leg that the verifier accepts."""
        column, start = lattice.columns[0], self._start
        if is_open(space, INVARIANT, column[start.z], 0.0):
            yield Arrival(column[start.z], 0.0)
            return
        guards = (step.guard for step in self._branch.steps)
        kept = f.Always(f.all_of([*self._branch.invariants, *guards]))
        for z, node in column.items():
            bottom, top = np.array(start.position), lattice.graph.points[node]
            time_s = float(durations_s(top - bottom, space.speed_mps, space.climb_mps))
            if z > start.z and is_open(space, INVARIANT, node, time_s):
                leg = [[0.0, *bottom], [time_s, *top]]
                if verify(leg, self._world, kept, start=start).status is Status.PASSED:
                    yield Arrival(node, time_s)

    def _verified(self, trajectory: Floats) -> PlanResult:
        least_mps = self._problem.least_speed_mps
        for swing_m in _SWINGS_M if least_mps else (None,):
            flight = keep_moving(trajectory, least_mps + f.TOLERANCE / 2, swing_m) if swing_m else trajectory
            diagnostic = verify(flight, self._world, self._formula, start=self._start)
            if diagnostic.status is Status.PASSED:
                return PlanResult(PlanStatus.FOUND, flight, float(flight[-1, 0]))
        reason = f"the search cannot enforce {diagnostic.violated_clause}, and its quickest flight breaks it"
        return PlanResult(PlanStatus.UNSUPPORTED, reason=reason)

    def _no_flight(self, reason: str) -> PlanResult:
        if narrowed := self._problem.narrowed:
            return PlanResult(PlanStatus.UNSUPPORTED, reason=f"{narrowed} is planned for in part only, and {reason}")
        return PlanResult(PlanStatus.INFEASIBLE, reason=reason)
