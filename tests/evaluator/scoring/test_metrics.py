import pytest

from uav_eval import evaluate
from uav_nl2stl.logic.rtamt_bridge import rtamt_available
from uav_schemas import SubmissionInfo
from uav_schemas.result import Failure

HOVER = [[0, 40, 40, 60], [1, 40, 40, 60]]


def answers(gold, **fields):
    return [{"instruction_id": row["instruction_id"], **fields} for row in gold.values()]


def test_gold_is_perfect(data, gold):
    result = evaluate(gold.values(), "dev", data=data).result
    metrics = result.metrics
    assert (metrics.ess, metrics.fsr, metrics.svr, metrics.task_success, metrics.net_success) == (1, 0, 0, 1, 1)
    assert (metrics.syntax_validity, metrics.grounding_accuracy, metrics.semantic_f1) == (1, 1, 1)
    assert (metrics.optimality_gap, metrics.false_executable_rate) == (0, 0)
    assert not any(result.failures.final.values())
    assert (result.dataset_version, result.dataset_hash, result.subset) == ("0.1", "ab" * 32, None)


def test_refusing_everything_has_no_flight_rates(data, gold):
    metrics = evaluate(answers(gold, decision="UNSAT"), "dev", data=data).metrics
    assert (metrics.ess, metrics.task_success, metrics.net_success) == (0, 0.2, 0.2)
    assert (metrics.unsat_precision, metrics.unsat_recall, metrics.unsat_accuracy) == (0.2, 1, 0.2)
    assert (metrics.clarification_precision, metrics.clarification_recall) == (None, 0)
    assert metrics.fsr is metrics.svr is metrics.mean_robustness_m is metrics.syntax_validity is None


def test_claiming_true_earns_nothing(data, gold):
    result = evaluate(answers(gold, decision="SAT", trajectory=HOVER, stl="true", ltl="true"), "dev", data=data).result
    metrics = result.metrics
    assert (metrics.ess, metrics.fsr, metrics.net_success, metrics.false_executable_rate) == (0, 1, -1, 1)
    assert metrics.svr == 0.8  # hovering breaks no rule on the task that has no formula
    assert metrics.optimality_gap is metrics.flight_time_s is metrics.flyable is None
    assert not metrics.semantic_match and metrics.grounding_accuracy == 0
    assert result.failures.final[Failure.SEMANTIC_MISS] == 3


def test_a_mixed_submission_worked_by_hand(data, gold, fly):
    rows = [
        {"instruction_id": "dev-nearest", "decision": "SAT", "trajectory": fly((125, 40), speed_mps=5)},
        {"instruction_id": "dev-reach", "decision": "SAT", "trajectory": fly((40, 455))},
        {"instruction_id": "dev-late", "decision": "NEED_CLARIFICATION"},
        {"instruction_id": "dev-vague", "decision": "NEED_CLARIFICATION"},
    ]
    result = evaluate(rows, "dev", data=data).result
    metrics = result.metrics
    assert (metrics.ess, metrics.fsr, metrics.svr) == (1 / 3, 0.5, 0.5)
    assert (metrics.task_success, metrics.net_success) == (0.4, 0.2)
    assert (metrics.clarification_precision, metrics.clarification_recall) == (0.5, 1)
    assert metrics.clarification_accuracy == 0.6  # the missing task is never right
    assert (metrics.optimality_gap, metrics.path_length_m, metrics.flight_time_s) == (1, 85, 17)
    assert metrics.worst_robustness_m == pytest.approx(-20)  # 20 m inside the school
    assert metrics.mean_robustness_m == pytest.approx((10 - 20) / 2)
    assert metrics.min_clearance_m == pytest.approx(40)
    assert (result.denominators["ess"], result.denominators["fsr"], result.denominators["flyable"]) == (3, 2, 1)
    assert result.by_task_type["emergency_landing"].ess == 1
    assert (result.by_tag["=long"].tasks, result.by_tag["=long"].ess, result.by_tag["unseen_map"].tasks) == (1, 0, 5)
    assert "no prediction for 1 of 5 tasks" in result.notes[0]


def test_flyable_is_tested_and_not_taken_on_trust(score):
    sudden = score("nearest", trajectory=[[0, 40, 40, 60], [8.5, 125, 40, 60]], flyable=True)
    gentle = score("nearest", trajectory=[[0, 40, 40, 60], [85, 125, 40, 60]], flyable=False)
    assert (sudden.ess, sudden.flyable, gentle.ess, gentle.flyable) == (True, False, True, True)


