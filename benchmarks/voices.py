"""The reader alone, on missions composed from the dev voices: how many it reads right, asks about, and reads wrongly.

Grounding cannot fail here and nothing is flown. A reading is right if it has the gold's normal form, or differs only by
more stay, order or limits, so that its flight serves the gold. Wrong is everything else that it would fly.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

from uav_agents.budget import Budget
from uav_agents.vera import Options
from uav_agents.vera.comparison import implies
from uav_agents.vera.embedded.proposer import READER, EmbeddedProposer
from uav_agents.vera.log import Log
from uav_agents.vera.masking import mask
from uav_agents.vera.reading import Reading, Scene
from uav_agents.vera.training.composition import Composer, Lesson
from uav_agents.vera.training.curriculum import wordings_of
from uav_agents.vera.training.rehearsal import START, Rehearsal, row_of_zones
from uav_agents.vera.understanding import Understanding, surest
from uav_nl2stl.mission import NormalForm, lower

THRESHOLDS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98)


def dev_missions(count: int) -> Iterator[tuple[Lesson, NormalForm | None]]:
    """Each with its gold, or None if it needs a question."""

    def with_gold() -> Iterator[tuple[Lesson, NormalForm | None]]:
        for lesson in Composer(wordings_of("dev"), Random(1)).lessons():
            try:
                gold = Rehearsal(lesson).gold()
                yield lesson, None if gold.uncertainty else lower(gold, row_of_zones(), START)
            except (ValueError, KeyError):
                continue  # composed into nonsense, such as a survey of home

    return islice(with_gold(), count)


def read(lesson: Lesson, reader: EmbeddedProposer) -> tuple[list[Reading], Understanding]:
    scene = Scene(mask(lesson.text, row_of_zones(), START))
    understanding = Understanding(scene, Rehearsal(lesson, reader), Budget(), Options(enumeration=False), Log("dev"))
    return understanding.readings(), understanding


def outcome(readings: list[Reading], gold: NormalForm | None, threshold: float) -> str:
    sure = surest(readings, threshold)
    if sure is None or sure.form is None:
        return "needless question" if gold else "right question"
    return "right" if gold and implies(sure.form, gold) else "wrong"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.voices", description=__doc__)
    parser.add_argument("--count", type=int, default=600)
    parser.add_argument("--weights", type=Path, default=READER)
    arguments = parser.parse_args()
    reader = EmbeddedProposer(arguments.weights)
    counts: dict[float, Counter[str]] = {threshold: Counter() for threshold in THRESHOLDS}
    repairs: Counter[str] = Counter()
    answerable = 0
    for lesson, gold in dev_missions(arguments.count):
        readings, understanding = read(lesson, reader)
        answerable += gold is not None
        for threshold, count in counts.items():
            count[outcome(readings, gold, threshold)] += 1
        repairs.update([outcome(readings, gold, Options().confidence)] if understanding.turns else [])
    print(f"{answerable} answerable of {arguments.count}\n")
    print("| Threshold | Right | Asked needlessly | Flights wrong |\n|--:|--:|--:|--:|")
    for threshold, count in counts.items():
        flown = count["right"] + count["wrong"]
        shares = (count["right"] / answerable, count["needless question"] / answerable, count["wrong"] / max(flown, 1))
        print(f"| {threshold:g} | {' | '.join(f'{share:.1%}' for share in shares)} |")
    print(f"\nSent back for repair: {repairs.total()}, which ended as {dict(repairs)}")


if __name__ == "__main__":
    main()
