"""Each row of the wider language: a flight that does it, a flight that breaks just that row, and its readback."""

import cmath
import math
from dataclasses import dataclass, field

import numpy as np
import pytest
from language_town import DOWN, FIELD, HALL, HOME, PAD, UP, A, B, C, at, bound, flown, goals

from uav_nl2stl.certificates import certify_mission
from uav_nl2stl.logic import parse, to_text
from uav_nl2stl.mission import compile_mission, read_back
from uav_nl2stl.planning import fly_mission
from uav_nl2stl.verifier import Observation, verify, verify_log
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas import InitialState, TaskIR
from uav_schemas.vehicle import Vehicle


def ring(centre, radius_m, degrees):
    turned = (complex(*centre) - cmath.rect(radius_m, math.radians(angle)) for angle in range(0, degrees + 1, 15))
    return [(point.real, point.imag) for point in turned]


def lines(*ys):
    return [(x, y) for number, y in enumerate(ys) for x in ((220, 280) if number % 2 == 0 else (280, 220))]


@dataclass
class Row:
    task_ir: dict
    words: str
    good: list
    bad: list = field(default_factory=list)
    z: float = 40.0
    endurance_s: float | None = None

    @property
    def start(self):
        return InitialState(x=HOME[0], y=HOME[1], z=self.z, endurance_s=self.endurance_s)


