"""What the reader is trained on, and which voices are kept out of it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from random import Random

from uav_agents.vera.training.composition import Composer, Lesson
from uav_agents.vera.training.generated import generated_lessons
from uav_agents.vera.training.wordings import MARK, VOICES, VoicedWording, read_voice
from uav_schemas import AgentInput, TaskIR

GENERATED_SHARE = 0.1
_LESSONS_PER_DRAW = 10_000
"""Then the choices of the patterns are drawn afresh."""
_LEAST_USES = 3


def wordings_of(side: str, seed: int = 0) -> list[VoicedWording]:
    """`side` is `train` or `dev`."""
    return [wording for path in sorted((VOICES / side).glob("*.txt")) for wording in read_voice(path, seed)]


def lessons(examples: Iterable[tuple[AgentInput, TaskIR]], seed: int = 0) -> Iterator[Lesson]:
    """Missions in the train voices without end, and the benchmark's `examples` among them while they last."""
    rng = Random(seed)
    generated = generated_lessons(examples)
    while True:
        for voiced in islice(Composer(wordings_of("train", rng.getrandbits(32)), rng).lessons(), _LESSONS_PER_DRAW):
            yield (next(generated, None) if rng.random() < GENERATED_SHARE else None) or voiced


def dev_lessons(seed: int = 0) -> Iterator[Lesson]:
    return Composer(wordings_of("dev"), Random(seed)).lessons()


def clause_words(wordings: Iterable[VoicedWording]) -> list[str]:
    """The content of mission_words.txt."""
    texts = (
        MARK.sub(lambda mark: f" {mark['said'] if mark['slot'] == 'H' else ''} ", w.text)
        for w in wordings
        if w.kind in ("mission", "then", "also")
    )
    uses = Counter(word for text in texts for word in re.findall(r"[a-z]+", text.lower()))
    return sorted(word for word, count in uses.items() if count >= _LEAST_USES and word != "none")
