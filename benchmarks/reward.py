"""`Scorer.score` on the reference flights of train, against `evaluate` called for one answer."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.harness import Measurement, best_of
from uav_eval import Scorer, evaluate

SPLIT = "train"
FLIGHTS = 200


def run() -> Iterator[Measurement]:
    for version in ("1.0.0", "2.0.0"):
        scorer = Scorer(SPLIT, version=version)
        rows = [
            {"instruction_id": task_id, "decision": "SAT", "trajectory": task.reference_trajectory}
            for task_id, task in scorer.tasks.items()
            if task.reference_trajectory
        ][:FLIGHTS]
        all_s, rewards = best_of(partial(_rewards, scorer, rows), repeats=5)
        whole_s, _ = best_of(partial(evaluate, rows[:1], SPLIT, version=version), repeats=1)
        name = f"one reward on data {version}: {len(rows) / all_s:,.0f} a second"
        yield Measurement(name, all_s / len(rows), "evaluate", whole_s, set(rewards) == {1}, at_least=100)


def _rewards(scorer: Scorer, rows: list[dict[str, Any]]) -> list[int]:
    return [scorer.score(row).reward for row in rows]
