import math

import pytest

from uav_nl2stl.certificates import CertificateKind as Kind
from uav_nl2stl.certificates import certify, least_time_s
from uav_nl2stl.logic import parse
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas.errors import InputError
from uav_schemas.world import Entity, InitialState

START = InitialState(x=40, y=40, z=60)
FLOOR = "G(altitude >= {} | takeoff | touchdown)"


def box(name, kind, west, south, east, north, z=(0, 120), **more):
    corners = ((west, south), (east, south), (east, north), (west, north))
    return Entity(id=name, kind=kind, footprint=corners, z=z, **more)


def world_of(riverside, *entities):
    return World(riverside.map.model_copy(update={"entities": entities}))


def ring(kind, **more):
    sides = [(200, 200, 300, 210), (200, 290, 300, 300), (200, 200, 210, 300), (290, 200, 300, 300)]
    return [box(f"wall_{n}", kind, *side, **more) for n, side in enumerate(sides)]


YARD = box("yard", "zone", 240, 240, 260, 260)


@pytest.mark.parametrize(
    ("formula", "kind", "words"),
    [
        ("F in(depot_2) & G !over(depot_2)", Kind.CONTRADICTION, "depot_2"),
        ("F G in(pad_A) & G !over(pad_A)", Kind.CONTRADICTION, "pad_A"),
        ("F(dist(building_3) <= 20) & G(dist_over(building_3) >= 25)", Kind.CONTRADICTION, "building_3"),
        ("F in(pad_A) & G in(west_corridor)", Kind.CONTRADICTION, "pad_A"),
        ("F in(depot_2) & G(altitude <= 70) & " + FLOOR.format(80), Kind.CONTRADICTION, "depot_2"),
        ("F in(building_3_east_face) & " + FLOOR.format(90), Kind.CONTRADICTION, "east_face"),
        ("F in(pad_A) & G(speed >= 20)", Kind.CONTRADICTION, "speed"),
        ("F in(pad_A) & G(altitude <= 50)", Kind.CONTRADICTION, "start"),
        ("F[0,50] in(pad_A) & G(time >= 60 | !in(pad_A))", Kind.CONTRADICTION, "opens at 60 s"),
        ("F(in(pad_A) & F(in(pad_B) & time <= 90)) & G(time >= 99 | !in(pad_A))", Kind.CONTRADICTION, "after pad_A"),
        ("!over(depot_2) U (in(depot_2) & (!over(depot_2) U in(pad_A)))", Kind.CONTRADICTION, "before the other"),
        ("(!over(pad_B) U in(pad_A)) & (!over(pad_A) U in(pad_B))", Kind.CONTRADICTION, "before the other"),
        ("dist_over(depot_2) >= 10 U in(depot_2)", Kind.CONTRADICTION, "cannot be reached"),
        ("F(G in(pad_A) & F in(depot_2))", Kind.CONTRADICTION, "after the flight ends"),
        ("F G in(pad_A) & F G in(pad_B)", Kind.CONTRADICTION, "after the flight ends"),
        ("false", Kind.CONTRADICTION, "false"),
        ("F G in(pad_C)", Kind.FORBIDDEN_GOAL, "pad_C"),
        ("F in(building_3)", Kind.FORBIDDEN_GOAL, "building_3"),
        ("F[0,20] in(pad_A)", Kind.DEADLINE, "reaching pad_A"),
        ("F[0,60] in(pad_D)", Kind.DEADLINE, "at least 60.9"),
        ("F[0,60] in(pad_B) & G(speed <= 5)", Kind.DEADLINE, "at least 79.9"),
        ("F[0,5](altitude > 100)", Kind.DEADLINE, "at least 7.9"),
        ("F[0,40] in(pad_A) & F[0,40] in(pad_B)", Kind.DEADLINE, "no order"),
        ("F[0,20] in(charger_1) & (!over(charger_1) U in(pad_B))", Kind.DEADLINE, "reaching charger_1"),
        ("F(G[0,30] in(charger_1) & F[30,inf] true) & G(time <= 34)", Kind.DEADLINE, "at least 34.6"),
    ],
)
def test_impossible_missions_get_their_kind_of_certificate(riverside, formula, kind, words):
    certificate = certify(parse(formula), riverside, START)
    assert certificate.kind is kind
    assert words in certificate.reason


