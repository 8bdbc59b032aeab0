"""TaskIR: the typed meaning of a mission. Places are entity ids; docs/missions.md gives the semantics."""

from enum import StrEnum
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, NonNegativeInt, model_validator

from uav_schemas.base import StrictRecord, added, uses_added_fields
from uav_schemas.limits import MAX_VISITS
from uav_schemas.units import Dimension, to_si
from uav_schemas.world import Coordinate, Kind

__all__ = ["TaskIR"]

Metres = Annotated[
    NonNegativeFloat, BeforeValidator(partial(to_si, dimension="length"), json_schema_input_type=float | str)
]
Seconds = Annotated[
    NonNegativeFloat, BeforeValidator(partial(to_si, dimension="time"), json_schema_input_type=float | str)
]
Offset = Annotated[Coordinate, Field(description="Metres; negative for west or south")]
Span = tuple[NonNegativeInt, NonNegativeInt]
Rank = Literal["nearest", "farthest", "tallest", "shortest", "northmost", "southmost", "eastmost", "westmost"]

HOME = "home"
"""The place where the flight starts, unless the map has an entity of this id."""


class Clause(StrictRecord):
    span: Span | None = Field(None, description="The characters [start, end) of the instruction that say this")


class Selector(StrictRecord):
    """A superlative, to be resolved on the map."""

    rank: Rank
    kind: Kind | None = None
    category: str | None = None
    anchor: str | None = Field(None, description="The place that nearest and farthest count from; absent: the start")


class Position(StrictRecord):
    """A point seen from above: `x` and `y`, or `lat` and `lon`, or an offset from a place. With nothing set, home."""

    x: Coordinate | None = None
    y: Coordinate | None = None
    lat: float | None = Field(None, ge=-90, le=90)
    lon: float | None = Field(None, ge=-180, le=180)
    anchor: str | None = Field(None, description="The place whose centroid the offset counts from; absent: home")
    east_m: Offset = 0.0
    north_m: Offset = 0.0

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if (self.x is None) != (self.y is None) or (self.lat is None) != (self.lon is None):
            raise ValueError("x needs y, and lat needs lon")
        if sum(part is not None for part in (self.x, self.lat, self.anchor)) > 1:
            raise ValueError("a position is x and y, or lat and lon, or an anchor, and only one of them")
        return self


class Group(StrictRecord):
    """Every place of a kind or a category."""

    kind: Kind | None = None
    category: str | None = None


class Mention(Clause):
    """A place that the instruction speaks of."""

    id: str = Field(description="An entity id or, with `select`, `position` or `every`, a new name for the place")
    text: str | None = None
    select: Selector | None = None
    ignored: str | None = Field(None, description="Why the mission does nothing with this place")
    position: Position | None = added()
    every: Group | None = added()


class Action(StrEnum):
    REACH = "reach"
    HOLD = "hold"
    LAND = "land"
    """The same as `finish`, as in version 1. A landing on a surface is `touch_down`."""
    PATROL = "patrol"
    FINISH = "finish"
    TOUCH_DOWN = "touch_down"
    FOLLOW = "follow"
    ORBIT = "orbit"
    SURVEY = "survey"


_FIRST_ACTIONS = (Action.REACH, Action.HOLD, Action.LAND, Action.PATROL)


class Goal(Clause):
    name: str
    action: Action
    targets: tuple[str, ...] = Field(min_length=1, description="Any one serves; a patrol needs every one")
    dwell_s: Seconds | None = Field(None, description="Length of the stay; absent for a hold: the map's dwell_s")
    laps: int = Field(1, ge=1, le=MAX_VISITS, description="Of a patrol or an orbit")
    ordered: bool = Field(False, description="Patrol only: each lap keeps the order of targets")
    times: int = added(1, "How often, leaving the place in between", ge=1, le=MAX_VISITS)
    radius_m: Metres | None = added(description="Orbit only: the distance from the footprint, give or take 20%")
    spacing_m: Metres | None = added(description="Survey only: the distance between lines; absent: 30 m")
    if_entering: str | None = added(description="A place: the goal is due after each time there, and not otherwise")


