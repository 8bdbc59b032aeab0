"""The score of one task."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from uav_eval.answer import Answer, GoldTask
from uav_eval.failures import classify
from uav_eval.reading import fields_given
from uav_eval.refusals import conflict_is_true, question_is_apt
from uav_eval.specification_scores import score_specification
from uav_nl2stl.logic.spot_bridge import spot_available
from uav_nl2stl.mission import MissionError, compile_form
from uav_nl2stl.verifier.flyability import is_flyable
from uav_nl2stl.world import as_trajectory
from uav_nl2stl.world.trajectory import length_m
from uav_schemas import Decision, Label, Prediction, Round, Usage
from uav_schemas.result import TaskScore

FALLBACK_SOURCE = "symbolic"
REPLANNING_SOURCE = "planner_repair"
MAX_JUDGED_ROUNDS = 1_000
MAX_REASON_CHARS = 500
_LEAST_COST_S = 0.1  # the gap's divisor, for a task that is done where it starts


@dataclass(frozen=True)
class SuppliedFields:
    """What a submission shows of its work, and whether Spot is there to judge it."""

    fields: frozenset[str]
    rounds: bool
    spot: bool
    follow_ups: bool = False
    flight_figures: bool = True
    repairs: bool = True
    """Some round reads an instruction again. A method that never does has no repair success."""

    @classmethod
    def of(cls, predictions: Collection[Prediction]) -> "SuppliedFields":
        fields = frozenset().union(*map(fields_given, predictions))
        rounds, follow_ups = (any(getattr(each, name) for each in predictions) for name in ("rounds", "follow_up"))
        repairs = any(_repairs(each.rounds or ()) for each in predictions)
        return cls(fields, rounds, bool(fields) and spot_available(), follow_ups, repairs=repairs)


def score_task(
    case: GoldTask, prediction: Prediction | None, scope: SuppliedFields, ignored: tuple[str, ...] = ()
) -> tuple[TaskScore, bool]:
    """The score, and whether a formula was too large for semantic match."""
    task, answer = case.task, Answer.final(case, prediction)
    log = (prediction and prediction.rounds) or ()
    # A lone round is the final answer itself, and after a first round that succeeds the rest explain nothing.
    rounds = [Answer.of_round(case, log[0])] if len(log) > 1 else []
    if rounds and not (answer.success and rounds[0].success):
        rounds += [Answer.of_round(case, attempt) for attempt in log[1:MAX_JUDGED_ROUNDS]]
    cause = classify(answer, rounds)
    first_cause = classify(rounds[0]) if rounds else cause
    specification = score_specification(case, answer.reading, _expected(answer, scope), scope.spot)
    usage = (prediction and prediction.usage) or Usage()

    figures = {**vars(specification), **(_flight_figures(answer) if scope.flight_figures else {})}
    if scope.rounds:
        noticed = len(log) > 1 or any(attempt.diagnostic and not attempt.diagnostic.passed for attempt in log)
        figures |= {
            "repair_rounds": max(len(log) - 1, 0),
            "repaired": answer.success if first_cause and noticed and scope.repairs else None,
            "fail_to_pass": answer.success if first_cause else None,
            "by_fallback": _by_fallback(rounds, [attempt.source for attempt in log]) if answer.success else None,
            "runtime_overhead_s": _overhead("seconds", usage, [attempt.usage for attempt in log]),
            "token_overhead": _overhead("tokens", usage, [attempt.usage for attempt in log]),
        }
    score = TaskScore(
        instruction_id=task.instruction_id,
        map_id=task.map_id,
        task_type=task.task_type,
        tags=task.tags,
        label=task.satisfiability_label,
        decision=answer.decision,
        success=answer.success,
        ess=answer.success if task.satisfiability_label is Label.SAT else None,
        false_safe=not answer.success if answer.decision is Decision.SAT else None,
        safety_violation=not answer.diagnostic.passed if answer.diagnostic else None,
        failure=cause.failure if cause else None,
        first_failure=first_cause.failure if first_cause else None,
        reason=_printable(cause.reason) if cause else None,
        specification_problem=_printable(problem) if (problem := answer.reading.problem) else None,
        runtime_s=usage.seconds,
        tokens=usage.tokens,
        ignored=ignored,
        diagnostic=answer.diagnostic,
        grade=task.grade,
        question_quality=(apt := question_is_apt(answer)),
        conflict_quality=conflict_is_true(answer),
        dialogue_success=_dialogue_success(answer, bool(apt), prediction) if scope.follow_ups else None,
        difference=_difference(answer, prediction.distinguishing_flight) if prediction else None,
        **figures,
    )
    return score, specification.too_large


def _repairs(log: Sequence[Round]) -> bool:
    """Flying the same reading again is no repair, and nor is trying the runner-up among the answers to one prompt."""

    def runner_up(attempt: Round) -> bool:
        return attempt.source == "proposal" and attempt.prompt is None and log[0].prompt is not None

    return any(attempt.source != REPLANNING_SOURCE and not runner_up(attempt) for attempt in log[1:])


def _expected(answer: Answer, scope: SuppliedFields) -> frozenset[str]:
    """A right refusal owes no specification, though what it gives is judged."""
    return (
        scope.fields & answer.reading.given if answer.success and answer.decision is not Decision.SAT else scope.fields
    )


def _dialogue_success(answer: Answer, apt: bool, prediction: Prediction | None) -> bool:
    if (clarified := answer.case.clarified) is None:
        return answer.success
    return bool(
        apt and prediction and prediction.follow_up and Answer.of_round(clarified, prediction.follow_up).success
    )


def _difference(answer: Answer, flight: object) -> str | None:
    """What a distinguishing flight shows. It is verified here, like any flight that a row brings."""
    case, reading = answer.case, answer.reading
    if flight is None or reading.problem:
        return None
    try:
        own = {"stl": compile_form(reading.form, case.world).stl} if reading.form else reading.formulas
    except MissionError:
        return None
    by_gold, by_own = case.verify(flight, case.formulas), case.verify(flight, own)
    if by_gold.passed == by_own.passed:
        return None
    verdict, broken = (
        ("too weak: it passes a flight that breaks", by_gold)
        if by_own.passed
        else ("too strong: a right flight breaks", by_own)
    )
    return _printable(f"{verdict} {broken.violated_clause}: {broken.repair_hint}")


def _flight_figures(answer: Answer) -> dict[str, float | None]:
    task, diagnostic = answer.case.task, answer.diagnostic
    if diagnostic is None or task.satisfiability_label is not Label.SAT:
        return {}
    figures = {"robustness_m": diagnostic.margin_m, "min_clearance_m": diagnostic.min_clearance_m}
    if not answer.success:  # a flight that skips its goals would look short and quick
        return figures
    points = as_trajectory(answer.trajectory)
    time_s, best_s = float(points[-1, 0]), task.oracle_cost
    return figures | {
        "margin_s": diagnostic.margin_s,
        "margin_mps": diagnostic.margin_mps,
        "optimality_gap": None if best_s is None else (time_s - best_s) / max(best_s, _LEAST_COST_S),
        "path_length_m": length_m(points),
        "flight_time_s": time_s,
        "flyable": is_flyable(points, answer.case.world.rules),
    }


def _by_fallback(rounds: Sequence[Answer], sources: Sequence[str]) -> bool:
    """Whether the first round to succeed, or else the last round, is a symbolic one that followed a failure."""
    decisive = next((index for index, attempt in enumerate(rounds) if attempt.success), len(sources) - 1)
    return decisive > 0 and sources[decisive] == FALLBACK_SOURCE


def _overhead(kind: Literal["seconds", "tokens"], total: Usage, by_round: Sequence[Usage | None]) -> float | None:
    spent: list[float | None] = [getattr(usage, kind, None) for usage in by_round]
    if any(amount is not None for amount in spent):
        return sum(amount or 0 for amount in spent[1:])
    return 0 if len(by_round) < 2 and getattr(total, kind) is not None else None


def _printable(reason: str) -> str:
    """A reason may quote the method's own text."""
    return "".join(letter if letter.isprintable() else " " for letter in reason[:MAX_REASON_CHARS])
