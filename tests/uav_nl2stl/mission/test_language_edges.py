"""The edges of the language: what binds nothing, what has no meaning, and how far a landing is exempt."""

import pytest
from language_town import DOWN, HALL, HOME, UP, A, B, at, bound, flown, goals

from uav_nl2stl.mission import MissionError, compile_mission, read_back
from uav_nl2stl.verifier import verify
from uav_schemas import InitialState, TaskIR

START = InitialState(x=HOME[0], y=HOME[1], z=40.0)


def test_what_binds_nothing_is_read_back_as_noted(town):
    mission = compile_mission(TaskIR(**goals("reach A"), noted=[{"text": "take photos"}]), town, START)
    assert read_back(mission.form, town) == ["Reach A.", 'Noted, not enforced: "take photos".']


def test_a_position_in_degrees_counts_from_the_origin(town):
    pytest.importorskip("pyproj")
    origin = town.map.origin
    task_ir = TaskIR(**goals("reach spot", **at(lat=origin.lat + 0.001, lon=origin.lon)))
    (visit,) = compile_mission(task_ir, town, START).form.visits
    assert visit.areas[0].place == pytest.approx((0, 111.18), abs=0.01)


def test_only_a_mission_that_lands_may_meet_the_ground_off_a_pad(town):
    flight = flown((*HOME, 40), A, DOWN)
    assert verify(flight, town, "F G in(A)").stage == "STANDING_RULES"
    assert verify(flight, town, "F G in(A)", land_anywhere=True).passed


@pytest.mark.parametrize(
    "moves", [[(*A, 0.5), DOWN], [A, DOWN, ("wait", 1), (*B, 40)], [A, ("z", -1)], [HALL, ("z", 19)]], ids=str
)
def test_a_glide_a_slanted_take_off_or_a_crash_is_no_landing(town, moves):
    assert verify(flown((*HOME, 40), *moves), town, land_anywhere=True).stage == "STANDING_RULES"


@pytest.mark.parametrize(
    ("task_ir", "moves"),
    [
        (goals(("reach A", {"times": 2}), avoid=[{"target": "A", "entries": 1}]), [A, (160.005, 50), ("wait", 1), A]),
        (goals("touch_down home", "touch_down home", **bound("altitude", at=90)), [DOWN, ("wait", 4), UP, DOWN]),
        (
            goals("reach spot", **at(x=56, y=50), **bound("altitude", at=45)),
            [*((50 + n / 200, 50) for n in range(1, 400)), ("z", 45)],
        ),
    ],
    ids=["a twitch over the edge", "nothing but landings", "creeping for a pause"],
)
def test_exemptions_do_not_add_up_to_a_pass(town, task_ir, moves):
    stl = compile_mission(TaskIR(**task_ir), town, START).stl
    assert verify(flown((*HOME, 40), *moves), town, stl).stage == "STL_ROBUSTNESS"


def test_a_roof_is_spared_only_while_the_flight_lands_on_it(town):
    flight = flown((*HOME, 40), HALL, ("z", 20), ("wait", 2), UP, (300, 150), ("z", 21), HALL)
    assert "hall" in verify(flight, town, land_anywhere=True).repair_hint


@pytest.mark.parametrize(
    ("task_ir", "words"),
    [
        (goals("reach A", time_windows=[{"reserve_share": 0.2}]), "needs the endurance"),
        (goals("follow hall"), "cannot be followed"),
        (goals("survey cafe"), "cannot be surveyed"),
        (goals(("reach A", {"radius_m": 5})), "only an orbit"),
        (goals("reach A", ("reach B", {"if_entering": "C"})), "conditional"),
        (goals("reach A", **bound("speed", max=5, within_m=5)), "within_m needs over"),
        (goals("reach A", **bound("speed", max=5, scope={})), "a scope has"),
        (goals("reach A", **bound("speed", max=5, scope={"after": "g7"})), "no goal has the name"),
        (goals("reach A", "reach B", time_windows=[{"goal": "g0", "after": "g1", "latest_s": 5}]), "circle"),
        (goals("reach A", entities=[{"id": "all", "every": {"category": "zoo"}}]), "the map has no zoo"),
    ],
)
def test_what_has_no_meaning_is_refused(town, task_ir, words):
    with pytest.raises(MissionError, match=words):
        compile_mission(TaskIR(**task_ir), town, START)
