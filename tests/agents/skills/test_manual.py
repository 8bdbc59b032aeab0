import re
import shlex
from pathlib import Path

from uav_agents.skills import load_platform, parse_plan, verify_plan
from uav_leaderboard.skills.tables import TITLES, method_table
from uav_schemas.files import read_record
from uav_schemas.skills import FineTuning, SkillsResult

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


def test_the_tables_are_those_of_the_published_runs():
    folder, names = ROOT / "results/skills", {title: name for name, title in TITLES.items()}
    tunings = [read_record(FineTuning, path) for path in folder.glob("*/fine-tuning.json")]
    table = method_table([read_record(SkillsResult, folder / "skills.json")], tunings)
    assert len(table.rows) == len(re.findall(r"^\| `[\w-]+` \| [\d.]+ \[", PAGE, re.MULTILINE))
    for row in table.rows:
        cells = list(zip(table.columns, row.cells, strict=True))
        shown = [f"{column.show(cell)} {column.show_interval(cell)}".strip() for column, cell in cells[:3] + cells[-2:]]
        assert f"| `{names[row.label]}` | {' | '.join(shown)} |" in PAGE


def test_the_leaderboard_takes_a_folder_from_train(cli, tmp_path):
    assert cli("leaderboard", ROOT / "results/skills/rlvf", "--out", tmp_path).code == 0
    assert "| RLVF (n = 12) |" in (tmp_path / "table.md").read_text("utf-8")
