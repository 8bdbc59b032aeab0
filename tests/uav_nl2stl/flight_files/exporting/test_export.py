import json
import math
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from uav_nl2stl.flight_files import ExportError, Finish, PlanOptions, export_flight, read_flight
from uav_nl2stl.flight_files.exporting.thinning import thinned
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.planning import fly_mission
from uav_nl2stl.verifier import Flight
from uav_nl2stl.world import World
from uav_schemas import InitialState, InputError, TaskIR
from uav_schemas.vehicle import load_vehicle
from uav_schemas.world import Entity

pytest.importorskip("pyproj", reason="needs the [geo] extra")

MISSION = "F(G[0,3] in(charger_1) & F[3,inf] G in(pad_B)) & G !over(hospital_zone_1)"
MISSION += " & G(altitude >= 20 | takeoff | touchdown)"
FLIGHT = [[0, 40, 40, 30], [8, 125, 45, 40], [12, 125, 45, 40], [32, 60, 240, 60], [46, 35, 445, 60]]


@pytest.fixture
def export(riverside, tmp_path):
    def run(flight=FLIGHT, stl=MISSION, suffix=".plan", endurance_s=None, world=riverside, **options):
        start = InitialState(**dict(zip("xyz", flight[0][1:], strict=True)), endurance_s=endurance_s)
        return export_flight(flight, stl, world, start, tmp_path / f"f{suffix}", **options)

    return run


def items(report):
    return json.loads(report.path.read_text())["mission"]["items"]


def commands(report):
    return [item["command"] for item in items(report)]


def planned(task_ir, world, x, y):
    start = InitialState(x=x, y=y, z=float(world.ground_m(x, y)))
    mission = compile_mission(TaskIR.model_validate(task_ir), world, start)
    return fly_mission(mission, world, start, vehicle=load_vehicle()).trajectory, mission.stl


@pytest.mark.parametrize("suffix", [".plan", ".waypoints", ".kmz", ".csv"])
def test_the_file_read_back_is_the_flight_that_was_verified(export, riverside, suffix):
    report = export(suffix=suffix)
    back = read_flight(report.path, riverside, plan_options=PlanOptions(finish=Finish.LAND))
    assert np.array_equal(back.trajectory, report.trajectory)
    assert back.trajectory[[0, -1], 1:].ravel() == pytest.approx([40, 40, 0, 35, 445, 0], abs=0.02)
    assert back.plan.verify(riverside, MISSION)[0].passed


def test_a_line_keeps_the_planned_times(export, riverside):
    expected = [[0, 40, 40, 0], *([t + 6, x, y, z] for t, x, y, z in FLIGHT), [64, 35, 445, 0]]
    assert read_flight(export(suffix=".geojson").path, riverside).trajectory == pytest.approx(
        np.array(expected), abs=0.02
    )
    line = ElementTree.parse(export(suffix=".kml").path).findtext(".//{*}LineString/{*}coordinates")
    assert [float(point.split(",")[2]) for point in line.split()] == [row[3] for row in expected]


@pytest.mark.parametrize(("autopilot", "firmware"), [(None, 0), ("ardupilot", 3), ("px4", 12)])
def test_the_plan_has_the_fields_of_the_format(export, autopilot, firmware):
    report = export(autopilot=autopilot)
    plan = json.loads(report.path.read_text())
    assert (plan["fileType"], plan["version"], plan["mission"]["firmwareType"]) == ("Plan", 1, firmware)
    assert [item["doJumpId"] for item in items(report)] == list(range(1, len(items(report)) + 1))
    moves = [(item["command"], item["params"][0], item["params"][6]) for item in items(report) if item["frame"] == 3]
    assert moves == [(22, 0, 30), (16, 4, 40), (16, 0, 60), (16, 0, 60), (21, 0, 0)]
    # 40 m north and east of the origin, by the lengths of a degree at this latitude.
    home = [47.3977 + 40 / 111_178, 8.5456 + 40 / 75_489]
    assert plan["mission"]["plannedHomePosition"][:2] == pytest.approx(home, abs=3e-7)


def test_pymavlink_loads_the_waypoints(export, riverside):
    loader = pytest.importorskip("pymavlink.mavwp", reason="needs the [geo] extra").MAVWPLoader()
    loader.load(str(export(suffix=".waypoints").path))
    moves = [item for item in loader.wpoints if item.command != 178]
    assert [(item.command, item.z) for item in moves] == [(16, 0), (22, 30), (16, 40), (16, 60), (16, 60), (21, 0)]
    assert LocalFrame.of(riverside.map).to_metres((moves[2].y, moves[2].x)) == pytest.approx([125, 45], abs=0.02)


