"""What a flight file holds, once it is in the map's frame."""

from dataclasses import dataclass

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.plans.flown import FlownPlan


@dataclass(frozen=True)
class FlightRecord:
    trajectory: Floats
    """Rows of t, x, y, z."""
    notes: tuple[str, ...] = ()
    """What had to be assumed in reading it."""
    plan: FlownPlan | None = None
    """Of a flight plan: judge it with `plan.verify`, since `trajectory` is only the first way that it may be flown."""


@dataclass(frozen=True)
class FileTrack:
    """A whole file, on its own clock."""

    points: Floats
    notes: tuple[str, ...] = ()
    default_span_s: tuple[float, float] | None = None
    """For a log, whose clock need not start with the mission: the part that is the flight."""
