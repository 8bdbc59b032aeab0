"""Over the whole language: the same normal form scores 1, and a match has the same verdicts as the gold."""

from random import Random

import pytest
from planted_missions import PlantedMission

from uav_eval.answer import GoldTask
from uav_eval.reading import read
from uav_eval.specification_scores import score_specification
from uav_nl2stl import compile_mission, load_dataset, to_text, verify
from uav_nl2stl.logic.monitor import robustness
from uav_schemas import Specification, TaskIR

_GOAL_NAMES = ("name", "before", "after", "goal", "until")
_LISTS = ("goals", "avoid", "sequence", "metric_bounds", "time_windows")


@pytest.fixture(scope="module")
def any_task():
    return next(task for task in load_dataset("dev") if task.satisfiability_label == "SAT")


def scorer(planted, task):
    gold = compile_mission(planted.task_ir, planted.world, planted.start)
    fields = {"gold_task_ir": planted.task_ir.model_dump_json(), "initial_state": planted.start}
    fields |= {"gold_stl": to_text(gold.stl), "gold_ltl": to_text(gold.ltl)}
    case = GoldTask(task.model_copy(update=fields), planted.world, robustness)

    def score(task_ir):
        reading = read(Specification(task_ir=task_ir), planted.world, planted.start)
        return score_specification(case, reading, frozenset({"task_ir"}), with_spot=True)

    return score


def reworded(value, random, field=""):
    """Other names for the goals, other spans, another order in each list, and each limit said twice."""
    if isinstance(value, dict):
        said = {key: reworded(part, random, key) for key, part in value.items()}
        return said | ({"span": [0, random.randrange(50)]} if "span" in said else {})
    if field in _LISTS:
        parts = [reworded(part, random) for part in value * (1 if field == "goals" else 2)]
        return random.sample(parts, len(parts))
    return f"the {value[::-1]}" if field in _GOAL_NAMES and value else value


def changed(said):
    """Each TaskIR that lacks one clause or one of a clause's fields, or has another number there."""
    for name in _LISTS:
        for at, clause in enumerate(said[name]):
            others = [{key: value for key, value in clause.items() if key != gone} for gone in clause if clause[gone]]
            others += [clause | {key: value / 2} for key, value in clause.items() if isinstance(value, float) and value]
            for replacement in ([], *([other] for other in others)):
                yield said | {name: [*said[name][:at], *replacement, *said[name][at + 1 :]]}


def flights_near(trajectory, random):
    """The flight, cut short, slowed down, raised, and with corners left out."""
    yield from (trajectory, trajectory * [1.5, 1, 1, 1], trajectory * [1, 1, 1, 1.15])
    for _ in range(2):
        yield trajectory[: random.randrange(2, len(trajectory) + 1)]
        yield trajectory[[0, *sorted(random.sample(range(1, len(trajectory)), 2 * len(trajectory) // 3))]]


@pytest.mark.parametrize("seed", range(40))
def test_the_same_normal_form_has_match_1_and_f1_1(any_task, seed):
    planted = PlantedMission(seed, clauses=6)
    scores = scorer(planted, any_task)(reworded(planted.task_ir.model_dump(mode="json"), Random(seed)))
    assert (scores.semantic_match, scores.semantic_f1, scores.grounding_accuracy) == (True, 1, 1)


def test_a_match_has_the_same_verdicts(any_task):
    matches, differing_formulas, mismatches = 0, 0, 0
    for seed in range(25):
        planted, random = PlantedMission(seed), Random(seed)
        world, start, score = planted.world, planted.start, scorer(planted, any_task)
        gold = compile_mission(planted.task_ir, world, start).stl
        flights, said = list(flights_near(planted.trajectory, random)), planted.task_ir.model_dump(mode="json")

        def verdicts(stl, flights=flights, world=world):
            return [all(each.passed for each in verify(one, world, stl).clauses if not each.rule) for one in flights]

        wanted = verdicts(gold)
        for other in (reworded(said, random), *changed(said)):
            if not score(other).semantic_match:
                mismatches += 1
                continue
            matches += 1
            if (stl := compile_mission(TaskIR(**other), world, start).stl) != gold:
                differing_formulas += 1
                assert verdicts(stl) == wanted, (seed, other)
    assert mismatches > matches > differing_formulas > 10
