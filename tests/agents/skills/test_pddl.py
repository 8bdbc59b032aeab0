import json

import pytest

from uav_agents.chat import ScriptedModel
from uav_agents.skills import Author, completion, load_platform, verify_plan
from uav_agents.skills.pddl import llm_p, solve
from uav_schemas.skills import SkillSettings

pytest.importorskip("pyperplan", reason="needs the [pddl] extra")

ROUND_THE_RACK = """(define (problem rack) (:domain robot) (:objects w0 w1 - waypoint)
  (:init (is x_0) (is y_0) (is heading_ahead) (passed w0) (allowed forward) (allowed turn_left) (allowed turn_right)
    (follows w1 w0) (accepts w1 x_0) (accepts w1 y_3) (accepts w1 heading_ahead))
  (:goal (and (passed w1))))"""


def drafted(problem, platform):
    model = ScriptedModel(json.dumps({"problem": problem}))
    return llm_p(Author(model, platform), SkillSettings(), "Go."), model


def test_the_planner_finds_the_way_and_knows_nothing_of_temporal_rules():
    depot = load_platform("jackal_depot")
    draft, _ = drafted(ROUND_THE_RACK, depot)
    assert completion(draft.plan, depot.spec.tasks.test[4]) == 1
    broken = {verdict.name for verdict in verify_plan(draft.plan).violated}
    assert "lost_from_view" in broken and not broken & {"racks", "walls", "stop_for_people"}


def test_waypoints_are_passed_in_order_on_a_plant_with_lag(px4):
    problem = """(define (problem up-and-down) (:domain robot) (:objects w0 w1 w2 - waypoint)
      (:init (is altitude_0) (is north_0) (is east_0) (passed w0) (allowed climb) (allowed descend) (allowed fly_east)
        (follows w1 w0) (accepts w1 altitude_3) (accepts w1 north_0) (accepts w1 east_0)
        (follows w2 w1) (accepts w2 altitude_2) (accepts w2 north_0) (accepts w2 east_0)) (:goal (and (passed w2))))"""
    assert solve(problem, px4) == ["climb"] * 3 + ["descend"]


def test_the_example_in_the_prompt_is_a_problem_of_the_domain(jackal):
    request = drafted("junk", jackal)[1].calls[0][-1].content
    assert solve(request[request.index("(define (problem") : request.index("Task:")], jackal) == []


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ("junk", "not a problem of the domain"),
        ("(" * 5000, "not a problem of the domain"),
        (ROUND_THE_RACK.replace("w1 y_3", "w1 y_2"), "has no solution"),
        (ROUND_THE_RACK.replace("w0 w1 -", " ".join(f"w{i}" for i in range(13)) + " -"), "limit of 12 objects"),
    ],
    ids=["words", "brackets", "in a rack", "too many waypoints"],
)
def test_a_bad_problem_is_no_plan(problem, cause):
    draft, _ = drafted(problem, load_platform("jackal_depot"))
    assert draft.plan is None and cause in draft.error
