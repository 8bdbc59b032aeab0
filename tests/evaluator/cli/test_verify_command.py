import json
from pathlib import Path

import pytest

from uav_schemas import Diagnostic

CASES = [json.loads(line) for line in (Path(__file__).parents[2] / "data/flights.jsonl").read_text().splitlines()]
TO_THE_CHARGER = [[0, 40, 40, 60], [10, 125, 45, 60]]


@pytest.fixture
def verify(cli, data_dir, tmp_path):
    def run(content, *options, name="flight.json"):
        path = tmp_path / name
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return cli("verify", path, "--map", data_dir / "riverside.map.json", *options)

    return run


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
@pytest.mark.parametrize("form", ["trajectory", "prediction", "table"])
def test_every_example_flight_gets_its_status(verify, case, form):
    name, content = {
        "trajectory": ("f.json", case["trajectory"]),
        "prediction": ("f.json", {"instruction_id": "a", "decision": "SAT", "trajectory": case["trajectory"]}),
        "table": ("f.csv", "t,x,y,z\n" + "\n".join(",".join(map(str, row)) for row in case["trajectory"])),
    }[form]
    finished = verify(content, "--stl", case["stl"], "--json", name=name)
    assert Diagnostic.model_validate_json(finished.out).status == case["status"]
    assert finished.code == {"PASSED": 0, "FAILED": 1}[case["status"]]


def test_the_report_gives_each_margin_and_keeps_brackets(verify):
    finished = verify(TO_THE_CHARGER, "--stl", "F[0,12] in(charger_1) & G(altitude <= 65)")
    rows = {" ".join(line.split()) for line in finished.out.splitlines()}
    assert "ok mission F[0,12] in(charger_1) 15.00 m" in rows
    assert "ok mission G(altitude <= 65) 5.00 m" in rows
    assert "PASSED, with a least margin of 5.00 m" in rows


def test_the_report_of_a_failure_says_where_and_why(verify):
    finished = verify([[0, 150, 100, 60], [12, 310, 100, 60]])
    assert finished.code == 1
    assert "FAILED: G(clearance > 2)" in finished.out
    assert "building_3" in finished.out
    assert "only the standing rules" in finished.out


@pytest.mark.parametrize(("target", "code"), [("charger_1", 0), ("pad_A", 1)])
def test_a_task_ir_is_compiled_from_the_first_point(verify, tmp_path, target, code):
    (tmp_path / "ir.json").write_text(json.dumps({"goals": [{"name": "g", "action": "reach", "targets": [target]}]}))
    assert verify(TO_THE_CHARGER, "--task-ir", tmp_path / "ir.json").code == code


@pytest.mark.parametrize(("place", "code"), [("charging point 1", 0), ("pad B", 1), ("the school", 2)])
def test_the_mission_may_be_a_sentence(verify, place, code):
    done = verify(TO_THE_CHARGER, "--mission", f"Fly to {place}.")
    assert done.code == code
    assert (f"Reach {place}." in done.out) or ("Which one is meant?" in done.err)


def test_from_and_to_choose_a_part_whose_time_starts_at_zero(verify):
    flight = [[0, 40, 40, 100], [10, 40, 40, 60], [20, 125, 45, 60], [30, 125, 45, 100]]
    stl = "G(altitude <= 60) & F[0,10] in(charger_1)"
    assert verify(flight, "--stl", stl).code == 1
    assert verify(flight, "--stl", stl, "--from", 10, "--to", 20).code == 0
    assert verify(flight, "--stl", stl, "--from", 10, "--to", 20.1).code == 1


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("[[0, 1", (), "not valid JSON"),
        ([[0, 1, 2]], (), "[t, x, y, z]"),
        ([[0, 1, 2, 3], [0, 1, 2, 3]], (), "time does not rise"),
        ({"decision": "UNSAT"}, (), "has no trajectory (its decision is UNSAT)"),
        (TO_THE_CHARGER, ("--stl", "F in(nowhere)"), "nowhere"),
        (TO_THE_CHARGER, ("--stl", ""), "column"),
        (TO_THE_CHARGER, ("--stl", "true", "--task-ir", "ir.json"), "not both"),
        (TO_THE_CHARGER, ("--from", 11), "leave none of it"),
        (TO_THE_CHARGER, ("--to", "nan"), "finite"),
        (TO_THE_CHARGER, ("--drift", "--drift-sigma", 0), "sigma"),
    ],
)
def test_bad_input_is_one_line_that_names_the_cause(verify, content, options, cause):
    finished = verify(content, *options, "--json")
    assert (finished.code, finished.out) == (2, "")
    assert cause in finished.err
    assert finished.err.count("\n") == 1


def test_drift_is_added_to_the_json(verify):
    pytest.importorskip("stormpy", reason="needs the [drift] extra")
    finished = verify(TO_THE_CHARGER, "--stl", "G(altitude <= 63)", "--drift", "--json")
    drift = json.loads(finished.out)["drift"]
    assert finished.code == 0
    assert drift["least_room_m"] == pytest.approx(3)
    assert 0.03 < drift["probability"] < 0.5
    assert drift["assumptions"]


def test_a_prediction_brings_its_mission_and_its_endurance(verify, tmp_path):
    task_ir = {"goals": [{"name": "g", "action": "reach", "targets": ["charger_1"]}]}
    planned = {"decision": "SAT", "task_ir": task_ir, "trajectory": TO_THE_CHARGER}
    assert verify(planned).code == 0
    assert "The flight did not reach" in verify(planned | {"trajectory": [[0, 40, 40, 60], [1, 41, 40, 60]]}).out
    assert "was still flying at 8 s, 2 s past the limit" in verify(planned, "--endurance", 8).out
    (tmp_path / "p.json").write_text(json.dumps(planned | {"preflight": {"duration_s": 10, "battery_left_s": 2.5}}))
    assert verify(TO_THE_CHARGER, "--task-ir", tmp_path / "p.json").code == 0
    assert verify([*TO_THE_CHARGER, [13, 125, 45, 60]], "--task-ir", tmp_path / "p.json").code == 1


def test_only_a_clear_pass_exits_0(verify, tmp_path):
    rows = [f"{t},{40 + t / 2},40,60" for t in range(130)]
    whole, holed = ("\n".join(["t,x,y,z", *kept]) for kept in (rows, rows[:20] + rows[110:]))
    assert verify(whole, "--stl", "G(altitude <= 61)", name="f.csv").code == 0
    close = verify(whole, "--stl", "G(altitude <= 61)", "--position-error", 3, name="f.csv")
    assert (close.code, "TOO CLOSE TO CALL" in close.out) == (1, True)
    unseen = verify(holed, "--plot", tmp_path / "f.png", name="f.csv")
    assert (unseen.code, "no position from 19.0 s to 110.0 s" in unseen.out) == (1, True)
    assert (tmp_path / "f.png").read_bytes().startswith(b"\x89PNG")
