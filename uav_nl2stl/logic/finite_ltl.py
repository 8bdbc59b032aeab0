"""LTL over finite traces. An atom holds where its robustness is above 0, and X needs a next sample."""

from functools import reduce

import numpy as np

from uav_nl2stl.arrays import Booleans
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.parser import FormulaError
from uav_nl2stl.logic.trace import Trace


def holds(formula: f.Formula, trace: Trace) -> bool:
    return bool(_truth(formula, trace)[0])


def _truth(formula: f.Formula, trace: Trace) -> Booleans:
    match formula:
        case f.Proposition() | f.Region() | f.Compare():
            return trace.margins(formula) > 0
        case f.Constant(value):
            return np.full(len(trace), value)
        case f.Not(operand):
            return ~_truth(operand, trace)
        case f.And(operands):
            return reduce(np.logical_and, (_truth(operand, trace) for operand in operands))
        case f.Or(operands):
            return reduce(np.logical_or, (_truth(operand, trace) for operand in operands))
        case f.Implies(left, right):
            return ~_truth(left, trace) | _truth(right, trace)
        case f.Next(operand):
            return np.append(_truth(operand, trace)[1:], False)
        case f.Always(operand, f.UNBOUNDED):
            return np.logical_and.accumulate(_truth(operand, trace)[::-1])[::-1]
        case f.Eventually(operand, f.UNBOUNDED):
            return np.logical_or.accumulate(_truth(operand, trace)[::-1])[::-1]
        case f.Until(left, right, f.UNBOUNDED):
            reached, broken = _next_true(_truth(right, trace)), _next_true(~_truth(left, trace))
            return (reached < len(trace)) & (reached <= broken)
    raise FormulaError("LTL has no time bounds")


def _next_true(truth: Booleans) -> np.ndarray:
    """For each sample, the first index from there on at which `truth` holds, or the length."""
    return np.minimum.accumulate(np.where(truth, np.arange(len(truth)), len(truth))[::-1])[::-1]
