import gzip
import json
import shutil

import pytest

from uav_leaderboard.boards import arrange
from uav_leaderboard.entries import load_entry
from uav_leaderboard.measures import MEASURES
from uav_leaderboard.tables.model import Blank
from uav_leaderboard.tables.paper import main_table
from uav_schemas import InputError


def boards_of(*folders):
    return arrange(map(load_entry, folders))


@pytest.mark.parametrize("run", ["vera", "ltlcodegen", "hostile"])
def test_every_figure_is_the_evaluators(study, run):
    entry = load_entry(study.root / run)
    for key in (key for key, measure in MEASURES.items() if not measure.derive):
        stated = getattr(entry.result.metrics, key)
        assert (
            entry.measure(key) is Blank.NOT_APPLICABLE
            if stated is None
            else entry.measure(key).value == pytest.approx(stated)
        )


def test_ties_share_a_rank_a_refusal_beats_a_guess_and_controls_stand_apart(study):
    (board,) = boards_of(*study.root.iterdir())
    rows = [(row.rank, row.label[:14], row.group) for row in main_table(board).rows]
    assert rows == [
        (1, "VERA-UAV, LLM-", ""),
        (1, "VERA-UAV", ""),
        (3, study.hostile[:14], ""),
        (4, "LTLCodeGen-sty", ""),
        (None, "Gold answers", "Controls"),
        (None, "Hover", "Controls"),
    ]


def test_splits_subsets_and_versions_never_share_a_board(study, tmp_path):
    folders = [
        study.root / "vera",
        study.score(tmp_path / "test", "vera", "right", split="test"),
        study.score(tmp_path / "stress", "vera", "right", split="stress"),
        study.score(tmp_path / "part", "vera", "right", maps=[0, 1]),
        study.score(tmp_path / "same-part", "direct", "reckless", maps=[0, 1]),
        study.score(tmp_path / "other-part", "react", "reckless", maps=[2, 3]),
        shutil.copytree(study.root / "gold", tmp_path / "other-data"),
    ]
    result = json.loads((folders[-1] / "result.json").read_text())
    (folders[-1] / "result.json").write_text(json.dumps(result | {"dataset_hash": "f" * 64}))
    boards = boards_of(*folders)
    assert [[entry.result.method for entry in board.entries] for board in boards] == [
        *(["vera"], ["vera"], ["vera"], ["gold"]),
        *(["direct", "vera", "vera"], ["react", "vera"]),
    ]
    assert len({board.slug for board in boards}) == 6
    assert [(row.rank, row.detail) for row in main_table(boards[4]).rows][:2] == [(None, "partial")] * 2
    react, vera = boards[5].entries
    assert vera.detail == "small-model, fine-tuned, cut from 50 tasks"
    assert [score.instruction_id for score in vera.scores] == [score.instruction_id for score in react.scores]
    assert vera.measure("ess").n == 6


def test_each_data_version_and_track_has_its_board_and_the_newest_leads(study, tmp_path):
    later = shutil.copytree(study.root / "gold", tmp_path / "later")
    result = json.loads((later / "result.json").read_text())
    (later / "result.json").write_text(json.dumps(result | {"dataset_version": "2.0.0", "dataset_hash": "f" * 64}))
    translated = study.score(tmp_path / "formulas", "t3", "right", track="translation")
    boards = boards_of(study.root / "gold", translated, later)
    assert [board.slug for board in boards] == ["dev-2-0-0", "dev", "dev-translation"]
    keys = [{column.key for column in main_table(board).columns} for board in boards[1:]]
    assert [("flyable" in each, "semantic_match" in each) for each in keys] == [(True, False), (False, True)]


def test_a_row_is_its_latest_attempt_and_names_and_twins_are_told_apart(study, tmp_path):
    folders = [
        study.score(tmp_path / "1", "t3", "reckless", split="test", model="qwen3:8b"),
        study.score(tmp_path / "2", "t3", "right", split="test", model="qwen3:8b"),
        study.score(tmp_path / "3", "template", "refusing", split="test", name="Mine"),
    ]
    (board,) = boards_of(*folders, folders[0])
    rows = main_table(board).rows
    assert [(row.label, row.detail) for row in rows if not row.not_run] == [
        ("T3-style", "qwen3:8b, attempt 2"),
        ("Mine", "NL2LTL-style templates"),
    ]
    missing = {row.label for row in rows if row.not_run}
    assert {"Direct LLM", "Any method with Qwen3-14B"} <= missing
    assert not {"T3-style", "Any method with Qwen3-8B"} & missing

    (twins,) = boards_of(*(study.score(tmp_path / style, "t3", style) for style in ("right", "reckless")))
    assert len({entry.title for entry in twins.entries}) == len(set(twins.names.values())) == 2


def test_a_result_that_its_scores_do_not_bear_out_is_refused(study, tmp_path):
    folder = shutil.copytree(study.root / "ltlcodegen", tmp_path / "edited")
    result = json.loads((folder / "result.json").read_text())
    result["metrics"]["fsr"] = 0
    (folder / "result.json").write_text(json.dumps(result))
    with pytest.raises(InputError, match="disagree on fsr"):
        load_entry(folder)
    (folder / "scores.jsonl.gz").write_bytes(gzip.compress(b""))
    with pytest.raises(InputError, match="disagree on the number of tasks"):
        load_entry(folder)
