import math
import random

import numpy as np
import pytest

from uav_nl2stl.mission import compile_mission
from uav_nl2stl.planning import PlanStatus, plan
from uav_nl2stl.planning.search import router
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas import InitialState, InputError, Status, TaskIR, WorldMap

RULES = {"ceiling_m": 100, "min_clearance_m": 1, "max_speed_mps": 10, "max_climb_mps": 5, "max_accel_mps2": 4}
START = InitialState(x=5, y=5, z=20)


def box(name, x0, y0, x1, y1, kind="zone", z=(0, 100), **more):
    return {"id": name, "kind": kind, "footprint": [[x0, y0], [x1, y0], [x1, y1], [x0, y1]], "z": z, **more}


def street(*entities, size=(200, 10), layers=(20,), cell_m=10):
    """One row of cells, flown at a cell a second. `a`, `b` and `c` are 5, 10 and 15 s from START."""
    places = [box(name, x - 4, 1, x + 4, 9) for name, x in (("a", 55), ("b", 105), ("c", 155))]
    rules, grid = RULES | {"dwell_s": 3, "approach_m": 8}, {"cell_m": cell_m, "layers_m": layers}
    return World(WorldMap(map_id="street", size=size, grid=grid, rules=rules, entities=[*places, *entities]))


def cost_s(formula, world=None, start=START, **options):
    world = world or street()
    result = plan(formula, world, start, **options)
    if result.status is PlanStatus.INFEASIBLE:
        return None
    assert result.status is PlanStatus.FOUND, result.reason
    assert verify(result.trajectory, world, start=start).status is Status.PASSED
    return result.cost_s


@pytest.mark.parametrize(
    ("formula", "expected_s"),
    [
        ("true", 0),
        ("false", None),
        ("F in(b)", 10),
        ("F(in(c) & F in(a))", 25),
        ("F in(c) & F in(a)", 15),
        ("F in(c) | F in(b)", 10),
        ("F(in(c) & F in(a)) | (F in(c) & G(speed <= 8))", 18.8),
        ("F[0,10] in(b)", 10),
        ("F[0,9.9] in(b)", None),
        ("F(in(b) & time < 10)", None),
        ("F[12,20] in(b)", 12),
        ("F in(b) & G(time <= 10)", 10),
        ("F in(b) & G(time <= 9.99)", None),
        ("F in(b) & G(time >= 30 | !in(b))", 30.4),
        ("F in(b) & G[0,30] !in(a)", 35.5),
        ("F G[0,3] in(a)", 8),
        ("F G[0,0.25] in(a)", 5.3),
        ("F(G[0,3] in(a) & F[3,inf] in(b))", 13),
        ("F(G[0,3] in(a) & F[3,inf] true) & G(time <= 7)", None),
        ("F G[0,3] in(a) & G(time <= 7)", 5),
        ("F G[0,2](in(a) & speed <= 0.1) & F in(b)", 12.1),
        ("F in(c) & F G in(a)", 25),
        ("F in(c) & F(in(a) & last)", 25),
        ("F in(c) & G F in(a)", 25),
        ("F in(b) & G(in(b) -> F in(a))", 15),
        ("!in(b) U in(a)", 5),
        ("!in(a) U in(b)", None),
        ("F(in(b) & X F in(a))", 15),
        ("F(in(a) & F[0,5] in(b))", 10),
        ("!G !(x >= 100 & y <= 5)", 10),
        ("F in(b) & G(x <= 100)", None),
        ("in(a) & F in(b)", None),
        ("F in(b) & G(speed <= 4)", 25),
        ("F in(b) & G(speed <= 0)", None),
        ("F in(b) & G(speed <= 10 & climb <= 5 & clearance > 1 & altitude > 0 & altitude <= 100)", 10),
        ("F[12,20] in(b) & G(speed >= 6)", 12),
        ("F in(b) & G(speed >= 11)", None),
    ],
)
def test_least_flight_times_along_a_street(formula, expected_s):
    assert cost_s(formula) == (expected_s and pytest.approx(expected_s))


@pytest.mark.parametrize(
    ("formula", "reason"),
    [
        ("F in(nowhere)", "no entity"),
        ("F a", "write in(a)"),
        ("G(in(a) -> F[0,5] in(b))", "under G"),
        ("F(in(a) & touchdown)", "cannot be a goal"),
        ("speed > 3 & F in(a)", "t = 0"),
        ("F(in(a) & (touchdown | takeoff))", "in part only"),
        ("F(in(a) & F[0,4] in(b))", "cannot enforce"),
        ("F[0,15] in(b) & G(in(a) -> speed <= 5)", "in part only"),
    ],
)
def test_what_cannot_be_decided_is_unsupported_and_not_infeasible(formula, reason):
    result = plan(formula, street(), START)
    assert result.status is PlanStatus.UNSUPPORTED
    assert reason in result.reason


