import os
import subprocess
import sys

import jinja2
import pytest

from uav_agents.examples import select_examples
from uav_agents.map_description import describe_map
from uav_agents.prompt import Prompt


def test_a_prompt_is_strict_and_known_by_its_content(tmp_path):
    prompt = Prompt(tmp_path / "p.jinja")
    prompt.path.write_bytes(b"Go to\n{{ place }}.")
    assert prompt.render(place="{{ 1 + 1 }}") == "Go to\n{{ 1 + 1 }}."
    with pytest.raises(jinja2.UndefinedError):
        prompt.render()
    first = prompt.sha256
    prompt.path.write_bytes(b"Go to\r\n{{ place }}.")
    assert prompt.sha256 == first
    prompt.path.write_bytes(b"Fly to\n{{ place }}.")
    assert prompt.sha256 != first


def test_a_map_description_has_every_entity_with_its_times(riverside_task):
    task = riverside_task("Go.")
    lines = describe_map(task, 300).splitlines()
    assert {entity.id for entity in task.map.entities} <= {line.split()[0] for line in lines}
    assert 'closure_1 "the fireworks closure" 440,10..500,70 active from 0 s to 60 s' in lines
    corners = "80,300 180,300 180,340 120,340 120,400 80,400"
    assert f'building_7 "the Mill" 80,300..180,400 corners {corners} z 0..105' in lines
    assert [line.split()[0] for line in lines if line.endswith("blocked")] == ["pad_C"]


def test_a_shortened_description_keeps_what_is_spoken_of(riverside_task):
    text = describe_map(riverside_task("Circle the mill and avoid the schools."), 5)
    kept = {line.split()[0] for line in text.splitlines()}
    assert {"building_7", "school_zone_1", "school_zone_2", "no_fly_zone_1", "closure_1"} <= kept
    assert text.endswith("(13 more places are not listed.)")


def test_examples_are_the_same_in_any_process():
    program = (
        "from uav_agents.examples import Example, select_examples; from uav_nl2stl.dataset import *;"
        "train = list(map(Example, load_inputs('train'), load_dataset('train')));"
        "print([[each.gold.instruction_id for each in select_examples(train, 12, seed)] for seed in range(3)])"
    )
    runs = (os.environ | {"PYTHONHASHSEED": seed} for seed in "12")
    first, second = (subprocess.check_output([sys.executable, "-c", program], env=env) for env in runs)
    assert first == second and b"train-" in first


def test_examples_show_every_label_and_end_on_a_flight(small_train):
    chosen = select_examples(small_train, 4, seed=1)
    assert [example.label for example in chosen] == ["SAT", "UNSAT", "NEED_CLARIFICATION", "SAT"]
    assert chosen == select_examples(small_train, 4, seed=1)
    assert len(select_examples(small_train, 99)) == len(small_train)
