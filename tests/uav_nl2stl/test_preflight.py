import pytest

from uav_nl2stl.preflight import preflight_of
from uav_schemas import InitialState, TaskIR

TASK = TaskIR(goals=[{"name": "go", "action": "reach", "targets": ["charger_1"]}], noted=[{"text": "take photos"}])
FLIGHT = [[0, 40, 45, 0], [20, 40, 45, 60], [40, 125, 45, 60]]


def test_the_figures_are_those_of_the_flight(riverside):
    found = preflight_of(TASK, FLIGHT, riverside, InitialState(x=40, y=45, z=0, endurance_s=160))
    assert (found.verified, found.enforced, found.noted) == (True, ("Reach charging point 1.",), ("take photos",))
    assert (found.distance_m, found.duration_s, found.highest_m) == pytest.approx((145, 40, 60))
    assert dict(found.rows())["Battery left"] == ["2 min 0 s (75%)"]
    assert found.start.startswith("Take off from the ground")


def test_a_flight_that_fails_is_not_called_verified(riverside):
    found = preflight_of(TASK, FLIGHT[:2], riverside, InitialState(x=40, y=45, z=0))
    assert (found.verified, found.battery_left_s) == (False, None)
