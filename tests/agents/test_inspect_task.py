"""Inspect's own command, against a stand-in server on loopback."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from uav_schemas import InputError

inspect_ai = pytest.importorskip("inspect_ai")

from uav_eval.workflows.inspect_task import missions  # noqa: E402

AROUND = [[10, 150, 60, 0], [10, 240, 60, 0], [35, 455, 60, 0]]
TASK_IR = {"goals": [{"name": "a", "action": "reach", "targets": ["pad_B"]}], "avoid": [{"target": "school_zone_1"}]}


def figures(log):
    return {score.name: score.metrics["mean"].value for score in log.results.scores}


def test_the_command_finds_the_task_by_its_entry_point_and_scores_flights(stand_in, small_data, tmp_path):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    [(name, module)] = project["entry-points"]["inspect_ai"].items()
    # As an install would declare it, so that the test does not depend on how old the environment's install is.
    (declared := tmp_path / "declared-1.dist-info").mkdir()
    (declared / "METADATA").write_text("Name: declared\nVersion: 1\n")
    (declared / "entry_points.txt").write_text(f"[inspect_ai]\n{name} = {module}\n")
    stand_in.script = [json.dumps({"decision": "FLY", "waypoints": AROUND})]
    settings = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path]), "MOCK_API_KEY": "none"}
    settings |= {"MOCK_BASE_URL": stand_in.url, "XDG_DATA_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "inspect_ai", "eval", "uav_eval/missions", "--model", "openai-api/mock/tiny"]
    command += ["-T", f"data={small_data}", "--log-dir", "logs", "--display", "none", "--max-retries", "0"]
    subprocess.run(command, env=os.environ | settings, cwd=tmp_path, check=True)
    log = inspect_ai.log.read_eval_log(str(next((tmp_path / "logs").glob("*.eval"))))
    # That flight does the first and the third of the six missions.
    assert figures(log) == pytest.approx({"task_success": 2 / 6, "net_success": -2 / 6, "falsely_safe": 4 / 6})
    assert len(stand_in.requests) == 6 and stand_in.requests[0]["messages"][0]["content"].startswith("You plan drone")
    assert "charger_1" in log.samples[1].scores["verifier"].explanation


def test_the_translation_track_flies_the_models_task_ir(stand_in, small_data, tmp_path, monkeypatch):
    stand_in.script = [f"Here it is:\n{json.dumps(TASK_IR)}"]
    for name, value in {"MOCK_API_KEY": "none", "MOCK_BASE_URL": stand_in.url, "XDG_DATA_HOME": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    task = missions(track="translation", data=str(small_data))
    options = {"sample_id": ["dev-0", "dev-4"], "log_dir": str(tmp_path), "display": "none", "max_retries": 0}
    [log] = inspect_ai.eval(task, model="openai-api/mock/tiny", **options)
    assert [sample.scores["verifier"].value["net_success"] for sample in log.samples] == [1, -1]
    assert "TaskIR" in stand_in.requests[0]["messages"][0]["content"]


def test_an_unknown_track_is_named():
    with pytest.raises(InputError, match="flight, translation"):
        missions(track="formulas")
