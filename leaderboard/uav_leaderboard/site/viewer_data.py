"""The viewer's data files. static/store.js reads them.

boards.js           the boards that can be viewed
BOARD/index.js      every task's instruction and tags, and every run's scores on it: enough to filter
BOARD/map-N.js      one map
BOARD/page-N.js     the gold of a page of tasks, and every run's answers to them

Each holds JSON, gzipped. The answers to one task stand together, where what they share takes no room.
"""

import base64
import gzip
import json
from collections.abc import Sequence
from pathlib import Path

from uav_leaderboard.benchmark import MappedTask
from uav_leaderboard.boards import Board
from uav_leaderboard.entries import Entry
from uav_leaderboard.measures import MEASURES
from uav_leaderboard.site.answers import TaskViews
from uav_leaderboard.site.views import Json, compact_json, map_view
from uav_schemas.files import write_atomically

PAGE_SIZE = 10


def write_board_list(boards: Sequence[Board], folder: Path) -> None:
    _write(folder, "boards", compact_json([{"slug": board.slug, "title": board.title} for board in boards]))


def write_board_data(board: Board, missions: list[MappedTask], folder: Path) -> None:
    worlds = {mission.task.map_id: mission.world for mission in missions}
    numbers = {map_id: number for number, map_id in enumerate(worlds)}
    for map_id, world in worlds.items():
        _write(folder, f"{board.slug}/map-{numbers[map_id]}", compact_json(map_view(world)))
    views = [TaskViews(mission) for mission in missions]
    columns = [[compact_json(each.gold()) for each in views], *(_answers(entry, views) for entry in board.entries)]
    rows = [b"[%b]" % b",".join(row) for row in zip(*columns, strict=True)]
    for page, first in enumerate(range(0, len(rows), PAGE_SIZE)):
        _write(folder, f"{board.slug}/page-{page}", b"[%b]" % b",".join(rows[first : first + PAGE_SIZE]))
    tasks = [
        {
            "id": task.instruction_id,
            "text": task.natural_language_instruction,
            "type": task.task_type,
            "label": task.satisfiability_label,
            "grade": task.grade,
            "tags": task.tags,
            "map": numbers[task.map_id],
        }
        for task in (mission.task for mission in missions)
    ]
    measures = {
        key: {"title": column.title.rstrip("†"), "unit": column.unit, "better": column.better and column.better.name}
        for key, column in ((key, measure.column) for key, measure in MEASURES.items())
    }
    runs = [_run(board, entry) for entry in board.entries]
    index = {"pageSize": PAGE_SIZE, "tasks": tasks, "measures": measures, "runs": runs}
    _write(folder, f"{board.slug}/index", compact_json(index))


def _answers(entry: Entry, views: list[TaskViews]) -> list[bytes]:
    places = {score.instruction_id: at for at, score in enumerate(entry.scores)}
    answered = {
        at: compact_json(views[at].answer(entry.scores[at], prediction))
        for prediction in entry.predictions()
        if (at := places.get(prediction.instruction_id)) is not None
    }
    return [answered.get(at) or compact_json(views[at].answer(score, None)) for at, score in enumerate(entry.scores)]


def _run(board: Board, entry: Entry) -> Json:
    return {
        "name": board.names[entry],
        "title": entry.title,
        "decisions": [score.decision for score in entry.scores],
        "failures": [score.failure for score in entry.scores],
        "terms": {key: entry.terms(key) for key in MEASURES},
    }


def _write(folder: Path, name: str, content: bytes) -> None:
    packed = base64.b64encode(gzip.compress(content, compresslevel=3, mtime=0)).decode()
    write_atomically(folder / f"{name}.js", f'receive({json.dumps(name)},"{packed}");\n')
