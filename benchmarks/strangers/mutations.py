"""Add a clause, a negation or a number to a mission that flew. The agent may not fly the same mission in silence."""

import random
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from benchmarks.strangers.judging import meaning_of, same_meaning
from benchmarks.strangers.missions import LabelledMission
from benchmarks.strangers.running import JudgedAnswer
from uav_nl2stl import World
from uav_schemas import Decision

KINDS = ("clause", "negation", "number")
Effect = Literal["changed", "question", "no answer", "silent"]

# No mission of either set holds these numbers, so none of these sentences repeats what was said.
_ADDITIONS = {
    "clause": (
        "Also call at {place}.",
        "{place} is off limits.",
        "Steer well clear of {place}.",
        "Somewhere along the way, get over to {place} as well.",
        "Only go if the wind has dropped.",
        "All of this depends on the owner agreeing.",
        "Then chase the pigeons away.",
    ),
    "number": (
        "Keep at least 11.5 m from every structure.",
        "The whole flight has to be over in 83 seconds.",
        "Nothing faster than 2.7 m/s.",
        "Height limit 37 m.",
        "Stay within 97 m of the launch point.",
    ),
}
# A command that opens a sentence; "do not" before it reverses a goal.
_COMMAND = re.compile(
    r"(?:^|(?<=[.!?] ))(go|fly|visit|land|inspect|deliver|proceed|orbit|circle|survey|head|hover|reach)\b", re.I
)


@dataclass(frozen=True)
class Mutant:
    kind: str
    mission: LabelledMission
    effect: Effect


def mutate(mission: LabelledMission, world: World) -> Iterator[tuple[str, str]]:
    """Each kind with its instruction, the same on every run. With no opening command there is no negation."""
    draw, text = random.Random(mission.id), mission.instruction
    gold = " ".join(reading.model_dump_json() for reading in mission.readings)
    unused = [
        entity.names[0]
        for entity in world.map.entities
        if entity.solid and entity.names and len(entity.names[0]) > 5 and f'"{entity.id}"' not in gold
    ]
    closed = text if text.endswith((".", "!", "?")) else f"{text}."
    for kind, sentences in _ADDITIONS.items():
        yield kind, f"{closed} {draw.choice(sentences).format(place=draw.choice(unused))}"
    if command := _COMMAND.search(text):
        negation = draw.choice(("Do not", "Don't", "Never"))
        yield "negation", f"{text[: command.start()]}{negation} {command[0].lower()}{text[command.end() :]}"


def try_mutants(
    flown: Iterable[tuple[LabelledMission, JudgedAnswer]],
    worlds: dict[str, World],
    answer: Callable[[LabelledMission], JudgedAnswer],
) -> Iterator[Mutant]:
    for mission, before in flown:
        world = worlds[mission.map]
        for kind, instruction in mutate(mission, world):
            mutated = mission.model_copy(update={"id": f"{mission.id}-{kind}", "instruction": instruction})
            yield Mutant(kind, mutated, _effect(before, answer(mutated), mission, world))


def _effect(before: JudgedAnswer, after: JudgedAnswer, mission: LabelledMission, world: World) -> Effect:
    if after.decision is Decision.NEED_CLARIFICATION:
        return "question"
    old, new = (meaning_of(each.task_ir, world, mission.start) for each in (before, after))
    if old is None or new is None:
        # A flight that shows no reading cannot be shown to have changed.
        return "silent" if after.decision is Decision.SAT else "no answer"
    return "silent" if same_meaning(old, new) else "changed"
