"""Impossible missions of the wider language get a certificate, and their possible neighbours get none."""

from itertools import pairwise

import pytest

from uav_nl2stl import load_dataset, load_maps
from uav_nl2stl.certificates import certify, certify_mission
from uav_nl2stl.logic import parse
from uav_nl2stl.mission import lower
from uav_nl2stl.world import World
from uav_schemas import InitialState, TaskIR, WorldMap

START = InitialState(x=40, y=40, z=0, endurance_s=600)


@pytest.fixture(scope="module", params=["flat", "hillside"])
def town(request, riverside, box):
    """On the hillside the ground rises by 1 m in 10 m to the east. Heights are given above the ground at the middle."""
    slope = 0.1 * (request.param == "hillside")

    def place(name, kind, west, south, east, north, z=(0, 300)):
        return box(name, kind, west, south, east, north, [h and h + slope * (west + east) / 2 for h in z])

    entities = [
        place("a", "zone", 190, 30, 210, 50),
        place("b", "zone", 390, 30, 410, 50),
        place("ledge", "zone", 290, 90, 310, 110, (60, 80)),
        place("field", "zone", 300, 300, 450, 450),
        place("tower", "building", 100, 200, 120, 220, (0, 50)),
        place("mast", "building", 100, 400, 120, 420, (0, 50)),
        place("lawn", "zone", 150, 380, 250, 480),
        place("lane", "corridor", 0, 450, 280, 470),
        place("street", "corridor", 0, 130, 480, 150),
        place("closed", "no_fly_zone", 122, 395, 220, 499),
        place("yard", "zone", 440, 190, 460, 210),
        place("low_zone", "no_fly_zone", 430, 180, 470, 220, (0, 30)),
    ]
    terrain = {"cell_m": 10, "heights_m": [[slope * 10 * i for i in range(51)]] * 51, "datum_amsl_m": 0}
    changes = {"entities": entities, "terrain": terrain if slope else None}
    world = World(WorldMap.model_validate(riverside.map.model_dump() | changes))
    return world, START.model_copy(update={"z": 40 * slope})


def mission(*goals, bounds=(), windows=(), **more):
    """Goals are made in order, and named by their first place unless they say otherwise."""
    goals = [go(goal) if isinstance(goal, str) else goal for goal in goals]
    names = [goal["name"] for goal in goals if "if_entering" not in goal]
    order = [{"before": one, "after": other} for one, other in pairwise(names)]
    return {"goals": goals, "sequence": order, "metric_bounds": bounds, "time_windows": windows, **more}


def go(place, action="reach", **more):
    return {"name": place, "action": action, "targets": [place], **more}


def height(**more):
    return {"signal": "altitude", **more}


def within(distance_m, **more):
    return {"signal": "within", "target": "home", "distance_m": distance_m, **more}


def gap(**more):
    return {"after": "a", "goal": "b", **more}


