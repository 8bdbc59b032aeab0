import json

import pytest

from uav_agents.chat import ScriptedModel
from uav_agents.skills import load_skill

SERVER = ("--model", "m", "--base-url", "http://unused.invalid/v1")
RECKLESS = "next(act) := case distance < 6 : forward; TRUE : stop; esac;"


@pytest.fixture
def model(monkeypatch):
    scripted = ScriptedModel(json.dumps({"plan": RECKLESS, "rule": "F forward", "instructions": "[bold]Go."}))
    monkeypatch.setattr("uav_eval.cli.skills._shared.served_model", lambda *_: scripted)


def test_check(cli):
    assert cli("skills", "check", "--skill", "drive").code == 0
    refused = cli("skills", "check", "--platform", "jackal", "--rule", "G X forward")
    assert refused.code == 1 and "conflicts with stop_for_people" in refused.out


def test_what_repair_prints_is_a_plan_that_verifies(cli, data_dir, tmp_path):
    faulty = data_dir / "skills/stops-for-ever.smv"
    failed = cli("skills", "verify", faulty, "--skill", "drive", "--smv", tmp_path / "whole.smv")
    assert failed.code == 1 and "FAIL  local-rule" in failed.out and "line 9 (halted : stop)" in failed.out
    assert "LTLSPEC" in (tmp_path / "whole.smv").read_text()
    repaired = cli("skills", "repair", faulty, "--skill", "drive", "--python", tmp_path / "drive.py")
    assert repaired.code == 0 and (tmp_path / "drive.py").read_text().startswith("def control(robot):")
    (tmp_path / "mended.smv").write_text(repaired.out)
    assert json.loads(cli("skills", "verify", tmp_path / "mended.smv", "--skill", "drive", "--json").out)["verified"]


def test_a_refusal_writes_no_controller(cli, model, tmp_path):
    refused = cli("skills", "plan", "drive", "Go.", *SERVER, "--no-repair", "--python", tmp_path / "go.py", "--json")
    assert (refused.code, json.loads(refused.out)["outcome"]) == (1, "refused")
    assert not (tmp_path / "go.py").exists()


def test_a_new_skill_is_optimised_and_plans(cli, model, tmp_path):
    new = ("skills", "new", "go", "Go on.", "--platform", "jackal", "--library", tmp_path, *SERVER)
    assert cli(*new).code == 0
    assert load_skill(tmp_path / "go").contract == "[bold]Go."
    assert "exists already" in cli(*new).err
    optimised = cli("skills", "optimise", tmp_path / "go", "--library", tmp_path, "--set", "steps=1", *SERVER)
    assert "step 1: safety 60.0%, completion 33.3%" in optimised.out
    assert cli("skills", "plan", tmp_path / "go", "Go.", *SERVER).out.startswith("-- REPAIRED")


def test_optimising_never_overwrites_an_edited_skill(cli, model, tmp_path):
    optimise = ("skills", "optimise", "drive", "--library", tmp_path, "--set", "steps=0", *SERVER)
    assert [cli(*optimise).code, cli(*optimise).code] == [0, 0]
    path = tmp_path / "drive/SKILL.md"
    path.write_text(edited := path.read_text() + "Mind the stairs.")
    assert "another version of drive" in cli(*optimise).err
    assert path.read_text() == edited


def test_prompts_are_written_and_answers_scored(cli, tmp_path, jackal):
    assert cli("skills", "prompts", "--out", tmp_path, "--platform", "jackal", "--split", "train").code == 0
    prompts = (tmp_path / "jackal.txt").read_text()
    assert "===== jackal-train-04\nTask: Turn left" in prompts and jackal.spec.tasks.train[0].example not in prompts
    plans = (jackal.spec.tasks.train[0].example, RECKLESS, "junk")
    lines = [json.dumps({"key": f"jackal-train-0{number}", "plan": plan}) for number, plan in enumerate(plans, start=1)]

    def scored(*lines):
        (tmp_path / "answers.jsonl").write_text("\n".join(lines))
        return cli("skills", "score", tmp_path / "answers.jsonl", "--platform", "jackal", "--split", "train")

    good, reckless, junk, missing, summary = scored(*lines).out.splitlines()
    assert good.endswith("passes") and "breaks stop_for_people" in reckless
    assert "Not a valid plan" in junk and "No answer" in missing and summary.startswith("1 of 4 pass (25.0%")
    assert "answered twice" in scored(*lines, lines[0]).err
    assert "no train task of jackal" in scored(lines[0].replace("-01", "-09")).err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("check",), "give --skill or --platform"),
        (("check", "--platform", "husky"), "unknown platform husky"),
        (("check", "--skill", "driv"), "unknown skill driv: give one of aerial-nav, depot-drive, drive"),
        (("check", "--skill", "d" * 300), "unknown skill"),
        (("check", "--skill", "drive", "--platform", "px4"), "it is for jackal"),
        (("check", "--skill", "drive", "--rule", ""), "formula"),
        (("verify", "missing.smv", "--skill", "drive"), "missing.smv: No such file"),
        (("experiment", "--out", "unused", "--set", "step=1", *SERVER), "--set: step"),
        (("new", "../up", "Go.", "--platform", "px4", "--library", "unused", *SERVER), "the skill's name"),
    ],
)
def test_bad_input_is_one_line(cli, model, arguments, cause):
    finished = cli("skills", *arguments)
    assert (finished.code, finished.out, finished.err.count("\n")) == (2, "", 1)
    assert cause in finished.err


def test_without_spot_there_is_no_verdict(cli, data_dir, monkeypatch, px4):
    from uav_agents.skills import parse_plan, verify_plan
    from uav_schemas.errors import MissingExtraError

    monkeypatch.setattr("uav_nl2stl.logic.spot_bridge.spot_available", lambda: False)
    finished = cli("skills", "verify", data_dir / "skills/overshoots.smv", "--platform", "px4", "--json")
    assert (finished.code, finished.out) == (2, "") and "[spot]" in finished.err
    with pytest.raises(MissingExtraError):
        verify_plan(parse_plan("next(act) := hover;", px4))
