"""The translation track: a method gives a specification, and the reference planner flies it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from uav_agents.baselines.outcome import fly_specification
from uav_eval.answer import GoldTask
from uav_eval.evaluation import Evaluation, evaluate_submission
from uav_eval.reading import ParsedSpecification, read
from uav_eval.scorer import Scorer
from uav_eval.submission import Source, read_submission
from uav_nl2stl.logic import Formula
from uav_nl2stl.mission import Mission, MissionError, NormalForm, compile_form
from uav_nl2stl.planning import FlightOptions, FlightOutcome, FlightStatus, fly_mission
from uav_schemas import Decision, Label, Prediction, SubmissionInfo
from uav_schemas.files import PathLike
from uav_schemas.submission import Waypoints

__all__ = ["evaluate_translation"]

_OPTIONS = FlightOptions(timeout_s=10.0)
_PROBE_OPTIONS = FlightOptions(timeout_s=2.0)
_MOST_PROBES = 12
_REFUTED = (FlightStatus.IMPOSSIBLE, FlightStatus.IMPOSSIBLE_ON_LATTICE)


def evaluate_translation(
    predictions: Source,
    split: str,
    *,
    version: str | None = None,
    data: PathLike | None = None,
    name: str | None = None,
    info: SubmissionInfo | None = None,
) -> Evaluation:
    """Score rows that hold `task_ir`, `stl` or `ltl`. They need no `decision`, and a trajectory in one is not used."""
    scorer = Scorer(split, version=version, data=data)
    submission = read_submission(predictions, split, set(scorer.tasks), scorer.dataset, info, decided=False)
    flown = {task_id: flown_translation(row, scorer.case(task_id)) for task_id, row in submission.predictions.items()}
    info = submission.info.model_copy(update={"track": "translation"})
    return evaluate_submission(replace(submission, info=info, predictions=flown), scorer, name=name)


def flown_translation(row: Prediction, case: GoldTask) -> Prediction:
    """The row with the decision and the flight that its specification leads to."""
    reading = read(row, case.world, case.task.initial_state)
    row = row.model_copy(update={"trajectory": None, "distinguishing_flight": None})
    if reading.asks:
        return row.model_copy(update={"decision": Decision.NEED_CLARIFICATION})
    if row.decision in (Decision.UNSAT, Decision.NEED_CLARIFICATION):
        return row
    try:
        mission = None if reading.problem or reading.form is None else compile_form(reading.form, case.world)
    except MissionError:
        mission = None
    formula = mission.stl if mission else reading.formulas.get("stl") or reading.formulas.get("ltl")
    if formula is None or reading.problem:
        return row.model_copy(update={"decision": Decision.ERROR})
    return row.model_copy(update=_Translation(case, reading, mission, formula).findings())


class _Translation:
    def __init__(self, case: GoldTask, reading: ParsedSpecification, mission: Mission | None, formula: Formula) -> None:
        self._case, self._mission, self._formula = case, mission, formula
        self._probes: list[Waypoints] | None = None
        self._own = {"stl": mission.stl} if mission else reading.formulas
        self._is_gold = formula == case.formulas.get("stl") or (
            bool(mission) and reading.constraints == case.constraints
        )

    def findings(self) -> dict[str, object]:
        task, world = self._case.task, self._case.world
        reference = task.reference_trajectory
        if self._is_gold and (reference is None or self._meets_own(reference)):
            # The task holds the planner's answer to this very mission, so a right translation does not wait on luck.
            return {"decision": Decision(task.satisfiability_label), "trajectory": reference}
        outcome = fly_specification(self._mission or self._formula, world, task.initial_state, _OPTIONS)
        flight = _points(outcome)
        if flight is None and outcome.status is not FlightStatus.IMPOSSIBLE:
            # No planner knows every shape of formula, but any flight can be checked against one.
            meeting = (each for each in self._nearby_flights() if self._meets_own(each))
            flight = min(meeting, key=lambda each: each[-1][0], default=None)
        decision = Decision.SAT if flight else Decision.UNSAT if outcome.status in _REFUTED else Decision.TIMEOUT
        return {"decision": decision, "trajectory": flight, "distinguishing_flight": self._distinguishing(flight)}

    def _meets_own(self, flight: Waypoints) -> bool:
        return self._case.verify(flight, self._own).passed

    def _distinguishing(self, flown: Waypoints | None) -> Waypoints | None:
        """A flight that one of the two specifications passes and the other fails. Finding none proves nothing."""
        case = self._case
        if case.task.satisfiability_label is Label.NEED_CLARIFICATION:
            return None
        if flown and not case.verify(flown, case.formulas).passed:
            return flown
        return next(
            (
                each
                for each in self._nearby_flights()
                if self._meets_own(each) != case.verify(each, case.formulas).passed
            ),
            None,
        )

    def _nearby_flights(self) -> Iterator[Waypoints]:
        """The reference flight, and the quickest for the gold with each of its demands left out in turn."""
        if self._case.task.reference_trajectory:
            yield self._case.task.reference_trajectory
        if self._probes is None:
            self._probes = list(self._fly_weakened())
        yield from self._probes

    def _fly_weakened(self) -> Iterator[Waypoints]:
        case = self._case
        for form in list(_weakened(case.gold.form or NormalForm()))[:_MOST_PROBES]:
            with suppress(MissionError):
                outcome = fly_mission(
                    compile_form(form, case.world), case.world, case.task.initial_state, _PROBE_OPTIONS
                )
                if flight := _points(outcome):
                    yield flight


def _points(outcome: FlightOutcome) -> Waypoints | None:
    return None if outcome.trajectory is None else outcome.trajectory.tolist()


def _weakened(form: NormalForm) -> Iterator[NormalForm]:
    for name in ("invariants", "gaps", "responses", "entry_limits"):
        parts = getattr(form, name)
        for citation in dict.fromkeys(part.citation for part in parts):
            yield replace(form, **{name: tuple(part for part in parts if part.citation != citation)})
    if form.visits:
        yield replace(form, visits=tuple(replace(visit, dwell_s=0.0, latest_s=None) for visit in form.visits))
        free = tuple(each for each in form.invariants if not (each.period.since or each.period.until))
        yield replace(form, visits=tuple(replace(visit, after=()) for visit in form.visits), gaps=(), invariants=free)
