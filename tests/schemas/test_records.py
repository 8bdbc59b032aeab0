import gzip
import json
import pickle

import pytest

from uav_schemas import InputError, Prediction, TaskIR, WorldMap
from uav_schemas.errors import MissingExtraError
from uav_schemas.files import read_json_lines, read_record, validate, write_atomically

HOUSE = {"id": "house", "kind": "building", "footprint": [[0, 0], [9, 0], [9, 9]], "z": [0, 9]}


def test_units_become_si():
    task_ir = TaskIR(
        avoid=[{"target": "a", "margin_m": "130 ft"}],
        metric_bounds=[{"signal": "speed", "max": "36 km/h"}, {"signal": "altitude", "min": "0.1km"}],
        time_windows=[{"latest_s": "2.5 min"}],
    )
    assert (task_ir.avoid[0].margin_m, task_ir.time_windows[0].latest_s) == (39.624, 150)
    assert (task_ir.metric_bounds[0].max, task_ir.metric_bounds[1].min) == (10, 100)
    assert TaskIR.model_validate_json(task_ir.model_dump_json()) == task_ir


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"avoids": []}, "avoids: Extra"),
        ({"avoid": [{"target": "a", "margin": 5}]}, "avoid.0.margin: Extra"),
        ({"avoid": [{"target": "a", "margin_m": "5 s"}]}, "not a unit of length"),
        ({"avoid": [{"target": "a", "margin_m": -5}]}, "greater than or equal to 0"),
        ({"avoid": [{"target": "a", "margin_m": True}]}, "not true or false"),
        ({"time_windows": [{"latest_s": float("inf")}]}, "finite"),
        ({"metric_bounds": [{"signal": "speed", "max": "5 m"}]}, "not a unit of speed"),
        ({"metric_bounds": [{"signal": "speed", "max": float("nan")}]}, "metric_bounds.0"),
        ({"metric_bounds": [{"signal": "within"}]}, "target: Field required"),
        ({"goals": [{"name": "g", "action": "reach", "targets": []}]}, "goals.0.targets"),
        ({"schema_version": 3}, "schema_version"),
    ],
)
def test_a_task_ir_drops_nothing_silently(fields, words):
    with pytest.raises(InputError, match=words):
        validate(TaskIR, fields, "mission.json")


@pytest.mark.parametrize(
    ("entities", "words"),
    [
        ([HOUSE, HOUSE], "two entities have the id house"),
        ([HOUSE | {"id": "my house"}], "entities.0.id"),
        ([HOUSE | {"kind": "no-fly"}], "entities.0.kind"),
        ([HOUSE | {"z": [9, 0]}], "low below high"),
        ([HOUSE | {"active": [9, 0]}], "must end after it starts"),
        ([HOUSE | {"active": [9, 9]}], "must end after it starts"),
        ([HOUSE | {"track": [[1, 0, 0], [1, 5, 5]]}], "must rise"),
        ([HOUSE | {"parent": "street"}], "not on the map"),
        ([HOUSE | {"tracks": []}], "entities.0.tracks"),
    ],
)
def test_a_bad_map_is_refused(riverside, entities, words):
    with pytest.raises(InputError, match=words):
        validate(WorldMap, riverside.map.model_dump() | {"entities": entities}, "map.json")


def test_json_lines_survive_other_programs(tmp_path):
    data = '\ufeff{"a": "x\u2028y"}\r\n\r\n{"a": 2}'.encode()
    for name, content in (("rows.jsonl", data), ("rows.jsonl.gz", gzip.compress(data))):
        path = tmp_path / name
        path.write_bytes(content)
        assert list(read_json_lines(path)) == [(f"{path}, line 1", {"a": "x\u2028y"}), (f"{path}, line 3", {"a": 2})]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not valid JSON"),
        (b'{\n"avoid": [}', "line 2, column 11"),
        (b'{"avoid": [{"target": "a"}], "avoid": []}', "given twice"),
        ("{}".encode("utf-16"), "not UTF-8"),
        (b"[" * 200_000, "nested too deeply"),
        (None, "No such file"),
    ],
    ids=["empty", "broken", "repeated", "utf-16", "deep", "missing"],
)
def test_a_bad_file_is_named_in_one_line(tmp_path, content, words):
    path = tmp_path / "mission.json"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=words) as refusal:
        read_record(TaskIR, path)
    assert str(refusal.value).startswith(str(path)) and "\n" not in str(refusal.value)


def test_a_refusal_stays_one_line_whatever_the_key():
    with pytest.raises(InputError) as refusal:
        validate(TaskIR, {"a\nb": 1}, "mission.json")
    assert "\n" not in str(refusal.value)


def test_a_refusal_survives_pickling():
    error = MissingExtraError("This check", "spot")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy)) == (MissingExtraError, str(error))


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    write_atomically(tmp_path / "new" / "a.json", "1")
    with pytest.raises(InputError, match="cannot write"):
        write_atomically(tmp_path / "new", "2")
    assert [path.name for path in tmp_path.rglob("*")] == ["new", "a.json"]
    assert json.loads((tmp_path / "new" / "a.json").read_text()) == 1


def test_a_prediction_reads_back_without_its_nulls():
    """Writers leave nulls out, so no field that may be null may be required."""
    schema = Prediction.model_json_schema()
    for record in (schema, *schema["$defs"].values()):
        for name in record.get("required", ()):
            assert {"type": "null"} not in record["properties"][name].get("anyOf", ()), name
