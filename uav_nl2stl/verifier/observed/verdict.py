"""The verdict on a log: each clause is passed, failed, too close to call or not observed."""

import numpy as np

from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import parse
from uav_nl2stl.verifier.blame import BlameFinder
from uav_nl2stl.verifier.clauses import split
from uav_nl2stl.verifier.exact import ExactMonitor
from uav_nl2stl.verifier.observed.bounds import MarginBounds
from uav_nl2stl.verifier.observed.logged_flight import LoggedFlight
from uav_nl2stl.verifier.observed.motion import steadied
from uav_nl2stl.verifier.observed.observation import Observation
from uav_nl2stl.verifier.periods import periods_where
from uav_nl2stl.verifier.standing import standing_rules
from uav_nl2stl.verifier.verify import Verifier
from uav_nl2stl.verifier.violations import figure, first_violation
from uav_nl2stl.world import TrajectoryError, World, as_trajectory
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas.diagnostic import ClauseMargin, Diagnostic, Finding, LogAccuracy, Stage, Status, TracePoint
from uav_schemas.world import InitialState

_WORST_FIRST = (Finding.FAILED, Finding.NOT_OBSERVED, Finding.TOO_CLOSE, Finding.PASSED)


def _logged(trajectory: object, world: World, observation: Observation) -> LoggedFlight:
    points = as_trajectory(trajectory)
    if len(points) < 2:
        raise TrajectoryError("a log needs two positions or more")
    return LoggedFlight(steadied(points, observation), world)


def start_of_log(trajectory: object, world: World, observation: Observation) -> InitialState:
    """Where a mission starts: on the surface, if the log begins there to within its error."""
    flight = _logged(trajectory, world, observation)
    _, x, y, z = flight.trajectory[0].tolist()
    return InitialState(x=x, y=y, z=world.surface_m(x, y, z + flight.roof_slack_m) if flight.takeoff_points else z)


def verify_log(
    trajectory: object,
    world: World,
    stl: f.Formula | str | None = None,
    observation: Observation | None = None,
    *,
    endurance_s: float | None = None,
) -> Diagnostic:
    """Judge logged positions. The status is PASSED only if every clause holds wherever the aircraft really was.

    Margins are those of the path as logged. The flight may land anywhere.
    """
    formula = parse(stl) if isinstance(stl, str) else stl
    flight = _logged(trajectory, world, observation or Observation())
    _, x, y, z = flight.trajectory[0].tolist()
    start = InitialState(x=x, y=y, z=z, endurance_s=endurance_s)
    as_logged = Verifier(world, formula, start=start, land_anywhere=True).judge(flight)
    formulas = [
        *(split(formula) if formula else ()),
        *(rule.formula for rule in standing_rules(world, endurance_s, True)),
    ]
    judge = _LogJudge(flight, as_trajectory(trajectory)[:, 0])
    found = [judge.clause(*pair) for pair in zip(formulas, as_logged.clauses, strict=True)]
    worst, time_s = min(found, key=lambda each: (_WORST_FIRST.index(each[0].finding or Finding.PASSED), each[1]))
    error = flight.log.observation
    accuracy = LogAccuracy(
        level_error_m=error.level_error_m,
        height_error_m=error.height_error_m,
        speed_window_s=flight.log.window_s,
        gaps_s=error.gaps_s,
    )
    t, x, y, z = positions_at(flight.trajectory, np.array([time_s]))[0].tolist()
    told = f"The flight {worst.violation.text}." if worst.violation else worst.doubt
    return as_logged.model_copy(
        update={
            "status": Status.PASSED if worst.passed else Status.FAILED,
            "finding": worst.finding,
            "log": accuracy,
            "clauses": tuple(clause for clause, _ in found),
            "stage": None if worst.passed else Stage.STANDING_RULES if worst.rule else Stage.STL_ROBUSTNESS,
            "violated_clause": None if worst.passed else worst.clause,
            "robustness": as_logged.margin_m if worst.passed else worst.margin,
            "counterexample_trace": () if worst.passed else (TracePoint(t=t, x=x, y=y, z=z),),
            "repair_hint": told,
        }
    )


class _LogJudge:
    def __init__(self, flight: LoggedFlight, fix_times_s: np.ndarray) -> None:
        self._error, self._trace, self._exact = flight.log.observation, flight.sampled(), ExactMonitor(flight)
        self._bounds = MarginBounds(flight, self._trace, fix_times_s)

    def _finder(self, *, best: bool, gaps_hold: bool = False) -> BlameFinder:
        return BlameFinder(
            lambda part: periods_where(
                self._bounds.signal(part, best=best, gaps_hold=gaps_hold) > 0, self._trace.times
            ),
            self._trace.flight.duration_s,
        )

    def clause(self, formula: f.Formula, as_logged: ClauseMargin) -> tuple[ClauseMargin, float]:
        """The clause with its finding, and the moment that decides it."""
        signal, gaps_s = self._bounds.signal, self._error.gaps_s

        def found(finding: Finding, time_s: float, **fields: object) -> tuple[ClauseMargin, float]:
            fields = {"passed": finding is Finding.PASSED, "finding": finding, "violation": None} | fields
            return as_logged.model_copy(update=fields), time_s

        if as_logged.violation and signal(formula, best=True)[0] <= 0:
            violation = first_violation(formula, self._trace, self._exact, self._finder(best=True).blame(formula))
            return found(Finding.FAILED, violation.t, violation=violation)
        if as_logged.violation and self._error.is_exact and not gaps_s:
            return found(Finding.FAILED, as_logged.violation.t, violation=as_logged.violation)
        if signal(formula, best=False)[0] > 0 and (as_logged.passed or not self._error.is_exact):
            return found(Finding.PASSED, 0.0)
        if gaps_s and signal(formula, best=False, gaps_hold=True)[0] > 0:
            blamed_s = self._finder(best=False).blame(formula).since_s
            since_s, until_s = next((gap for gap in gaps_s if gap[1] >= blamed_s), gaps_s[0])
            doubt = f"The log has no position from {figure(since_s)} s to {figure(until_s)} s."
            return found(Finding.NOT_OBSERVED, since_s, doubt=doubt)
        if logged := as_logged.violation:
            doubt = f"As logged the flight {logged.text}, which the log's error could explain."
            return found(Finding.TOO_CLOSE, logged.t, doubt=doubt)
        blame = self._finder(best=False, gaps_hold=True).blame(formula)
        time_s = min(blame.since_s, self._trace.flight.duration_s)
        if blame.is_goal:
            stays = self._exact.periods(blame.formula)
            time_s = next((max(since_s, time_s) for since_s, until_s in stays if until_s >= time_s), time_s)
        doubt = f"As logged it holds, but at {figure(time_s)} s by less than the log's error."
        return found(Finding.TOO_CLOSE, time_s, doubt=doubt)
