"""A program written from release 1's manual."""

import json

import pytest

import uav_eval
from uav_agents.vera import read_back
from uav_nl2stl import compile_mission, load_inputs, parse, to_text, verify
from uav_nl2stl.certificates import certify, least_time_s
from uav_nl2stl.drift import drift_risk
from uav_nl2stl.flight_files import export_flight, read_flight
from uav_nl2stl.flyability import is_flyable
from uav_nl2stl.mission import type_check
from uav_nl2stl.planning import explain_conflict, fly, plan
from uav_nl2stl.world import World, load_world
from uav_schemas import InitialState, Prediction, SubmissionInfo, TaskIR

START = InitialState(x=40, y=40, z=60)
FLIGHT = [
    [0, 40, 40, 60],
    [8, 125, 45, 60],
    [11, 125, 45, 60],
    [26, 125, 250, 60],
    [36, 35, 290, 60],
    [50, 35, 455, 60],
]
TASK_IR = {
    "goals": [
        {"name": "charge", "action": "hold", "targets": ["charger_1"]},
        {"name": "finish", "action": "land", "targets": ["pad_B"]},
    ],
    "sequence": [{"before": "charge", "after": "finish"}],
    "avoid": [{"target": "school_zone_1", "margin_m": "30 ft"}],
}


@pytest.fixture(scope="module")
def world(release_1):
    return load_world(release_1 / "map.json")


def test_compile_and_verify(world):
    task_ir = TaskIR(**TASK_IR)
    mission = compile_mission(task_ir, world, START)
    assert not type_check(task_ir, world)
    assert parse(to_text(mission.stl)) == mission.stl
    assert verify(FLIGHT, world, mission.stl, ltl=mission.ltl, start=START).status == "PASSED"
    assert verify(FLIGHT[:4], world, mission.stl, start=START).status == "FAILED"
    assert "pad b" in str(read_back(task_ir, world)).casefold()
    assert drift_risk(FLIGHT, world, mission.stl) is not None


def test_plan_fly_and_export(world, tmp_path):
    stl = "F[0,36] in(depot_2) & G !over(hospital_zone_1)"
    result, outcome = plan(stl, world, START), fly(stl, world, START)
    assert (result.status, outcome.status) == ("FOUND", "FLOWN")
    assert least_time_s(parse(stl), world, START) <= result.cost_s <= 36
    assert outcome.flyable == is_flyable(outcome.trajectory, world.map.rules)

    stl = compile_mission(TaskIR(**TASK_IR), world, START).stl
    assert export_flight(fly(stl, world, START).trajectory, stl, world, START, tmp_path / "mission.plan").lines()
    assert verify(read_flight(tmp_path / "mission.plan", world).trajectory, world, stl).status == "PASSED"


def test_an_impossible_mission_is_explained(world):
    instruction = "Keep off the school. Reach pad A within 20 seconds."
    task_ir = TaskIR(
        avoid=[{"target": "school_zone_2", "span": [0, 19]}],
        goals=[{"name": "a", "action": "reach", "targets": ["pad_A"], "span": [21, 32]}],
        time_windows=[{"goal": "a", "latest_s": 20, "span": [33, 50]}],
    )
    assert certify(compile_mission(task_ir, world, START).stl, world, START).kind == "deadline"
    conflict = explain_conflict(task_ir, world, START)
    assert "within 20 seconds" in conflict.describe(instruction)
    assert "school" not in conflict.describe(instruction)
    relaxation = conflict.relaxation
    assert relaxation.given == 20 < relaxation.needed == relaxation.task_ir.time_windows[0].latest_s


def test_an_own_method_is_scored(tmp_path):
    task = load_inputs("dev")[0]
    flight = plan("G true", World.of(task.map), task.initial_state).trajectory
    hover = Prediction(instruction_id=task.instruction_id, decision="SAT", trajectory=flight)
    info = SubmissionInfo(subset=[task.instruction_id])
    evaluation = uav_eval.evaluate([hover], split="dev", info=info)
    assert evaluation.metrics.fsr == 1
    assert evaluation.scores[0].failure
    evaluation.write(tmp_path)
    assert (tmp_path / "result.json").is_file()
    gold = [row for row in uav_eval.gold_predictions("dev") if row.instruction_id == task.instruction_id]
    assert uav_eval.evaluate(gold, split="dev", info=info).metrics.task_success == 1


def test_the_commands(cli, release_1, tmp_path):
    flight, on_map = release_1 / "prediction.json", ("--map", release_1 / "map.json", "--json")
    passed = cli("verify", flight, "--task-ir", release_1 / "task_ir.json", *on_map)
    assert (passed.code, json.loads(passed.out)["status"]) == (0, "PASSED")
    failed = cli("verify", flight, "--stl", "G(altitude <= 30)", *on_map)
    assert (failed.code, json.loads(failed.out)["status"]) == (1, "FAILED")
    assert cli("verify", flight, "--stl", "F in(nowhere)", *on_map).code == 2

    scored = cli("submit", release_1 / "run", "--split", "dev", "--name", "mine", "--out", tmp_path / "mine", "--json")
    assert json.loads(scored.out)["metrics"]["ess"] == 0.75
    assert cli("export", "--split", "dev", "--out", tmp_path / "inputs.jsonl").code == 0
    exported = map(json.loads, (tmp_path / "inputs.jsonl").read_text(encoding="utf-8").splitlines())
    assert json.loads((release_1 / "inputs.jsonl").read_text(encoding="utf-8")) in exported
