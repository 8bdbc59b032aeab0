"""The tables of results: main, ablation, generalisation, task types and repair efficiency."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from uav_leaderboard.boards import Board
from uav_leaderboard.comparisons import Comparison
from uav_leaderboard.entries import Entry
from uav_leaderboard.measures import MEASURES
from uav_leaderboard.protocol import MethodRole, protocol
from uav_leaderboard.tables.model import Blank, Cell, Column, Estimate, Row, Table
from uav_schemas import Label, TaskType
from uav_schemas.result import TaskScore

INTERVALS = "Brackets hold 95% intervals, clustered by map."
SELF_REPORTED = "† From the method's own log."
GROUPS = {MethodRole.MAIN: "", MethodRole.ABLATION: "Ablations", MethodRole.CONTROL: "Controls"}
TASK_TYPES = {
    TaskType.REACH_AVOID: "Reach and avoid",
    TaskType.ORDERED_WAYPOINTS: "Ordered waypoints",
    TaskType.PATROL_INSPECTION: "Patrol, inspection",
    TaskType.TIME_WINDOW_DELIVERY: "Timed delivery",
    TaskType.EMERGENCY_LANDING: "Emergency landing",
    TaskType.AMBIGUOUS_IMPOSSIBLE: "Ambiguous, impossible",
}
Slice = tuple[str, str, Callable[[TaskScore], bool]]


def main_table(board: Board) -> Table:
    keys = ("net_success", "ess", "fsr", "syntax_validity", "semantic_f1")
    keys_of_cost = ("mean_robustness_m", "optimality_gap", "repair_success", "runtime_s")
    columns = _columns(*keys, *keys_of_cost)
    # A board of ablations alone would otherwise have an empty headline.
    entries = board.having(MethodRole.MAIN, MethodRole.CONTROL) or board.entries
    rows = [replace(_row(board, entry, _measured(entry, columns)), rank=board.rank(entry)) for entry in entries]
    if not board.partial and board.about.split == "test":
        rows += _not_run(board, len(columns))
    order = "Partial runs are not ranked." if board.partial else "Ranked by net success."
    caption = (
        f"{order} Net success: tasks solved, less tasks falsely called safe. ESS: feasible tasks that were flown "
        f"safely. FSR: flights called safe that were not. {INTERVALS} {SELF_REPORTED}"
    )
    return Table("main", "Main results", columns, tuple(rows), caption, board.scope)


def ablation_table(board: Board, comparisons: Sequence[Comparison]) -> Table | None:
    """Each variant, and how far its ESS falls from the full method's with the same model."""
    variants = [entry for entry in board.entries if protocol().method(entry.result.method).variant]
    if len(variants) < 2:
        return None
    full = protocol().reference
    changes = {
        comparison.opponent: comparison
        for comparison in comparisons
        if comparison.measure == "ess" and comparison.reference.result.method == full
        if comparison.reference.result.model == comparison.opponent.result.model
    }
    measured = _columns("net_success", "ess", "fsr", "svr", "unsat_recall", "repair_rounds")
    columns = (
        *measured,
        Column("ess_lost", "ESS lost", 1, "pts", signed=True),
        Column("ess_lost_p_holm", "Holm p", 3, is_p_value=True),
    )
    rows = []
    for name in sorted(protocol().methods, key=lambda name: name != full):
        if variant := protocol().methods[name].variant:
            runs = [entry for entry in variants if entry.result.method == name]
            for entry in runs:
                change = changes.get(entry)
                tested = (change.difference, Estimate(change.adjusted_p)) if change else (Blank.NOT_APPLICABLE,) * 2
                rows.append(
                    replace(_row(board, entry, (*_measured(entry, measured), *tested)), label=variant, group="")
                )
            if not runs:
                rows.append(Row(variant, (Blank.NOT_RUN,) * len(columns)))
    caption = (
        "ESS lost: the full method's ESS less the variant's, with the same model, by McNemar's exact test. "
        f"SVR: returned flights that break a rule or the mission. {INTERVALS} {SELF_REPORTED}"
    )
    return Table("ablation", "Ablations of VERA-UAV", columns, tuple(rows), caption, board.scope, "Variant")


