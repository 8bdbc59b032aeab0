"""The verdict on a flight. A clause passes only if it holds on the samples and on the whole segments."""

import math
from collections.abc import Callable, Iterable

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import finite_ltl, parse, to_text
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.monitor import robustness
from uav_nl2stl.logic.trace import Trace, threshold
from uav_nl2stl.mission.atoms import LANDED, LANDING
from uav_nl2stl.verifier.clauses import InUnit, MeasuredClause, check_formula, split
from uav_nl2stl.verifier.counterexample import Counterexample, find_counterexample, finite_or_none
from uav_nl2stl.verifier.exact import TOUCH, ExactMonitor
from uav_nl2stl.verifier.flight import Flight
from uav_nl2stl.verifier.standing import standing_rules
from uav_nl2stl.verifier.violations import first_violation
from uav_nl2stl.world import TrajectoryError, TrajectoryLimitError, World, as_trajectory
from uav_schemas.diagnostic import ClauseMargin, Diagnostic, Rule, Stage, Status
from uav_schemas.world import InitialState, WorldMap

Monitor = Callable[[f.Formula, Trace], float]
START_TOLERANCE_M = 0.01


def verify(
    trajectory: object,
    world: World | WorldMap,
    stl: f.Formula | str | None = None,
    *,
    ltl: f.Formula | str | None = None,
    start: InitialState | None = None,
    monitor: Monitor = robustness,
    land_anywhere: bool = False,
) -> Diagnostic:
    """Judge `[[t, x, y, z], ...]` against the map's standing rules and the formulas given.

    With `start`, the flight must begin there and keep to its endurance. A malformed trajectory fails; a formula that
    does not fit the map, or a trajectory past a stated limit, raises an InputError.

    A flight may land off a pad, or on its way, only with `land_anywhere` or if a formula speaks of landing.
    """
    world = World.of(world) if isinstance(world, WorldMap) else world
    return Verifier(world, stl, ltl=ltl, start=start, monitor=monitor, land_anywhere=land_anywhere)(trajectory)


class Verifier:
    """`verify` for many flights of one mission: the formulas are read, checked and split once."""

    def __init__(
        self,
        world: World,
        stl: f.Formula | str | None = None,
        *,
        ltl: f.Formula | str | None = None,
        start: InitialState | None = None,
        monitor: Monitor = robustness,
        land_anywhere: bool = False,
        ltl_follows: bool = False,
    ) -> None:
        """With `ltl_follows`, as for a compiled mission, the LTL is looked at only where the STL fails."""
        self._world, self._start, self._monitor, self._ltl_follows = world, start, monitor, ltl_follows
        stl, ltl = _checked(stl, world, timed=True), _checked(ltl, world, timed=False)
        self._may_land = land_anywhere or any(map(speaks_of_landing, filter(None, (stl, ltl))))
        rules = standing_rules(world, start and start.endurance_s, self._may_land)
        self._standing = [(MeasuredClause.of(formula), rule) for rule, formula in rules]
        self._mission = [MeasuredClause.of(formula) for formula in split(stl)] if stl else []
        self._ltl = list(split(ltl)) if ltl else []

    def __call__(self, trajectory: object) -> Diagnostic:
        try:
            points = as_trajectory(trajectory)
            if (start := self._start) and (offset_m := math.dist(points[0, 1:], start.position)) > START_TOLERANCE_M:
                raise TrajectoryError(f"the flight begins {offset_m:.2f} m from the initial state {start.position}")
        except TrajectoryLimitError:
            raise
        except TrajectoryError as error:
            return Diagnostic(status=Status.FAILED, stage=Stage.TRAJECTORY, repair_hint=str(error))
        return self.judge(Flight(points, self._world, self._may_land))

    def judge(self, flight: Flight) -> Diagnostic:
        """The mission's clauses come first in the diagnostic, and then the standing rules."""
        judge = _Judge(flight, self._monitor)
        standing = [judge.clause(clause, rule) for clause, rule in self._standing]
        mission = [judge.clause(clause) for clause in self._mission]
        broken_stl = next((clause for clause in mission if not clause.passed), None)
        doubtful = self._ltl if broken_stl or not self._ltl_follows else []
        broken_ltl = next((part for part in doubtful if not judge.holds_as_ltl(part)), None)

        clauses = (*mission, *standing)
        margin_m = _least(clause.margin for clause in clauses if clause.unit == "m")
        clearance_m = next(clause.margin for clause in standing if clause.rule is Rule.CLEARANCE)
        passed = Diagnostic(
            status=Status.PASSED,
            robustness=margin_m,
            margin_m=margin_m,
            margin_s=_least(clause.margin if clause.unit == "s" else clause.slack_s for clause in clauses),
            margin_mps=_least(clause.margin for clause in clauses if clause.unit == "m/s"),
            min_clearance_m=None if clearance_m is None else clearance_m + self._world.rules.min_clearance_m,
            ltl_passed=broken_ltl is None if self._ltl else None,
            clauses=clauses,
        )
        if broken := next((clause for clause in standing if not clause.passed), None):
            return judge.failure(passed, Stage.STANDING_RULES, broken)
        if broken_ltl:
            return judge.failure(passed, Stage.LTL_CHECK, judge.ltl_clause(broken_ltl))
        return judge.failure(passed, Stage.STL_ROBUSTNESS, broken_stl) if broken_stl else passed


