import pytest

from uav_nl2stl.verifier import verify

EAST = [[0, 50, 50, 40], [30, 350, 50, 40]]
THERE_AND_BACK = [*EAST, [60, 50, 50, 40]]


@pytest.fixture(scope="module")
def town(world_of, box):
    return world_of(
        box("school", "zone", 100, 44, 140, 90, names=["School 3"]),
        box("depot", "station", 240, 40, 260, 60, names=["Depot"]),
        box("tower", "building", 300, 55, 320, 75, z=(0, 60), names=["Tower"]),
        box("mill", "station", 240, 70, 260, 90, names=["Mill"]),
    )


@pytest.mark.parametrize(
    ("flight", "formula", "text"),
    [
        (EAST, "G !in(school)", "entered School 3 at 5 s, 6 m deep"),
        (EAST, "!F over(school)", "flew over School 3 at 5 s, 6 m deep"),
        (EAST, "G(clearance >= 13)", "came within 13 m of Tower at 23.8 s, as near as 5 m"),
        (EAST, "G(in(depot) -> speed <= 4)", "flew faster than 4 m/s at 19 s, by 6 m/s, while at or near Depot"),
        (EAST, "G(time >= 8 | !in(school))", "entered School 3 at 5 s, 6 m deep, 3 s too soon"),
        (EAST, "!in(school) U in(depot)", "entered School 3 at 5 s, 6 m deep, before reaching Depot"),
        (EAST, "F[0,15] in(depot)", "reached Depot at 19 s, 4 s late"),
        (EAST, "F in(mill)", "did not reach Mill; it came closest at 19 s, 20 m short"),
        (EAST, "F G[0,5] in(depot)", "left Depot at 21 s, after 2 s of the 5 s asked for"),
        (EAST, "F G in(depot)", "ended 90 m from Depot, at 30 s"),
        (EAST, "F(in(depot) & F in(school))", "did not reach School 3 after Depot; it did so only before, at 5 s"),
        (THERE_AND_BACK, "G(in(depot) -> G !in(school))", "entered School 3 at 51 s, 6 m deep, after Depot"),
        ([[0, 50, 50, 40]], "G(altitude <= 30)", "rose above 30 m at 0 s, by 10 m"),
        ([[0, 50, 50, 40], [10, -5, 50, 40]], None, "left the map at 9.1 s, by 5 m"),
    ],
)
def test_a_broken_clause_is_told_in_words(town, flight, formula, text):
    assert [violation.text for violation in verify(flight, town, formula).violations] == [text]


def test_the_first_breach_is_told_though_a_later_one_is_worse(town):
    flight = [[0, 50, 50, 40], [4, 50, 50, 52], [8, 50, 50, 40], [20, 50, 50, 80]]
    diagnostic = verify(flight, town, "G(altitude <= 49)")
    (first,) = diagnostic.violations
    assert (first.t, first.until_s, first.amount, first.z) == pytest.approx((3, 5, 3, 49), abs=0.01)
    assert diagnostic.counterexample_trace[0].t == 20


def test_a_pass_is_stored_as_before(town):
    assert "violation" not in verify(EAST, town, "F in(depot)").model_dump_json()
