"""Fewer points for the same flight: Douglas and Peucker's method, which here keeps holds and vertical legs."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from uav_nl2stl.arrays import Floats

_STILL_M = 1e-6


def thinned(points: Floats, tolerance_m: float, *, keep_pace: bool, keep: Iterable[int] = ()) -> Floats:
    """A subset of the points, with their times, whose path is within the tolerance of the whole.

    With `keep_pace` the two are that close at every moment; without it, a leg is flown at its mean speed.
    The points whose indices are in `keep` stay.
    """
    steps = np.abs(np.diff(points[:, 1:], axis=0))
    is_upright, is_level = np.hypot(steps[:, 0], steps[:, 1]) < _STILL_M, steps[:, 2] < _STILL_M
    manner = is_upright * (1 + is_level)  # 0 moves across, 1 straight up or down, 2 holds
    kept = {0, len(points) - 1, *keep, *(np.flatnonzero(np.diff(manner)) + 1).tolist()}
    pending = list(pairwise(sorted(kept)))
    while pending:
        first, last = pending.pop()
        offsets_m = _offsets(points[first : last + 1], keep_pace)
        if offsets_m.max() > tolerance_m:
            worst = first + int(offsets_m.argmax())
            kept.add(worst)
            pending += [(first, worst), (worst, last)]
    return points[sorted(kept)]


def _offsets(run: Floats, keep_pace: bool) -> Floats:
    """How far each point is from the straight leg between the run's ends."""
    relative = run - run[0]
    chord = relative[-1, 1:]
    if keep_pace or not chord.any():
        progress = relative[:, 0] / relative[-1, 0]
    else:  # progress may not fall, or a flight there and back along one line would vanish
        progress = np.maximum.accumulate(np.clip(relative[:, 1:] @ chord / (chord @ chord), 0, 1))
    offsets_m: Floats = np.linalg.norm(relative[:, 1:] - progress[:, None] * chord, axis=1)
    offsets_m[-1] = 0
    return offsets_m
