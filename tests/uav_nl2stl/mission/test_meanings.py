"""Each row of the table in docs/missions.md, compiled and verified with flights that pass and flights that fail."""

import math

import pytest

from uav_nl2stl.logic import parse, to_text
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.verifier import verify
from uav_schemas import InitialState, Stage, TaskIR

START = InitialState(x=50, y=50, z=50)
STOPS = {"A": (100, 50, 50), "B": (150, 50, 50), "C": (200, 50, 50), "D": (450, 50, 50), "home": START.position}
AROUND_LAWN = [(110, 65, 50), (140, 65, 50)]


def fly(steps):
    """A name or a point is flown to at 10 m/s (5 m/s up or down); a number is a wait; a fourth value is a speed."""
    points = [(0.0, *START.position)]
    for step in steps:
        t, *here = points[-1]
        if isinstance(step, int | float):
            points.append((t + step, *here))
        else:
            x, y, z, speed = (*STOPS.get(step, step), 10)[:4]
            points.append((t + max(math.dist(here, (x, y, z)) / speed, abs(z - here[2]) / 5), x, y, z))
    return points


def goal(action, *targets, name=None, **more):
    return {"name": name or targets[0].lower(), "action": action, "targets": targets, **more}


def mission(*goals, order="", **fields):
    sequence = [{"before": pair[0], "after": pair[1]} for pair in order.split()]
    return TaskIR.model_validate({"goals": goals, "sequence": sequence, **fields})


A, B, C = (goal("reach", place) for place in "ABC")
NEAREST_PAD = {"id": "near", "select": {"rank": "nearest", "kind": "pad"}}

