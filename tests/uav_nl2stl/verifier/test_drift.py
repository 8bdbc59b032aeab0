import math
import sys

import numpy as np
import pytest

from uav_nl2stl.verifier import verify
from uav_nl2stl.verifier.drift import ErrorModel, drift_risk
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas import WorldMap
from uav_schemas.errors import InputError, MissingExtraError

pytest.importorskip("stormpy", reason="needs the [drift] extra")


def errors(model, steps, runs):
    """Samples of the continuous process that the chain stands for, as (run, step, axis)."""
    kept = math.exp(-model.step_s / model.correlation_s)
    drawn = np.random.default_rng(7).normal(scale=model.sigma_m, size=(runs, steps, 3))
    for step in range(1, steps):
        drawn[:, step] = kept * drawn[:, step - 1] + math.sqrt(1 - kept**2) * drawn[:, step]
    return drawn


@pytest.mark.parametrize(
    ("model", "room_m"),
    [(ErrorModel(1, 10), 2.5), (ErrorModel(1, 10), 3.5), (ErrorModel(2, 5), 8), (ErrorModel(0.5, 60), 1)],
)
def test_the_chain_agrees_with_monte_carlo(riverside, model, room_m):
    risk = drift_risk([[0, 100, 100, 60], [24, 100, 100, 60]], riverside, f"G(altitude <= {60 + room_m})", model)
    runs = 10_000
    lengths = np.linalg.norm(errors(model, round(24 / model.step_s), runs), axis=2)
    sampled = np.mean(lengths.max(axis=1) >= room_m)
    assert risk.probability == pytest.approx(sampled, abs=4 * math.sqrt(sampled * (1 - sampled) / runs))


def test_the_figure_bounds_the_share_of_disturbed_flights_that_fail(riverside):
    model, flight = ErrorModel(), np.array([[0, 196, 50, 60], [20, 196, 150, 60]])  # 4 m from a wall
    points = positions_at(flight, np.arange(100) * model.step_s)
    failed = [
        not verify(points + np.pad(error, ((0, 0), (1, 0))), riverside).passed for error in errors(model, 100, 100)
    ]
    assert 0.03 < np.mean(failed) < drift_risk(flight, riverside, None, model).probability < 1


def test_open_air_is_safe_and_a_collision_is_certain(riverside):
    assert 0 < drift_risk([[0, 100, 100, 60], [5, 110, 100, 60]], riverside).probability < 1e-7
    assert drift_risk([[0, 150, 100, 60], [12, 310, 100, 60]], riverside).probability == pytest.approx(1)


@pytest.mark.parametrize(
    ("stl", "room_m"),
    [
        ("G !over(hospital_zone_1)", 1),
        ("!F over(hospital_zone_1)", 1),
        ("G(time >= 2 | !in(hospital_zone_1))", 6),
        ("!over(hospital_zone_1) U time >= 2", 6),
        ("!over(hospital_zone_1) U (time >= 1 & (!over(hospital_zone_1) U[2,inf] true))", 4),
        ("!over(hospital_zone_1) U G(time >= 1 & !over(hospital_zone_1))", 1),
        ("G(speed <= 2.5) & F(dist(hospital_zone_1) <= 1.5)", 60),
    ],
)
def test_room_counts_each_prohibition_while_it_lasts(riverside, stl, room_m):
    risk = drift_risk([[0, 170, 220, 60], [4.5, 179, 220, 60]], riverside, stl)
    assert risk.least_room_m == pytest.approx(room_m, abs=0.25)


def test_a_flight_too_long_for_the_chain_is_refused(riverside):
    with pytest.raises(InputError, match="4000 s"):
        drift_risk([[0, 100, 100, 60], [5000, 100, 100, 60]], riverside)


def test_the_missing_extra_is_named(riverside, monkeypatch):
    monkeypatch.setitem(sys.modules, "stormpy", None)
    with pytest.raises(MissingExtraError, match=r"\[drift\]"):
        drift_risk([[0, 100, 100, 60]], riverside)


def test_over_a_slope_the_room_is_the_distance_to_the_ground(world_of):
    terrain = {"cell_m": 500, "heights_m": [[0, 500], [0, 500]], "datum_amsl_m": 0}
    slope = World(WorldMap.model_validate(world_of().map.model_dump() | {"terrain": terrain}))
    risk = drift_risk([[0, 100, 100, 110], [5, 100, 100, 110]], slope)
    assert risk.least_room_m == pytest.approx(10 / 2**0.5)


def test_a_landing_that_is_allowed_is_no_loss_of_room(world_of):
    flight = [[0, 100, 100, 20], [10, 100, 100, 0]]
    assert drift_risk(flight, world_of()).least_room_m == 0
    assert drift_risk(flight, world_of(), land_anywhere=True).least_room_m > 10
