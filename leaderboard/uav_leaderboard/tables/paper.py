"""The tables of results: main, refusals, ablation, success by kind of task, and repair efficiency."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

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
OWN_MACHINE = "Each runtime is from the machine that its run was made on."
GROUPS = {MethodRole.MAIN: "", MethodRole.ABLATION: "Ablations", MethodRole.CONTROL: "Controls"}
TASK_TYPES = {
    TaskType.REACH_AVOID: "Reach and avoid",
    TaskType.ORDERED_WAYPOINTS: "Ordered waypoints",
    TaskType.PATROL_INSPECTION: "Patrol, inspection",
    TaskType.TIME_WINDOW_DELIVERY: "Timed delivery",
    TaskType.EMERGENCY_LANDING: "Emergency landing",
    TaskType.AMBIGUOUS_IMPOSSIBLE: "Ambiguous, impossible",
}
HEADLINES = (
    "Net success: tasks solved, less tasks falsely called safe. ESS: feasible tasks that were flown safely. "
    "FSR: flights called safe that were not."
)
FLIGHT_MEASURES = (
    *("flyable", "syntax_validity", "semantic_f1"),
    *("mean_robustness_m", "optimality_gap", "repair_success", "runtime_s"),
)
TRANSLATION_MEASURES = ("syntax_validity", "grounding_accuracy", "semantic_f1", "semantic_match")
REFUSAL_MEASURES = {
    "unsat_recall": "",
    "conflict_quality": "Conflict named: impossible tasks refused with the true conflict. ",
    "clarification_recall": "",
    "question_quality": "Question quality: unclear tasks whose question points at the defect. ",
    "questions_asked": "",
    "dialogue_success": "Dialogue success: tasks solved, where a question must be apt and its reply flown. ",
    "pair_consistency": "Pair consistency: tasks of a minimal pair that are solved together with their twin. ",
}


class TaskSlice(NamedTuple):
    """The tasks that one of the viewer's filters keeps."""

    key: str
    heading: str
    filter: str = ""
    value: str = ""

    def holds(self, score: TaskScore) -> bool:
        values = {"tag": score.tags, "type": [score.task_type], "label": [score.label], "grade": [str(score.grade)]}
        return not self.filter or self.value in values[self.filter]


def main_table(board: Board) -> Table:
    columns = _columns("net_success", "ess", "fsr", *(TRANSLATION_MEASURES if board.translation else FLIGHT_MEASURES))
    rows = _ranked_rows(board, columns)
    if board.translation:
        more = f"The reference planner flies each specification. Match: it says the same as the gold. {INTERVALS}"
    else:
        more = f"Flyable: safe flights within the acceleration limit. {INTERVALS} {SELF_REPORTED} {OWN_MACHINE}"
        rows += _not_run(board, len(columns)) if not board.partial and board.about.split == "test" else []
    order = "Partial runs are not ranked." if board.partial else "Ranked by net success."
    title = "Translation results" if board.translation else "Main results"
    return Table("main", title, columns, tuple(rows), f"{order} {HEADLINES} {more}", board.scope)


def narrow_table(board: Board) -> Table:
    columns = _columns("net_success", "ess", "fsr")
    rows, caption = tuple(_ranked_rows(board, columns)), f"{HEADLINES} {INTERVALS}"
    return Table("narrow", "Headline results", columns, rows, caption, board.scope, narrow=True)


def refusal_table(board: Board) -> Table:
    entries = _headline_entries(board)
    keys = [key for key in REFUSAL_MEASURES if any(isinstance(entry.measure(key), Estimate) for entry in entries)]
    columns, caption = _columns(*keys), "".join(REFUSAL_MEASURES[key] for key in keys) + INTERVALS
    rows = tuple(_measured_row(board, entry, columns) for entry in entries)
    return Table("refusals", "Refusals and questions", columns, rows, caption, board.scope)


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
                row = _measured_row(board, entry, measured)
                rows.append(replace(row, label=variant, cells=(*row.cells, *tested), group=""))
            if not runs:
                rows.append(Row(variant, (Blank.NOT_RUN,) * len(columns)))
    caption = (
        "ESS lost: the full method's ESS less the variant's, with the same model, by McNemar's exact test. "
        f"SVR: returned flights that break a rule or the mission. {INTERVALS} {SELF_REPORTED}"
    )
    return Table("ablation", "Ablations of VERA-UAV", columns, tuple(rows), caption, board.scope, "Variant")


