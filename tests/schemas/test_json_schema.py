import json
from functools import cache

import pytest
from jsonschema import Draft202012Validator

from uav_eval import evaluate, export_inputs, gold_predictions
from uav_nl2stl.dataset import data_folder
from uav_schemas import SPLITS
from uav_schemas.files import read_json_lines
from uav_schemas.json_schema import FORMATS, generate_schema, schema_path


@cache
def validator(name):
    return Draft202012Validator(json.loads(schema_path(name).read_text()))


def rows(path):
    return [row for _, row in read_json_lines(path)]


def check(name, values):
    assert values
    # Paths only: a failure must not print a held-out task.
    assert [error.json_path for value in values for error in validator(name).iter_errors(value)] == []


@pytest.mark.parametrize("name", FORMATS)
def test_the_shipped_file_is_current(name):
    Draft202012Validator.check_schema(validator(name).schema)
    assert validator(name).schema == generate_schema(name), "run python -m uav_schemas.json_schema"


def test_no_other_schema_ships():
    assert set(schema_path("map").parent.iterdir()) == set(map(schema_path, FORMATS))


@pytest.mark.parametrize("split", SPLITS)
def test_the_shipped_data_fits(split):
    """A sample of each file; `uav-eval audit` checks every row."""
    tasks, maps, manifest = (rows(data_folder() / split / f"{name}.jsonl") for name in ("tasks", "maps", "manifest"))
    check("task", tasks[::10])
    check("task_ir", [json.loads(task["gold_task_ir"]) for task in tasks[::10]])
    check("map", [json.loads(row["map"]) for row in maps[::10]])
    check("manifest", manifest[::10])


def test_what_the_evaluator_writes_fits(tmp_path):
    export_inputs("dev", tmp_path / "inputs.jsonl")
    evaluate(gold_predictions("dev")[:20], "dev").write(tmp_path)
    check("input", rows(tmp_path / "inputs.jsonl")[:3])
    check("prediction", rows(tmp_path / "predictions.jsonl.gz"))
    check("score", rows(tmp_path / "scores.jsonl.gz")[:40])
    check("result", [json.loads((tmp_path / "result.json").read_text())])


@pytest.mark.parametrize(
    ("name", "good", "damage"),
    [
        ("prediction", {"instruction_id": "dev-1", "decision": "SAT"}, {"decision": "maybe"}),
        ("task_ir", {"avoid": [{"target": "a", "margin_m": "30 ft"}]}, {"avoids": []}),
        ("task_ir", {"goals": [{"name": "g", "action": "land", "targets": ["a"]}]}, {"goals": [{"name": "g"}]}),
        ("submission", {"subset": ["dev-1"]}, {"schema_version": 2}),
    ],
)
def test_the_schemas_refuse(name, good, damage):
    assert validator(name).is_valid(good) and not validator(name).is_valid(good | damage)
