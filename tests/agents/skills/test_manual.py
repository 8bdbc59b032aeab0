import re
import shlex
from pathlib import Path
from statistics import fmean

from uav_agents.skills import load_platform, parse_plan, verify_plan
from uav_schemas.files import read_record
from uav_schemas.skills import SkillsResult

ROOT = Path(__file__).parents[3]
PAGE = (ROOT / "docs" / "skills.md").read_text(encoding="utf-8")


def block(kind):
    return re.search(rf"```{kind}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_the_first_commands_give_the_verdicts_beside_them(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in block("sh").splitlines():
        words = [ROOT / word if word.startswith("tests/") else word for word in shlex.split(line, comments=True)]
        assert line.rpartition("# ")[2] in cli(*words[1:]).out
    assert {path.name for path in Path("out").iterdir()} == {"drone.smv", "drone.py"}


def test_the_example_plan_is_verified():
    assert verify_plan(parse_plan(block("smv"), load_platform("px4"))).verified


def test_the_story_and_the_guarded_flight_are_what_the_commands_print(cli):
    data = ROOT / "tests/data"
    story, flight = re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL)
    told = cli("skills", "verify", data / "skills/overshoots.smv", "--platform", "px4").out
    flown = cli("skills", "guard", data / "skills/intruder.json", "--map", data / "riverside.map.json").out
    assert " ".join(story.split()) in " ".join(told.split())
    assert re.findall(r"PASSED|FAILED|line \d", flight) == re.findall(r"PASSED|FAILED|line \d", flown)


def test_the_table_is_that_of_the_published_run():
    for method in read_record(SkillsResult, ROOT / "results/skills/skills.json").methods:
        shares = (
            fmean(getattr(plan, figure) for plan in plans)
            for plans in (method.plans, method.repaired)
            for figure in ("safety", "completion")
        )
        assert f"| `{method.name}` | " + " | ".join(f"{100 * share:.1f}" for share in shares) + " |" in PAGE