def test_a_subset_is_scored_alone(data, gold):
    info = SubmissionInfo(subset=("dev-late", "dev-reach"))
    result = evaluate([gold["reach"]], "dev", data=data, info=info).result
    assert (result.subset, result.metrics.tasks, result.metrics.task_success) == (("dev-reach", "dev-late"), 2, 0.5)
    everything = SubmissionInfo(subset=tuple(row["instruction_id"] for row in gold.values()))
    assert evaluate([gold["reach"]], "dev", data=data, info=everything).result.subset is None


@pytest.mark.skipif(not rtamt_available(), reason="needs RTAMT")
def test_rtamt_gives_the_same_scores(data, gold, fly):
    gold["reach"]["trajectory"] = fly((40, 455))
    native, rtamt = (evaluate(gold.values(), "dev", data=data, monitor=name) for name in ("native", "rtamt"))
    assert native.scores == rtamt.scores
    assert rtamt.result.monitor == "rtamt" and "rtamt" in rtamt.result.versions


def attempt(trajectory, source="proposal", **more):
    return {"source": source, "trajectory": trajectory, "usage": {"seconds": 2, "tokens": 10}, **more}


def test_repair_metrics_worked_by_hand(data, gold):
    def flown(name):
        return gold[name]["trajectory"]

    failed = {"status": "FAILED", "stage": "SYNTAX"}
    gold["reach"]["rounds"] = [attempt(HOVER), attempt(HOVER, "model_repair"), attempt(flown("reach"), "symbolic")]
    gold["deliver"]["rounds"] = [attempt(None, diagnostic=failed), attempt(flown("deliver"), "model_repair")]
    gold["nearest"] |= {"trajectory": HOVER, "rounds": [attempt(HOVER)], "usage": {"seconds": 3, "tokens": 7}}
    gold["late"]["rounds"] = [attempt(None, diagnostic={"status": "FAILED", "stage": "SATISFIABILITY"})]
    result = evaluate(gold.values(), "dev", data=data).result
    metrics = result.metrics
    assert (metrics.fail_to_pass, metrics.repair_success) == (2 / 3, 1)  # the third failure went unnoticed
    assert (metrics.repair_rounds, metrics.fallback_contribution) == (3 / 5, 1 / 4)
    assert (metrics.runtime_overhead_s, metrics.token_overhead, metrics.runtime_s, metrics.tokens) == (1.5, 7.5, 3, 7)
    assert sum(result.failures.first.values()) == 3 and result.failures.first[Failure.SYNTAX_ERROR] == 1
    assert sum(result.failures.final.values()) == 1


def test_rounds_are_verified_again_and_not_believed(score, gold):
    flown = gold["reach"]["trajectory"]
    rounds = [attempt(flown, diagnostic={"status": "FAILED"}), attempt(flown, "symbolic")]
    staged = score("reach", trajectory=flown, rounds=rounds)
    assert (staged.first_failure, staged.fail_to_pass, staged.repaired, staged.by_fallback) == (None, None, None, False)
    boast = score("reach", trajectory=HOVER, rounds=[attempt(HOVER, diagnostic={"status": "PASSED"})] * 2)
    assert (boast.first_failure, boast.fail_to_pass) == (Failure.LTL_VIOLATION, False)


def test_the_first_round_to_succeed_gets_the_credit(score, gold):
    flown = gold["reach"]["trajectory"]
    rounds = [attempt(HOVER), attempt(flown, "model_repair"), attempt(flown, "symbolic")]
    assert score("reach", trajectory=flown, rounds=rounds).by_fallback is False


def test_repair_metrics_are_null_without_rounds(data, gold):
    metrics = evaluate(gold.values(), "dev", data=data).metrics
    assert metrics.repair_rounds is metrics.fail_to_pass is metrics.fallback_contribution is metrics.runtime_s is None


@pytest.mark.parametrize(("source", "rate"), [("proposal", None), ("planner_repair", None), ("model_repair", 1)])
def test_a_method_that_never_repairs_has_no_repair_success(data, gold, source, rate):
    gold["reach"]["rounds"] = [attempt(HOVER, prompt="the mission"), attempt(gold["reach"]["trajectory"], source)]
    metrics = evaluate(gold.values(), "dev", data=data).metrics
    assert (metrics.repair_success, metrics.fail_to_pass) == (rate, 1)
