"""Tables as Markdown and CSV, and the files that hold them."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from uav_leaderboard.tables.latex import to_latex
from uav_leaderboard.tables.model import Blank, Cell, Column, Estimate, Table
from uav_schemas.files import write_atomically

__all__ = ["to_csv", "to_latex", "to_markdown", "write_tables"]

NUMBER_PARTS = ("", "_low", "_high", "_n")


def write_tables(tables: Sequence[Table], folder: Path, stem: str) -> None:
    write_atomically(folder / f"{stem}.md", "\n".join(to_markdown(table) for table in tables))
    write_atomically(folder / f"{stem}.tex", "\n".join(to_latex(table) for table in tables))
    write_atomically(folder / f"{stem}.csv", to_csv(tables).encode("utf-8-sig"))  # or Excel guesses an encoding


def to_markdown(table: Table) -> str:
    lines = [
        ["#", _markdown(table.row_heading), *(_markdown(column.heading) for column in table.columns)],
        ["--:", ":--", *(":--" if column.digits is None else "--:" for column in table.columns)],
    ]
    group = ""
    for row in table.rows:
        if row.group != group:
            group = row.group
            lines.append(["", f"*{_markdown(group)}*" if group else "", *[""] * len(table.columns)])
        label = _markdown(f"{row.label} ({row.detail})" if row.detail else row.label)
        cells = [
            f"{_markdown(column.show(cell))} {column.show_interval(cell)}".strip()
            for column, cell in zip(table.columns, row.cells, strict=True)
        ]
        lines.append([str(row.rank or ""), label, *cells])
    body = "".join(f"| {' | '.join(line if table.ranked else line[1:])} |\n" for line in lines)
    return f"{_markdown(table.full_caption)}\n\n{body}"


def _markdown(text: str) -> str:
    """One line that holds no markup, HTML, mathematics or automatic link."""
    printable = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    return re.sub(r"[\\`*_\[\]<>|&~$#@]|:(?=//)|(?<=www)\.", lambda match: "\\" + match[0], printable)


def to_csv(tables: Sequence[Table]) -> str:
    """One header, and every row of every table. A number comes with its interval and denominator where it has them."""
    records = []
    for table in tables:
        for row in table.rows:
            about = {"table": table.title, "data": table.scope, "group": row.group, "rank": str(row.rank or "")}
            about |= {table.row_heading.lower(): row.label, "detail": row.detail}
            record = {key: _spreadsheet_text(text) for key, text in about.items()}
            for column, cell in zip(table.columns, row.cells, strict=True):
                record |= _fields(column, cell)
            records.append(record)
    optional = {column.key + part for table in tables for column in table.columns for part in NUMBER_PARTS[1:]}
    keys = dict.fromkeys(key for record in records for key in record)
    kept = [key for key in keys if key not in optional or any(record.get(key) for record in records)]
    stream = io.StringIO()
    writer = csv.DictWriter(stream, kept, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(records)
    return stream.getvalue()


def _fields(column: Column, cell: Cell) -> dict[str, str]:
    if isinstance(cell, Estimate):
        values = ["" if part is None else f"{part:z.8g}" for part in (cell.value, cell.low, cell.high, cell.n)]
    else:
        values = [cell.value if isinstance(cell, Blank) else _spreadsheet_text(cell), "", "", ""]
    return {column.key + part: value for part, value in zip(NUMBER_PARTS, values, strict=True)}


def _spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return "'" + printable if printable.lstrip().startswith(("=", "+", "-", "@")) else printable
