import numpy as np
import pytest

from uav_nl2stl.mission import compile_mission
from uav_nl2stl.verifier import Flight, verify
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas import InitialState, TaskIR, WorldMap


@pytest.fixture(scope="module")
def on_terrain(riverside):
    def world(heights_m, *entities):
        terrain = {"cell_m": 500 / (len(heights_m) - 1), "heights_m": heights_m, "datum_amsl_m": 400}
        return World(WorldMap.model_validate(riverside.map.model_dump() | {"entities": entities, "terrain": terrain}))

    return world


@pytest.fixture(scope="module")
def ridge(on_terrain, box):
    """The ground rises from 0 at x = 0 to 100 m at x = 250, and falls again."""
    return on_terrain([[0, 100, 0]] * 3, box("yard", "zone", 380, 80, 420, 120, z=(32, 200)))


def test_heights_count_from_the_ground_beneath(ridge):
    following = [[0, 50, 100, 60], [20, 250, 100, 140], [40, 450, 100, 60]]
    assert verify(following, ridge, "G(altitude >= 40 & altitude <= 40)").passed
    assert verify([following[0], following[2]], ridge).violated_clause.startswith("G(altitude > 0")
    assert verify([[0, 250, 100, 140], [20, 500, 100, 140]], ridge).violated_clause == "G(altitude <= 120)"


def test_a_crest_clipped_between_two_samples_is_a_violation(ridge):
    assert verify([[0, 244.5, 100, 100.1], [1, 254.5, 100, 100.1]], ridge).passed
    assert not verify([[0, 244.5, 100, 99.9], [1, 254.5, 100, 99.9]], ridge).passed


def test_a_flight_takes_off_from_a_slope_and_lands_on_one(ridge):
    start = InitialState(x=50, y=100, z=20)
    task_ir = TaskIR(
        goals=[{"name": "down", "action": "touch_down", "targets": ["yard"]}],
        metric_bounds=[{"signal": "altitude", "at": 40}],
    )
    stl = compile_mission(task_ir, ridge, start).stl
    flight = [[0, 50, 100, 20], [10, 50, 100, 60], [30, 250, 100, 140], [45, 400, 100, 80], [55, 400, 100, 40]]
    assert verify(flight, ridge, stl, start=start).passed
    assert not verify([*flight[:-1], [55, 400, 100, 41]], ridge, stl, start=start).passed


def test_the_height_profile_is_exact_on_rough_ground(on_terrain):
    rng = np.random.default_rng(5)
    world = on_terrain(rng.uniform(0, 80, (11, 11)).tolist())
    for _ in range(20):
        points = np.column_stack([np.arange(4.0), rng.uniform(-40, 540, (4, 2)), rng.uniform(0, 120, 4)])
        flight, times = Flight(points, world), rng.uniform(0, 3, 500)
        direct_m = flight.altitudes_m(positions_at(points, times))
        assert np.interp(times, *flight.height_profile) == pytest.approx(direct_m, abs=1e-6)
