"""Two readers for the first language: the tagger, and an adapter that writes sketches and knows nothing wider."""

from collections.abc import Sequence

from uav_agents.vera.masking import Masked, TooLongError
from uav_agents.vera.proposer import Draft, Feedback, Proposal, Proposer

_WRITERS_SHARE = 0.75


class Panel:
    """Their probabilities are mixed. The writer cannot quote what it would ask about, so that share is the tagger's."""

    def __init__(self, tagger: Proposer, writer: Proposer) -> None:
        self._tagger, self._writer = tagger, writer

    def propose(self, masked: Masked, feedback: Feedback | None, turn: int) -> Draft:
        tagged = self._tagger.propose(masked, feedback, turn)
        try:
            written = self._writer.propose(masked, feedback, turn)
        except TooLongError:
            return tagged
        sketches = [Proposal(text, p * _WRITERS_SHARE) for text, p in written.proposals if not text.startswith("ask")]
        left = 1 - sum(sketch.probability for sketch in sketches)
        proposals = [*sketches, *(Proposal(text, p * left) for text, p in tagged.proposals)]
        return Draft(
            sorted(proposals, key=lambda each: -each.probability), tagged.prompt, tagged.tokens + written.tokens
        )

    def score(self, text: str, outputs: Sequence[str]) -> Sequence[float] | None:
        return self._writer.score(text, outputs)
