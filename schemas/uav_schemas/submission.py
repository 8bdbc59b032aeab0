"""What an agent sees and what it answers."""

from enum import StrEnum
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from uav_schemas.base import Record, added
from uav_schemas.diagnostic import Diagnostic
from uav_schemas.limits import MAX_INSTRUCTION_CHARS
from uav_schemas.world import InitialState, WorldMap

Waypoints = list[tuple[float, float, float, float]]
Track = Literal["flight", "translation"]


class AgentInput(Record):
    instruction_id: str
    natural_language_instruction: str = Field(max_length=MAX_INSTRUCTION_CHARS)
    initial_state: InitialState
    map: WorldMap


class Decision(StrEnum):
    SAT = "SAT"
    UNSAT = "UNSAT"
    NEED_CLARIFICATION = "NEED_CLARIFICATION"
    TIMEOUT = "TIMEOUT"
    ERROR = "ERROR"


def _in_capitals(value: object) -> object:
    return value.strip().upper() if isinstance(value, str) else value


class Usage(Record):
    """Self-reported cost."""

    seconds: float | None = Field(None, ge=0, le=1e9)
    tokens: int | None = Field(None, ge=0, le=10**12, description="Read and written, together")


class Specification(Record):
    """A method's own reading of a mission. It may be ill-typed or unparsable: that is scored, not refused."""

    task_ir: Any = Field(None, description="A TaskIR, as an object or as JSON text")
    ltl: Any = Field(None, description="A formula, as text")
    stl: Any = Field(None, description="A formula, as text")


class Round(Record):
    """One attempt at a task."""

    source: str = Field("proposal", description="proposal, model_repair, symbolic, or a method's own word")
    prompt: str | None = None
    output: str | None = None
    specification: Specification | None = None
    trajectory: Any = Field(None, description="[[t, x, y, z], ...]")
    diagnostic: Diagnostic | None = None
    usage: Usage | None = None


class Prediction(Specification):
    schema_version: Literal[1] = 1
    instruction_id: str
    decision: Annotated[Decision, BeforeValidator(_in_capitals)]
    trajectory: Any = Field(None, description="[[t, x, y, z], ...]; a malformed one is a scored failure")
    message: str | None = None
    flyable: bool | None = Field(None, description="The method's own claim; the evaluator makes its own test")
    rounds: tuple[Round, ...] | None = None
    usage: Usage | None = None
    follow_up: Round | None = added(description="After a question: the answer to the operator's reply")
    distinguishing_flight: Any = added(description="Set on the translation track: it tells this row from the gold")


class SubmissionInfo(Record):
    """`submission.json`, beside a predictions file."""

    schema_version: Literal[1] = 1
    dataset_hash: str | None = None
    method: str | None = None
    model: str | None = None
    training_regime: str | None = Field(None, description="none, mined, zero-shot, few-shot, fine-tuned, ...")
    subset: tuple[str, ...] | None = Field(None, description="The ids answered, if the run covers part of a split")
    track: Track = added("flight")