ROWS = {
    "finish": Row(goals("finish A"), "End the flight at A.", [A], [[A, B]]),
    "land on a pad": Row(goals("touch_down pad"), "Land at pad.", [PAD, DOWN], [[PAD], [PAD, ("z", 1)]]),
    "land in a zone": Row(goals("touch_down field"), "Land at field.", [FIELD, DOWN], [[FIELD], [FIELD, ("z", 0.5)]]),
    "land on a roof": Row(goals("touch_down hall"), "Land at hall.", [HALL, ("z", 20)], [[HALL, ("z", 23)]]),
    "land at a position": Row(
        goals("touch_down spot", **at(x=100, y=100)), "Land at x 100, y 100.", [(103, 100), DOWN], [[(106, 100), DOWN]]
    ),
    "home from a hover": Row(
        goals("reach A", "reach home"), "Then end the flight at home.", [A, (52, 50)], [[A, (54, 50)], [A, HOME, A]]
    ),
    "home from the ground": Row(
        goals("reach home", "reach A", order=False), "Then land at home.", [UP, A, HOME, DOWN], [[UP, A, HOME]], z=0
    ),
    "home not before": Row(
        goals("reach A", "reach home", time_windows=[{"goal": "g1", "earliest_s": 30}]),
        "no sooner than 30 s",
        [A, ("wait", 11), HOME],
        [[A, HOME]],
    ),
    "land and go on": Row(
        goals(("touch_down A", {"dwell_s": 10}), "reach B", **bound("altitude", min=30)),
        "Land at A for 10 s and take off again.",
        [A, DOWN, ("wait", 10.2), UP, B],
        [[A, DOWN, ("wait", 9), UP, B], [A, ("wait", 11), B], [A, DOWN, ("wait", 11), UP, C, DOWN, UP, B]],
    ),
    "rest on a roof": Row(
        goals(("touch_down hall", {"dwell_s": 5}), "reach B"),
        "Land at hall for 5 s",
        [HALL, ("z", 20), ("wait", 6), UP, B],
        [[HALL, ("z", 20), ("wait", 4), UP, B]],
    ),
    "offset": Row(goals("reach spot", **at(anchor="A", north_m=50)), "Reach x 150, y 100.", [(150, 96)], [[(150, 94)]]),
    "offset from home": Row(goals("reach spot", **at(east_m=30)), "Reach x 80, y 50.", [(76, 50)], [[(74, 50)]]),
    "named point": Row(goals("reach cafe"), "Reach Cafe (x 100, y 200).", [(100, 196)], [[(100, 194)]]),
    "cruise height": Row(
        goals("touch_down pad", **bound("altitude", at=40)),
        "Cruise at 40 m, give or take 2.",
        [("z", 41.5), PAD, DOWN],
        [[("z", 43), PAD, DOWN], [UP, A, ("z", 36), UP, PAD, DOWN], [("z", 5), (200, 50, 90), (*PAD, 5), DOWN]],
        z=0,
    ),
    "cruise from a hover": Row(
        goals("reach A", **bound("altitude", at=60)), "Cruise at 60 m", [("z", 60), A], [[A], [(*A, 5)]]
    ),
    "cruise on the way back": Row(
        goals("reach A", **bound("altitude", at=60, scope={"way_back": True})),
        "Cruise at 60 m, give or take 2 after leaving A.",
        [A, ("z", 60), HOME],
        [[A, HOME]],
    ),
    "cruise speed": Row(goals("reach A", **bound("speed", at=5)), "Fly at 5 m/s", [("speed", 5), A], [[A]]),
    "bound over a place": Row(
        goals("reach B", **bound("speed", max=5, over="A")),
        "Fly no faster than 5 m/s over A.",
        [(139, 50), ("speed", 5), (161, 50), ("speed", 10), B],
        [[(141, 50), ("speed", 5), (161, 50), B]],
    ),
    "bound near a place": Row(
        goals("reach B", **bound("altitude", min=60, over="A", within_m=20)),
        "Stay at or above 60 m within 20 m of A.",
        [(150, 15), B],
        [[(150, 25), B]],
    ),
    "bound until": Row(
        goals("hold A", "reach B", **bound("altitude", max=45, scope={"until": "g0"})),
        "Stay at or below 45 m until A is reached.",
        [A, ("z", 60), B],
        [[("z", 60), UP, A, ("wait", 4), B]],
    ),
    "avoid after": Row(
        goals("reach B", "reach C", avoid=[{"target": "A", "scope": {"after": "g0"}}]),
        "Avoid A after leaving B.",
        [B, C],
        [[B, A, C], [B, A, B, C]],
    ),
    "bound after a second visit": Row(
        goals(("reach A", {"times": 2}), "reach C", **bound("altitude", max=30, scope={"after": "g0"})),
        "after leaving A",
        [A, (200, 50), A, ("z", 30), C],
        [[A, (200, 50), A, C]],
    ),
    "bound after an orbit": Row(
        goals("orbit C", "reach B", **bound("altitude", max=30, scope={"after": "g0"})),
        "after leaving C",
        [*ring(C, 20, 375), ("z", 30), B],
        [[*ring(C, 20, 375), B]],
    ),
    "bound after a corridor": Row(
        goals("follow lane", "reach C", **bound("altitude", max=30, scope={"after": "g0"})),
        "after leaving lane",
        [(50, 250), (250, 250), (250, 390), ("z", 30), C],
        [[(50, 250), (250, 250), (250, 390), C]],
    ),
    "bound from A to B": Row(
        goals("hold A", "reach B", "reach pad", **bound("speed", max=5, scope={"after": "g0", "until": "g1"})),
        "Fly no faster than 5 m/s after leaving A until B is reached.",
        [A, ("wait", 4), ("speed", 5), B, ("speed", 10), PAD],
        [[A, ("wait", 4), (170, 50), ("speed", 5), B, PAD]],
    ),
    "way back": Row(
        goals("reach B", "reach C", "reach home", order=False, **bound("altitude", max=30, scope={"way_back": True})),
        "Stay at or below 30 m after leaving B and C.",
        [UP, C, B, ("z", 30), HOME, DOWN],
        [[UP, C, B, A, ("z", 30), HOME, DOWN], [UP, B, C, HOME, DOWN]],
        z=0,
    ),
    "way back to a landing that no order names": Row(
        goals("reach B", "touch_down home", order=False, **bound("altitude", max=30, scope={"way_back": True})),
        "Stay at or below 30 m after leaving B.",
        [UP, B, ("z", 30), HOME, DOWN],
        [[UP, B, HOME, DOWN]],
        z=0,
    ),
    "avoid once in": Row(
        goals("reach B", avoid=[{"target": "C", "scope": {"once_in": "A"}}]),
        "Avoid C once the flight has been at A.",
        [C, A, B],
        [[A, C, B]],
    ),
    "at most T later": Row(
        goals("hold A", "reach B", time_windows=[{"goal": "g1", "after": "g0", "latest_s": 10}]),
        "Begin at B at most 10 s after leaving A.",
        [("wait", 30), A, ("wait", 30), B],
        [[A, ("wait", 4), (200, 50), ("wait", 3), B]],
    ),
    "at least T later": Row(
        goals("reach A", "reach B", time_windows=[{"goal": "g1", "after": "g0", "earliest_s": 20}]),
        "Begin at B at least 20 s after leaving A.",
        [A, (200, 50), ("wait", 13), B],
        [[A, (200, 50), ("wait", 11), B], [A, ("wait", 30), B]],
    ),
    "back within T": Row(
        goals("reach A", "reach C", "reach A", time_windows=[{"goal": "g2", "after": "g0", "latest_s": 25}]),
        "at most 25 s after leaving A",
        [A, C, ("wait", 0.05), A],
        [[A, C, ("wait", 9.05), A]],
    ),
    "if through A": Row(
        goals("reach B", ("reach C", {"if_entering": "A"}), order=False),
        "After each time at A, reach C.",
        [(150, 20), B],
        [[B], [C, A, B], [A, C, A, B]],
    ),
    "fallback": Row(
        goals("follow cut_lane", fallbacks=[{"goal": "g0", "targets": ["lane"]}]),
        "Follow lane from end to end (cut_lane is blocked).",
        [(50, 250), (250, 250), (250, 390)],
        [[(410, 250)]],
    ),
    "twice": Row(goals(("reach A", {"times": 2})), "having left it in between", [A, (200, 50), A], [[A, ("wait", 9)]]),
    "back and forth": Row(goals(("patrol A B", {"laps": 2, "ordered": True})), "Then reach A.", [B, A, B], [[B, A]]),
    "only once": Row(
        goals("reach A", "reach B", "reach home", avoid=[{"target": "A", "entries": 1}]),
        "Enter A only once.",
        [B, (150, 20), HOME],
        [[B, HOME]],
    ),
    "at most twice": Row(
        goals("reach B", avoid=[{"target": "A", "entries": 2}]), "Enter A at most 2 times.", [B, A], [[B, HOME, A]]
    ),
    "follow": Row(
        goals("follow lane"),
        "Follow lane from end to end.",
        [(250, 420), (250, 250), (65, 250)],
        [[(50, 250), (250, 390)], [(80, 250), (250, 250), (250, 390)], [(50, 250), (250, 250), (250, 360)]],
    ),
    "orbit": Row(
        goals("orbit hall"),
        "Orbit hall, within 20 m of it.",
        ring(HALL, 25, 360),
        [ring(HALL, 25, 330), ring(HALL, 35, 360), [*ring(HALL, 25, 195), *ring(HALL, 25, 180)[::-1]]],
    ),
    "orbit at a radius": Row(
        goals(("orbit spot", {"radius_m": 30, "laps": 2}), **at(x=150, y=100)),
        "Orbit x 150, y 100 2 times, 24 to 36 m from it.",
        ring((150, 100), 30, 720),
        [ring((150, 100), 30, 540), ring((150, 100), 22, 720)],
    ),
    "survey": Row(
        goals("survey field"),
        "Survey field, with lines 30 m apart (no spacing was given).",
        lines(135, 165),
        [lines(134, 166), lines(150)],
    ),
    "survey in order": Row(
        goals("reach A", ("survey field", {"spacing_m": 20}), "reach pad"),
        "with lines 20 m apart.",
        [A, *lines(130, 150, 170), PAD],
        [[(50, 130), *lines(130, 150, 170), A, FIELD, PAD], [A, PAD, *lines(130, 150, 170)]],
    ),
    "within d of home": Row(
        goals("reach A", **bound("within", target="home", distance_m=95)),
        "Stay within 95 m of home.",
        [(144, 50)],
        [[A]],
    ),
    "reserve share": Row(
        goals("reach A", time_windows=[{"reserve_share": 0.2}]),
        "Be done in 80 s (20 s of the endurance stay in reserve).",
        [A, ("wait", 70)],
        [[A, ("wait", 71)]],
        endurance_s=100,
    ),
    "reserve time": Row(
        goals("reach A", time_windows=[{"reserve_s": "1 min"}]),
        "Be done in 40 s",
        [A, ("wait", 30)],
        [[A, ("wait", 31)]],
        endurance_s=100,
    ),
    "no buildings": Row(
        goals("reach B", entities=[{"id": "all", "every": {"kind": "building"}}], avoid=[{"target": "all"}]),
        "Avoid every building.",
        [B, (335, 150)],
        [[B, HALL], [B, (200, 490), (200, 470)]],
    ),
    "no parks": Row(
        goals("reach B", entities=[{"id": "all", "every": {"category": "Park"}}], avoid=[{"target": "all"}]),
        "Avoid field.",
        [B],
        [[FIELD, B]],
    ),
    "carry": Row(
        goals("hold B", "hold A"),
        "Then stay at A for 3 s.",
        [B, ("wait", 3), A, ("wait", 3)],
        [[A, ("wait", 3), B, ("wait", 3)]],
    ),
}
each_row = pytest.mark.parametrize("row", ROWS.values(), ids=ROWS)