def test_the_archive_holds_the_same_route_in_both_its_files(export, riverside, tmp_path):
    report = export(suffix=".kmz")
    with zipfile.ZipFile(report.path) as archive:
        assert archive.namelist() == ["wpmz/template.kml", "wpmz/waylines.wpml"]
        template = archive.extract("wpmz/template.kml", tmp_path)
    assert read_flight(template, riverside).trajectory == pytest.approx(report.trajectory)


def test_a_hover_at_the_end_has_no_null_that_arducopter_would_refuse(export):
    report = export(FLIGHT[:2], "F in(charger_1)")
    assert commands(report)[-1] == 17
    assert {item["command"] for item in items(report) if None in item["params"]} <= {16, 21, 22}


def test_an_out_and_back_is_a_handful_of_items_that_end_in_a_return(export):
    angles = np.linspace(-math.pi / 2, math.pi / 2, 30)
    turn = np.column_stack([30 + np.arange(30) / 5, 122 + 3 * np.cos(angles), 45 + 3 * np.sin(angles), np.full(30, 30)])
    flight = [[0, 40, 45, 0], [15, 40, 45, 30], *turn.tolist(), [50, 40, 45, 30], [75, 40, 45, 0]]
    assert commands(export(flight, "F in(charger_1)")) == [22, 178, 16, 16, 20]


def test_a_goal_is_entered_deeper_than_the_acceptance_radius(export):
    report = export([[0, 40, 45, 30], [10, 110.2, 45, 30], [20, 40, 100, 30]], "F in(charger_1)")
    assert report.trajectory[:, 1].max() > 111


def test_a_slow_pass_and_a_wait_for_a_closure_are_kept(export, riverside):
    stay = "F(G[0,20] in(charger_1) & F[20,inf] true)"
    assert export([[0, 20, 45, 30], [9, 109, 45, 30], [31, 141, 45, 30], [36, 190, 45, 30]], stay).diagnostic.passed
    waiting = export([[0, 400, 40, 10], [57, 400, 40, 10], [67, 470, 40, 10]], "F[0,70] in(pad_D)")
    assert waiting.trajectory[np.argmax(waiting.trajectory[:, 1] > 440), 0] > 60
    assert "closure_1, which comes and goes" in " ".join(waiting.notes)


def test_a_deadline_is_met_by_flying_faster_within_the_vehicles_limit(export):
    flight, deadline = [[0, 40, 40, 0], [4, 40, 40, 20], [54, 40, 445, 20]], "F[0,54] in(pad_B)"
    assert "faster than planned" in " ".join(export(flight, deadline, autopilot="px4").notes)
    slow = load_vehicle("px4").model_copy(update={"speed_mps": 8, "max_speed_mps": 8})
    with pytest.raises(ExportError, match=r"flown by PX4, the flight breaks F\[0,54\]"):
        export(flight, deadline, autopilot="px4", vehicle=slow)


def test_a_climb_that_only_arducopter_can_be_told_to_make(export):
    flight, deadline = [[0, 40, 40, 0], [1, 40, 40, 5], [24, 60, 40, 115]], "F[0,33](z > 110)"
    assert [178, 2] in [
        [item["command"], item["params"][0]] for item in items(export(flight, deadline, autopilot="ardupilot"))
    ]
    with pytest.raises(ExportError):
        export(flight, deadline, autopilot="px4")
    assert export(flight, deadline, parameters={"MPC_Z_V_AUTO_UP": 5}).diagnostic.passed


@pytest.mark.parametrize(
    ("autopilot", "first_row"),
    [("px4", "1\t1\tMPC_Z_VEL_MAX_UP\t"), ("ardupilot", "WPNAV_SPEED_UP,")],
    ids=["px4", "ardupilot"],
)
def test_tuning_writes_the_parameters_without_which_the_plan_fails(export, riverside, autopilot, first_row):
    flight, deadline = [[0, 40, 40, 0], [4, 40, 40, 20], [32, 40, 445, 20]], "F[0,39] in(pad_B)"
    with pytest.raises(ExportError, match="--tune"):
        export(flight, deadline, autopilot=autopilot)
    report = export(flight, deadline, autopilot=autopilot, tune=True)
    assert report.notes[0].startswith(f"LOAD {report.tuned}")
    assert next(row for row in report.tuned.read_text().splitlines() if row[0] != "#").startswith(first_row)
    for parameters in (None, report.tuned):
        record = read_flight(report.path, riverside, plan_options=PlanOptions.from_text(parameters=parameters))
        assert record.verify(riverside, deadline)[0].passed == bool(parameters)


def test_tuning_is_a_last_resort_within_the_aircrafts_own_limits(export):
    flight = [[0, 40, 40, 0], [4, 40, 40, 20], [32, 40, 445, 20]]
    assert export(flight, "F in(pad_B)", autopilot="px4", tune=True).tuned is None
    own = load_vehicle("px4").model_copy(update={"name": "ours", "speed_mps": 8, "max_speed_mps": 8})
    with pytest.raises(ExportError):
        export(flight, "F[0,39] in(pad_B)", autopilot="px4", tune=True, vehicle=own)
    with pytest.raises(InputError, match="--tune needs"):
        export(flight, "F in(pad_B)", tune=True)


