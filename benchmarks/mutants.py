"""Mutation testing of the code that decides a verdict: `python -m benchmarks.mutants [PART ...] [--each N]`.

A seeded sample of small faults is put, one at a time, into a copy of the tree, and the part's tests must fail. The
survivors are printed. Sampling is why this is not a library's job: they try every fault, which here takes days.
"""

import argparse
import ast
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
SOURCE_FOLDERS = (".", "schemas", "generator", "agents", "evaluator", "leaderboard")
LONGEST_S = 1_800


class Target(NamedTuple):
    files: str
    tests: str


PARTS = {
    "verifier": Target(
        "uav_nl2stl/verifier/{clauses,exact,flight,manoeuvres,periods,standing,trace,verify,vertical}.py",
        "tests/uav_nl2stl/verifier/test_{verify,exact,terrain}.py"
        " tests/uav_nl2stl/mission/test_{language,language_edges}.py",
    ),
    "certificates": Target(
        "uav_nl2stl/certificates/{formulas,missions,primitives,refuter,required,scopes,timing}.py",
        "tests/uav_nl2stl/certificates/test_{certify,missions,soundness,planted_missions}.py",
    ),
    "lowering": Target(
        "uav_nl2stl/mission/{goals,lowering,places}.py",
        "tests/uav_nl2stl/mission/test_{meanings,type_check,language,language_edges}.py",
    ),
    "words": Target("agents/uav_agents/vera/word_check.py", "tests/agents/vera/test_word_check.py"),
    "metrics": Target("evaluator/uav_eval/{answer,metrics,refusals,scoring}.py", "tests/evaluator/scoring"),
}
_PAIRS = [(ast.Lt, ast.GtE), (ast.Gt, ast.LtE), (ast.Eq, ast.NotEq), (ast.In, ast.NotIn), (ast.Is, ast.IsNot)]
_PAIRS += [(ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.And, ast.Or)]  # type: ignore[list-item]
_OPPOSITE: dict[type, type] = dict(_PAIRS) | {second: first for first, second in _PAIRS}
_OTHER_NAME = {"min": "max", "max": "min", "any": "all", "all": "any"}


def _expand(patterns: str) -> Iterator[str]:
    for pattern in patterns.split():
        head, _, rest = pattern.partition("{")
        choices, _, tail = rest.partition("}")
        yield from (head + choice + tail for choice in choices.split(","))


def _mutate(node: ast.AST) -> bool:
    """Turn the node into its opposite, if it has one."""
    match node:
        case ast.Compare(ops=[op, *_]) if type(op) in _OPPOSITE:
            node.ops[0] = _OPPOSITE[type(op)]()
        case ast.BinOp(op=op) | ast.BoolOp(op=op) if type(op) in _OPPOSITE:
            node.op = _OPPOSITE[type(op)]()
        case ast.UnaryOp(op=ast.Not()):
            node.operand = ast.UnaryOp(ast.Not(), node.operand)
        case ast.Name(id=name) if name in _OTHER_NAME:
            node.id = _OTHER_NAME[name]
        case _:
            return False
    return True


def _sites(file: str) -> list[tuple[str, int]]:
    nodes = list(ast.walk(ast.parse((ROOT / file).read_text("utf-8"))))
    return [(file, number) for number, node in enumerate(nodes) if _mutate(node)]


def _pass(target: Target, tree: Path) -> bool:
    """The tests that failed last go first, since they are the likeliest to fail again."""
    command = [sys.executable, "-m", "pytest", "-x", "--failed-first", *_expand(target.tests)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(str(tree / each) for each in SOURCE_FOLDERS)}
    try:
        return (
            subprocess.run(command, cwd=tree, env=environment, capture_output=True, timeout=LONGEST_S).returncode == 0
        )
    except subprocess.TimeoutExpired:
        return False


def _survives(file: str, number: int, target: Target, tree: Path) -> bool:
    original = (tree / file).read_text("utf-8")
    module = ast.parse(original)
    node = list(ast.walk(module))[number]
    before = ast.unparse(node)
    _mutate(node)
    (tree / file).write_text(ast.unparse(module), "utf-8")
    survived = _pass(target, tree)
    (tree / file).write_text(original, "utf-8")
    if survived:
        print(f"survived: {file}:{getattr(node, 'lineno', '')}: {before}  ->  {ast.unparse(node)}", flush=True)
    return survived


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.mutants", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--each", type=int, default=20, help="the number of mutants in each part")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        tree = Path(shutil.copytree(ROOT, Path(scratch, "tree"), ignore=shutil.ignore_patterns(".*", "out")))
        for part in arguments.parts or PARTS:
            target = PARTS[part]
            if not _pass(target, tree):
                parser.error(f"the tests of {part} fail as they are")
            sites = [site for file in _expand(target.files) for site in _sites(file)]
            sample = random.Random(arguments.seed).sample(sites, min(arguments.each, len(sites)))
            killed = sum(not _survives(*site, target, tree) for site in sample)
            print(f"{part}: {killed} of {len(sample)} mutants killed, drawn from {len(sites)}", flush=True)


if __name__ == "__main__":
    main()
