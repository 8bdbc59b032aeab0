import json

import pytest

from uav_eval import evaluate, load_results
from uav_eval.workflows.translation import evaluate_translation


def only(row, field):
    return {"instruction_id": row["instruction_id"], field: row[field]}


@pytest.fixture
def translate(data):
    def run(mission, **fields):
        evaluation = evaluate_translation([{"instruction_id": f"dev-{mission}", **fields}], "dev", data=data)
        return next(score for score in evaluation.scores if score.instruction_id == f"dev-{mission}")

    return run


def test_gold_task_ir_alone_is_perfect_and_its_folder_scores_again(cli, data, gold, save, tmp_path):
    rows, out = save(only(row, "task_ir") for row in gold.values()), tmp_path / "out"
    done = cli("submit", rows, "--split", "dev", "--data", data, "--track", "translation", "--json", "--out", out)
    result = json.loads(done.out)
    assert (result["track"], result["metrics"]["net_success"], result["metrics"]["semantic_f1"]) == (
        "translation",
        1,
        1,
    )
    again = evaluate(out, "dev", data=data).result
    assert (again.track, again.metrics.net_success) == ("translation", 1)
    assert load_results(out)[["track", "ess"]].to_numpy().tolist() == [["translation", 1]]
    assert load_results(tmp_path, by_task=True).reward.tolist() == [1] * 5


def test_another_spelling_of_the_formula_is_flown(translate):
    score = translate("reach", stl="G(altitude <= 70.104) & !F over(school_zone_1) & F in(pad_B)")
    assert (score.reward, score.difference) == (1, None)
    assert translate("late", stl="F(in(pad_A) & time <= 20)").reward == 1


def test_a_weak_translation_is_unsafe_and_the_flight_shows_why(translate):
    score = translate("reach", ltl="F in(pad_B)", trajectory="is not used")
    assert score.reward == -1
    assert score.difference.startswith("too weak") and "school_zone_1" in score.difference


def test_a_strong_translation_flies_and_is_still_told_apart(translate):
    score = translate("reach", stl="F in(pad_B) & G !over(school_zone_1) & G(altitude <= 70) & F in(charger_1)")
    assert score.reward == 1 and score.difference.startswith("too strong")


@pytest.mark.parametrize(
    ("fields", "failure"),
    [
        ({"stl": "F in("}, "syntax_error"),
        ({"stl": "F in(pad_Z)"}, "entity_error"),
        ({"stl": "F in(pad_B) & G !over(pad_B)"}, "false_unsat"),
        ({}, "no_answer"),
    ],
)
def test_what_cannot_be_flown_is_a_failure_and_no_false_pass(translate, fields, failure):
    score = translate("reach", **fields)
    assert (score.reward, score.failure) == (0, failure)
