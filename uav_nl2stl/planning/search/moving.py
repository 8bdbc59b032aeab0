"""When a moving entity closes an edge: the departure times at which the flight along it would break a limit."""

import math

import numpy as np

from uav_nl2stl.arrays import Floats, Integers, kernel
from uav_nl2stl.planning.clock import TICK_S
from uav_nl2stl.planning.position_clauses import PositionClause
from uav_nl2stl.world import World
from uav_nl2stl.world.geometry import times_within
from uav_nl2stl.world.prisms import Prisms
from uav_schemas.limits import MAX_FLIGHT_TIME_S

_ROUNDING_S = 1e-9


def closures(
    clause: PositionClause, world: World, tails: Floats, heads: Floats, durations_s: Floats
) -> tuple[Integers, Floats]:
    """For a clause of one limit on a moving entity: the edge of each closure, and when it closes and opens.

    A tick counts as open only if every departure until the next tick is safe.
    """
    (limit,) = clause.limits
    entity = world.entity(limit.entity or "")
    track = np.array(entity.track)
    steps = np.diff(track, axis=0)
    drift_mps = float((np.hypot(steps[:, 1], steps[:, 2]) / steps[:, 0]).max(initial=0.0))
    changes_s = [time_s for time_s in (0.0, track[-1, 0], clause.since_s, clause.until_s) if math.isfinite(time_s)]
    found = _sweep(
        world.prisms,
        np.array([world.index[entity.id]]),
        (limit.signal == "dist_over", limit.above, limit.level),
        (clause.since_s, clause.until_s),
        (drift_mps, track[0, 0], track[-1, 0]),
        math.ceil(min(max(changes_s), MAX_FLIGHT_TIME_S) / TICK_S) + 2,
        np.column_stack([tails, heads, np.maximum(durations_s, 1e-6)]),
    )
    rows = np.array(found, float).reshape(-1, 3)
    return rows[:, 0].astype(np.int64), rows[:, 1:] / 10


@kernel
def _sweep(
    prisms: Prisms,
    index: Integers,
    limit: tuple[bool, bool, float],
    period_s: tuple[float, float],
    motion: tuple[float, float, float],
    ticks: int,
    edges: Floats,
) -> list[tuple[float, float, float]]:
    """Decide runs of ticks at once, by one exact test in the middle of the run with room for the entity's drift.

    Nothing changes after the last of the `ticks`, so its verdict lasts for good.
    """
    (over, above, level), (drift_mps, moves_from_s, moves_until_s) = limit, motion
    found = [(0.0, 0.0, 0.0)]
    found.pop()
    flight, windows = np.empty((2, 4)), prisms.active.copy()
    for edge in range(len(edges)):
        for axis in range(3):
            flight[0, axis + 1], flight[1, axis + 1] = edges[edge, axis], edges[edge, axis + 3]
        tick, run, duration_s = 0, ticks, edges[edge, 6]
        while tick < ticks:
            run = min(run, ticks - tick)
            half_s = run * TICK_S / 2
            flight[0, 0] = tick * TICK_S + half_s
            flight[1, 0] = flight[0, 0] + duration_s
            at_rest = flight[0, 0] - half_s >= moves_until_s or flight[1, 0] + half_s <= moves_from_s
            slack_m = 0.0 if at_rest else drift_mps * half_s if above else -drift_mps * half_s
            breaks = 0  # 1: some departure of the run may break the limit; 2: all of them do
            for sign in (1.0, -1.0):
                since_s = max(period_s[0] - sign * half_s, flight[0, 0])
                until_s = min(period_s[1] + sign * half_s, flight[1, 0])
                windows[index[0], 0], windows[index[0], 1] = since_s, until_s
                near = times_within(prisms, index, windows, over, level + sign * slack_m, flight)
                outside_s = until_s - since_s
                for begin_s, end_s in near:
                    outside_s -= end_s - begin_s
                if not (len(near) > 0 if above else outside_s > _ROUNDING_S):
                    break
                breaks += 1
            if breaks == 1 and run > 1:
                run //= 2
                continue
            if breaks:
                closes = found.pop()[1] if len(found) and found[-1][0] == edge and found[-1][2] == tick else float(tick)
                found.append((float(edge), closes, float(tick + run) if tick + run < ticks else math.inf))
            tick, run = tick + run, 2 * run
    return found