@each_row
def test_the_verifier_passes_the_row_and_fails_what_breaks_it(row, town):
    mission = compile_mission(TaskIR(**row.task_ir), town.map, row.start)
    assert parse(to_text(mission.stl)) == mission.stl and parse(to_text(mission.ltl)) == mission.ltl

    good = verify(flown(row.start.position, *row.good), town, mission.stl, ltl=mission.ltl, start=row.start)
    assert good.passed, (good.violated_clause, good.repair_hint)
    for moves in row.bad:
        bad = verify(flown(row.start.position, *moves), town, mission.stl, start=row.start)
        assert bad.stage == "STL_ROBUSTNESS", (moves, bad.violated_clause)
        assert bad.repair_hint and bad.counterexample_trace
        assert bad.violations and not any(set("<>=&|") & set(each.text) for each in bad.violations)


@each_row
def test_the_row_is_read_back(row, town):
    assert row.words in " ".join(read_back(compile_mission(TaskIR(**row.task_ir), town, row.start).form, town))


def test_a_task_ir_states_the_version_that_it_needs():
    assert TaskIR(**goals("land A")).schema_version == 1
    for fields in (goals("touch_down A"), ROWS["at most T later"].task_ir):
        assert '"schema_version":2' in TaskIR(**fields).model_dump_json(exclude_defaults=True)


