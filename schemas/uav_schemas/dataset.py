"""The rows of the benchmark and of its manifests."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from uav_schemas.base import Record, added
from uav_schemas.submission import Waypoints
from uav_schemas.task_ir import Span
from uav_schemas.world import InitialState

SPLITS = ("train", "dev", "test", "stress")


class Label(StrEnum):
    SAT = "SAT"
    UNSAT = "UNSAT"
    NEED_CLARIFICATION = "NEED_CLARIFICATION"


class TaskType(StrEnum):
    REACH_AVOID = "reach_avoid"
    ORDERED_WAYPOINTS = "ordered_waypoints"
    PATROL_INSPECTION = "patrol_inspection"
    TIME_WINDOW_DELIVERY = "time_window_delivery"
    EMERGENCY_LANDING = "emergency_landing"
    AMBIGUOUS_IMPOSSIBLE = "ambiguous_impossible"


class EntityAnnotation(Record):
    """Words of the instruction, and the entities that they fit."""

    text: str
    span: Span
    entity_ids: tuple[str, ...]
    role: str = Field(description="goal, avoid, within, fallback or ignored")


class Clarification(Record):
    """What the operator would answer to the right question. The defective words are the gold's `uncertainty`."""

    answer: str = Field(description="The words that take the place of the defective ones")
    task_ir: str = Field(description="The mission with the answer in it, as JSON text; it can be flown")
    reference_trajectory: Waypoints


class ConflictingClause(Record):
    """One member of a set of demands that cannot be met together, and can without any one of them."""

    field: str = Field(description="Of the gold TaskIR, such as goals.2; or the name of a standing rule")
    span: Span | None = None
    entity_ids: tuple[str, ...] = ()


class Task(Record):
    instruction_id: str
    map_id: str
    natural_language_instruction: str
    initial_state: InitialState
    entity_annotations: tuple[EntityAnnotation, ...]
    gold_task_ir: str = Field(description="A TaskIR as JSON text")
    gold_ltl: str | None = Field(description="Null when the task needs clarification")
    gold_stl: str | None = Field(description="Null when the task needs clarification")
    satisfiability_label: Label
    reference_trajectory: Waypoints | None
    failure_type: str | None = Field(description="The defect put into the task; null for SAT")
    oracle_cost: float | None = Field(description="The least flight time that the reference planner finds, in seconds")
    task_type: TaskType
    tags: tuple[str, ...]
    grade: int | None = added(description="Difficulty, from 1 to 3; its causes are among the tags")
    pair_id: str | None = added(description="Shared by the two tasks of a minimal pair")
    clarification: Clarification | None = added()
    conflict: tuple[ConflictingClause, ...] = added((), "Why an UNSAT task cannot be flown")


class Certificate(Record):
    """Why no continuous flight exists."""

    kind: Literal["contradiction", "forbidden_goal", "enclosure", "deadline"]
    reason: str
    entities: tuple[str, ...] = ()
    lower_bound_s: float | None = None
    deadline_s: float | None = None


class ManifestRow(Record):
    schema_version: Literal[1] = 1
    instruction_id: str
    generator_version: str
    generator_commit: str
    seed: int
    map_id: str
    map_hash: str
    template_id: str
    paraphrase_id: str
    satisfiability_label: Label
    certificate: Certificate | None = None
    twin_id: str | None = Field(None, description="A task that differs in one word, number or map fact")
