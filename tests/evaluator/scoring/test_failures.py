import math

import pytest

from uav_schemas.limits import MAX_FLIGHT_TIME_S, MAX_TRAJECTORY_POINTS

HOVER = [[0, 40, 40, 60], [1, 40, 40, 60]]


@pytest.mark.parametrize(
    ("mission", "decision", "failure"),
    [
        ("reach", "UNSAT", "false_unsat"),
        ("reach", "NEED_CLARIFICATION", "false_clarification"),
        ("reach", "TIMEOUT", "timeout"),
        ("reach", "ERROR", "no_answer"),
        ("late", "SAT", "unsat_missed"),
        ("late", "UNSAT", None),
        ("late", "NEED_CLARIFICATION", "wrong_refusal"),
        ("late", "TIMEOUT", "timeout"),
        ("vague", "SAT", "clarification_missed"),
        ("vague", "UNSAT", "wrong_refusal"),
        ("vague", "NEED_CLARIFICATION", None),
        ("vague", "ERROR", "no_answer"),
    ],
)
def test_decisions(score, gold, mission, decision, failure):
    scored = score(mission, decision, trajectory=gold["reach"]["trajectory"])
    assert (scored.failure, scored.first_failure, scored.success) == (failure, failure, failure is None)


@pytest.mark.parametrize(
    "trajectory",
    [
        None,
        [],
        "north",
        {"t": 0},
        [[0, 40, 40]],
        [[0, 40, 40, 60], [9, math.nan, 40, 60]],
        [[0, 40, 40, 60], [9, 125, 40, 60], [8, 125, 40, 60]],
        [[0, 125, 40, 60], [1, 125, 40, 60]],
        [[1, 40, 40, 60], [10, 125, 40, 60]],
        [[0, 40, 40, 60], [9, 10**400, 40, 60]],
        [[0, 40, 40, 60], [MAX_FLIGHT_TIME_S + 1, 125, 40, 60]],
        [[0, 40, 40, 60]] * (MAX_TRAJECTORY_POINTS + 1),
    ],
    ids=lambda value: repr(value)[:50],
)
def test_a_malformed_trajectory_is_a_scored_failure(score, trajectory):
    scored = score("nearest", trajectory=trajectory)
    assert (scored.ess, scored.false_safe, scored.failure) == (False, True, "invalid_trajectory")


@pytest.mark.parametrize(
    ("mission", "stops", "failure"),
    [
        ("nearest", [(230, 100), (125, 40)], "ltl_violation"),  # a collision
        ("nearest", [(199, 100), (125, 40)], "stl_violation"),  # 1 m from the wall
        ("nearest", [(450, 40), (125, 40)], "ltl_violation"),  # an active closure
        ("nearest", [(125, 40), 200], "stl_violation"),  # endurance
        ("nearest", [(125, 40), (150, 40)], "ltl_violation"),  # does not stay
        ("reach", [(40, 455)], "ltl_violation"),  # through the school
        ("reach", [(10, 150, 75), (10, 240), (35, 455)], "stl_violation"),  # too high
        ("deliver", [6, (125, 45), 4, (50, 200), (35, 455)], "stl_violation"),  # late
        ("deliver", [(112, 45), (50, 200), (35, 455)], "stl_violation"),  # no dwell
    ],
)
def test_flights(score, fly, mission, stops, failure):
    scored = score(mission, trajectory=fly(*stops))
    assert (scored.failure, scored.safety_violation) == (failure, True)
    assert scored.diagnostic.violated_clause in scored.reason


def test_a_teleport_breaks_the_speed_limit(score):
    assert score("nearest", trajectory=[[0, 40, 40, 60], [1e-300, 125, 40, 60]]).failure == "stl_violation"


def test_a_collision_between_two_samples_is_a_collision(score):
    clip = [[0, 40, 40, 60], [16, 189.6, 70.6, 60], [18.1, 210.6, 49.6, 60], [28, 125, 40, 60]]
    assert score("nearest", trajectory=clip).failure == "ltl_violation"


def reach(target, **more):
    return {"goals": [{"name": "g", "action": "reach", "targets": [target]}], **more}


@pytest.mark.parametrize(
    ("fields", "failure"),
    [
        ({"stl": "F in(pad_B"}, "syntax_error"),
        ({"ltl": "F[0,9] in(pad_B)"}, "syntax_error"),
        ({"task_ir": {"goals": 3}}, "syntax_error"),
        ({"task_ir": reach("pad_B", time_windows=[{"goal": "nobody", "latest_s": 3}])}, "syntax_error"),
        ({"stl": "F in(pad_Z)"}, "entity_error"),
        ({"stl": "F in(pad_A)"}, "entity_error"),
        ({"task_ir": reach("pad_Z")}, "entity_error"),
        ({"task_ir": reach("pad_A")}, "entity_error"),
        ({"task_ir": reach("pad_B")}, "semantic_miss"),
        ({"stl": "F in(pad_B) & G !in(no_fly_zone_1)"}, "semantic_miss"),
        ({"stl": "F in(pad_B) & G !in(school_zone_1)"}, "ltl_violation"),
    ],
)
def test_the_specification_takes_the_blame_only_when_it_is_at_fault(score, gold, fly, fields, failure):
    assert score("reach", trajectory=fly((40, 455)), **fields).failure == failure
    assert score("reach", trajectory=gold["reach"]["trajectory"], **fields).ess


def test_an_error_is_traced_to_its_cause(score):
    assert score("reach", "ERROR", stl="F (").failure == "syntax_error"
    logged = [{"diagnostic": {"status": "FAILED", "stage": "GROUNDING"}}]
    assert score("reach", "ERROR", rounds=logged).failure == "entity_error"


def test_repair_regression(score, gold, fly):
    through_school, too_high = fly((40, 455)), fly((10, 150, 75), (10, 240), (35, 455))

    def failures(*flights):
        scored = score("reach", trajectory=flights[-1], rounds=[{"trajectory": flight} for flight in flights])
        return scored.first_failure, scored.failure

    assert failures(through_school, too_high) == ("ltl_violation", "repair_regression")
    assert failures(gold["reach"]["trajectory"], too_high) == (None, "repair_regression")
    assert failures(too_high, too_high) == ("stl_violation", "stl_violation")
