"""Paired comparisons of a reference run with every other method on its board."""

from dataclasses import dataclass, replace
from enum import Enum

from uav_leaderboard.boards import Board
from uav_leaderboard.entries import Entry
from uav_leaderboard.measures import MEASURES
from uav_leaderboard.protocol import MethodRole, protocol
from uav_leaderboard.statistics import PairedTest, holm, mcnemar, paired_bootstrap, wilcoxon
from uav_leaderboard.tables.model import Better, Estimate
from uav_schemas.result import TaskScore


class Claim(Enum):
    """What may be claimed of the reference."""

    BETTER = "better"
    WORSE = "worse"
    TOO_SMALL = "below threshold"
    NOT_SIGNIFICANT = "not significant"


@dataclass(frozen=True)
class Comparison:
    measure: str
    reference: Entry
    opponent: Entry
    difference: Estimate
    """Reference less opponent."""
    test: PairedTest
    adjusted_p: float
    """Holm's, over all opponents of this reference on this measure."""

    @property
    def finding(self) -> Claim:
        # A rank test and a mean can point opposite ways; then neither direction is shown.
        if self.adjusted_p >= protocol().alpha or self.test.rank_biserial * self.difference.value < 0:
            return Claim.NOT_SIGNIFICANT
        if abs(self.difference.value) < protocol().thresholds[self.measure]:
            return Claim.TOO_SMALL
        higher_is_better = MEASURES[self.measure].column.better is Better.HIGHER
        return Claim.BETTER if (self.difference.value > 0) == higher_is_better else Claim.WORSE


def is_binary(measure: str) -> bool:
    return MEASURES[measure].bounds is not None


def references(board: Board, method: str) -> list[Entry]:
    """The earliest attempt of `method` with each model and regime, since a later one has seen its own score."""
    runs = [entry for entry in board.entries if entry.result.method == method]
    earliest: dict[tuple[str | None, str | None], Entry] = {}
    for entry in sorted(runs, key=lambda entry: (entry.result.attempt, entry.digest)):
        earliest.setdefault((entry.result.model, entry.result.training_regime), entry)
    return [entry for entry in runs if entry in earliest.values()]


def compare(board: Board, reference: Entry) -> list[Comparison]:
    """On each pre-registered measure, against each run that is no control and shares a task that counts."""
    opponents = [entry for entry in board.having(MethodRole.MAIN, MethodRole.ABLATION) if entry is not reference]
    comparisons = []
    for measure in protocol().thresholds:
        family = [found for opponent in opponents if (found := _compare(measure, reference, opponent))]
        adjusted = holm([comparison.test.p_value for comparison in family])
        comparisons += [replace(comparison, adjusted_p=p) for comparison, p in zip(family, adjusted, strict=True)]
    return comparisons


def _compare(measure: str, reference: Entry, opponent: Entry) -> Comparison | None:
    value = MEASURES[measure].of_task
    pairs = [
        (value(ours), value(theirs), ours.map_id)
        for ours, theirs in zip(reference.scores, opponent.scores, strict=True)
        if value(ours) is not None and value(theirs) is not None
        if is_binary(measure) or (_flew(ours) and _flew(theirs))
    ]
    if not pairs:
        return None
    first, second, maps = zip(*pairs, strict=True)
    test = (mcnemar if is_binary(measure) else wilcoxon)(first, second)
    return Comparison(measure, reference, opponent, paired_bootstrap(first, second, maps), test, test.p_value)


def _flew(score: TaskScore) -> bool:
    """A well-formed flight was returned for a task that can be flown, whether or not it passed."""
    return bool(score.ess) or score.robustness_m is not None
