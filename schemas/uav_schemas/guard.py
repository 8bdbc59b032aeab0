"""A planned flight that meets the unforeseen, and what its guard made of it. See docs/skills.md."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from uav_schemas.base import Record, StrictRecord
from uav_schemas.diagnostic import Diagnostic
from uav_schemas.task_ir import TaskIR
from uav_schemas.world import Coordinate, EntityId, InitialState

MAX_GUARD_EVENTS = 100
MAX_GUARD_DELAY_S = 1_800
"""How much longer than planned a guarded flight is followed."""

_Time = Annotated[float, Field(ge=0, le=1e6)]
_Speed = Annotated[float, Field(ge=-100, le=100)]


class Intruder(StrictRecord):
    """A solid cube that appears at `t_s` and flies level, in a straight line."""

    kind: Literal["intruder"] = "intruder"
    t_s: _Time
    x: Coordinate
    y: Coordinate
    z: Coordinate
    east_mps: _Speed = 0.0
    north_mps: _Speed = 0.0
    duration_s: float = Field(60.0, ge=0.1, le=3_600)
    size_m: float = Field(10.0, ge=0.1, le=1_000)


class BatteryDrop(StrictRecord):
    """The battery is full at the start and empty at its `endurance_s`. At `t_s` it falls, unless already lower."""

    kind: Literal["battery_drop"] = "battery_drop"
    t_s: _Time
    to_pct: float = Field(gt=0, le=100)


class PadClosure(StrictRecord):
    """From `t_s` on, the pad is a no-fly zone."""

    kind: Literal["pad_closure"] = "pad_closure"
    t_s: _Time
    pad: EntityId


FlightEvent = Annotated[Intruder | BatteryDrop | PadClosure, Field(discriminator="kind")]


class GuardScenario(StrictRecord):
    schema_version: Literal[1] = 1
    task_ir: TaskIR
    start: InitialState
    events: tuple[FlightEvent, ...] = Field((), max_length=MAX_GUARD_EVENTS)

    @model_validator(mode="after")
    def _check_battery(self) -> Self:
        if self.start.endurance_s is None and any(isinstance(event, BatteryDrop) for event in self.events):
            raise ValueError("a battery_drop needs start.endurance_s")
        return self


class GuardedFlight(Record):
    """Every verdict is on the map with the events in it, and with the battery as it turned out."""

    schema_version: Literal[1] = 1
    trajectory: tuple[tuple[float, float, float, float], ...]
    log: tuple[str, ...] = Field(description="Each change of command, with the line of the plan that gave it")
    finished: bool = Field(description="It reached the end of its course, in time and before the battery was empty")
    mission: Diagnostic = Field(description="Against the mission and the standing rules")
    standing_rules: Diagnostic = Field(description="Against those alone, with a landing allowed anywhere")
    unguarded: Diagnostic = Field(description="The planned flight, against the mission and the standing rules")
