import json

import pytest

MISSION = {
    "goals": [
        {"name": "look", "action": "hold", "targets": ["building_9"]},
        {"name": "round", "action": "orbit", "targets": ["building_3"]},
        {"name": "back", "action": "touch_down", "targets": ["home"]},
    ],
    "sequence": [{"before": "look", "after": "round"}, {"before": "round", "after": "back"}],
    "metric_bounds": [{"signal": "altitude", "max": 40, "scope": {"way_back": True}}],
}


@pytest.fixture
def plan(cli, data_dir, tmp_path):
    def run(task_ir, *more):
        (tmp_path / "mission.json").write_text(json.dumps(task_ir))
        where = ("--map", data_dir / "riverside.map.json", "--start", "100,100,0")
        return cli("plan", "--task-ir", tmp_path / "mission.json", *where, *more)

    return run


def test_it_reads_the_mission_back_and_gives_the_verdict(plan):
    done = plan(MISSION)
    assert done.code == 0
    for words in ("Understood as", "land at home", "40 m", "PASSED", "flyable"):
        assert words in done.out


def test_verify_passes_the_json_by_its_formula_and_by_its_task_ir(plan, cli, data_dir, tmp_path):
    (tmp_path / "flight.json").write_text(text := plan(MISSION, "--json").out)
    prediction = json.loads(text)
    (tmp_path / "echo.json").write_text(json.dumps(prediction["task_ir"]))
    assert prediction["ltl"]
    for given in (("--stl", prediction["stl"]), ("--task-ir", tmp_path / "echo.json")):
        assert cli("verify", tmp_path / "flight.json", "--map", data_dir / "riverside.map.json", *given).code == 0


def test_the_vehicle_and_quickest_change_the_flight(plan, tmp_path):
    (tmp_path / "slow.json").write_text('{"speed_mps": 4}')
    slow = ("--vehicle", tmp_path / "slow.json")
    choices = [("--quickest",), (), (*slow, "--quickest"), slow]
    times_s = [json.loads(plan(MISSION, "--json", *flags).out)["trajectory"][-1][0] for flags in choices]
    assert times_s == sorted(set(times_s))


@pytest.mark.parametrize(
    ("more", "verdict"),
    [
        ({"time_windows": [{"latest_s": 10}]}, "UNSAT"),
        ({"uncertainty": [{"reason": "no_match", "text": "the mill"}]}, "NEED_CLARIFICATION"),
    ],
)
def test_a_negative_verdict_exits_with_1(plan, more, verdict):
    done = plan({"goals": MISSION["goals"][:1]} | more)
    assert (done.code, verdict in done.out) == (1, True)


@pytest.mark.parametrize(
    ("task_ir", "more", "cause"),
    [
        ({"goals": [{"name": "a", "action": "reach", "targets": ["pad_Z"]}]}, (), "pad_Z"),
        ({"gaols": []}, (), "gaols"),
        (MISSION, ("Go to pad B.",), "only one"),
        (MISSION, ("--vehicle", "zeppelin"), "no preset"),
        (MISSION, ("--model", "any"), "no model"),
    ],
)
def test_bad_input_gets_one_line(plan, task_ir, more, cause):
    done = plan(task_ir, *more)
    assert (done.code, done.out, done.err.count("\n"), cause in done.err) == (2, "", 1, True)
