import json

import pytest

from uav_agents import Budget, Settings, build_agent
from uav_agents.chat import Reply, ScriptedModel
from uav_agents.examples import select_examples
from uav_agents.map_description import describe_map
from uav_agents.vera import Options, Vera, read_back
from uav_agents.vera.chat.candidates import candidates_for
from uav_agents.vera.chat.demonstration import demonstration
from uav_agents.vera.chat_proposer import ChatProposer
from uav_eval.workflows.run import train_examples
from uav_nl2stl import World
from uav_nl2stl.dataset import data_folder
from uav_schemas import AgentInput, InitialState, TaskIR

START = InitialState(x=40, y=40, z=60, endurance_s=900)


def read(world, instruction, *answers):
    """The readback, or the questions; and the model."""
    model = ScriptedModel(*(json.dumps(each) if isinstance(each, dict) else each for each in answers))
    vera = Vera(ChatProposer(model), budget=Budget(llm_repairs=len(answers) - 1), options=Options(enumeration=False))
    task_ir = vera.read(instruction, world, START)
    doubts = [f"{doubt.reason}: {doubt.text}" for doubt in task_ir.uncertainty]
    return doubts or read_back(task_ir, world, START), model


def place(name, words, **how):
    return {"id": name, "words": words, **{key.rstrip("_"): value for key, value in how.items()}}


def goal(name, action, target, words, **more):
    return {"name": name, "action": action, "targets": [target], "words": words, **more}


def going(words, **how):
    return {"entities": [place("p", words, **how)], "goals": [goal("g", "reach", "p", f"Go to {words}")]}


def test_the_model_sees_the_sentence_and_may_use_pronouns(riverside):
    instruction = "Hi! Check depot 2 and the Mill, the latter within two minutes, then RTL. Keep 20% in reserve."
    answer = {
        "entities": [place("d", "depot 2", is_="depot_2"), place("m", "the Mill", is_="building_7")],
        "goals": [
            goal("a", "hold", "d", "Check depot 2"),
            goal("b", "hold", "m", "and the Mill"),
            goal("c", "reach", "home", "then RTL"),
        ],
        "sequence": [{"order": [["a", "b"], "c"]}],
        "time_windows": [
            {"goal": "b", "latest_s": "two minutes", "words": "the latter within two minutes"},
            {"reserve_share": "20%", "words": "keep 20 % in reserve"},
        ],
        "noted": ["Hi"],
    }
    lines, model = read(riverside, instruction, f"Here it is {{sic}}:\n```json\n{json.dumps(answer)}\n```")
    assert instruction in model.calls[0][-1].content
    assert all(words in " ".join(lines) for words in ("depot 2", "120 s", "home", "720 s", '"Hi"'))


def test_the_map_resolves_a_query(riverside):
    answer = {
        "entities": [
            place("m", "the Mill", is_="building_7"),
            place("p", "the pad nearest to it", query="the pad nearest to @m"),
            place("s", "every school", query="all schools"),
        ],
        "goals": [goal("a", "hold", "m", "Inspect the Mill"), goal("b", "land", "p", "land on the pad nearest to it")],
        "sequence": [{"before": "a", "after": "b"}],
        "avoid": [{"target": "s", "margin_m": "30 ft", "words": "Stay 30 ft from every school", "scope": None}],
    }
    instruction = "Inspect the Mill, land on the pad nearest to it. Stay 30 ft from every school."
    lines = " ".join(read(riverside, instruction, answer)[0])
    assert all(words in lines for words in ("land at pad B", "North School", "East School", "9.14"))


def test_a_goal_at_a_plural_is_a_goal_at_each(riverside):
    lines, _ = read(riverside, "Go to both schools.", going("both schools", query="all schools"))
    assert [line.split("each ")[-1] for line in lines] == ["North School.", "East School."]


@pytest.mark.parametrize(
    ("words", "chosen", "doubt"),
    [
        ("the school", "school_zone_1", "several_matches"),
        ("depot 3", "depot_2", "no_match"),
        ("pad A", "pad_B", "several_matches"),
        ("the zoo", "zoo_1", "no_match"),
    ],
)
def test_a_model_may_not_guess_a_place(riverside, words, chosen, doubt):
    assert read(riverside, f"Go to {words}.", going(words, is_=chosen))[0] == [f"{doubt}: {words}"]


def test_nor_may_it_guess_through_a_query(riverside):
    assert read(riverside, "Go to the school.", going("the school", query="North School"))[0] == [
        "several_matches: the school"
    ]


def test_a_demonstration_is_an_answer_that_gives_its_gold_back(riverside):
    instruction = "Land on the nearest pad within 90 s."
    gold = TaskIR(
        entities=[{"id": "pad", "select": {"rank": "nearest", "kind": "pad"}, "span": (8, 23)}],
        goals=[{"name": "g", "action": "land", "targets": ["pad"], "span": (0, 23)}],
        time_windows=[{"goal": "g", "latest_s": 90, "span": (24, 35)}],
    )
    (line,), _ = read(riverside, instruction, demonstration(gold, instruction))
    assert line.startswith("Land at pad B") and "90 s" in line


