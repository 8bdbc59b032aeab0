import json

import pytest

from uav_agents import Budget, Settings, build_agent
from uav_agents.baselines.ltlcodegen import with_ids
from uav_agents.chat import ModelSpec, Reply, ScriptedModel, ServerError, ServerModel
from uav_nl2stl.verifier import verify
from uav_nl2stl.verifier.flyability import is_flyable

MISSION = "Go to pad B and avoid North School."
STL = "F in(pad_B) & G !over(school_zone_1)"
AROUND = [[10, 150, 60], [10, 240, 60], [35, 455, 60]]
CODE = 'def mission():\n    return ltl_and(ltl_eventually(ap("pad_B")), ltl_always(ltl_not(over("school_zone_1"))))'


def fly(**fields):
    return json.dumps({"decision": "FLY", **fields})


def step(action, place=None, value=None):
    return json.dumps({"thought": "", "action": action, "place": place, "value": value})


# SayCan takes a choice's words for its letter.
SOLUTIONS = {
    "direct": [fly(waypoints=[[*point, 0] for point in AROUND])],
    "react": [step("avoid", "school_zone_1"), step("go_to", "pad_B"), step("finish")],
    "saycan": ["avoid", "avoid school_zone_1", "A", "A: go_to pad_B", "finish"],
    "prompt-only": [fly(stl=STL, ltl=STL)],
    "ltlcodegen": [f"```python\n{CODE}\n```"],
    "t3": [fly(stl=STL), fly(waypoints=AROUND), '{"times": [10, 20, 40]}'],
}
REFUSE_AND_ASK = {
    "react": (step("refuse"), step("ask")),
    "saycan": ("refuse", "ask"),
    "ltlcodegen": ('return refuse("no")', 'return ask("which?")'),
}
each_method = pytest.mark.parametrize("name", SOLUTIONS)


@pytest.fixture
def solve(riverside_task):
    def run(name, model, text=MISSION, examples=(), **budget):
        return build_agent(name, Settings(model, Budget(**budget), examples)).solve(riverside_task(text))

    return run


@pytest.fixture
def served(stand_in):
    def model(*script, timeout_s=20):
        stand_in.script = script
        return ServerModel(ModelSpec(name="tiny", base_url=stand_in.url), Budget(llm_timeout_s=timeout_s))

    return model


@pytest.fixture
def passes(riverside_task):
    task = riverside_task("")
    return lambda prediction, stl=STL: verify(prediction.trajectory, task.map, stl, start=task.initial_state).passed


@each_method
def test_solves_a_mission_and_logs_it(name, solve, passes, small_train):
    model = ScriptedModel(*(Reply(text=text, tokens=10) for text in SOLUTIONS[name]))
    prediction = solve(name, model, examples=small_train)
    assert prediction.decision == "SAT" and passes(prediction)
    assert prediction.usage.tokens == 10 * len(SOLUTIONS[name])
    [attempt] = prediction.rounds
    assert attempt.output == "\n\n".join(SOLUTIONS[name]) and attempt.trajectory == prediction.trajectory


@each_method
def test_may_refuse_or_ask(name, solve):
    replies = REFUSE_AND_ASK.get(name, ('{"decision": "REFUSE"}', '{"decision": "ASK"}'))
    answers = [solve(name, ScriptedModel(reply)) for reply in replies]
    assert [(answer.decision, answer.trajectory) for answer in answers] == [
        ("UNSAT", None),
        ("NEED_CLARIFICATION", None),
    ]


@each_method
def test_only_the_last_message_depends_on_the_task(name, small_train, riverside_task):
    model = ScriptedModel("?")
    agent = build_agent(name, Settings(model, Budget(llm_repairs=0), small_train))
    for text in ("Fly to {{ 7 * 7 }} now.", "Land."):
        agent.solve(riverside_task(text))
    first, second = model.calls
    assert first[:-1] == second[:-1] and len(first) > 2 * len(small_train)
    assert first[-1].content.index("building_3") < first[-1].content.index("{{ 7 * 7 }}")


@pytest.mark.parametrize("name", sorted(set(SOLUTIONS) - {"saycan"}))
def test_the_examples_in_a_prompt_are_right_answers(name, small_train):
    for example in small_train[:4]:
        teacher = build_agent(name, Settings(ScriptedModel("?")))
        replies = [a if isinstance(a, str) else a.model_dump_json() for _, a in teacher.demonstrate(example)]
        prediction = build_agent(name, Settings(ScriptedModel(*replies))).solve(example.input)
        assert len(prediction.rounds) == 1
        assert verify(prediction.trajectory, example.input.map, example.gold.gold_stl).passed


@each_method
@pytest.mark.parametrize(
    "reply",
    [
        "\x00 ]]{ [/b] \ud800",
        "",
        "go " * 3000,
        "[" * 5000,
        {"text": '{"decision": "FL', "choice": {"finish_reason": "length"}},
    ],
    ids=["garbage", "empty", "repetition", "nesting", "truncation"],
)
def test_an_unusable_reply_is_an_error_with_its_log(name, reply, solve, served, stand_in):
    prediction = solve(name, served(reply))
    assert (prediction.decision, prediction.trajectory) == ("ERROR", None)
    assert prediction.usage.tokens == 5007 * len(stand_in.requests) <= 5007 * 4
    assert "pad_B" in json.loads(prediction.model_dump_json())["rounds"][0]["prompt"]