class Scope(StrictRecord):
    """The part of the flight that a limit holds for."""

    after: str | None = Field(None, description="A goal's name: from the end of its visit")
    until: str | None = Field(None, description="A goal's name: up to the start of its visit")
    way_back: bool = Field(False, description="From the last goal to home, or to the place where the flight ends")
    once_in: str | None = Field(None, description="A place: from the end of the first time there, if there is one")


class Avoid(Clause):
    target: str
    margin_m: Metres = 0.0
    until: str | None = Field(None, description="The name of the goal whose completion lifts this")
    scope: Scope | None = added()
    entries: int = added(0, "How many times the place may be entered all the same; 1 is 'only once'", ge=0, le=12)


class Order(Clause):
    """The goal named `before` is done, and the goal named `after` is done after that."""

    before: str
    after: str


class Bound(Clause):
    """A limit in metres or metres per second. It holds throughout, unless `scope` or `over` narrows it."""

    signal: Literal["altitude", "speed", "clearance"]
    min: Annotated[NonNegativeFloat, BeforeValidator(lambda value: value, float | str)] | None = None
    max: Annotated[NonNegativeFloat, BeforeValidator(lambda value: value, float | str)] | None = None
    at: Annotated[NonNegativeFloat, BeforeValidator(lambda value: value, float | str)] | None = added(
        description="A cruise height, held give or take 2 m; or a cruise speed, never exceeded"
    )
    over: str | None = added(description="A place: the limit holds only over it, or within `within_m` of it")
    within_m: Metres = added(0.0, "With `over`: measured level from the footprint")
    scope: Scope | None = added()

    @model_validator(mode="before")
    @classmethod
    def _convert_units(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        dimension: Dimension = "speed" if data.get("signal") == "speed" else "length"
        return data | {end: to_si(data[end], dimension) for end in ("min", "max", "at") if end in data}


class StayWithin(Clause):
    signal: Literal["within"]
    target: str
    distance_m: Metres | None = added(description="Keep this near, measured level; absent: keep inside")
    scope: Scope | None = added()


def _by_signal(value: object) -> object:
    """Choose the kind of bound first, so that an error speaks of the kind that was meant."""
    if isinstance(value, dict):
        return (StayWithin if value.get("signal") == "within" else Bound).model_validate(value)
    return value


class TimeWindow(Clause):
    """Times count from t = 0 or, with `after`, from the end of that goal's visit."""

    goal: str | None = Field(None, description="A goal's name; absent: the whole flight ends by latest_s")
    earliest_s: Seconds | None = Field(None, description="The goal's place is not entered before this")
    latest_s: Seconds | None = Field(None, description="The visit begins by this")
    after: str | None = added(description="A goal's name")
    reserve_s: Seconds | None = added(description="With no goal: the flight ends this long before its endurance")
    reserve_share: float | None = added(description="With no goal: the share of the endurance left", ge=0, lt=1)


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


class Note(Clause):
    """Words that bind nothing in the flight path."""

    text: str


class TaskIR(StrictRecord):
    """Version 2 adds words to version 1 and changes none, so either number may be given."""

    schema_version: Literal[1, 2] = 1
    entities: tuple[Mention, ...] = ()
    goals: tuple[Goal, ...] = Field((), max_length=MAX_VISITS)
    avoid: tuple[Avoid, ...] = ()
    sequence: tuple[Order, ...] = ()
    metric_bounds: tuple[Annotated[Bound | StayWithin, BeforeValidator(_by_signal)], ...] = ()
    time_windows: tuple[TimeWindow, ...] = ()
    fallbacks: tuple[Fallback, ...] = ()
    uncertainty: tuple[Uncertainty, ...] = ()
    noted: tuple[Note, ...] = added((), "Shown in the readback, and not enforced")

    @model_validator(mode="after")
    def _state_version(self) -> Self:
        """So that a reader of version 1 refuses by the version what it cannot read."""
        if uses_added_fields(self) or any(goal.action not in _FIRST_ACTIONS for goal in self.goals):
            object.__setattr__(self, "schema_version", 2)
        return self
