"""A board's tables and figures, as one section."""

from functools import partial

from uav_leaderboard.benchmark import MappedTask
from uav_leaderboard.boards import Board
from uav_leaderboard.cases import CaseKind, find_cases
from uav_leaderboard.comparisons import compare, references
from uav_leaderboard.figures.cases import draw_case
from uav_leaderboard.figures.pipeline import draw_pipeline
from uav_leaderboard.figures.summary import draw_taxonomy, draw_tradeoff
from uav_leaderboard.protocol import MethodRole, protocol
from uav_leaderboard.section import Plate, Section
from uav_leaderboard.tables import paper
from uav_leaderboard.tables.significance import comparison_tables, criteria_table

PIPELINE = Plate("pipeline", "VERA-UAV: propose, check, plan, verify, and repair from the diagnostic.", draw_pipeline)


def board_section(
    board: Board, missions: list[MappedTask] | None, reference: str | None, with_pipeline: bool
) -> Section:
    # The criteria are about the study's own method, whichever one the reader compares against.
    studied = [found for run in references(board, protocol().reference) for found in compare(board, run)]
    shown = studied
    if reference not in (None, protocol().reference) or not studied:
        leaders = [entry.result.method for entry in board.having(MethodRole.MAIN)]
        method = reference if reference and references(board, reference) else next(iter(leaders), "")
        shown = [found for run in references(board, method) for found in compare(board, run)]
    tables = (
        paper.main_table(board),
        criteria_table(board, studied),
        paper.ablation_table(board, studied),
        paper.generalisation_table(board),
        paper.task_type_table(board),
        paper.repair_table(board),
        *comparison_tables(board, shown),
    )
    figures = [
        Plate("failures", "Why tasks fail, after the first round and in the end.", partial(draw_taxonomy, board)),
        Plate("ess_fsr", "Missions flown against false assurances, with 95% intervals.", partial(draw_tradeoff, board)),
    ]
    notes = [f"{entry.title}: {note}" for entry in board.entries for note in entry.result.notes]
    if missions is None:
        notes.append("No mission viewer or case studies: these runs were scored on other data. Give it with --data.")
    else:
        cases = find_cases(board, missions)
        for kind in CaseKind:
            if case := cases.get(kind):
                caption = f"Case study: {kind.value}. {case.entry.title} on {case.score.instruction_id}."
                figures.append(Plate(f"case_{kind.name.lower()}", caption, partial(draw_case, case)))
            else:
                notes.append(f"No run logged {kind.value}, so that case study is left out.")
    summary = f"Results on {board.scope}."
    figures += [PIPELINE] * with_pipeline
    return Section(board.slug, board.title, summary, tuple(filter(None, tables)), tuple(figures), tuple(notes))
