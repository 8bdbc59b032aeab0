"""The three case studies, found in logged runs by fixed rules. Nothing is staged: a kind with no case has none."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum

from uav_leaderboard.benchmark import MappedTask, flight_or_none
from uav_leaderboard.boards import Board
from uav_leaderboard.entries import Entry
from uav_leaderboard.protocol import MethodRole, protocol
from uav_nl2stl.verifier import verify
from uav_schemas import Diagnostic, Label, Prediction, Round
from uav_schemas.result import Failure, TaskScore


class CaseKind(Enum):
    SYNTAX = "a malformed first specification, repaired into a safe flight"
    SAFETY = "a flight that satisfies the LTL with negative STL robustness, repaired into a safe one"
    UNSAT = "an impossible mission, refused with a reason"


@dataclass(frozen=True)
class CaseStudy:
    kind: CaseKind
    entry: Entry
    mission: MappedTask
    score: TaskScore
    prediction: Prediction
    rejected: Round | None = None
    verdict: Diagnostic | None = None
    """The rejected round's flight against the gold."""


CANDIDATES: dict[CaseKind, Callable[[TaskScore], bool]] = {
    CaseKind.SYNTAX: lambda score: bool(score.ess) and score.first_failure is Failure.SYNTAX_ERROR,
    CaseKind.SAFETY: lambda score: bool(score.ess and score.repair_rounds and score.first_failure),
    CaseKind.UNSAT: lambda score: score.success and score.label is Label.UNSAT,
}


def find_cases(
    board: Board, missions: list[MappedTask], kinds: Collection[CaseKind] = tuple(CaseKind)
) -> dict[CaseKind, CaseStudy]:
    """Of each kind, the first task that fits, from the reference method if it has one and else in the board's order."""
    cases: dict[CaseKind, CaseStudy] = {}
    methods = board.having(MethodRole.MAIN, MethodRole.ABLATION)
    for entry in sorted(methods, key=lambda entry: entry.result.method != protocol().reference):
        wanted = [kind for kind in kinds if kind not in cases and any(map(CANDIDATES[kind], entry.scores))]
        predictions = {answer.instruction_id: answer for answer in entry.predictions()} if wanted else {}
        for kind in wanted:
            found = (
                _confirm(kind, entry, mission, score, predictions[score.instruction_id])
                for mission, score in zip(missions, entry.scores, strict=True)
                if CANDIDATES[kind](score) and score.instruction_id in predictions
            )
            if case := next(filter(None, found), None):
                cases[kind] = case
    return cases


def _confirm(
    kind: CaseKind, entry: Entry, mission: MappedTask, score: TaskScore, answer: Prediction
) -> CaseStudy | None:
    if kind is CaseKind.UNSAT:
        return CaseStudy(kind, entry, mission, score, answer) if answer.message else None
    if not answer.rounds or flight_or_none(answer.trajectory) is None:
        return None
    if kind is CaseKind.SYNTAX:
        return CaseStudy(kind, entry, mission, score, answer, answer.rounds[0])
    task = mission.task
    for attempt in answer.rounds:
        if (flight := flight_or_none(attempt.trajectory)) is not None:
            # The method's own diagnostic is only a claim, so the flight is judged again.
            verdict = verify(flight, mission.world, task.gold_stl, ltl=task.gold_ltl, start=task.initial_state)
            if verdict.ltl_passed and (verdict.robustness or 0) < 0:
                return CaseStudy(kind, entry, mission, score, answer, attempt, verdict)
    return None
