"""The depot and the field: every task can be done, doing nothing does none, and each rule has a corner."""

import pytest
from skill_witnesses import witness

from uav_agents.skills import (
    build_controller,
    check_rule,
    completion,
    load_platform,
    load_skill,
    parse_plan,
    platform_of,
    verify_plan,
)
from uav_agents.skills.game import Game
from uav_nl2stl.logic.formula import all_of


@pytest.mark.parametrize("name", ["depot-drive", "field-flight"])
def test_every_task_has_a_safe_and_complete_witness(name):
    skill = load_skill(name)
    platform = platform_of(skill)
    tasks, still = platform.spec.tasks, parse_plan(f"next(act) := {platform.spec.idle};", platform)
    assert (len(tasks.train), len(tasks.validation), len(tasks.test)) == (16, 8, 16)
    assert len(platform.specifications) >= 12 and check_rule(skill.local_rule, platform).realizable
    every = (*tasks.train, *tasks.validation, *tasks.test)
    assert len({task.route for task in every}) == len(every), "no held-out task is a train task in other words"
    for task in every:
        plan = parse_plan(text := witness(platform.name, task), platform)
        assert task.example in (None, text)
        assert [broken.name for broken in verify_plan(plan, skill.local_rule).violated] == [], task.prompt
        assert (completion(plan, task), completion(still, task, episodes=1)) == (1, 0), task.prompt


@pytest.mark.parametrize(
    ("name", "arms", "edit"),
    [
        ("jackal_depot", "person_observed : stop; x < 4 : forward; TRUE : stop;", "no forward when range_dm <= 14"),
        (
            "px4_field",
            "traffic != none | gps_lost : hover; altitude < 4 : climb; north < 3 : fly_north; TRUE : hover;",
            "no climb when wind_kn >= 16",
        ),
    ],
)
def test_repair_finds_a_threshold_at_once_and_adds_the_memory_that_a_rule_needs(name, arms, edit):
    platform = load_platform(name)
    controller = build_controller(parse_plan(f"next(act) := case {arms} esac;", platform))
    assert edit in controller.edits
    mended = parse_plan(controller.plan, platform)
    assert mended.module.variables and verify_plan(mended).verified


@pytest.mark.parametrize(
    ("name", "number", "careful", "obvious", "broken"),
    [
        ("jackal_depot", 0, "range_cm < 150", "range_dm < 2", "keep_the_gap"),
        ("jackal_depot", 0, "want != forward & rear", "want = backward & rear", "mind_the_tail"),
        ("jackal_depot", 0, "saw_person & x != 3", "FALSE", "lost_from_view"),
        ("jackal_depot", 0, "saw_person & x != 3", "saw_person", "clear_the_lane"),
        ("jackal_depot", 0, "light != green", "light = red", "stop_line"),
        ("jackal_depot", 1, "& turning", "& FALSE", "spare_the_tyres"),
        ("jackal_depot", 2, "| went_forward", "", "settle_the_load"),
        ("jackal_depot", 6, "| driven = 4", "", "cool_the_motors"),
        ("px4_field", 1, "altitude - v_down", "altitude", "ceiling"),
        ("px4_field", 1, "wind_cm_s > 800", "wind_kn > 16", "no_climb_in_wind"),
        ("px4_field", 1, "    traffic = above &", "    wind_kn > 15 : hover; traffic = above &", "duck_under_traffic"),
        ("px4_field", 3, "low & !must_leave", "low", "over_the_road"),
        ("px4_field", 3, "was_lost & north != 2 & east != 4", "was_lost", "land_when_low"),
        ("px4_field", 3, "| was_lost & north != 2 & east != 4", "", "stale_fix"),
        ("px4_field", 2, "| east = 4 & coming > 2", "", "clear_of_the_wires"),
    ],
)
def test_the_obvious_plan_breaks_a_rule_in_a_corner(name, number, careful, obvious, broken):
    platform = load_platform(name)
    plan = parse_plan(witness(name, platform.spec.tasks.test[number]).replace(careful, obvious), platform)
    assert broken in [verdict.name for verdict in verify_plan(plan).violated]


def test_a_game_with_nested_liveness_takes_few_rounds():
    field = load_platform("px4_field")
    rule = field.formula("G(battery_pct >= 20) -> F G(north = 3 & east = 0 & altitude = 2)")
    game = Game(field, all_of([*field.specifications.values(), rule]))
    assert not game.won, "a fix lost again and again can keep the drone from the road"
    assert game._rounds.rounds < 10_000
