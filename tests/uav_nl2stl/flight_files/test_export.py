import json

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from uav_nl2stl.flight_files import ExportError, export_flight, read_flight
from uav_nl2stl.flight_files.thinning import thinned
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas import InitialState, InputError

pytest.importorskip("pyproj", reason="needs the [geo] extra")

SUFFIXES = [".plan", ".waypoints", ".geojson"]
MISSION = "F(G[0,3] in(charger_1) & F[3,inf] G in(pad_B)) & G !over(hospital_zone_1)"
MISSION += " & G(altitude >= 20 | takeoff | touchdown)"
FLIGHT = [[0, 40, 40, 30], [8, 125, 45, 40], [12, 125, 45, 40], [32, 60, 240, 60], [46, 35, 445, 60]]


def commands(path):
    return [item["command"] for item in json.loads(path.read_text())["mission"]["items"]]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_flight_survives_the_round_trip_with_take_off_and_landing(riverside, tmp_path, suffix):
    report = export_flight(FLIGHT, MISSION, riverside, None, tmp_path / f"f{suffix}")
    back = read_flight(report.path, riverside).trajectory
    expected = [[0, 40, 40, 0], *([t + 6, x, y, z] for t, x, y, z in FLIGHT), [64, 35, 445, 0]]
    assert back == pytest.approx(np.array(expected), abs=0.02)
    assert np.array_equal(back, report.trajectory)
    assert verify(back, riverside, MISSION).passed


def test_the_plan_has_the_fields_of_the_format(riverside, tmp_path):
    export_flight(FLIGHT, MISSION, riverside, None, tmp_path / "f.plan")
    plan = json.loads((tmp_path / "f.plan").read_text())
    assert (plan["fileType"], plan["version"], plan["mission"]["version"], plan["geoFence"]["version"]) == (
        "Plan",
        1,
        2,
        2,
    )
    items = plan["mission"]["items"]
    assert [item["doJumpId"] for item in items] == list(range(1, len(items) + 1))
    moves = [
        (item["command"], item["frame"], item["params"][0], item["params"][6])
        for item in items
        if item["command"] != 178
    ]
    assert moves == [(22, 3, 0, 30), (16, 3, 4, 40), (16, 3, 0, 60), (16, 3, 0, 60), (21, 3, 0, 0)]
    # 40 m north and east of the origin, by the lengths of a degree at this latitude.
    assert plan["mission"]["plannedHomePosition"][:2] == pytest.approx(
        [47.3977 + 40 / 111_178, 8.5456 + 40 / 75_489], abs=3e-7
    )


def test_the_geofence_holds_the_map_and_what_is_forbidden(riverside, tmp_path):
    export_flight(FLIGHT, MISSION, riverside, None, tmp_path / "f.plan")
    fences = json.loads((tmp_path / "f.plan").read_text())["geoFence"]["polygons"]
    rings = [
        shapely.LinearRing(LocalFrame.of(riverside.map).to_metres(np.fliplr(fence["polygon"]))) for fence in fences
    ]
    assert [fence["inclusion"] for fence in fences] == [True, False, False, False]
    assert not any(ring.is_ccw for ring in rings)
    expected = [(0, 0, 500, 500), (220, 400, 320, 490), (440, 10, 500, 70), (180, 190, 290, 290)]
    assert shapely.bounds(rings) == pytest.approx(np.array(expected), abs=0.02)


def test_what_the_format_cannot_hold_is_named(riverside, tmp_path):
    waiting = [[0, 430, 40, 60], [61, 430, 40, 60], [66, 470, 40, 60]]
    notes = " ".join(export_flight(waiting, "F[0,90] in(pad_D)", riverside, None, tmp_path / "f.plan").notes)
    assert "enforces this timing: F[0,90] in(pad_D); keeping clear of closure_1" in notes
    assert "leaves out closure_1" in notes


def test_a_stay_that_is_a_slow_pass_keeps_its_length_and_is_named(riverside, tmp_path):
    stay = "F(G[0,3] in(charger_1) & F[3,inf] true)"
    flight = [
        [0, 20, 45, 30],
        [3, 60, 45, 30],
        [7, 109, 45, 30],
        [9, 120, 45, 30],
        [11, 141, 45, 30],
        [15, 190, 45, 30],
    ]
    report = export_flight(flight, stay, riverside, None, tmp_path / "f.plan")
    assert report.trajectory[:, 1] == pytest.approx([20, 20, 109, 120, 141, 190], abs=0.02)
    assert any("the stay G[0,3] in(charger_1)" in note for note in report.notes)
    assert not any("the stay" in note for note in export_flight(FLIGHT, stay, riverside, None, report.path).notes)


def test_pymavlink_loads_the_waypoints(riverside, tmp_path):
    loader = pytest.importorskip("pymavlink.mavwp", reason="needs the [geo] extra").MAVWPLoader()
    export_flight(FLIGHT, MISSION, riverside, None, tmp_path / "f.waypoints")
    loader.load(str(tmp_path / "f.waypoints"))
    moves = [item for item in loader.wpoints if item.command != 178]
    assert [(item.command, item.z) for item in moves] == [(16, 0), (22, 30), (16, 40), (16, 60), (16, 60), (21, 0)]
    assert LocalFrame.of(riverside.map).to_metres((moves[2].y, moves[2].x)) == pytest.approx([125, 45], abs=0.02)