BACK = {"way_back": True}
# A mission with one value left open, a value that makes it impossible, one that does not, and words of the reason.
CASES = [
    (lambda v: mission("a", bounds=[height(at=v)]), 150, 110, "no room for a cruise at 150 m"),
    (lambda v: mission("a", "home", bounds=[height(at=60), height(max=v)]), 40, 60, "cruise at 60 m"),
    (lambda v: mission("a", bounds=[height(at=60), height(min=v)]), 70, 60, "cruise at 60 m"),
    (lambda v: mission("a", bounds=[height(at=60), height(at=v)]), 70, 62, "at 60 m and at 70 m"),
    (lambda v: mission("ledge", "lawn", bounds=[height(at=v)]), 30, 65, "ledge cannot be reached from a cruise"),
    (lambda v: mission("b", bounds=[within(v)]), 300, 360, "rule out all of b"),
    (lambda v: mission(go("field", "survey"), bounds=[within(v)]), 500, 590, "rule out a survey of all of field"),
    (lambda v: mission("ledge", bounds=[height(max=v)]), 50, 65, "rule out all of ledge"),
    (lambda v: mission("a", "b", windows=[gap(latest_s=v)]), 10, 13, "from a to b takes at least 11.9"),
    (lambda v: mission("a", go("ledge", "hold", dwell_s=30), "b", windows=[gap(latest_s=v)]), 40, 50, "from a to b"),
    (lambda v: mission("a", "b", windows=[gap(earliest_s=v, latest_s=30)]), 40, 20, "at least 40 s and at most 30 s"),
    (lambda v: mission("a", "ledge", "b", windows=[gap(earliest_s=v)]), 595, 500, "the flight takes"),
    (lambda v: mission("tower", "b", windows=[{"goal": "tower", "earliest_s": v}]), 595, 500, "the flight takes"),
    (lambda v: mission("b", "home", windows=[{"reserve_s": v}]), 560, 500, "and the limit is 40 s"),
    (lambda v: mission("b", "home", windows=[{"reserve_share": v}]), 0.95, 0.5, "and the limit is 30 s"),
    (lambda v: mission(go(v, "survey")), "lawn", "field", "forbidden space rules out a survey of all of lawn"),
    (lambda v: mission(go("field", "survey", spacing_m=v)), 2, 5, "the flight takes"),
    (lambda v: mission(go(v, "orbit", radius_m=20)), "mast", "tower", "forbidden space rules out a full turn round"),
    (lambda v: mission(go("tower", "orbit", radius_m=80, laps=v)), 24, 10, "the flight takes"),
    (lambda v: mission(go(v, "follow")), "lane", "street", "forbidden space rules out a flight along all of lane"),
    (lambda v: mission(go("street", "follow"), windows=[{"latest_s": v}]), 30, 50, "the flight takes"),
    (lambda v: mission(go("yard", v)), "touch_down", "reach", "all of yard lies in forbidden space"),
    (lambda v: mission(go("tower", "touch_down"), bounds=[height(max=v)]), 40, 60, "all of tower"),
    (lambda v: mission(go("a", "touch_down", dwell_s=v), "b"), 590, 500, "the flight takes"),
    (lambda v: mission(go("a", times=2), avoid=[{"target": "a", "entries": v}]), 1, 2, "2 entries into a"),
    (
        lambda v: mission("a", "b", go("a", name="again"), avoid=[{"target": v, "entries": 1}]),
        *("a", "b", "2 entries into a, allowed only once"),
    ),
    (lambda v: mission("a", "home", avoid=[{"target": "home", "entries": v}]), 1, 2, "2 entries into home"),
    (lambda v: mission("a", bounds=[height(min=50), height(max=v, over="a"), height(min=60, over="a")]), 55, 70, "a"),
    (lambda v: mission("a", "ledge", bounds=[height(max=v, scope={"after": "a"})]), 40, 70, "ledge cannot be reached"),
    (lambda v: mission("ledge", bounds=[height(max=v, scope={"until": "ledge"})]), 40, 70, "ledge cannot be reached"),
    (lambda v: mission("a", "b", avoid=[{"target": "b", "margin_m": 5, "scope": {"after": v}}]), "a", "b", "b cannot"),
    (
        lambda v: mission("a", "b", bounds=[height(max=v, scope={"after": "a"}), height(min=50, scope={"until": "b"})]),
        *(40, 60, "b cannot be reached"),
    ),
    (lambda v: mission("b", "home", bounds=[within(v, scope=BACK)]), 200, 400, "home cannot be reached"),
    (lambda v: mission("b", "home", bounds=[{"signal": "speed", "max": v, "scope": BACK}]), 0.5, 1, "the flight takes"),
    (
        lambda v: mission("a", "b", avoid=[{"target": "b", "margin_m": 5, "scope": {"once_in": v}}]),
        *("a", "field", "no flight keeps out of a, and then b cannot"),
    ),
    (
        lambda v: mission("a", go("yard", "touch_down", if_entering=v)),
        *("a", "b", "no flight keeps out of a, and then all of yard"),
    ),
    (
        lambda v: mission(go("a", v), go("b", if_entering="a")),
        *("finish", "reach", "b has to come after the flight ends at a"),
    ),
    (
        lambda v: mission(
            go(v, "hold"), entities=[{"id": "all", "every": {"kind": "zone"}}], avoid=[{"target": "all"}]
        ),
        *("a", "tower", "rule out all of a"),
    ),
    (
        lambda v: mission("spot", entities=[{"id": "spot", "position": {"x": v, "y": 450}}]),
        *(170, 260, "all of x 170, y 450 lies in forbidden space"),
    ),
]


@pytest.mark.parametrize(("said", "impossible", "possible", "words"), CASES, ids=[case[3] for case in CASES])
def test_an_impossible_mission_is_proven_so_and_its_neighbour_is_not(town, said, impossible, possible, words):
    one, other = (certify_mission(lower(TaskIR(**said(value)), *town), *town) for value in (impossible, possible))
    assert one is not None and words in one.reason
    assert other is None


def test_a_gap_is_no_deadline(town):
    """The flight needs over 20 s to get to b, but only 12 s from a."""
    said = mission("a", "b", windows=[gap(latest_s=20)])
    assert certify_mission(lower(TaskIR(**said), *town), *town) is None
    assert certify_mission(lower(TaskIR(**mission("a", "b", windows=[{"goal": "b", "latest_s": 20}])), *town), *town)


def test_a_formula_that_lands_may_go_below_its_floor(town):
    floor = "G(altitude >= 50 | takeoff | touchdown{})"
    assert certify(parse("F(in(a) & altitude < 1) & " + floor.format("")), *town)
    assert certify(parse("F(in(a) & altitude < 1) & " + floor.format(" | landing")), *town) is None


def test_the_form_proves_what_the_formula_proves_on_the_data():
    maps = load_maps("dev")
    for task in [task for task in load_dataset("dev") if task.satisfiability_label == "UNSAT"]:
        world, start = World.of(maps[task.map_id]), task.initial_state
        form = lower(TaskIR.model_validate_json(task.gold_task_ir), world, start)
        assert certify_mission(form, world, start).kind == task.failure_type
