"""Each thing that a mission can say is planned and verified, among buildings on a hill."""

from itertools import pairwise

import pytest

from uav_nl2stl import compile_mission, fly_mission, verify
from uav_nl2stl.planning import FlightStatus
from uav_schemas import InitialState, TaskIR
from uav_schemas.vehicle import load_vehicle


def goal(name, action, *targets, **more):
    return {"name": name, "action": action, "targets": targets, **more}


def in_turn(*goals, **more):
    order = [{"before": a["name"], "after": b["name"]} for a, b in pairwise(goals)]
    return {"goals": goals, "sequence": order, **more}


def bound(signal, **limits):
    return {"metric_bounds": [{"signal": signal, **limits}]}


def at(**position):
    return {"entities": [{"id": "spot", "position": position}]}


A, B, HOME = goal("a", "reach", "depot_2"), goal("b", "reach", "pad_B"), goal("h", "reach", "home")
MISSIONS = {
    "finish": in_turn(goal("a", "finish", "depot_2")),
    "land on a pad": in_turn(goal("a", "touch_down", "pad_A")),
    "land on a roof pad": in_turn(goal("a", "touch_down", "roof_pad_9")),
    "land in a zone": in_turn(goal("a", "touch_down", "school_zone_2")),
    "land on a roof": in_turn(goal("a", "touch_down", "building_3")),
    "land at a position": in_turn(goal("a", "touch_down", "spot"), **at(x=120, y=400)),
    "home": in_turn(A, HOME),
    "rest and go on": in_turn(goal("a", "touch_down", "school_zone_2", dwell_s=20), B),
    "position": in_turn(goal("a", "reach", "spot"), **at(anchor="building_3", north_m=200)),
    "inspect a building": in_turn(goal("a", "hold", "building_7"), goal("b", "hold", "building_3_east_face")),
    "cruise height": in_turn(A, goal("b", "touch_down", "pad_B"), **bound("altitude", at=40)),
    "cruise height for a leg": in_turn(A, B, HOME, **bound("altitude", at=75, scope={"after": "a", "until": "b"})),
    "cruise speed": in_turn(A, **bound("speed", at=5)),
    "speed over a place": in_turn(
        goal("z", "reach", "hospital_zone_1"), A, **bound("speed", max=3, over="hospital_zone_1")
    ),
    "floor near a place": in_turn(
        goal("z", "reach", "hospital_zone_1"), A, **bound("altitude", min=90, over="hospital_zone_1", within_m=30)
    ),
    "limit until": in_turn(A, B, **bound("altitude", min=80, scope={"until": "a"})),
    "limit after": in_turn(A, B, **bound("speed", max=4, scope={"after": "a"})),
    "limit on the way back": in_turn(A, HOME, **bound("altitude", max=20, scope={"way_back": True})),
    "avoid from A to B": in_turn(
        A, B, avoid=[{"target": "building_7", "margin_m": 45, "scope": {"after": "a", "until": "b"}}]
    ),
    "avoid a goal after it": in_turn(A, HOME, avoid=[{"target": "depot_2", "scope": {"after": "a"}}]),
    "avoid until": {
        "goals": [goal("z", "reach", "hospital_zone_1"), A],
        "avoid": [{"target": "hospital_zone_1", "until": "a"}],
    },
    "avoid once in": in_turn(
        goal("s", "reach", "school_zone_2"),
        B,
        avoid=[{"target": "hospital_zone_1", "scope": {"once_in": "school_zone_2"}}],
    ),
    "at most later": in_turn(
        A, goal("b", "reach", "pad_A"), time_windows=[{"goal": "b", "after": "a", "latest_s": 20}]
    ),
    "at most later, and not before": in_turn(
        A,
        goal("b", "reach", "pad_A"),
        time_windows=[{"goal": "b", "after": "a", "latest_s": 25}, {"goal": "b", "earliest_s": 200}],
    ),
    "at least later": in_turn(A, B, time_windows=[{"goal": "b", "after": "a", "earliest_s": 90, "latest_s": 100}]),
    "response": in_turn(goal("z", "reach", "hospital_zone_1"), goal("e", "finish", "pad_A"))
    | {
        "goals": [
            goal("z", "reach", "hospital_zone_1"),
            goal("e", "finish", "pad_A"),
            goal("r", "reach", "charger_1", if_entering="hospital_zone_1"),
        ]
    },
    "response not needed": {"goals": [A, goal("r", "reach", "pad_C", if_entering="hospital_zone_1")]},
    "fallback": in_turn(goal("a", "touch_down", "pad_C"), fallbacks=[{"goal": "a", "targets": ["pad_B"]}]),
    "three times": in_turn(goal("a", "reach", "depot_2", times=3)),
    "laps": in_turn(goal("a", "patrol", "depot_2", "pad_A", "pad_B", laps=2), HOME),
    "only once": in_turn(
        goal("z", "reach", "hospital_zone_1"), A, HOME, avoid=[{"target": "hospital_zone_1", "entries": 1}]
    ),
    "corridor": in_turn(goal("a", "follow", "west_corridor"), goal("b", "touch_down", "pad_A")),
    "orbit": in_turn(goal("a", "orbit", "building_7")),
    "orbit at a radius": in_turn(goal("a", "orbit", "building_9", radius_m=10, laps=2), HOME),
    "orbit a position": in_turn(goal("a", "orbit", "spot", radius_m=30), **at(x=150, y=230)),
    "survey": in_turn(goal("a", "survey", "hospital_zone_1", spacing_m=20), HOME),
    "within reach of home": in_turn(
        goal("a", "reach", "school_zone_2"), **bound("within", target="home", distance_m=260)
    ),
    "reserve": in_turn(A, HOME, time_windows=[{"reserve_share": 0.2}]),
    "no buildings": in_turn(
        A, HOME, entities=[{"id": "all", "every": {"kind": "building"}}], avoid=[{"target": "all"}]
    ),
    "carry": in_turn(goal("a", "hold", "charger_1"), goal("b", "hold", "depot_2")),
    "a closure": in_turn(goal("a", "touch_down", "pad_D")),
    "a moving place": in_turn(goal("a", "hold", "crane_1"), HOME),
}


@pytest.mark.parametrize("vehicle", [None, load_vehicle()], ids=["quickest", "pilot"])
@pytest.mark.parametrize("said", MISSIONS)
def test_it_is_planned_verified_and_flyable(hillside, said, vehicle):
    task_ir = TaskIR.model_validate(MISSIONS[said])
    start = InitialState(x=100, y=100, z=hillside.surface_m(100, 100), endurance_s=900)
    outcome = fly_mission(task_ir, hillside, start, vehicle=vehicle)
    assert outcome.status is FlightStatus.FLOWN, outcome.reason
    assert verify(outcome.trajectory, hillside, compile_mission(task_ir, hillside, start).stl, start=start).passed
    assert outcome.flyable
