import numpy as np
import pytest

from uav_nl2stl.mission import compile_mission
from uav_nl2stl.verifier import Observation, verify_log
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas import InitialState, TaskIR

ERRAND = [[0, 50, 50, 0], [15, 50, 50, 40], [40, 300, 50, 40], [55, 300, 50, 0]]


@pytest.fixture(scope="module")
def town(world_of, box):
    return world_of(
        box("depot", "station", 140, 30, 180, 70, names=["Depot"]),
        box("yard", "zone", 280, 30, 320, 70),
        box("tower", "building", 200, 80, 230, 110, z=(0, 60), names=["Tower"]),
        box("hall", "building", 280, 180, 320, 220, z=(0, 20)),
    )


def logged(corners, sigma_m=0.5, rate_hz=5, seed=0):
    points = positions_at(np.array(corners, float), np.arange(corners[-1][0] * rate_hz + 1) / rate_hz)
    points[:, 1:] += np.random.default_rng(seed).normal(0, sigma_m, (len(points), 3)) * (1, 1, 0.5)
    return points


def mission(town, *goals, **fields):
    goals = [{"name": f"g{n}", "action": action, "targets": [place]} for n, (action, place) in enumerate(goals)]
    return compile_mission(TaskIR(goals=goals, **fields), town, InitialState(x=50, y=50, z=0)).stl


@pytest.mark.parametrize(("sigma_m", "rate_hz"), [(0.02, 10), (0.5, 5), (1.5, 10), (1.0, 1)])
@pytest.mark.parametrize("seed", range(3))
def test_a_faithful_flight_with_noise_passes_and_lands_off_a_pad(town, sigma_m, rate_hz, seed):
    log = logged(ERRAND, sigma_m, rate_hz, seed)
    diagnostic = verify_log(log, town, mission(town, ("reach", "depot"), ("touch_down", "yard")))
    assert (diagnostic.status, diagnostic.finding) == ("PASSED", "passed"), diagnostic.repair_hint


@pytest.mark.parametrize(
    ("formula", "finding"),
    [
        ("G(altitude <= 45)", "passed"),
        ("G(altitude <= 41)", "too_close_to_call"),
        ("G(altitude <= 39.5)", "too_close_to_call"),
        ("G(altitude <= 37)", "failed"),
        ("G(altitude >= 30 | takeoff | touchdown)", "passed"),
        ("G(speed <= 12)", "passed"),
        ("G(speed <= 10)", "too_close_to_call"),
        ("G(speed <= 9)", "failed"),
        ("G(dist(tower) >= 25)", "passed"),
        ("G(dist(tower) >= 31)", "too_close_to_call"),
        ("G(dist(tower) >= 35)", "failed"),
        ("F[0,26] in(depot)", "passed"),
        ("F[0,24] in(depot)", "too_close_to_call"),
        ("F[0,22] in(depot)", "failed"),
        ("G(in(depot) -> dist(depot) <= 0.01 U G !in(depot))", "passed"),
        ("G(altitude >= 38 & altitude <= 42 | first_climb | last_descent)", "passed"),
    ],
)
def test_each_clause_is_passed_failed_or_too_close(town, formula, finding):
    diagnostic = verify_log(logged(ERRAND, 0.1), town, formula)
    assert (diagnostic.finding, diagnostic.passed) == (finding, finding == "passed")
    assert bool(diagnostic.violations) == (finding == "failed")


def test_flying_through_a_building_is_a_failure_and_no_close_call(town):
    diagnostic = verify_log(logged([[0, 100, 95, 40], [20, 300, 95, 40]], 0.02), town)
    assert diagnostic.finding == "failed"
    assert diagnostic.violations[0].text.startswith("came within 2 m of Tower at 9.8 s")


@pytest.mark.parametrize(("last_m", "passes"), [(19, True), (21, True), (10, False)])
def test_a_landing_on_a_roof_may_read_a_little_below_it(town, last_m, passes):
    flight = [[0, 300, 50, 40], [15, 300, 200, 40], [30, 300, 200, last_m]]
    assert verify_log(logged(flight, 0.1), town, "F G(landed & over(hall))").passed == passes


@pytest.mark.parametrize(("lowest_m", "finding"), [(0, "passed"), (1.2, "too_close_to_call"), (5, "failed")])
def test_a_low_hover_is_no_sure_landing(town, lowest_m, finding):
    flight = [[0, 300, 50, 20], [10, 300, 50, lowest_m], [20, 300, 50, lowest_m], [30, 300, 50, 20]]
    assert verify_log(logged(flight, 0.05), town, "F G[0,5](landed & in(yard))").finding == finding


def test_a_gap_hides_what_happened_in_it_and_nothing_else(town):
    log = logged(ERRAND, 0.1)
    log, unseen = log[(log[:, 0] <= 20) | (log[:, 0] >= 32)], Observation(gaps_s=((20, 32),))
    diagnostic = verify_log(log, town, "F in(yard) & F in(depot) & G !in(depot) & G(time <= 60)", unseen)
    assert [clause.finding for clause in diagnostic.clauses[:4]] == ["passed", *["not_observed"] * 2, "passed"]
    assert (diagnostic.status, diagnostic.finding) == ("FAILED", "not_observed")
    assert verify_log(log, town, "G(altitude <= 30)", unseen).finding == "failed"
