from dataclasses import replace

import pytest

from uav_leaderboard.boards import arrange
from uav_leaderboard.comparisons import Claim, compare, references
from uav_leaderboard.criteria import Verdict, confounded, judge
from uav_leaderboard.entries import load_entry
from uav_leaderboard.protocol import protocol
from uav_leaderboard.statistics import PairedTest
from uav_leaderboard.tables.model import Estimate


def against_vera(*folders):
    (board,) = arrange(map(load_entry, folders))
    return compare(board, references(board, "vera")[0])


def verdicts(comparisons):
    return [judge(criterion, comparisons).verdict for criterion in protocol().criteria]


@pytest.fixture(scope="module")
def comparisons(study):
    return against_vera(*study.root.iterdir())


def pick(comparisons, measure, method):
    return next(c for c in comparisons if c.measure == measure and c.opponent.result.method == method)


def test_ess_is_paired_on_flyable_tasks_and_corrected_for_all_opponents(comparisons):
    found = pick(comparisons, "ess", "ltlcodegen")
    assert (found.difference.n, found.test.higher, found.test.lower) == (30, 20, 0)
    assert found.test.p_value == pytest.approx(2 * 0.5**20)
    # Four opponents, controls left out; the refuser's p-value is smaller still, so this one is multiplied by 3.
    assert found.adjusted_p == pytest.approx(3 * found.test.p_value)


def test_flights_are_compared_only_where_both_flew(comparisons, study):
    assert pick(comparisons, "runtime_s", "ltlcodegen").difference.n == 30
    assert pick(comparisons, "optimality_gap", "ltlcodegen").difference.n == 10
    assert {c.measure for c in comparisons if c.opponent.result.method == study.hostile}.isdisjoint(
        {"runtime_s", "mean_robustness_m", "optimality_gap"}
    )


@pytest.mark.parametrize(
    ("measure", "difference", "effect", "p_value", "finding"),
    [
        ("ess", 0.05, 1, 0.049, Claim.BETTER),
        ("ess", 0.04, 1, 0.001, Claim.TOO_SMALL),
        ("ess", 0.5, 1, 0.05, Claim.NOT_SIGNIFICANT),
        ("ess", -0.2, -1, 0.001, Claim.WORSE),
        ("unsafe_returns", -0.2, -1, 0.001, Claim.BETTER),
        ("runtime_s", -5, 0.8, 0.001, Claim.NOT_SIGNIFICANT),
    ],
)
def test_a_claim_needs_significance_and_size(comparisons, measure, difference, effect, p_value, finding):
    changed = {"difference": Estimate(difference), "test": PairedTest(0, 0, 0, effect), "adjusted_p": p_value}
    assert replace(comparisons[0], measure=measure, **changed).finding is finding


def test_criteria_are_met_not_met_or_not_tested(comparisons):
    assert verdicts(comparisons) == [Verdict.NOT_TESTED, Verdict.NOT_TESTED, Verdict.MET, Verdict.NOT_MET]
    assert [confounded(judge(criterion, comparisons)) for criterion in protocol().criteria] == [
        True,
        False,
        False,
        False,
    ]
    assert verdicts([]) == [Verdict.NOT_TESTED] * 4


def test_one_opponent_that_is_not_beaten_settles_a_criterion(study, tmp_path):
    vera, weak = study.root / "vera", study.root / "ltlcodegen"
    assert verdicts(against_vera(vera, weak, study.score(tmp_path / "a", "t3", "reckless")))[0] is Verdict.MET
    assert verdicts(against_vera(vera, study.score(tmp_path / "b", "t3", "right")))[0] is Verdict.NOT_MET


def test_a_second_attempt_is_never_the_reference(study, tmp_path):
    folders = [study.score(tmp_path / style, "vera", style, split="test") for style in ("reckless", "right")]
    (board,) = arrange(map(load_entry, folders))
    assert [entry.result.attempt for entry in references(board, "vera")] == [1]
