"""What every flight of a mission has to do: visits in a partial order, under invariants."""

from dataclasses import dataclass, field

import shapely

from uav_nl2stl.certificates.areas import NOWHERE, Range, Shape
from uav_nl2stl.certificates.reachable import SLACK_M
from uav_nl2stl.logic import formula as f


@dataclass(eq=False)
class RequiredVisit:
    """Its states have their negations pushed."""

    name: str
    state: f.Formula
    """True when the visit begins, and for `dwell_s` after that or, if it is final, to the end of the flight."""
    begins: Range = Range(0.0)  # noqa: RUF009 (a Range is immutable)
    dwell_s: float = 0.0
    final: bool = False
    guard: f.Formula = f.TRUE
    """True from t = 0 until the visit begins."""
    path_m: float = 0.0
    """The visit lasts at least as long as it takes to fly this far."""
    after: set["RequiredVisit"] = field(default_factory=set)
    """The visits that begin no later, and that are over by then."""
    lags_s: dict["RequiredVisit", float] = field(default_factory=dict)
    """The least time from the end of some of those to the start of this one."""
    opens_s: float = 0.0
    """A time before which the way there cannot be flown."""
    area: Shape = NOWHERE
    z: Range = field(default_factory=Range)


@dataclass(frozen=True)
class Requirements:
    visits: list[RequiredVisit]
    invariant: f.Formula
    """True throughout, beside the standing rules."""
    initially: f.Formula = f.TRUE
    landings: f.Formula = f.FALSE
    """Where the flight may land, apart from a last touchdown over a pad."""


def apart(one: RequiredVisit, other: RequiredVisit) -> bool:
    """Whether the drone cannot be at both at once."""
    return one.z.plus(-SLACK_M, SLACK_M).meet(other.z).empty or not shapely.dwithin(one.area, other.area, SLACK_M)
