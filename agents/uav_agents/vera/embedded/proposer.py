"""The embedded model as a proposer: its likeliest readings, each a TaskIR with its probability."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import shapely
from rapidfuzz import process
from rapidfuzz.distance import OSA

from uav_agents.grounding import Referent, ground_phrase
from uav_agents.grounding.positions import headed_lengths
from uav_agents.vera.embedded.assembly import assemble
from uav_agents.vera.embedded.decoding import Decoder
from uav_agents.vera.embedded.network import MOST_PIECES, TaggerNetwork
from uav_agents.vera.embedded.units import TextUnit, split_units
from uav_agents.vera.embedded.weights import ENCODER, WordPieces, is_reader, load_reader
from uav_agents.vera.map_names import mission_words, spelt_names
from uav_agents.vera.masking import Masked, TooLongError
from uav_agents.vera.proposer import Draft, Feedback, Proposal
from uav_agents.vera.sketches.base_model import BASE_MODEL, FORMULA_ADAPTER, SKETCH_ADAPTER
from uav_agents.vera.stretches import covering
from uav_schemas.task_ir import Doubt, Position, Span, TaskIR, Uncertainty

__all__ = ["FORMULA_ADAPTER", "READER", "SKETCH_ADAPTER", "EmbeddedProposer"]

READER = Path(__file__).with_name("reader.safetensors")
_GRAPHS = 20
_PART_OF_A_PLACE, _NO_PLACE = 0.1, 0.2
_AT_THE_START_M = 30.0


@cache
def _loaded(path: Path) -> tuple[TaggerNetwork, WordPieces]:
    return TaggerNetwork(load_reader(path)), WordPieces()


class EmbeddedProposer:
    """`adapter` is a file from `uav-eval train`: a reader, or an adapter that writes sketches or formulas."""

    def __init__(self, adapter: Path = READER) -> None:
        self._writer = None
        if is_reader(adapter):
            self._network, self._vocabulary = _loaded(adapter)
        else:
            from uav_agents.vera.sketches.proposer import AdapterProposer

            self._writer = AdapterProposer(adapter)
        self.model = BASE_MODEL if self._writer else ENCODER
        self.revision = hashlib.sha256(adapter.read_bytes()).hexdigest()

    def propose(self, masked: Masked, feedback: Feedback | None, turn: int) -> Draft:
        """A second reading may not pass over the words that were sent back. A third spells out the map's names."""
        if self._writer:
            return self._writer.propose(masked, feedback, turn)
        text = masked.instruction
        names, binding = spelt_names(text, masked.world, self._vocabulary.is_whole), feedback.spans if feedback else ()
        names += [length.span for length in headed_lengths(text, names) if length.is_a_leg]
        ground = cache(partial(_ground, masked))
        return self.read(text, names, ground, partial(_starts_at, masked), binding, turn)

    def read(
        self,
        text: str,
        names: Sequence[Span],
        ground: Callable[[Span, tuple[Referent, ...]], Referent],
        starts_at: Callable[[Referent], bool],
        binding: Sequence[Span],
        turn: int,
    ) -> Draft:
        units = [self._respelt(unit) for unit in split_units(text, names if turn < 2 else ())]
        pieces = self._vocabulary.pieces(units)
        if len(pieces.ids) > MOST_PIECES:
            raise TooLongError(
                f"the instruction has {len(pieces.ids)} word pieces; the embedded model reads {MOST_PIECES}"
            )
        quantities = {unit.span: unit.quantity for unit in units if unit.quantity}
        found: list[tuple[TaskIR, float]] = []
        for graph, probability in Decoder(self._network, text, units, pieces, binding).weighed(_GRAPHS).items():
            with suppress(ValueError):
                found.append((assemble(text, graph, quantities, ground, starts_at), probability))
        chances: dict[str, float] = defaultdict(float)
        for task_ir, probability in _weighed_by_the_map(found):
            chances[task_ir.model_dump_json(exclude_defaults=True)] += probability
        prompt = " ".join(unit.word for unit in units)
        return Draft(
            [Proposal(*each) for each in sorted(chances.items(), key=lambda each: -each[1])], prompt, len(pieces.ids)
        )

    def _respelt(self, unit: TextUnit) -> TextUnit:
        """A word of missions with one slip in it, as it was meant."""
        if (
            len(unit.word) < 4
            or not unit.word.isalpha()
            or self._vocabulary.is_whole(unit.word)
            or unit.word in mission_words()
        ):
            return unit
        close = process.extract(unit.word, sorted(mission_words()), scorer=OSA.distance, score_cutoff=1)
        meant = [
            word
            for word, *_ in close
            if self._vocabulary.is_whole(word) and (len(unit.word) > 5 or sorted(word) == sorted(unit.word))
        ]
        return unit._replace(word=meant[0]) if len(meant) == 1 else unit

    def score(self, text: str, outputs: Sequence[str]) -> Sequence[float] | None:
        return self._writer.score(text, outputs) if self._writer else None


def _weighed_by_the_map(found: list[tuple[TaskIR, float]]) -> list[tuple[TaskIR, float]]:
    """Words that fit no one place are less likely to be one if the map knows them as part of a longer phrase, or if
    they are a lone lower-case word. Any other unknown place keeps its full weight, and is asked about.
    """
    known = {m.span for task_ir, _ in found for m in task_ir.entities if m.span and not m.ignored}

    def likelihood(doubt: Uncertainty) -> float:
        if doubt.reason not in (Doubt.NO_MATCH, Doubt.SEVERAL_MATCHES) or doubt.span is None:
            return 1.0
        if any(span != doubt.span and covering([span, doubt.span]) == span for span in known):
            return _PART_OF_A_PLACE
        return _NO_PLACE if doubt.reason is Doubt.NO_MATCH and doubt.text.isalpha() and doubt.text.islower() else 1.0

    weights = [chance * min(map(likelihood, task_ir.uncertainty), default=1.0) for task_ir, chance in found]
    scale = sum(chance for _, chance in found) / (sum(weights) or 1.0)
    return [(task_ir, weight * scale) for (task_ir, _), weight in zip(found, weights, strict=True)]


def _ground(masked: Masked, span: Span, earlier: tuple[Referent, ...]) -> Referent:
    words = masked.instruction[slice(*span)]
    referent = ground_phrase(words, masked.world, masked.start, earlier)
    if referent.doubt and words.lower().startswith("no "):  # "no school may be overflown"
        return ground_phrase(f"any{words[2:]}", masked.world, masked.start, earlier)
    return referent


def _starts_at(masked: Masked, referent: Referent) -> bool:
    here = shapely.Point(masked.start.x, masked.start.y)
    near = (masked.world.shape(entity_id).distance(here) <= _AT_THE_START_M for entity_id in referent.entity_ids)
    return referent.position == Position() or any(near)
