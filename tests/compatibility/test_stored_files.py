"""What release 1 stored opens whole, and keeps its meaning."""

import json
import shutil

import pytest

import uav_eval
from uav_agents.runner import RunRecord, RunSettings
from uav_agents.skills import load_skill, platform_of, save_skill
from uav_eval.workflows.run import finish_run, prepare_run
from uav_leaderboard.entries import load_entry
from uav_nl2stl import compile_mission, load_world, parse, verify
from uav_schemas import AgentInput, Diagnostic, InitialState, Prediction, SubmissionInfo, TaskIR, WorldMap
from uav_schemas.files import read_record, read_text
from uav_schemas.result import Result, TaskScore

RECORDS = {
    "map.json": WorldMap,
    "imported.map.json": WorldMap,
    "task_ir.json": TaskIR,
    "inputs.jsonl": AgentInput,
    "prediction.json": Prediction,
    "diagnostic.json": Diagnostic,
    "run/predictions.jsonl": Prediction,
    "run/run.json": RunRecord,
    "run/submission.json": SubmissionInfo,
    "result/result.json": Result,
    "result/scores.jsonl.gz": TaskScore,
    "result/predictions.jsonl.gz": Prediction,
}
VERDICTS = {"instruction_id", "decision", "success", "ess", "false_safe", "safety_violation", "failure"}


def holds(whole, part):
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_loses_nothing_when_it_is_read_and_written(release_1, name):
    text = read_text(release_1 / name)
    for row in text.splitlines() if ".jsonl" in name else [text]:
        assert holds(json.loads(RECORDS[name].model_validate_json(row).model_dump_json()), json.loads(row))


def test_a_task_ir_is_written_as_it_was(release_1):
    path = release_1 / "task_ir.json"
    assert read_record(TaskIR, path).model_dump(mode="json") == json.loads(read_text(path))


def test_a_stored_flight_passes_its_task_ir_and_its_formulas(release_1):
    world, start = load_world(release_1 / "map.json"), InitialState(x=40, y=40, z=60)
    prediction = read_record(Prediction, release_1 / "prediction.json")
    mission = compile_mission(read_record(TaskIR, release_1 / "task_ir.json"), world, start)
    for stl, ltl in ((mission.stl, mission.ltl), (parse(prediction.stl), parse(prediction.ltl))):
        assert verify(prediction.trajectory, world, stl, ltl=ltl, start=start).status == "PASSED"
        assert verify(prediction.trajectory[:2], world, stl, ltl=ltl, start=start).status == "FAILED"


def test_a_skill_opens_and_is_saved_as_it_was(release_1, tmp_path):
    skill = load_skill(release_1 / "skills/drive")
    assert platform_of(skill).name == "jackal"
    assert load_skill(save_skill(skill, tmp_path)) == skill


def test_a_run_resumes(release_1, tmp_path):
    folder = shutil.copytree(release_1 / "run", tmp_path / "run")
    summary = finish_run(prepare_run(RunSettings(agent="template"), folder, split="dev", limit=6), show_progress=False)
    assert summary.resumed == len(summary.predictions) == 6


def test_a_submission_scores_as_it_did(release_1):
    stored, again = load_entry(release_1 / "result"), uav_eval.evaluate(release_1 / "run", split="dev")
    assert [score.model_dump(include=VERDICTS) for score in again.scores] == [
        score.model_dump(include=VERDICTS) for score in stored.scores
    ]
    assert again.result.dataset_hash == stored.result.dataset_hash
    for metric in ("ess", "fsr", "task_success", "net_success"):
        assert getattr(again.metrics, metric) == getattr(stored.result.metrics, metric)
