"""Retraining VERA's models: the generator's train examples are handed to the method's trainers."""

from collections.abc import Callable
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

from uav_agents.vera.embedded.weights import WordPieces, load_reader, save_reader
from uav_agents.vera.sketches import formula_words
from uav_agents.vera.sketches.base_model import Adapter
from uav_agents.vera.sketches.training.pairs import formula_pairs, sketch_pairs
from uav_agents.vera.training.curriculum import dev_lessons, lessons
from uav_agents.vera.training.labels import labelled
from uav_generator.training import training_examples
from uav_schemas import InputError

_CALIBRATING = 400


def train_adapter(
    out: Path,
    *,
    examples: int,
    formulas: bool,
    seed: int,
    start_from: Path | None = None,
    report: Callable[[int, int, float], None],
) -> None:
    """The reader or, with `formulas`, the adapter of the ablation with no typed IR. `report` gets step, steps, loss."""
    if find_spec("torch") is None:
        raise InputError("training needs torch: install the [train] extra")
    from uav_agents.vera.sketches.training.fit import fit as fit_adapter
    from uav_agents.vera.training.fit import fit
    from uav_agents.vera.training.second_opinion import fit_mix, fit_phrasing

    if formulas:
        adapter = Adapter.load(start_from) if start_from else None
        pairs = list(formula_pairs(sketch_pairs(training_examples(examples, seed), seed), seed))
        fit_adapter(pairs, formula_words.WORDS, out, seed=seed, start_from=adapter, report=report)
    else:
        earlier, vocabulary = load_reader(start_from) if start_from else None, WordPieces()
        drawn = islice(lessons(training_examples(examples, seed), seed), examples)
        arrays = [each for lesson in drawn if (each := labelled(lesson, vocabulary))]
        fit(arrays, out, seed=seed, start_from=earlier, report=report)
        weights = load_reader(out) | fit_phrasing(arrays, seed)
        unseen = [each for lesson in islice(dev_lessons(), _CALIBRATING) if (each := labelled(lesson, vocabulary))]
        save_reader(weights | fit_mix(weights, unseen), out)
