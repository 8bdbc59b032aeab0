"""What scoring gives: a score for each task, and the metrics over them. docs/scoring.md defines each figure."""

from enum import StrEnum
from typing import Literal

from pydantic import Field, PositiveInt

from uav_schemas.base import Record, added
from uav_schemas.dataset import Label, TaskType
from uav_schemas.diagnostic import Diagnostic
from uav_schemas.submission import Decision, Track

# The files of a result folder.
RESULT_FILE = "result.json"
SCORES_FILE = "scores.jsonl.gz"
TABLE_FILE = "scores.csv"
PREDICTIONS_FILE = "predictions.jsonl.gz"


class Failure(StrEnum):
    SYNTAX_ERROR = "syntax_error"
    ENTITY_ERROR = "entity_error"
    SEMANTIC_MISS = "semantic_miss"
    UNSAT_MISSED = "unsat_missed"
    FALSE_UNSAT = "false_unsat"
    LTL_VIOLATION = "ltl_violation"
    STL_VIOLATION = "stl_violation"
    REPAIR_REGRESSION = "repair_regression"
    TIMEOUT = "timeout"
    FALSE_CLARIFICATION = "false_clarification"
    CLARIFICATION_MISSED = "clarification_missed"
    WRONG_REFUSAL = "wrong_refusal"
    INVALID_TRAJECTORY = "invalid_trajectory"
    NO_ANSWER = "no_answer"


class TaskScore(Record):
    """One task's part in the metrics. A null value means that the task is outside that metric's denominator."""

    schema_version: Literal[1] = 1
    instruction_id: str
    map_id: str
    task_type: TaskType
    tags: tuple[str, ...] = ()
    label: Label
    decision: Decision | None = Field(None, description="Null when the submission lacks the task")

    success: bool = Field(description="A flight that passes the gold, or the right refusal")
    ess: bool | None = Field(None, description="Of a gold-SAT task: success")
    false_safe: bool | None = Field(None, description="Of an answer that says SAT: no success")
    safety_violation: bool | None = Field(None, description="Of a returned trajectory: it fails the verifier")
    failure: Failure | None = Field(None, description="Of the final answer; null for a success")
    first_failure: Failure | None = Field(None, description="Of the first round; with no rounds, the same as failure")
    reason: str | None = Field(None, description="Why the final answer failed, in words")

    syntax_valid: bool | None = None
    grounding_accuracy: float | None = None
    semantic_precision: float | None = None
    semantic_recall: float | None = None
    semantic_f1: float | None = None
    semantic_match: bool | None = None
    specification_problem: str | None = Field(None, description="Why the TaskIR or a formula is malformed")

    robustness_m: float | None = Field(None, description="Of a well-formed flight on a gold-SAT task, passed or not")
    min_clearance_m: float | None = Field(None, description="Of a well-formed flight on a gold-SAT task")
    margin_s: float | None = Field(None, description="This and the next five: of a flight with ESS = 1")
    margin_mps: float | None = None
    optimality_gap: float | None = None
    path_length_m: float | None = None
    flight_time_s: float | None = None
    flyable: bool | None = None

    repair_rounds: int | None = Field(None, description="The rounds logged after the first")
    repaired: bool | None = Field(None, description="Of a failed first round that the method noticed: success")
    fail_to_pass: bool | None = Field(None, description="Of a task whose first round fails the gold: success")
    by_fallback: bool | None = Field(None, description="Of a success: it took a symbolic round to get there")
    runtime_s: float | None = None
    tokens: int | None = None
    runtime_overhead_s: float | None = Field(None, description="Spent after the first round")
    token_overhead: int | None = Field(None, description="Spent after the first round")
    ignored: tuple[str, ...] = Field((), description="Optional fields that were malformed, and so left out")

    diagnostic: Diagnostic | None = Field(None, description="The final trajectory against the gold")

    grade: int | None = added()
    question_quality: bool | None = added(description="Of a task that needs clarification: it is asked about aptly")
    conflict_quality: bool | None = added(description="Of an UNSAT task with a stored conflict: it is named")
    dialogue_success: bool | None = added(description="Success, where a question must be apt and the reply flown")
    pair_consistency: bool | None = added(description="Of a task in a minimal pair: both succeed")
    difference: str | None = added(description="What the distinguishing flight shows")

    @property
    def reward(self) -> int:
        """This task's term in net_success: 1, 0, or -1 for a flight falsely called safe."""
        return self.success - bool(self.false_safe)

    def value(self, metric: str) -> float | None:
        """This task's term in a metric. A metric is the mean of its terms or, for those in MINIMA, the least."""
        if metric == "net_success":
            return self.reward
        if metric == "questions_asked":
            return self.decision is Decision.NEED_CLARIFICATION
        if metric == "false_executable_rate":
            return None if self.label is Label.SAT else self.decision is Decision.SAT
        if metric in _DETECTION:
            label, measure = _DETECTION[metric]
            said, true = self.decision == label.value, self.label is label
            if measure == "accuracy":
                return said == true and self.decision not in (None, Decision.ERROR, Decision.TIMEOUT)
            return (true if said else None) if measure == "precision" else (said if true else None)
        term: float | None = getattr(self, _FIELDS.get(metric, metric))
        return term


