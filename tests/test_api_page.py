"""docs/api.md lists the public names, and the manual uses no others."""

import ast
import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LISTED: dict[str, set[str]] = {}
for module, names in re.findall(r"^\| `(uav_[\w.]+)` \|([^|]*)\|", (ROOT / "docs/api.md").read_text("utf-8"), re.M):
    LISTED.setdefault(module, set()).update(re.findall(r"`(\w+)`", names))


@pytest.mark.parametrize("name", LISTED)
def test_a_module_declares_what_the_page_lists(name):
    module = import_module(name)
    assert all(hasattr(module, public) for public in LISTED[name])
    if hasattr(module, "__path__"):
        assert set(module.__all__) == LISTED[name]
    else:
        assert set(module.__all__) >= LISTED[name]


def test_the_manual_imports_public_names_only():
    pages = [ROOT / "README.md", ROOT / "uav_nl2stl/README.md", *ROOT.glob("docs/*.md")]
    unlisted = [
        f"{page.name}: {node.module}.{alias.name}"
        for page in pages
        for program in re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
        for node in ast.walk(ast.parse(program))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("uav_")
        for alias in node.names
        if alias.name not in LISTED.get(node.module, ())
    ]
    assert unlisted == []


def test_release_1_names_are_all_listed():
    rows = map(str.split, (ROOT / "tests/compatibility/release_1/names.txt").read_text().splitlines())
    assert [(module, name) for module, name, *_ in rows if name not in LISTED.get(module, ())] == []
