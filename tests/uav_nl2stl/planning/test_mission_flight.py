"""What `fly_mission` answers, and the flights that it makes for a pilot."""

import gc

import numpy as np
import pytest
import shapely

from uav_nl2stl import compile_mission, fly_mission, verify
from uav_nl2stl.planning import FlightOptions, FlightStatus, LegKind, fly, plan
from uav_nl2stl.planning.legs.height_field import HeightField
from uav_schemas import InitialState, InputError, TaskIR
from uav_schemas.vehicle import Vehicle, load_vehicle

GROUND, AIR = InitialState(x=50, y=50, z=0), InitialState(x=50, y=50, z=40)
PILOT = Vehicle()


def mission(*specs, **fields):
    """Each spec is "action target", or that and more fields. They are done in turn."""
    specs = [(spec, {}) if isinstance(spec, str) else spec for spec in specs]
    goals = [
        {"name": f"g{n}", "action": words.split()[0], "targets": words.split()[1:], **more}
        for n, (words, more) in enumerate(specs)
    ]
    order = [{"before": f"g{n}", "after": f"g{n + 1}"} for n in range(len(goals) - 1)]
    return TaskIR.model_validate({"goals": goals, "sequence": order, **fields})


def within(seconds):
    return {"time_windows": [{"goal": "g0", "latest_s": seconds}]}


def corners(outcome):
    return np.array([[point.x, point.y, point.z] for point in outcome.waypoints])


def velocities(outcome):
    steps = np.diff(outcome.trajectory, axis=0)
    return steps[:, 1:] / steps[:, :1]


@pytest.fixture(scope="module")
def street(world_of, box):
    return world_of(box("block", "building", 150, 20, 200, 70, z=(0, 125)), box("pad", "pad", 300, 30, 340, 70))


