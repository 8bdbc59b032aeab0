from itertools import pairwise

import numpy as np
import pytest

from uav_nl2stl.certificates import certify, least_time_s
from uav_nl2stl.logic import parse
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.planning import FlightOptions, FlightStatus, Planner, PlanStatus, Source, fly, plan, smooth
from uav_nl2stl.planning.smoothing.smoother import tighten
from uav_nl2stl.verifier import verify
from uav_nl2stl.verifier.flyability import is_flyable
from uav_nl2stl.world import World
from uav_schemas.errors import InputError
from uav_schemas.task_ir import TaskIR
from uav_schemas.world import Entity, InitialState

START = InitialState(x=40, y=40, z=60)
FLOOR = "G(altitude >= 40 | takeoff | touchdown)"


def box(name, kind, west, south, east, north, **more):
    corners = ((west, south), (east, south), (east, north), (west, north))
    return Entity(id=name, kind=kind, footprint=corners, z=(0, 120), **more)


def world_of(riverside, *entities):
    return World(riverside.map.model_copy(update={"entities": entities}))


def assert_smooth_and_safe(outcome, formula, world, start=START):
    assert outcome.status is FlightStatus.FLOWN
    assert verify(outcome.trajectory.tolist(), world, formula, start=start).passed
    assert outcome.flyable
    assert is_flyable(outcome.trajectory, world.rules)
    assert len(outcome.trajectory) < 120
    assert (outcome.trajectory == outcome.trajectory.round(3)).all()


@pytest.mark.parametrize("planner", Planner)
@pytest.mark.parametrize(
    "formula",
    [
        "F(G[0,3] in(building_3_east_face) & F[3,inf] G in(roof_pad_9))",
        "F[0,36] in(depot_2) & G !over(hospital_zone_1)",
        "F G in(pad_D)",
        "F in(pad_A) & F in(depot_2) & F in(charger_1) & G(time <= 48)",
        "F(G[0,10] dist(building_7) <= 20 & F[10,inf] true)",
        "F in(pad_B) & G(speed <= 5.556) & G !over(school_zone_1)",
        "F(in(charger_1) & time <= 12 & F(in(pad_A) & time <= 82)) & G(time >= 80 | !in(pad_A))",
        "F in(pad_B) & G in(west_corridor)",
        "F in(depot_2) & (!over(depot_2) U in(pad_A)) & G(clearance >= 15)",
        "F(G[0,4] in(charger_1) & F[4,inf](G[0,4] in(charger_1) & F[4,inf] true))",
        "F(G[0,3] dist(crane_1) <= 20 & F[3,inf] true)",
    ],
)
def test_missions_are_flown_smoothly(riverside, formula, planner):
    assert_smooth_and_safe(fly(formula, riverside, START, FlightOptions(planner)), formula, riverside)


@pytest.mark.parametrize("planner", Planner)
@pytest.mark.parametrize("position", [(40, 40, 0), (410, 250, 40)])
def test_a_take_off_stays_vertical_up_to_the_floor(riverside, position, planner):
    start, formula = InitialState(**dict(zip("xyz", position, strict=True))), f"F in(depot_2) & {FLOOR}"
    assert_smooth_and_safe(fly(formula, riverside, start, FlightOptions(planner)), formula, riverside, start)


@pytest.mark.parametrize("places", [("pad_A", "depot_2"), ("charger_1", "pad_B"), ("building_7", "charger_1")])
def test_a_second_lap_leaves_and_enters_again_the_place_that_ended_the_first(riverside, places):
    patrol = {"name": "rounds", "action": "patrol", "targets": places, "laps": 2}
    formula = compile_mission(TaskIR.model_validate({"goals": [patrol]}), riverside, START).stl
    assert_smooth_and_safe(fly(formula, riverside, START), formula, riverside)


def test_a_touchdown_that_is_needed_is_kept(riverside):
    formula = parse(f"F(in(pad_B) & altitude < 1) & {FLOOR}")
    smoothed = smooth([[0, 40, 40, 60], [30, 40, 450, 60], [42, 40, 450, 0]], formula, riverside)
    assert verify(smoothed, riverside, formula).passed
    assert is_flyable(smoothed, riverside.rules)


def test_smoothing_gives_way_to_a_moving_obstacle(riverside):
    door = box("door", "obstacle", 200, 20, 210, 60, track=((0, 0, 0), (30, 0, 0), (40, 0, 60)))
    world = world_of(riverside, door, box("lane", "corridor", 20, 25, 400, 55), box("goal", "zone", 370, 25, 400, 55))
    formula = "F in(goal) & G in(lane)"
    assert_smooth_and_safe(fly(formula, world, START), formula, world)


def test_a_flight_that_does_not_do_the_mission_cannot_be_smoothed(riverside):
    assert smooth([[0, 40, 40, 60], [9, 50, 50, 60]], parse("F in(pad_A)"), riverside) is None


def test_too_tight_a_deadline_falls_back_on_the_lattice_flight_and_keeps_the_diagnostics(riverside):
    outcome = fly("F[0,5.5] in(charger_1)", riverside, START)
    assert (outcome.status, outcome.flyable, outcome.diagnostic.passed) == (FlightStatus.FLOWN, False, True)
    *failed, last = outcome.attempts
    assert last.source is Source.LATTICE
    assert len(failed) > 1
    assert {attempt.diagnostic.violated_clause for attempt in failed} == {"F[0,5.5] in(charger_1)"}


