import json
import shutil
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


def test_ess_is_paired_on_flyable_tasks(comparisons):
    found = pick(comparisons, "ess", "ltlcodegen")
    assert (found.difference.n, found.test.higher, found.test.lower) == (30, 20, 0)
    assert found.test.p_value == pytest.approx(2 * 0.5**20)


def test_a_family_has_its_registered_size_whichever_runs_are_at_hand(comparisons, study):
    alone = against_vera(study.root / "vera", study.root / "ltlcodegen")
    for measure, family, size in (("ess", "criteria", 8), ("task_success", "baselines", 7)):
        for found in (pick(comparisons, measure, "ltlcodegen"), pick(alone, measure, "ltlcodegen")):
            assert (found.family.name, found.adjusted_p) == (family, pytest.approx(size * found.test.p_value))


def test_runtime_gets_a_verdict_only_from_runs_timed_alike(study, tmp_path):
    folders = [shutil.copytree(study.root / name, tmp_path / name) for name in ("vera", "ltlcodegen")]

    def finding(*cpus):
        for folder, count in zip(folders, cpus, strict=False):
            (folder / "run.json").write_text(json.dumps({"sessions": [{"platform": "Linux", "cpus": count}]}))
        return pick(against_vera(*folders), "runtime_s", "ltlcodegen").finding

    assert [finding(), finding(2, 64), finding(2, 2)] == [Claim.NOT_COMPARABLE, Claim.NOT_COMPARABLE, Claim.BETTER]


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
        ("optimality_gap", -5, 0.8, 0.001, Claim.NOT_SIGNIFICANT),
    ],
)
def test_a_claim_needs_significance_and_size(comparisons, measure, difference, effect, p_value, finding):
    changed = {"difference": Estimate(difference), "test": PairedTest(0, 0, 0, effect), "adjusted_p": p_value}
    assert replace(comparisons[0], measure=measure, **changed).finding is finding


def test_each_criterion_gets_its_verdict(comparisons):
    assert verdicts(comparisons) == [Verdict.NOT_TESTED, Verdict.NOT_TESTED, Verdict.MET, Verdict.UNDERPOWERED]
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
    assert verdicts(against_vera(vera, study.score(tmp_path / "b", "t3", "right")))[0] is Verdict.UNDERPOWERED
    careless = study.score(tmp_path / "c", "vera", "reckless")
    assert verdicts(against_vera(careless, tmp_path / "b"))[0] is Verdict.NOT_MET


@pytest.mark.parametrize(
    ("difference", "verdict"),
    [
        (Estimate(0, 0, 0, 50), Verdict.UNDERPOWERED),
        (Estimate(0, 0, 0, 400), Verdict.NOT_MET),
        (Estimate(0.01, -0.01, 0.03, 400), Verdict.UNDERPOWERED),
        (Estimate(0.005, -0.005, 0.015, 400), Verdict.NOT_MET),
    ],
)
def test_a_criterion_is_not_met_only_when_a_gain_of_the_threshold_is_ruled_out(comparisons, difference, verdict):
    found = replace(pick(comparisons, "task_success", "vera-llm-repair"), difference=difference)
    assert judge(protocol().criteria[3], [found]).verdict is verdict


def test_nothing_is_paired_against_a_discarded_attempt(study, tmp_path):
    folders = [study.score(tmp_path / style, "vera", style, split="test") for style in ("reckless", "right")]
    (board,) = arrange(map(load_entry, folders))
    assert [entry.result.attempt for entry in board.entries] == [2]
