"""The site's HTML: a page for each section, and the viewer."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from uav_leaderboard.section import Section
from uav_leaderboard.site.templating import HERE, render
from uav_leaderboard.tables.model import Blank, Cell, Column, Estimate, Table
from uav_schemas.files import read_text, write_atomically

INDEX = "index.html"


def write_pages(sections: Sequence[Section], viewable: Sequence[str], out: Path) -> None:
    """`viewable` holds the slugs of the sections whose missions the viewer has. The first section is the index."""
    pages = {(f"{section.slug}.html" if number else INDEX): section for number, section in enumerate(sections)}
    shared: dict[str, object] = {"pages": pages, "viewable": viewable}
    shared |= {"bar": _bar, "sort_key": _sort_key, "is_blank": lambda cell: isinstance(cell, Blank)}
    for name, section in pages.items():
        page = render("section.html", here=name, section=section, files=table_files(section), **shared)
        # The first section has its own name too, for links that outlast its lead.
        for file_name in {name, f"{section.slug}.html"}:
            write_atomically(out / file_name, page)
    if viewable:
        write_atomically(out / "missions.html", render("missions.html", here="missions.html", **shared))
    for asset in (HERE / "static").iterdir():
        write_atomically(out / "static" / asset.name, read_text(asset))
    write_atomically(out / ".nojekyll", "")


def table_files(section: Section) -> dict[str, list[Table]]:
    """The section's tables, by the stem of the files that hold them."""
    return {name: list(tables) for name, tables in groupby(section.tables, key=lambda table: table.name)}


def _sort_key(cell: Cell) -> str:
    return repr(float(cell.value)) if isinstance(cell, Estimate) else "" if isinstance(cell, Blank) else cell


def _bar(table: Table, column: Column, cell: Cell) -> list[str] | None:
    """Where an interval starts, its estimate lies and it ends, from 0 to 100 on a scale that the column shares."""
    if not isinstance(cell, Estimate) or cell.low is None or cell.high is None:
        return None
    cells = [row.cells[table.columns.index(column)] for row in table.rows]
    ends = [end for other in cells if isinstance(other, Estimate) for end in (other.low, other.high) if end is not None]
    least, most = min(0.0, *ends), max(1.0 if column.unit == "%" else 0.0, *ends)
    return [f"{100 * (value - least) / (most - least or 1):.1f}" for value in (cell.low, cell.value, cell.high)]