def speaks_of_landing(formula: f.Formula) -> bool:
    return any(node in (LANDING, LANDED) for node in f.walk(formula) if isinstance(node, f.Proposition))


def _checked(formula: f.Formula | str | None, world: World, timed: bool) -> f.Formula | None:
    if formula is None:
        return None
    tree = parse(formula) if isinstance(formula, str) else formula
    check_formula(tree, world, timed=timed)
    return tree


def _least(values: Iterable[float | None]) -> float | None:
    return min((value for value in values if value is not None), default=None)


def _least_beyond(values: Floats, level: float, sign: float) -> float:
    return sign * (values.item(values.argmin() if sign > 0 else values.argmax()) - level)


def _has_next(formula: f.Formula) -> bool:
    return any(isinstance(node, f.Next) for node in f.walk(formula))


class _Judge:
    def __init__(self, flight: Flight, monitor: Monitor) -> None:
        self._trace = flight.sampled()
        self._exact = ExactMonitor(flight)
        self._monitor = monitor
        self._counterexamples: dict[str, Counterexample] = {}

    def clause(self, clause: MeasuredClause, rule: Rule | None = None) -> ClauseMargin:
        if clause.bounds and self._monitor is robustness and (room := self._room_within(clause.bounds)):
            return ClauseMargin(clause=clause.text, rule=rule, passed=True, margin=room, unit=clause.unit)
        formula = clause.formula
        margin = self._monitor(formula, InUnit(self._trace, clause.unit))
        passed = margin > 0 and self._exact.holds(formula)
        if not passed:
            found = self._counterexamples[clause.text] = find_counterexample(clause, self._trace, self._exact)
            margin = min(margin, found.margin, 0.0)
        slack_s = robustness(clause.with_deadlines, InUnit(self._trace, "s")) if clause.with_deadlines else math.inf
        return ClauseMargin(
            clause=clause.text,
            rule=rule,
            passed=passed,
            margin=finite_or_none(margin),
            unit=clause.unit,
            slack_s=finite_or_none(slack_s),
            violation=None if passed else first_violation(formula, self._trace, self._exact),
        )

    def _room_within(self, bounds: tuple[f.Compare, ...]) -> float | None:
        """The margin of bounds that plainly hold, as most standing rules do. None leaves it to the monitors."""
        room = math.inf
        for bound in bounds:
            level, sign = threshold(bound), 1.0 if bound.op[0] == ">" else -1.0
            if not _least_beyond(self._trace.flight.at_corners(bound.signal), level, sign) > TOUCH:
                return None
            room = min(room, _least_beyond(self._trace.signal(bound.signal), level, sign))
        return finite_or_none(room) if room > 0 else None

    def holds_as_ltl(self, formula: f.Formula) -> bool:
        return finite_ltl.holds(formula, self._trace) and (_has_next(formula) or self._exact.holds(formula))

    def ltl_clause(self, formula: f.Formula) -> ClauseMargin:
        """A broken LTL clause. Without X it is an STL clause too, and has a margin and a counterexample."""
        if _has_next(formula):
            return ClauseMargin(clause=to_text(formula), passed=False, margin=None, unit=None)
        return self.clause(MeasuredClause.of(formula))

    def failure(self, margins: Diagnostic, stage: Stage, broken: ClauseMargin) -> Diagnostic:
        found = self._counterexamples.get(broken.clause)
        return margins.model_copy(
            update={
                "status": Status.FAILED,
                "stage": stage,
                "violated_clause": broken.clause,
                "robustness": broken.margin,
                "counterexample_trace": (found.point,) if found else (),
                "repair_hint": found.hint if found else "The order of events breaks this clause.",
            }
        )
