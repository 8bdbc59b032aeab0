"""A board's tables and figures, as one section."""

from collections.abc import Collection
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


def board_section(board: Board, reference: str | None) -> Section:
    # The criteria are about the study's own method, whichever one the reader compares against.
    studied = [found for run in references(board, protocol().reference) for found in compare(board, run)]
    shown = studied
    if reference not in (None, protocol().reference) or not studied:
        leaders = [entry.result.method for entry in board.having(MethodRole.MAIN)]
        method = reference if reference and references(board, reference) else next(iter(leaders), "")
        shown = [found for run in references(board, method) for found in compare(board, run)]
    tables = (
        paper.main_table(board),
        paper.narrow_table(board),
        paper.refusal_table(board),
        None if board.translation else criteria_table(board, studied),
        paper.ablation_table(board, studied),
        paper.difficulty_table(board),
        paper.generalisation_table(board),
        paper.task_type_table(board),
        paper.repair_table(board),
        *comparison_tables(board, shown),
    )
    figures = (
        Plate("failures", "Why tasks fail, after the first round and in the end.", partial(draw_taxonomy, board)),
        Plate("ess_fsr", "Missions flown against false assurances, with 95% intervals.", partial(draw_tradeoff, board)),
    )
    notes = tuple(f"{entry.title}: {note}" for entry in board.entries for note in entry.result.notes)
    controls = {entry.label: protocol().method(entry.result.method).about for entry in board.having(MethodRole.CONTROL)}
    guide = [f"“{label}” {about}" for label, about in controls.items() if about]
    summary = f"Results on {board.scope}."
    if guide:
        summary += f" Controls are reference rows, not methods: {'; '.join(guide)}."
    return Section(board.slug, board.title, summary, tuple(filter(None, tables)), figures, notes)


def case_plates(board: Board, missions: list[MappedTask], kinds: Collection[CaseKind]) -> dict[CaseKind, Plate]:
    return {
        kind: Plate(
            f"case_{kind.name.lower()}",
            f"Case study: {kind.value}. {case.entry.title} on {case.score.instruction_id}.",
            partial(draw_case, case),
        )
        for kind, case in find_cases(board, missions, kinds).items()
    }
