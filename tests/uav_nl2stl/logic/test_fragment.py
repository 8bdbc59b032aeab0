import math
import random

import numpy as np
import pytest

from uav_nl2stl.logic import finite_ltl, parse, to_text
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.fragment import Hold, UnsupportedFormula, decompose
from uav_nl2stl.logic.monitor import robustness
from uav_nl2stl.logic.trace import Signals

ATOMS = ("in(a)", "in(b)", "in(c)")


def spelt_out(branches):
    def step(step):
        return f.Until(step.guard, f.any_of(map(witness, step.options)), step.delay)

    def witness(witness):
        holds = [f.Always(hold.state, hold.interval) for hold in witness.holds]
        return f.all_of([witness.state, *holds, *map(step, witness.then), *[f.Proposition("last")] * witness.last])

    return f.any_of(
        f.all_of([branch.initially, *map(f.Always, branch.invariants), *map(step, branch.steps)]) for branch in branches
    )


def random_text(rng, depth):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice([*ATOMS, *ATOMS, "last"])
    left, right = random_text(rng, depth - 1), random_text(rng, depth - 1)
    bounds = rng.choice(["", "", "", "[0,0.2]", "[0.1,0.3]", "[0.2,inf]"])
    shapes = [f"!({left})", f"F{bounds}({left})", f"G{bounds}({left})", f"({left}) U{bounds} ({right})"]
    return rng.choice([*shapes, *(f"({left}) {operator} ({right})" for operator in ("&", "|", "->"))])


def random_traces(rng, count):
    for length in (rng.randint(1, 7) for _ in range(count)):
        values = {atom: np.array(rng.choices([-1.0, 1.0], k=length)) for atom in ATOMS}
        times = np.arange(length) / 10
        yield Signals(values | {"time": times, "last": np.where(times == times[-1], 1.0, -1.0)})


def holds(formula, trace):
    return robustness(formula, trace) > 0


def test_what_is_read_means_the_same_as_the_formula():
    rng, read = random.Random(0), 0
    for _ in range(700):
        formula = parse(random_text(rng, 3))
        try:
            again = spelt_out(decompose(formula))
        except UnsupportedFormula:
            continue
        read += 1
        for trace in random_traces(rng, 12):
            assert holds(again, trace) == holds(formula, trace), to_text(formula)
    assert read > 350


@pytest.mark.parametrize(
    "text",
    [
        "G(in(a) -> F in(b))",
        "G(in(a) -> F(in(b) & F in(c)))",
        "G F in(a)",
        "G(in(a) -> G !in(b))",
        "G(in(a) -> (in(b) & F in(c)))",
        "G(last -> in(a))",
        "G(in(a) & F in(b))",
        "!(in(a) U in(b))",
        "F(in(a) & X F in(b))",
        "F(in(a) & !X in(b))",
        "F(in(a) & !last)",
    ],
)
def test_common_ltl_idioms_are_rewritten_exactly(text):
    formula = parse(text)
    again = spelt_out(decompose(formula))
    for trace in random_traces(random.Random(1), 200):
        assert holds(again, trace) == finite_ltl.holds(formula, trace)


def test_a_compiled_mission_is_one_branch_of_invariants_and_steps():
    (branch,) = decompose(parse("F(G[0,3] in(a) & F[3,inf] F G in(b)) & G(!over(c) & altitude <= 60)"))
    assert [to_text(state) for state in branch.invariants] == ["!over(c)", "altitude <= 60"]
    (dwell,) = branch.steps[0].options
    assert dwell.holds == (Hold(parse("in(a)"), f.Interval(0, 3)),)
    assert dwell.then[0].delay == (3, math.inf)


def test_a_choice_of_goals_is_one_step_and_equal_steps_are_one_object():
    (branch,) = decompose(parse("F(in(a) & F in(c)) | F(in(b) & F in(c))"))
    one, other = branch.steps[0].options
    assert one.then[0] is other.then[0]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("G(in(a) -> F[0,5] in(b))", "under G"),
        ("(F in(a)) U in(b)", "left side of U"),
        ("!(in(a) U[1,2] in(b))", "negated U"),
        (" & ".join(f"(F in(a{n}) | G in(b{n}))" for n in range(9)), "more than 256"),
    ],
)
def test_anything_else_is_refused_with_the_reason(text, reason):
    with pytest.raises(UnsupportedFormula, match=reason):
        decompose(parse(text))
