"""Compiled formulas against a search for one witness interval per goal, which knows nothing of formulas.

A flight is a walk over a row of places, one step a second, so that it can be judged as a word.
"""

import random
from itertools import combinations, product

from uav_nl2stl.mission import compile_mission
from uav_nl2stl.verifier import verify
from uav_schemas import InitialState, TaskIR

PLACES = "ABCD"


def random_mission(rng):
    names = "pqrs"[: rng.randint(1, 4)]
    goals = [
        {
            "name": name,
            "action": "land" if name == names[-1] and rng.random() < 0.3 else "hold",
            "targets": rng.sample(PLACES[:3], rng.choice([1, 1, 2])),
            "dwell_s": rng.choice([0, 0, 1, 2]),
        }
        for name in names
    ]
    windows = [{"goal": name, "latest_s": rng.randint(2, 12)} for name in names if rng.random() < 0.4]
    windows += [{"goal": name, "earliest_s": rng.randint(0, 2) + 0.5} for name in names if rng.random() < 0.1]
    return TaskIR(
        goals=goals,
        sequence=[{"before": a, "after": b} for a, b in combinations(names, 2) if rng.random() < 0.5],
        time_windows=windows,
        avoid=[{"target": "D", "until": rng.choice([None, *names, *names])} for _ in range(rng.randint(0, 2))],
    )


def random_walk(rng):
    cells = [rng.randrange(3)]
    for _ in range(rng.randint(0, 16)):
        cells.append(min(max(cells[-1] + rng.choice([-1, 0, 1]), 0), 3))
    return cells


def witnesses(goal, word):
    for begin in range(len(word) - int(goal.dwell_s)):
        end = begin + int(goal.dwell_s)
        stay = set(word[begin:] if goal.action == "land" else word[begin : end + 1])
        if len(stay) == 1 and stay <= set(goal.targets):
            yield begin, end


def is_done(task_ir, word):
    goals = {goal.name: goal for goal in task_ir.goals}
    for window in task_ir.time_windows:
        if window.earliest_s and set(word[: int(window.earliest_s) + 1]) & set(goals[window.goal].targets):
            return False
    for choice in product(*(witnesses(goal, word) for goal in task_ir.goals)):
        at = dict(zip(goals, choice, strict=True))
        if (
            all(at[order.before][1] <= at[order.after][0] for order in task_ir.sequence)
            and all(at[window.goal][0] <= window.latest_s for window in task_ir.time_windows if window.latest_s)
            and not any("D" in (word[: at[avoid.until][1]] if avoid.until else word) for avoid in task_ir.avoid)
        ):
            return True
    return False


def test_the_stl_passes_just_the_flights_with_witnesses_and_these_pass_the_ltl(world_of, box):
    world = world_of(*(box(name, "zone", 96.5 + 10 * n, 40, 103.5 + 10 * n, 60) for n, name in enumerate(PLACES)))
    rng, verdicts = random.Random(7), []
    for _ in range(150):
        task_ir = random_mission(rng)
        mission = compile_mission(task_ir, world, InitialState(x=100, y=50, z=50))
        for _ in range(8):
            cells = random_walk(rng)
            word, flight = [PLACES[cell] for cell in cells], [[t, 100 + 10 * n, 50, 50] for t, n in enumerate(cells)]
            verdicts.append(verify(flight, world, mission.stl).passed)
            assert verdicts[-1] == is_done(task_ir, word), (task_ir, word)
            assert not verdicts[-1] or verify(flight, world, ltl=mission.ltl).passed
    assert 0.15 < sum(verdicts) / len(verdicts) < 0.85