def generalisation_table(board: Board) -> Table:
    slices = [
        TaskSlice("all", "All tasks"),
        *(TaskSlice(tag, title, "tag", tag) for tag, title in protocol().slices.items()),
        TaskSlice("impossible", "Impossible", "label", Label.UNSAT),
        TaskSlice("unclear", "Unclear", "label", Label.NEED_CLARIFICATION),
    ]
    return _sliced(board, "generalisation", "Generalisation", slices)


def task_type_table(board: Board) -> Table:
    slices = [TaskSlice(kind.value, title, "type", kind) for kind, title in TASK_TYPES.items()]
    return _sliced(board, "task_types", "Task types", slices)


def difficulty_table(board: Board) -> Table | None:
    grades = sorted({task.grade for task in board.tasks if task.grade is not None})
    slices = [TaskSlice(f"grade_{grade}", f"Grade {grade}", "grade", str(grade)) for grade in grades]
    slices += [TaskSlice(tag, title, "tag", tag) for tag, title in protocol().causes.items()]
    return _sliced(board, "difficulty", "Difficulty", slices) if grades else None


def repair_table(board: Board) -> Table | None:
    entries = [entry for entry in board.entries if any(score.repaired is not None for score in entry.scores)]
    if not entries:
        return None
    keys = ("repair_success", "fail_to_pass", "repair_rounds", "fallback_contribution")
    columns = _columns(*keys, "runtime_s", "runtime_overhead_s", "token_overhead")
    caption = (
        "Repair success: solved, of the tasks whose first round the method itself rejected. Fail to pass: solved, of "
        "those whose first round fails the gold. By fallback: solved tasks that took a symbolic round. Extra: spent "
        f"after the first round, per task. {INTERVALS} {SELF_REPORTED}"
    )
    rows = tuple(_measured_row(board, entry, columns) for entry in entries)
    return Table("repair", "Repair efficiency", columns, rows, caption, board.scope)


def _sliced(board: Board, name: str, title: str, slices: Iterable[TaskSlice]) -> Table:
    members = {each: [at for at, task in enumerate(board.tasks) if each.holds(task)] for each in slices}
    members = {each: tasks for each, tasks in members.items() if tasks}
    success = MEASURES["task_success"]
    columns = tuple(replace(success.column, key=each.key, title=each.heading) for each in members)
    filters = [{"measure": "task_success"} | ({each.filter: each.value} if each.filter else {}) for each in members]

    def row(entry: Entry) -> Row:
        parts = ([entry.scores[at] for at in tasks] for tasks in members.values())
        return _row(board, entry, [success.mean(map(success.of_task, part), part) for part in parts], filters)

    rows = tuple(map(row, _headline_entries(board)))
    sizes = "; ".join(f"{each.heading.lower()}: {len(tasks)}" for each, tasks in members.items())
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


def _headline_entries(board: Board) -> Sequence[Entry]:
    # A board of ablations alone would otherwise have an empty headline.
    return board.having(MethodRole.MAIN, MethodRole.CONTROL) or board.entries


def _columns(*keys: str) -> tuple[Column, ...]:
    return tuple(MEASURES[key].column for key in keys)


def _ranked_rows(board: Board, columns: Sequence[Column]) -> list[Row]:
    return [replace(_measured_row(board, entry, columns), rank=board.rank(entry)) for entry in _headline_entries(board)]


def _measured_row(board: Board, entry: Entry, columns: Sequence[Column]) -> Row:
    filters = [{"measure": column.key} for column in columns]
    if isinstance(fsr := entry.measure("fsr"), Estimate) and fsr.value > 0:
        filters = [{"outcome": "false_safe"} if each["measure"] == "fsr" else each for each in filters]
    return _row(board, entry, [entry.measure(column.key) for column in columns], filters)


def _row(board: Board, entry: Entry, cells: Iterable[Cell], filters: Iterable[dict[str, str]]) -> Row:
    links = tuple(board.viewer_link(entry, **each) for each in filters)
    return Row(entry.label, tuple(cells), entry.detail, GROUPS[entry.role], None, board.viewer_link(entry), links)
