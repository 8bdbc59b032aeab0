"""The README's light install loads and scores, and gives the scores of the full one."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from uav_eval import evaluate, gold_predictions
from uav_eval.submission import to_json_line
from uav_schemas.files import read_json_lines
from uav_schemas.result import SCORES_FILE

ROOT = Path(__file__).parents[1]
MODULES = {"pyyaml": "yaml", "huggingface-hub": "huggingface_hub"}


def light(*arguments):
    kept = re.search(r"pip install (.*) && pip install --no-deps", (ROOT / "README.md").read_text("utf-8"))[1].split()
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    names = {re.match(r"[\w-]+", each)[0] for each in declared} - set(kept)
    absent = [MODULES.get(name, name) for name in names] + ["spot", "pyproj"]
    program = f"import sys; sys.modules.update(dict.fromkeys({absent})); from uav_eval.cli import main; main()"
    return subprocess.run([sys.executable, "-c", program, *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.parametrize("version", ["1.0.0", "2.0.0"])
def test_it_gives_the_same_scores(version, tmp_path):
    answers = list(gold_predictions("dev", version=version))[:12]
    answers += [each.model_copy(update={"trajectory": each.trajectory[:-2]}) for each in answers[:8] if each.trajectory]
    lines = {each.instruction_id: to_json_line(each) for each in answers}
    (tmp_path / "answers.jsonl").write_text("".join(lines.values()), "utf-8")
    done = light(
        "submit", tmp_path / "answers.jsonl", "--split", "dev", "--data-version", version, "--out", tmp_path / "a"
    )
    assert (done.returncode, done.stderr) == (0, "")
    evaluate(tmp_path / "answers.jsonl", "dev", version=version).write(tmp_path / "b")
    ours, full = (
        [
            (score["success"], score["false_safe"], score["failure"])
            for _, score in read_json_lines(folder / SCORES_FILE)
        ]
        for folder in (tmp_path / "a", tmp_path / "b")
    )
    assert ours == full
    assert {(True, False), (False, True)} <= {each[:2] for each in full}


def test_a_command_that_needs_more_says_so(tmp_path):
    done = light("leaderboard", "--out", tmp_path)
    assert done.returncode == 2
    assert re.fullmatch(r"error: \S+ is not installed. The light install only loads and scores.\n", done.stderr)
