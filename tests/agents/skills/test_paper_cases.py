"""The three cases of the VASO paper, each caught and then mended."""

import json
from itertools import islice

from uav_agents.chat import ScriptedModel
from uav_agents.skills import (
    Author,
    build_controller,
    check_rule,
    completion,
    explain_violation,
    generate_rule,
    load_plan,
    parse_plan,
    verify_plan,
)
from uav_agents.skills.simulator import simulate
from uav_agents.skills.translation import load_control
from uav_schemas.skills import LOCAL_RULE, Outcome

CONFLICTING = "G(!obstacle_observed | person_observed -> X act = forward)"
REGENERATED = "G(!(obstacle_observed | person_observed) -> X act = forward)"
CEILING_AND_SPEED = "G(altitude < 10) & G(act != fly_northeast)"


def test_listing_2_is_satisfiable_but_not_realizable(jackal):
    verdict = check_rule(CONFLICTING, jackal)
    assert verdict.satisfiable and not verdict.realizable
    assert verdict.conflicts == (("stop_for_people",), ("no_collision",))


def test_listing_2_is_regenerated_from_the_named_conflict(jackal):
    model = ScriptedModel(*(json.dumps({"rule": rule}) for rule in (CONFLICTING, REGENERATED)))
    assert generate_rule(Author(model, jackal), "Drive.").accepted == REGENERATED
    assert "G(person_observed -> X stop)" in model.calls[1][-1].content


def test_the_jackal_that_stops_for_ever(jackal, data_dir):
    rule, task = "F(!person_observed & !obstacle_observed) -> F(act != stop)", jackal.spec.tasks.test[0]
    plan = load_plan(data_dir / "skills/stops-for-ever.smv", jackal)
    (broken,) = verify_plan(plan, rule).violated
    lasso = broken.counterexample
    loop = lasso.steps[lasso.loop_start :]
    assert (broken.name, lasso.broken_at) == (LOCAL_RULE, None)
    assert all(step["act"] == "stop" and step["halted"] for step in loop)
    assert any(not step["person_observed"] and not step["obstacle_observed"] for step in loop)
    assert completion(plan, task) < 0.5
    assert [sentence for sentence in explain_violation(plan, broken) if "the cause" in sentence] == [
        "Step 1: the sensors are calm, the action in force is stop, halted is true; line 9 (halted : stop) commands "
        "stop. This is the cause: it makes no progress."
    ]

    controller = build_controller(plan, rule)
    mended = parse_plan(controller.plan, jackal)
    assert controller.outcome is Outcome.REPAIRED
    assert verify_plan(mended, rule).verified
    assert completion(mended, task) == 1


def highest_m(plan):
    return max(moment.pose.z_m for moment in islice(simulate(load_control(plan), plan.platform.spec, 2), 80))


def test_the_drone_that_overshoots_10_m(px4, data_dir):
    plan = load_plan(data_dir / "skills/overshoots.smv", px4)
    ceiling, broken = verify_plan(plan, CEILING_AND_SPEED).violated
    lasso = broken.counterexample
    before, at = lasso.steps[lasso.broken_at - 1 : lasso.broken_at + 1]
    assert (ceiling.name, broken.name) == ("ceiling", LOCAL_RULE)
    assert (before["altitude"], before["act"], at["altitude"], at["act"]) == (9, "climb", 10, "hover")
    assert highest_m(plan) == 10

    assert explain_violation(plan, ceiling) == [
        "Steps 0 to 8: the sensors are calm, altitude goes from 0 to 7; line 4 (altitude < 9 : climb) commands climb.",
        "Step 9: the sensors are calm, altitude is 8, the action in force is climb; line 4 (altitude < 9 : climb) "
        "commands climb. This is the cause: after it the rule cannot be kept.",
        "Step 10: the sensors are calm, altitude is 9; line 5 (TRUE : hover) commands hover.",
        "Step 11: altitude is 10. That breaks the rule.",
    ]

    controller = build_controller(plan, CEILING_AND_SPEED)
    mended = parse_plan(controller.plan, px4)
    assert controller.edits == ("no climb when altitude >= 8 & act = climb",)
    assert verify_plan(mended, CEILING_AND_SPEED).verified
    assert highest_m(mended) == 9
