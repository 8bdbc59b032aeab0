"""The embedded proposer with a memory, for measurements that put the same masked text to it many times."""

from uav_agents.vera import Draft, Feedback
from uav_agents.vera.embedded.proposer import EmbeddedProposer
from uav_agents.vera.masking import Masked


class RememberingProposer(EmbeddedProposer):
    def __init__(self) -> None:
        super().__init__()
        self._drafts: dict[tuple[str, Feedback | None], Draft] = {}

    def propose(self, masked: Masked, feedback: Feedback | None, turn: int) -> Draft:
        if (key := (masked.text, feedback)) not in self._drafts:
            self._drafts[key] = super().propose(masked, feedback, turn)
        return self._drafts[key]
