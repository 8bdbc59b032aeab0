"""The viewer's data files. static/store.js reads them.

boards.js                the boards that can be viewed
BOARD/index.js           every task's instruction and tags, and every run's failure on it: enough to filter
BOARD/map-N.js           one map
BOARD/gold-PAGE.js       the gold of a page of tasks
BOARD/run-N-PAGE.js      one run's answers to that page
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from uav_leaderboard.benchmark import MappedTask
from uav_leaderboard.boards import Board
from uav_leaderboard.site.answers import Json, answer_view, gold_view
from uav_schemas.files import write_atomically

PAGE_SIZE = 25


def write_board_list(boards: Sequence[Board], folder: Path) -> None:
    _write(folder, "boards", [{"slug": board.slug, "title": board.title} for board in boards])


def write_board_data(board: Board, missions: list[MappedTask], folder: Path) -> None:
    worlds = {mission.task.map_id: mission.world for mission in missions}
    numbers = {map_id: number for number, map_id in enumerate(worlds)}
    for map_id, world in worlds.items():
        _write(folder, f"{board.slug}/map-{numbers[map_id]}", world.map.model_dump(mode="json", exclude_none=True))
    for page, views in _pages([gold_view(mission) for mission in missions]):
        _write(folder, f"{board.slug}/gold-{page}", views)
    for number, entry in enumerate(board.entries):
        predictions = entry.predictions()
        answers = [
            answer_view(mission, score, predictions.get(score.instruction_id))
            for mission, score in zip(missions, entry.scores, strict=True)
        ]
        for page, views in _pages(answers):
            _write(folder, f"{board.slug}/run-{number}-{page}", views)
    tasks = [
        {
            "id": task.instruction_id,
            "text": task.natural_language_instruction,
            "type": task.task_type,
            "label": task.satisfiability_label,
            "tags": task.tags,
            "map": numbers[task.map_id],
        }
        for task in (mission.task for mission in missions)
    ]
    runs = [{"title": entry.title, "failures": [score.failure for score in entry.scores]} for entry in board.entries]
    _write(folder, f"{board.slug}/index", {"pageSize": PAGE_SIZE, "tasks": tasks, "runs": runs})


def _pages(views: list[Json]) -> Iterator[tuple[int, list[Json]]]:
    return enumerate(views[first : first + PAGE_SIZE] for first in range(0, len(views), PAGE_SIZE))


def _write(folder: Path, name: str, value: object) -> None:
    # JSON inside a string: it parses faster than a literal, and a key such as __proto__ stays a key.
    text = json.dumps(json.dumps(value, separators=(",", ":"), allow_nan=False)).replace("<", "\\u003c")
    write_atomically(folder / f"{name}.js", f"receive({json.dumps(name)},{text});\n")
