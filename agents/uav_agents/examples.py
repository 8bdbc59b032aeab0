"""Solved tasks of the train split: the only gold that a method sees."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from uav_schemas import AgentInput, Label, Task, TaskIR

_LONGEST_SHOWN_CHARS = 220
_LONGEST_FORMULA_CHARS = 500
_UNTELLING = ("span", "name", "text", "id", "targets", "target", "goal")


@dataclass(frozen=True)
class Example:
    input: AgentInput
    gold: Task

    @cached_property
    def task_ir(self) -> TaskIR:
        return TaskIR.model_validate_json(self.gold.gold_task_ir)

    @cached_property
    def constructs(self) -> frozenset[str]:
        """The words of the mission language that the gold uses."""
        said = self.task_ir.model_dump(exclude_defaults=True, exclude={"schema_version", "noted"})
        return frozenset(
            f"{field}.{key}" + (f".{value}" if key in ("action", "signal") else "")
            for field, items in said.items()
            for item in items
            for key, value in item.items()
            if key not in _UNTELLING
        ) | set(said)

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
        short = length <= _LONGEST_SHOWN_CHARS and len(example.gold.gold_stl or "") <= _LONGEST_FORMULA_CHARS
        # A plain sum of floats would depend on the set's order, which differs between processes.
        novelty = math.fsum(0.1 ** shown[construct] for construct in example.constructs)
        return example.label is label, short, novelty if label is Label.SAT else -length

    for label in ([Label.SAT] * (count - len(refusals)) + refusals)[: len(pool)]:
        chosen.append(pool.pop(max(range(len(pool)), key=lambda index: merit(pool[index], label))))
        shown.update(chosen[-1].constructs)
    # A small model copies the last example, which therefore should not be a refusal.
    return chosen[1:] + chosen[:1]
