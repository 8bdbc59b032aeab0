"""The manual says what the product does: its commands and examples run, and its tables are those of `results/`."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
import typer
from markdown_it import MarkdownIt

from benchmarks.doc_tables import PAGES, ROOT, filled
from uav_eval.cli import build_app

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())

# These are checked against the command's options, and not run.
NOT_RUN = {
    "needs a server, a GPU or an account": r"--model|--base-url|experiment|\btrain\b|publish",
    "needs a file of the reader's own": r"monaco|city\.|site\.map",
    "takes minutes": r"demo|audit|generate|--data private|run vera|--follow-ups|^uav-eval leaderboard --out",
}
FEW_TASKS = ["--limit", "4"]
MISSION = '{"goals": [{"name": "a", "action": "touch_down", "targets": ["pad_A"]}]}'


def blocks(page):
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


def commands(kind, text):
    lines = text.replace("\\\n", " ").splitlines()
    if kind == "console":
        return [line[2:] for line in lines if line.startswith("$ ")]
    return lines if kind == "sh" else []


def is_run(text):
    return not any(re.search(pattern, text) for pattern in NOT_RUN.values())


@every_page
def test_the_tables_are_those_of_the_published_runs(page):
    assert filled(page) == page.read_text("utf-8"), "run `python -m benchmarks.doc_tables`"


def test_a_changed_figure_is_put_right(tmp_path):
    (tmp_path / "results").symlink_to(ROOT / "results")
    head = "<!-- from results: ess fsr! -->\n| Method | ESS | FSR |\n|---|---|---|\n"
    (tmp_path / "page.md").write_text(head + "| [Refuse](results/test/refuse) | 99 | 1 |\n| Other | 5 | 5 |\n")
    rows = filled(tmp_path / "page.md").removeprefix(head).splitlines()
    assert rows == ["| [Refuse](results/test/refuse) | 0.0 [0.0, 1.4] | N/A |", "| Other | not run | not run |"]


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], anchor


@every_page
def test_every_command_has_the_options_shown(page):
    for line in (line for block in blocks(page) for line in commands(*block) if "uav-eval " in line):
        words, command = shlex.split(line.partition("uav-eval ")[2], comments=True), typer.main.get_command(build_app())
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known, line


@pytest.fixture
def readers_folder(tmp_path, monkeypatch, cli):
    """A checkout, and the files that the pages take as given."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/data").symlink_to(ROOT / "tests/data")
    shutil.copy(ROOT / "tests/data/riverside.map.json", tmp_path)
    Path("mission.json").write_text(MISSION)

    def provide(text):
        version = re.search(r"--data-version (\S+)|version=\"(\S+)\"", text)
        data = ["--split", "dev", "--data-version", version[version.lastindex] if version else "1.0.0"]
        for name in ("predictions.jsonl", "formulas.jsonl", "out/template"):
            if name in text and f"--out {name}" not in text:
                folder = Path(name if "/" in name else f"given-{data[-1]}")
                assert cli("run", "template", *data, "--out", folder, *FEW_TASKS).code == 0
                if "/" not in name:
                    shutil.copy(folder / "predictions.jsonl", name)

    return provide


@every_page
def test_the_commands_and_examples_run(page, cli, readers_folder):
    names = {"__name__": "manual"}
    for kind, text in blocks(page):
        if kind == "python" and not re.search(r"monaco|import datasets", text):
            readers_folder(text)
            exec(text, names)
            if "def solve" in text:
                Path("my_agent.py").write_text(text)
        for line in filter(is_run, commands(kind, text)):
            if line.startswith("echo "):
                subprocess.run(line, shell=True, check=True)
            elif line.startswith("uav-eval ") and not re.search(r"--split test|skills", line):
                readers_folder(line)
                words = shlex.split(line, comments=True)[1:]
                done = cli(*words, *(FEW_TASKS if words[0] == "run" else []))
                assert done.code == ("FAILED" in text), f"{line}\n{done.out}{done.err}"
