import math
import random

import numpy as np
import pytest

from uav_nl2stl.logic import FormulaError, finite_ltl, parse, rtamt_bridge, spot_bridge, to_text
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.monitor import robustness, robustness_signal
from uav_nl2stl.logic.trace import Signals

ATOMS = [f.Proposition("a"), f.Region("in", "Gate_A"), f.Compare("x", ">=", 0.2)]
needs_rtamt = pytest.mark.skipif(not rtamt_bridge.rtamt_available(), reason="needs the [rtamt] extra")
needs_spot = pytest.mark.skipif(not spot_bridge.spot_available(), reason="needs the [spot] extra")


def random_trace(rng, longest):
    length = rng.randint(1, longest)
    return Signals({name: np.array([rng.uniform(-1, 1) for _ in range(length)]) for name in ("a", "in(Gate_A)", "x")})


def by_definition(formula, trace):
    """The robustness at every sample, by the textbook's loops."""
    parts, steps = [by_definition(child, trace) for child in f.children(formula)], range(len(trace))

    def window(t):
        return [u for u in steps if formula.interval.low_s - 1e-9 <= (u - t) / 10 <= formula.interval.high_s + 1e-9]

    def at(t):
        match formula:
            case f.Constant(value):
                return math.inf if value else -math.inf
            case f.Not():
                return -parts[0][t]
            case f.And() | f.Or():
                return (min if isinstance(formula, f.And) else max)(part[t] for part in parts)
            case f.Implies():
                return max(-parts[0][t], parts[1][t])
            case f.Next():
                return parts[0][t + 1] if t + 1 in steps else -math.inf
            case f.Always():
                return min((parts[0][u] for u in window(t)), default=math.inf)
            case f.Eventually():
                return max((parts[0][u] for u in window(t)), default=-math.inf)
            case f.Until():
                return max((min([parts[1][u], *parts[0][t:u]]) for u in window(t)), default=-math.inf)
        return trace.margins(formula)[t]

    return [at(t) for t in steps]


def test_the_monitor_follows_the_definition_at_every_sample(random_formula):
    rng = random.Random(2)
    for _ in range(400):
        formula, trace = random_formula(rng, ATOMS, 3, timed=True), random_trace(rng, 40)
        assert robustness_signal(formula, trace).tolist() == by_definition(formula, trace), to_text(formula)


def test_a_long_signal_gives_the_same_values_in_pieces(random_formula, monkeypatch):
    rng = random.Random(3)
    cases = [(random_formula(rng, ATOMS, 3, timed=True), random_trace(rng, 2_000)) for _ in range(150)]
    whole = [robustness_signal(*case).tolist() for case in cases]
    monkeypatch.setattr("uav_nl2stl.logic.monitor._PIECE", 200)
    assert [robustness_signal(*case).tolist() for case in cases] == whole


@needs_rtamt
def test_the_monitor_agrees_with_rtamt(random_formula):
    rng = random.Random(3)
    for number in range(150):
        formula, trace = random_formula(rng, ATOMS, 3, timed=True), random_trace(rng, 40 if number % 5 else 2)
        assert robustness(formula, trace) == rtamt_bridge.robustness(formula, trace), to_text(formula)


def test_finite_ltl_follows_the_definition(random_formula):
    rng = random.Random(4)
    for _ in range(400):
        formula, trace = random_formula(rng, ATOMS, 4, timed=False), random_trace(rng, 6)
        assert finite_ltl.holds(formula, trace) == (by_definition(formula, trace)[0] > 0), to_text(formula)


@needs_spot
def test_finite_ltl_agrees_with_spot(random_formula):
    rng = random.Random(5)
    for _ in range(600):
        formula, trace = random_formula(rng, ATOMS, 3, timed=False), random_trace(rng, 5)
        assert finite_ltl.holds(formula, trace) == spot_bridge.holds(formula, trace), to_text(formula)


@needs_spot
@pytest.mark.parametrize(
    ("left", "right", "same"),
    [
        ("F G a", "G F a", True),  # on finite traces both speak of the last step
        ("G(a & b)", "G b & G a", True),
        ("X a", "!X !a", False),
        ("X true", "true", False),
        ("X false", "false", True),
        ("F Gate_A", "F G ate_A", False),
        ("F(a & F b)", "F a & F b", False),
    ],
)
def test_equivalence_is_over_finite_traces(left, right, same):
    assert spot_bridge.equivalent(parse(left), parse(right)) is same


@pytest.mark.parametrize(("text", "passes"), [("x <= 5", True), ("x >= 5", True), ("x < 5", False), ("x > 5", False)])
def test_only_the_closed_comparisons_pass_at_the_limit(text, passes):
    assert (robustness(parse(text), Signals({"x": np.array([5.0])})) > 0) is passes


def test_each_logic_refuses_the_operators_of_the_other():
    trace = Signals({"a": np.ones(3)})
    with pytest.raises(FormulaError, match="LTL only"):
        robustness(parse("X a"), trace)
    with pytest.raises(FormulaError, match="no time bounds"):
        finite_ltl.holds(parse("F[0,1] a"), trace)
