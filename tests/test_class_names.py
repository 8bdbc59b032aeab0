import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = ("schemas", "uav_nl2stl", "generator", "agents", "evaluator", "leaderboard", "benchmarks")
RELEASED_TWICE = {"Certificate": ["schemas/uav_schemas/dataset.py", "uav_nl2stl/certificates/certificate.py"]}
"""Release 1 made both of these public, so neither can change."""


def test_no_class_name_is_used_twice():
    files = defaultdict(list)
    for path in (path for folder in FOLDERS for path in sorted((ROOT / folder).rglob("*.py"))):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ClassDef):
                files[node.name.lstrip("_")].append(path.relative_to(ROOT).as_posix())
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == RELEASED_TWICE
