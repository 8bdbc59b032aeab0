"""Tables as LaTeX floats for a two-column page. They need the booktabs and tabularx packages."""

import re
import unicodedata

from uav_leaderboard.tables.model import Blank, Column, Row, Table

__all__ = ["to_latex"]

SYMBOLS = {
    **{letter: "\\" + letter for letter in "#$%&{}"},
    "_": r"\_\allowbreak{}",
    "/": r"/\allowbreak{}",
    "\\": r"\textbackslash{}",
    "`": r"\`{}",
    '"': "''",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",  # \\ looks ahead for [ and *
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    "−": "$-$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "†": r"$^\dagger$",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "…": r"\dots{}",
    "–": "--",
    "—": "---",
    "’": "'",
    "ß": r"\ss{}",
}
ACCENTS = set("\u0300\u0301\u0302\u0303\u0308")
PLAIN_LETTERS = set("çÇøØåÅæÆœŒłŁčČšŠžŽ")
LONGEST_WORD = 14
ROWS_PER_PAGE = 18


def to_latex(table: Table) -> str:
    """One float or, since a float cannot break across pages, several for a long table."""
    pages = [table.rows[first : first + ROWS_PER_PAGE] for first in range(0, len(table.rows), ROWS_PER_PAGE)]
    captions = [table.full_caption, *[f"{table.title}, continued."] * len(pages)]
    return "\n".join(_float(table, rows, caption) for rows, caption in zip(pages, captions, strict=False))


def _float(table: Table, rows: tuple[Row, ...], caption: str) -> str:
    # Spare width goes to the last column of prose or, where there is none, to the labels.
    prose = [_is_prose(table, index) for index in range(len(table.columns))]
    wrapped = r">{\raggedright\arraybackslash}"
    layout = wrapped + (r"p{0.27\textwidth}" if any(prose) else "X")
    for column, wide in zip(table.columns, prose, strict=True):
        layout += wrapped + "X" if wide else "l" if column.digits is None else "r"
    heading = [escape(table.row_heading), *(_heading(column) for column in table.columns)]
    if table.ranked:
        layout, heading = "r" + layout, [r"\#", *heading]

    padding_pt = min(max(21 - 2 * len(table.columns), 2), 9)
    body: list[str] = []
    group = ""
    for row in rows:
        if row.group != group:
            group = row.group
            body += [r"\midrule"] * bool(body)
            body += [rf"\multicolumn{{{len(heading)}}}{{@{{}}l}}{{\emph{{{escape(group)}}}}} \\"] * bool(group)
        body.append(" & ".join(_cells(table, row)) + r" \\ \addlinespace[2pt]")
    kind, width, padding_pt = ("table", "columnwidth", 3) if table.narrow else ("table*", "textwidth", padding_pt)
    lines = [
        r"% Needs \usepackage{booktabs,tabularx}",
        rf"\begin{{{kind}}}[tp]",
        rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{padding_pt}pt}}",
        rf"\begin{{tabularx}}{{\{width}}}{{@{{}}{layout}@{{}}}}",
        r"\toprule",
        " & ".join(heading) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabularx}",
        rf"\caption{{{escape(caption)}}}",
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def escape(text: str) -> str:
    """Text that pdfLaTeX sets as it stands. A character that its fonts lack is shown by its code point."""
    words = unicodedata.normalize("NFC", text).split()
    return " ".join(r"\allowbreak{}".join("".join(map(_letter, part)) for part in _pieces(word)) for word in words)


def _pieces(word: str) -> list[str]:
    """A word too long for a column, in pieces that a line may end after."""
    if all(len(part) <= LONGEST_WORD for part in re.split("[-_/]", word)) and word.isascii():
        return [word]
    return list(word) if len(word) > LONGEST_WORD or any("U+" in _letter(letter) for letter in word) else [word]


def _letter(letter: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if letter in SYMBOLS:
        return SYMBOLS[letter]
    if " " < letter <= "~" or letter in PLAIN_LETTERS:
        return letter
    if ord(letter) < 0x100 and base.isalpha() and marks and marks[0] in ACCENTS:
        return letter
    return f"{{[}}U+{ord(letter):04X}{{]}}"


def _is_prose(table: Table, index: int) -> bool:
    return any(isinstance(cell := row.cells[index], str) and len(cell) > 24 for row in table.rows)


def _stack(lines: list[str], align: str, anchor: str) -> str:
    if len(lines) == 1:
        return lines[0]
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{align}@{{}}}}" + r"\\[-1pt]".join(lines) + r"\end{tabular}"


def _heading(column: Column) -> str:
    lines = [*column.title.rsplit(" ", 1), column.subheading]
    return _stack([escape(line) for line in lines if line], "l" if column.digits is None else "r", "b")


def _cells(table: Table, row: Row) -> list[str]:
    cells = [str(row.rank or "")] * table.ranked
    cells.append(escape(row.label) + (rf"\newline{{\scriptsize {escape(row.detail)}}}" if row.detail else ""))
    if row.not_run:
        return [*cells, rf"\multicolumn{{{len(row.cells)}}}{{c@{{}}}}{{{Blank.NOT_RUN.value}}}"]
    for column, cell in zip(table.columns, row.cells, strict=True):
        interval = escape(column.show_interval(cell)).replace(" ", r"\,")
        cells.append(_stack([escape(column.show(cell)), *[rf"\tiny {interval}"] * bool(interval)], "r", "t"))
    return cells
