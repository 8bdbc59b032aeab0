"""The tables of paired tests, and of the success criteria that rest on them."""

from collections.abc import Sequence
from itertools import groupby

from uav_leaderboard.boards import Board
from uav_leaderboard.comparisons import Claim, Comparison, is_binary
from uav_leaderboard.criteria import CriterionVerdict, confounded, judge, supports
from uav_leaderboard.measures import MEASURES
from uav_leaderboard.protocol import protocol
from uav_leaderboard.tables.model import Blank, Cell, Column, Estimate, Row, Table

P_VALUE = Column("p_holm", "Holm p", 3, is_p_value=True)


def comparison_tables(board: Board, comparisons: Sequence[Comparison]) -> list[Table]:
    """One table for each reference and measure."""
    groups = groupby(comparisons, key=lambda comparison: (comparison.reference, comparison.measure))
    return [_measure_table(board, list(group)) for _, group in groups]


def criteria_table(board: Board, comparisons: Sequence[Comparison]) -> Table:
    """The four criteria, for each run of the study's reference method."""
    own = [comparison for comparison in comparisons if comparison.reference.result.method == protocol().reference]
    runs = {run.title: list(found) for run, found in groupby(own, key=lambda comparison: comparison.reference)}
    rows = []
    for title, of_run in (runs or {"": []}).items():
        for number, criterion in enumerate(protocol().criteria, start=1):
            judgement = judge(criterion, of_run)
            cells = (judgement.verdict.value, _evidence(board, judgement))
            rows.append(Row(f"{number}. {criterion.claim}", cells, group=title))
    caption = (
        f"A criterion is met when VERA-UAV beats every opponent named, with Holm-adjusted p < {protocol().alpha} and "
        "a difference of at least the pre-registered threshold. It is underpowered when that is not shown, but the "
        "interval still allows such a difference, and not met when the data rule one out."
    )
    columns = (Column("verdict", "Verdict"), Column("evidence", "Evidence"))
    return Table("criteria", "Success criteria", columns, tuple(rows), caption, board.scope, "Criterion")


def _measure_table(board: Board, group: list[Comparison]) -> Table:
    key, reference = group[0].measure, group[0].reference
    difference = _difference_column(key)
    columns = (
        Column("pairs", "Pairs", 0),
        Column("reference_higher", "Reference higher", 0),
        Column("reference_lower", "Reference lower", 0),
        difference,
        Column("rank_biserial", "Effect r", 2, signed=True),
        Column("p", "p", 3, is_p_value=True),
        P_VALUE,
        Column("family", "Family"),
        Column("finding", "Reference is"),
    )
    rows = []
    for comparison in group:
        test, opponent = comparison.test, comparison.opponent
        counts = map(Estimate, (comparison.difference.n or 0, test.higher, test.lower))
        results: list[Cell] = [Estimate(each) for each in (test.rank_biserial, test.p_value, comparison.adjusted_p)]
        if comparison.finding is Claim.NOT_COMPARABLE:
            results = [Blank.NOT_APPLICABLE] * len(results)
        cells = (*counts, comparison.difference, *results, comparison.family.name, comparison.finding.value)
        link = board.viewer_link(reference, b=board.names[opponent], measure=key)
        rows.append(Row(opponent.label, cells, opponent.detail, link=link))
    test_name = "McNemar's exact test" if is_binary(key) else "Wilcoxon's signed-rank test, on tasks that both flew"
    threshold = difference.show(Estimate(protocol().thresholds[key])).lstrip("+")
    caption = (
        f"{test_name}. Difference: the reference less the opponent, with a 95% paired bootstrap interval over maps. "
        f"r: rank-biserial correlation. Pre-registered threshold: {threshold} {difference.unit}."
    )
    if key == "runtime_s":
        caption += " Times are tested only where both runs record the same kind of machine and number of workers."
    title = f"{MEASURES[key].column.title.rstrip('†')}: {reference.title} against the rest"
    return Table("comparisons", title, columns, tuple(rows), caption, board.scope, "Opponent")


def _difference_column(measure: str) -> Column:
    column = MEASURES[measure].column
    return Column("difference", "Difference", column.digits, "pts" if column.unit == "%" else column.unit, signed=True)


def _evidence(board: Board, judgement: CriterionVerdict) -> str:
    if not any(entry.result.method == protocol().reference for entry in board.entries):
        return "VERA-UAV was not run on these tasks."
    column = _difference_column(judgement.criterion.measure)
    sentences = []
    for comparison in judgement.evidence:
        p_value = f"p = {P_VALUE.show(Estimate(comparison.adjusted_p))}".replace("= <", "< ")
        finding = comparison.finding.value
        if comparison.finding is Claim.BETTER and not supports(judgement.criterion, comparison):
            finding = f"but no better on {MEASURES[judgement.criterion.also_better or ''].column.title}"
        sentences.append(
            f"Against {comparison.opponent.title}: {column.show(comparison.difference)} {column.unit} "
            f"{column.show_interval(comparison.difference)}, {p_value}, {finding}."
        )
    if judgement.missing:
        sentences.append(f"Not run on these tasks: {'; '.join(judgement.missing)}.")
    if confounded(judgement):
        sentences.append("The models or their training differ, so this does not isolate the method.")
    return " ".join(sentences)
