"""From a formula to a verified flight, or to the reason why there is none."""

from collections.abc import Iterator

from uav_nl2stl.arrays import Floats
from uav_nl2stl.certificates import Certificate, certify
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import parse
from uav_nl2stl.logic.fragment import UnsupportedFormula, decompose
from uav_nl2stl.planning.baselines.rrt_star import RrtStar
from uav_nl2stl.planning.clock import OutOfBudget, SearchBudget
from uav_nl2stl.planning.outcome import Attempt, FlightOptions, FlightOutcome, FlightSource, FlightStatus, Planner
from uav_nl2stl.planning.position_clauses import check_expressible
from uav_nl2stl.planning.search.planner import plan, without_next
from uav_nl2stl.planning.search.result import PlanResult, PlanStatus
from uav_nl2stl.planning.smoothing.smoother import MARGIN_M, RESERVE, smooth, tighten
from uav_nl2stl.verifier import check_formula, verify
from uav_nl2stl.verifier.flyability import is_flyable
from uav_nl2stl.world import World
from uav_schemas.errors import InputError
from uav_schemas.world import InitialState, WorldMap

_DEFAULTS = FlightOptions()
_RAISED_MARGINS_M = (3.0, 8.0)
_LEAST_MARGIN_M = 0.35  # for a flight that is only late: what probing and the straight steps between points can cost
_STRETCHES = (1.12, 2.0)  # lattice paths run up to 8% long when level, and far longer when climbing
_SECOND_OPINION_ROUNDS = 2
_RRT_STAR_ROUNDS = 8


def fly(
    formula: f.Formula | str,
    world: World | WorldMap,
    start: InitialState,
    options: FlightOptions = _DEFAULTS,
    *,
    ltl: f.Formula | None = None,
) -> FlightOutcome:
    """Certify, plan, smooth and verify. A FLOWN flight has passed the verifier.

    `formula` is STL or LTL. `ltl` is checked as well, but not planned for: the compiler's LTL follows from its STL.
    """
    if not options.timeout_s >= 0:
        raise InputError(f"timeout_s must be a number from 0 up, not {options.timeout_s}")
    world = World.of(world) if isinstance(world, WorldMap) else world
    formula = without_next(parse(formula) if isinstance(formula, str) else formula)
    try:
        check_formula(formula, world)
        check_expressible(formula, world)
        decompose(formula)
    except (InputError, UnsupportedFormula) as error:
        return FlightOutcome(FlightStatus.UNSUPPORTED, reason=str(error))
    with SearchBudget(options.timeout_s) as budget:
        return _FormulaFlight(formula, ltl, world, start, options, budget).run()


def _stretched(formula: f.Formula, factor: float) -> f.Formula:
    """The formula with its deadlines later by a factor."""
    match formula:
        case f.Compare("time", "<" | "<=" as op, value):
            return f.Compare("time", op, value * factor)
        case f.Eventually(operand, (low_s, high_s)):
            return f.Eventually(_stretched(operand, factor), f.Interval(low_s, high_s * factor))
        case f.Until(left, right, (low_s, high_s)):
            return f.Until(left, _stretched(right, factor), f.Interval(low_s, high_s * factor))
        case f.Not() | f.Implies():
            return formula
    return f.with_children(formula, tuple(_stretched(part, factor) for part in f.children(formula)))