def test_speed_is_held_in_reserve_unless_a_deadline_needs_it(riverside):
    world = world_of(riverside, box("goal", "zone", 490, 20, 500, 60))

    def top_speed_mps(formula):
        outcome = fly(formula, world, START)
        assert_smooth_and_safe(outcome, formula, world)
        steps = np.diff(outcome.trajectory, axis=0)
        return (np.linalg.norm(steps[:, 1:], axis=1) / steps[:, 0]).max()

    assert top_speed_mps("F in(goal)") == pytest.approx(0.97 * 15, abs=0.01)
    assert top_speed_mps("F in(goal) & G(time <= 34)") == pytest.approx(15, abs=0.01)


def test_the_options_skip_their_steps(riverside):
    def attempts(**options):
        outcome = fly("F[0,5.5] in(charger_1)", riverside, START, FlightOptions(**options))
        return [(attempt.source, attempt.diagnostic and attempt.passed) for attempt in outcome.attempts]

    assert attempts(smooth=False) == [(Source.LATTICE, True)]
    assert attempts(repair=False) == [(Source.SMOOTHED, False), (Source.LATTICE, True)]
    assert attempts(verify=False) == [(Source.SMOOTHED, None)]


def test_a_deadline_that_only_the_lattice_misses_is_met_at_any_angle(riverside):
    world, formula = world_of(riverside, box("goal", "zone", 440, 205, 470, 235)), "F[0,29] in(goal)"
    assert plan(formula, world, START).status is PlanStatus.INFEASIBLE
    outcome = fly(formula, world, START)
    assert (outcome.attempts[-1].source, outcome.diagnostic.passed) == (Source.ANY_ANGLE, True)


def test_rrt_star_finds_a_gap_that_the_lattice_cannot_and_repeats_itself(riverside):
    walls = box("south", "no_fly_zone", 200, -9, 240, 247), box("north", "no_fly_zone", 200, 253, 240, 509)
    world, formula = world_of(riverside, box("goal", "zone", 440, 40, 470, 70), *walls), "F in(goal)"
    assert plan(formula, world, START).status is PlanStatus.INFEASIBLE
    outcome = fly(formula, world, START)
    assert_smooth_and_safe(outcome, formula, world)
    assert np.array_equal(outcome.trajectory, fly(formula, world, START).trajectory)


def test_each_way_of_having_no_flight_has_its_own_status(riverside):
    assert fly("F in(pad_C)", riverside, START).certificate
    assert fly("F in(pad_C)", riverside, START).status is FlightStatus.IMPOSSIBLE
    assert fly("F in(pad_A)", riverside, START, FlightOptions(timeout_s=0)).status is FlightStatus.TIMEOUT
    assert fly("F in(pad_Z)", riverside, START).status is FlightStatus.UNSUPPORTED
    assert fly("(F in(pad_A)) U in(pad_B)", riverside, START).status is FlightStatus.UNSUPPORTED
    # Building 3 is in the way, but the bound takes it that it could be overflown for nothing.
    around = "F[0,16.5] in(building_3_east_face)", riverside, InitialState(x=40, y=100, z=30)
    assert fly(*around[:2], around[2].model_copy(update={"x": 30})).status is FlightStatus.IMPOSSIBLE_ON_LATTICE
    with pytest.raises(InputError, match="timeout_s"):
        fly("F in(pad_A)", riverside, START, FlightOptions(timeout_s=float("nan")))


def random_mission(random, world):
    places = [entity.id for entity in world.map.entities]

    def some(count):
        return [str(place) for place in random.choice(places, count, replace=False)]

    def maybe(chance):
        return random.random() < chance

    goals = []
    for number in range(random.integers(1, 4)):
        action = str(random.choice(["reach", "hold", "patrol", "land"], p=[0.45, 0.3, 0.1, 0.15]))
        goals.append({"name": f"g{number}", "action": action, "targets": some(1 + (action == "patrol" or maybe(0.2)))})
        goals[-1] |= {"laps": 2} if action == "patrol" and maybe(0.4) else {}
    names = [goal["name"] for goal in goals]
    bounds = [
        {"signal": "altitude", "min": random.integers(20, 61).item(), "max": random.integers(60, 120).item()},
        {"signal": "speed", "max": random.integers(5, 15).item()},
        {"signal": "clearance", "min": random.integers(3, 25).item()},
    ]
    avoid = [
        {"target": place, "margin_m": 15 * maybe(0.3), "until": str(random.choice(names)) if maybe(0.3) else None}
        for place in some(random.integers(0, 3))
    ]
    task_ir = TaskIR.model_validate(
        {
            "goals": goals,
            "avoid": avoid,
            "sequence": [{"before": a, "after": b} for a, b in pairwise(names) if maybe(0.6)],
            "metric_bounds": [bound for bound in bounds if maybe(0.3)],
            "time_windows": [{"goal": name, "earliest_s": random.uniform(10, 70)} for name in names if maybe(0.15)]
            + [{"goal": name, "latest_s": random.uniform(20, 120)} for name in names if maybe(0.2)],
        }
    )
    start = InitialState(x=random.uniform(10, 190), y=random.uniform(10, 150), z=60)
    return compile_mission(task_ir, world, start).stl, start


@pytest.mark.parametrize("seed", range(30))
def test_no_planner_flies_a_certified_mission_or_beats_the_bound(riverside, seed):
    stl, start = random_mission(np.random.default_rng(seed), riverside)
    if certify(stl, riverside, start):
        assert plan(stl, riverside, start).trajectory is None
    elif (outcome := fly(stl, riverside, start)).trajectory is not None:
        assert verify(outcome.trajectory, riverside, stl, start=start).passed
        quickest = tighten(outcome.trajectory, stl, riverside)
        passing = [flight for flight in (outcome.trajectory, quickest) if verify(flight, riverside, stl).passed]
        assert least_time_s(stl, riverside, start) <= min(flight[-1, 0] for flight in passing)
