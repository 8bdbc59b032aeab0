import json

import numpy as np
import pytest

from uav_nl2stl.flight_files import read_flight
from uav_nl2stl.geo.frame import LocalFrame
from uav_schemas import InputError

pytest.importorskip("pyproj", reason="needs the [geo] extra")


@pytest.fixture
def item(riverside):
    def make(command, *params, at=None, frame=3, **fields):
        lon, lat = LocalFrame.of(riverside.map).to_degrees(at[:2]) if at else (0, 0)
        values = [*(*params, 0, 0, 0, None)[:4], lat, lon, at[2] if at else 0]
        return {"type": "SimpleItem", "command": command, "frame": frame, "params": values, **fields}

    return make


@pytest.fixture
def read(riverside, tmp_path, item):
    def run(*items, elevation_m=400, ground_elevation_m=None, **fields):
        home = [*item(16, at=(40, 40, 0))["params"][4:6], elevation_m]
        mission = {
            "version": 2,
            "hoverSpeed": 5,
            "plannedHomePosition": home,
            "items": [item(22, at=(40, 40, 20)), *items],
        }
        (tmp_path / "f.plan").write_text(json.dumps({"fileType": "Plan", "version": 1, "mission": mission | fields}))
        return read_flight(tmp_path / "f.plan", riverside, ground_elevation_m=ground_elevation_m)

    return run


def test_speeds_holds_and_the_return_give_the_times(read, item):
    record = read(
        item(16, 3, at=(90, 40, 20)), item(2000, frame=2), item(178, 1, 10, frame=2), item(19, 2, at=(90, 90, 30)),
        item(93, 1, frame=2), item(178, 1, -2, frame=2), item(16, at=(40, 90, 30)), item(178, 3, 2, frame=2), item(20),
    )  # fmt: skip
    assert record.trajectory[:, 0] == pytest.approx([0, 4, 14, 17, 22, 24, 25, 35, 45, 60])
    assert record.trajectory[-1, 1:] == pytest.approx([40, 40, 0])
    assert any("return to launch" in note for note in record.notes)


def test_mixed_altitude_frames_are_converted_or_refused(read, item):
    mixed = [
        item(16, at=(90, 40, 430), frame=0),
        item(16, at=(90, 90, 35), frame=10),
        item(16, at=(40, 90, 40), frame=6),
    ]
    assert read(*mixed).trajectory[:, 3].tolist() == [0, 20, 30, 35, 40]
    assert read(*mixed, elevation_m=0, ground_elevation_m=405).trajectory[2, 3] == 25
    with pytest.raises(InputError, match=r"item 2: is above sea level.*--ground-elevation"):
        read(*mixed, elevation_m=0)


def test_jumps_and_surveys_are_unrolled(read, item):
    legs = [item(16, at=(90, 40, 20), doJumpId=7), item(16, at=(60, 40, 20), doJumpId=8)]
    survey = {
        "type": "ComplexItem",
        "complexItemType": "survey",
        "version": 5,
        "TransectStyleComplexItem": {"Items": legs},
    }
    assert read(survey, item(177, 7, 2, frame=2)).trajectory[2:, 1] == pytest.approx([90, 60] * 3)


def test_what_cannot_be_judged_is_refused(read, item):
    for bad, cause in [
        (item(82, at=(90, 40, 20)), "MAV_CMD 82"),
        (item(179, at=(90, 40, 20)), "MAV_CMD 179"),
        (item(93, -1, 12, frame=2), "MAV_CMD 93"),
        (item(177, 1, -1, frame=2), "set number of times"),
        (item(16, at=(90, 40, 20), frame=1), "MAV_FRAME 1"),
        (item(16, at=(90, 40, None)), "no altitude"),
        (item(16, at=(90, 40, 20), autoContinue=False), "waits for the operator"),
        ({"type": "ComplexItem", "complexItemType": "StructureScan", "version": 3}, "does not store its waypoints"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(bad)
    for fields, cause in [({"version": 7}, "mission.version"), ({"vehicleType": 1}, "no multirotor")]:
        with pytest.raises(InputError, match=cause):
            read(**fields)


def test_a_home_inside_a_building_does_not_lift_the_flight(read, item):
    home = [*item(16, at=(201, 100, 0))["params"][4:6], 400]
    assert read(plannedHomePosition=home).trajectory[:2, 3].tolist() == [0, 20]


WAYPOINTS = "QGC WPL 110\n0\t1\t0\t16\t0\t0\t0\t0\t47.3987\t8.5466\t400\t1\n1\t0\t3\t22\t0\t0\t0\t0\t0\t0\t20.5\t1\n"


@pytest.mark.parametrize("text", [WAYPOINTS, WAYPOINTS.replace(".", ","), WAYPOINTS.replace("\t", " ") + "\n# end\n"])
def test_waypoints_start_at_item_zero(riverside, tmp_path, text):
    (tmp_path / "f.waypoints").write_text(text)
    expected = np.array([[0, 75.49, 111.18, 0], [4.1, 75.49, 111.18, 20.5]])
    assert read_flight(tmp_path / "f.waypoints", riverside).trajectory == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (WAYPOINTS[12:], "QGC WPL 110"),
        (WAYPOINTS[:-3], "line 3"),
        (WAYPOINTS.replace("\n1", "\n2"), "where item 1 should"),
    ],
)
def test_broken_waypoints_name_the_line(riverside, tmp_path, text, cause):
    (tmp_path / "f.waypoints").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_flight(tmp_path / "f.waypoints", riverside)
