import csv
import io
import shutil
import subprocess
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from uav_leaderboard.tables.formats import to_csv, to_latex, to_markdown
from uav_leaderboard.tables.model import Better, Blank, Column, Estimate, Row, Table

NAMES = ["=cmd|' /C calc'!A0", "+1", "@x", "a_b*c* `d` [e](f) <b>g</b> &amp; h|i \\", "two\nlines", "[x] Zürich ő ð 🚁"]
COLUMNS = (Column("ess", "ESS", 1, "%", Better.HIGHER), Column("margin_m", "Margin", 1, "m"))
CELLS = (Estimate(0.5, 0.25, 0.75, 40), Estimate(-1.26))
TABLE = Table("main", "Main", COLUMNS, tuple(Row(name, CELLS) for name in NAMES))
EMPTY = replace(TABLE, rows=(Row("a", (Blank.NOT_APPLICABLE, Estimate(-0.01))),))
PAGE = r"""\documentclass[twocolumn]{article}
\setlength{\textwidth}{7in}\setlength{\textheight}{9in}\setlength{\oddsidemargin}{-0.25in}
\usepackage{booktabs,tabularx}
\begin{document}
%s
\end{document}
"""


def test_markdown_shows_names_as_they_are():
    tokens = MarkdownIt("commonmark").enable("table").parse(to_markdown(TABLE))
    cells = [token.children for token in tokens if token.type == "inline"][4:]
    assert all([child.type for child in cell] == ["text"] for cell in cells)
    assert [cell[0].content for cell in cells] == [
        text for name in NAMES for text in (" ".join(name.split()), "50.0 [25.0, 75.0]", "−1.3")
    ]


def test_csv_holds_numbers_as_numbers_and_no_formulas():
    rows = list(csv.DictReader(io.StringIO(to_csv([TABLE]))))
    assert [row["method"] for row in rows[:4]] == ["'" + NAMES[0], "'+1", "'@x", NAMES[3]]
    assert [rows[0][key] for key in ("ess", "ess_low", "ess_high", "ess_n", "margin_m")] == [
        "0.5",
        "0.25",
        "0.75",
        "40",
        "-1.26",
    ]


@pytest.mark.parametrize("write", [to_markdown, to_latex, lambda table: to_csv([table])])
def test_not_applicable_is_never_zero_or_empty(write):
    assert "N/A" in write(EMPTY).replace(r"\allowbreak{}", "")


def test_zero_has_no_minus_sign():
    assert "| 0.0 |" in to_markdown(EMPTY)


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex and pdftotext")
def test_latex_compiles_fits_a_two_column_page_and_keeps_names_as_text(built, tmp_path):
    every_letter = "".join(map(chr, range(0x250)))
    letters = tuple(Row(every_letter[first : first + 20], CELLS, "detail") for first in range(0, 0x250, 20))
    tables = [path.read_text() for path in sorted((built / "tables").rglob("*.tex"))]
    tables += [to_latex(TABLE), to_latex(replace(TABLE, rows=letters))]
    (tmp_path / "page.tex").write_text(PAGE % "\\clearpage\n".join(tables))
    run = subprocess.run(["pdflatex", "-interaction=nonstopmode", "page.tex"], cwd=tmp_path, capture_output=True)
    log = run.stdout.decode(errors="replace")
    assert run.returncode == 0, log
    assert "Overfull" not in log and "Float too large" not in log, log
    text = subprocess.run(["pdftotext", "-raw", "page.pdf", "-"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert all(part in "".join(text.split()) for part in ("</script>", "50%&\\input{x}", "[U+1F681]"))
