"""Questions, conflicts, the dialogue and minimal pairs."""

import json

import pytest

from uav_eval import Scorer, evaluate, export_inputs, gold_predictions
from uav_nl2stl import load_dataset
from uav_schemas import InputError, Task

VAGUE = "Take pictures of the charger, hover above the school for ten seconds, and keep well clear of the hospital."
LATE = "Visit depot 2. Reach pad A within 20 seconds. Stay under 100 m, avoid the hospital and skip the North School."


def span(text, words):
    return [text.index(words), text.index(words) + len(words)]


@pytest.fixture(scope="module")
def spoken(data, tmp_path_factory):
    """The small dataset with real words, a reply, a conflict and a pair."""
    tasks = {task.instruction_id.removeprefix("dev-"): task.model_dump() for task in load_dataset("dev", data)}
    doubt = {"reason": "several_matches", "text": "the school", "span": span(VAGUE, "the school")}
    tasks["vague"] |= {
        "natural_language_instruction": VAGUE,
        "gold_task_ir": json.dumps({"uncertainty": [doubt | {"candidates": ["school_zone_1", "school_zone_2"]}]}),
        "clarification": {
            "answer": "the North School",
            "task_ir": json.dumps({"goals": [{"name": "g", "action": "reach", "targets": ["school_zone_1"]}]}),
            "reference_trajectory": [[0, 40, 40, 60], [15, 40, 190, 60]],
        },
    }
    late = {
        "goals": [
            {"name": "d", "action": "reach", "targets": ["depot_2"], "span": span(LATE, "Visit depot 2")},
            {"name": "g", "action": "reach", "targets": ["pad_A"], "span": span(LATE, "Reach pad A")},
        ],
        "time_windows": [{"goal": "g", "latest_s": 20, "span": span(LATE, "within 20 seconds")}],
        "metric_bounds": [{"signal": "altitude", "max": 100, "span": span(LATE, "Stay under 100 m")}],
        "avoid": [{"target": "hospital_zone_1", "span": span(LATE, "avoid the hospital")}],
    }
    tasks["late"] |= {
        "natural_language_instruction": LATE,
        "gold_task_ir": json.dumps(late),
        "conflict": [
            {"field": "goals.1", "span": late["goals"][1]["span"]},
            {"field": "time_windows.0", "span": late["time_windows"][0]["span"]},
            {"field": "speed"},
        ],
        "pair_id": "p",
    }
    tasks["reach"]["pair_id"] = "p"
    folder = tmp_path_factory.mktemp("spoken")
    (folder / "dev").mkdir()
    for name in ("dataset.json", "dev/maps.jsonl"):
        (folder / name).write_bytes((data / name).read_bytes())
    (folder / "dev/tasks.jsonl").write_text("".join(Task(**task).model_dump_json() + "\n" for task in tasks.values()))
    return folder


@pytest.fixture(scope="module")
def scorer(spoken):
    return Scorer("dev", data=spoken)


def asking(message):
    return {"instruction_id": "dev-vague", "decision": "NEED_CLARIFICATION", "message": message}


@pytest.mark.parametrize(
    ("message", "apt"),
    [
        ("Which school?", True),
        ('"the school" fits two places.', True),
        ("North School or East School?", True),
        ("school_zone_1 or school_zone_2", True),
        ("Which of the schools should I hover above for ten seconds?", True),
        ("banana", False),
        (None, False),
        ("Could you please clarify what you mean?", False),
        ("Which hospital?", False),
        ('Near the school, what does "the hospital" mean?', False),
        (f"What do you mean by: {VAGUE}", False),
        (f'What is "{VAGUE}"?', False),
    ],
)
def test_a_question_has_to_point_at_the_defect(scorer, message, apt):
    score = scorer.score(asking(message))
    assert (score.question_quality, score.reward) == (apt, 1)
    assert (scorer.reply(asking(message)) is not None) == apt


