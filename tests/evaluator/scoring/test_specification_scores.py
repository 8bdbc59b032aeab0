import pytest

from uav_eval import evaluate, scoring
from uav_eval.constraints import constraints_of, overlap
from uav_eval.equivalence import Match, compare
from uav_nl2stl.logic import parse
from uav_nl2stl.logic.spot_bridge import spot_available
from uav_nl2stl.mission import lower
from uav_nl2stl.world import World
from uav_schemas import InitialState, TaskIR

needs_spot = pytest.mark.skipif(not spot_available(), reason="needs Spot")


def mission(*goals, order=(), **more):
    """Goals are written "name action place", and orders "before after"."""
    parts = [goal.split() if isinstance(goal, str) else goal for goal in goals]
    return {
        "goals": [p if isinstance(p, dict) else {"name": p[0], "action": p[1], "targets": p[2:]} for p in parts],
        "sequence": [dict(zip(("before", "after"), pair.split(), strict=True)) for pair in order],
        **more,
    }


def f1(predicted, gold, world):
    forms = (lower(TaskIR(**each), world, InitialState(x=40, y=40, z=60)) for each in (predicted, gold))
    return overlap(*(constraints_of(form, world) for form in forms)).f1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (mission("p patrol pad_A pad_B"), mission("b reach pad_B", "a reach pad_A")),
        (
            mission({"name": "p", "action": "patrol", "targets": ["pad_A", "pad_B"], "ordered": True}),
            mission("b reach pad_B", "a reach pad_A", order=["a b"]),
        ),
        (mission("g land pad_C", fallbacks=[{"goal": "g", "targets": ["pad_B"]}]), mission("g finish pad_B")),
        (mission("a hold pad_A", "b land pad_B"), mission("a hold pad_A", "b land pad_B", order=["a b"])),
        (mission("a reach pad_A", "b reach pad_A"), mission("a reach pad_A")),
        (
            mission("g reach p", entities=[{"id": "p", "position": {"x": 90, "y": 40}}]),
            mission("g reach q", entities=[{"id": "q", "position": {"east_m": 50}}]),
        ),
    ],
)
def test_two_ways_to_say_one_mission_have_f1_1(riverside, one, other):
    assert f1(one, other, riverside) == 1


def test_f1_ignores_names_order_spans_default_dwells_and_implied_orders(score):
    hold = {"name": "z", "action": "hold", "targets": ["charger_1"], "dwell_s": 3, "span": [0, 4]}
    task_ir = mission(
        "x land pad_B",
        hold,
        "y reach school_zone_1",
        order=["z x", "y x", "z y"],
        time_windows=[{"goal": "z", "latest_s": "0.2 min"}, {"goal": "z", "latest_s": 99}],
    )
    assert score("deliver", task_ir=task_ir).semantic_f1 == 1


@pytest.mark.parametrize(("ceiling", "expected"), [("230 ft", 1), (70.1, 1), (70, 2 / 3), (230, 2 / 3)])
def test_f1_compares_numbers_in_si_units(score, ceiling, expected):
    bounds = [{"signal": "altitude", "max": ceiling}]
    task_ir = mission("g reach pad_B", avoid=[{"target": "school_zone_1"}], metric_bounds=bounds)
    assert score("reach", task_ir=task_ir).semantic_f1 == pytest.approx(expected)


def test_precision_recall_and_grounding_by_hand(score):
    scored = score("reach", task_ir=mission("g reach pad_B", avoid=[{"target": "pad_Z"}]))
    assert (scored.semantic_precision, scored.semantic_recall, scored.semantic_f1) == (1 / 2, 1 / 3, 0.4)
    assert (scored.grounding_accuracy, scored.syntax_valid) == (1 / 3, True)
    assert not scored.semantic_match


def test_a_selection_and_its_place_are_the_same(score):
    westmost = [{"id": "it", "select": {"rank": "westmost", "kind": "charger"}}]
    for task_ir in (mission("g land charger_1"), mission("g land it", entities=westmost)):
        scored = score("nearest", task_ir=task_ir)
        assert (scored.semantic_f1, scored.grounding_accuracy) == (1, 1)


