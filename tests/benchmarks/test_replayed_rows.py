from pathlib import Path

import pytest

from benchmarks.baseline_replay import METHODS
from uav_eval import Scorer
from uav_eval.workflows.run import stratified_sample
from uav_leaderboard.entries import load_entry

ROWS = Path(__file__).parents[2] / "results/2.0.0/dev"


@pytest.fixture(scope="module")
def scorer():
    return Scorer("dev", version="2.0.0")


@pytest.mark.parametrize("method", METHODS)
def test_stored_predictions_rebuild_each_row_on_the_same_tasks(method, scorer):
    entry = load_entry(ROWS / f"{method}--replayed")
    rebuilt = {each.instruction_id: scorer.score(each).success for each in entry.predictions()}
    assert rebuilt == {score.instruction_id: score.success for score in entry.scores}
    assert set(rebuilt) == stratified_sample(list(scorer.tasks.values()), 30)
