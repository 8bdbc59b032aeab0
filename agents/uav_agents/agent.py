"""What an agent is, what it is built from, and what it says about itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from pydantic import Field

from uav_agents.budget import Budget
from uav_agents.chat import ChatModel
from uav_agents.examples import Example
from uav_schemas import AgentInput, InputError, Prediction
from uav_schemas.base import Record


class Agent(Protocol):
    """Any object with `solve`. It may also have a `card`, an AgentCard."""

    def solve(self, task: AgentInput, /) -> Prediction: ...


class AgentCard(Record):
    """Provenance, for the run record and `submission.json`. The runner fills in a served model's name and revision."""

    model: str | None = None
    revision: str | None = Field(None, description="A commit, or a hash of the weights; a run resumes on the same one")
    training_regime: str | None = Field(None, description="none, mined, zero-shot, few-shot or fine-tuned")
    prompt_hashes: dict[str, str] = Field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    """All that a factory `build(name, settings)` is given."""

    model: ChatModel | None = None
    budget: Budget = field(default_factory=Budget)
    examples: Sequence[Example] = ()
    """The whole train split."""
    seed: int = 0
    data_version: str | None = None
    """Of the split that is being answered; None for missions from anywhere else."""

    @property
    def wide_language(self) -> bool:
        """False for data 1.0.0, where to land is to finish at a place, and to survey or circle one is to stay at it."""
        if self.data_version is not None and self.data_version[0] in "12":
            return self.data_version != "1.0.0"
        return not self.examples or any(example.task_ir.schema_version > 1 for example in self.examples)

    def require_model(self, name: str) -> ChatModel:
        if self.model is None:
            raise InputError(f"{name} needs a chat model: give --model NAME and --base-url URL")
        return self.model