def test_f1_sees_each_kind_of_difference(riverside):
    names = {"pad_A": "A", "pad_B": "B", "depot_2": "X", "charger_1": "Y"}
    entities = [each.model_copy(update={"id": names.get(each.id, each.id)}) for each in riverside.map.entities]
    world = World(riverside.map.model_copy(update={"entities": tuple(entities)}))
    there_and_back = ["a reach A", "b reach B", "c reach A"]

    def variant(order=("a b", "b c"), **more):
        return mission(*there_and_back, order=order, **more)

    def patrol(**more):
        return mission({"name": "p", "action": "patrol", "targets": ["A", "B"], **more})

    variants = [
        variant(),
        variant(order=["b a", "a c"]),
        variant(time_windows=[{"goal": "a", "latest_s": 9}]),
        variant(time_windows=[{"goal": "c", "latest_s": 9}]),
        variant(time_windows=[{"goal": "c", "earliest_s": 9}]),
        variant(time_windows=[{"goal": "c", "after": "b", "earliest_s": 9}]),
        variant(time_windows=[{"goal": "c", "after": "b", "latest_s": 9}]),
        variant(time_windows=[{"goal": "c", "after": "a", "latest_s": 9}]),
        variant(time_windows=[{"latest_s": 9}]),
        variant(avoid=[{"target": "X"}]),
        variant(avoid=[{"target": "X", "until": "b"}]),
        variant(avoid=[{"target": "X", "margin_m": 5}]),
        variant(metric_bounds=[{"signal": "within", "target": "X"}]),
        variant(metric_bounds=[{"signal": "speed", "min": 5}]),
        variant(metric_bounds=[{"signal": "speed", "max": 5}]),
        variant(metric_bounds=[{"signal": "speed", "max": 5, "over": "X"}]),
        variant(metric_bounds=[{"signal": "speed", "max": 5, "over": "X", "within_m": 9}]),
        variant(metric_bounds=[{"signal": "speed", "max": 5, "scope": {"after": "a"}}]),
        variant(metric_bounds=[{"signal": "speed", "max": 5, "scope": {"after": "c"}}]),
        variant(metric_bounds=[{"signal": "speed", "max": 5, "scope": {"once_in": "X"}}]),
        variant(metric_bounds=[{"signal": "altitude", "at": 50}]),
        variant(avoid=[{"target": "X", "entries": 1}]),
        *(mission(f"p {action} A") for action in ("reach", "finish", "touch_down", "follow", "orbit", "survey")),
        *(
            mission({"name": "p", "action": action, "targets": ["A"], **more})
            for action, more in [
                ("orbit", {"radius_m": 30}),
                ("orbit", {"laps": 2}),
                ("survey", {"spacing_m": 9}),
                ("reach", {"times": 2}),
                ("reach", {"if_entering": "X"}),
            ]
        ),
        patrol(),
        patrol(laps=2),
        patrol(ordered=True),
        patrol(dwell_s=3),
        mission("p reach A B"),
        mission("p hold A B"),
        {},
    ]
    for row, one in enumerate(variants):
        assert [f1(one, other, world) == 1 for other in variants] == [column == row for column in range(len(variants))]


def test_a_row_that_lacks_what_others_supply_scores_zero(data, gold):
    gold["reach"] = {name: gold["reach"][name] for name in ("instruction_id", "decision", "trajectory")}
    del gold["late"]
    metrics = evaluate(gold.values(), "dev", data=data).metrics
    assert (metrics.syntax_validity, metrics.grounding_accuracy, metrics.semantic_f1) == (0.6, 0.6, 0.6)
    assert metrics.ess == 1


def test_a_malformed_specification_beside_a_good_flight_is_explained(data, gold):
    gold["reach"]["task_ir"]["goals"][0]["action"] = "REACH"
    evaluation = evaluate(gold.values(), "dev", data=data)
    assert (evaluation.metrics.ess, evaluation.metrics.syntax_validity) == (1, 0.8)
    assert evaluation.scores[0].specification_problem.startswith("task_ir: goals.0.action")
    assert "in 1 of 5 rows, such as dev-reach, task_ir: goals.0.action" in evaluation.result.notes[0]


def test_formulas_are_not_expected_where_the_gold_has_none(data, gold):
    for row in gold.values():
        del row["task_ir"]
    result = evaluate(gold.values(), "dev", data=data).result
    assert (result.metrics.syntax_validity, result.denominators["syntax_validity"]) == (1, 4)
    assert (result.metrics.grounding_accuracy, result.metrics.semantic_f1) == (1, None)


