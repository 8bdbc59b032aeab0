"""Fill the manual's result tables from `results/`: `python -m benchmarks.doc_tables`.

Such a table follows a line like `<!-- from results: net_success ess fsr -->`, which names its last columns. Each row
links to the folder of its run. A measure written `ess!` is shown without its interval.
"""

import re
from pathlib import Path

from uav_leaderboard.entries import load_entry
from uav_leaderboard.measures import MEASURES

ROOT = Path(__file__).parents[1]
PAGES = (ROOT / "README.md", ROOT / "uav_nl2stl" / "README.md", *sorted(ROOT.glob("docs/*.md")))
_TABLE = re.compile(r"(<!-- from results: (?P<measures>.+?) -->\n+\|.*\n\|.*\n)(?P<rows>(?:\|.*\n)+)")
_RUN = re.compile(r"\]\(([./]*results/[^)]+)\)")


def filled(page: Path) -> str:
    def table(match: re.Match[str]) -> str:
        measures, width = match["measures"].split(), match[1].splitlines()[-1].count("|") - 1
        return match[1] + "".join(_row(row, measures, width, page.parent) for row in match["rows"].splitlines())

    return _TABLE.sub(table, page.read_text("utf-8"))


def _row(row: str, measures: list[str], width: int, folder: Path) -> str:
    cells = [cell.strip() for cell in row.strip("|").split("|")][: width - len(measures)]
    run = _RUN.search(row)
    entry = load_entry(folder / run[1]) if run else None
    for measure in measures:
        key = measure.removesuffix("!")
        column, value = MEASURES[key].column, entry.measure(key) if entry else "not run"
        cells.append(f"{column.show(value)} {column.show_interval(value) if key == measure else ''}".strip())
    return f"| {' | '.join(cells)} |\n"


if __name__ == "__main__":
    for each in PAGES:
        each.write_text(filled(each), "utf-8")
