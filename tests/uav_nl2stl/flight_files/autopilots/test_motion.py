import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from uav_nl2stl.flight_files.autopilots.arducopter import fly_arducopter
from uav_nl2stl.flight_files.autopilots.course import Course
from uav_nl2stl.flight_files.autopilots.px4 import fly_px4
from uav_nl2stl.flight_files.autopilots.tuning import TUNINGS, Autopilot, Rates
from uav_nl2stl.verifier import Flight

MOTIONS = {Autopilot.ARDUPILOT: fly_arducopter, Autopilot.PX4: fly_px4}


def fly(world, autopilot, points, rates=None, radius_m=0):
    course = Course(world, points[0], TUNINGS[autopilot], MOTIONS[autopilot])
    for point in points[1:]:
        course.go(point, rates or Rates(10, 2.5, 1.5), radius_m=radius_m)
    return course.trajectory()


def test_an_s_curve_takes_the_time_of_its_three_limits(riverside):
    flown = fly(riverside, Autopilot.ARDUPILOT, [(0, 0, 20), (200, 0, 20)])
    assert flown[-1, 0] == pytest.approx(200 / 10 + 10 / 2.5 + 2.5 / 1 + 0.3, abs=0.11)


@pytest.mark.parametrize("autopilot", MOTIONS)
def test_a_corner_is_cut_within_the_acceptance_radius(riverside, autopilot):
    corner = [(0, 0, 20), (100, 0, 20), (100, 100, 20)]
    gaps_m = [
        shapely.LineString(fly(riverside, autopilot, corner, radius_m=radius_m)[:, 1:3]).distance(shapely.Point(100, 0))
        for radius_m in (2, 10)
    ]
    assert 0.1 < gaps_m[0] < 2
    assert gaps_m[1] > 2 if autopilot is Autopilot.PX4 else gaps_m[1] == gaps_m[0]  # ArduCopter ignores an item's own


@pytest.mark.parametrize("autopilot", MOTIONS)
@given(st.integers(0, 10**6))
@settings(max_examples=25)
def test_any_route_is_flown_within_the_rates_and_near_its_legs(riverside, autopilot, seed):
    rng = np.random.default_rng(seed)
    steps = rng.normal(0, (50, 50, 8), (6, 3)) * rng.choice([0, 0.02, 1, 1], (6, 3)) + (0.1, 0, 0)
    points, rates = np.cumsum([(200, 200, 60), *steps], axis=0), Rates(rng.choice([1, 5, 12]), 2.5, 1.5)
    flown = fly(riverside, autopilot, points, rates)
    measured = Flight(flown, riverside).rates
    assert flown[-1, 1:] == pytest.approx(points[-1])
    assert measured["speed"].max() <= np.hypot(rates.ground_mps, 2.5) + 1e-6
    assert measured["climb"].max() <= 2.5 + 1e-6
    assert shapely.distance(shapely.points(flown[:, 1:3]), shapely.LineString(points[:, :2])).max() < 3
