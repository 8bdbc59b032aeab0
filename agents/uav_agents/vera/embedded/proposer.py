"""The embedded model as a proposer: its n-best readings, with their probabilities."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from uav_agents.vera.embedded.engine import Engine
from uav_agents.vera.masking import Masked, with_hint
from uav_agents.vera.proposer import Draft, Feedback

SKETCH_ADAPTER = Path(__file__).with_name("sketch.safetensors")
FORMULA_ADAPTER = Path(__file__).with_name("formula.safetensors")
BEAMS = 5
_MOST_WORDS = 200

_engine = cache(Engine)


class EmbeddedProposer:
    def __init__(self, adapter: Path = SKETCH_ADAPTER) -> None:
        self._engine = _engine(adapter)
        self.revision = hashlib.sha256(adapter.read_bytes()).hexdigest()

    def propose(self, masked: Masked, feedback: Feedback | None, turn: int) -> Draft:
        prompt = with_hint(masked.text, feedback.kind, feedback.placeholders) if feedback else masked.text
        proposals = self._engine.best(prompt, BEAMS, _MOST_WORDS)
        written = sum(len(proposal.text.split()) + 1 for proposal in proposals)
        return Draft(proposals, prompt, len(self._engine.tokens(prompt)) + written)

    def score(self, text: str, outputs: Sequence[str]) -> Sequence[float]:
        return self._engine.score(text, outputs)
