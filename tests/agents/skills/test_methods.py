import json

import pytest

from uav_agents import Budget
from uav_agents.chat import ModelSpec, ModelTimeout, Reply, ScriptedModel, ServerError, ServerModel
from uav_agents.skills import Author, generate_rule, load_skill, optimise_skill, run_experiment, synthesise
from uav_agents.skills.baselines import BASELINES
from uav_agents.skills.optimisation import optimise_prompt
from uav_schemas.skills import Outcome, SkillSettings

RECKLESS = "next(act) := case distance < 6 : forward; TRUE : stop; esac;"
CAREFUL = "next(act) := case person_observed | obstacle_observed : stop; distance < 6 : forward; TRUE : stop; esac;"
SETTINGS = SkillSettings(steps=2, batch=1, tries=2, episodes=2)


def answers(*plans):
    return ScriptedModel(*(json.dumps({"plan": plan}) if isinstance(plan, str) else plan for plan in plans))


class Suggestible:
    """Plans carefully only when told "Be careful", and proposes the given contracts in turn."""

    name = "suggestible"

    def __init__(self, *contracts):
        self.contracts, self.requests = contracts, []

    def chat(self, messages, *, schema, sample=0):
        self.requests.append(request := messages[-1].content)
        fields = {
            "plan": CAREFUL if "Be careful" in request else RECKLESS,
            "rule": "F forward",
            "instructions": self.contracts[sample],
        }
        return Reply(text=json.dumps({key: fields.get(key, "Too hasty.") for key in schema["required"]}))


@pytest.mark.parametrize(
    ("plans", "repair", "outcome"),
    [
        ((CAREFUL,), True, Outcome.VERIFIED),
        ((RECKLESS, CAREFUL), False, Outcome.VERIFIED),
        ((RECKLESS,), True, Outcome.REPAIRED),
        ((RECKLESS, "nonsense"), True, Outcome.REPAIRED),
        ((RECKLESS,), False, Outcome.REFUSED),
        (("import os",), True, Outcome.REFUSED),
        ((Reply(text='{"plan": "next(', truncated=True),), True, Outcome.REFUSED),
        ((ModelTimeout("too slow"),), True, Outcome.REFUSED),
    ],
)
def test_the_answer_is_a_verified_controller_or_a_refusal(jackal, plans, repair, outcome):
    controller = synthesise(Author(answers(*plans), jackal), load_skill("drive"), "Go 6 m.", repair=repair)
    assert controller.outcome is outcome
    assert (
        (controller.python is None)
        == (controller.plan is None)
        == bool(controller.reason)
        == (outcome is Outcome.REFUSED)
    )


def test_an_unrealizable_skill_is_refused_before_the_model_is_asked(jackal):
    model, skill = answers(CAREFUL), load_skill("drive").model_copy(update={"local_rule": "G X forward"})
    assert "stop_for_people" in synthesise(Author(model, jackal), skill, "Go.").reason
    assert model.calls == []


def test_a_dead_server_is_no_answer(jackal):
    with pytest.raises(ServerError):
        generate_rule(Author(ScriptedModel(ServerError("dead")), jackal), "Go.")


def test_rule_generation_gives_up(jackal):
    generation = generate_rule(
        Author(ScriptedModel("junk", '{"rule": "G flying"}', '{"rule": "G forward"}'), jackal), "Go."
    )
    assert generation.accepted is None
    assert [attempt.feasibility is None for attempt in generation.attempts] == [True, True, False]


def test_counterexamples_rewrite_the_contract_and_only_a_better_one_is_kept(jackal):
    model = Suggestible("", "Hurry.", "Be careful.", "unused")
    skill, record = optimise_skill(Author(model, jackal), load_skill("drive"), SETTINGS.model_copy(update={"steps": 3}))
    assert skill.contract == "Be careful."
    assert [step.kept for step in record.steps] == [True, False, True, False]
    assert [step.validation[0].safety for step in record.steps] == [0.6, 0.6, 1, 1]
    assert "G(person_observed -> X stop): person_observed = TRUE" in record.steps[1].gradient
    assert any(record.steps[1].gradient in request for request in model.requests)
    assert record.steps[3].gradient == ""
    assert not any(task.prompt in request for task in jackal.spec.tasks.test for request in model.requests)


def test_lad_vf_has_a_critique_but_no_counterexample(jackal):
    record = optimise_prompt(Author(Suggestible("", "Be careful.", ""), jackal), SETTINGS)
    assert record.best.text == "Be careful."
    assert record.best.gradient.startswith("Violates 2: G(person_observed -> X stop)")
    assert record.best.gradient.endswith("Too hasty.") and "TRUE" not in record.best.gradient


@pytest.mark.parametrize("name", ["react", "llm-planner"])
def test_a_replanning_baseline_is_told_what_a_run_broke(jackal, name):
    model = answers(RECKLESS.replace("6", "12"), CAREFUL, RECKLESS)
    assert BASELINES[name](Author(model, jackal), SkillSettings(), "Go.").text == CAREFUL
    assert "ended 12 m ahead" in model.calls[1][-1].content and "It broke G(" in model.calls[1][-1].content


def test_llm_planner_shows_the_nearest_example_last(jackal):
    model = answers(CAREFUL)
    BASELINES["llm-planner"](Author(model, jackal), SETTINGS, "Back up 9 meters.")
    assert "Back up 1 meter." in model.calls[0][-3].content


def test_an_experiment_scores_every_method_with_and_without_repair(jackal):
    result = run_experiment(Suggestible("Hurry.", "Be careful.", ""), [jackal], SETTINGS)
    safety = {method.name: {plan.safety for plan in method.plans} for method in result.methods}
    assert safety.pop("llm-p", {0}) == {0}, "this model writes no PDDL"
    assert safety == {
        **{name: {0.6} for name in ("direct", "icl", "react", "llm-planner", "vaso-initial")},
        **{name: {1} for name in ("stand-still", "lad-vf", "vaso", "vaso-mend")},
    }
    assert {plan.safety for method in result.methods for plan in method.repaired if method.name != "llm-p"} == {1}
    assert {plan.completion for plan in result.methods[0].plans} == {0}


def test_an_invalid_plan_stays_in_the_denominator(jackal):
    result = run_experiment(ScriptedModel("junk"), [jackal], SETTINGS)
    for method in result.methods[1:]:
        assert [(plan.safety, plan.completion) for plan in method.plans + method.repaired] == [(0, 0)] * 12


def test_an_interrupted_optimisation_resumes_from_the_cache(jackal, tmp_path):
    from uav_agents.chat import Message

    class Flaky(ServerModel):
        def __init__(self, cache, limit):
            super().__init__(ModelSpec(name="m", base_url="http://unused.invalid/v1"), Budget(), cache=cache)
            self.inner, self.limit = Suggestible("", "Hurry.", "Be careful."), limit

        def _ask(self, request):
            if len(self.inner.requests) == self.limit:
                raise ServerError("dead")
            schema = request["response_format"]["json_schema"]["schema"]
            return self.inner.chat([Message(**m) for m in request["messages"]], schema=schema, sample=request["seed"])

    def optimise(model):
        return optimise_skill(Author(model, jackal), load_skill("drive"), SETTINGS)

    whole, resumed = Flaky(tmp_path / "whole", None), Flaky(tmp_path / "parts", None)
    with pytest.raises(ServerError):
        optimise(Flaky(tmp_path / "parts", 6))
    assert optimise(resumed) == optimise(whole)
    assert resumed.inner.requests == whole.inner.requests[6:]
