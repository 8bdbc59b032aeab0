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


def tied_mission(rng):
    """Stays at A, B and C in any partial order, with deadlines, greatest gaps and scoped avoids of D."""
    names = "pqr"[: rng.randint(2, 3)]
    places = rng.sample(PLACES[:3], len(names))
    pairs = list(combinations(names, 2))
    first, second = rng.choice(pairs)
    windows = [{"goal": name, "latest_s": rng.randint(6, 20)} for name in names if rng.random() < 0.3]
    gapped = rng.random() < 0.5
    scope = {"after": first, "until": second} if not gapped or rng.random() < 0.3 else {"until": rng.choice(names)}
    return TaskIR(
        goals=[
            {"name": name, "action": "hold", "targets": [place], "dwell_s": rng.choice([0, 0, 1])}
            for name, place in zip(names, places, strict=True)
        ],
        sequence=[{"before": a, "after": b} for a, b in pairs if rng.random() < 0.5],
        time_windows=windows + [{"goal": second, "after": first, "latest_s": rng.randint(1, 4)}] * gapped,
        avoid=[{"target": "D", "scope": scope}],
    )


def has_tied_witnesses(task_ir, word):
    """None where the answer hangs on a long gap's first entry, which the formula is strict about."""
    goals, (avoid,) = {goal.name: goal for goal in task_ir.goals}, task_ir.avoid
    links = [(order.before, order.after) for order in task_ir.sequence]
    links += [(w.after, w.goal) for w in task_ir.time_windows if w.after] + [(avoid.scope.after, avoid.scope.until)]
    stays = [
        [
            (begin, end)
            for begin in range(len(word))
            for end in range(begin + int(goal.dwell_s), len(word))
            if set(word[begin : end + 1]) == set(goal.targets)
        ]
        for goal in task_ir.goals
    ]
    verdict = False
    for choice in product(*stays):
        at = dict(zip(goals, choice, strict=True))
        ends = {None: 0, **{name: end for name, (_, end) in at.items()}}
        if (
            all(ends[before] <= at[after][0] for before, after in links)
            and all(at[w.goal][0] - ends[w.after] <= w.latest_s for w in task_ir.time_windows)
            and "D" not in word[ends[avoid.scope.after] : at[avoid.scope.until][0]]
        ):
            gaps = [w for w in task_ir.time_windows if w.after]
            if not any(goals[w.goal].targets[0] in word[ends[w.after] : at[w.goal][0]] for w in gaps):
                return True
            verdict = None
    return verdict


def test_gaps_and_scopes_share_the_one_witness_of_each_goal(world_of, box):
    spots = {"A": (100, 55), "B": (110, 55), "C": (120, 55), "D": (110, 66)}
    world = world_of(*(box(name, "zone", x - 2.3, y - 2.3, x + 2.3, y + 2.3) for name, (x, y) in spots.items()))
    steps = {"A": "ABBD", "B": "ABCD", "C": "BBCD", "D": "ABC"}
    rng, verdicts = random.Random(11), []
    for _ in range(150):
        task_ir = tied_mission(rng)
        mission = compile_mission(task_ir, world, InitialState(x=100, y=55, z=50))
        for _ in range(6):
            word = ["A"]
            for _ in range(rng.randint(4, 20)):
                word.append(rng.choice(steps[word[-1]]))
            if (expected := has_tied_witnesses(task_ir, word)) is not None:
                flight = [[t, *spots[place], 50] for t, place in enumerate(word)]
                verdicts.append(verify(flight, world, mission.stl).passed)
                assert verdicts[-1] == expected, (task_ir, "".join(word))
                assert not expected or verify(flight, world, ltl=mission.ltl).passed
    assert 0.15 < sum(verdicts) / len(verdicts) < 0.85