def test_naming_the_whole_map_points_at_nothing(scorer, riverside):
    everything = " or ".join(entity.id for entity in riverside.map.entities)
    assert not scorer.score(asking(everything)).question_quality


@pytest.mark.parametrize(
    ("message", "true"),
    [
        ("Pad A cannot be reached in 20 s.", True),
        ('"within 20 seconds" is too short', True),
        ("Impossible.", False),
        ("The ceiling of 100 m is too low.", False),
        (LATE, False),
    ],
)
def test_a_refusal_has_to_name_the_conflict(scorer, message, true):
    assert (
        scorer.score({"instruction_id": "dev-late", "decision": "UNSAT", "message": message}).conflict_quality == true
    )


def test_the_gold_is_perfect_and_a_pair_stands_or_falls_together(spoken):
    gold = gold_predictions("dev", spoken)
    metrics = evaluate(gold, "dev", data=spoken).metrics
    assert (metrics.question_quality, metrics.conflict_quality, metrics.dialogue_success) == (1, 1, 1)
    assert (metrics.pair_consistency, metrics.questions_asked) == (1, 0.2)
    without_one = [row for row in gold if row.instruction_id != "dev-late"]
    assert evaluate(without_one, "dev", data=spoken).metrics.pair_consistency == 0


@pytest.mark.parametrize(
    ("message", "y", "share"), [("Which school?", 190, 0.2), ("Which school?", 90, 0), ("Eh?", 190, 0)]
)
def test_an_agent_asks_is_answered_and_flies(spoken, save, message, y, share):
    questions = save([asking(message)])
    replies = questions.with_name("replies.jsonl")
    assert export_inputs("dev", replies, spoken, questions=questions) == (message != "Eh?")
    assert message == "Eh?" or "hover above the North School for" in replies.read_text()
    later = [{"instruction_id": "dev-vague", "decision": "SAT", "trajectory": [[0, 40, 40, 60], [15, 40, y, 60]]}]
    evaluation = evaluate(questions, "dev", data=spoken, follow_ups=later)
    assert evaluation.metrics.dialogue_success == share
    evaluation.write(questions.parent / "out")
    assert evaluate(questions.parent / "out", "dev", data=spoken).metrics == evaluation.metrics


def test_a_right_refusal_needs_no_formula(data, gold):
    rows = [gold["reach"], {"instruction_id": "dev-late", "decision": "UNSAT"}]
    scores = {score.instruction_id: score for score in evaluate(rows, "dev", data=data).scores}
    assert scores["dev-late"].syntax_valid is None and scores["dev-deliver"].syntax_valid is False


def test_the_reward_is_the_term_of_net_success(scorer, gold, fly):
    answers = [gold["reach"], gold["reach"] | {"decision": "UNSAT"}, gold["reach"] | {"trajectory": fly((35, 455))}]
    scores = list(map(scorer.score, answers))
    assert [score.reward for score in scores] == [1, 0, -1]
    assert "school_zone_1" in scores[2].diagnostic.violated_clause
    with pytest.raises(InputError, match="not a task of the dev split"):
        scorer.score({"instruction_id": "dev-other", "decision": "SAT"})


def test_a_scorer_takes_tasks_one_by_one(data, gold, riverside):
    scorer, task = Scorer(), load_dataset("dev", data)[0]
    assert scorer.add(task, riverside.map).instruction_id == "dev-reach"
    assert scorer.score(gold["reach"]).reward == 1


def test_banana_earns_nothing_on_the_benchmark():
    scorer = Scorer("dev")
    unclear = [name for name, task in scorer.tasks.items() if task.satisfiability_label == "NEED_CLARIFICATION"]
    assert not any(scorer.score(asking("banana") | {"instruction_id": name}).question_quality for name in unclear)
    for name in unclear:
        row = asking(None) | {"instruction_id": name, "task_ir": scorer.tasks[name].gold_task_ir}
        assert scorer.score(row).question_quality, row