def test_the_worked_examples_of_data_2_are_answers_that_pass():
    examples = select_examples(train_examples(data_folder(version="2.0.0")), Budget().examples)
    for example in examples:
        task = example.input
        model = ScriptedModel(demonstration(example.task_ir, task.natural_language_instruction))
        task_ir = Vera(ChatProposer(model)).read(
            task.natural_language_instruction, World.of(task.map), task.initial_state
        )
        assert len(model.calls) == 1, model.calls[-1][-1].content
        assert bool(task_ir.uncertainty) == bool(example.task_ir.uncertainty)


def test_an_id_will_do_for_a_measured_description_that_the_map_confirms(riverside):
    words = "the tallest building within 900 m of pad B"
    lines, model = read(riverside, f"Go to {words}.", going(words, is_="building_7"), "")
    assert lines == ["Reach Building 7."] and len(model.calls) == 1
    _, model = read(riverside, f"Go to {words}.", going(words, is_="building_3"), "")
    assert "not in its query" in model.calls[1][-1].content


def test_the_first_answer_that_can_be_read_may_set_a_place_aside(riverside):
    answer = going("pad B", is_="pad_B")
    answer["entities"].append(place("m", "the Mill", is_="building_7", ignored="in passing"))
    answer["noted"] = ["We had lunch at the Mill"]
    lines, _ = read(riverside, "Go to pad B. We had lunch at the Mill.", '{"goals": [', answer)
    assert lines[0] == "Reach pad B."


def test_a_model_may_know_what_the_lexicon_does_not(riverside):
    words = "where the sick are treated"
    assert read(riverside, f"Go to {words}.", going(words, is_="hospital_zone_1"))[0] == ["Reach Riverside Hospital."]


@pytest.mark.parametrize(
    ("first", "told"),
    [
        (going("pad B", is_="pad_B"), "30 m"),
        (going("pad B below 30 m", is_="pad_B"), "not in its query"),
        ({**going("pad B", is_="pad_B"), "ceiling": 30}, "no field ceiling"),
        ({**going("pad B", is_="pad_B"), "noted": ["under no circumstances"]}, "not in the mission"),
        ('{"goals": [{"name": "g"}], "avoid": [', "not JSON"),
        (Reply(text="{}", truncated=True), "cut off"),
    ],
)
def test_a_fault_goes_back_to_the_model(riverside, first, told):
    mended = going("pad B", is_="pad_B") | {"metric_bounds": [{"signal": "altitude", "max": 30, "words": "below 30 m"}]}
    lines, model = read(riverside, "Go to pad B below 30 m.", first, mended)
    assert told in model.calls[1][-1].content
    assert "30 m" in lines[-1]


def test_candidates_are_found_by_name_slip_and_sort(riverside):
    found = candidates_for("From Riversde to the mill, over a school.", riverside, START)
    assert set(found) == {"hospital_zone_1", "building_7", "school_zone_1", "school_zone_2"}


@pytest.mark.parametrize(("map_places", "whole"), [(300, True), (5, False)])
def test_a_map_that_fits_is_shown_as_the_baselines_see_it(riverside, map_places, whole):
    model = ScriptedModel(json.dumps(going("depot 2", is_="depot_2")))
    task = AgentInput(
        instruction_id="t", natural_language_instruction="Go to depot 2.", initial_state=START, map=riverside.map
    )
    vera = build_agent("vera", Settings(model, Budget(map_places=map_places)))
    assert not vera.read(task.natural_language_instruction, riverside, START).uncertainty
    assert (describe_map(task, 300) in model.calls[0][-1].content) is whole


def test_an_overlap_that_is_quoted_with_its_survey_is_noted(riverside):
    instruction = "Survey North School with 80% overlap."
    answer = {
        "entities": [place("s", "North School", is_="school_zone_1")],
        "goals": [goal("g", "survey", "s", instruction)],
    }
    assert read(riverside, instruction, answer)[0][-1] == 'Noted, not enforced: "80% overlap".'


def test_the_words_of_an_order_may_be_quoted_by_the_order_alone(riverside):
    answer = {
        "entities": [place("a", "pad A", is_="pad_A"), place("b", "pad B", is_="pad_B")],
        "goals": [goal("to_a", "reach", "a", "Go to pad A"), goal("to_b", "reach", "b", "seeing pad B")],
        "sequence": [{"before": "to_b", "after": "to_a", "words": "beforehand"}],
    }
    assert read(riverside, "Go to pad A, seeing pad B beforehand.", answer)[0] == ["Reach pad B.", "Then reach pad A."]


def test_an_id_stands_for_words_with_a_distance_only_if_the_map_agrees(riverside):
    words = "the depot within 900 m of pad A"
    assert read(riverside, f"Go to {words}.", going(words, is_="depot_2"))[0] == ["Reach depot 2."]
    words = "depot 2 at 30 m"
    assert read(riverside, f"Go to {words}.", going(words, is_="depot_2"))[0][0].startswith("unsupported")