@pytest.mark.parametrize(
    ("flight", "stl", "endurance_s", "cause"),
    [
        ([[0, 150, 100, 60], [12, 310, 100, 60]], "true", None, "the flight breaks G.clearance"),
        ([[0, 230, 100, 90], [9, 150, 100, 90]], "true", None, "take-off and landing.*building_3"),
        (FLIGHT, "F[0,9] in(charger_1)", None, "take-off and landing.*charger_1"),
        (FLIGHT, "true", 60, "take-off and landing.*time <= 60"),
    ],
)
def test_a_flight_that_fails_from_the_ground_is_not_written(riverside, tmp_path, flight, stl, endurance_s, cause):
    (tmp_path / "f.plan").write_text("old")
    start = InitialState(**dict(zip("xyz", flight[0][1:], strict=True)), endurance_s=endurance_s)
    with pytest.raises(ExportError, match=cause):
        export_flight(flight, stl, riverside, start, tmp_path / "f.plan")
    assert (tmp_path / "f.plan").read_text() == "old"


def test_a_flight_that_ends_away_from_a_pad_hovers(riverside, tmp_path):
    report = export_flight(FLIGHT[:2], "F in(charger_1)", riverside, None, tmp_path / "f.plan")
    assert commands(report.path)[-1] == 17
    assert report.trajectory[-1, 3] == 40


def test_heights_count_from_a_roof_pad(riverside, tmp_path):
    flight = [[0, 410, 250, 60], [5, 410, 200, 60], [10, 410, 250, 60]]
    report = export_flight(flight, "F G in(roof_pad_9)", riverside, None, tmp_path / "f.plan")
    items = json.loads(report.path.read_text())["mission"]["items"]
    assert [item["Altitude"] for item in items if item["frame"] == 3] == [20, 20, 20, 0]
    assert report.trajectory[:, 3].tolist() == [40, 60, 60, 60, 40]


def test_waits_on_the_ground_and_a_leg_level_with_home_are_kept(riverside, tmp_path):
    flight = [[0, 410, 250, 40], [5, 410, 250, 40], [9, 410, 250, 60], [14, 410, 200, 60], [18, 410, 200, 40]]
    flight += [[22, 410, 200, 60], [27, 410, 250, 60], [31, 410, 250, 40], [33, 410, 250, 40]]
    report = export_flight(flight, None, riverside, None, tmp_path / "f.plan")
    assert [command for command in commands(report.path) if command != 178] == [93, 22, 16, 16, 16, 16, 21, 93]
    assert report.trajectory == pytest.approx(np.array(flight), abs=0.03)


def test_the_added_legs_keep_the_missions_speed_limit(riverside, tmp_path):
    report = export_flight([[0, 40, 400, 30], [25, 40, 450, 30]], "G(speed <= 2)", riverside, None, tmp_path / "f.plan")
    assert report.trajectory[-1, 0] == pytest.approx(55, abs=0.1)


def test_thinning_is_made_finer_until_the_flight_passes(riverside, tmp_path):
    bulge = [[0, 150, 189.9, 60], [5, 200, 189.7, 60], [14, 290, 189.9, 60], [17, 320, 190.2, 60]]
    assert len(export_flight(bulge, "true", riverside, None, tmp_path / "f.plan").trajectory) == 3
    assert len(export_flight(bulge, "G !over(hospital_zone_1)", riverside, None, tmp_path / "f.plan").trajectory) > 3


def test_a_wrong_name_or_a_map_with_no_origin_is_refused(riverside, tmp_path):
    with pytest.raises(InputError, match="must end in"):
        export_flight(FLIGHT, None, riverside, None, tmp_path / "f.kml")
    with pytest.raises(InputError, match="no origin"):
        export_flight(FLIGHT, None, World(riverside.map.model_copy(update={"origin": None})), None, tmp_path / "f.plan")


def wander(seed):
    """A flight through open air, with holds, vertical legs and legs at exactly the speed limit."""
    rng = np.random.default_rng(seed)
    points = [np.array([0, 100, 100, 60.0])]
    for _ in range(12):
        step = (rng.uniform((20, 20, 25), (190, 290, 110)) - points[-1][1:]) * rng.choice([0, 0.002, 1, 1], size=3)
        duration_s = max(np.linalg.norm(step) / 15, abs(step[2]) / 5) * rng.choice([1, 1, 1.7]) or 2.5
        points.append(points[-1] + [duration_s, *step])
    return np.array(points)


def distances_to_path(points, path):
    starts, legs = path[:-1, 1:], np.diff(path[:, 1:], axis=0)
    offsets = points[:, None, 1:] - starts
    along = np.clip((offsets * legs).sum(axis=2) / np.maximum((legs**2).sum(axis=1), 1e-12), 0, 1)
    return np.linalg.norm(offsets - along[..., None] * legs, axis=2).min(axis=1)


@given(st.integers(0, 10**6))
def test_any_flight_comes_back_within_half_a_metre(riverside, tmp_path_factory, seed):
    flight = wander(seed)
    back = export_flight(flight, None, riverside, None, tmp_path_factory.getbasetemp() / "any.plan").trajectory
    dense = positions_at(flight, np.linspace(0, flight[-1, 0], 300))
    assert distances_to_path(dense, back).max() < 0.5
    assert distances_to_path(back[1:], flight).max() < 0.5


def test_thinning_keeps_a_turn_back_along_the_same_line():
    there_and_back = np.array([[0, 0, 0, 9], [1, 8, 0, 9], [2, 2, 0, 9], [3, 10, 0, 9.0]])
    assert len(thinned(there_and_back, 0.4, keep_pace=False)) == 4
