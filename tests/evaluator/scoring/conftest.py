"""A small dataset on the riverside map, with flights written out so that the tests can reason about them."""

import json
import math

import pytest

from uav_eval import evaluate, gold_predictions
from uav_nl2stl.logic import to_text
from uav_nl2stl.mission import compile_mission
from uav_schemas import InitialState, Task, TaskIR

START = InitialState(x=40, y=40, z=60, endurance_s=200)


def flight(*stops, speed_mps=10.0):
    """From the start through (x, y) or (x, y, z) points; a bare number is a wait."""
    points = [[0.0, *START.position]]
    for stop in stops:
        t, *here = points[-1]
        there = [*stop, here[2]][:3] if isinstance(stop, tuple) else here
        points.append([t + (math.dist(here, there) / speed_mps if isinstance(stop, tuple) else stop), *there])
    return points


def goal(name, action, *targets, **more):
    return {"name": name, "action": action, "targets": list(targets), **more}


MISSIONS = {
    "reach": {
        "type": "reach_avoid",
        "label": "SAT",
        "task_ir": {
            "goals": [goal("g", "reach", "pad_B")],
            "avoid": [{"target": "school_zone_1"}],
            "metric_bounds": [{"signal": "altitude", "max": 70.104}],
        },
        "flight": flight((10, 150), (10, 240), (35, 455)),
    },
    "deliver": {
        "type": "time_window_delivery",
        "label": "SAT",
        "task_ir": {
            "goals": [goal("a", "hold", "charger_1"), goal("b", "reach", "school_zone_1"), goal("c", "land", "pad_B")],
            "sequence": [{"before": "a", "after": "b"}, {"before": "b", "after": "c"}],
            "time_windows": [{"goal": "a", "latest_s": 12}],
        },
        "flight": flight((125, 45), 4, (50, 200), (35, 455)),
    },
    "nearest": {
        "type": "emergency_landing",
        "label": "SAT",
        "task_ir": {
            "entities": [{"id": "there", "select": {"rank": "nearest", "kind": "charger"}}],
            "goals": [goal("g", "land", "there")],
        },
        "flight": flight((125, 40)),
    },
    "late": {
        "type": "ambiguous_impossible",
        "label": "UNSAT",
        "task_ir": {"goals": [goal("g", "reach", "pad_A")], "time_windows": [{"goal": "g", "latest_s": 20}]},
    },
    "vague": {
        "type": "ambiguous_impossible",
        "label": "NEED_CLARIFICATION",
        "task_ir": {"uncertainty": [{"reason": "several_matches", "text": "the school"}]},
    },
}


@pytest.fixture(scope="session")
def fly():
    return flight


@pytest.fixture(scope="session")
def data(riverside, tmp_path_factory):
    """The same five missions as `dev` and as `test`, with ids such as dev-reach."""
    folder = tmp_path_factory.mktemp("data")
    info = {"version": "0.1", "hash": "ab" * 32, "seed": 0, "splits": {"dev": len(MISSIONS), "test": len(MISSIONS)}}
    (folder / "dataset.json").write_text(json.dumps(info))
    for split in info["splits"]:
        (folder / split).mkdir()
        tasks = [_task(f"{split}-{name}", mission, riverside) for name, mission in MISSIONS.items()]
        (folder / split / "tasks.jsonl").write_text("".join(task.model_dump_json() + "\n" for task in tasks))
        row = {"map_id": "riverside", "map": riverside.map.model_dump_json()}
        (folder / split / "maps.jsonl").write_text(json.dumps(row))
    return folder


def _task(task_id, mission, world):
    task_ir = TaskIR.model_validate(mission["task_ir"])
    compiled = None if task_ir.uncertainty else compile_mission(task_ir, world, START)
    reference = mission.get("flight")
    return Task(
        instruction_id=task_id,
        map_id="riverside",
        natural_language_instruction="Scoring does not read this.",
        initial_state=START,
        entity_annotations=(),
        gold_task_ir=task_ir.model_dump_json(exclude_defaults=True),
        gold_ltl=compiled and to_text(compiled.ltl),
        gold_stl=compiled and to_text(compiled.stl),
        satisfiability_label=mission["label"],
        reference_trajectory=reference,
        failure_type=None,
        oracle_cost=reference and reference[-1][0],
        task_type=mission["type"],
        tags=("=long", "unseen_map") if len(task_ir.goals) > 1 else ("unseen_map",),
    )


@pytest.fixture
def gold(data):
    """The gold rows of dev as dicts, by mission name."""
    rows = [prediction.model_dump(mode="json", exclude_none=True) for prediction in gold_predictions("dev", data)]
    return {row["instruction_id"].removeprefix("dev-"): row for row in rows}


@pytest.fixture
def score(data):
    """The score of one mission, answered alone."""

    def run(mission, decision="SAT", **fields):
        task_id = f"dev-{mission}"
        scores = evaluate([{"instruction_id": task_id, "decision": decision, **fields}], "dev", data=data).scores
        return next(score for score in scores if score.instruction_id == task_id)

    return run


@pytest.fixture
def save(tmp_path):
    def write(rows, name="predictions.jsonl"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return tmp_path / name

    return write