# name: (mission, flights that pass, flights that fail)
ROWS = {
    "reach": (mission(A), [["A"], ["B"]], [[9], [(93, 50, 50)]]),
    "reach a solid": (mission(goal("reach", "tower")), [[(250, 60, 50)]], [[(250, 59.9, 50)]]),
    "hold for the map's dwell": (
        mission(goal("hold", "A")),
        [["A", 2.5], ["A", 2, "B"]],
        [["A", 2.3], ["B"], ["A", 1, (110, 50, 50), "A", 1, "B"]],
    ),
    "hold, broken between two samples": (
        mission(goal("hold", "A")),
        [[(93.6, 50, 50), 1.57, (93.55, 50, 50), (93.6, 50, 50), 2]],
        [[(93.6, 50, 50), 1.57, (93.45, 50, 50), (93.6, 50, 50), 2]],
    ),
    "hold as long as was said": (mission(goal("hold", "A", dwell_s="0.5 min")), [["A", 30]], [["A", 29]]),
    "land": (mission(goal("land", "B")), [["B"], ["B", (150, 50, 0)]], [["C"], ["B", (156.51, 50, 50)]]),
    "land and wait": (mission(goal("land", "B", dwell_s=5)), [["B", 5]], [["B", 5, "C", "B"]]),
    "either": (mission(goal("land", "B", "C")), [["B"], ["C"]], [["A"]]),
    "hold at either": (mission(goal("hold", "A", "B")), [["B", 3]], [["A", 1, "B", 1]]),
    "then": (mission(B, A, order="ba"), [["B", "A"]], [["B"], ["A"]]),
    "a stay is over before the next visit": (
        mission(goal("hold", "lane", name="l", dwell_s=8), A, order="la"),
        [["B", "A"]],
        [["B"]],
    ),
    "patrol": (mission(goal("patrol", "C", "A", "B")), [["C"]], [["B"]]),
    "ordered patrol": (mission(goal("patrol", "C", "A", ordered=True)), [["C", "A"]], [["C"]]),
    "laps": (mission(goal("patrol", "A", "B", laps=2)), [["B", "A", "B"], ["C", "A"]], [["B", "A"], ["B", 9, "A"]]),
    "a lap is complete before the next": (
        mission(goal("patrol", "A", "B", laps=2)),
        [["A", "home", "A", "C", "A"]],
        [["A", "home", "A", "C", "B"]],
    ),
    "ordered laps": (mission(goal("patrol", "A", "B", laps=2, ordered=True)), [["B", "A", "B"]], [["C", "A"]]),
    "laps of one place": (mission(goal("patrol", "A", laps=2)), [["B", "A"]], [["A", 20]]),
    "avoid, above it too": (mission(B, avoid=[{"target": "lawn"}]), [[*AROUND_LAWN, "B"]], [["B"]]),
    "avoid by a margin": (
        mission(B, avoid=[{"target": "lawn", "margin_m": 5}]),
        [[*AROUND_LAWN, "B"]],
        [[(110, 64.9, 50), (140, 64.9, 50), "B"]],
    ),
    "avoid until": (mission(B, avoid=[{"target": "lawn", "until": "b"}]), [[*AROUND_LAWN, "B", "A"]], [["B"]]),
    "avoid until a stay is done": (
        mission(goal("hold", "B"), avoid=[{"target": "lawn", "until": "b"}]),
        [[*AROUND_LAWN, "B", 3, "A"]],
        [[*AROUND_LAWN, "B", "A", "B", 3]],
    ),
    "avoid until a visit in its order": (
        mission(B, A, order="ba", avoid=[{"target": "lawn", "until": "a"}]),
        [["A", *AROUND_LAWN, "B", *AROUND_LAWN[::-1], "A", "B"]],
        [["A", *AROUND_LAWN, "B", "A"]],
    ),
    "stay within": (
        mission(B, metric_bounds=[{"signal": "within", "target": "lane"}]),
        [["B"]],
        [["C"], ["B", (150, 50, 101)]],
    ),
    "altitude": (
        mission(B, metric_bounds=[{"signal": "altitude", "min": 50, "max": "200 ft"}]),
        [["B"], [(100, 50, 60.96), "B"], ["B", (150, 50, 0)]],
        [[(100, 50, 61), "B"], [(100, 50, 49.9), "B"], ["B", "A", (100, 50, 30)], ["B", (151, 50, 30)]],
    ),
    "speed": (mission(A, metric_bounds=[{"signal": "speed", "max": "36 km/h"}]), [["A"]], [[(100, 50, 50, 10.01)]]),
    "clearance is from solids, not the ground": (
        mission(B, metric_bounds=[{"signal": "clearance", "min": 30}]),
        [[(300, 50, 50)], [(150, 50, 1)]],
        [[(300, 51, 50)]],
    ),
    "within": (mission(A, time_windows=[{"goal": "a", "latest_s": 5}]), [["A", 60]], [[1, "A"]]),
    "a stay begins by its deadline": (
        mission(goal("hold", "A"), time_windows=[{"goal": "a", "latest_s": 5}]),
        [["A", 3]],
        [["B", "A", 3]],
    ),
    "passing early does not meet a later deadline": (
        mission(B, A, order="ba", time_windows=[{"goal": "a", "latest_s": 15}]),
        [["B", "A"]],
        [["B", 1, "A"]],
    ),
    "between": (
        mission(A, time_windows=[{"goal": "a", "earliest_s": 10, "latest_s": 20}]),
        [[6, "A"]],
        [[5, "A", 9], [16, "A"], ["B", "A"]],
    ),
    "be done in": (mission(A, time_windows=[{"latest_s": 8}]), [["A", 3]], [["A", 3.01]]),
    "a fallback that is not needed": (
        mission(goal("land", "C"), fallbacks=[{"goal": "c", "targets": ["B"]}]),
        [["C"]],
        [["B"]],
    ),
    "a fallback that is needed": (
        mission(goal("land", "shut"), fallbacks=[{"goal": "shut", "targets": ["C"]}]),
        [["C"]],
        [["B"]],
    ),
    "a closure is waited out": (
        mission(goal("land", "D"), fallbacks=[{"goal": "d", "targets": ["B"]}]),
        [[30, "D"]],
        [["B"]],
    ),
    "the nearest pad that is not blocked": (
        mission(goal("land", "shut"), entities=[NEAREST_PAD], fallbacks=[{"goal": "shut", "targets": ["near"]}]),
        [["B"]],
        [["C"]],
    ),
}


@pytest.mark.parametrize("row", ROWS)
def test_row(street, row):
    task_ir, passing, failing = ROWS[row]
    compiled = compile_mission(task_ir, street, START)
    assert parse(to_text(compiled.stl)) == compiled.stl
    for steps in passing:
        diagnostic = verify(fly(steps), street, compiled.stl, ltl=compiled.ltl, start=START)
        assert diagnostic.passed, (steps, diagnostic.repair_hint)
    for steps in failing:
        diagnostic = verify(fly(steps), street, compiled.stl, start=START)
        assert diagnostic.stage is Stage.STL_ROBUSTNESS, steps
        assert diagnostic.counterexample_trace and diagnostic.repair_hint


def test_the_ltl_keeps_order_and_avoids_and_drops_the_numbers(street):
    task_ir = mission(
        goal("hold", "A"),
        goal("land", "B"),
        order="ab",
        avoid=[{"target": "lawn", "margin_m": 5}],
        metric_bounds=[{"signal": "speed", "max": 9}],
        time_windows=[{"goal": "a", "latest_s": 30}],
    )
    compiled = compile_mission(task_ir, street, START)
    assert to_text(compiled.ltl) == "F(in(A) & F G in(B)) & G !over(lawn)"
    assert to_text(compiled.stl) == (
        "F[0,30](G[0,3] in(A) & F[3,inf] G in(B)) & G(dist_over(lawn) >= 5) & G(speed <= 9)"
    )