MINIMA = ("worst_robustness_m", "min_clearance_m")
_DETECTION = {
    f"{prefix}_{measure}": (label, measure)
    for prefix, label in (("unsat", Label.UNSAT), ("clarification", Label.NEED_CLARIFICATION))
    for measure in ("accuracy", "precision", "recall")
}
_FIELDS = {
    "fsr": "false_safe",
    "svr": "safety_violation",
    "task_success": "success",
    "syntax_validity": "syntax_valid",
    "mean_robustness_m": "robustness_m",
    "worst_robustness_m": "robustness_m",
    "mean_min_clearance_m": "min_clearance_m",
    "mean_margin_s": "margin_s",
    "mean_margin_mps": "margin_mps",
    "repair_success": "repaired",
    "fallback_contribution": "by_fallback",
}


class Metrics(Record):
    """A rate or a mean with no denominator is null."""

    tasks: int
    ess: float | None = None
    fsr: float | None = None
    svr: float | None = None
    task_success: float | None = None
    net_success: float | None = None

    unsat_accuracy: float | None = None
    unsat_precision: float | None = None
    unsat_recall: float | None = None
    clarification_accuracy: float | None = None
    clarification_precision: float | None = None
    clarification_recall: float | None = None
    false_executable_rate: float | None = None
    question_quality: float | None = None
    conflict_quality: float | None = None
    questions_asked: float | None = None
    dialogue_success: float | None = None
    pair_consistency: float | None = None

    syntax_validity: float | None = None
    grounding_accuracy: float | None = None
    semantic_precision: float | None = None
    semantic_recall: float | None = None
    semantic_f1: float | None = None
    semantic_match: float | None = None

    mean_robustness_m: float | None = None
    worst_robustness_m: float | None = None
    mean_min_clearance_m: float | None = None
    min_clearance_m: float | None = None
    mean_margin_s: float | None = None
    mean_margin_mps: float | None = None
    optimality_gap: float | None = None
    path_length_m: float | None = None
    flight_time_s: float | None = None
    flyable: float | None = None

    repair_success: float | None = None
    fail_to_pass: float | None = None
    repair_rounds: float | None = None
    fallback_contribution: float | None = None
    runtime_s: float | None = None
    tokens: float | None = None
    runtime_overhead_s: float | None = None
    token_overhead: float | None = None


SELF_REPORTED = (
    "repair_success",
    "fail_to_pass",
    "repair_rounds",
    "fallback_contribution",
    "runtime_s",
    "tokens",
    "runtime_overhead_s",
    "token_overhead",
)


class FailureCounts(Record):
    first: dict[Failure, int]
    final: dict[Failure, int]


class Result(Record):
    """`result.json`. It holds no clock time, so the same predictions always give the same bytes."""

    schema_version: Literal[1] = 1
    method: str
    name: str | None = Field(None, description="The name to show, if one was given; else the method")
    model: str | None = None
    training_regime: str | None = None
    attempt: PositiveInt = Field(1, description="How many times this method has been scored on this locked split")
    dataset_version: str
    dataset_hash: str
    split: str
    track: Track = added("flight")
    subset: tuple[str, ...] | None = Field(None, description="The ids scored, if not the whole split: never ranked")
    metrics: Metrics
    denominators: dict[str, int] = Field(default_factory=dict, description="The number of tasks behind each metric")
    by_task_type: dict[TaskType, Metrics]
    by_tag: dict[str, Metrics]
    failures: FailureCounts
    self_reported: tuple[str, ...] = Field(SELF_REPORTED, description="Metrics that rest on the method's own log")
    notes: tuple[str, ...] = Field((), description="Missing tasks, ignored fields, and why a metric is null")
    monitor: str = "native"
    versions: dict[str, str] = Field(default_factory=dict, description="Of the software that did the scoring")

    @property
    def title(self) -> str:
        return self.name or self.method
