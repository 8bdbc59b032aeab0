import re
from itertools import pairwise

import pytest

from uav_nl2stl.certificates import certify_mission
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.planning import FlightStatus, explain_conflict, fly
from uav_nl2stl.verifier import verify
from uav_schemas.diagnostic import Rule
from uav_schemas.task_ir import TaskIR
from uav_schemas.vehicle import Vehicle
from uav_schemas.world import InitialState

START = InitialState(x=40, y=40, z=60)


def goal(place, action="reach", **more):
    return {"name": place, "action": action, "targets": [place], **more}


def explain(world, start=START, **fields):
    return explain_conflict(TaskIR.model_validate(fields), world, start, timeout_s=60)


def named(conflict):
    return {f"{part.field}.{part.number}" for part in conflict.parts}


def test_a_possible_mission_has_no_conflict(riverside):
    assert explain(riverside, goals=[goal("pad_A")]) is None


def test_a_deadline_is_told_in_the_users_words_with_the_time_it_needs(riverside):
    instruction = "Keep off the school. Reach pad A within 20 seconds, below 100 m."
    conflict = explain(
        riverside,
        goals=[goal("pad_A", span=[21, 32])],
        avoid=[{"target": "school_zone_2", "span": [0, 19]}],
        metric_bounds=[{"signal": "altitude", "max": 100, "span": [52, 63]}],
        time_windows=[{"goal": "pad_A", "latest_s": 20, "span": [33, 50]}],
    )
    assert conflict.minimal
    assert conflict.describe(instruction) == (
        'Impossible together: "Reach pad A"; "within 20 seconds"; the map\'s speed limit '
        "(reaching pad A takes at least 37.7 s, and the limit is 20 s). "
        'For "within 20 seconds" the mission needs 38 s, not 20.'
    )
    mended = conflict.relaxation
    assert verify(
        mended.trajectory, riverside, compile_mission(mended.task_ir, riverside, START).stl, start=START
    ).passed


def test_a_contradiction_leaves_out_the_bystanders_and_has_no_number_to_ease(riverside):
    conflict = explain(
        riverside,
        goals=[goal("pad_B"), goal("depot_2", "hold"), goal("pad_A", "land")],
        sequence=[{"before": "pad_B", "after": "depot_2"}],
        avoid=[{"target": "school_zone_1"}, {"target": "depot_2"}],
    )
    assert (named(conflict), conflict.rules, conflict.relaxation) == ({"goals.1", "avoid.1"}, (), None)


def test_the_zone_that_covers_a_goal_is_named(riverside):
    conflict = explain(riverside, goals=[goal("pad_B"), goal("pad_C", "land")])
    assert (named(conflict), conflict.zones) == ({"goals.1"}, ("no_fly_zone_1",))
    assert conflict.rules == (Rule.NO_FLY_ZONE,)


def test_endurance_is_named_and_eased(riverside):
    conflict = explain(riverside, START.model_copy(update={"endurance_s": 50.0}), goals=[goal("pad_D", "land")])
    assert (conflict.rules, conflict.zones) == ((Rule.ENDURANCE, Rule.NO_FLY_ZONE), ("closure_1",))
    assert conflict.certificate.needed_s == pytest.approx(60, abs=0.01)  # the closure's end, at any speed
    assert (conflict.relaxation.path, str(conflict.relaxation)) == ("endurance_s", "needs 62 s, not 50")


def test_of_two_numbers_the_one_that_moves_least_is_eased(riverside):
    fields = {
        "goals": [goal("charger_1"), goal("pad_B")],
        "sequence": [{"before": "charger_1", "after": "pad_B"}],
        "time_windows": [{"goal": "charger_1", "earliest_s": 100}, {"goal": "pad_B", "latest_s": 60}],
    }
    conflict = explain(riverside, **fields)
    assert len(conflict.parts) == 5
    assert (conflict.relaxation.path, conflict.relaxation.needed) == ("time_windows.1.latest_s", 126)
    fields["time_windows"][1]["latest_s"] = 125
    stl = compile_mission(TaskIR.model_validate(fields), riverside, START).stl
    assert fly(stl, riverside, START).status in (FlightStatus.IMPOSSIBLE, FlightStatus.IMPOSSIBLE_ON_LATTICE)