def test_the_nearest_goal_first_is_not_the_quickest_order():
    assert cost_s("F in(a) & F in(c) & F in(d)", street(box("d", 181, 1, 189, 9)), InitialState(x=115, y=5, z=20)) == 19


def test_a_guard_may_end_where_its_goal_begins():
    world = street(box("d", 50.5, 1, 59, 9))
    assert (cost_s("!in(d) U in(d)", world), cost_s("!in(d) U (in(d) & time >= 9)", world)) == (5, 9.5)


def test_dwells_overlap_and_move():
    world = street(box("long", 11, 1, 99, 9))
    assert cost_s("F(G[0,8] in(long) & F[8,inf] in(b))", world) == 10
    assert cost_s("F(G[0,8] in(long) & F[8,inf] true) & F(G[0,3] in(a) & F[3,inf] true)", world) == 9


def test_each_lap_enters_the_places_again():
    world = street()
    task = TaskIR(goals=[{"name": "round", "action": "patrol", "targets": ["a", "b"], "laps": 2}])
    assert cost_s(compile_mission(task, world, START).stl, world) == 17


def test_the_longest_chain_of_dwells_is_planned():
    world = street()
    patrol = {"name": "round", "action": "patrol", "targets": ["a", "b"], "laps": 24, "ordered": True, "dwell_s": 1}
    assert cost_s(compile_mission(TaskIR(goals=[patrol]), world, START).stl, world) == 48 * (5 + 1)
    assert cost_s("F " * 148 + "in(a)") == 5


def test_endurance_is_a_deadline():
    assert cost_s("F in(b)", start=START.model_copy(update={"endurance_s": 10})) == 10
    assert cost_s("F in(b)", start=START.model_copy(update={"endurance_s": 9.9})) is None


@pytest.mark.parametrize(
    ("active", "expected_s"), [((0, 20), 22.9), ((9, None), 10), ((7, None), None), ((7, 9), 11.9)]
)
def test_closures_are_raced_or_waited_out(active, expected_s):
    assert cost_s("F in(b)", street(box("closure", 77, 0, 83, 10, "no_fly_zone", active=active))) == expected_s


def test_a_moving_obstacle_is_waited_for():
    gate = box("gate", 77, 0, 83, 10, "obstacle", track=[(20, 0, 0), (22, 0, 20)])
    assert cost_s("F in(b)", street(gate)) == pytest.approx(23.6, abs=0.11)


def test_a_moving_goal_is_met_on_its_way():
    cart = box("cart", 191, 1, 199, 9, track=[(0, 0, 0), (18, -180, 0)])
    assert cost_s("F in(cart)", street(cart)) == pytest.approx(9.7, abs=0.11)


def test_a_thin_wall_and_a_clipped_corner_block_an_edge():
    assert cost_s("F in(b) & G !in(wall)", street(box("wall", 80, -1, 80.001, 11))) is None
    world = street(box("corner", 9.99, 0, 20, 10.01), box("goal", 11, 11, 19, 19), size=(200, 20))
    assert (cost_s("F in(goal)", world), cost_s("F in(goal) & G !in(corner)", world)) == (1.5, 2)


def test_a_flight_may_run_at_exactly_a_stated_distance():
    world = street(box("wall", 0, 10, 200, 11, "building"))
    assert (cost_s("F in(b) & G(clearance >= 5)", world), cost_s("F in(b) & G(clearance > 5)", world)) == (10, None)


def test_the_margin_widens_what_is_kept_away_from():
    world = street(box("tower", 77, -9, 83, 2, "building"), size=(200, 20))
    assert (cost_s("F in(b)", world, margin_m=1.5), cost_s("F in(b)", world, margin_m=2.5)) == (10, 10.9)


def test_an_off_lattice_start_is_joined():
    assert cost_s("F in(b)", start=InitialState(x=7, y=4, z=21)) == 9.9


@pytest.mark.parametrize(
    ("z", "entities", "expected_s"), [(0, [], 18), (15, [box("house", 0, 0, 9, 9, "building", (0, 15))], 15)]
)
def test_a_start_on_the_ground_or_a_roof_takes_off_straight_up(z, entities, expected_s):
    formula, world = "F in(b) & G(altitude >= 30 | takeoff | touchdown)", street(*entities, layers=(20, 40))
    result = plan(formula, world, InitialState(x=5, y=5, z=z))
    assert result.cost_s == expected_s
    assert result.trajectory[1, 1:].tolist() == [5, 5, 40]


def test_no_take_off_goes_through_a_solid_or_out_of_a_closure():
    bridge = box("bridge", 0, 0, 9, 9, "obstacle", (8, 9))
    assert cost_s("F in(b)", street(bridge), InitialState(x=5, y=5, z=0)) is None
    assert cost_s("F(x <= 6)", street(box("closure", 0, 0, 9, 9, "no_fly_zone", active=(0, 5)))) is None


