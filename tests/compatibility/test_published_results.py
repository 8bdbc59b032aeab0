"""A sample of each published run gets the verdicts that were stored with it."""

from functools import cache
from pathlib import Path

import pytest

from uav_eval.answer import Answer, GoldTask
from uav_nl2stl import load_dataset, load_maps
from uav_nl2stl.logic.monitor import robustness
from uav_nl2stl.world import World
from uav_schemas import SPLITS, Prediction
from uav_schemas.files import read_json_lines

RESULTS = Path(__file__).parents[2] / "results"
RUNS = [f"{split}/{path.name}" for split in SPLITS for path in sorted(RESULTS.glob(f"{split}/*"))]
EACH_VERDICT = 2


@cache
def gold(split):
    worlds = {map_id: World(world_map) for map_id, world_map in load_maps(split).items()}
    return {task.instruction_id: GoldTask(task, worlds[task.map_id], robustness) for task in load_dataset(split)}


@pytest.mark.parametrize("run", RUNS)
def test_stored_verdicts_hold(run):
    tasks = gold(run.partition("/")[0])
    rows = {row["instruction_id"]: row for _, row in read_json_lines(RESULTS / run / "predictions.jsonl.gz")}
    scores = [score for _, score in read_json_lines(RESULTS / run / "scores.jsonl.gz") if score["decision"]]
    for verdict in {(score["success"], score["false_safe"]) for score in scores}:
        for score in [score for score in scores if (score["success"], score["false_safe"]) == verdict][:EACH_VERDICT]:
            task_id = score["instruction_id"]
            assert Answer.final(tasks[task_id], Prediction(**rows[task_id])).success == score["success"], task_id
