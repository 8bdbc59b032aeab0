import math
import random

import pytest

from uav_nl2stl.logic import FormulaError, parse, to_text
from uav_nl2stl.logic import formula as f
from uav_schemas.limits import MAX_FORMULA_CHARS, MAX_FORMULA_DEPTH

A, B, C = map(f.Proposition, "abc")


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("a | b & c", f.Or((A, f.And((B, C))))),
        ("a & b U c", f.And((A, f.Until(B, C)))),
        ("!a U b", f.Until(f.Not(A), B)),
        ("G a U b", f.Until(f.Always(A), B)),
        ("a U b U c", f.Until(A, f.Until(B, C))),
        ("a -> b -> c", f.Implies(A, f.Implies(B, C))),
        ("a | b -> c", f.Implies(f.Or((A, B)), C)),
        ("GF a", f.Always(f.Eventually(A))),
        ("F[1.5,inf] a", f.Eventually(A, f.Interval(1.5, math.inf))),
        ("F Gate_A", f.Eventually(f.Proposition("Gate_A"))),
        ("orange & not_yet", f.And((f.Proposition("orange"), f.Proposition("not_yet")))),
        ("in(F) & over(and)", f.And((f.Region("in", "F"), f.Region("over", "and")))),
        ("in(way-7.b:2)->a", f.Implies(f.Region("in", "way-7.b:2"), A)),
        ("dist(crane_1) > 25", f.Compare("dist", ">", 25, "crane_1")),
        ("x<-5", f.Compare("x", "<", -5)),
        ("30 <= z < 60", f.And((f.Compare("z", ">=", 30), f.Compare("z", "<", 60)))),
    ],
)
def test_reads(text, tree):
    assert parse(text) == tree


@pytest.mark.parametrize(
    "text",
    [
        "□[0,5](¬a ∧ z ≥ 3) → ◇(b ∨ ⊥)",
        "always[0:5](not a and z >= 3) implies eventually(b or false)",
        "GLOBALLY [0, 5]\n(~a && 3 <= z) => Finally (b || FALSE)",
    ],
)
def test_other_spellings_read_the_same(text):
    assert parse(text) == parse("G[0,5](!a & z >= 3) -> F(b | false)")


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("", 1, "ends too early"),
        ("G(a &", 6, "ends too early"),
        ("G(a))", 5, "unexpected"),
        ("a $ b", 3, "unexpected '$'"),
        ("a b", 3, "unexpected"),
        ("a &\n  # b", 7, "unexpected '#'"),
        ("G(x / 2 > 1)", 5, "unexpected '/'"),
        ("G(z == 3)", 5, "unexpected"),
        ("G(z > 30 m)", 10, "unexpected"),
        ("F[5,2] a", 3, "low <= high"),
        ("F[-1,2] a", 3, "0 <= low"),
        ("X[0,1] a", 1, "no time bounds"),
        ("G(height > 3)", 3, "unknown signal height"),
        ("G(dist > 3)", 3, "unknown signal dist"),
        ("F near(a)", 3, "unknown atom near"),
        ("F dist(a)", 3, "is a number"),
        ("z > 1e999", 5, "too large"),
        ("alwayſ a", 6, "unexpected"),  # Unicode folds this letter to s
        ("untıl", 4, "unexpected"),
    ],
)
def test_refuses_with_the_column(text, column, words):
    with pytest.raises(FormulaError) as refusal:
        parse(text)
    assert refusal.value.column == column
    assert words in str(refusal.value) and "\n" not in str(refusal.value)


def test_limits():
    assert f.depth(parse("!" * (MAX_FORMULA_DEPTH - 1) + "a")) == MAX_FORMULA_DEPTH
    for text in ("!" * MAX_FORMULA_DEPTH + "a", "G" * 100_000 + " a", "a U " * 2_000 + "a"):
        with pytest.raises(FormulaError, match="nested deeper"):
            parse(text)
    with pytest.raises(FormulaError, match="longer than"):
        parse("a" + " " * MAX_FORMULA_CHARS)


@pytest.mark.parametrize("timed", [True, False])
def test_printing_and_parsing_give_back_the_tree(random_formula, timed):
    atoms = [
        f.Proposition("Gate"),
        f.Region("in", "U"),
        f.Region("active", "Café-3"),
        f.Compare("x", "<", -1e-7),
        f.Compare("time", "<=", 1e22),
        f.Compare("dist_over", ">=", 39.624, "7"),
    ]
    rng = random.Random(1)
    for _ in range(300):
        formula = random_formula(rng, atoms, 4, timed)
        assert parse(to_text(formula)) == formula