@pytest.mark.parametrize(("z", "floor", "expected_s"), [(33, 30, 10), (35, 35, 10), (0, 35, 17)])
def test_a_band_with_no_layer_gains_one(z, floor, expected_s):
    formula = f"F in(b) & G(altitude >= {floor} | takeoff) & G(altitude <= 35)"
    assert cost_s(formula, start=InitialState(x=5, y=5, z=z)) == expected_s


@pytest.mark.parametrize("place", [box("pad", 99, 7, 101, 9, "pad"), box("pad", 99, 7, 101, 9, "zone", (2, 4))])
def test_a_place_that_holds_no_node_gains_a_point(place):
    assert 9.4 < cost_s("F G in(pad)", street(place)) < 13


def test_a_pad_at_the_bottom_of_a_shaft_is_reached_from_above():
    corners = ((96, 1, 98, 9), (102, 1, 104, 9), (96, 1, 104, 3), (96, 7, 104, 9))
    walls = [box(f"wall{n}", *corner, "building", (0, 30)) for n, corner in enumerate(corners)]
    world = street(box("pit", 99, 4, 101, 6, z=(0, 10)), *walls, layers=(20, 40))
    assert cost_s("F in(pit)", world) < 22


def test_an_enclosed_goal_among_many_is_infeasible_without_trying_every_order():
    goals = [box(f"goal{n}", 100 * n + 1, 501, 100 * n + 9, 509) for n in range(9)]
    world = street(*goals, box("wall", 750, -1, 751, 1001, "building"), size=(1000, 1000), layers=(20, 40, 60))
    assert cost_s(" & ".join(f"F in(goal{n})" for n in range(9)), world) is None


def test_out_of_time_is_not_infeasible():
    assert plan("F in(b)", street(), START, timeout_s=0).status is PlanStatus.TIMEOUT


@pytest.mark.parametrize("cell_m", [1e-3, 1e-300])
def test_an_absurd_lattice_is_refused(cell_m):
    result = plan("F in(b)", street(cell_m=cell_m), START)
    assert result.status is PlanStatus.UNSUPPORTED
    assert "past the limit" in result.reason


@pytest.mark.parametrize("options", [{"margin_m": -1}, {"margin_m": math.nan}, {"timeout_s": math.nan}])
def test_senseless_options_are_bad_input(options):
    with pytest.raises(InputError):
        plan("F in(b)", street(), START, **options)


def test_what_is_remembered_of_a_map_does_not_change_an_answer(riverside):
    start = InitialState(x=40, y=40, z=60)
    formulas = ["F in(pad_D)", "F in(pad_D) & G(speed <= 9)", "F G[0,3] in(depot_2) & G !over(hospital_zone_1)"]
    seen = [plan(formula, riverside, start).trajectory for formula in formulas]
    for formula, trajectory in zip(formulas, seen, strict=True):
        assert np.array_equal(plan(formula, World(riverside.map), start).trajectory, trajectory)


def test_the_cheap_and_the_thorough_bounds_lead_to_the_same_optimum(riverside, monkeypatch):
    rng = random.Random(0)
    spots = [(rng.uniform(10, 480), rng.uniform(80, 390)) for _ in range(6)]
    small = [box(f"spot{n}", x, y, x + 2, y + 2, z=(0, rng.choice([20, 120]))) for n, (x, y) in enumerate(spots)]
    world = World(WorldMap(**riverside.map.model_dump() | {"entities": [*riverside.map.entities, *small]}))
    for _ in range(12):
        one, two, three = rng.sample([*(spot["id"] for spot in small), "pad_A", "pad_D", "school_zone_2"], 3)
        formula = f"F(G[0,2] in({one}) & F[2,inf] in({two})) & F in({three}) & G(altitude <= 70)"
        start, costs_s = InitialState(x=rng.uniform(0, 60), y=rng.uniform(0, 500), z=rng.uniform(0, 70)), []
        for patience in (0, math.inf):
            monkeypatch.setattr(router, "_EXPANSIONS_PER_FULL_SEARCH", patience)
            costs_s.append(cost_s(formula, world, start))
        assert costs_s[0] == costs_s[1]


@pytest.mark.parametrize("opens_s", [20, 75, 90, 300])
def test_goals_are_fitted_into_a_wait_at_no_cost(riverside, monkeypatch, opens_s):
    places = ("pad_A", "pad_B", "depot_2", "charger_1", "school_zone_2")
    formula = " & ".join([*(f"F in({place})" for place in places), f"G(time >= {opens_s} | !in(pad_B))"])
    costs_s = []
    for patience in (0, math.inf):
        monkeypatch.setattr(router, "_EXPANSIONS_PER_FULL_SEARCH", patience)
        costs_s.append(cost_s(formula, riverside, InitialState(x=45, y=45, z=60)))
    assert costs_s[0] == costs_s[1] > opens_s
