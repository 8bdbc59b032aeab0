import json
import math
from pathlib import Path

import numpy as np
import pytest

from uav_nl2stl.logic.formula import Point
from uav_nl2stl.verifier import Flight, verify
from uav_schemas import InitialState, InputError, Stage
from uav_schemas.limits import MAX_FORMULA_DEPTH

CASES = [
    json.loads(line) for line in (Path(__file__).parents[2] / "data/flights.jsonl").read_text("utf-8").splitlines()
]
TO_CHARGER = [[0, 40, 40, 60], [10, 125, 45, 60]]


def broken_rules(diagnostic):
    return [clause.rule for clause in diagnostic.clauses if not clause.passed]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_example_flights(riverside, case):
    diagnostic = verify(case["trajectory"], riverside, case["stl"])
    assert diagnostic.status == case["status"], case["why"]
    assert (diagnostic.robustness > 0) is diagnostic.passed
    json.dumps(diagnostic.model_dump(), allow_nan=False)


@pytest.mark.parametrize(
    ("flight", "rules"),
    [
        ([[0, 40, 40, 60], [1, 55.01, 40, 60]], ["speed"]),
        ([[0, 40, 40, 60], [1e-300, 140, 40, 60]], ["speed"]),
        ([[0, 40, 40, 60], [1, 54.5, 40, 65]], ["speed"]),  # in three dimensions
        ([[0, 40, 40, 60], [1, 40, 40, 54.9]], ["climb"]),
        ([[0, 0.1, 40, 60], [0.05, -0.1, 40, 60], [0.1, 0.1, 40, 60]], ["airspace"]),
        ([[0, 40, 500.01, 60]], ["airspace"]),
        ([[0, 40, 40, 120.01]], ["ceiling"]),
        ([[0, 0, 500, 120], [1, 0, 490, 120]], []),
        ([[0, 198, 100, 60], [1, 198, 110, 60]], ["clearance"]),
        ([[0, 197.99, 100, 60], [1, 197.99, 110, 60]], []),
        ([[0, 200, 450, 120.0000009], [10, 340, 450, 120.0000009]], ["no_fly_zone"]),
        ([[0, 220, 390, 60], [10, 220, 495, 60]], ["no_fly_zone"]),  # along its edge
        ([[0, 439, 40, 60], [59.91, 439.9, 40, 60], [60.05, 441, 40, 60]], ["no_fly_zone"]),
        # Take-off and touchdown.
        ([[0, 40, 40, 0], [5, 40, 40, 0], [15, 40, 40, 30], [20, 60, 40, 30]], []),
        ([[0, 40, 40, 0], [10, 41, 40, 30]], ["ground"]),
        ([[0, 40, 40, -1], [10, 40, 40, 30]], ["ground"]),
        ([[0, 35, 455, 30], [10, 35, 455, 0], [15, 35, 455, 0]], []),
        ([[0, 35, 455, 30], [10, 35, 455, -0.01]], ["ground"]),
        ([[0, 35, 455, 30], [10, 35, 455, 0], [20, 35, 455, 30]], ["ground"]),
        ([[0, 40, 40, 30], [10, 40, 40, 0]], ["ground"]),  # no pad here
        ([[0, 410, 250, 60], [10, 410, 250, 40]], []),
        ([[0, 410, 250, 40], [10, 410, 250, 60]], []),
        ([[0, 410, 250, 60], [10, 410, 250, 39.9995]], ["clearance"]),
        ([[0, 385, 250, 60], [10, 385, 250, 40]], ["clearance"]),  # on the roof, beside its pad
        ([[0, 370, 250, 41], [10, 410, 250, 41], [11, 410, 250, 40]], ["clearance"]),
        ([[0, 410, 250, 40], [1, 410, 250, 41], [10, 370, 250, 41]], ["clearance"]),
        ([[0, 410, 250, 0], [20, 410, 250, 60]], ["clearance"]),  # up through the building
    ],
)
def test_the_standing_rules_hold_whatever_the_formula(riverside, flight, rules):
    diagnostic = verify(flight, riverside, "true")
    assert broken_rules(diagnostic) == rules
    assert diagnostic.stage is (Stage.STANDING_RULES if rules else None)


def test_a_touchdown_is_exempt_from_the_roof_beneath_alone(world_of, box):
    world = world_of(
        box("house", "building", 0, 0, 40, 40, z=(0, 20)),
        box("mast", "obstacle", 21, 15, 25, 25, z=(20, 30)),
        box("pad", "pad", 5, 5, 35, 35, z=(23, 120)),
    )
    assert verify([[0, 10, 20, 50], [10, 10, 20, 20]], world, "G(clearance >= 10) & F G in(pad)").passed
    assert broken_rules(verify([[0, 20, 20, 50], [10, 20, 20, 20]], world)) == ["clearance"]


