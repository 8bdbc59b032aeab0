"""VERA's exact-meaning accuracy on data/symbolic_batch12_noperm.csv of github.com/h2r/Lang2LTL (Liu et al., MIT).

Its sentences speak of places a to h, which get names here. The gold TaskIR follows from each row's pattern. A pattern
that TaskIR cannot say, such as a patrol with no end, is right only as a question. Many rows name no goal; what they
forbid is compared all the same.
"""

import argparse
import ast
import csv
import re
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from benchmarks.other_release import read_by
from uav_agents.vera import Vera
from uav_eval.constraints import constraints_of, overlap
from uav_nl2stl.mission import lower
from uav_nl2stl.world import World
from uav_schemas import InitialState, TaskIR, WorldMap
from uav_schemas.files import read_text
from uav_schemas.task_ir import Doubt

NAMES = {"a": "Alder Hall", "b": "Birch Court", "c": "Cedar House", "d": "Dover Yard", "h": "Hazel Green"}
START = InitialState(x=45, y=5, z=20)
_PLACE = re.compile(
    r"\b(?:[bcdh]|a(?! (?:single|total|max\w*|min\w*|few|time|specific|particular|row|loop|visit)\b))\b"
)
_RULES = {"ceiling_m": 50, "min_clearance_m": 1, "max_speed_mps": 15, "max_climb_mps": 5, "max_accel_mps2": 4}
_OUTCOMES = ("exact", "rightly asks", "asks", "order, but no keep-out", "wrong")


def named_map() -> WorldMap:
    entities = [
        {"id": name.replace(" ", "_"), "kind": "zone", "names": [name], "z": [0, 50]}
        | {"footprint": [[x, 20], [x + 10, 20], [x + 10, 30], [x, 30]]}
        for name, x in zip(NAMES.values(), range(10, 100, 20), strict=True)
    ]
    layout = {"map_id": "row", "size": [110, 50], "grid": {"cell_m": 10, "layers_m": [20]}, "entities": entities}
    return WorldMap.model_validate(layout | {"rules": _RULES | {"dwell_s": 3, "approach_m": 5}})


def sentence_of(row: dict[str, str]) -> str:
    return _PLACE.sub(lambda letter: NAMES[letter[0]], row["utterance"])


def gold_of(pattern: str, places: list[str]) -> TaskIR | None:
    goals = [{"name": place, "action": "reach", "targets": [place]} for place in places]
    chain = {"goals": goals, "sequence": [{"before": a, "after": b} for a, b in pairwise(places)]}
    keep_outs = [{"target": b, "until": a} for a, b in pairwise(places)]
    first, last, count = places[0], places[-1], len(places)
    golds: dict[str, dict[str, Any]] = {
        "visit": {"goals": goals},
        "sequenced_visit": chain,
        "ordered_visit": chain | {"avoid": keep_outs},
        "strictly_ordered_visit": chain | {"avoid": keep_outs + [{"target": p, "entries": 1} for p in places[:-1]]},
        "global_avoidance": {"avoid": [{"target": place} for place in places]},
        "past_avoidance": {"goals": goals[1:], "avoid": [{"target": first, "until": last}]},
        "future_avoidance": {"avoid": [{"target": last, "scope": {"once_in": first}}]},
        "upper_restricted_avoidance": {"avoid": [{"target": first, "entries": count}]},
        "lower_restricted_avoidance": {"goals": [goals[0] | {"times": count}]},
        "exact_restricted_avoidance": {
            "goals": [goals[0] | {"times": count}],
            "avoid": [{"target": first, "entries": count}],
        },
        "delayed_reaction": {"goals": [goals[-1] | {"if_entering": first}]},
    }
    return TaskIR.model_validate(golds[pattern]) if pattern in golds else None


def outcome(row: dict[str, str], read: TaskIR, world: World) -> str:
    places = [NAMES[letter].replace(" ", "_") for letter in ast.literal_eval(row["props"])]
    gold = gold_of(row["pattern_type"], places)
    if any(doubt.reason is not Doubt.NO_GOAL for doubt in read.uncertainty):
        return "asks" if gold else "rightly asks"

    def same(other: TaskIR) -> bool:
        forms = (lower(each, world, START) for each in (read.model_copy(update={"uncertainty": ()}), other))
        return overlap(*(constraints_of(form, world) for form in forms)).f1 == 1

    if gold and same(gold):
        return "exact"
    if read.uncertainty:
        return "asks" if gold else "rightly asks"
    return (
        "order, but no keep-out" if gold and gold.sequence and same(gold.model_copy(update={"avoid": ()})) else "wrong"
    )


def print_table(counts: dict[str, Counter[str]]) -> None:
    print(f"| Pattern | Sentences | {' | '.join(_OUTCOMES)} |\n{'|---' * 7}|")
    for pattern, count in (*sorted(counts.items()), ("all", sum(counts.values(), Counter[str]()))):
        print(f"| {pattern} | {count.total()} | {' | '.join(str(count[each]) for each in _OUTCOMES)} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.lang2ltl", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="read every Nth sentence")
    parser.add_argument("--release", type=Path, metavar="DIR", help="read with the VERA of this checkout")
    arguments, world = parser.parse_args(), World(named_map())
    rows = list(csv.DictReader(read_text(arguments.file).splitlines()))[:: arguments.every]
    sentences = list(map(sentence_of, rows))
    if arguments.release:
        readings = read_by(arguments.release, sentences, world, START)
    else:
        agent = Vera()
        readings = [agent.read(sentence, world, START) for sentence in sentences]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row, read in zip(rows, readings, strict=True):
        counts[row["pattern_type"]][outcome(row, read, world)] += 1
    print_table(counts)


if __name__ == "__main__":
    main()
