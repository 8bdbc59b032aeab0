"""What the typed form is worth to a small model: flan-t5-small is fine-tuned to write it, or to write STL.

Both get the same instructions in the same batches, the same steps and the same seed. Each form that is named is trained
and scored on dev of data 1.0.0, whose language both cover. Then the forms in DIR are compared task by task.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random

from uav_agents.vera import Vera
from uav_agents.vera.masking import Masked, mask
from uav_agents.vera.options import VARIANTS
from uav_agents.vera.proposer import Draft, Feedback, Proposal
from uav_agents.vera.sketches import formula_words, notation
from uav_agents.vera.sketches.engine import Engine
from uav_agents.vera.sketches.training.pairs import Pair, formula_pairs, sketch_pairs
from uav_eval import Scorer
from uav_eval.workflows.run import stratified_sample
from uav_generator.training import training_examples
from uav_leaderboard.statistics import estimate, mcnemar, paired_bootstrap
from uav_nl2stl import World
from uav_schemas import Decision, InputError
from uav_schemas.files import read_text

FORMS = {"typed": notation.WORDS, "stl": formula_words.WORDS}
BATCH_SIZE = 12
_MOST_WORDS = 200


def training_pairs(form: str, examples: int, seed: int) -> list[Pair]:
    """In the order of training, which is the same for both forms: batches of instructions of like length."""
    both = [
        {"typed": typed, "stl": stl}
        for number, typed in enumerate(sketch_pairs(training_examples(examples, seed), seed))
        for stl in formula_pairs([typed], seed + number)
    ]
    both.sort(key=lambda pairs: len(pairs["typed"][0]))
    batches = [both[at : at + BATCH_SIZE] for at in range(0, len(both) - BATCH_SIZE + 1, BATCH_SIZE)]
    Random(seed).shuffle(batches)
    return [pairs[form] for batch in batches for pairs in batch]


class OneAnswer:
    """Proposes one text as certain. With `compiled`, a typed answer goes on as its formula, past every check."""

    def __init__(self, text: str, *, compiled: bool = False) -> None:
        self._text, self._compiled = text, compiled

    def propose(self, masked: Masked, feedback: Feedback | None, turn: int) -> Draft:
        with suppress(notation.SketchError, KeyError):
            clauses = notation.parse_sketch(self._text) if self._compiled else None
            return Draft([Proposal(formula_words.write_formula(clauses, masked.counts) if clauses else self._text)])
        return Draft([])

    def score(self, text: str, outputs: object) -> None:
        return None


def _outcomes(form: str, engine: Engine, limit: int) -> Iterator[dict[str, object]]:
    """The greedy answer is flown as it is, with no check of its words and no repair."""
    scorer = Scorer("dev", version="1.0.0")
    ids = stratified_sample(list(scorer.tasks.values()), min(limit, len(scorer.tasks)))
    options = replace(VARIANTS["vera-no-repair"], planner_repair=True, first_language=True, typed_ir=False)
    for task in (task for task in scorer.inputs() if task.instruction_id in ids):
        try:
            masked = mask(task.natural_language_instruction, World.of(task.map), task.initial_state)
            answer = engine.best(replace(masked, counts_shown=form == "stl").text, 1, _MOST_WORDS)[0].text
        except InputError:
            answer = ""
        prediction = Vera(OneAnswer(answer, compiled=form == "typed"), options=options).solve(task)
        success = scorer.score(prediction).success
        yield {
            "task": task.instruction_id,
            "map": scorer.tasks[task.instruction_id].map_id,
            "answer": answer,
            "success": success,
            "unsafe": prediction.decision is Decision.SAT and not success,
        }


def _run(form: str, examples: int, seed: int, limit: int) -> dict[str, object]:
    from uav_agents.vera.sketches.training.fit import fit

    pairs, began_s = training_pairs(form, examples, seed), time.process_time()
    with tempfile.TemporaryDirectory() as scratch:
        fit(pairs, FORMS[form], adapter := Path(scratch) / "adapter.safetensors", seed=seed, batch_size=BATCH_SIZE)
        cpu_s, engine = round(time.process_time() - began_s), Engine(adapter)
    outcomes = list(_outcomes(form, engine, limit))
    return {"pairs": len(pairs), "seed": seed, "limit": limit, "cpu_s": cpu_s, "outcomes": outcomes}


def comparison(folder: Path) -> Iterator[str]:
    runs = {form: json.loads(read_text(path)) for form in FORMS if (path := folder / f"{form}.json").exists()}
    if not runs:
        raise InputError(f"{folder} holds no run: name a form to train")
    if len({(run["pairs"], run["seed"], run["limit"]) for run in runs.values()}) > 1:
        raise InputError(f"the two runs in {folder} differ in their examples, seed or tasks")
    yield "| The model writes | Training, CPU s | Task success | Unsafe returns |"
    yield "|---|--:|--:|--:|"
    successes, maps = [], []
    for form, run in runs.items():
        maps, success, unsafe = ([each[key] for each in run["outcomes"]] for key in ("map", "success", "unsafe"))
        successes.append(success)
        figures = (estimate(values, maps, (0, 1)) for values in (success, unsafe))
        yield f"| `{form}` | {run['cpu_s']} | {' | '.join(_percent(e.value, e.low, e.high) for e in figures)} |"
    if len(runs) == len(FORMS):
        gain, test = paired_bootstrap(successes[0], successes[1], maps), mcnemar(successes[0], successes[1])
        yield f"| Difference | | {_percent(gain.value, gain.low, gain.high)}, McNemar's p = {test.p_value:.1g} | |"


def _percent(value: float, low: float | None, high: float | None) -> str:
    return f"{100 * value:.0f}" + ("" if low is None or high is None else f" [{100 * low:.0f}, {100 * high:.0f}]")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.output_forms", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("--train", nargs="+", default=(), choices=FORMS)
    parser.add_argument("--examples", type=int, default=2000, help="Generated; about half as many are added free-form")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=int, default=100, help="How many tasks of dev")
    options = parser.parse_args(argv)
    try:
        for form in options.train:
            options.folder.mkdir(parents=True, exist_ok=True)
            run = _run(form, options.examples, options.seed, options.limit)
            (options.folder / f"{form}.json").write_text(json.dumps(run, indent=1) + "\n", "utf-8")
        print(*comparison(options.folder), sep="\n")
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
