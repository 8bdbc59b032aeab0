import pytest

from uav_nl2stl.mission import MissionError, compile_mission, type_check
from uav_schemas import InitialState, TaskIR

START = InitialState(x=50, y=50, z=50)
A, B = ({"name": place.lower(), "action": "reach", "targets": [place]} for place in "AB")
PATROL = {"name": "p", "action": "patrol", "targets": ["A", "B"]}


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"goals": [A | {"targets": ["towr"]}]}, "goals.0", "did you mean tower"),
        ({"avoid": [{"target": "E"}]}, "avoid.0", "no entity"),
        ({"metric_bounds": [{"signal": "within", "target": "E"}]}, "metric_bounds.0", "no entity"),
        ({"fallbacks": [{"goal": "a", "targets": ["E"]}]}, "fallbacks.0", "no entity"),
        ({"entities": [{"id": "E"}]}, "entities.0", "no entity"),
        ({"entities": [{"id": "A", "select": {"rank": "nearest", "kind": "pad"}}]}, "entities.0", "is taken"),
        ({"entities": [{"id": "n", "select": {"rank": "nearest"}}]}, "entities.0", "kind or a category"),
        ({"goals": [A, A]}, "goals.0", "two goals"),
        ({"goals": [A | {"laps": 2}]}, "goals.0", "only a patrol"),
        ({"goals": [PATROL | {"laps": 25}]}, "goals", "past the limit"),
        ({"avoid": [{"target": "B", "until": "z"}]}, "avoid.0", "no goal"),
        ({"sequence": [{"before": "a", "after": "z"}]}, "sequence.0", "no goal"),
        ({"sequence": [{"before": "a", "after": "a"}]}, "sequence", "circle"),
        ({"sequence": [{"before": "a", "after": "b"}, {"before": "b", "after": "a"}]}, "sequence", "circle"),
        ({"metric_bounds": [{"signal": "speed"}]}, "metric_bounds.0", "neither"),
        ({"time_windows": [{"goal": "a"}]}, "time_windows.0", "neither"),
        ({"time_windows": [{"goal": "z", "latest_s": 5}]}, "time_windows.0", "no goal"),
        ({"time_windows": [{"earliest_s": 5}]}, "time_windows.0", "needs a goal"),
        ({"goals": [PATROL], "fallbacks": [{"goal": "p", "targets": ["C"]}]}, "fallbacks.0", "no fallback"),
    ],
)
def test_an_ill_typed_mission_has_no_formula(street, fields, field, words):
    task_ir = TaskIR.model_validate({"goals": [A, B]} | fields)
    assert type_check(task_ir, street)[0].field == field
    with pytest.raises(MissionError, match=words):
        compile_mission(task_ir, street, START)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"uncertainty": [{"reason": "unsupported", "text": "follow the car"}]}, "needs clarification"),
        ({"entities": [{"id": "n", "select": {"rank": "southmost", "kind": "pad"}}]}, "fits B and C and D"),
        ({"entities": [{"id": "n", "select": {"rank": "nearest", "kind": "charger"}}]}, "fits no place"),
        ({"goals": [PATROL | {"laps": 24}]}, "past the limit"),
    ],
)
def test_a_well_typed_mission_may_still_have_none(street, fields, words):
    task_ir = TaskIR.model_validate({"goals": [A]} | fields)
    assert type_check(task_ir, street) == []
    with pytest.raises(MissionError, match=words):
        compile_mission(task_ir, street, START)
