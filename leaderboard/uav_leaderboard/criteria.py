"""The study's four success criteria."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from uav_leaderboard.comparisons import Claim, Comparison
from uav_leaderboard.entries import Entry
from uav_leaderboard.measures import MEASURES
from uav_leaderboard.protocol import Criterion, protocol
from uav_leaderboard.tables.model import Better, Estimate


class Verdict(Enum):
    MET = "met"
    NOT_MET = "not met"
    UNDERPOWERED = "underpowered"
    NOT_TESTED = "not tested"


@dataclass(frozen=True)
class CriterionVerdict:
    criterion: Criterion
    verdict: Verdict
    evidence: tuple[Comparison, ...]
    missing: tuple[str, ...]
    """The opponents that were not run on these tasks."""


def judge(criterion: Criterion, comparisons: Sequence[Comparison]) -> CriterionVerdict:
    """Not met as soon as one gain is ruled out; met only when every opponent has been run and beaten."""
    evidence, missing = [], []
    for method in criterion.opponents:
        runs = [c for c in comparisons if c.measure == criterion.measure and c.opponent.result.method == method]
        # Like is set against like where that has been run.
        evidence += [c for c in runs if _same_model(c.reference, c.opponent)] or runs
        missing += [] if runs else [protocol().method(method).label]
    if short := [comparison for comparison in evidence if not supports(criterion, comparison)]:
        verdict = Verdict.UNDERPOWERED if all(map(leaves_open, short)) else Verdict.NOT_MET
    else:
        verdict = Verdict.NOT_TESTED if missing else Verdict.MET
    return CriterionVerdict(criterion, verdict, tuple(evidence), tuple(missing))


def supports(criterion: Criterion, comparison: Comparison) -> bool:
    if comparison.finding is not Claim.BETTER:
        return False
    if criterion.also_better is None:
        return True
    ours, theirs = (entry.measure(criterion.also_better) for entry in (comparison.reference, comparison.opponent))
    if not (isinstance(ours, Estimate) and isinstance(theirs, Estimate)):
        return False
    higher_is_better = MEASURES[criterion.also_better].column.better is Better.HIGHER
    return ours.value > theirs.value if higher_is_better else ours.value < theirs.value


def leaves_open(comparison: Comparison) -> bool:
    """Whether more tasks could still show a gain as large as the threshold."""
    found = comparison.difference
    if comparison.finding in (Claim.BETTER, Claim.WORSE):
        return False
    if found.low is None or found.high is None or not found.n:
        return True
    gain, most = (found.value, found.high) if comparison.higher_is_better else (-found.value, -found.low)
    # Where no pair differs the bootstrap gives 0 to 0, yet this share of tasks could differ unseen.
    unseen: float = 1 - (protocol().alpha / 2) ** (1 / found.n)
    return max(most, gain + unseen) >= protocol().thresholds[comparison.measure]


def confounded(judgement: CriterionVerdict) -> bool:
    """Whether a difference may come from the model or its training, rather than from the method."""
    return not all(_same_model(comparison.reference, comparison.opponent) for comparison in judgement.evidence)


def _same_model(first: Entry, second: Entry) -> bool:
    return (first.result.model, first.result.training_regime) == (second.result.model, second.result.training_regime)
