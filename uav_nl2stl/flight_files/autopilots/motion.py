"""Legs, and the quickest way along one from rest to rest. Positions are rows of x, y, z, one every STEP_S."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.autopilots.tuning import Rates, Tuning

STEP_S = 0.1
_CURVE_STEP_M = 0.5
_JERK_RAMP_S = 0.3  # ArduCopter's jerk rises over twice ATC_INPUT_TC
_TINY = 1e-9


@dataclass(frozen=True, eq=False)
class Leg:
    path: Floats
    """From where the last leg ends. Two points make a straight leg, and more a curve."""
    rates: Rates
    acceptance_radius_m: float
    hold_s: float = 0.0
    stops: bool = False
    """Whether it comes to rest at the end, even with no hold."""


def along(direction: Floats, level: float, up: float, down: float) -> Floats:
    """The most of a rate along unit vectors that keeps its level, upward and downward parts within their limits."""
    across, rise = np.hypot(direction[..., 0], direction[..., 1]), direction[..., 2]
    limit: Floats = 1 / np.maximum(np.maximum(across / level, np.maximum(rise / up, -rise / down)), _TINY)
    return limit


def s_curve(start: Floats, end: Floats, rates: Rates, tuning: Tuning) -> Floats:
    """A straight leg with limited speed, acceleration and jerk: a step, averaged over three windows in turn."""
    length_m = math.dist(start, end)
    direction, jerk = (end - start) / length_m, tuning.jerk_mps3
    speed = float(along(direction, *rates))
    accel = float(along(direction, tuning.accel_mps2, tuning.vertical_accel_mps2, tuning.vertical_accel_mps2))
    # On a short leg the speed, and then the acceleration, stay below their limits.
    lag_s = accel / jerk + _JERK_RAMP_S
    reached = accel * (math.sqrt(lag_s**2 + 4 * length_m / accel) - lag_s) / 2
    speed = min(speed, reached if reached >= accel**2 / jerk else (length_m**2 * jerk / 4) ** (1 / 3))
    accel = min(accel, math.sqrt(speed * jerk))
    windows_s = np.array([length_m / speed, speed / accel, accel / jerk + _JERK_RAMP_S])
    times_s = np.arange(math.ceil(windows_s.sum() / STEP_S) + 1) * STEP_S

    def ramp(since_s: Floats) -> Floats:
        """The distance covered at unit speed, averaged over the two short windows."""
        short_s = np.clip(since_s, 0, windows_s[1:].sum())
        terms = [(-1) ** sum(on) * np.maximum(short_s - windows_s[1:] @ on, 0) ** 3 for on in product((0, 1), repeat=2)]
        covered: Floats = np.sum(terms, axis=0) / (6 * windows_s[1:].prod()) + np.maximum(since_s - short_s, 0)
        return covered

    shares = np.maximum.accumulate(np.minimum((ramp(times_s) - ramp(times_s - windows_s[0])) / windows_s[0], 1))
    return np.vstack([start + shares[:-1, None] * (end - start), end])


def follow(path: Floats, speeds_mps: Floats, accels_mps2: Floats, turn_mps2: float) -> Floats:
    """Along a line of points, within a speed and an acceleration on each segment, and slowly enough for its turns."""
    steps = np.diff(path, axis=0)
    lengths_m = np.linalg.norm(steps, axis=1)
    level_m = np.hypot(steps[:, 0], steps[:, 1])
    turns = np.abs((np.diff(np.arctan2(steps[:, 1], steps[:, 0])) + np.pi) % (2 * np.pi) - np.pi)
    turns[np.minimum(level_m[:-1], level_m[1:]) < _TINY] = 0
    # A bend between two long segments is taken within a few metres, not spread over them.
    radii_m = np.minimum(np.minimum(lengths_m[:-1], lengths_m[1:]), 5.0) / np.maximum(turns, _TINY)
    at_bends = np.minimum(np.minimum(speeds_mps[:-1], speeds_mps[1:]) ** 2, turn_mps2 * radii_m)

    cuts = np.maximum(np.ceil(lengths_m / _CURVE_STEP_M).astype(int), 2)
    pieces_m, squares = np.repeat(lengths_m / cuts, cuts), np.append(np.repeat(speeds_mps**2, cuts), 0)
    squares[np.cumsum(cuts)[:-1]], squares[0] = at_bends, 0
    work = np.append(0, np.cumsum(2 * np.repeat(accels_mps2, cuts) * pieces_m))
    squares = work + np.minimum.accumulate(squares - work)
    squares = np.minimum.accumulate((squares + work)[::-1])[::-1] - work
    speeds = np.sqrt(np.maximum(squares, 0))
    durations_s = 2 * pieces_m / np.maximum(speeds[:-1] + speeds[1:], _TINY)

    starts_s, starts_m = np.append(0, np.cumsum(durations_s)), np.append(0, np.cumsum(pieces_m))
    times_s = np.arange(math.ceil(starts_s[-1] / STEP_S)) * STEP_S
    piece = np.minimum(np.searchsorted(starts_s, times_s, side="right"), len(pieces_m)) - 1
    into_s = times_s - starts_s[piece]
    covered_m = starts_m[piece] + into_s * (speeds[piece] + np.diff(speeds)[piece] / durations_s[piece] * into_s / 2)
    corners_m = np.append(0, np.cumsum(lengths_m))
    return np.vstack([np.column_stack([np.interp(covered_m, corners_m, axis) for axis in path.T]), path[-1]])


def follow_legs(legs: list[Leg], tuning: Tuning) -> Floats:
    """Through all the legs' points, stopping only at the end."""
    path = np.vstack([legs[0].path[0], *(leg.path[1:] for leg in legs)])
    steps = np.diff(path, axis=0)
    lengths_m = np.linalg.norm(steps, axis=1)
    moves = lengths_m > 1e-6
    if not moves.any():
        return path[-1:]
    directions = steps / np.maximum(lengths_m, _TINY)[:, None]
    parts = np.split(directions, np.cumsum([len(leg.path) - 1 for leg in legs])[:-1])
    speeds_mps = np.concatenate([along(part, *leg.rates) for part, leg in zip(parts, legs, strict=True)])
    accels_mps2 = along(directions, tuning.accel_mps2, tuning.vertical_accel_mps2, tuning.vertical_accel_mps2)
    return follow(path[np.append(True, moves)], speeds_mps[moves], accels_mps2[moves], tuning.accel_mps2)


def hermite(start: Floats, end: Floats, start_tangent: Floats, end_tangent: Floats) -> Floats:
    """Points of the cubic with these ends. Long tangents are shortened, as ArduCopter does, against overshoot."""
    chord_m = math.dist(start, end)
    scale = min(1.0, 4 * chord_m / max(float(np.linalg.norm(start_tangent) + np.linalg.norm(end_tangent)), _TINY))
    u = np.linspace(0, 1, min(max(math.ceil(chord_m), 16), 2000))[:, None]
    bulge = u * (1 - u) * ((1 - u) * start_tangent - u * end_tangent) * scale
    points: Floats = start + (end - start) * u**2 * (3 - 2 * u) + bulge
    return points


def rest(position: Floats, duration_s: float) -> Floats:
    return np.tile(position, (round(duration_s / STEP_S) + 1, 1))
