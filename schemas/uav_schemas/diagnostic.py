"""What the verifier says about a flight. Infinite margins are null."""

from enum import StrEnum
from typing import Literal

from pydantic import Field

from uav_schemas.base import Record, added

Unit = Literal["m", "s", "m/s"]


class Status(StrEnum):
    PASSED = "PASSED"
    FAILED = "FAILED"


class Stage(StrEnum):
    """The check that failed. The verifier uses the last four; methods log the others in their rounds."""

    SYNTAX = "SYNTAX"
    TYPE_CHECK = "TYPE_CHECK"
    GROUNDING = "GROUNDING"
    FAITHFULNESS = "FAITHFULNESS"
    SATISFIABILITY = "SATISFIABILITY"
    PLANNING = "PLANNING"
    TRAJECTORY = "TRAJECTORY"
    STANDING_RULES = "STANDING_RULES"
    LTL_CHECK = "LTL_CHECK"
    STL_ROBUSTNESS = "STL_ROBUSTNESS"


class Rule(StrEnum):
    """The standing rules."""

    SPEED = "speed"
    CLIMB = "climb"
    AIRSPACE = "airspace"
    GROUND = "ground"
    CEILING = "ceiling"
    CLEARANCE = "clearance"
    NO_FLY_ZONE = "no_fly_zone"
    ENDURANCE = "endurance"
    GEOFENCE = "geofence"
    """Of a flight plan that has one."""


class Finding(StrEnum):
    """What a log shows, given its error. Only the first goes with the status PASSED."""

    PASSED = "passed"
    FAILED = "failed"
    TOO_CLOSE = "too_close_to_call"
    NOT_OBSERVED = "not_observed"


class LogAccuracy(Record):
    """What was allowed for in judging a log."""

    level_error_m: float
    height_error_m: float
    speed_window_s: float = Field(description="Speeds are means over up to this long")
    gaps_s: tuple[tuple[float, float], ...] = Field((), description="The periods with no position")


class Violation(Record):
    """The first thing that breaks a clause. For a goal that is missed, the deadline or the closest approach."""

    text: str = Field(description='What the flight did, such as "entered School 3 at 41.2 s, 6 m deep"')
    t: float
    x: float
    y: float
    z: float
    until_s: float | None = Field(None, description="When this first breach of a limit ends")
    amount: float | None = Field(None, description="By how much, at the worst of this breach")
    unit: Unit | None = None
    place: str | None = Field(None, description="The id of the entity concerned")


class ClauseMargin(Record):
    clause: str
    rule: Rule | None = Field(None, description="The standing rule, or null for a clause of the mission")
    passed: bool
    margin: float | None = None
    unit: Unit | None = None
    slack_s: float | None = Field(None, description="For a goal with a deadline: the seconds to spare")
    violation: Violation | None = added(None, "Of a clause that failed")
    finding: Finding | None = added(None, "Of a log")
    doubt: str | None = added(None, "Why the clause is too close to call, or not observed")


class TracePoint(Record):
    t: float
    x: float
    y: float
    z: float
    values: dict[str, float | None] = Field(default_factory=dict, description="The violated clause's signals")


class Diagnostic(Record):
    schema_version: Literal[1] = 1
    status: Status
    stage: Stage | None = None
    violated_clause: str | None = None
    counterexample_trace: tuple[TracePoint, ...] = ()
    robustness: float | None = Field(
        None, description="Of a pass: margin_m. Of a failure: the violated clause's margin, in its own unit"
    )
    repair_hint: str | None = None
    margin_m: float | None = Field(None, description="The least margin among the clauses in metres")
    margin_s: float | None = Field(None, description="The least time to spare")
    margin_mps: float | None = Field(None, description="The least margin among the clauses on speed and climb")
    min_clearance_m: float | None = None
    ltl_passed: bool | None = Field(None, description="Null when no LTL formula was checked")
    clauses: tuple[ClauseMargin, ...] = ()
    finding: Finding | None = added(None, "Of a log: the worst among its clauses")
    log: LogAccuracy | None = added()

    @property
    def passed(self) -> bool:
        return self.status is Status.PASSED

    @property
    def violations(self) -> list[Violation]:
        """One for each failed clause, the earliest first."""
        return sorted((clause.violation for clause in self.clauses if clause.violation), key=lambda each: each.t)