@pytest.mark.parametrize(
    ("fields", "told"),
    [
        ({"metric_bounds": [{"signal": "altitude", "max": 50}]}, "needs 60 m, not 50"),
        ({"avoid": [{"target": "charger_1", "margin_m": 90}]}, "allows 70 m, not 90"),
    ],
)
def test_a_start_out_of_bounds_needs_no_goal_to_conflict(riverside, fields, told):
    conflict = explain(riverside, goals=[goal("pad_B")], **fields)
    assert (len(conflict.parts), str(conflict.relaxation)) == (1, told)


def test_out_of_time_the_whole_mission_is_given_as_not_minimal(riverside):
    task_ir = TaskIR.model_validate({"goals": [goal("pad_B"), goal("pad_C")]})
    conflict = explain_conflict(task_ir, riverside, START, timeout_s=0)
    assert (len(conflict.parts), conflict.minimal) == (2, False)


def in_order(*names):
    return [{"before": one, "after": other} for one, other in pairwise(names)]


THERE_AND_BACK = {"goals": [goal("pad_B"), goal("home")], "sequence": in_order("pad_B", "home")}
TWO_STOPS = {"goals": [goal("charger_1"), goal("pad_B")], "sequence": in_order("charger_1", "pad_B")}


@pytest.mark.parametrize(
    ("fields", "clauses", "told"),
    [
        (
            THERE_AND_BACK | {"metric_bounds": [{"signal": "altitude", "at": 150}, {"signal": "speed", "max": 9}]},
            {"metric_bounds.0"},
            'For "cruise at 150 m, give or take 2" the mission allows 120 m, not 150.',
        ),
        (
            THERE_AND_BACK | {"metric_bounds": [{"signal": "within", "target": "home", "distance_m": 300}]},
            {"goals.0", "metric_bounds.0"},
            'For "stay within 300 m of home" the mission needs 40',
        ),
        (
            TWO_STOPS | {"time_windows": [{"goal": "pad_B", "after": "charger_1", "latest_s": 10}]},
            {"goals.0", "goals.1", "time_windows.0"},
            "the mission needs 2",
        ),
        (
            {"goals": [goal("pad_B"), goal("charger_1", times=2)], "avoid": [{"target": "charger_1", "entries": 1}]},
            {"goals.1", "avoid.0"},
            "reach charging point 1 again; leave charging point 1; enter charging point 1 only once",
        ),
        (
            {"goals": [goal("pad_B"), goal("charger_1"), goal("pad_C", if_entering="charger_1")]},
            {"goals.1", "goals.2"},
            "the no-fly zone no_fly_zone_1 (no flight keeps out of charging point 1, and then all of pad C lies",
        ),
    ],
)
def test_the_wider_language_is_explained_without_its_bystanders(riverside, fields, clauses, told):
    conflict = explain(riverside, **fields)
    assert named(conflict) == clauses
    assert told in conflict.describe()
    assert certify_mission(conflict.form, riverside, START)


def test_a_reserve_is_eased_in_per_cent(riverside):
    start = START.model_copy(update={"endurance_s": 100.0})
    conflict = explain(riverside, start, **THERE_AND_BACK, time_windows=[{"reserve_share": 0.6}])
    assert conflict.relaxation.path == "time_windows.0.reserve_share"
    assert re.fullmatch(r"allows \d\d% in reserve, not 60", str(conflict.relaxation))


def test_of_a_patrol_only_the_closed_place_is_named(riverside):
    conflict = explain(riverside, goals=[{"name": "round", "action": "patrol", "targets": ["pad_A", "pad_C", "pad_B"]}])
    assert [visit.areas[0].place for visit in conflict.form.visits] == ["pad_C"]


def test_a_slow_vehicle_is_named(riverside):
    task_ir = TaskIR(goals=[goal("pad_B")], time_windows=[{"goal": "pad_B", "latest_s": 40}])
    assert explain_conflict(task_ir, riverside, START) is None
    slow = Vehicle(speed_mps=5)
    assert "the vehicle's speed limit" in explain_conflict(task_ir, riverside, START, vehicle=slow).describe()
