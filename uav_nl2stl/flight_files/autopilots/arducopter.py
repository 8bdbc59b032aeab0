"""ArduCopter's waypoint controller (AC_WPNav and SCurve, from version 4.1).

Each leg is planned from rest to rest. At a waypoint with no delay the next leg starts while this one still brakes, and
the two motions add up. The overlap is the longest whose middle is within WPNAV_RADIUS of the waypoint.
"""

import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.autopilots.motion import STEP_S, Leg, follow_legs, rest, s_curve
from uav_nl2stl.flight_files.autopilots.tuning import Tuning

_ROUNDING = 1 + 1e-7


def fly_arducopter(legs: list[Leg], tuning: Tuning) -> Iterator[Floats]:
    """Pieces of the flight, each of which starts where the last one ends."""
    flown: Floats | None = None
    for piece, last in _pieces(legs, tuning):
        if flown is not None and (steps := _overlap(flown, piece, tuning)):
            yield flown[: len(flown) - steps]
            piece = np.vstack([piece[: steps + 1] + flown[-steps - 1 :] - flown[-1], piece[steps + 1 :]])
        elif flown is not None:
            yield flown
        flown = piece
        if last.stops or last.hold_s:
            yield flown
            yield rest(flown[-1], last.hold_s)
            flown = None
    if flown is not None:
        yield flown


def _pieces(legs: list[Leg], tuning: Tuning) -> Iterator[tuple[Floats, Leg]]:
    """Each straight leg from rest to rest, and so each run of curves that flow into each other."""
    for is_curve, group in groupby(legs, key=lambda leg: len(leg.path) > 2):
        run: list[Leg] = []
        for leg in group:
            if not is_curve:
                start, end = leg.path
                yield (s_curve(start, end, leg.rates, tuning) if math.dist(start, end) > 1e-6 else leg.path[1:]), leg
                continue
            if run and not _flows(run[-1], leg):
                yield follow_legs(run, tuning), run[-1]
                run = []
            run.append(leg)
        if run:
            yield follow_legs(run, tuning), run[-1]


def _flows(before: Leg, after: Leg) -> bool:
    out, into = before.path[-1] - before.path[-2], after.path[1] - after.path[0]
    is_straight_on = out @ into > 0.98 * np.linalg.norm(out) * np.linalg.norm(into)
    return bool(is_straight_on and not (before.stops or before.hold_s))


def _overlap(before: Floats, after: Floats, tuning: Tuning) -> int:
    """For how many steps the braking of one piece and the start of the next run together."""
    out, into = np.diff(before, axis=0) / STEP_S, np.diff(after, axis=0) / STEP_S
    if not (len(out) and len(into)):
        return 0
    out_mps, into_mps = np.linalg.norm(out, axis=1), np.linalg.norm(into, axis=1)
    top_mps = max(out_mps.max(), into_mps.max()) * _ROUNDING
    top_climb_mps = max(np.abs(out[:, 2]).max(), np.abs(into[:, 2]).max()) * _ROUNDING
    for steps in range(min(_rising_steps(out_mps[::-1]), _rising_steps(into_mps)), 0, -1):
        middle = steps // 2
        apex = before[middle - steps - 1] - before[-1] + after[middle] - after[0]
        if np.linalg.norm(apex) >= tuning.acceptance_radius_m:
            continue
        both = out[-steps:] + into[:steps]
        if np.linalg.norm(both, axis=1).max() <= top_mps and np.abs(both[:, 2]).max() <= top_climb_mps:
            return steps
    return 0


def _rising_steps(speeds_mps: Floats) -> int:
    return int(np.argmin(np.append(np.diff(speeds_mps) > 1e-6, False))) + 1
