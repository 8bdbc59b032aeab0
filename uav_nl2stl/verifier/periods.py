"""Sets of times, as sorted lists of disjoint closed intervals, and the temporal operators on them."""

import math
from collections.abc import Iterable

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic.formula import Interval

Periods = list[tuple[float, float]]

_ROUNDING_S = 1e-9
_HANDOVER_S = 1e-5  # an until's left side may end at the very boundary where its right side begins


def merged(pieces: Iterable[tuple[float, float]], end_s: float) -> Periods:
    """The union of the pieces, within [0, end_s]."""
    result: Periods = []
    for since, until in sorted(pieces):
        since, until = max(since, 0.0), min(until, end_s)
        if since > until:
            continue
        if result and since <= result[-1][1]:
            result[-1] = (result[-1][0], max(result[-1][1], until))
        else:
            result.append((since, until))
    return result


def periods_where(holds: np.ndarray, times_s: Floats) -> Periods:
    """From the first to the last sample of each run."""
    edges = np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2)
    return [(float(times_s[first]), float(times_s[stop - 1])) for first, stop in edges]


def complement(periods: Periods, end_s: float) -> Periods:
    if not periods and end_s > 0:
        return [(0.0, end_s)]
    edges = [0.0, *(edge for period in periods for edge in period), end_s]
    return [(since, until) for since, until in zip(edges[::2], edges[1::2], strict=True) if since < until]


def intersection(left: Periods, right: Periods) -> Periods:
    if len(left) == 1 and left == right:
        return left
    result, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        since, until = max(left[i][0], right[j][0]), min(left[i][1], right[j][1])
        if since <= until:
            result.append((since, until))
        if left[i][1] < right[j][1]:
            i += 1
        else:
            j += 1
    return result


def eventually(periods: Periods, interval: Interval, end_s: float) -> Periods:
    low, high = interval
    return merged(((since - high, until - low + (_ROUNDING_S if low else 0.0)) for since, until in periods), end_s)


def always(periods: Periods, interval: Interval, end_s: float) -> Periods:
    low, high = interval
    pieces = [(since - low, math.inf if until >= end_s else until - high) for since, until in periods]
    return merged([*pieces, (math.nextafter(end_s - low, math.inf), end_s)], end_s)


def until(left: Periods, right: Periods, interval: Interval, end_s: float) -> Periods:
    pieces = list(right) if interval.low_s == 0 else []
    first = 0
    for since, end in left:
        while first < len(right) and right[first][1] < since:
            first += 1
        last = first
        while last < len(right) and right[last][0] <= end + _HANDOVER_S:
            last += 1
        reachable = intersection([(since, end + _HANDOVER_S)], right[first:last])
        pieces += intersection([(since, end)], eventually(reachable, interval, end_s))
    return merged(pieces, end_s)
