import json
import os
import signal
import subprocess
import sys
import time

import pytest
from filelock import FileLock

from uav_agents.runner import RunSettings
from uav_eval import evaluate, export_inputs
from uav_eval.workflows.run import prepare_run
from uav_nl2stl.dataset import load_dataset

AGENTS = """
import os, pathlib, time
import numpy

class Steady:
    card = {"training_regime": "none", "revision": os.environ.get("REVISION", "1")}

    def solve(self, task):
        with open("calls", "a") as calls:
            print(task.instruction_id, file=calls)
        while task.instruction_id == "dev-3" and pathlib.Path("gate").exists():
            time.sleep(0.01)
        hover = numpy.array([[0, *task.initial_state.position]])
        return {"instruction_id": task.instruction_id, "decision": "sat", "trajectory": hover}

class Faulty:
    def solve(self, task):
        match task.instruction_id:
            case "dev-0": return 1 / 0
            case "dev-1": os._exit(9)
            case "dev-2": time.sleep(600)
            case "dev-3": return None
            case "dev-4": return {"instruction_id": "dev-0", "decision": "UNSAT"}
        return {"instruction_id": task.instruction_id, "decision": "UNSAT"}

class Unbuildable:
    def __init__(self):
        raise RuntimeError("no weights")
"""