def generalisation_table(board: Board) -> Table:
    slices: list[Slice] = [
        ("all", "All tasks", lambda score: True),
        *((tag, title, _has_tag(tag)) for tag, title in protocol().slices.items()),
        ("impossible", "Impossible", lambda score: score.label is Label.UNSAT),
        ("unclear", "Unclear", lambda score: score.label is Label.NEED_CLARIFICATION),
    ]
    return _sliced(board, "generalisation", "Generalisation", slices)


def task_type_table(board: Board) -> Table:
    slices: list[Slice] = [(kind.value, title, _has_type(kind)) for kind, title in TASK_TYPES.items()]
    return _sliced(board, "task_types", "Task types", slices)


def repair_table(board: Board) -> Table | None:
    entries = [entry for entry in board.entries if any(score.repair_rounds for score in entry.scores)]
    if not entries:
        return None
    keys = ("repair_success", "fail_to_pass", "repair_rounds", "fallback_contribution")
    columns = _columns(*keys, "runtime_s", "runtime_overhead_s", "token_overhead")
    caption = (
        "Repair success: solved, of the tasks whose first round the method itself rejected. Fail to pass: solved, of "
        "those whose first round fails the gold. By fallback: solved tasks that took a symbolic round. Extra: spent "
        f"after the first round, per task. {INTERVALS} {SELF_REPORTED}"
    )
    rows = tuple(_row(board, entry, _measured(entry, columns)) for entry in entries)
    return Table("repair", "Repair efficiency", columns, rows, caption, board.scope)


def _sliced(board: Board, name: str, title: str, slices: Iterable[Slice]) -> Table:
    present = [(key, heading, holds) for key, heading, holds in slices if any(map(holds, board.tasks))]
    success = MEASURES["task_success"]
    columns = tuple(replace(success.column, key=key, title=heading) for key, heading, _ in present)
    rows = tuple(
        _row(board, entry, (success.over(filter(holds, entry.scores)) for _, _, holds in present))
        for entry in board.having(MethodRole.MAIN, MethodRole.CONTROL) or board.entries
    )
    sizes = "; ".join(f"{heading.lower()}: {sum(map(holds, board.tasks))}" for _, heading, holds in present)
    caption = f"Task success: a safe flight, or the right refusal. Tasks per column ({sizes}). {INTERVALS}"
    return Table(name, title, columns, rows, caption, board.scope)


def _not_run(board: Board, width: int) -> list[Row]:
    """The methods and the models of the paper's matrix that have no result here."""
    methods = {entry.result.method for entry in board.entries}
    models = [_squeezed(entry.result.model or "") for entry in board.entries]
    labels = [m.label for name, m in protocol().methods.items() if m.role is MethodRole.MAIN and name not in methods]
    labels += [f"Any method with {m}" for m in protocol().models if not any(_squeezed(m) in used for used in models)]
    return [Row(label, (Blank.NOT_RUN,) * width, group="Not run on the whole split") for label in labels]


def _squeezed(model: str) -> str:
    """Servers spell one model as Qwen/Qwen3-8B or as qwen3:8b."""
    return "".join(filter(str.isalnum, model.lower()))


def _has_tag(tag: str) -> Callable[[TaskScore], bool]:
    return lambda score: tag in score.tags


def _has_type(kind: TaskType) -> Callable[[TaskScore], bool]:
    return lambda score: score.task_type is kind


def _columns(*keys: str) -> tuple[Column, ...]:
    return tuple(MEASURES[key].column for key in keys)


def _measured(entry: Entry, columns: Iterable[Column]) -> list[Cell]:
    return [entry.measure(column.key) for column in columns]


def _row(board: Board, entry: Entry, cells: Iterable[Cell]) -> Row:
    return Row(entry.label, tuple(cells), entry.detail, GROUPS[entry.role], link=board.viewer_link(entry))
