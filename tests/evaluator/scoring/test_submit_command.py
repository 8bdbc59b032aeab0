import csv
import json

import pytest

from uav_schemas import AgentInput
from uav_schemas.files import read_json_lines, read_record
from uav_schemas.result import Result, TaskScore


@pytest.fixture
def submit(cli, data):
    return lambda *arguments, split="dev": cli("submit", *arguments, "--split", split, "--data", data)


def test_json_is_the_result_and_the_folder_holds_the_rest(submit, gold, save, tmp_path):
    save([{"method": "mine", "model": "tiny", "training_regime": "none", "dataset_hash": "ab" * 32}], "submission.json")
    finished = submit(save(gold.values()), "--json", "--name", "Mine v2", "--out", tmp_path / "out")
    result = read_record(Result, tmp_path / "out/result.json")
    assert finished.code == 0 and Result.model_validate_json(finished.out) == result
    assert (result.method, result.title, result.model, result.metrics.ess) == ("mine", "Mine v2", "tiny", 1)
    scores = [TaskScore(**row) for _, row in read_json_lines(tmp_path / "out/scores.jsonl.gz")]
    assert [score.map_id for score in scores] == ["riverside"] * 5 and scores[0].diagnostic.passed


def test_the_same_answers_give_the_same_bytes(submit, gold, save, tmp_path):
    submit(save(gold.values()), "--out", tmp_path / "a")
    submit(save(reversed(gold.values())), "--out", tmp_path / "b")
    first, second = ({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()} for name in "ab")
    assert first == second and len(first) == 4
    assert first["predictions.jsonl.gz"][4:8] == bytes(4)  # no clock time in the header


def test_the_table_holds_no_spreadsheet_formula(submit, gold, save, fly, tmp_path):
    gold["reach"]["trajectory"] = fly((40, 455))
    submit(save(gold.values()), "--out", tmp_path / "out")
    with (tmp_path / "out/scores.csv").open(newline="", encoding="utf-8") as stream:
        reach, deliver, *_ = csv.DictReader(stream)
    assert deliver["tags"] == "'=long unseen_map"
    assert (reach["ess"], reach["failure"], float(reach["robustness_m"])) == ("0", "ltl_violation", pytest.approx(-20))


def test_the_report_keeps_names_as_text(submit, gold, save):
    finished = submit(save([gold["reach"]]), "--name", "[/bold]\x1b[2J\udcff")
    assert finished.code == 0 and "[/bold]" in finished.out and "\x1b" not in finished.out
    assert all(words in finished.out for words in ("0.333", "reach_avoid", "unseen_map", "no_answer", "no prediction"))


@pytest.mark.parametrize(
    ("arguments", "split", "message"),
    [([], "test", "--split dev"), ([], "tset", "no split named"), (["--monitor", "x"], "dev", "no monitor named")],
)
def test_bad_input_is_one_line_and_writes_nothing(submit, gold, save, tmp_path, arguments, split, message):
    finished = submit(save(gold.values()), *arguments, "--json", "--out", tmp_path / "out", split=split)
    assert (finished.code, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert message in finished.err and not (tmp_path / "out").exists()


def test_held_out_results_are_locked(submit, save, tmp_path):
    def attempt(decision, folder, *flags, name="mine"):
        path = save([{"instruction_id": "test-late", "decision": decision}])
        finished = submit(path, "--name", name, "--out", tmp_path / folder, "--json", *flags, split="test")
        return json.loads(finished.out)["attempt"] if finished.code == 0 else finished.err

    assert [attempt("SAT", "a"), attempt("SAT", "a"), attempt("SAT", "a", "--new-attempt")] == [1, 1, 1]
    assert "--new-attempt" in attempt("UNSAT", "a") and "--new-attempt" in attempt("UNSAT", "b")
    assert "choose another folder" in attempt("UNSAT", "a", name="other")
    assert attempt("UNSAT", "c", name="other") == 1
    assert attempt("UNSAT", "a", "--new-attempt") == 2
    assert read_record(Result, tmp_path / "a/attempts/1/result.json").metrics.task_success == 0
    assert attempt("ERROR", "b", "--new-attempt") == 3


def test_dev_results_are_not_locked(submit, gold, save, tmp_path):
    for rows in ([gold["late"]], gold.values()):
        assert submit(save(rows), "--out", tmp_path / "out").code == 0
    assert read_record(Result, tmp_path / "out/result.json").attempt == 1


@pytest.mark.parametrize("name", ["inputs.jsonl", "inputs.jsonl.gz"])
def test_export_holds_the_inputs_and_no_gold(cli, data, riverside, tmp_path, name):
    assert cli("export", "--split", "dev", "--data", data, "--out", tmp_path / name).code == 0
    rows = [row for _, row in read_json_lines(tmp_path / name)]
    assert [set(row) for row in rows] == [
        {"instruction_id", "natural_language_instruction", "initial_state", "map"}
    ] * 5
    assert AgentInput(**rows[0]).map == riverside.map
