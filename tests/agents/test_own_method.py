import json
import re
import shlex
import sys
from pathlib import Path

PAGE = (Path(__file__).parents[2] / "docs" / "own-method.md").read_text(encoding="utf-8")


def test_the_documented_example_runs(cli, small_data, tmp_path, monkeypatch):
    code, commands = (re.search(rf"```{kind}\n(.*?)```", PAGE, re.DOTALL)[1] for kind in ("python", "sh"))
    assert len(code.splitlines()) <= 20
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("my_agent.py").write_text(code)
    for command in commands.splitlines():
        assert cli(*shlex.split(command)[1:], "--data", small_data).code == 0
    answers = [json.loads(line) for line in Path("out/mine/predictions.jsonl").read_text().splitlines()]
    assert answers[5]["decision"] == "SAT" and answers[5]["trajectory"][-1][2] > 400  # pad B is in the north
    assert "GoThere" in Path("out/board/index.html").read_text(encoding="utf-8")
