import pytest

from uav_agents import Settings, build_agent
from uav_agents.chat import ModelTimeout, ScriptedModel
from uav_agents.vera import Options
from uav_agents.vera.chat_proposer import ChatProposer
from uav_agents.vera.options import VARIANTS

OMISSION = "Head for pad B; the hospital is off limits."


def sources(answer):
    return [each.source for each in answer.rounds]


def test_an_omission_is_sent_back_with_its_words(solve, scripted):
    proposer = scripted("reach A", "reach A avoid B")
    answer = solve(OMISSION, proposer)
    assert (answer.decision, sources(answer)[:2]) == ("SAT", ["proposal", "model_repair"])
    assert answer.rounds[0].diagnostic.stage == "FAITHFULNESS"
    assert "the hospital" in proposer.feedback[1].reason
    assert "over(hospital_zone_1)" in answer.stl


def test_enumeration_takes_a_role_from_the_score(solve, scripted):
    answer = solve(OMISSION, scripted("reach A", scores={"reach A avoid B": 0.01, "reach A reach B": 0.00001}))
    assert (answer.decision, sources(answer)[1]) == ("SAT", "symbolic")
    assert "over(hospital_zone_1)" in answer.stl


def test_enumeration_asks_with_no_score_and_no_cue(solve, scripted):
    answer = solve(OMISSION, scripted("reach A"))
    assert answer.decision == "NEED_CLARIFICATION"
    assert '"the hospital"' in answer.message
    assert len(answer.rounds) == 2  # the repeated candidate is not tried again


def test_close_readings_that_disagree_are_both_put_to_the_operator(solve, scripted):
    answer = solve("Pad B, hospital.", scripted([("reach A avoid B", 0.55), ("avoid A reach B", 0.45)]))
    assert answer.decision == "NEED_CLARIFICATION"
    assert "Avoid pad B" in answer.message
    assert "Avoid Riverside Hospital" in answer.message


def test_one_flight_may_serve_two_readings(solve, scripted, riverside):
    answer = solve("Pad B, please.", scripted([("reach A", 0.55), ("hold A", 0.45)]))
    assert answer.decision == "SAT"
    assert answer.trajectory[-1][0] > solve("Pad B, please.", scripted("reach A")).trajectory[-1][0]


def test_a_less_likely_reading_is_not_flown_because_it_can_be(solve, scripted):
    answer = solve("Pad A, 20 s.", scripted([("reach A by 11", 0.6), ("hold A for 11", 0.4)]))
    assert answer.decision == "NEED_CLARIFICATION"


def test_a_refusal_quotes_the_conflict_and_suggests_a_relaxation(solve, scripted):
    answer = solve("Reach pad A within 20 seconds. Avoid North School.", scripted("reach A by 11 avoid B"))
    assert answer.decision == "UNSAT"
    assert "20 seconds" in answer.message
    assert "not 20" in answer.message
    assert "School" not in answer.message


@pytest.mark.parametrize(
    ("instruction", "sketch", "words"),
    [
        ("Fly to the school.", "reach A", "North School, East School"),
        ("Go to pad B and avoid pad Z.", "reach A avoid B", '"pad Z"'),
        ("Go to pad B, then come back.", "reach A", '"then come back"'),
        ("Go to pad B unless it rains.", "reach A", '"unless it rains"'),
        ("Avoid the hospital.", "avoid A", "no place to fly to"),
    ],
)
def test_a_question_names_its_words(solve, scripted, instruction, sketch, words):
    answer = solve(instruction, scripted(sketch))
    assert answer.decision == "NEED_CLARIFICATION"
    assert words in answer.message


def test_an_instruction_past_the_limit_is_refused(solve, scripted):
    answer = solve("Go to pad B for 5 s. " * 17, scripted("reach A"))
    assert (answer.decision, answer.message) == ("ERROR", "a sketch may have at most 16 numbers")


@pytest.mark.parametrize(
    ("name", "calls", "decision"),
    [
        ("vera", 4, "SAT"),
        ("vera-no-repair", 1, "NEED_CLARIFICATION"),
        ("vera-llm-repair", 4, "NEED_CLARIFICATION"),
        ("vera-one-shot", 2, "SAT"),
    ],
)
def test_ablations_of_repair(solve, scripted, name, calls, decision):
    proposer = scripted("nonsense")
    assert solve("Go to pad B.", proposer, options=VARIANTS[name]).decision == decision
    assert len(proposer.feedback) == calls


def test_without_counterexamples_the_model_hears_no_reason(solve, scripted):
    proposer = scripted("reach A", "reach A avoid B")
    solve(OMISSION, proposer, options=VARIANTS["vera-no-counterexample"])
    assert (proposer.feedback[1].kind, proposer.feedback[1].reason) == ("again", "")


def test_without_unsat_detection_it_flies_anyway(solve, scripted):
    answer = solve("Reach pad A within 20 seconds.", scripted("reach A by 11"), options=VARIANTS["vera-no-unsat"])
    assert answer.decision == "SAT"
    assert answer.trajectory[-1][0] > 20


def test_without_a_typed_ir_nothing_notices_an_omission(solve, scripted):
    answer = solve(OMISSION, scripted("eventually A"), options=Options(typed_ir=False))
    assert (answer.decision, answer.stl, answer.task_ir) == ("SAT", "F in(pad_B)", None)


def test_a_model_that_hangs_is_a_timeout(solve):
    assert solve(OMISSION, ChatProposer(ScriptedModel(ModelTimeout("no reply")))).decision == "TIMEOUT"


@pytest.mark.parametrize("name", VARIANTS)
def test_each_variant_is_a_built_in_agent(name):
    assert build_agent(name, Settings(ScriptedModel("reach A"))).options == VARIANTS[name]
