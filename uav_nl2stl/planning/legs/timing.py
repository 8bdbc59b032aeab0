"""A leg's times: as quick as the vehicle's limits allow, and after the least wait that misses what is in the way."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.planning.clock import TICK_S
from uav_nl2stl.planning.legs.restrictions import Exclusion, Restrictions, SpeedLimit
from uav_nl2stl.planning.smoothing.dynamics import Knots, Limits, fly_hop, positions
from uav_nl2stl.planning.smoothing.smoother import RESERVE, ROUNDING_M
from uav_nl2stl.verifier.flyability import WINDOW_S
from uav_schemas.vehicle import Vehicle
from uav_schemas.world import Rules

_MOST_WAITS_TRIED = 2_000


@dataclass(frozen=True, eq=False)
class TimedLeg:
    knots: Knots
    """`cap_mps` is the top speed of each segment."""
    rows: Floats
    """t, x, y, z from t = 0 and from rest, to a whole tick and to rest."""
    passing_s: Floats

    @property
    def duration_s(self) -> float:
        return float(self.rows[-1, 0])


@dataclass(frozen=True)
class Pacing:
    vehicle: Vehicle
    rules: Rules
    flyable: bool
    """If not, the flight turns and stops at once, as the verifier allows."""

    @property
    def tick_s(self) -> float:
        return WINDOW_S if self.flyable else TICK_S

    @property
    def speed_mps(self) -> float:
        return min(self.vehicle.speed_mps, self.rules.max_speed_mps)

    @property
    def climb_mps(self) -> float:
        return min(self.vehicle.climb_mps, self.rules.max_climb_mps)

    def whole_ticks_s(self, duration_s: float) -> float:
        return math.ceil(duration_s / self.tick_s - 1e-6) * self.tick_s

    def time(self, knots: Knots, restrictions: Restrictions) -> TimedLeg:
        vehicle, knots = self.vehicle, knots.copy()
        limits = [each for each in restrictions if isinstance(each, SpeedLimit)]
        # A controller overshoots, so a pilot stays a little under a limit; but a stated cruise speed is flown.
        share = 1 - RESERVE if vehicle.margin_m else 1.0
        wanted_mps = max([vehicle.speed_mps, *(each.high_mps if each.cruise else each.low_mps for each in limits)])
        tops_mps = [each.high_mps * (1.0 if each.cruise else share) for each in limits if each.where is None]
        steps = np.diff(positions(knots), axis=0)
        rates_mps = np.where(steps[:, 2] > 0, vehicle.climb_mps, vehicle.descent_mps)
        rates_mps = np.minimum(rates_mps, self.rules.max_climb_mps * share)
        spare_mps = ROUNDING_M / WINDOW_S if self.flyable else 1e-6
        sloped_mps = (rates_mps - spare_mps) * np.linalg.norm(steps, axis=1) / np.maximum(np.abs(steps[:, 2]), 1e-12)
        level_mps = np.minimum(knots["cap_mps"][1:], min(wanted_mps, vehicle.top_speed_mps, *tops_mps)) - spare_mps
        knots["cap_mps"][1:] = np.maximum(np.minimum(level_mps, sloped_mps), spare_mps)
        accel_mps2 = min(vehicle.accel_mps2, self.rules.max_accel_mps2) - 2 * ROUNDING_M / WINDOW_S**2
        dynamics = Limits(math.inf, math.inf, accel_mps2 if self.flyable else math.inf)

        rows, passing_s = [np.array([[0.0, *positions(knots)[0]]])], np.zeros(len(knots))
        for first, last in pairwise(np.flatnonzero(knots["rest"])):
            corners, clock_s = positions(knots[first : last + 1]), rows[-1][-1, 0]
            hop, hop_s = fly_hop(knots[first : last + 1], dynamics, self.tick_s)
            # Rounding to the millimetre must not tilt a take-off, or sink a landing into the ground.
            hop[:, 1:] = hop[:, 1:].clip(corners.min(axis=0), corners.max(axis=0))
            hop[:, 0] += clock_s
            passing_s[first + 1 : last + 1] = clock_s + hop_s[1:]
            rows.append(hop)
        return TimedLeg(knots, joined(rows), passing_s)


def joined(parts: Iterable[Floats]) -> Floats:
    """Pieces of a flight as one, with times to the millisecond and no time twice."""
    rows = np.vstack(list(parts))
    rows[:, 0] = rows[:, 0].round(3)
    return rows[np.diff(rows[:, 0], prepend=-1.0) > 0]


def in_the_way(rows: Floats, exclusion: Exclusion, spare_m: float) -> list[tuple[float, float]]:
    """The times in the volume that overlap its period."""
    since_s, until_s = exclusion.period_s
    times = exclusion.volume.times_inside(rows, spare_m if exclusion.hazard else 0.01)
    return [(entry_s, exit_s) for entry_s, exit_s in times if entry_s <= until_s and exit_s >= since_s]


def least_wait_s(
    leg: TimedLeg, now_s: float, stay_s: float, exclusions: Iterable[Exclusion], spare_m: float, pacing: Pacing
) -> float | None:
    """How long to wait at the leg's start so that the wait, the leg and a stay at its end meet no exclusion."""
    rows = np.vstack([leg.rows, leg.rows[-1] + np.array([stay_s + 1e-3, 0, 0, 0])])
    wait_s = 0.0
    for _ in range(_MOST_WAITS_TRIED):
        flight = rows + np.array([now_s + wait_s, 0, 0, 0])
        hover = np.array([[now_s - 1e-3, *rows[0, 1:]], flight[0]])
        longer_s = 0.0
        for each in exclusions:
            if wait_s and in_the_way(hover, each, 0.01):
                return None
            if times := in_the_way(flight, each, spare_m):
                (entry_s, _), track = times[0], each.volume.track
                moving = track is not None and entry_s < track[-1, 0]
                longer_s = max(longer_s, WINDOW_S if moving else each.period_s[1] - entry_s + 0.01)
        if not longer_s:
            return wait_s
        if longer_s == math.inf:
            return None
        wait_s += pacing.whole_ticks_s(longer_s)
    return None
