import json
import shutil
import socket
import sys
from pathlib import Path

import pytest
import yaml

from uav_agents import BUILT_IN
from uav_eval.workflows.experiment_plan import ServedModel, read_experiment
from uav_eval.workflows.experiment_server import serving
from uav_eval.workflows.published import find_published, score_again
from uav_schemas import InputError

SHIPPED = Path(__file__).parents[3] / "experiments"


def test_a_matrix_runs_to_the_leaderboard_resumes_and_is_locked(cli, small_data, stand_in, tmp_path):
    file, out = tmp_path / "small.toml", tmp_path / "out"
    file.write_text(f"""
        splits = ["test"]
        limit = 4
        methods = ["refuse"]
        chat_methods = ["direct"]
        budget = {{ examples = 0, steps = 9 }}
        [[models]]
        name = "tiny"
        base_url = "{stand_in.url}"
        budget = {{ steps = 30, llm_timeout_s = 99 }}
    """)
    command = ("experiment", file, "--out", out, "--data", small_data)
    stand_in.script = ['{"decision": "ASK"}']
    assert cli(*command).code == 0
    assert "tiny" in (out / "leaderboard/index.html").read_text()
    assert sorted(path.name for path in (out / "results/test").iterdir()) == ["direct--tiny", "refuse"]
    record = json.loads((out / "results/test/direct--tiny/run.json").read_text())
    assert record["budget_overrides"] == {"examples": 0, "llm_timeout_s": 99}

    shutil.rmtree(out / "cache")
    stand_in.script = ['{"decision": "REFUSE"}']
    shutil.rmtree(out / "runs/test/direct--tiny")
    refused = cli(*command)
    assert (refused.code, "locked" in refused.err, "4 were already done" in refused.out) == (2, True, True)
    assert cli(*command, "--new-attempt", "--only", "tiny").code == 0
    assert len(stand_in.requests) == 8
    assert json.loads((out / "results/test/direct--tiny/result.json").read_text())["attempt"] == 2

    # What an experiment writes is what gets published: scored again, it keeps its method, model, subset and attempt.
    run = find_published(out / "results")[0]
    again = score_again(run, tmp_path / "again", small_data)
    stored = json.loads((run.folder / "result.json").read_text())
    assert (stored["model"], len(stored["subset"])) == ("tiny", 4)
    assert json.loads((again / "result.json").read_text()) == stored


def test_a_server_is_started_and_stopped(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "v1").mkdir()
    (tmp_path / "v1/models").write_text('{"data": [{"id": "tiny"}]}')
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = spare.getsockname()
    program = f"""
from http.server import *
SimpleHTTPRequestHandler.extensions_map[""] = "application/json"
HTTPServer({address}, SimpleHTTPRequestHandler).serve_forever()"""
    model = ServedModel(
        name="tiny", base_url=f"http://127.0.0.1:{address[1]}/v1", serve=(sys.executable, "-c", program)
    )
    with serving(model, tmp_path, tmp_path / "log"):
        socket.create_connection(address).close()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(address)
    crashing = model.model_copy(update={"serve": (sys.executable, "-c", "exit('out of memory')")})
    with pytest.raises(InputError, match="did not come up"), serving(crashing, tmp_path, tmp_path / "log"):
        pass
    assert "out of memory" in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("splits = [", "not valid TOML"),
        ('splits = ["dev"]', "no methods"),
        ('splits = ["dev"]\nmethod = ["hover"]', "method"),
        ('splits = ["dev"]\nmethods = ["hoover"]', "unknown method 'hoover'"),
        ('splits = ["dev"]\nchat_methods = ["react"]', "[[models]]"),
        ('splits = ["deb"]\nmethods = ["hover"]', "no split named"),
    ],
)
def test_a_bad_file_is_refused_before_any_run(cli, small_data, tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    finished = cli("experiment", tmp_path / "bad.toml", "--out", tmp_path / "out", "--data", small_data)
    assert (finished.code, cause in finished.err, (tmp_path / "out").exists()) == (2, True, False)


def test_the_papers_matrix_is_whole_and_keeps_the_registered_budget():
    paper = read_experiment(SHIPPED / "paper.toml")
    assert {*paper.methods, *paper.chat_methods} == set(BUILT_IN)
    for model in paper.models:
        server = yaml.safe_load((SHIPPED / model.serve[-1]).read_text())
        assert (server["model"], server["revision"]) == (model.name, model.revision)
        assert model.base_url == f"http://{server['host']}:{server['port']}/v1"
        assert server["tensor-parallel-size"] * server["data-parallel-size"] == 4
        assert not any(settings.budget.overrides() for settings in paper.settings(model))
    on_a_cpu = read_experiment(SHIPPED / "smollm3.toml").chat_methods
    assert set(paper.chat_methods[:9]) <= set(on_a_cpu) < set(paper.chat_methods)  # all but some ablations
    assert set(paper.methods) < set(read_experiment(SHIPPED / "laptop.toml").methods)


def test_only_narrows_by_method_and_by_model():
    narrowed = read_experiment(SHIPPED / "paper.toml").narrowed(["t3", "Qwen/Qwen3-8B"])
    runs = [settings for model in (None, *narrowed.models) for settings in narrowed.settings(model)]
    assert [(run.agent, run.model.name) for run in runs] == [("t3", "Qwen/Qwen3-8B")]
    with pytest.raises(InputError, match="t4"):
        narrowed.narrowed(["t4"])
