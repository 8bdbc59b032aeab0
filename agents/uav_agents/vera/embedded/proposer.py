"""The embedded model as a proposer: its likeliest readings, each a TaskIR with its probability."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import shapely

from uav_agents.grounding import Referent, ground_phrase
from uav_agents.vera.embedded.assembly import assemble
from uav_agents.vera.embedded.decoding import Decoder
from uav_agents.vera.embedded.network import MOST_PIECES, TaggerNetwork
from uav_agents.vera.embedded.units import split_units
from uav_agents.vera.embedded.weights import ENCODER, WordPieces, is_reader, load_reader
from uav_agents.vera.map_names import spelt_names
from uav_agents.vera.masking import Masked, TooLongError
from uav_agents.vera.proposer import Draft, Feedback, Proposal
from uav_agents.vera.sketches.base_model import BASE_MODEL, FORMULA_ADAPTER
from uav_schemas.task_ir import Position, Span

__all__ = ["FORMULA_ADAPTER", "READER", "EmbeddedProposer"]

READER = Path(__file__).with_name("reader.safetensors")
_GRAPHS = 20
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
        names, binding = spelt_names(text, masked.world), feedback.spans if feedback else ()
        ground = cache(lambda span, earlier: ground_phrase(text[slice(*span)], masked.world, masked.start, earlier))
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
        units = split_units(text, names if turn < 2 else ())
        pieces = self._vocabulary.pieces(units)
        if len(pieces.ids) > MOST_PIECES:
            raise TooLongError(
                f"the instruction has {len(pieces.ids)} word pieces; the embedded model reads {MOST_PIECES}"
            )
        quantities = {unit.span: unit.quantity for unit in units if unit.quantity}
        chances: Counter[str] = Counter()
        for graph, probability in Decoder(self._network, text, units, pieces, binding).weighed(_GRAPHS).items():
            with suppress(ValueError):
                task_ir = assemble(text, graph, quantities, ground, starts_at)
                chances[task_ir.model_dump_json(exclude_defaults=True)] += probability  # type: ignore[assignment]
        prompt = " ".join(unit.word for unit in units)
        return Draft([Proposal(*each) for each in chances.most_common()], prompt, len(pieces.ids))

    def score(self, text: str, outputs: Sequence[str]) -> Sequence[float] | None:
        return self._writer.score(text, outputs) if self._writer else None


def _starts_at(masked: Masked, referent: Referent) -> bool:
    here = shapely.Point(masked.start.x, masked.start.y)
    near = (masked.world.shape(entity_id).distance(here) <= _AT_THE_START_M for entity_id in referent.entity_ids)
    return referent.position == Position() or any(near)
