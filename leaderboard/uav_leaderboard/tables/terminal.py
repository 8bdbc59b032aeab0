"""A table as plain text that fits a terminal."""

import io

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from uav_leaderboard.tables.model import Table

WIDTH = 80


def to_terminal(table: Table) -> str:
    """The figures without their intervals, which the other formats keep."""
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    grid.add_column("#" * table.ranked, justify="right")
    grid.add_column(table.row_heading, overflow="fold")
    for column in table.columns:
        grid.add_column(Text(f"{column.title}\n{column.subheading}"), justify="right", no_wrap=True)
    group = ""
    for row in table.rows:
        if row.group != group:
            group = row.group
            grid.add_row("", Text(f"{group}:"))
        label = f"{row.label} ({row.detail})" if row.detail else row.label
        printable = "".join(letter if letter.isprintable() else " " for letter in label)
        cells = (Text(column.show(cell)) for column, cell in zip(table.columns, row.cells, strict=True))
        grid.add_row(str(row.rank or ""), Text(printable), *cells)
    text = io.StringIO()
    console = Console(file=text, width=WIDTH, color_system=None, legacy_windows=False, force_jupyter=False)
    console.print(Text(f"{table.title} on {table.scope}" if table.scope else table.title), grid)
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines())