@pytest.fixture
def run(cli, small_data, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(AGENTS)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda agent, *more, out="out": cli(
        "run", agent, "--split", "dev", "--data", small_data, "--out", out, *more
    )


def rows(folder):
    return [json.loads(line) for line in (folder / "predictions.jsonl").read_text().splitlines()]


def without_times(folder):
    return [row | {"usage": None} for row in rows(folder)]


def test_one_tasks_fault_is_that_tasks_answer(run, tmp_path):
    finished = run("mine:Faulty", "--budget", "task_timeout_s=2", "--workers", 2)
    assert finished.code == 0
    answers = rows(tmp_path / "out")
    assert [row["decision"] for row in answers] == ["ERROR", "ERROR", "TIMEOUT", "ERROR", "ERROR", "UNSAT"]
    assert "ZeroDivisionError" in answers[0]["message"] and "ZeroDivisionError" in finished.out
    assert "exit status 9" in answers[1]["message"]
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert record["budget_overrides"] == {"task_timeout_s": 2}
    assert [session["workers"] for session in record["sessions"]] == [2]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_and_resumed_run_equals_an_unbroken_one(run, small_data, tmp_path, stop):
    (tmp_path / "gate").touch()
    command = ["run", "mine:Steady", "--split", "dev", "--data", small_data, "--out", "out"]
    restore_ctrl_c = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen([sys.executable, "-m", "uav_eval", *command], preexec_fn=restore_ctrl_c) as process:
        while process.poll() is None and not (
            (tmp_path / "calls").exists() and "dev-3" in (tmp_path / "calls").read_text()
        ):
            time.sleep(0.02)
        os.kill(process.pid, stop)
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert len(rows(tmp_path / "out")) == 3
    with (tmp_path / "out/predictions.jsonl").open("a") as journal:
        journal.write('{"instruction_id": "dev-3", "deci')
    (tmp_path / "gate").unlink()

    assert "3 were already done" in run("mine:Steady").out
    assert (tmp_path / "calls").read_text().split() == [f"dev-{number}" for number in (0, 1, 2, 3, 3, 4, 5)]
    run("mine:Steady", out="unbroken")
    assert without_times(tmp_path / "out") == without_times(tmp_path / "unbroken")


def test_other_settings_are_refused_and_nothing_is_lost(run, tmp_path, monkeypatch):
    run("mine:Steady")
    journal = tmp_path / "out/predictions.jsonl"
    before = "".join(journal.read_text().splitlines(keepends=True)[:2])
    journal.write_text(before)
    monkeypatch.setenv("REVISION", "2")
    for arguments, cause in [
        (["mine:Faulty"], "agent was mine:Steady"),
        (["mine:Steady", "--seed", 1], "seed was 0 and is now 1"),
        (["mine:Steady", "--budget", "steps=2"], "budget.steps"),
        (["mine:Steady", "--limit", 2], "limit"),
        (["mine:Steady"], "revision was 1 and is now 2"),
    ]:
        finished = run(*arguments)
        assert (finished.code, cause in finished.err, journal.read_text()) == (2, True, before)


def test_shards_are_partial_and_merge_into_the_whole(run, small_data, tmp_path):
    for part in (1, 2):
        assert "partial" in run("mine:Steady", "--shard", f"{part}/2", out=f"part{part}").out
    assert evaluate(tmp_path / "part2", "dev", data=small_data).result.subset == ("dev-1", "dev-3", "dev-5")
    assert run("mine:Steady", "--seed", 1, "--merge", "part1").code == 2
    assert "6 were already done" in run("mine:Steady", "--merge", "part1", "--merge", "part2").out
    result = evaluate(tmp_path / "out", "dev", data=small_data).result
    assert (result.subset, result.method, result.training_regime) == (None, "mine:Steady", "none")


def test_a_limit_gives_each_label_its_share(small_data, tmp_path):
    labels = {task.instruction_id: task.satisfiability_label for task in load_dataset("dev", small_data)}
    run = prepare_run(RunSettings(agent="hover"), tmp_path, split="dev", data=small_data, limit=3)
    assert [labels[task.instruction_id] == "SAT" for task in run.tasks] == [True, True, False]
    assert run.selection.partial
    assert not prepare_run(
        RunSettings(agent="hover"), tmp_path, split="dev", data=small_data, limit=6
    ).selection.partial


def test_a_file_of_inputs_as_windows_saves_it(small_data, tmp_path):
    path = tmp_path / "inputs.jsonl"
    export_inputs("dev", path, small_data)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    from_file, from_split = (
        prepare_run(RunSettings(agent="hover"), tmp_path, data=small_data, **source)
        for source in ({"inputs": path}, {"split": "dev"})
    )
    assert from_file.tasks == from_split.tasks


def test_a_server_that_dies_stops_the_run_and_is_not_scored(run, stand_in, tmp_path):
    refusal = '{"decision": "REFUSE"}'
    arguments = ("direct", "--model", "tiny", "--base-url", stand_in.url, "--budget", "examples=0")
    stand_in.script = [refusal, refusal, 503]
    stopped = run(*arguments)
    assert (stopped.code, "503" in stopped.err, len(rows(tmp_path / "out"))) == (2, True, 2)
    stand_in.script = [refusal]
    assert run(*arguments).code == 0
    assert [(row["decision"], row["usage"]["tokens"]) for row in rows(tmp_path / "out")] == [("UNSAT", 5007)] * 6
    card = json.loads((tmp_path / "out/run.json").read_text())["card"]
    assert (card["model"], card["training_regime"]) == ("tiny", "zero-shot")
    assert set(card["prompt_hashes"]) == {"briefing.jinja", "direct.jinja"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nobody"], "unknown agent"),
        (["mine:Nobody"], "cannot import"),
        (["mine:Unbuildable"], "no weights"),
        (["direct"], "--base-url"),
        (["direct", "--model", "tiny"], "no default server"),
        (["hover", "--budget", "step=3"], "budget.step"),
        (["hover", "--budget", "temperature=nan"], "budget.temperature"),
        (["hover", "--shard", "0/2"], "shard 0/2"),
        (["hover", "--shard", "half"], "I/N"),
        (["hover", "--limit", 0], "limit"),
        (["hover", "--workers", 0], "workers"),
        (["hover", "--inputs", "inputs.jsonl"], "either"),
        (["hover", "--out", "mine.py"], "cannot write"),
    ],
)
def test_bad_input_is_one_line(run, arguments, cause):
    finished = run(*arguments)
    assert (finished.code, finished.err.count("\n")) == (2, 1)
    assert cause in finished.err


def test_a_folder_in_use_or_with_other_predictions_is_left_alone(run, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/predictions.jsonl").write_text("mine")
    assert "no run.json" in run("hover").err
    assert (tmp_path / "out/predictions.jsonl").read_text() == "mine"
    with FileLock(tmp_path / "out/.lock"):
        assert "another run" in run("hover").err
