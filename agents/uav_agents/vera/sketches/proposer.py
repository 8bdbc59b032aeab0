"""A sequence-to-sequence adapter as a proposer: its n-best sketches or formulas, with their probabilities."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from uav_agents.vera.masking import Masked, with_hint
from uav_agents.vera.proposer import Draft, Feedback
from uav_agents.vera.sketches.engine import Engine

BEAMS = 5
_MOST_WORDS = 200

_engine = cache(Engine)


class AdapterProposer:
    def __init__(self, adapter: Path) -> None:
        self._engine = _engine(adapter)

    def propose(self, masked: Masked, feedback: Feedback | None, turn: int) -> Draft:
        prompt = with_hint(masked.text, feedback.kind, feedback.placeholders) if feedback else masked.text
        proposals = self._engine.best(prompt, BEAMS, _MOST_WORDS)
        written = sum(len(proposal.text.split()) + 1 for proposal in proposals)
        return Draft(proposals, prompt, len(self._engine.tokens(prompt)) + written)

    def score(self, text: str, outputs: Sequence[str]) -> Sequence[float]:
        return self._engine.score(text, outputs)