@pytest.mark.parametrize(
    ("formula", "flight"),
    [
        # The floor does not bind a touchdown, nor a take-off.
        (
            "F(in(pad_B) & altitude < 1) & " + FLOOR.format(50),
            [[0, 40, 40, 60], [30, 40, 450, 60], [42, 40, 450, 0]],
        ),
        ("F(altitude > 70) & G(altitude <= 75) & " + FLOOR.format(80), [[0, 40, 40, 60], [3, 40, 40, 72]]),
        # Nor does the roof beneath count for clearance.
        (
            "F(in(roof_pad_9) & altitude < 41) & G(clearance >= 25)",
            [[0, 40, 40, 60], [12, 40, 40, 119], [50, 410, 250, 119], [70, 410, 250, 40]],
        ),
        # A guard may end where its goal begins.
        ("!over(charger_1) U in(charger_1)", [[0, 40, 40, 60], [10, 120, 40, 60]]),
        # Two dwells can run at once, and one that nothing follows can be cut short.
        (
            "F(G[0,9] in(west_corridor) & F[9,inf] true) & F(G[0,9] x < 50 & F[9,inf] true) & G(time <= 9.5)",
            [[0, 40, 40, 60], [9.2, 40, 40, 60]],
        ),
        ("F G[0,99] in(charger_1) & G(time <= 10)", [[0, 40, 40, 60], [10, 120, 40, 60]]),
        # The start may be a centimetre off.
        ("F[0,4.7] in(charger_1) & G(speed <= 14.893)", [[0, 40.009, 40, 60], [4.7, 110.005, 40, 60]]),
        # The last point may follow a sample at once.
        ("!last & G(time <= 0.05)", [[0, 40, 40, 60], [0.04, 40, 40, 60]]),
        ("F(in(charger_1) & !last) & G(time <= 4.72)", [[0, 40, 40, 60], [4.7, 110.3, 40, 60], [4.71, 110.3, 40, 60]]),
        ("F(time >= 3 & !last) & G(time <= 3.05)", [[0, 40, 40, 60], [3.04, 40, 40, 60]]),
        ("F in(pad_C) | F in(charger_1)", [[0, 40, 40, 60], [10, 120, 40, 60]]),
    ],
)
def test_no_certificate_where_an_exemption_lets_a_flight_pass(riverside, formula, flight):
    assert verify(flight, riverside, formula, start=START).passed
    assert certify(parse(formula), riverside, START) is None


def test_a_ring_encloses_only_if_it_cannot_be_overflown(riverside):
    world = world_of(riverside, YARD, *ring("building", z=(0, 70)))
    assert certify(parse("F in(yard)"), world, START) is None
    assert certify(parse("F in(yard) & G(altitude <= 71)"), world, START).kind is Kind.ENCLOSURE


def test_a_ring_that_opens_later_is_waited_out(riverside):
    world = world_of(riverside, YARD, *ring("no_fly_zone", active=(0, 100)))
    assert least_time_s(parse("F in(yard)"), world, START) == pytest.approx(100 + 40 / 15, abs=0.02)


def test_stacked_zones_forbid_a_goal_together(riverside):
    low, high = (box(name, "no_fly_zone", 230, 230, 270, 270, z) for name, z in (("low", (0, 50)), ("high", (50, 120))))
    assert certify(parse("F in(yard)"), world_of(riverside, YARD, low), START) is None
    assert certify(parse("F in(yard)"), world_of(riverside, YARD, low, high), START).kind is Kind.FORBIDDEN_GOAL


def test_the_bound_goes_around_a_wall(riverside):
    world = world_of(riverside, box("goal", "zone", 200, 30, 220, 50), box("wall", "no_fly_zone", 100, -9, 110, 300))
    around_m = math.dist((40, 40), (100, 300)) + 10 + math.dist((110, 300), (200, 50))
    assert least_time_s(parse("F in(goal)"), world, START) == pytest.approx(around_m / 15, abs=0.02)
    assert certify(parse("F[0,30] in(goal)"), world, START).limit_s == 30
    assert certify(parse("F[0,30] in(goal)"), world, START, detours=False) is None


def test_endurance_is_a_deadline_on_the_best_order(riverside):
    tour = parse("F in(pad_A) & F in(pad_B) & F in(charger_1)")
    needed_s = least_time_s(tour, riverside, START)
    assert 55 < needed_s < 58.5
    assert certify(tour, riverside, START.model_copy(update={"endurance_s": 55})).needed_s == needed_s
    assert certify(tour, riverside, START.model_copy(update={"endurance_s": 59})) is None


def test_a_formula_outside_the_fragment_proves_nothing(riverside):
    assert certify(parse("(F in(pad_C)) U in(pad_C)"), riverside, START) is None


def test_an_unknown_place_is_refused(riverside):
    with pytest.raises(InputError, match="pad_Z"):
        certify(parse("F in(pad_Z)"), riverside, START)


def test_a_place_that_closes_too_soon_is_named_as_the_cause(riverside):
    world = world_of(riverside, YARD, box("fire", "no_fly_zone", 230, 230, 270, 270, active=(10, None)))
    assert "a no-fly zone closes yard" in certify(parse("F in(yard) & G(time <= 100)"), world, START).reason
