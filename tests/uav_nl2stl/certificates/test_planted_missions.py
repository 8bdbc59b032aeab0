"""Over the whole language: a mission that a random flight meets is verified, never refuted, and nearly always flown."""

import pytest
from planted_missions import PlantedMission

from uav_nl2stl import compile_mission, verify
from uav_nl2stl.certificates import certify, certify_mission
from uav_nl2stl.planning import FlightOptions, FlightStatus, fly_mission


@pytest.mark.parametrize("seed", range(40))
def test_a_mission_that_a_flight_only_just_meets_is_not_refuted(seed):
    planted = PlantedMission(seed, clauses=3 + seed % 8)
    world, start = planted.world, planted.start
    mission = compile_mission(planted.task_ir, world, start)
    diagnostic = verify(planted.trajectory, world, mission.stl, ltl=mission.ltl, start=start)
    assert diagnostic.passed, diagnostic.violated_clause
    exhausted = start.model_copy(update={"endurance_s": planted.trajectory[-1, 0]})
    assert certify_mission(mission.form, world, exhausted) is None
    assert certify(mission.stl, world, exhausted) is None


def test_the_planner_nearly_always_finds_a_flight():
    missions = [PlantedMission(seed, ease=0.3) for seed in range(1000, 1020)]
    statuses = [fly_mission(m.task_ir, m.world, m.start, FlightOptions(timeout_s=60)).status for m in missions]
    assert statuses.count(FlightStatus.FLOWN) >= 18
    assert FlightStatus.IMPOSSIBLE not in statuses
