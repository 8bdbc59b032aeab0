"""RTAMT as a second STL monitor. It gets text written from the tree, fully bracketed, with atoms as variables."""

import math
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.parser import FormulaError
from uav_nl2stl.logic.trace import Trace, sample_window
from uav_schemas.errors import MissingExtraError


def rtamt_available() -> bool:
    return find_spec("rtamt") is not None


def robustness(formula: f.Formula, trace: Trace) -> float:
    """RTAMT's robustness at the start of the trace."""
    if not rtamt_available():
        raise MissingExtraError("The RTAMT monitor (Python 3.11 and 3.12)", "rtamt")
    if len(trace) == 1:
        # RTAMT crashes on one sample, so it gets two, and windows that reach the first alone.
        formula = _at_one_sample(formula)
    length = max(len(trace), 2)
    columns = {f"atom{number}": trace.margins(atom) for number, atom in enumerate(f.atoms(formula))}
    names: dict[f.Formula, str] = dict(zip(f.atoms(formula), columns, strict=True))
    names |= {f.TRUE: "top", f.FALSE: "(not top)"}
    columns["top"] = np.array([math.inf])
    specification = import_module("rtamt").StlDiscreteTimeOfflineSpecification()
    for name in columns:
        specification.declare_var(name, "float")
    specification.spec = _text(formula, names, length)
    specification.parse()
    data = {name: np.resize(values, length).tolist() for name, values in columns.items()}
    return float(specification.evaluate({"time": list(range(length)), **data})[0][1])


def _at_one_sample(formula: f.Formula) -> f.Formula:
    parts = tuple(_at_one_sample(child) for child in f.children(formula))
    if isinstance(formula, f.Always | f.Eventually | f.Until):
        return parts[-1] if sample_window(formula.interval, 1)[0] == 0 else f.Constant(isinstance(formula, f.Always))
    return f.with_children(formula, parts)


def _text(formula: f.Formula, names: dict[f.Formula, str], length: int) -> str:
    parts = [_text(child, names, length) for child in f.children(formula)]
    match formula:
        case f.Not():
            return f"(not {parts[0]})"
        case f.And() | f.Or() | f.Implies():
            return "(" + f" {type(formula).__name__.lower()} ".join(parts) + ")"
        case f.Always() | f.Eventually() | f.Until():
            first, last = sample_window(formula.interval, length)
            if first > last or first >= length:
                return names[f.Constant(isinstance(formula, f.Always))]
            operator = type(formula).__name__.lower()
            window = f"[{first},{min(last, length - 1)}]" if math.isfinite(formula.interval.high_s) else None
            if operator == "until":
                return _until(*parts, first=first, window=window)
            if window:
                return f"({operator}{window} {parts[0]})"
            # RTAMT has no [a,inf].
            return f"({operator}[{first},{first}] ({operator} {parts[0]}))" if first else f"({operator} {parts[0]})"
        case f.Next():
            raise FormulaError("X is for LTL only")
    return names[formula]


def _until(left: str, right: str, *, first: int, window: str | None) -> str:
    """RTAMT's bounded until takes cubic time, so it is split as in Donzé, Ferrère and Maler (CAV 2013)."""
    text = f"({left} until {right})"
    if first:
        text = f"((always[0,{first - 1}] {left}) and (eventually[{first},{first}] {text}))"
    return f"({text} and (eventually{window} {right}))" if window else text
