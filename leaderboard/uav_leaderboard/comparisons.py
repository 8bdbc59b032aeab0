"""Paired comparisons of a reference run with every other method on its board."""

from collections import defaultdict
from dataclasses import dataclass, replace
from enum import Enum

from uav_leaderboard.boards import Board
from uav_leaderboard.entries import Entry
from uav_leaderboard.measures import MEASURES
from uav_leaderboard.protocol import MethodRole, TestFamily, protocol
from uav_leaderboard.statistics import PairedTest, holm, mcnemar, paired_bootstrap, wilcoxon
from uav_leaderboard.tables.model import Better, Estimate
from uav_schemas.result import TaskScore


class Claim(Enum):
    """What may be claimed of the reference."""

    BETTER = "better"
    WORSE = "worse"
    TOO_SMALL = "below threshold"
    NOT_SIGNIFICANT = "not significant"
    NOT_COMPARABLE = "not timed alike"


@dataclass(frozen=True)
class Comparison:
    measure: str
    reference: Entry
    opponent: Entry
    difference: Estimate
    """Reference less opponent."""
    test: PairedTest
    adjusted_p: float
    """Holm's, within the test's family."""

    @property
    def family(self) -> TestFamily:
        return protocol().family(self.reference.result.method, self.opponent.result.method, self.measure)

    @property
    def higher_is_better(self) -> bool:
        return MEASURES[self.measure].column.better is Better.HIGHER

    @property
    def finding(self) -> Claim:
        machine = self.reference.machine
        if self.measure == "runtime_s" and (machine is None or machine != self.opponent.machine):
            return Claim.NOT_COMPARABLE
        # A rank test and a mean can point opposite ways; then neither direction is shown.
        if self.adjusted_p >= protocol().alpha or self.test.rank_biserial * self.difference.value < 0:
            return Claim.NOT_SIGNIFICANT
        if abs(self.difference.value) < protocol().thresholds[self.measure]:
            return Claim.TOO_SMALL
        return Claim.BETTER if (self.difference.value > 0) == self.higher_is_better else Claim.WORSE


def is_binary(measure: str) -> bool:
    return MEASURES[measure].bounds is not None


def references(board: Board, method: str) -> list[Entry]:
    """The runs of `method`: one for each model."""
    return [entry for entry in board.entries if entry.result.method == method]


def compare(board: Board, reference: Entry) -> list[Comparison]:
    """On each pre-registered measure, against each run that is no control and shares a task that counts."""
    opponents = [entry for entry in board.having(MethodRole.MAIN, MethodRole.ABLATION) if entry is not reference]
    pairs = ((measure, opponent) for measure in protocol().thresholds for opponent in opponents)
    comparisons = [found for measure, opponent in pairs if (found := _compare(measure, reference, opponent))]
    families: dict[tuple[TestFamily, str | None], list[int]] = defaultdict(list)
    for number, comparison in enumerate(comparisons):
        families[comparison.family, comparison.opponent.result.model].append(number)
    for (family, _), numbers in families.items():
        # A registered test that was not run counts as p = 1, so that leaving a row out can never earn a finding.
        p_values = [comparisons[number].test.p_value for number in numbers] + [1.0] * (family.size - len(numbers))
        for number, adjusted_p in zip(numbers, holm(p_values), strict=False):
            comparisons[number] = replace(comparisons[number], adjusted_p=adjusted_p)
    return comparisons


def _compare(measure: str, reference: Entry, opponent: Entry) -> Comparison | None:
    binary = is_binary(measure)
    tasks = zip(reference.terms(measure), opponent.terms(measure), reference.scores, opponent.scores, strict=True)
    pairs = [
        (ours, theirs, our_score.map_id)
        for ours, theirs, our_score, their_score in tasks
        if ours is not None and theirs is not None and (binary or (_flew(our_score) and _flew(their_score)))
    ]
    if not pairs:
        return None
    first, second, maps = zip(*pairs, strict=True)
    test = (mcnemar if binary else wilcoxon)(first, second)
    return Comparison(measure, reference, opponent, paired_bootstrap(first, second, maps), test, test.p_value)


def _flew(score: TaskScore) -> bool:
    """A well-formed flight was returned for a task that can be flown, whether or not it passed."""
    return bool(score.ess) or score.robustness_m is not None
