import pytest

from uav_eval import evaluate, gold_predictions
from uav_schemas import SPLITS


@pytest.mark.parametrize("split", SPLITS)
def test_gold_is_perfect_on_every_split(split):
    metrics = evaluate(gold_predictions(split), split).metrics
    assert (metrics.ess, metrics.fsr, metrics.svr, metrics.task_success, metrics.net_success) == (1, 0, 0, 1, 1)
    assert (metrics.syntax_validity, metrics.grounding_accuracy, metrics.semantic_f1) == (1, 1, 1)
    assert metrics.semantic_match in (1, None)
    assert metrics.worst_robustness_m > 0
