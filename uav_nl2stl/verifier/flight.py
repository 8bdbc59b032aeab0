"""A trajectory on a map, and the signals and atoms that it gives."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from uav_nl2stl.arrays import Booleans, Floats
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.trace import SAMPLES_PER_S, Predicate, compare_margins
from uav_nl2stl.world import World, geometry
from uav_nl2stl.world.trajectory import positions_at

COLUMNS = {"time": 0, "x": 1, "y": 2, "z": 3, "altitude": 3}
VERTICAL_TOLERANCE_M = 0.01
"""How far a take-off or touchdown may stray sideways."""


class Flight:
    def __init__(self, trajectory: Floats, world: World) -> None:
        self.trajectory = trajectory
        self.world = world
        self.duration_s = float(trajectory[-1, 0])
        self.takeoff_points = _vertical_leg(trajectory)
        touchdown_points = _vertical_leg(trajectory[::-1])
        self.touchdown_points = touchdown_points if touchdown_points and self._ends_over_a_pad() else 0

    def _ends_over_a_pad(self) -> bool:
        world, last = self.world, self.trajectory[-1:]
        return any(
            geometry.signed_distances(world.prisms, world.index[pad.id], True, last)[0] <= 0 for pad in world.pads
        )

    def period_of(self, atom: f.Proposition | f.Region) -> tuple[float, float]:
        """When `takeoff`, `touchdown`, `last` or `active(id)` holds; from > to means never."""
        if isinstance(atom, f.Region):
            since, until = self.world.prisms.active[self.world.index[atom.entity]]
            return float(since), float(until)
        if atom.name == "last":
            return self.duration_s, self.duration_s
        if atom.name == "takeoff" and self.takeoff_points:
            return 0.0, float(self.trajectory[self.takeoff_points - 1, 0])
        if atom.name == "touchdown" and self.touchdown_points:
            return float(self.trajectory[-self.touchdown_points, 0]), self.duration_s
        return math.inf, -math.inf

    @cached_property
    def solid_periods(self) -> Floats:
        """When each prism counts for clearance: while active, less the roof beneath a take-off or a touchdown."""
        periods = self.world.prisms.active.copy()
        if self.takeoff_points:
            roofs = self.world.roofs_beneath(*self.trajectory[0, 1:])
            periods[roofs, 0] = np.maximum(periods[roofs, 0], self.trajectory[self.takeoff_points - 1, 0])
        if self.touchdown_points:
            roofs = self.world.roofs_beneath(*self.trajectory[-1, 1:])
            periods[roofs, 1] = np.minimum(periods[roofs, 1], self.trajectory[-self.touchdown_points, 0])
        return periods

    @cached_property
    def rates(self) -> dict[str, Floats]:
        """`speed` and `climb` on each segment. A flight of one point is at rest."""
        steps = np.diff(self.trajectory, axis=0) if len(self.trajectory) > 1 else np.array([[1.0, 0.0, 0.0, 0.0]])
        with np.errstate(over="ignore"):
            distances = np.sqrt(np.square(steps[:, 1:]).sum(axis=1))
            return {"speed": distances / steps[:, 0], "climb": np.abs(steps[:, 3]) / steps[:, 0]}

    def sampled(self) -> "FlightTrace":
        """The trace at 0.1 s. The last point is always a sample."""
        count = math.ceil(self.duration_s * SAMPLES_PER_S - 1e-8)
        return FlightTrace(self, np.append(np.arange(count) / SAMPLES_PER_S, self.duration_s))


def _vertical_leg(points: Floats) -> int:
    """How many of the first points make a leg straight up from the ground or above, pauses included; 0 for none."""
    if (
        len(points) < 2
        or points[0, 3] < -f.TOLERANCE
        or math.dist(points[0, 1:3], points[1, 1:3]) > VERTICAL_TOLERANCE_M
    ):
        return 0
    rises = np.diff(points[:, 3])
    upright = (np.hypot(*(points[1:, 1:3] - points[0, 1:3]).T) <= VERTICAL_TOLERANCE_M) & (rises >= 0)
    climbing = np.flatnonzero(np.logical_and.accumulate(upright) & (rises > 0))
    return int(climbing[-1]) + 2 if len(climbing) else 0


class FlightTrace:
    """A flight seen at given times. Each signal is computed once."""

    def __init__(self, flight: Flight, times: Floats) -> None:
        self.flight = flight
        self.times = times
        self.points = positions_at(flight.trajectory, times)
        self._computed: dict[object, Floats] = {}

    def __len__(self) -> int:
        return len(self.times)

    def _once(self, key: object, compute: Callable[[], Floats]) -> Floats:
        if key not in self._computed:
            self._computed[key] = compute()
        return self._computed[key]

    def margins(self, atom: Predicate) -> Floats:
        return self._once(atom, lambda: self._margins(atom))

    def _margins(self, atom: Predicate) -> Floats:
        if isinstance(atom, f.Compare):
            return compare_margins(atom, self.signal(atom.signal, atom.entity))
        if isinstance(atom, f.Region) and atom.relation != "active":
            return -self._signed_distances(atom.entity, atom.relation == "over")
        since, until = self.flight.period_of(atom)
        during: Booleans = (since <= self.times) & (self.times <= until)
        return np.where(during, math.inf, -math.inf)

    def signal(self, name: str, entity: str | None = None) -> Floats:
        flight, world = self.flight, self.flight.world
        if entity is not None:
            return np.maximum(self._signed_distances(entity, name == "dist_over"), 0.0)
        if name in COLUMNS:
            return self.points[:, COLUMNS[name]]
        if name == "clearance":
            return self._once(
                name, lambda: geometry.clearances(world.prisms, world.solids, flight.solid_periods, self.points)
            )
        return flight.rates[name][np.searchsorted(flight.trajectory[1:-1, 0], self.times, side="right")]

    def _signed_distances(self, entity: str, over: bool) -> Floats:
        world = self.flight.world
        return self._once(
            (entity, over), lambda: geometry.signed_distances(world.prisms, world.index[entity], over, self.points)
        )