def test_a_missions_rasters_are_freed_without_the_garbage_collector(street):
    def fields():
        return sum(type(each) is HeightField for each in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = fields()
        outcome = fly_mission(mission("touch_down pad"), street, GROUND, vehicle=PILOT)
        assert (outcome.status, fields()) == (FlightStatus.FLOWN, before)
    finally:
        gc.enable()


def test_a_pilot_climbs_straight_up_keeps_a_margin_and_lands_in_the_middle(street):
    outcome = fly_mission(mission("touch_down pad"), street, GROUND, vehicle=PILOT)
    assert corners(outcome)[[0, 1, -2, -1]].tolist() == [[50, 50, 0], [50, 50, 30], [320, 50, 30], [320, 50, 0]]
    assert [outcome.waypoints[k].leg for k in (1, 2, -1)] == [LegKind.TAKEOFF, LegKind.TRANSIT, LegKind.LANDING]
    assert outcome.diagnostic.min_clearance_m >= street.rules.min_clearance_m + PILOT.margin_m
    assert (outcome.flyable, outcome.notes, len(outcome.waypoints) <= 7) == (True, (), True)


def test_the_quickest_flight_is_quicker_and_closer(street):
    quickest, pilots = (fly_mission(mission("touch_down pad"), street, GROUND, vehicle=each) for each in (None, PILOT))
    assert quickest.trajectory[-1, 0] < 0.5 * pilots.trajectory[-1, 0]
    assert quickest.diagnostic.min_clearance_m < pilots.diagnostic.min_clearance_m - 3


def test_the_vehicles_rates_are_used_and_kept(street):
    slow = Vehicle(speed_mps=6, climb_mps=2, descent_mps=1)
    moves = velocities(fly_mission(mission("touch_down pad"), street, GROUND, vehicle=slow))
    rates = np.array([np.linalg.norm(moves, axis=1).max(), moves[:, 2].max(), -moves[:, 2].min()])
    assert rates == pytest.approx([6, 2, 1], abs=0.01)
    assert (rates <= [6, 2, 1]).all()


def test_the_cruise_height_clears_the_roofs_of_a_dense_town(world_of, box):
    houses = [
        box(f"h{x}_{y}", "building", x, y, x + 30, y + 30, z=(0, 45))
        for x in range(80, 400, 40)
        for y in range(0, 160, 40)
    ]
    outcome = fly_mission(
        mission("reach far"), world_of(*houses, box("far", "zone", 430, 30, 470, 70)), GROUND, vehicle=PILOT
    )
    assert corners(outcome)[1:, 2].tolist() == [55, 55]


def test_a_cut_margin_and_a_shallow_goal_are_reported(world_of, box):
    walls = [box(name, "no_fly_zone", 150, south, 170, north) for name, south, north in (("a", 0, 46), ("b", 54, 500))]
    outcome = fly_mission(
        mission("reach slot"), world_of(*walls, box("slot", "zone", 300, 48, 340, 51)), AIR, vehicle=PILOT
    )
    assert outcome.status is FlightStatus.FLOWN
    assert "of the 5 m margin" in outcome.notes[0]
    assert "slot is only 1." in outcome.notes[1]


def test_a_goal_is_entered_deeper_than_the_acceptance_radius(street):
    outcome = fly_mission(mission("reach pad"), street, AIR, vehicle=Vehicle(acceptance_radius_m=10))
    assert street.polygon("pad").buffer(-10).contains(shapely.Point(outcome.trajectory[-1, 1:3]))


@pytest.mark.parametrize("said", [5, 14])
def test_a_stated_speed_is_flown(street, said):
    task_ir = mission("reach pad", metric_bounds=[{"signal": "speed", "at": said}])
    moves = velocities(fly_mission(task_ir, street, AIR, vehicle=load_vehicle()))
    assert np.linalg.norm(moves, axis=1).max() == pytest.approx(said, abs=0.01)


def test_a_deadline_binds_a_known_vehicle_but_not_an_assumed_one(street):
    task_ir = mission("reach pad", **within(22))
    known, assumed = (fly_mission(task_ir, street, AIR, vehicle=each) for each in (PILOT, load_vehicle("generic")))
    assert (known.status, assumed.status) == (FlightStatus.IMPOSSIBLE, FlightStatus.FLOWN)
    assert "for a vehicle that flies at 10 m/s" in known.reason
    assert "as fast as the map allows" in " ".join(assumed.notes)


def test_the_vehicles_endurance_counts(street):
    outcome = fly_mission(mission("reach pad"), street, AIR, vehicle=Vehicle(endurance_s=10))
    assert outcome.certificate.kind == "deadline"


@pytest.mark.parametrize("vehicle", [None, PILOT])
@pytest.mark.parametrize("z", [(12, 16), (41, 44)], ids=["above a low building", "between the layers"])
def test_a_goal_with_no_lattice_node_is_flown(world_of, box, vehicle, z):
    world = world_of(
        box("shed", "building", 200, 200, 240, 240, z=(0, 8)), box("deck", "zone", 216, 216, 219, 219, z=z)
    )
    assert fly_mission(mission("hold deck"), world, AIR, vehicle=vehicle).status is FlightStatus.FLOWN


def test_a_survey_sees_behind_an_obstacle_and_marks_its_lines(world_of, box):
    world = world_of(box("field", "zone", 100, 100, 300, 220), box("mast", "no_fly_zone", 190, 150, 206, 166))
    outcome = fly_mission(mission("survey field"), world, GROUND, vehicle=PILOT)
    lines = [(point.x, point.y) for point in outcome.waypoints[2:]]
    assert {point.leg for point in outcome.waypoints[3:]} == {LegKind.SURVEY}
    assert shapely.LineString(lines).buffer(15.01).covers(world.polygon("field"))


def test_a_corridor_with_a_neck_finer_than_the_cells_is_followed(world_of):
    dumbbell = shapely.union_all(
        [shapely.box(100, 90, 160, 110), shapely.box(160, 99.7, 240, 100.3), shapely.box(240, 90, 300, 110)]
    )
    lane = {"id": "lane", "kind": "corridor", "footprint": dumbbell.exterior.coords[:-1], "z": (10, 60)}
    assert fly_mission(mission("follow lane"), world_of(lane), GROUND, vehicle=PILOT).status is FlightStatus.FLOWN


def test_a_take_off_passes_beneath_a_zone_that_floats_above_it(world_of, box):
    world = world_of(box("lid", "no_fly_zone", 0, 0, 120, 120, z=(20, 60)), box("pad", "pad", 300, 30, 340, 70))
    assert fly_mission(mission("touch_down pad"), world, GROUND, vehicle=PILOT).status is FlightStatus.FLOWN


def test_running_out_of_time_is_not_called_impossible(street):
    outcome = fly_mission(mission("touch_down pad"), street, GROUND, FlightOptions(timeout_s=0))
    assert (outcome.status, outcome.certificate) == (FlightStatus.TIMEOUT, None)
    assert "no proof" in outcome.reason


@pytest.mark.parametrize("action", ["reach", "touch_down"])
def test_an_unchecked_flight_is_not_reported_as_flown(street, action):
    outcome = fly_mission(mission(f"{action} pad"), street.map, AIR, FlightOptions(verify=False))
    assert (outcome.status, outcome.diagnostic) == (FlightStatus.UNVERIFIED, None)
    assert verify(outcome.trajectory, street, compile_mission(mission(f"{action} pad"), street, AIR).stl).passed


@pytest.mark.parametrize("formula", ["F(dist_xy(100, 100) <= 5)", "F landed", "G(dist_over(every:building) > 0)"])
def test_the_lattice_refuses_what_it_cannot_test(street, formula):
    assert (fly(formula, street, AIR).status, plan(formula, street, AIR).status) == ("UNSUPPORTED", "UNSUPPORTED")


def test_the_lattice_never_ignores_terrain(hillside):
    start = InitialState(x=50, y=50, z=90)
    assert {fly("F in(pad_A)", hillside, start).status, plan("F in(pad_A)", hillside, start).status} == {"UNSUPPORTED"}


def test_a_survey_of_too_many_lines_is_refused(street):
    with pytest.raises(InputError, match="past the limit"):
        fly_mission(mission(("survey pad", {"spacing_m": 0.01})), street, AIR)


def test_it_waits_between_a_gate_that_closes_and_one_that_opens(world_of, box):
    closing = box("closing", "no_fly_zone", 0, 200, 500, 220, active=(40, None))
    opening = box("opening", "no_fly_zone", 0, 300, 500, 320, active=(0, 100))
    world = world_of(closing, opening, box("pad", "pad", 400, 400, 420, 420))
    outcome = fly_mission(mission("touch_down pad"), world, GROUND, vehicle=PILOT)
    assert [220 < point.y < 300 for point in outcome.waypoints if point.stay_s] == [True]


def test_a_long_flight_leaves_and_enters_places_that_are_tighter_than_its_cells(world_of, box):
    lanes = [(0, 0, 40, 400), (60, 0, 400, 400), (29_600, 29_600, 29_940, 30_000), (29_960, 29_600, 30_000, 30_000)]
    world = world_of(
        *(box(f"n{k}", "no_fly_zone", *each) for k, each in enumerate(lanes)),
        box("z", "zone", 29_945, 29_940, 29_955, 29_950),
    )
    large = world.map.model_copy(update={"size": (30_000, 30_000)})
    assert fly_mission(mission("hold z"), large, GROUND, vehicle=PILOT).status is FlightStatus.FLOWN


def test_to_land_where_it_stands_it_takes_off_first(street):
    outcome = fly_mission(mission("touch_down home"), street, GROUND, vehicle=PILOT)
    assert corners(outcome)[:, 2].tolist() == [0, 30, 0]


def test_a_least_speed_is_kept_from_take_off_to_landing(street):
    task_ir = mission("hold pad", "touch_down home", metric_bounds=[{"signal": "speed", "min": 1}])
    assert np.linalg.norm(velocities(fly_mission(task_ir, street, GROUND, vehicle=PILOT)), axis=1).min() >= 1
