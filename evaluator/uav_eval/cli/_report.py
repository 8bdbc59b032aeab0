"""Verdicts for people. Formulas, names and hints come from users, so nothing here is read as markup."""

import re
from collections.abc import Iterable, Iterator

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from uav_schemas.diagnostic import ClauseMargin, Diagnostic, Finding

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_MOST_CLAUSE_CHARS = 400
_MOST_GAPS = 5
_FINDINGS = {
    Finding.PASSED: ("ok", "PASSED", "green"),
    Finding.FAILED: ("FAIL", "FAILED", "bold red"),
    Finding.TOO_CLOSE: ("close", "TOO CLOSE TO CALL", "bold yellow"),
    Finding.NOT_OBSERVED: ("unseen", "NOT OBSERVED", "bold yellow"),
}
"""A clause's mark, the verdict's heading, and their style."""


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
            mark, _, colour = _FINDINGS[clause.finding or (Finding.PASSED if clause.passed else Finding.FAILED)]
            source = clause.rule.replace("_", " ") if clause.rule else "mission"
            table.add_row(Text(mark, colour), source, _plain(_shortened(clause.clause)), _margin(clause))
        console.print(table, "")
    if diagnostic.passed:
        least = "" if diagnostic.margin_m is None else f", with a least margin of {diagnostic.margin_m:.2f} m"
        console.print(Text.assemble(("PASSED", "bold green"), least), soft_wrap=True)
    else:
        _, heading, colour = _FINDINGS[diagnostic.finding or Finding.FAILED]
        broken = _shortened(diagnostic.violated_clause or "not a trajectory")
        console.print(Text.assemble((heading, colour), ": ", _plain(broken)), soft_wrap=True)
        print_lines(_reasons(diagnostic))
    if log := diagnostic.log:
        allowed = f"{log.level_error_m:.1f} m level and {log.height_error_m:.1f} m in height"
        print_lines([f"Allowed for: an error of {allowed}; speeds are means over up to {log.speed_window_s:.1f} s."])


def _reasons(diagnostic: Diagnostic) -> Iterator[str]:
    for each in diagnostic.violations:
        yield f"The flight {each.text} (x {each.x:.1f}, y {each.y:.1f}, z {each.z:.1f})."
    for clause in diagnostic.clauses:
        if clause.finding is Finding.TOO_CLOSE:
            yield f"Too close to call, {_shortened(clause.clause, 60)}: {clause.doubt}"
    if diagnostic.log and (gaps_s := diagnostic.log.gaps_s):
        listed = ", ".join(f"from {since_s:.1f} s to {until_s:.1f} s" for since_s, until_s in gaps_s[:_MOST_GAPS])
        more = f", and in {len(gaps_s) - _MOST_GAPS} more gaps" if len(gaps_s) > _MOST_GAPS else ""
        yield f"Not observed: the log has no position {listed}{more} (see --max-gap, --from and --to)."
    if diagnostic.repair_hint and not diagnostic.log:
        yield diagnostic.repair_hint


def _shortened(clause: str, most: int = _MOST_CLAUSE_CHARS) -> str:
    return clause if len(clause) <= most else clause[:most] + " ..."


def _margin(clause: ClauseMargin) -> str:
    margin = "-" if clause.margin is None else f"{clause.margin:.2f} {clause.unit or ''}".rstrip()
    if clause.slack_s is None:
        return margin
    return f"{margin}\n{abs(clause.slack_s):.1f} s {'early' if clause.slack_s >= 0 else 'late'}"
