"""Discrete-time STL robustness, in time linear in the trace whatever the windows.

    r(!p, t) = -r(p, t)          r(p & q, t) = min(r(p, t), r(q, t))
    r(F[a,b] p, t)   = max over t' in [t+a, t+b] of r(p, t')
    r(p U[a,b] q, t) = max over t' in [t+a, t+b] of min(r(q, t'), min over t'' in [t, t') of r(p, t''))

Windows are cut at the end of the trace: an empty F is -inf and an empty G is +inf.
"""

import math
from functools import reduce

import numpy as np

from uav_nl2stl.arrays import Floats, kernel
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.parser import FormulaError
from uav_nl2stl.logic.trace import Signals, Trace, sample_window

_PIECE = 8_192
"""Long signals are monitored in pieces of this many samples, so that the working arrays stay in the cache."""


def robustness(formula: f.Formula, trace: Trace) -> float:
    """The robustness at the start of the trace."""
    if isinstance(formula, f.Always | f.Eventually) and formula.interval == f.UNBOUNDED:
        values = robustness_signal(formula.operand, trace)
        return float(values[values.argmin() if isinstance(formula, f.Always) else values.argmax()])
    return float(robustness_signal(formula, trace)[0])


def robustness_signal(formula: f.Formula, trace: Trace) -> Floats:
    """The robustness at every sample. The result may be the trace's own array: do not write to it."""
    length = len(trace)
    if not isinstance(trace, Signals) or length <= 2 * _PIECE or (ahead := _lookahead(formula, length)) > _PIECE // 4:
        return _signal(formula, trace)
    result = np.empty(length)
    for begin in range(0, length, _PIECE):
        piece = Signals({name: values[begin : begin + _PIECE + ahead] for name, values in trace.values.items()})
        result[begin : begin + _PIECE] = _signal(formula, piece)[:_PIECE]
    return result


def _lookahead(formula: f.Formula, length: int) -> int:
    """How many later samples the robustness at one sample can depend on."""
    own = sample_window(formula.interval, length)[1] if isinstance(formula, f.Always | f.Eventually | f.Until) else 0
    return own + max((_lookahead(part, length) for part in f.children(formula)), default=0)


def _signal(formula: f.Formula, trace: Trace) -> Floats:
    match formula:
        case f.Proposition() | f.Region() | f.Compare():
            return trace.margins(formula)
        case f.Always(operand, interval):
            return _window_extreme(_signal(operand, trace), *sample_window(interval, len(trace)), -1.0)
        case f.Eventually(operand, interval):
            return _window_extreme(_signal(operand, trace), *sample_window(interval, len(trace)), 1.0)
        case f.And(operands):
            return reduce(np.minimum, (_signal(operand, trace) for operand in operands))
        case f.Or(operands):
            return reduce(np.maximum, (_signal(operand, trace) for operand in operands))
        case f.Not(operand):
            return -_signal(operand, trace)
        case f.Implies(left, right):
            return np.maximum(-_signal(left, trace), _signal(right, trace))
        case f.Until(left, right, interval):
            window = sample_window(interval, len(trace))
            return _until(_signal(left, trace), _signal(right, trace), *window)
        case f.Constant(value):
            return np.full(len(trace), math.inf if value else -math.inf)
        case f.Next():
            raise FormulaError("X is for LTL only; in STL write F[0.1,0.1]")


@kernel
def _window_extreme(values: Floats, first: int, last: int, sign: float) -> Floats:
    """The maximum (sign 1) or minimum (sign -1) of values[t + first : t + last + 1], for every t.

    Van Herk's method: with blocks as wide as the window, each window is one block's tail and the next one's head.
    """
    length, width = len(values) - first, last - first + 1
    result = np.full(len(values), -sign * math.inf)
    if width <= 0:
        return result
    shifted = values[first:]
    for begin in range(0, length, width):
        end = min(begin + width, length)
        block, target, following = shifted[begin:end], result[begin:end], shifted[end : end + width - 1]
        best = -math.inf
        for place in range(len(block) - 1, -1, -1):
            best = max(best, sign * block[place])
            target[place] = best
        best = -math.inf
        for place in range(len(block)):
            target[place] = sign * max(target[place], best)
            if place < len(following):
                best = max(best, sign * following[place])
    return result


@kernel
def _until(left: Floats, right: Floats, first: int, last: int) -> Floats:
    """p U[a,b] q is G[0,a) p & F[a,b] q & F[a,a](p U q), and the unbounded until is one backward pass."""
    result = _window_extreme(right, first, last, 1.0)
    unbounded = -math.inf
    for place in range(len(right) - 1, first - 1, -1):
        unbounded = max(right[place], min(left[place], unbounded))
        result[place - first] = min(result[place - first], unbounded)
    if first > 0:
        before = _window_extreme(left, 0, first - 1, -1.0)
        for place in range(len(result)):
            result[place] = min(result[place], before[place])
    return result
