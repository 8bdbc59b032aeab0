"""Retraining VERA's adapters: the generator's train examples are handed to the method's trainer."""

from collections.abc import Callable
from pathlib import Path

from uav_agents.vera import formula_words, sketch
from uav_agents.vera.embedded.base_model import Adapter
from uav_agents.vera.training.pairs import formula_pairs, sketch_pairs
from uav_generator.training import training_examples
from uav_schemas import InputError


def train_adapter(
    out: Path,
    *,
    examples: int,
    formulas: bool,
    seed: int,
    start_from: Path | None = None,
    report: Callable[[int, int, float], None],
) -> None:
    """With `formulas`, the adapter of the ablation that has no typed IR. `report` gets step, steps and loss."""
    try:
        from uav_agents.vera.training.fit import fit
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}: install the [train] extra") from None
    earlier = Adapter.load(start_from) if start_from else None
    pairs = list(sketch_pairs(training_examples(examples, seed), seed))
    if formulas:
        fit(list(formula_pairs(pairs, seed)), formula_words.WORDS, out, seed=seed, start_from=earlier, report=report)
    else:
        fit(pairs, sketch.WORDS, out, seed=seed, start_from=earlier, report=report)
