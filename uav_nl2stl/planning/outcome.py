"""What `fly` takes and what it answers."""

from dataclasses import dataclass
from enum import StrEnum

from uav_nl2stl.arrays import Floats
from uav_nl2stl.certificates import Certificate
from uav_schemas.diagnostic import Diagnostic


class Planner(StrEnum):
    LATTICE = "lattice"
    RRT_STAR = "rrt_star"


@dataclass(frozen=True, slots=True)
class FlightOptions:
    planner: Planner = Planner.LATTICE
    smooth: bool = True
    repair: bool = True
    """Raise the margin and try again when a smoothed flight fails. Without it, the planner's flight is returned."""
    verify: bool = True
    """False is for ablations only: the first smoothed flight is returned as UNVERIFIED."""
    timeout_s: float = 30.0
    seed: int = 0


class FlightStatus(StrEnum):
    FLOWN = "FLOWN"
    IMPOSSIBLE = "IMPOSSIBLE"
    """There is a certificate."""
    IMPOSSIBLE_ON_LATTICE = "IMPOSSIBLE_ON_LATTICE"
    """A complete lattice search and the tries in continuous space found nothing. That is no proof."""
    TIMEOUT = "TIMEOUT"
    """The planner ran out of time, memory or things to try. That is no proof."""
    UNSUPPORTED = "UNSUPPORTED"
    UNVERIFIED = "UNVERIFIED"
    """There is a trajectory, but `verify` was off: it may be unsafe."""


class FlightSource(StrEnum):
    LATTICE = "lattice"
    ANY_ANGLE = "any_angle"
    RRT_STAR = "rrt_star"
    SMOOTHED = "smoothed"
    LEGS = "legs"


class LegKind(StrEnum):
    TAKEOFF = "takeoff"
    TRANSIT = "transit"
    SURVEY = "survey"
    ORBIT = "orbit"
    CORRIDOR = "corridor"
    LANDING = "landing"


@dataclass(frozen=True, slots=True)
class Waypoint:
    """A corner of a flight. `leg` and `speed_mps` are those of the straight leg that ends here."""

    x: float
    y: float
    z: float
    t_s: float
    """When the flight arrives, or passes nearest."""
    speed_mps: float
    leg: LegKind
    stay_s: float = 0.0
    visit: str | None = None
    """The place whose visit is complete here."""


@dataclass(frozen=True, slots=True, eq=False)
class Attempt:
    """A flight that was put forward, and what the verifier said of it (None if it was not asked)."""

    source: FlightSource
    trajectory: Floats
    diagnostic: Diagnostic | None
    margin_m: float = 0.0

    @property
    def passed(self) -> bool:
        return self.diagnostic is not None and self.diagnostic.passed


@dataclass(frozen=True, slots=True, eq=False)
class FlightOutcome:
    status: FlightStatus
    trajectory: Floats | None = None
    """Rows of t, x, y, z; present when FLOWN or UNVERIFIED."""
    flyable: bool = False
    diagnostic: Diagnostic | None = None
    """The verifier's word on `trajectory`."""
    attempts: tuple[Attempt, ...] = ()
    """In the order tried. The last one of a FLOWN outcome is the flight returned."""
    certificate: Certificate | None = None
    reason: str = ""
    """Why there is no flight."""
    lattice_cost_s: float | None = None
    """The least flight time on the lattice, if the lattice has a flight."""
    waypoints: tuple[Waypoint, ...] = ()
    """The start and the corners that `trajectory` rounds; none for a flight from the lattice."""
    notes: tuple[str, ...] = ()
    """Sentences for the pilot: where the vehicle's margin, cruise height or depth in a goal had to be given up."""
