"""The evaluator judges what a flight does, not how much it is like the reference."""

import numpy as np
import pytest


def resampled(mission):
    times = mission.reference[:, 0]
    extra = np.arange(0.013, times[-1], 0.37)
    extra = extra[np.abs(extra[:, None] - times).min(axis=1) > 1e-3]
    return mission.at(mission.reference, np.union1d(times, extra))


def rerouted(mission):
    """With more room around all that it must keep away from, where the mission's times allow that."""
    flight = mission.replan(margin_m=mission.world.map.grid.cell_m, endurance=True)
    if flight is None or np.allclose(mission.at(flight, mission.samples[:, 0]), mission.samples):
        return None
    return flight


@pytest.mark.parametrize(("variant", "stride", "least_share"), [(resampled, 1, 1), (rerouted, 3, 0.25)])
def test_a_different_valid_flight_passes(missions, variant, stride, least_share, record_property):
    missions = missions[::stride]  # planning again is slow
    scores = [mission.score(flight) for mission in missions if (flight := variant(mission)) is not None]
    assert [(score.instruction_id, score.reason) for score in scores if not score.ess] == []
    record_property("flights", len(scores))
    assert len(scores) >= least_share * len(missions)
