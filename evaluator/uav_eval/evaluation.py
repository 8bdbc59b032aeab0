"""Scoring a whole submission."""

import platform
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from uav_eval.metrics import count_failures, denominators, summarise
from uav_eval.result_folder import write_folder
from uav_eval.scorer import Scorer
from uav_eval.scoring import SuppliedFields, score_task
from uav_eval.submission import Source, Submission, read_submission, with_follow_ups
from uav_nl2stl.logic import monitor as native
from uav_nl2stl.logic import rtamt_bridge
from uav_nl2stl.logic.spot_bridge import require_spot
from uav_nl2stl.verifier import Monitor
from uav_schemas import InputError, Prediction, SubmissionInfo, Task, TaskType
from uav_schemas.errors import MissingExtraError
from uav_schemas.files import PathLike
from uav_schemas.result import Metrics, Result, TaskScore

MONITORS: dict[str, Monitor] = {"native": native.robustness, "rtamt": rtamt_bridge.robustness}


@dataclass(frozen=True)
class Evaluation:
    """The result, with the scores and the predictions behind it, both in the order of the split."""

    result: Result
    scores: tuple[TaskScore, ...]
    predictions: tuple[Prediction, ...]

    @property
    def metrics(self) -> Metrics:
        return self.result.metrics

    def write(self, folder: PathLike, *, new_attempt: bool = False) -> Result:
        """Write a result folder, and return the result as written.

        On test and stress, other answers under a name that this folder or one beside it has used are refused, unless
        `new_attempt` records them under the next attempt number.
        """
        return write_folder(Path(folder), self.result, self.scores, self.predictions, new_attempt)


def evaluate(
    predictions: Source,
    split: str,
    *,
    data: PathLike | None = None,
    name: str | None = None,
    info: SubmissionInfo | None = None,
    monitor: str = "native",
    version: str | None = None,
    follow_ups: Source | None = None,
) -> Evaluation:
    """Score a JSON Lines file, a folder that holds one, or an iterable of predictions or dicts, against the gold.

    `version` names shipped data, `data` is a folder from `uav-eval generate`, and `info` takes the place of
    `submission.json`. `follow_ups` are the answers to the operator's replies. A bad file raises an InputError; a bad
    answer is a scored failure.
    """
    if monitor not in MONITORS:
        raise InputError(f"no monitor named {monitor!r}; choose from {', '.join(MONITORS)}")
    if monitor == "rtamt" and not rtamt_bridge.rtamt_available():
        raise MissingExtraError("The RTAMT monitor (Python 3.11 and 3.12)", "rtamt")
    scorer = Scorer(split, version=version, data=data, monitor=MONITORS[monitor])
    submission = read_submission(predictions, split, set(scorer.tasks), scorer.dataset, info)
    if follow_ups is not None:
        submission = with_follow_ups(
            submission, read_submission(follow_ups, split, set(scorer.tasks), scorer.dataset, SubmissionInfo())
        )
    return evaluate_submission(submission, scorer, name=name, monitor=monitor)


def evaluate_submission(
    submission: Submission, scorer: Scorer, *, name: str | None, monitor: str = "native"
) -> Evaluation:
    info, answers, dataset = submission.info, submission.predictions, scorer.dataset
    declared, scope = set(info.subset or ()), SuppliedFields.of(answers.values())
    tasks = [task for task_id, task in scorer.tasks.items() if not declared or task_id in declared]
    scores, too_large = [], 0
    for task_id in (task.instruction_id for task in tasks):
        score, undecided = score_task(
            scorer.case(task_id), answers.get(task_id), scope, submission.ignored.get(task_id, ())
        )
        scores.append(score)
        too_large += undecided
    scores = _with_pairs(tasks, scores)

    by_type = {kind: [score for score in scores if score.task_type is kind] for kind in TaskType}
    tags = sorted({tag for score in scores for tag in score.tags})
    result = Result(
        method=_as_text(info.method or name or submission.default_name),
        name=name and _as_text(name),
        model=info.model,
        training_regime=info.training_regime,
        dataset_version=dataset.version,
        dataset_hash=dataset.hash,
        split=scorer.split or "",
        track=info.track,
        subset=tuple(task.instruction_id for task in tasks) if len(tasks) < len(scorer.tasks) else None,
        metrics=summarise(scores),
        denominators=denominators(scores),
        by_task_type={kind: summarise(group) for kind, group in by_type.items() if group},
        by_tag={tag: summarise([score for score in scores if tag in score.tags]) for tag in tags},
        failures=count_failures(scores),
        notes=_notes(scores, scope, too_large),
        monitor=monitor,
        versions=_versions(scope, monitor),
    )
    answered = tuple(answers[task.instruction_id] for task in tasks if task.instruction_id in answers)
    return Evaluation(result, tuple(scores), answered)


def _with_pairs(tasks: Sequence[Task], scores: Sequence[TaskScore]) -> list[TaskScore]:
    """A pair counts only if both of its tasks are scored."""
    pairs: dict[str | None, list[bool]] = {}
    for task, score in zip(tasks, scores, strict=True):
        pairs.setdefault(task.pair_id, []).append(score.success)
    return [
        score.model_copy(update={"pair_consistency": all(pairs[task.pair_id])})
        if task.pair_id and len(pairs[task.pair_id]) > 1
        else score
        for task, score in zip(tasks, scores, strict=True)
    ]


def _as_text(name: str) -> str:
    """File names and arguments may hold bytes that are not UTF-8, which JSON cannot."""
    return name.encode(errors="replace").decode()


def _notes(scores: Sequence[TaskScore], scope: SuppliedFields, too_large: int) -> tuple[str, ...]:
    notes = []
    if missing := sum(score.decision is None for score in scores):
        notes.append(f"no prediction for {missing} of {len(scores)} tasks; each counts as a failure")
    for name, count in sorted(Counter(name for score in scores for name in score.ignored).items()):
        notes.append(f"`{name}` is malformed in {count} of {len(scores)} rows, and was left out there")
    if malformed := [score for score in scores if score.specification_problem]:
        example = f"{malformed[0].instruction_id}, {malformed[0].specification_problem}"
        notes.append(f"the specification is malformed in {len(malformed)} of {len(scores)} rows, such as {example}")
    if not scope.fields:
        notes.append("the specification metrics are null: no prediction gives task_ir, ltl or stl")
    elif not scope.spot:
        notes.append(f"semantic_match is null: {MissingExtraError('deciding equivalence with Spot', 'spot')}")
    if scope.fields and "task_ir" not in scope.fields:
        notes.append("semantic_f1 is null: no prediction gives task_ir")
    if too_large:
        notes.append(f"semantic_match counts {too_large} of {len(scores)} rows as 0: too large to decide")
    return tuple(notes)


def _versions(scope: SuppliedFields, monitor: str) -> dict[str, str]:
    packages = ["uav-nl2stl", "numpy", *["numba"] * bool(find_spec("numba")), *["rtamt"] * (monitor == "rtamt")]
    versions = {"python": platform.python_version()} | {package: metadata.version(package) for package in packages}
    return versions | ({"spot": require_spot().version()} if scope.spot else {})
