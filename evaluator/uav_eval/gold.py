"""The gold answers as a submission: the check that a perfect score can be had."""

import json

from uav_nl2stl.dataset import load_dataset
from uav_schemas import Decision, Prediction, Round, Task
from uav_schemas.files import PathLike


def gold_predictions(split: str, data: PathLike | None = None, *, version: str | None = None) -> list[Prediction]:
    """The label, reference flight and gold specification of each task."""
    return [
        Prediction(
            instruction_id=task.instruction_id,
            decision=Decision(task.satisfiability_label),
            trajectory=task.reference_trajectory,
            task_ir=json.loads(task.gold_task_ir),
            ltl=task.gold_ltl,
            stl=task.gold_stl,
            message=_conflict_in_words(task),
            follow_up=task.clarification and Round(trajectory=task.clarification.reference_trajectory),
        )
        for task in load_dataset(split, data, version=version)
    ]


def _conflict_in_words(task: Task) -> str | None:
    words = task.natural_language_instruction
    parts = [
        words[slice(*each.span)] if each.span else " ".join(each.entity_ids) or each.field for each in task.conflict
    ]
    return f"These cannot all be met: {'; '.join(parts)}" if parts else None
