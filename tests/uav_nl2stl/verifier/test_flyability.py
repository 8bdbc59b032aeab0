import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from uav_nl2stl.verifier.flyability import is_flyable, measure_flyability
from uav_schemas.world import Rules

RULES = Rules(
    ceiling_m=120, min_clearance_m=2, max_speed_mps=15, max_climb_mps=5, max_accel_mps2=4, dwell_s=3, approach_m=20
)


def flight_with(velocities, step_s):
    moves = np.vstack([np.zeros(3), np.asarray(velocities) * step_s])
    return np.column_stack([np.arange(len(moves)) * step_s, np.cumsum(moves, axis=0) + 50])


def circle(radius_m, speed_mps, step_s=0.05):
    """Speeds up gently in a straight line, turns for 10 s and brakes gently."""
    ramp = np.linspace(0, speed_mps, round(10 / step_s))
    turn = np.arange(0, 10, step_s) * speed_mps / radius_m
    speed = np.concatenate([ramp, np.full(len(turn), speed_mps), ramp[::-1]])
    heading = np.concatenate([0 * ramp, turn, 0 * ramp + turn[-1]])
    return flight_with(np.column_stack([speed * np.cos(heading), speed * np.sin(heading), 0 * speed]), step_s)


def test_hovering_is_flyable():
    assert is_flyable([[0, 5, 5, 30]], RULES)
    assert is_flyable([[0, 5, 5, 30], [60, 5, 5, 30]], RULES)


def test_two_points_cannot_hide_a_standing_start():
    assert not is_flyable([[0, 0, 0, 30], [100, 1000, 0, 30]], RULES)


def test_the_drone_must_brake_before_the_end():
    flight = circle(1000, 10)
    assert is_flyable(flight, RULES)
    assert not is_flyable(flight[:300], RULES)


def test_long_legs_cannot_hide_a_corner():
    ramp = [[v, 0, 0] for v in range(10)]
    flight = flight_with(ramp + [[10, 0, 0]] * 100 + [[0, 10, 0]] * 100 + [[0, v, 0] for v in range(9, -1, -1)], 1.0)
    found = measure_flyability(flight[[*range(11), 110, *range(210, 221)]], RULES)
    assert not found.flyable
    assert found.peak_accel_at_s == 110


def test_a_dense_zigzag_that_averages_out_is_caught():
    times = np.arange(0, 40, 0.25)
    swing = np.minimum(times, times[-1] - times) / 20 * (-1) ** np.arange(len(times))
    found = measure_flyability(np.column_stack([times, swing, 0 * times, 0 * times + 30]), RULES)
    assert found.peak_accel_mps2 < RULES.max_accel_mps2
    assert not found.flyable


@pytest.mark.parametrize(("radius_m", "flyable"), [(26, True), (24, False)])
def test_the_turn_radius_is_speed_squared_over_acceleration(radius_m, flyable):
    found = measure_flyability(circle(radius_m, 10), RULES)
    assert found.flyable is flyable
    assert found.min_turn_radius_m == pytest.approx(radius_m, rel=0.03)


def test_rounding_a_dense_log_to_millimetres_does_no_harm():
    assert is_flyable(circle(30, 10, step_s=0.002).round(3), RULES)


@given(st.integers(0, 10_000), st.floats(0.1, 2))
def test_points_added_along_the_path_change_nothing(seed, vigour):
    random = np.random.default_rng(seed)
    flight = flight_with(random.normal(0, vigour / 2, (12, 3)), random.uniform(0.1, 2))
    times = np.union1d(flight[:, 0], random.uniform(0, flight[-1, 0], 500))
    dense = np.column_stack([np.interp(times, flight[:, 0], column) for column in flight.T])
    sparse_found, dense_found = measure_flyability(flight, RULES), measure_flyability(dense, RULES)
    assert dense_found.flyable == sparse_found.flyable
    assert dense_found.peak_accel_mps2 == pytest.approx(sparse_found.peak_accel_mps2)
    assert dense_found.tracking_error_m == pytest.approx(sparse_found.tracking_error_m, abs=2e-3)
