"""The normal form: what a mission demands on one map from one start, in five immutable primitives.

Formulas, the planner, certificates, semantic match and the readback read this and nothing of the TaskIR. Visits are
named by their index in `NormalForm.visits`. A flight does a mission if it has one stay for each visit that fits the
order, the deadlines and the gaps, and keeps every invariant, response and entry limit.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Literal

from uav_nl2stl.logic.formula import Point
from uav_nl2stl.world.corridors import END_REACH_M
from uav_schemas.task_ir import Span

HOME_REACH_M = 3.0
POSITION_REACH_M = 5.0
CRUISE_TOLERANCE_M = 2.0
CORRIDOR_END_REACH_M = END_REACH_M
ORBIT_TOLERANCE = 0.2
DEFAULT_SPACING_M = 30.0


@dataclass(frozen=True, slots=True)
class Citation:
    """Where a primitive was said. It takes no part in comparisons."""

    field: str = ""
    """Such as `goals.2`."""
    span: Span | None = None
    remark: str = ""
    """A choice that the lowering made, for the readback."""


class Nearness(StrEnum):
    INSIDE = "inside"
    """Inside the prism."""
    NEAR = "near"
    """Within `reach_m` of the prism, in three dimensions."""
    OVER = "over"
    """Inside the prism or above it, or within `reach_m` of that."""
    LEVEL = "level"
    """Within `reach_m` of the footprint or the point, at any height."""


@dataclass(frozen=True, slots=True)
class Area:
    nearness: Nearness
    place: str | Point
    """An entity's id, a position, or in an invariant a whole kind such as `every:building` (see `World.members`)."""
    reach_m: float = 0.0
    label: str = field(default="", compare=False)
    """What to call a position: "home", or the words that gave it."""


@dataclass(frozen=True, slots=True)
class Pass:
    """Be in the area, for the visit's `dwell_s`."""


@dataclass(frozen=True, slots=True)
class Leave:
    """Be outside the area, so that the next visit has to enter it again."""


@dataclass(frozen=True, slots=True)
class Land:
    """Come straight down to the surface in the area and rest there; unless the visit is final, go straight up again."""


@dataclass(frozen=True, slots=True)
class Follow:
    """Be in the corridor near either end, and stay inside until near the other (see `world.corridors.ends_of`)."""


@dataclass(frozen=True, slots=True)
class Orbit:
    """Turn round the centroid, keeping between two level distances from the footprint."""

    nearest_m: float
    farthest_m: float
    turns: int = 1


@dataclass(frozen=True, slots=True)
class Survey:
    """Pass within half the spacing of every point of the footprint, measured level, in one go."""

    spacing_m: float


Manner = Pass | Leave | Land | Follow | Orbit | Survey


@dataclass(frozen=True, slots=True)
class Visit:
    areas: tuple[Area, ...]
    """Any one serves."""
    manner: Manner = Pass()
    dwell_s: float = 0.0
    final: bool = False
    """The flight ends in this visit."""
    latest_s: float | None = None
    """It begins by then."""
    after: tuple[int, ...] = ()
    """The visits that are done before it begins, less those that others imply."""
    citation: Citation = field(default=Citation(), compare=False)
    deadline_citation: Citation = field(default=Citation(), compare=False)
    earliest_s: float = 0.0
    """It begins no sooner. Only for home: elsewhere "not before" keeps the flight out, and is an invariant."""


@dataclass(frozen=True, slots=True)
class Gap:
    """The time from the end of the last of `since` to the start of `visit`, which is ordered after them all.

    A stay ends, at the latest, when the flight leaves the area. For `least_s` it has to leave, and then may not begin
    `visit`, nor be in its area, for that long. For `most_s` with other visits in between, the first time in the area
    of `visit` is the one that counts.
    """

    since: tuple[int, ...]
    visit: int
    least_s: float = 0.0
    most_s: float | None = None
    citation: Citation = field(default=Citation(), compare=False)


@dataclass(frozen=True, slots=True)
class KeepOut:
    area: Area


