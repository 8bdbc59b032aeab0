"""Solved tasks of the train split: the only gold that a method sees."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from uav_schemas import AgentInput, Label, Task, TaskIR

_LONGEST_SHOWN_CHARS = 220


@dataclass(frozen=True)
class Example:
    input: AgentInput
    gold: Task

    @cached_property
    def task_ir(self) -> TaskIR:
        return TaskIR.model_validate_json(self.gold.gold_task_ir)

    @property
    def label(self) -> Label:
        return self.gold.satisfiability_label


def select_examples(examples: Sequence[Example], count: int, seed: int = 0) -> list[Example]:
    """Few-shot examples that are the same for every task and method, so that a server can reuse their prefix.

    Short instructions are preferred. From four up, one is UNSAT and one needs clarification; the others are SAT, and
    each adds the most constructs not yet shown.
    """
    rng = random.Random(seed)
    pool = rng.sample(list(examples), len(examples))
    refusals = [Label.UNSAT, Label.NEED_CLARIFICATION] if count >= 4 else []
    shown: Counter[str] = Counter()
    chosen: list[Example] = []

    def merit(example: Example, label: Label) -> tuple[bool, bool, float]:
        length = len(example.input.natural_language_instruction)
        novelty = sum(0.1 ** shown[construct] for construct in _constructs(example))
        return example.label is label, length <= _LONGEST_SHOWN_CHARS, novelty if label is Label.SAT else -length

    for label in ([Label.SAT] * (count - len(refusals)) + refusals)[: len(pool)]:
        chosen.append(pool.pop(max(range(len(pool)), key=lambda index: merit(pool[index], label))))
        shown.update(_constructs(chosen[-1]))
    # A small model copies the last example, which therefore should not be a refusal.
    return chosen[1:] + chosen[:1]


def _constructs(example: Example) -> set[str]:
    task_ir = example.task_ir
    fields = {name for name in ("avoid", "sequence", "time_windows", "fallbacks") if getattr(task_ir, name)}
    return fields | {goal.action for goal in task_ir.goals} | {bound.signal for bound in task_ir.metric_bounds}
