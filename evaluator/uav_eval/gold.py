"""The gold answers as a submission: the check that a perfect score can be had."""

import json

from uav_nl2stl.dataset import load_dataset
from uav_schemas import Decision, Prediction
from uav_schemas.files import PathLike


def gold_predictions(split: str, data: PathLike | None = None) -> list[Prediction]:
    """The label, reference flight and gold specification of each task."""
    return [
        Prediction(
            instruction_id=task.instruction_id,
            decision=Decision(task.satisfiability_label),
            trajectory=task.reference_trajectory,
            task_ir=json.loads(task.gold_task_ir),
            ltl=task.gold_ltl,
            stl=task.gold_stl,
        )
        for task in load_dataset(split, data)
    ]