def test_a_mission_from_a_hover_keeps_its_clock_only_if_it_must(export, riverside):
    flight = [[0, 40, 45, 60], [9, 125, 45, 60]]
    assert export(flight, "F[0,60] in(charger_1)").trajectory[0, 3] == 0
    tight = export(flight, "F[0,15] in(charger_1)")
    assert commands(tight)[0] == 22
    for notes in (tight.notes, (back := read_flight(tight.path, riverside)).notes):
        assert any("starts in a hover" in note for note in notes)
    assert back.trajectory[0, 3] == 60
    assert "--airborne" in " ".join(export(flight, "F[0,15] in(charger_1)", ".waypoints").notes)


@pytest.mark.parametrize(
    ("flight", "stl", "endurance_s", "cause"),
    [
        ([[0, 150, 100, 60], [12, 310, 100, 60]], "true", None, "the flight breaks G.clearance"),
        (FLIGHT, "F[0,7] in(charger_1)", None, "flown by.*charger_1"),
        (FLIGHT, MISSION, 46, "flown by.*time <= 46"),
        ([[0, 40, 400, 0], [9, 40, 400, 9], [59, 40, 450, 9]], "G(speed <= 1)", None, "flown by.*speed <= 1"),
    ],
)
def test_a_flight_that_no_autopilot_would_keep_is_not_written(export, tmp_path, flight, stl, endurance_s, cause):
    (tmp_path / "f.plan").write_text("old")
    with pytest.raises(ExportError, match=cause):
        export(flight, stl, endurance_s=endurance_s)
    assert (tmp_path / "f.plan").read_text() == "old"


def test_a_start_above_a_wall_takes_off_beside_it(export):
    report = export([[0, 200, 100, 90], [9, 150, 100, 90]], None)
    assert 2 < abs(report.trajectory[0, 1] - 200) < 3
    assert any("no room to take off" in note for note in report.notes)


def test_heights_count_from_a_roof_pad_and_a_leg_level_with_it_is_not_zero(export):
    flight = [[0, 410, 250, 40], [5, 410, 250, 40], [9, 410, 250, 60], [14, 410, 200, 60], [18, 410, 200, 40]]
    report = export([*flight, [22, 450, 200, 40]], None)
    assert commands(report)[:2] == [93, 22]
    assert [item["Altitude"] for item in items(report) if item["frame"] == 3] == [20, 20, 0.02, 0.02, 0.02]


def test_a_landing_on_the_way_rests_and_goes_on(export):
    flight = [[0, 40, 45, 0], [9, 40, 45, 20], [19, 125, 45, 20], [39, 125, 45, 0], [49, 125, 45, 0], [59, 125, 45, 20]]
    stl = "F(G[0,10] (landed & in(charger_1)) & F[10,inf](z > 15))"
    assert commands(export(flight, stl)) == [22, 178, 16, 21, 93, 22, 17]
    with pytest.raises(InputError, match="cannot land on its way"):
        export(flight, stl, ".kmz")


def test_the_geofence_holds_the_map_and_what_is_forbidden(export, riverside):
    fences = json.loads(export().path.read_text())["geoFence"]["polygons"]
    frame = LocalFrame.of(riverside.map)
    rings = [shapely.LinearRing(frame.to_metres(np.fliplr(fence["polygon"]))) for fence in fences]
    assert [fence["inclusion"] for fence in fences] == [True, False, False, False]
    assert not any(ring.is_ccw for ring in rings)
    expected = [(0, 0, 500, 500), (180, 190, 290, 290), (220, 400, 320, 490), (440, 10, 500, 70)]
    assert shapely.bounds(rings) == pytest.approx(np.array(expected), abs=0.04)