@pytest.mark.parametrize(("kind", "rule"), [("obstacle", "clearance"), ("no_fly_zone", "no_fly_zone")])
@pytest.mark.parametrize("timing", [{"active": (1.02, 1.07)}, {"track": [(1.01, -50, 0), (1.09, 50, 0)]}])
def test_what_comes_and_goes_between_two_samples_is_seen(world_of, box, kind, rule, timing):
    world = world_of(box("brief", kind, 90, 90, 110, 110, **timing))
    diagnostic = verify([[0, 100, 100, 50], [2, 100, 100, 50]], world)
    assert broken_rules(diagnostic) == [rule]
    assert 1 < diagnostic.counterexample_trace[0].t < 1.1
    assert verify([[0, 100, 100, 50], [1, 100, 100, 50]], world).passed


def test_the_initial_state(riverside):
    assert verify(TO_CHARGER, riverside, start=InitialState(x=40.009, y=40, z=60, endurance_s=10)).passed
    assert verify(TO_CHARGER, riverside, start=InitialState(x=40.02, y=40, z=60)).stage is Stage.TRAJECTORY
    tired = InitialState(x=40, y=40, z=60, endurance_s=9.99)
    assert broken_rules(verify(TO_CHARGER, riverside, start=tired)) == ["endurance"]


def test_a_malformed_trajectory_is_a_failure(riverside):
    diagnostic = verify([[0, 40, 40, 60], [1, math.nan, 40, 60]], riverside, "true")
    assert (diagnostic.stage, diagnostic.repair_hint) == (Stage.TRAJECTORY, "point 2 is not finite")


def test_margins_keep_their_units(riverside):
    diagnostic = verify([[0, 40, 40, 60], [10, 125, 40, 60]], riverside, "F[0,12] in(charger_1) & G(speed <= 9)")
    assert diagnostic.robustness == diagnostic.margin_m == pytest.approx(10)
    assert diagnostic.margin_s == pytest.approx(12 - 8.3, abs=1e-5)
    assert diagnostic.margin_mps == pytest.approx(0.5, abs=1e-5)
    assert diagnostic.min_clearance_m == pytest.approx(math.hypot(75, 20))


def test_a_failure_names_its_clause_place_and_depth(riverside):
    flight = [[0, 169.6, 200.6, 60], [2.1, 190.6, 179.6, 60]]
    diagnostic = verify(flight, riverside, "G(z > 5 & !in(hospital_zone_1))")
    assert diagnostic.violated_clause == "G !in(hospital_zone_1)"
    assert diagnostic.robustness == pytest.approx(-0.1)
    assert diagnostic.counterexample_trace[0].t == pytest.approx(1.05)
    assert "inside hospital_zone_1" in diagnostic.repair_hint


def test_an_until_sees_a_corner_clipped_between_samples(riverside):
    formula = "!over(hospital_zone_1) U (x > 190)"
    assert not verify([[0, 169.6, 200.6, 60], [2.1, 190.6, 179.6, 60]], riverside, formula).passed
    assert verify([[0, 169.4, 200.4, 60], [2.1, 190.4, 179.4, 60]], riverside, formula).passed
    assert verify(TO_CHARGER, riverside, "!over(charger_1) U in(charger_1)").passed


@pytest.mark.parametrize(("ltl", "passes"), [("F G in(charger_1)", True), ("F in(pad_A)", False), ("G X true", False)])
def test_the_ltl_check(riverside, ltl, passes):
    diagnostic = verify(TO_CHARGER, riverside, ltl=ltl)
    assert (diagnostic.ltl_passed, diagnostic.stage) == (passes, None if passes else Stage.LTL_CHECK)


@pytest.mark.parametrize(
    ("formulas", "words"),
    [
        ({"stl": "true | G !in(hospital)"}, "no entity 'hospital'"),
        ({"stl": "F pad_A"}, r"write in\(pad_A\)"),
        ({"stl": "X in(pad_A)"}, "LTL only"),
        ({"ltl": "F[0,5] in(pad_A)"}, "no time bounds"),
    ],
)
def test_a_formula_that_does_not_fit_is_refused(riverside, formulas, words):
    with pytest.raises(InputError, match=words):
        verify(TO_CHARGER, riverside, **formulas)


@pytest.mark.parametrize("level", ["F ", "z > 0 U ", "z > 0 -> "])
@pytest.mark.parametrize(("place", "passes"), [("west_corridor", True), ("pad_A", False)])
def test_the_deepest_formula_is_judged(riverside, level, place, passes):
    assert verify(TO_CHARGER, riverside, level * (MAX_FORMULA_DEPTH - 1) + f"in({place})").passed is passes


def test_an_orbit_is_complete_part_way_along_a_leg(riverside):
    corners = [(60, 40), (80, 40), (80, 80), (40, 80), (40, 40), (80, 40)]
    flight = [[time_s, *corner, 100] for time_s, corner in zip((0, 2, 6, 10, 14, 18), corners, strict=True)]
    assert verify(flight, riverside, "F[0,16.2] has_orbited(60, 60, 0, 30, 1)").passed
    assert not verify(flight, riverside, "F[0,15.8] has_orbited(60, 60, 0, 30, 1)").passed


def test_a_position_is_neared_between_two_samples_and_no_sooner(riverside):
    flight = Flight(np.array([[0.0, 20, 40, 100], [10, 120, 40, 100]]), riverside, False)
    assert flight.periods_near("dist_xy", Point(70.25, 40), 5.0) == [pytest.approx((4.525, 5.525))]
