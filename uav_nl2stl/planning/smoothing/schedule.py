"""Gives a shaped route its times: it stays long enough at each visit, and waits for what is closed or in the way."""

import math
from itertools import pairwise

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic.trace import PERIOD_S
from uav_nl2stl.planning.smoothing.dynamics import Knots, Limits, fly_hop, positions
from uav_nl2stl.planning.smoothing.itinerary import RoughVisit
from uav_nl2stl.planning.smoothing.margins import Table, shortfall_m
from uav_nl2stl.verifier import Flight
from uav_nl2stl.verifier.exact import ExactMonitor
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at

_MOST_WAITS_TRIED = 2_000


class Schedule:
    """Waits are whole ticks, spent at rest on a knot."""

    def __init__(self, knots: Knots, limits: Limits, tick_s: float, world: World) -> None:
        self._knots, self._limits, self._tick_s, self._world = knots.copy(), limits, tick_s, world
        for axis in "xyz":
            self._knots[axis][1:] = self._knots[axis][1:].round(3)
        self._waits = np.zeros(len(knots), np.int64)
        self._hops: dict[tuple[int, int], tuple[Floats, Floats]] = {}
        self._lay_out()

    def settle(self, visits: dict[RoughVisit, int], traffic: Table, horizon_s: float) -> Floats:
        """The flight, with each visit made at its pin, and clear of `traffic` if a wait within the horizon does it."""
        pins = np.flatnonzero(self._knots["pin"] >= 0).tolist()
        begins_s: dict[RoughVisit, float] = {}
        for pin, following in zip(pins, [*pins[1:], None], strict=True):
            here = [visit for visit, number in visits.items() if number == self._knots["pin"][pin]]
            for _ in range(3):  # stopping at the pin changes how it is reached, so look again
                stayed = [self._stay(visit, pin, begins_s) for visit in here]
                if all(stayed) and (following is None or self._give_way(pin, following, traffic, horizon_s)):
                    break
        return self._trajectory

    def _stay(self, visit: RoughVisit, pin: int, begins_s: dict[RoughVisit, float]) -> bool:
        """Lengthen the wait at the pin if the visit needs it. True if it did not."""
        at_s = self._leaving_s[pin]
        inside = ExactMonitor(Flight(self._trajectory, self._world)).periods(visit.state)
        entry_s, exit_s = next(((a, b) for a, b in inside if a <= at_s + 1e-6 and at_s - 1e-6 <= b), (at_s, at_s))
        ready_s = max((begins_s.get(parent, 0.0) + delay_s for parent, delay_s in visit.after), default=0.0)
        begins_s[visit] = _on_a_sample(max(entry_s + 1e-5 * (entry_s > 0), ready_s, visit.window.low))
        missing_s = _on_a_sample(begins_s[visit] + visit.stay_s) - exit_s
        if exit_s == self._trajectory[-1, 0]:
            missing_s -= 1e-6
        if missing_s < 0:
            return True
        self._wait(pin, math.floor(missing_s / self._tick_s) + 1)
        return False

    def _give_way(self, pin: int, following: int, traffic: Table, horizon_s: float) -> bool:
        """Wait at the pin until the way to the next is clear. True if that changed nothing."""
        if not len(traffic):
            return True
        times = self._trajectory[:, 0]
        since_s, until_s = self._leaving_s[pin], self._leaving_s[following] + self._knots["stay_s"][following]
        leg = positions_at(
            self._trajectory, np.union1d([since_s, until_s], times[(since_s < times) & (times < until_s)])
        )
        most = max(math.ceil((horizon_s - since_s) / self._tick_s), 1)
        for ticks in range(0, most, math.ceil(most / _MOST_WAITS_TRIED)):
            if not shortfall_m(self._world.prisms, traffic, leg + np.array([ticks * self._tick_s, 0, 0, 0])):
                if ticks:
                    self._wait(pin, ticks)
                return not ticks
        return True

    def _wait(self, pin: int, ticks: int) -> None:
        if self._knots["rest"][pin]:
            self._waits[pin] += ticks
        self._knots["rest"][pin] = True
        self._lay_out()

    def _lay_out(self) -> None:
        knots, clock_s = self._knots, self._waits[0] * self._tick_s
        self._leaving_s = np.full(len(knots), clock_s)
        rows = [np.array([[0.0, *positions(knots[:1])[0]], [clock_s, *positions(knots[:1])[0]]])]
        for first, last in pairwise(np.flatnonzero(knots["rest"]).tolist()):
            if (first, last) not in self._hops:
                self._hops[first, last] = fly_hop(knots[first : last + 1], self._limits, self._tick_s)
            hop, passing_s = self._hops[first, last]
            self._leaving_s[first : last + 1] = clock_s + passing_s
            rows.append(hop + np.array([clock_s, 0, 0, 0]))
            clock_s = self._leaving_s[last] = clock_s + hop[-1, 0] + self._waits[last] * self._tick_s
            rows.append(np.array([[clock_s, *hop[-1, 1:]]]))
        flight = np.vstack(rows)
        flight[:, 0] = flight[:, 0].round(3)
        self._trajectory = flight[np.diff(flight[:, 0], prepend=-1.0) > 0]


def _on_a_sample(time_s: float) -> float:
    return math.ceil(time_s / PERIOD_S - 1e-7) * PERIOD_S