class _FormulaFlight:
    def __init__(
        self,
        formula: f.Formula,
        ltl: f.Formula | None,
        world: World,
        start: InitialState,
        options: FlightOptions,
        budget: SearchBudget,
    ) -> None:
        self._formula, self._ltl, self._world, self._start = formula, ltl, world, start
        self._options, self._budget = options, budget
        self._attempts: list[Attempt] = []
        self._lattice: PlanResult | None = None

    def run(self) -> FlightOutcome:
        if certificate := certify(self._formula, self._world, self._start, detours=False):
            return self._impossible(certificate)
        try:
            if self._options.planner == Planner.LATTICE:
                self._lattice = self._plan(self._formula, self._start)
                if self._lattice.trajectory is not None:
                    return self._finish(FlightSource.LATTICE, self._lattice.trajectory)
            if certificate := certify(self._formula, self._world, self._start):
                return self._impossible(certificate)
            for source, rough in self._off_lattice():
                taut = tighten(rough, self._formula, self._world)
                if taut is not None and self._judge(source, taut).passed:
                    return self._finish(source, self._attempts.pop().trajectory)
        except OutOfBudget as error:
            return self._nothing(FlightStatus.TIMEOUT, str(error))
        if self._lattice is None:
            return self._nothing(FlightStatus.TIMEOUT, f"RRT* found no flight in {_RRT_STAR_ROUNDS} rounds")
        status = {
            PlanStatus.INFEASIBLE: FlightStatus.IMPOSSIBLE_ON_LATTICE,
            PlanStatus.TIMEOUT: FlightStatus.TIMEOUT,
        }.get(self._lattice.status, FlightStatus.UNSUPPORTED)
        return self._nothing(status, self._lattice.reason)

    def _plan(self, formula: f.Formula, start: InitialState, margin_m: float = 0.0) -> PlanResult:
        return plan(formula, self._world, start, timeout_s=self._budget.left_s(), margin_m=margin_m)

    def _off_lattice(self) -> Iterator[tuple[FlightSource, Floats]]:
        """Rough flights that may pass once pulled tight: the lattice's for later deadlines, then those of RRT*."""
        start = self._start
        if self._lattice and self._lattice.status is PlanStatus.INFEASIBLE:
            for factor in _STRETCHES if start.endurance_s or _stretched(self._formula, 2) != self._formula else ():
                patient = start.model_copy(update={"endurance_s": start.endurance_s and start.endurance_s * factor})
                if (rough := self._plan(_stretched(self._formula, factor), patient).trajectory) is not None:
                    yield FlightSource.ANY_ANGLE, rough
        trees = [
            RrtStar(branch, self._world, start, self._options.seed, self._budget) for branch in decompose(self._formula)
        ]
        for _ in range(_SECOND_OPINION_ROUNDS if self._lattice else _RRT_STAR_ROUNDS):
            for rrt_star in trees:
                self._budget.check()
                if (rough := rrt_star.explore()) is not None:
                    yield FlightSource.RRT_STAR, rough

    def _finish(self, source: FlightSource, trajectory: Floats) -> FlightOutcome:
        """Try to smooth a flight that has passed, and fall back on it."""
        options = self._options
        for rough, margin_m in self._to_smooth(trajectory) if options.smooth else ():
            reserve = 0.0 if self._only_late() else RESERVE
            if (smoothed := smooth(rough, self._formula, self._world, margin_m=margin_m, reserve=reserve)) is None:
                continue
            if not options.verify:
                self._attempts.append(Attempt(FlightSource.SMOOTHED, smoothed, None, margin_m))
                return self._flown()
            if self._judge(FlightSource.SMOOTHED, smoothed, margin_m).passed:
                return self._flown()
        if self._judge(source, trajectory).passed:
            return self._flown()
        return self._nothing(FlightStatus.UNSUPPORTED, "the flight for the formula breaks the LTL given with it")

    def _to_smooth(self, trajectory: Floats) -> Iterator[tuple[Floats, float]]:
        """Rough flights and margins. Each retry answers the last diagnostic."""
        yield trajectory, MARGIN_M
        if not self._options.repair or not self._budget.left_s():
            return
        if self._only_late():
            yield trajectory, _LEAST_MARGIN_M
        for margin_m in _RAISED_MARGINS_M:
            if not self._budget.left_s():
                return
            wider = self._plan(self._formula, self._start, margin_m).trajectory if self._lattice else None
            yield (trajectory if wider is None else wider), (MARGIN_M if self._only_late() else margin_m)

    def _only_late(self) -> bool:
        last = self._attempts[-1].diagnostic if self._attempts else None
        broken = [clause for clause in last.clauses if not clause.passed] if last else []
        return bool(broken) and all(clause.unit == "s" or (clause.slack_s or 0) < 0 for clause in broken)

    def _judge(self, source: FlightSource, trajectory: Floats, margin_m: float = 0.0) -> Attempt:
        diagnostic = verify(trajectory, self._world, self._formula, ltl=self._ltl, start=self._start)
        self._attempts.append(Attempt(source, trajectory, diagnostic, margin_m))
        return self._attempts[-1]

    def _flown(self) -> FlightOutcome:
        last = self._attempts[-1]
        return FlightOutcome(
            FlightStatus.FLOWN if last.passed else FlightStatus.UNVERIFIED,
            last.trajectory,
            is_flyable(last.trajectory, self._world.rules),
            last.diagnostic,
            tuple(self._attempts),
            lattice_cost_s=self._lattice.cost_s if self._lattice else None,
        )

    def _impossible(self, certificate: Certificate) -> FlightOutcome:
        return FlightOutcome(FlightStatus.IMPOSSIBLE, certificate=certificate, reason=certificate.reason)

    def _nothing(self, status: FlightStatus, reason: str) -> FlightOutcome:
        return FlightOutcome(status, attempts=tuple(self._attempts), reason=reason)