@dataclass(frozen=True, slots=True)
class KeepIn:
    area: Area


@dataclass(frozen=True, slots=True)
class Limit:
    """A floor on altitude spares take-offs and landings. A greatest `time` is the end of the flight."""

    signal: Literal["altitude", "speed", "clearance", "time"]
    end: Literal["min", "max"]
    value: float
    pace: bool = field(default=False, compare=False)
    """Said as "at 5 m/s": level legs are to be flown at this speed where nothing prevents it."""


@dataclass(frozen=True, slots=True)
class Cruise:
    """Hold a height, but for the first climb, the last descent and landings.

    With a period, the height may also change on the spot, since it has to be reached from that of the leg before.
    """

    height_m: float


Requirement = KeepOut | KeepIn | Limit | Cruise


@dataclass(frozen=True, slots=True)
class Period:
    """When an invariant holds. With nothing set, throughout."""

    since: tuple[int, ...] = ()
    """From leaving the last of these visits. With no `until`, the earliest stays that fit the order count."""
    until: tuple[int, ...] = ()
    """Up to the start of the last of these visits, which are ordered after all of `since`."""
    through_stay: bool = False
    """And during the stays of `until`."""
    trigger: Area | None = None
    """From leaving this area for the first time, if the flight is ever in it. It goes with none of the others."""
    before_s: float | None = None
    """Before this time. It goes with none of the others."""


THROUGHOUT = Period()


@dataclass(frozen=True, slots=True)
class Invariant:
    requirement: Requirement
    period: Period = THROUGHOUT
    where: Area | None = None
    """It binds only in this area."""
    citation: Citation = field(default=Citation(), compare=False)


@dataclass(frozen=True, slots=True)
class Response:
    """After each time in `trigger`, the visit is made. It is in no order with the mission's own visits."""

    trigger: Area
    visit: Visit
    citation: Citation = field(default=Citation(), compare=False)


@dataclass(frozen=True, slots=True)
class EntryLimit:
    """The flight is in the area at most this many separate times; a start inside is one."""

    area: Area
    most: int
    citation: Citation = field(default=Citation(), compare=False)


@dataclass(frozen=True)
class NormalForm:
    """The primitives stand in spoken order."""

    visits: tuple[Visit, ...] = ()
    gaps: tuple[Gap, ...] = ()
    invariants: tuple[Invariant, ...] = ()
    responses: tuple[Response, ...] = ()
    entry_limits: tuple[EntryLimit, ...] = ()
    noted: tuple[str, ...] = field(default=(), compare=False)
    """Words and places that bind nothing."""

    @cached_property
    def ancestors(self) -> tuple[frozenset[int], ...]:
        """For each visit, all that come before it."""
        return closure([visit.after for visit in self.visits])

    @property
    def counts_exits(self) -> bool:
        """Whether a limit or a scope turns on leaving a place. Then every `Leave` has to mean the same by it."""
        return bool(self.entry_limits) or any(invariant.period.since for invariant in self.invariants)

    @property
    def landing_areas(self) -> tuple[Area, ...]:
        """The only places where the flight may land, apart from a last touchdown over a pad."""
        visits = (*self.visits, *(response.visit for response in self.responses))
        return tuple(dict.fromkeys(area for visit in visits if isinstance(visit.manner, Land) for area in visit.areas))


def closure(earlier: list[tuple[int, ...]]) -> tuple[frozenset[int], ...]:
    """The transitive closure of an order, given as each member's predecessors. Raises graphlib.CycleError."""
    found: dict[int, frozenset[int]] = {}
    for index in TopologicalSorter(dict(enumerate(earlier))).static_order():
        found[index] = frozenset(earlier[index]).union(*(found[other] for other in earlier[index]))
    return tuple(found[index] for index in range(len(earlier)))


def latest_of(members: tuple[int, ...], ancestors: tuple[frozenset[int], ...]) -> tuple[int, ...]:
    """The members that no other member comes after."""
    implied = frozenset[int]().union(*(ancestors[member] for member in members))
    return tuple(member for member in dict.fromkeys(members) if member not in implied)
