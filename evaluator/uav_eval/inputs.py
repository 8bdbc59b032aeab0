"""The public side of a split, for methods written in any language."""

import gzip
from pathlib import Path

from uav_nl2stl.dataset import load_inputs
from uav_schemas import AgentInput
from uav_schemas.files import PathLike, write_atomically


def export_inputs(
    split: str,
    out: PathLike,
    data: PathLike | None = None,
    *,
    version: str | None = None,
    questions: PathLike | None = None,
) -> int:
    """Write what an agent may see of each task as JSON Lines, and return the number of tasks.

    Given a method's predictions as `questions`, write instead the operator's replies to those that are apt.
    """
    inputs = (
        load_inputs(split, data, version=version) if questions is None else _replies(questions, split, data, version)
    )
    content = "".join(f"{task.model_dump_json(exclude_none=True)}\n" for task in inputs).encode()
    write_atomically(out, gzip.compress(content, mtime=0) if Path(out).suffix == ".gz" else content)
    return len(inputs)


def _replies(questions: PathLike, split: str, data: PathLike | None, version: str | None) -> list[AgentInput]:
    from uav_eval.scorer import Scorer
    from uav_eval.submission import read_submission

    scorer = Scorer(split, version=version, data=data)
    asked = read_submission(questions, split, set(scorer.tasks), scorer.dataset).predictions.values()
    return [reply for prediction in asked if (reply := scorer.reply(prediction))]
