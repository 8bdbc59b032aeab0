import pytest

from uav_agents.baselines.formula_code import interpret, to_code
from uav_agents.baselines.formulas import as_ltl, untimed
from uav_agents.chat import ReplyError
from uav_nl2stl.logic import parse, to_text


@pytest.mark.parametrize(
    "text",
    [
        "F(G[0,3] in(pad_A) & F[3,inf](dist(building_7) <= 20 & time <= 60))",
        "!over(pad_A) U[0,9] in(building_7) -> X(dist_over(pad_B) >= 2.5 | takeoff | true)",
    ],
)
def test_code_reads_back_as_its_formula(text, riverside):
    assert interpret(f"return {to_code(parse(text), riverside)}", riverside) == parse(text)


def test_names_comments_and_keywords(riverside):
    code = 'def mission():\n  """Go."""\n  pad = ap("pad_A")  # the goal\n  return ltl_eventually(pad, high=30)'
    assert to_text(interpret(code, riverside)) == "F[0,30] in(pad_A)"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ('return open("written", "w")', "not a constant"),
        ("while True: pass", "only assignments"),
        ("while True: pass", "only assignments"),
        ("return ap.__doc__", "not a constant"),
        ("return ltl_until(True)", "missing a required argument"),
        ('return ltl_not("pad_A")', "expected a formula"),
        ('return compare("height", ">", 3)', "compare takes"),
        ('a = ap("pad_A")', "returns nothing"),
        ("a = takeoff\n" + "a = ltl_until(a, a)\n" * 60 + "return a", "too large"),
        ("a = takeoff\n" + "a = ltl_not(a)\n" * 2000 + "return a", "too large"),
    ],
    ids=lambda value: value[:24],
)
def test_anything_else_is_refused_and_not_run(code, cause, riverside, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ReplyError, match=cause):
        interpret(code, riverside)
    assert not list(tmp_path.iterdir())


def test_dropping_time_only_weakens_a_formula():
    formula = parse(
        "F[0,9](G[0,3] in(a) & F[3,inf] true) & G(time >= 4 | !in(a)) & G(altitude <= 60) & !F[0,5] in(b)"
        " & !F(speed > 5) & G(dist_over(c) >= 9)"
    )
    assert to_text(untimed(formula)) == "F in(a) & G(altitude <= 60) & !in(b) & G(dist_over(c) >= 9)"
    assert to_text(as_ltl(formula)) == "F in(a) & !in(b) & G !over(c)"
