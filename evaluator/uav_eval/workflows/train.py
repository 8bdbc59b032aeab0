"""Retraining VERA's adapters: the generator's train examples are handed to the method's trainer."""

from collections.abc import Callable
from pathlib import Path

from uav_agents.vera import formula_words, sketch
from uav_agents.vera.training.pairs import formula_pairs, sketch_pairs
from uav_generator.training import training_examples
from uav_schemas import InputError


def train_adapter(
    out: Path, *, examples: int, formulas: bool, seed: int, report: Callable[[int, int, float], None]
) -> None:
    """With `formulas`, the adapter of the ablation that has no typed IR. `report` gets step, steps and loss."""
    try:
        from uav_agents.vera.training.fit import fit
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}: install the [train] extra") from None
    pairs = list(sketch_pairs(training_examples(examples, seed), seed))
    if formulas:
        fit(list(formula_pairs(pairs, seed)), formula_words.WORDS, out, seed=seed, report=report)
    else:
        fit(pairs, sketch.WORDS, out, seed=seed, report=report)
