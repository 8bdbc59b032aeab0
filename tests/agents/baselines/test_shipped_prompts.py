"""The prompts that the shipped data gives, at the registered budget."""

import re

import pytest

from uav_agents import Budget, Settings, build_agent
from uav_agents.chat import ScriptedModel
from uav_agents.examples import select_examples
from uav_eval.workflows.run import train_examples
from uav_nl2stl.dataset import dataset_info, load_inputs
from uav_nl2stl.verifier import verify

BUDGET = Budget()
CONTEXT_TOKENS = 32_768  # max-model-len in experiments/vllm
METHODS = ["direct", "react", "saycan", "prompt-only", "ltlcodegen", "t3"]


def most_tokens(text):
    """A high guess: a token for each digit, each sign and every three letters, and five for the chat template."""
    return 5 + len(re.findall(r"[A-Za-z]{1,3}| (?=\d)|[^ ]", text))


@pytest.fixture(scope="module")
def shown():
    return select_examples(train_examples(), BUDGET.examples)


@pytest.fixture(scope="module")
def largest():
    tasks = (task for split in dataset_info().splits for task in load_inputs(split))
    return max(tasks, key=lambda task: len(task.map.entities))


@pytest.mark.parametrize("name", METHODS)
def test_examples_fit_a_reply_and_the_largest_map_fits_the_context(name, shown, largest):
    model = ScriptedModel("?")
    build_agent(name, Settings(model, BUDGET, shown)).solve(largest)
    first = model.calls[0]
    assert max(most_tokens(m.content) for m in first if m.role == "assistant") < BUDGET.max_new_tokens
    longest_dialogue = 3 * BUDGET.llm_repairs * BUDGET.max_new_tokens  # t3's
    assert sum(most_tokens(message.content) for message in first) + longest_dialogue < CONTEXT_TOKENS


@pytest.mark.parametrize("name", ["direct", "react", "t3"])
def test_the_flights_shown_keep_their_missions(name, shown):
    teacher = build_agent(name, Settings(ScriptedModel("?"), data_version="1.0.0"))
    for example in (example for example in shown if example.label == "SAT"):
        replies = [answer.model_dump_json() for _, answer in teacher.demonstrate(example)]
        prediction = build_agent(name, Settings(ScriptedModel(*replies), data_version="1.0.0")).solve(example.input)
        task = example.input
        assert len(prediction.rounds) == 1
        assert verify(prediction.trajectory, task.map, example.gold.gold_stl, start=task.initial_state).passed
