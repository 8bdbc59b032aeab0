"""Can a label be told without understanding the task? Each probe is a logistic regression fitted on train."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from scipy import optimize, sparse, special

from uav_eval.workflows.audit.corpus import AuditedTask, Split
from uav_eval.workflows.audit.report import Figure
from uav_schemas import Label

MOST_ACCURACY = 0.65
LEAST_TASKS = 20
"""With fewer of either label, a probe measures chance."""
BINS = 8

Features = Callable[[AuditedTask, float], set[str]]
"""The marks of a task, given its place in the split as a fraction."""


def _binned(value: float) -> set[str]:
    """Steps of a fifth on a log scale, each with all below it, so that a threshold is as easy to learn as a band."""
    return {f"over {step}" for step in range(int(math.log(max(value, 1), 1.2)))}


def _deadline_ratio(entry: AuditedTask, _: float) -> set[str]:
    """The endurance is in proportion to the time that is needed, so it hints at whether a deadline is too short."""
    deadlines_s = [window.latest_s for window in entry.task_ir.time_windows if window.latest_s]
    endurance_s = entry.task.initial_state.endurance_s
    return _binned(10 * max(deadlines_s) / endurance_s) | {"timed"} if deadlines_s and endurance_s else set()


PROBES: dict[str, Features] = {
    "bag_of_words": lambda entry, _: set(re.findall(r"\w+", entry.text.lower())),
    "length": lambda entry, _: _binned(len(entry.text)),
    "endurance": lambda entry, _: _binned(entry.task.initial_state.endurance_s or 0),
    "deadline_over_endurance": _deadline_ratio,
    "row_order": lambda _, place: {f"part {int(place * BINS)}"},
    "id": lambda entry, _: {f"first {entry.id.rpartition('-')[2][:1]}", f"last {entry.id[-1]}"},
}


def measure(split: Split, train: Split) -> Iterator[tuple[str, Figure]]:
    """Each probe's balanced accuracy at telling SAT from UNSAT, and from NEED_CLARIFICATION; 0.5 is chance."""
    for other in (Label.UNSAT, Label.NEED_CLARIFICATION):
        if min(len(part.labelled(label)) for part in (split, train) for label in (Label.SAT, other)) < LEAST_TASKS:
            continue
        for name, features in PROBES.items():
            marks, truth = _examples(split, features, other)
            guesses = _fit(*_examples(train, features, other))(marks)
            accuracy = (guesses[truth].mean() + (~guesses[~truth]).mean()) / 2
            yield f"{name}_{other.lower()}", Figure(value=round(float(accuracy), 4), n=len(truth))


def gives_away(name: str, figure: Figure) -> bool:
    """Words may show that a task needs clarification: that is what "keep low" does."""
    return name != "bag_of_words_need_clarification" and figure.value > MOST_ACCURACY


def _examples(split: Split, features: Features, other: Label) -> tuple[list[set[str]], np.ndarray]:
    rows = [(row, entry) for row, entry in enumerate(split.entries) if entry.label in (Label.SAT, other)]
    marks = [features(entry, row / len(split.entries)) for row, entry in rows]
    return marks, np.array([entry.label is other for _, entry in rows])


def _fit(marks: Sequence[set[str]], truth: np.ndarray) -> Callable[[Sequence[set[str]]], np.ndarray]:
    """Minimises |w|² / 2 plus the log loss, with both classes weighted alike and a free intercept."""
    columns = {mark: column for column, mark in enumerate(sorted(set().union(*marks)))}
    design = _matrix(marks, columns)
    weights = np.where(truth, 0.5 / truth.mean(), 0.5 / (1 - truth.mean()))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, scores = parameters[:-1], design @ parameters[:-1] + parameters[-1]
        errors = weights * (special.expit(scores) - truth)
        value = weights @ (np.logaddexp(0, scores) - truth * scores) + slopes @ slopes / 2
        return value, np.append(design.T @ errors + slopes, errors.sum())

    best = optimize.minimize(loss, np.zeros(len(columns) + 1), jac=True, method="L-BFGS-B", tol=1e-12).x
    return lambda unseen: np.asarray(_matrix(unseen, columns) @ best[:-1] + best[-1] > 0)


def _matrix(marks: Sequence[set[str]], columns: Mapping[str, int]) -> sparse.csr_array:
    cells = [(row, columns[mark]) for row, own in enumerate(marks) for mark in sorted(own) if mark in columns]
    return sparse.csr_array((np.ones(len(cells)), np.array(cells, int).reshape(-1, 2).T), (len(marks), len(columns)))
