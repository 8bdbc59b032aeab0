"""Two designs of reader, trained on the same lessons, and compared on the dev voices.

The tagger finds places and amounts itself. The sequence-to-sequence model (flan-t5-small, low-rank) is given them,
masked, and writes their roles and links. A reading counts if all roles and links are right, or it rightly asks.
"""

import argparse
import tempfile
import time
from itertools import islice
from pathlib import Path
from random import Random

from uav_agents.vera.embedded.decoding import Decoder
from uav_agents.vera.embedded.graph import FLAGS, LINKS, ROLES, ReadingGraph
from uav_agents.vera.embedded.network import TaggerNetwork
from uav_agents.vera.embedded.units import split_units
from uav_agents.vera.embedded.weights import WordPieces, load_reader
from uav_agents.vera.masking import LETTERS, UNIT_WORDS, tidy
from uav_agents.vera.sketches.engine import Engine
from uav_agents.vera.sketches.training.fit import fit as fit_writer
from uav_agents.vera.stretches import overlap
from uav_agents.vera.training.composition import Composer, Lesson
from uav_agents.vera.training.curriculum import lessons, wordings_of
from uav_agents.vera.training.fit import fit as fit_tagger
from uav_agents.vera.training.labels import completed, labelled

_WORDS = tuple(dict.fromkeys((*LETTERS, *ROLES, *FLAGS, *LINKS, "ask", ";")))


def written(graph: ReadingGraph) -> str:
    """Each node's letter, role, flags and links, less the orders that others imply."""
    if any(aside.kind != "noted" for aside in graph.asides) or len(graph.nodes) > len(LETTERS):
        return "ask"
    graph, parts = completed(graph), []
    for index, node in enumerate(graph.nodes):
        implied = {far for near in graph.targets("before", index) for far in graph.targets("before", near)}
        kinds = (kind for kind in LINKS if kind != "again" or "pronoun" in node.flags)
        links = [(k, at) for k in kinds for at in graph.targets(k, index) if k != "before" or at not in implied]
        parts.append(
            " ".join([LETTERS[index], node.role, *sorted(node.flags), *(f"{k} {LETTERS[at]}" for k, at in links)])
        )
    return " ; ".join(parts)


def masked(lesson: Lesson) -> str:
    text, units = lesson.text.lower(), split_units(lesson.text, lesson.names)
    mentions = [
        (span, letter, node) for letter, node in zip(LETTERS, lesson.graph.nodes, strict=False) for span in node.spans
    ]
    for span, letter, node in sorted(mentions, key=lambda mention: mention[0], reverse=True):
        said = [unit.quantity for unit in units if unit.quantity and overlap(unit.span, span) and not node.is_place]
        rest = (
            UNIT_WORDS[said[0].dimension] if said else f" {text[slice(*span)]}" * bool(node.flags & {"home", "pronoun"})
        )
        text = f"{text[: span[0]]}{letter}{rest}{text[span[1] :]}"
    return tidy(text)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.designs", description=__doc__)
    parser.add_argument("--lessons", type=int, default=1600)
    arguments, pieces = parser.parse_args(), WordPieces()
    train = list(islice(lessons([]), arguments.lessons))
    dev = list(islice(Composer(wordings_of("dev"), Random(1)).lessons(), 200))
    print("| Design | Lessons | CPU seconds | Exact of 200 | Seconds a reading |\n|---|--:|--:|--:|--:|")

    def report(design: str, count: int, began_s: float, trained_s: float, readings: list[str]) -> None:
        exact = sum(reading == written(lesson.graph) for reading, lesson in zip(readings, dev, strict=True))
        each_s = (time.process_time() - trained_s) / len(dev)
        print(f"| {design} | {count} | {trained_s - began_s:.0f} | {exact} | {each_s:.2f} |", flush=True)

    with tempfile.TemporaryDirectory() as folder:
        out, began_s = Path(folder, "weights.safetensors"), time.process_time()
        fit_tagger([each for lesson in train if (each := labelled(lesson, pieces))], out)
        network, trained_s = TaggerNetwork(load_reader(out)), time.process_time()
        split = ((lesson.text, split_units(lesson.text, lesson.names)) for lesson in dev)
        graphs = (next(Decoder(network, text, units, pieces.pieces(units)).graphs(1))[0] for text, units in split)
        report("Tagger", arguments.lessons, began_s, trained_s, list(map(written, graphs)))

        began_s = time.process_time()
        fit_writer([(masked(lesson), written(lesson.graph)) for lesson in train], _WORDS, out)
        engine, trained_s = Engine(out), time.process_time()
        readings = [engine.best(masked(lesson), 1, 120)[0].text for lesson in dev]
        report("Sequence to sequence", arguments.lessons, began_s, trained_s, readings)


if __name__ == "__main__":
    main()
