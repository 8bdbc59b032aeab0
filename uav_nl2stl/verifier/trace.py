"""A flight's signals and atoms at given times."""

import math
from collections.abc import Callable
from functools import cached_property, reduce
from typing import TYPE_CHECKING

import numpy as np

from uav_nl2stl.arrays import Floats, Integers
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.trace import Predicate, compare_margins
from uav_nl2stl.world import geometry
from uav_nl2stl.world.trajectory import positions_at

if TYPE_CHECKING:
    from uav_nl2stl.verifier.flight import Flight

COLUMNS = {"time": 0, "x": 1, "y": 2, "z": 3}


class FlightTrace:
    """Each signal is computed once."""

    def __init__(self, flight: "Flight", times: Floats) -> None:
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
        if (found := self._computed.get(atom)) is None:
            found = self._computed[atom] = self._margins(atom)
        return found

    def _margins(self, atom: Predicate) -> Floats:
        if isinstance(atom, f.Compare):
            return compare_margins(atom, self.signal(atom.signal, atom.place))
        if isinstance(atom, f.Region) and atom.relation != "active":
            return -self._distances("dist_over" if atom.relation == "over" else "dist", atom.entity)
        margins = np.full(len(self), -math.inf)
        for since, until in self.flight.periods_of(atom):
            margins[(since <= self.times) & (self.times <= until)] = math.inf
        return margins

    def signal(self, name: str, entity: str | f.Point | None = None) -> Floats:
        flight = self.flight
        if isinstance(entity, f.Point):
            return np.hypot(self.points[:, 1] - entity.x, self.points[:, 2] - entity.y)
        if entity is not None:
            return np.maximum(self._distances(name, entity), 0.0)
        if name in COLUMNS:
            return self.points[:, COLUMNS[name]]
        if name == "altitude":
            return self._once(name, lambda: flight.altitudes_m(self.points))
        if name == "clearance":
            return self._once(name, self._clearances)
        return flight.rates[name][self._segments]

    @cached_property
    def _segments(self) -> Integers:
        return self.flight.trajectory[1:-1, 0].searchsorted(self.times, side="right")

    def _clearances(self) -> Floats:
        prisms, layers = self.flight.world.prisms, self.flight.solid_layers
        return reduce(np.minimum, (geometry.clearances(prisms, *layer, self.points) for layer in layers))

    def _distances(self, signal: str, entity: str) -> Floats:
        """Signed for one entity; 0 inside any member of a group."""
        world, over = self.flight.world, signal == "dist_over"

        def compute() -> Floats:
            prisms = world.columns if signal == "dist_xy" else world.prisms
            if entity in world.index:
                return geometry.signed_distances(prisms, world.index[entity], over, self.points)
            if over:
                prisms = prisms._replace(heights=np.maximum(prisms.heights, (-math.inf, math.inf)))
            return geometry.clearances(prisms, world.members(entity), world.at_all_times, self.points)

        return self._once((signal, entity), compute)
