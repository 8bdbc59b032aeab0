"""What VERA needs of whatever proposes readings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from uav_agents.vera.masking import Masked
from uav_schemas.task_ir import Span


class Proposal(NamedTuple):
    text: str
    """A TaskIR as JSON, whose clauses cite their words; or a sketch over the placeholders of the masked text."""
    probability: float = 1.0


@dataclass(frozen=True)
class Draft:
    """One turn of a proposer: its proposals, best first, and what they cost."""

    proposals: Sequence[Proposal]
    prompt: str | None = None
    tokens: int = 0


@dataclass(frozen=True)
class Feedback:
    """Why a reading was sent back. "again" says nothing more than that it was."""

    kind: Literal["missing", "check", "again"]
    rejected: str = ""
    placeholders: tuple[str, ...] = ()
    reason: str = ""
    spans: tuple[Span, ...] = ()
    """The words that the reason is about."""


class Proposer(Protocol):
    """Nothing that it returns is trusted."""

    def propose(self, masked: Masked, feedback: Feedback | None, turn: int) -> Draft: ...

    def score(self, text: str, outputs: Sequence[str]) -> Sequence[float] | None:
        """The probability of each output for a masked text, or None if the model cannot tell."""
        ...