def test_a_fence_with_too_many_corners_grows_to_fewer(export, riverside):
    circles = [shapely.Point(100 + 70 * (n % 5), 50 + 80 * (n // 5)).buffer(25, quad_segs=30) for n in range(25)]
    zones = [
        Entity(id=f"zone_{n}", kind="no_fly_zone", footprint=circle.exterior.coords[:-1], z=(0, 120))
        for n, circle in enumerate(circles)
    ]
    world = World(riverside.map.model_copy(update={"entities": tuple(zones)}))
    report = export([[0, 60, 40, 30], [40, 60, 400, 30]], None, world=world)
    fence = read_flight(report.path, world).plan.fence
    assert sum(len(area.corners) for area in fence) <= 64
    fenced = shapely.union_all([area.shape(LocalFrame.of(world.map)) for area in fence[1:]])
    assert all(fenced.contains(circle) for circle in circles[::5])
    assert any("too few corners" in note for note in report.notes)


@pytest.mark.parametrize("suffix", [".plan", ".kmz"])
def test_a_mission_over_a_hill_keeps_its_height_and_fails_flown_level(export, hill, suffix):
    flight = [
        [0, 50, 40, 0],
        [20, 50, 40, 40],
        [28, 100, 40, 40],
        [58, 250, 40, 90],
        [98, 400, 40, 40],
        [108, 450, 40, 40],
    ]
    cruise = "G(altitude >= 38 & altitude <= 42 | first_climb)"
    report = export(flight, cruise, suffix, world=hill)
    assert read_flight(report.path, hill).plan.verify(hill, cruise)[0].passed
    if suffix == ".plan":
        plan = json.loads(report.path.read_text())
        assert plan["mission"]["plannedHomePosition"][2] == 300
        for item in plan["mission"]["items"]:
            item["params"][6] = 40
        report.path.write_text(json.dumps(plan))
        assert not read_flight(report.path, hill).plan.verify(hill)[0].passed


def test_a_survey_triggers_the_camera(export, riverside):
    survey = {"goals": [{"name": "a", "action": "survey", "targets": ["school_zone_1"], "spacing_m": 20}]}
    flight, stl = planned(survey, riverside, 40, 40)
    triggers = [item["params"][0] for item in items(export(flight, stl)) if item["command"] == 206]
    assert (triggers[0], triggers[-1]) == (10, 0)
    assert {row.split(",")[-1] for row in export(flight, stl, ".csv").path.read_text().split()[1:]} == {"-1", "10.0"}


def test_a_wrong_name_or_autopilot_or_a_map_with_no_origin_is_refused(export, riverside):
    for options, cause in [
        ({"suffix": ".gpx"}, "must end in"),
        ({"suffix": ".kmz", "autopilot": "px4"}, "PX4 does not fly"),
        ({"autopilot": "inav"}, "not one of"),
        ({"world": World(riverside.map.model_copy(update={"origin": None}))}, "no origin"),
    ]:
        with pytest.raises(InputError, match=cause):
            export(**options)


@given(st.integers(0, 10**6))
@settings(max_examples=12)
def test_any_flight_through_open_air_exports_within_the_maps_limits(riverside, tmp_path_factory, seed):
    rng, points = np.random.default_rng(seed), [np.array([0, 100, 100, 60.0])]
    for _ in range(6):
        step = (rng.uniform((20, 20, 25), (190, 290, 110)) - points[-1][1:]) * rng.choice([0, 0.002, 1, 1], size=3)
        duration_s = max(np.linalg.norm(step) / 15, abs(step[2]) / 5) * rng.choice([1, 1, 1.7]) or 2.5
        points.append(points[-1] + [duration_s, *step])
    back = export_flight(points, None, riverside, None, tmp_path_factory.getbasetemp() / "any.plan").trajectory
    assert Flight(back, riverside).rates["speed"].max() <= 15
    assert shapely.hausdorff_distance(*(shapely.LineString(np.array(each)[:, 1:3]) for each in (points, back))) < 12


def test_thinning_keeps_a_turn_back_along_the_same_line():
    there_and_back = np.array([[0, 0, 0, 9], [1, 8, 0, 9], [2, 2, 0, 9], [3, 10, 0, 9.0]])
    assert len(thinned(there_and_back, 0.4, keep_pace=False)) == 4


@pytest.mark.parametrize("suffix", [".plan", ".kmz"])
def test_a_speed_limit_over_one_place_costs_a_few_waypoints(export, riverside, suffix):
    goals = [{"name": name, "action": "reach", "targets": [name]} for name in ("school_zone_1", "pad_B")]
    slow = {"goals": goals, "metric_bounds": [{"signal": "speed", "max": 3, "over": "school_zone_1"}]}
    report = export(*planned(slow, riverside, 40, 40), suffix)
    assert int(report.summary.split()[0]) <= 8
    assert Flight(report.trajectory, riverside).rates["speed"].max() > 8


def test_arducopter_climbs_within_a_low_speed_limit(export):
    report = export([[0, 40, 400, 0], [20, 40, 400, 30], [50, 40, 450, 30]], "G(speed <= 2)", autopilot="ardupilot")
    assert report.trajectory[-1, 1:] == pytest.approx([40, 450, 0], abs=0.02)
    assert report.trajectory[:, 3].max() == pytest.approx(30)


def test_a_late_route_is_pulled_tight_and_says_so(export):
    detour = [[0, 40, 40, 30], [12, 170, 140, 30], [25, 40, 270, 30], [37, 35, 445, 30]]
    report = export(detour, "F[0,44] in(pad_B)", autopilot="px4")
    assert any("moved off the planned path" in note for note in report.notes)
    assert report.diagnostic.margin_m > 0.45
