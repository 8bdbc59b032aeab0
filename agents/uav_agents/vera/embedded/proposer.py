"""The embedded model as a proposer: its n-best readings, with their probabilities."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from uav_agents.vera.embedded.engine import Engine
from uav_agents.vera.masking import Masked, with_hint
from uav_agents.vera.plain import without_plain_limits
from uav_agents.vera.proposer import Draft, Feedback, Proposal

SKETCH_ADAPTER = Path(__file__).with_name("sketch.safetensors")
FORMULA_ADAPTER = Path(__file__).with_name("formula.safetensors")
BEAMS = 5
_MOST_WORDS = 200
_CERTAIN = 0.95

_engine = cache(Engine)


class EmbeddedProposer:
    def __init__(self, adapter: Path = SKETCH_ADAPTER) -> None:
        self._engine = _engine(adapter)
        self.revision = hashlib.sha256(adapter.read_bytes()).hexdigest()

    def propose(self, masked: Masked, feedback: Feedback | None, turn: int) -> Draft:
        prompt = with_hint(masked.text, feedback.kind, feedback.placeholders) if feedback else masked.text
        proposals = self._engine.best(prompt, BEAMS, _MOST_WORDS)
        written = sum(len(proposal.text.split()) + 1 for proposal in proposals)
        return Draft(self._less_doubt(proposals, masked.text), prompt, len(self._engine.tokens(prompt)) + written)

    def _less_doubt(self, proposals: list[Proposal], text: str) -> list[Proposal]:
        """A limit in the plain phrasing is understood, so a question is only as likely as it is without that limit."""
        questions = {proposal.text: proposal.probability for proposal in proposals if proposal.text.startswith("ask")}
        rest = without_plain_limits(text)
        if not 0 < sum(questions.values()) < _CERTAIN or rest in ("", text):
            return proposals
        again = zip(questions.items(), self.score(rest, list(questions)), strict=True)
        lowered = {question: min(before, now) for (question, before), now in again}
        scale = (1 - sum(lowered.values())) / (1 - sum(questions.values()))
        weighed = (Proposal(said, lowered.get(said, probability * scale)) for said, probability in proposals)
        return sorted(weighed, key=lambda proposal: -proposal.probability)

    def score(self, text: str, outputs: Sequence[str]) -> Sequence[float]:
        return self._engine.score(text, outputs)
