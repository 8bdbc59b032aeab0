"""The training set: masked instructions with their sketches, from generated examples and free-form lines."""

import random
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.resources import files

from uav_agents.vera.masking import LETTERS, NUMBERS, mask, with_hint
from uav_agents.vera.sketches.formula_words import write_formula
from uav_agents.vera.sketches.notation import SketchError, parse_sketch, write_sketch
from uav_agents.vera.sketches.training.free_form import FreeForm
from uav_agents.vera.sketches.training.targets import target_sketch
from uav_nl2stl.world import World
from uav_schemas import AgentInput, InputError, TaskIR

FREE_FORM_SHARE = 0.35
REPAIR_SHARE = 0.08
_UNKNOWN_PLACE_SHARE = 0.025
_SHIFTED_SHARE = 0.1
_LONGEST_FORMULA = 160
_LETTER = re.compile(rf"\b[{''.join(LETTERS)}]\b")
_NUMBER = re.compile(rf"\b(?:{'|'.join(NUMBERS)})\b")

Pair = tuple[str, str]


def sketch_pairs(examples: Iterable[tuple[AgentInput, TaskIR]], seed: int = 0) -> Iterator[Pair]:
    """One pair for each example that the grounder reads rightly, with free-form pairs among them."""
    rng = random.Random(seed)
    free_form = FreeForm(rng).pairs()
    nouns = (files(__package__) / "unknown_places.txt").read_text("utf-8").split()
    for task, gold in examples:
        pairs = [next(free_form)] if rng.random() < FREE_FORM_SHARE / (1 - FREE_FORM_SHARE) else []
        with suppress(SketchError, InputError):
            masked = mask(task.natural_language_instruction, World.of(task.map), task.initial_state)
            pairs.append((masked.text, write_sketch(target_sketch(gold, masked))))
        for pair in pairs:
            if rng.random() < _UNKNOWN_PLACE_SHARE:
                pair = _with_unknown_place(pair, rng.choice(("the ", "the ", "the old ", "")) + rng.choice(nouns), rng)
            pair = _relabelled(pair, rng if rng.random() < _SHIFTED_SHARE else None)
            yield _as_repair(pair, rng) if rng.random() < REPAIR_SHARE else pair


def formula_pairs(pairs: Iterable[Pair], seed: int = 0) -> Iterator[Pair]:
    """The same pairs, answered with formulas. A formula spells out its laps, so their number is shown."""
    rng = random.Random(seed)
    for text, sketch in pairs:
        laps = {number: rng.choice((2, 2, 3)) for number in re.findall(r"laps (\d+)", sketch)}
        for number, count in laps.items():
            text = re.sub(rf"\b{number}\b", str(count), text)
        formula = write_formula(parse_sketch(sketch), laps)
        if len(formula.split()) <= _LONGEST_FORMULA:
            yield text, formula


def _with_unknown_place(pair: Pair, words: str, rng: random.Random) -> Pair:
    """Words that the grounder cannot place stand for a letter: the model must notice, and ask."""
    text, sketch = pair
    letters = _LETTER.findall(text)
    if not letters or sketch.startswith("ask"):
        return pair
    letter = rng.choice(letters)
    text = re.sub(rf"\b{letter}\b", words, text)
    rest = " ".join(sketch.replace(f"skip {letter}", "").split())
    return text, "ask place" if letter in rest.split() or not rest else rest


def _relabelled(pair: Pair, shift: random.Random | None) -> Pair:
    """Placeholders count up in the order spoken. A shift starts them later, so that the last ones are seen too."""
    for pattern, names in ((_LETTER, LETTERS), (_NUMBER, NUMBERS)):
        used = list(dict.fromkeys(pattern.findall(pair[0])))
        first = shift.randint(0, len(names) - len(used)) if shift else 0
        new = dict(zip(used, names[first:], strict=False))
        pair = (_renamed(pair[0], pattern, new), _renamed(pair[1], pattern, new))
    return pair


def _renamed(text: str, pattern: re.Pattern[str], new: dict[str, str]) -> str:
    return pattern.sub(lambda old: new[old[0]], text)


def _as_repair(pair: Pair, rng: random.Random) -> Pair:
    """A repair turn points at placeholders. Its answer is still all that was said: a conflict loosens nothing."""
    text, sketch = pair
    named = list(dict.fromkeys([*_LETTER.findall(text), *_NUMBER.findall(text)]))
    chosen = rng.sample(named, min(len(named), rng.choice((0, 1, 1, 1, 2, 2))))
    return with_hint(text, rng.choice(("missing", "missing", "check")) if chosen else "again", chosen), sketch
