"""Run the parts of the benchmark and print a Markdown table for each. The exit status is 1 if any answers differ."""

import argparse
import os
import platform
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Measurement
from uav_schemas.errors import InputError

PARTS = (
    "monitor",
    "planner",
    "verifier",
    "flights",
    "missions",
    "sampling",
    "scoring",
    "reward",
    "importing",
    "skills",
    "movingai",
)


def _figure(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        value, unit = value * 1000, "ms"
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def _line(row: Measurement) -> str:
    target = f"≥ {row.at_least:g}" if row.at_least else f"≤ {row.at_most:g}" if row.at_most else ""
    cells = (
        row.name,
        _figure(row.ours_s, row.unit),
        row.other,
        _figure(row.other_s, row.unit),
        _figure(row.ratio, "×"),
        target and f"{target}: {'met' if row.on_target else 'MISSED'}",
        "agree" if row.agree else "DIFFER",
    )
    return f"| {' | '.join(cells)} |"


def _report(part: str, rows: Iterable[Measurement]) -> bool:
    print(f"\n### {part}\n\n| Work | Ours | Against | Its figure | Ratio | Target | Answers |\n{'|---' * 7}|")
    agree = True
    for row in rows:
        print(_line(row), flush=True)
        agree &= row.agree
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--movingai", type=Path, metavar="DIR", help="a folder of Moving AI maps and their scenarios")
    parser.add_argument("--data", type=Path, metavar="DIR", help="a folder from `uav-eval generate`, for flights")
    parser.add_argument("--map", type=Path, metavar="FILE", help="an imported map, for missions and sampling")
    arguments = parser.parse_args()
    for unknown in sorted(set(arguments.parts) - set(PARTS)):
        parser.error(f"no part {unknown!r}; the parts are {', '.join(PARTS)}")
    if arguments.movingai and not any(arguments.movingai.glob("*scen")):
        parser.error(f"{arguments.movingai} holds no .scen or .3dscen file")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    agree = True
    for part in arguments.parts or PARTS:
        if part == "movingai" and not arguments.movingai:
            print("\nmovingai: not run; give --movingai DIR")
            continue
        given = {"movingai": "movingai", "flights": "data", "missions": "map", "sampling": "map"}.get(part)
        folders = [getattr(arguments, given)] if given else []
        try:
            agree &= _report(part, import_module(f"benchmarks.{part}").run(*folders))
        except InputError as error:
            parser.error(str(error))
    return 0 if agree else 1


if __name__ == "__main__":
    raise SystemExit(main())