@each_method
def test_outlasts_a_429_and_a_500(name, solve, served, passes):
    assert passes(solve(name, served(429, 500, *SOLUTIONS[name])))


@each_method
def test_a_hang_is_a_timeout(name, solve, served):
    assert solve(name, served("hang", "Hello.", timeout_s=0.5)).decision == "TIMEOUT"


@each_method
def test_a_broken_server_is_not_an_answer(name, solve):
    with pytest.raises(ServerError):
        solve(name, ScriptedModel(ServerError("down")))


@each_method
def test_a_first_prompt_that_does_not_fit_stops_the_run(name, solve, served):
    with pytest.raises(ServerError, match="context size"):
        solve(name, served("too long"))


@pytest.mark.parametrize("name", ["react", "ltlcodegen", "t3"])
def test_a_dialogue_that_outgrows_the_context_fails_alone(name, solve, served):
    prediction = solve(name, served("go " * 3000, "too long"))
    assert prediction.decision == "ERROR"
    assert "outgrown" in prediction.model_dump_json()


@each_method
def test_every_flight_is_flyable(name, solve, riverside):
    assert is_flyable(solve(name, ScriptedModel(*SOLUTIONS[name])).trajectory, riverside.rules)


def test_replies_may_vary_harmlessly(solve, passes):
    route = f'Sure! {{"Decision": "fly", "reason": null, "speed_mps": 0, "waypoints": {AROUND},}}'
    assert passes(solve("direct", ScriptedModel(route)))
    steps = step("Avoid", "North School"), step("go to", "pad_B"), '{"action": "finish", "place": ""}'
    assert passes(solve("react", ScriptedModel(*steps)))


def test_direct_is_not_checked(solve, passes):
    prediction = solve("direct", ScriptedModel(fly(waypoints=[[35, 455, 60, 0]])))
    assert prediction.decision == "SAT" and not passes(prediction)


def test_react_is_told_what_failed_and_a_loop_is_a_timeout(solve):
    model = ScriptedModel(step("go_to", "pad_Z"), step("max_speed"), step("go_to", "pad_C"))
    assert solve("react", model, steps=5).decision == "TIMEOUT"
    seen = [call[-1].content for call in model.calls]
    assert len(seen) == 5 and "no entity 'pad_Z'" in seen[1] and "needs a value" in seen[2] and "blocked" in seen[3]


def test_a_visit_is_flown_again_to_fit_its_time(solve, passes):
    prediction = solve("react", ScriptedModel(step("go_to", "pad_D"), step("not_before", value=70), step("finish")))
    assert passes(prediction, "F[70,90] in(pad_D) & G(time >= 70 | !in(pad_D))")


@pytest.mark.parametrize(
    "first",
    [["A", Reply(text="A", likelihoods={"A": 0.7, "B": 0.2, "C": 0.1})], ["A", "A.", "Answer: A", "**B**"]],
    ids=["by likelihood", "by asking again"],
)
def test_saycan_passes_over_a_skill_with_no_affordance(solve, passes, first):
    model = ScriptedModel(*first, "finish")
    assert passes(solve("saycan", model, "Land on pad C, or else pad B."), "F G in(pad_B)")
    assert "Done so far: go_to pad_B." in model.calls[-1][-1].content


def test_prompt_only_has_no_repair_and_the_planner_finds_what_cannot_be_flown(solve):
    broken = solve("prompt-only", ScriptedModel(fly(stl="F(in(pad_B)"), fly(stl=STL)))
    assert (broken.decision, broken.stl) == ("ERROR", "F(in(pad_B)")
    assert solve("prompt-only", ScriptedModel(fly(stl="F[0,20] in(pad_A)"))).decision == "UNSAT"


def test_ltlcodegen_is_given_ids_and_the_error_of_its_code(solve, passes, riverside_task):
    model = ScriptedModel('return ltl_eventually(ap("pad B"))', CODE)
    prediction = solve("ltlcodegen", model)
    assert passes(prediction) and [attempt.source for attempt in prediction.rounds] == ["proposal", "model_repair"]
    assert model.calls[0][-1].content.endswith("Go to pad B [pad_B?] and avoid North School [school_zone_1?].")
    assert with_ids(riverside_task(MISSION)) == "Go to pad_B and avoid school_zone_1."
    assert "did you mean pad_B" in model.calls[1][-1].content


def test_t3_corrects_its_route_and_then_its_times(solve, passes):
    timed = "F[0,45] in(pad_B) & G !over(school_zone_1)"
    routes = [fly(waypoints=AROUND[-1:]), fly(waypoints=AROUND)]
    model = ScriptedModel(fly(stl=timed), *routes, '{"times": [10, 20, 50]}', '{"times": [10, 20, 40]}')
    prediction = solve("t3", model)
    assert passes(prediction, timed) and prediction.trajectory[-1][0] == pytest.approx(40, abs=1)
    assert [attempt.diagnostic.violated_clause for attempt in prediction.rounds[:2]] == timed.split(" & ")[::-1]
    assert "over(school_zone_1)" in model.calls[2][-1].content


def test_t3_out_of_tries_gets_the_shared_planner(solve, passes):
    prediction = solve("t3", ScriptedModel(fly(stl=STL), fly(waypoints=AROUND[-1:])))
    assert passes(prediction)
    assert [attempt.source for attempt in prediction.rounds] == ["proposal", "model_repair", "model_repair", "planner"]
