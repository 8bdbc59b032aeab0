import json
import re

import pytest

from benchmarks.baseline_replay import main
from benchmarks.replayed_dialogue import AnswersOnFile
from uav_agents.chat import Message


@pytest.fixture
def replay(small_data, tmp_path):
    """Answers the one prompt that is waiting, and returns the prompts that follow."""

    def run(method, reply=None, *flags):
        prompts = tmp_path / method / "prompts.txt"
        if reply is not None:
            (key,) = re.findall(r"===== key (\S+)", prompts.read_text())
            with (tmp_path / method / "answers-1.jsonl").open("a") as stream:
                print(json.dumps({"key": key, "reply": reply}), file=stream)
        main([str(tmp_path), method, "--data", str(small_data), "--limit", "1", *flags])
        return prompts.read_text() if prompts.exists() else None

    return run


def test_answers_on_file_are_replayed_turn_by_turn(replay, capsys, tmp_path):
    assert "===== key dev-2/1" in replay("react")
    assert "Failed: " in replay("react", [{"action": "go_to", "place": "pad_Z"}, {"action": "finish"}])
    steps = [{"action": "max_altitude", "value": 70}, {"action": "land", "place": "pad_B"}, {"action": "finish"}]
    assert replay("react", steps) is None
    assert "success" not in capsys.readouterr().out
    replay("react", None, "--score", str(tmp_path / "scored"))
    assert capsys.readouterr().out == "react: 1 success\n"
    result = json.loads((tmp_path / "scored" / "react--replayed" / "result.json").read_text())
    assert result["subset"] == ["dev-2"] and result["metrics"]["runtime_s"] is None


def test_whole_skills_answer_the_menus_that_offer_them(replay, capsys, tmp_path):
    replay("saycan")
    assert "Done so far: max_altitude 70" in replay("saycan", ["max_altitude 70", "land pad_Z", "finish"])
    assert replay("saycan", ["land pad_B", "finish"]) is None
    replay("saycan", None, "--score", str(tmp_path / "scored"))
    assert capsys.readouterr().out.endswith("saycan: 1 success\n")


@pytest.mark.parametrize(("skill", "letter"), [("go_to 187.5,489.5", "B"), ("go_to 180,489", "C")])
def test_a_position_answers_the_choice_that_rounds_it(tmp_path, skill, letter):
    (tmp_path / "answers.jsonl").write_text(json.dumps({"key": "/1", "reply": [skill]}))
    menu = "The next skill begins:\nA: go_to 304,218\nB: go_to 188,489\nC: none of these\nLetter?"
    assert AnswersOnFile(tmp_path).chat([Message("user", menu)]).text == letter


@pytest.mark.parametrize("conflict", ['"land on A"', '"land on A"; the no-fly zones'])
def test_a_conflict_gets_its_reply_however_far_it_was_cut_down(tmp_path, conflict):
    replies = {"/1": "first", "/2-impossible": "second"}
    (tmp_path / "answers.jsonl").write_text("\n".join(json.dumps({"key": k, "reply": r}) for k, r in replies.items()))
    model = AnswersOnFile(tmp_path)
    model.chat([Message("user", "Mission")])
    assert model.chat([Message("user", f"That failed: Impossible together: {conflict}")]).text == "second"


def test_an_unfinished_method_is_not_scored(replay, capsys, tmp_path):
    with pytest.raises(SystemExit):
        replay("react", None, "--score", str(tmp_path / "scored"))
    assert "0 of 1" in capsys.readouterr().err