@each_row
def test_no_certificate_refutes_the_row(row, town):
    assert certify_mission(compile_mission(TaskIR(**row.task_ir), town, row.start).form, town, row.start) is None


@each_row
@pytest.mark.parametrize("vehicle", [None, Vehicle()], ids=["quickest", "pilot"])
def test_the_row_is_planned_and_verified(row, town, vehicle):
    task_ir = TaskIR(**row.task_ir)
    outcome = fly_mission(task_ir, town, row.start, vehicle=vehicle)
    assert outcome.status == "FLOWN", outcome.reason
    assert verify(outcome.trajectory, town, compile_mission(task_ir, town, row.start).stl, start=row.start).passed


@each_row
def test_a_noisy_log_of_the_row_is_never_judged_the_wrong_way(row, town):
    stl = compile_mission(TaskIR(**row.task_ir), town.map, row.start).stl

    def findings(moves):
        corners = np.array(flown(row.start.position, *moves))
        log = positions_at(corners, np.linspace(0, corners[-1, 0], round(corners[-1, 0] * 4)))
        log[:, 1:] += np.random.default_rng(0).normal(0, 0.05, (len(log), 3))
        return {
            clause.finding for clause in verify_log(log, town, stl, Observation(2.5, 0.3)).clauses if not clause.rule
        }

    assert "failed" not in findings(row.good)
    assert [moves for moves in row.bad if findings(moves) == {"passed"}] == []
