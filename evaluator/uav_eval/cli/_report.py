"""Verdicts for people. Formulas, names and hints come from users, so nothing here is read as markup."""

import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from uav_schemas.diagnostic import ClauseMargin, Diagnostic

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MOST_CLAUSE_CHARS = 400


def _plain(text: str, style: str = "") -> Text:
    return Text(_CONTROL_CHARACTERS.sub(" ", text), style)


def print_lines(lines: Iterable[str], *, stderr: bool = False) -> None:
    console = Console(stderr=stderr, soft_wrap=True)
    for line in lines:
        console.print(_plain(line))


def print_diagnostic(diagnostic: Diagnostic) -> None:
    """Each clause with its margin, then the verdict and, for a failure, where it happens and what would mend it."""
    console = Console()
    if diagnostic.clauses:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        table.add_column("", no_wrap=True)
        table.add_column("From", no_wrap=True)
        table.add_column("Clause", overflow="fold")
        table.add_column("Margin", justify="right", no_wrap=True)
        for clause in diagnostic.clauses:
            mark = Text("ok", "green") if clause.passed else Text("FAIL", "bold red")
            source = clause.rule.replace("_", " ") if clause.rule else "mission"
            table.add_row(mark, source, _plain(_shortened(clause.clause)), _margin(clause))
        console.print(table, "")
    if diagnostic.passed:
        least = "" if diagnostic.margin_m is None else f", with a least margin of {diagnostic.margin_m:.2f} m"
        console.print(Text.assemble(("PASSED", "bold green"), least), soft_wrap=True)
        return
    broken = _shortened(diagnostic.violated_clause or "not a trajectory")
    console.print(Text.assemble(("FAILED", "bold red"), ": ", _plain(broken)), soft_wrap=True)
    print_lines(
        f"Where: t = {point.t:.2f} s, x = {point.x:.1f}, y = {point.y:.1f}, z = {point.z:.1f}"
        for point in diagnostic.counterexample_trace
    )
    print_lines([diagnostic.repair_hint] if diagnostic.repair_hint else [])


def _shortened(clause: str) -> str:
    return clause if len(clause) <= _MOST_CLAUSE_CHARS else clause[:_MOST_CLAUSE_CHARS] + " ..."


def _margin(clause: ClauseMargin) -> str:
    margin = "-" if clause.margin is None else f"{clause.margin:.2f} {clause.unit or ''}".rstrip()
    if clause.slack_s is None:
        return margin
    return f"{margin}\n{abs(clause.slack_s):.1f} s {'early' if clause.slack_s >= 0 else 'late'}"