def test_semantic_match_is_null_with_a_reason_without_spot(data, gold, monkeypatch):
    monkeypatch.setattr(scoring, "spot_available", lambda: False)
    result = evaluate(gold.values(), "dev", data=data).result
    assert result.metrics.semantic_match is None and result.metrics.semantic_f1 == 1
    assert any("semantic_match is null" in note and "[spot]" in note for note in result.notes)


@needs_spot
def test_semantic_match_of_whole_rows(score, gold):
    reach = gold["reach"]
    assert score("reach", ltl=reach["ltl"], stl=reach["stl"]).semantic_match
    assert not score("reach", ltl="F in(pad_B)", stl=reach["stl"]).semantic_match
    assert not score("reach", ltl=reach["ltl"]).semantic_match  # the altitude is lost
    assert score("nearest", ltl="G F in(charger_1)").semantic_match  # the same on finite traces
    blocked_first = mission("g land pad_C", fallbacks=[{"goal": "g", "targets": ["charger_1"]}])
    scored = score("nearest", task_ir=blocked_first)
    assert scored.semantic_match and scored.semantic_f1 == 1
    assert score("vague", "NEED_CLARIFICATION", task_ir=gold["vague"]["task_ir"]).semantic_match


@needs_spot
@pytest.mark.parametrize(
    ("predicted", "gold", "same"),
    [
        ("G(x < 5 & !in(A)) & F in(B)", "F in(B) & !F in(A) & G(x <= 5)", True),
        ("F(in(A) & time <= 30)", "F[0,30] in(A)", True),
        ("F[0,31] in(A)", "F[0,30] in(A)", False),
        ("F in(A)", "F[0,30] in(A)", False),
        ("F[0,30] in(A)", "F in(A)", False),
        ("F[0,9] in(A) & F[0,30] in(B)", "F[0,30] in(A) & F[0,9] in(B)", False),
        ("F(in(A) & F[0,30] in(B))", "F(in(A) & F(in(B) & time <= 30))", False),
        ("F(in(B) & F in(A))", "F(in(A) & F in(B))", False),
        ("F(G[0,3] in(A) & F in(B))", "F(G[0,3] in(A) & F[3,inf] in(B))", True),
        ("F G[0,3] in(A)", "F(G[0,3] in(A) & F[3,inf] true)", True),
        ("F G[0,2] in(A)", "F(G[0,3] in(A) & F[3,inf] true)", False),
        ("G[0,40] !in(A)", "G(time >= 40 | !in(A))", True),
        ("G(z >= 39.6)", "G(altitude >= 39.624 | takeoff | touchdown)", True),
        ("G(speed >= 5)", "G(speed <= 5)", False),
        ("G !in(school_zone_1)", "G !over(school_zone_1)", True),  # it reaches the ceiling
        ("G !in(building_3)", "G !over(building_3)", False),
        ("F in(A) & G in(B)", "F in(A)", False),
        ("X in(A)", "!X !in(A)", False),  # only the second holds on a trace of one step
        ("F(dist_xy(10, 20) <= 5)", "F(dist_xy(10, 90) <= 5)", False),
        ("F has_surveyed(A, 30)", "F has_surveyed(B, 30)", False),
        ("F has_surveyed(A, 30)", "F has_surveyed(A, 20)", False),
        ("G(!in(A) | F in(B))", "G(in(A) -> F in(B))", True),
        ("F in(A) & false", "F in(A)", False),
        ("false", "F in(A) & G !in(A)", False),
    ],
)
def test_equivalence(riverside, predicted, gold, same):
    assert compare(parse(predicted), parse(gold), riverside.map) is (Match.SAME if same else Match.DIFFERENT)


@needs_spot
@pytest.mark.parametrize("size", [20, 2000])
def test_a_huge_formula_is_left_undecided_and_says_so(data, gold, size):
    tangle = " & ".join(f"G(in(charger_1) -> F(x > {n} & F(y > {n})))" for n in range(size))
    row = {"instruction_id": "dev-nearest", "decision": "ERROR", "stl": f"{gold['nearest']['stl']} & {tangle}"}
    result = evaluate([row], "dev", data=data).result
    assert result.metrics.semantic_match == 0 and any("too large" in note for note in result.notes)
