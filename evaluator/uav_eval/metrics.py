"""From task scores to metrics, over a split and over its task types and tags."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from uav_schemas.result import MINIMA, Failure, FailureCounts, Metrics, TaskScore


def summarise(scores: Sequence[TaskScore]) -> Metrics:
    figures = {
        name: (min(terms) if name in MINIMA else fmean(terms)) if terms else None
        for name, terms in _terms(scores).items()
    }
    return Metrics(tasks=len(scores), **figures)


def denominators(scores: Sequence[TaskScore]) -> dict[str, int]:
    return {name: len(terms) for name, terms in _terms(scores).items()}


def count_failures(scores: Sequence[TaskScore]) -> FailureCounts:
    def count(failures: Iterable[Failure | None]) -> dict[Failure, int]:
        counts = Counter(failures)
        return {failure: counts[failure] for failure in Failure}

    return FailureCounts(first=count(s.first_failure for s in scores), final=count(s.failure for s in scores))


def _terms(scores: Sequence[TaskScore]) -> dict[str, list[float]]:
    return {
        name: [term for score in scores if (term := score.value(name)) is not None]
        for name in Metrics.model_fields
        if name != "tasks"
    }
