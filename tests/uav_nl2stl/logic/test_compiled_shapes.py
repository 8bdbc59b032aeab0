"""RTAMT and Spot agree with our monitors on what the whole language compiles to, whether a flight passes or not."""

import numpy as np
import pytest
from planted_missions import PlantedMission

from uav_nl2stl import compile_mission
from uav_nl2stl.logic import finite_ltl, monitor, rtamt_bridge, spot_bridge
from uav_nl2stl.logic import formula as f
from uav_nl2stl.verifier import Flight

SAMPLES = 150


@pytest.fixture(scope="module")
def cases():
    """Missions, each with its flight, the same backwards, and half of it, all sped up to keep the traces short."""
    found = []
    for seed in range(30):
        planted = PlantedMission(seed, clauses=6)
        ahead = planted.trajectory / [planted.trajectory[-1, 0] / SAMPLES * 10, 1, 1, 1]
        back = np.column_stack([ahead[-1, 0] - ahead[::-1, 0], ahead[::-1, 1:]])
        traces = [
            Flight(points, planted.world, True).sampled() for points in (ahead, back, ahead[: len(ahead) // 2 + 1])
        ]
        found.append((compile_mission(planted.task_ir, planted.world, planted.start), traces))
    return found


@pytest.mark.skipif(not rtamt_bridge.rtamt_available(), reason="needs RTAMT")
def test_rtamt_gives_the_same_robustness(cases):
    verdicts = []
    for mission, traces in cases[:15]:
        for clause in mission.clauses:
            for trace in traces:
                ours = monitor.robustness(clause, trace)
                assert rtamt_bridge.robustness(clause, trace) == pytest.approx(ours), clause
                verdicts.append(ours > 0)
    assert 0.2 < np.mean(verdicts) < 0.9


@pytest.mark.skipif(not spot_bridge.spot_available(), reason="needs Spot")
def test_spot_gives_the_same_verdict(cases):
    verdicts = []
    for mission, traces in cases:
        for clause in f.conjuncts(mission.ltl):
            for trace in traces:
                verdicts.append(finite_ltl.holds(clause, trace))
                assert spot_bridge.holds(clause, trace) == verdicts[-1], clause
    assert 0.2 < np.mean(verdicts) < 0.9
