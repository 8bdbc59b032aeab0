import pytest

from uav_agents import Settings, build_agent
from uav_nl2stl.verifier import verify
from uav_schemas import InputError


@pytest.fixture(scope="module")
def template(small_train):
    return build_agent("template", Settings(examples=small_train))


def test_it_solves_what_it_was_mined_from(template, small_train):
    for example in small_train:
        prediction = template.solve(example.input)
        assert prediction.decision == example.label.value
        assert prediction.stl == example.gold.gold_stl
        if prediction.decision == "SAT":
            assert verify(prediction.trajectory, example.input.map, example.gold.gold_stl).passed


def test_templates_combine_and_take_new_places_and_units(template, riverside_task):
    prediction = template.solve(riverside_task("Before you land on pad A, go to depot 2. Stay below 250 ft."))
    assert (prediction.decision, prediction.stl) == ("SAT", "F(in(depot_2) & F G in(pad_A)) & G(altitude <= 76.2)")


@pytest.mark.parametrize(("text", "reason"), [("Go to the school.", "several_matches"), ("", "no_goal")])
def test_it_asks(template, riverside_task, text, reason):
    prediction = template.solve(riverside_task(text))
    assert (prediction.decision, prediction.task_ir["uncertainty"][0]["reason"]) == ("NEED_CLARIFICATION", reason)


def test_it_has_no_wording_of_its_own():
    with pytest.raises(InputError, match="train"):
        build_agent("template", Settings())
