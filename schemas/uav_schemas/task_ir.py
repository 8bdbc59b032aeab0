"""TaskIR: the typed meaning of a mission. Places are entity ids; docs/missions.md gives the semantics."""

from enum import StrEnum
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, model_validator

from uav_schemas.base import StrictRecord
from uav_schemas.limits import MAX_VISITS
from uav_schemas.units import Dimension, to_si
from uav_schemas.world import Kind

Metres = Annotated[
    NonNegativeFloat, BeforeValidator(partial(to_si, dimension="length"), json_schema_input_type=float | str)
]
Seconds = Annotated[
    NonNegativeFloat, BeforeValidator(partial(to_si, dimension="time"), json_schema_input_type=float | str)
]
Span = tuple[NonNegativeInt, NonNegativeInt]
Rank = Literal["nearest", "farthest", "tallest", "shortest", "northmost", "southmost", "eastmost", "westmost"]


class Clause(StrictRecord):
    span: Span | None = Field(None, description="The characters [start, end) of the instruction that say this")


class Selector(StrictRecord):
    """A superlative, to be resolved on the map."""

    rank: Rank
    kind: Kind | None = None
    category: str | None = None
    anchor: str | None = Field(None, description="The place that nearest and farthest count from; absent: the start")


class Mention(Clause):
    """A place that the instruction speaks of."""

    id: str = Field(description="An entity id or, with `select`, a new name that the other fields may use")
    text: str | None = None
    select: Selector | None = None
    ignored: str | None = Field(None, description="Why the mission does nothing with this place")


class Action(StrEnum):
    REACH = "reach"
    HOLD = "hold"
    LAND = "land"
    PATROL = "patrol"


class Goal(Clause):
    name: str
    action: Action
    targets: tuple[str, ...] = Field(min_length=1, description="Any one serves; a patrol needs every one")
    dwell_s: Seconds | None = Field(None, description="Length of the stay; absent for a hold: the map's dwell_s")
    laps: int = Field(1, ge=1, le=MAX_VISITS, description="Patrol only")
    ordered: bool = Field(False, description="Patrol only: each lap keeps the order of targets")


class Avoid(Clause):
    target: str
    margin_m: Metres = 0.0
    until: str | None = Field(None, description="The name of the goal whose completion lifts this")


class Order(Clause):
    """The goal named `before` is done, and the goal named `after` is done after that."""

    before: str
    after: str


class Bound(Clause):
    """A limit that holds throughout, in metres or metres per second."""

    signal: Literal["altitude", "speed", "clearance"]
    min: Annotated[NonNegativeFloat, BeforeValidator(lambda value: value, float | str)] | None = None
    max: Annotated[NonNegativeFloat, BeforeValidator(lambda value: value, float | str)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _convert_units(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        dimension: Dimension = "speed" if data.get("signal") == "speed" else "length"
        return data | {end: to_si(data[end], dimension) for end in ("min", "max") if end in data}


class StayWithin(Clause):
    signal: Literal["within"]
    target: str


def _by_signal(value: object) -> object:
    """Choose the kind of bound first, so that an error speaks of the kind that was meant."""
    if isinstance(value, dict):
        return (StayWithin if value.get("signal") == "within" else Bound).model_validate(value)
    return value


class TimeWindow(Clause):
    """Times count from t = 0."""

    goal: str | None = Field(None, description="A goal's name; absent: the whole flight ends by latest_s")
    earliest_s: Seconds | None = Field(None, description="The goal's place is not entered before this")
    latest_s: Seconds | None = Field(None, description="The visit begins by this")


class Fallback(Clause):
    """If every target of the goal is blocked, any one of these takes their place. A goal's fallbacks apply in turn."""

    goal: str
    targets: tuple[str, ...] = Field(min_length=1)


class Doubt(StrEnum):
    NO_MATCH = "no_match"
    SEVERAL_MATCHES = "several_matches"
    MISSING_NUMBER = "missing_number"
    UNSUPPORTED = "unsupported"
    NO_GOAL = "no_goal"


class Uncertainty(Clause):
    """Words that need a question before anything flies."""

    reason: Doubt
    text: str = ""
    candidates: tuple[str, ...] = Field((), description="The entities that the words could mean")


class TaskIR(StrictRecord):
    schema_version: Literal[1] = 1
    entities: tuple[Mention, ...] = ()
    goals: tuple[Goal, ...] = Field((), max_length=MAX_VISITS)
    avoid: tuple[Avoid, ...] = ()
    sequence: tuple[Order, ...] = ()
    metric_bounds: tuple[Annotated[Bound | StayWithin, BeforeValidator(_by_signal)], ...] = ()
    time_windows: tuple[TimeWindow, ...] = ()
    fallbacks: tuple[Fallback, ...] = ()
    uncertainty: tuple[Uncertainty, ...] = ()
