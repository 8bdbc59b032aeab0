"""The figures that tables report, each as the mean of a value per task."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from uav_leaderboard.statistics import estimate
from uav_leaderboard.tables.model import Better, Blank, Column, Estimate
from uav_schemas.result import SELF_REPORTED, TaskScore

HIGHER, LOWER = Better.HIGHER, Better.LOWER


@dataclass(frozen=True)
class Measure:
    column: Column
    bounds: tuple[float, float] | None = None
    never_negative: bool = False
    derive: Callable[[TaskScore], bool] | None = None
    """For a measure that only the paired tests use. The others are the evaluator's metrics."""

    def of_task(self, score: TaskScore) -> float | None:
        """None for a task outside the denominator."""
        return self.derive(score) if self.derive else score.value(self.column.key)

    def mean(self, terms: Iterable[float | None], scores: Iterable[TaskScore]) -> Estimate | Blank:
        counted = [(term, score.map_id) for term, score in zip(terms, scores, strict=True) if term is not None]
        if not counted:
            return Blank.NOT_APPLICABLE
        values, maps = zip(*counted, strict=True)
        found = estimate(values, maps, self.bounds)
        return replace(found, low=max(found.low, 0.0)) if self.never_negative and found.low is not None else found


def _column(key: str, title: str, digits: int, unit: str, better: Better | None) -> Column:
    return Column(key, title + "†" * (key in SELF_REPORTED), digits, unit, better)


def _share(key: str, title: str, better: Better | None, derive: Callable[[TaskScore], bool] | None = None) -> Measure:
    return Measure(_column(key, title, 1, "%", better), (0, 1), derive=derive)


def _cost(key: str, title: str, digits: int, unit: str) -> Measure:
    return Measure(_column(key, title, digits, unit, LOWER), never_negative=True)


def _continuous_failure(score: TaskScore) -> bool:
    """Called safe and true to the gold LTL, yet over a limit. The failure type names only the first cause."""
    return bool(score.false_safe and score.diagnostic and score.diagnostic.ltl_passed and not score.diagnostic.passed)


MEASURES = {
    measure.column.key: measure
    for measure in (
        Measure(_column("net_success", "Net success", 1, "%", HIGHER), bounds=(-1, 1)),
        _share("task_success", "Task success", HIGHER),
        _share("ess", "ESS", HIGHER),
        _share("fsr", "FSR", LOWER),
        _share("svr", "SVR", LOWER),
        _share("unsafe_returns", "Unsafe returns", LOWER, lambda score: bool(score.false_safe)),
        _share("continuous_failures", "Continuous failures", LOWER, _continuous_failure),
        _share("unsat_accuracy", "UNSAT detection", HIGHER),
        _share("unsat_recall", "UNSAT recall", HIGHER),
        _share("clarification_recall", "Clarification recall", HIGHER),
        _share("question_quality", "Question quality", HIGHER),
        _share("conflict_quality", "Conflict named", HIGHER),
        _share("questions_asked", "Questions asked", None),
        _share("dialogue_success", "Dialogue success", HIGHER),
        _share("pair_consistency", "Pair consistency", HIGHER),
        _share("flyable", "Flyable", HIGHER),
        _share("grounding_accuracy", "Grounding", HIGHER),
        _share("semantic_match", "Semantic match", HIGHER),
        _share("syntax_validity", "Syntax valid", HIGHER),
        _share("semantic_f1", "Semantic F1", HIGHER),
        Measure(_column("mean_robustness_m", "Mean robustness", 1, "m", HIGHER)),
        Measure(_column("optimality_gap", "Optimality gap", 1, "%", LOWER)),
        _share("repair_success", "Repair success", HIGHER),
        _share("fail_to_pass", "Fail to pass", HIGHER),
        _share("fallback_contribution", "By fallback", None),
        _cost("repair_rounds", "Repair rounds", 2, ""),
        _cost("runtime_s", "Runtime", 2, "s"),
        _cost("runtime_overhead_s", "Extra time", 2, "s"),
        _cost("token_overhead", "Extra tokens", 0, ""),
    )
}
