import codecs
import csv
import json
import shutil

import pytest
from rich.cells import cell_len

from uav_leaderboard import build_leaderboard


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_table_and_figure_is_written(built):
    tables = ["main", "criteria", "ablation", "generalisation", "task_types", "repair", "comparisons"]
    tables += ["narrow", "refusals", "difficulty"]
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
    assert not [*out.rglob("case_*"), *out.rglob("ablation.*"), *out.rglob("page-*"), *out.glob("missions.html")]
    assert (out / "CNAME").read_text() == "mine"
    assert "scored on other data" in (out / "index.html").read_text()


def test_the_narrow_table_fits_a_terminal_and_a_csv_says_that_it_is_utf_8(built):
    lines = (built / "table.txt").read_text("utf-8").splitlines()
    assert max(map(cell_len, lines)) <= 80
    assert any(line.split()[-3:] == ["−60.0", "33.3", "80.0"] and "LTLCodeGen" in line for line in lines)
    assert (built / "table.csv").read_bytes().startswith(codecs.BOM_UTF8)


def test_published_rows_stand_beside_a_new_method_on_its_own_tasks(study, tmp_path, cli, monkeypatch):
    monkeypatch.setattr("uav_leaderboard.build.published_folder", lambda: tmp_path / "shipped")
    study.score(tmp_path / "shipped" / "dev" / "vera", "vera", "right")
    study.score(tmp_path / "shipped" / "test" / "t3", "t3", "right", split="test")
    mine = study.score(tmp_path / "mine", "mine", "reckless", maps=[0, 1])

    def rows(*flags):
        assert cli("leaderboard", mine, "--out", tmp_path / "out", *flags).err == ""
        table = csv.DictReader((tmp_path / "out" / "table.csv").read_text("utf-8-sig").splitlines())
        return [(row["method"], row["detail"], row["ess_n"]) for row in table]

    assert rows() == [("mine", "partial", "6"), ("VERA-UAV", "cut from 50 tasks, published", "6")]
    assert rows("--no-published") == [("mine", "partial", "6")]


def test_with_no_arguments_the_published_predictions_can_be_scored_again(study, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = study.score(tmp_path / "results" / "test" / "mine", "t3", "reckless", split="test", model="m")
    result = json.loads((folder / "result.json").read_text())
    (folder / "result.json").write_text(json.dumps(result | {"attempt": 3, "metrics": {"tasks": 50, "fsr": 0}}))
    assert "disagree on" in cli("leaderboard", "--out", "out", "--data", study.data).err
    assert cli("leaderboard", "--out", "out", "--data", study.data, "--score-again").code == 0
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
        (["run", "--score-again"], "for the published runs"),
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
