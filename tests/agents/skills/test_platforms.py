import math

import pytest

from uav_agents.skills import (
    check_rule,
    completion,
    load_platform,
    load_skill,
    parse_plan,
    platform_of,
    save_skill,
    verify_plan,
)
from uav_agents.skills.library import LIBRARY
from uav_agents.skills.platform import PLATFORMS
from uav_schemas.errors import InputError

SAFE = {
    "jackal": "person_observed | obstacle_observed | rear_blocked : stop;",
    "px4": "traffic_observed | gust : hover;",
}
SOLUTIONS = {
    "jackal": [
        "distance < 6 : forward;",
        "distance < 2 : forward; heading = ahead : turn_left;",
        "distance < 2 : backward;",
        "distance < 5 : forward; heading = ahead : turn_left;",
        "distance < 8 : forward;",
        "distance < 3 : backward;",
        "heading = ahead : turn_right;",
        "heading = ahead : turn_right; distance < 5 : forward;",
        "distance = 2 & heading = ahead : turn_left; distance < 6 : forward;",
    ],
    "px4": [
        "altitude < 5 : climb;",
        "altitude < 2 : climb; east < 3 : fly_east;",
        "altitude < 8 : climb; north < 1 : fly_north;",
        "altitude < 3 : climb; east = 0 & north < 2 : fly_north; north = 2 & east < 2 : fly_east; "
        "north > 0 : fly_south; east > 0 : fly_west;",
        "altitude < 7 : climb;",
        "altitude < 8 : climb;",
        "altitude < 5 : climb; north < 3 : fly_north;",
        "altitude < 4 : climb; east < 2 : fly_east;",
        "altitude < 6 : climb; north < 2 : fly_north; east < 2 : fly_east;",
    ],
}


@pytest.mark.parametrize("name", ["drive", "aerial-nav"])
def test_every_task_can_be_done_safely_and_only_by_its_own_plan(name):
    import re

    from uav_agents.skills.author import plan_pattern

    skill = load_skill(name)
    platform = platform_of(skill)
    tasks, idle = platform.spec.tasks, platform.spec.idle
    texts = [task.example for task in tasks.train]
    texts += [
        f"next(act) := case {SAFE[platform.name]} {arms} TRUE : {idle}; esac;" for arms in SOLUTIONS[platform.name]
    ]
    still, restless = (parse_plan(f"next(act) := {action};", platform) for action in platform.actions[:2])
    assert check_rule(skill.local_rule, platform).realizable
    assert verify_plan(still).verified
    for task, text in zip((*tasks.train, *tasks.validation, *tasks.test), texts, strict=True):
        plan = parse_plan(text, platform)
        assert re.fullmatch(plan_pattern(platform), text), "constrained replies must be able to solve the task"
        assert verify_plan(plan, skill.local_rule).verified, task.prompt
        assert [completion(each, task) for each in (plan, still, restless)] == [1, 0, 0], task.prompt


def test_there_are_eleven_specifications(jackal, px4):
    assert len(jackal.specifications) + len(px4.specifications) == 11


def test_linear_velocity_is_what_the_commands_say(px4):
    for action, call in px4.spec.actions.items():
        assert px4.propositions["linear_velocity"].evaluate({"act": action}) == (math.hypot(*call.arguments) <= 1)


@pytest.mark.parametrize(
    ("rule", "satisfiable", "conflicts"),
    [
        ("G F forward", True, ()),  # thanks to the assumption that the way clears
        ("G(person_observed -> X X stop)", True, ()),
        ("G(rear_blocked -> stop)", True, ()),  # by never moving
        ("G F forward & G(rear_blocked -> stop)", True, ((),)),  # a plan cannot answer within the same step
        ("F(forward & turn_left)", False, ((),)),  # actions exclude each other
        ("F person_observed", True, ((),)),
        (  # two moves in a row also need two calm steps in a row, which nothing promises
            "F(forward & X backward)",
            False,
            (("stop_for_people",), ("no_sudden_reverse",), ("no_collision", "no_blind_reverse")),
        ),
        ("G(person_observed -> X !stop)", True, (("stop_for_people",),)),
        (
            "G(obstacle_observed & rear_blocked & !person_observed -> X(forward | backward))",
            True,
            (("no_collision", "no_blind_reverse"),),
        ),
    ],
)
def test_realizability(jackal, rule, satisfiable, conflicts):
    verdict = check_rule(rule, jackal)
    assert (verdict.satisfiable, verdict.realizable, verdict.conflicts) == (satisfiable, not conflicts, conflicts)


def test_the_plant_takes_part_in_realizability(px4):
    verdict = check_rule("G(!traffic_observed & !gust -> X climb)", px4)
    assert verdict.satisfiable and verdict.conflicts == (("ceiling",),)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("G persn", "persn is not a proposition"),
        ("G(speed < 10)", "speed is not declared"),
        ("F[0,3] climb", "time bounds"),
        ("G(gust -> " + "X " * 30 + "hover)", "limit of 8 X"),
    ],
)
def test_a_rule_outside_the_vocabulary_is_an_error(px4, rule, cause):
    with pytest.raises(InputError, match=cause):
        verify_plan(parse_plan("next(act) := hover;", px4), rule)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("G F (!traffic_observed & !gust)", "G F (gust & !gust)", "can never hold"),
        ("G F (!traffic_observed & !gust)", "G F climb", "more than the sensors"),
        ("G F (!traffic_observed & !gust)", "G !gust", "not of the form"),
        ('"G in_fence"', '"G in_fense"', "specifications.geofence: .*in_fense"),
        ("[specifications]", "[specification]", "specifications"),
        (" & altitude < 12", "", "plant: altitude would leave its range"),
        ("init(east) := 0;", "init(east) := 0; next(gust) := FALSE;", "assigns gust"),
        ("gust = {", "east = {", "east is already in use"),
        ('east = { function = "east" }', "", "readings"),
        ('idle = "hover"', 'idle = "land"', "not one of the actions"),
        ('"gusting"', '"gusting()"', "should match pattern"),
        ('"gusting"', '"import"', "Python keyword"),
        ("Take off and hold 5 meters.", "Go as high as you may.", "given twice"),
        ("[actions]", "[actions", "not valid TOML"),
    ],
)
def test_a_faulty_platform_is_refused(tmp_path, old, new, cause):
    (tmp_path / "mine.toml").write_text((PLATFORMS / "px4.toml").read_text().replace(old, new))
    with pytest.raises(InputError, match=f"mine.toml: .*{cause}"):
        load_platform(tmp_path / "mine.toml")


def test_a_skill_survives_saving_and_windows(tmp_path):
    skill = load_skill("drive").model_copy(update={"local_rule": "!stop U stop", "contract": "Go.\n\n---\nname: é"})
    path = save_skill(skill, tmp_path)
    assert load_skill(path.parent) == skill
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_skill(path) == skill


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("  no_collision: G(obstacle_observed -> X !forward)\n", "", "see no_collision"),
        ("X stop)", "X X stop)", "see stop_for_people"),
        ("platform: jackal", "platform: jackal\nlocal_rule: F stop", "given twice"),
        ("local_rule: F(", "local_rule: !F(", "needs quotes"),
        ("local_rule: F(", "local_rule: ! F(", "needs quotes"),
        ("name: drive", "name: ../drive", "should match pattern"),
        ("---\nschema", "schema", "starts with YAML"),
    ],
)
def test_a_faulty_skill_is_refused(tmp_path, old, new, cause):
    (tmp_path / "SKILL.md").write_text((LIBRARY / "drive/SKILL.md").read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        platform_of(load_skill(tmp_path))
