import csv
import json
import shutil

import pytest

from uav_leaderboard import build_leaderboard


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_table_and_figure_is_written(built):
    tables = ["main", "criteria", "ablation", "generalisation", "task_types", "repair", "comparisons"]
    figures = ["pipeline", "failures", "ess_fsr", "case_syntax", "case_safety", "case_unsat"]
    assert {path.name for path in (built / "tables" / "dev").iterdir()} == {
        f"{name}.{ending}" for name in tables for ending in ("md", "csv", "tex")
    }
    assert {path.name for path in (built / "figures" / "dev").iterdir()} == {
        f"{name}.{ending}" for name in figures for ending in ("pdf", "png")
    }
    assert (built / "table.tex").read_text() == (built / "tables" / "dev" / "main.tex").read_text()


def test_the_same_results_give_the_same_bytes_in_any_order_from_any_place(study, built, tmp_path):
    moved = shutil.copytree(study.root, tmp_path / "moved")
    build_leaderboard(sorted(moved.iterdir(), reverse=True), tmp_path / "out", data=study.data)
    assert files_of(tmp_path / "out") == files_of(built)


def test_a_new_build_leaves_nothing_stale_and_says_what_is_missing(study, built, tmp_path, cli):
    out = shutil.copytree(built, tmp_path / "out")
    (out / "CNAME").write_text("mine")
    assert cli("leaderboard", study.root / "ltlcodegen" / "result.json", "--out", out).code == 0
    assert not [*out.rglob("case_*"), *out.rglob("ablation.*"), *out.rglob("run-*"), *out.glob("missions.html")]
    assert (out / "CNAME").read_text() == "mine"
    assert "scored on other data" in (out / "index.html").read_text()


def test_with_no_arguments_the_published_predictions_are_scored_again(study, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "no published results" in cli("leaderboard", "--out", "out").err
    folder = study.score(tmp_path / "results" / "test" / "mine", "t3", "reckless", split="test", model="m")
    (folder / "scores.jsonl.gz").unlink()
    result = json.loads((folder / "result.json").read_text())
    (folder / "result.json").write_text(json.dumps(result | {"attempt": 3, "metrics": {"tasks": 50, "fsr": 0}}))
    assert cli("leaderboard", "--out", "out", "--data", study.data).code == 0
    row = next(csv.DictReader((tmp_path / "out" / "table.csv").read_text().splitlines()))
    assert (row["method"], row["detail"], row["fsr"]) == ("T3-style", "m, attempt 3", "0.8")
    assert (tmp_path / "out" / "index.html").read_text().count("that case study is left out") == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent"], "no such file or folder"),
        (["empty"], "score predictions first"),
        (["run/predictions.jsonl.gz"], "score predictions first"),
        (["lone"], "scores.jsonl.gz"),
        (["run", "--reference", "nobody"], "choose from gold"),
        (["run", "--data", "empty"], "no dataset.json"),
    ],
)
def test_bad_input_is_named_in_one_line_and_writes_nothing(study, tmp_path, cli, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    shutil.copytree(study.root / "gold", "run")
    shutil.copytree(study.root / "gold", "lone", ignore=shutil.ignore_patterns("*.gz"))
    finished = cli("leaderboard", *arguments, "--out", "out")
    assert (finished.code, finished.err.strip().count("\n")) == (2, 0)
    assert cause in finished.err
    assert not (tmp_path / "out").exists()
