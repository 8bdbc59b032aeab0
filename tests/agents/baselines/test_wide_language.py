"""The wider language, as each kind of baseline says it."""

import json
import re

import pytest

from uav_agents import Example, Settings, build_agent
from uav_agents.baselines.autopilot import RouteStop, fly_through
from uav_agents.baselines.commands import DroneCommand, Verb, mission_of
from uav_agents.baselines.formula_code import interpret, to_code
from uav_agents.baselines.lifting import lifted
from uav_agents.chat import ScriptedModel
from uav_nl2stl.logic import parse
from uav_nl2stl.mission import compile_form, compile_mission, lower
from uav_nl2stl.verifier import verify
from uav_nl2stl.verifier.flyability import is_flyable
from uav_schemas import AgentInput, InitialState, TaskIR

START = InitialState(x=40, y=40, z=0, endurance_s=900)
A, B, C = "charger_1", "pad_D", "pad_B"


def mission(*goals, **more):
    named = [
        {"name": f"g{number}", "action": action, "targets": [place], **dict(*fields)}
        for number, (action, place, *fields) in enumerate(goals, 1)
    ]
    order = [{"before": f"g{number}", "after": f"g{number + 1}"} for number in range(1, len(goals))]
    return TaskIR(goals=named, sequence=order, **more)


def limit(signal, **fields):
    return {"metric_bounds": [{"signal": signal, **fields}]}


THREE = (("hold", A, {"dwell_s": 5}), ("reach", B), ("touch_down", C))
FLOWN = f"go_to {A}; hold - 5; go_to {B}; land {C}"
# A mission, and the commands that say it.
MISSIONS = {
    "stopover": (mission(("touch_down", C, {"dwell_s": 9}), ("reach", "home")), f"land {C}; hold - 9; go_to home"),
    "twice": (mission(("reach", A, {"times": 2}), ("reach", C)), f"go_to {A}; go_to {A}; go_to {C}"),
    "orbit": (
        mission(("orbit", "building_7", {"radius_m": 20, "laps": 2}), ("reach", C)),
        f"orbit building_7 20 2; go_to {C}",
    ),
    "survey": (mission(("survey", "school_zone_1", {"spacing_m": 20})), "survey school_zone_1 20"),
    "deadline": (mission(*THREE, time_windows=[{"goal": "g3", "latest_s": 200}]), f"{FLOWN}; by - 200"),
    "not before": (mission(*THREE, time_windows=[{"goal": "g3", "earliest_s": 200}]), f"{FLOWN}; not_before - 200"),
    "most gap": (mission(*THREE, time_windows=[{"goal": "g3", "after": "g2", "latest_s": 90}]), f"{FLOWN}; by {B} 90"),
    "least gap": (
        mission(*THREE, time_windows=[{"goal": "g3", "after": "g2", "earliest_s": 90}]),
        f"{FLOWN}; not_before {B} 90",
    ),
    "cruise": (mission(*THREE, **limit("altitude", at=50)), f"cruise_at - 50; {FLOWN}"),
    "over": (mission(*THREE, **limit("speed", max=5, over=B, within_m=30)), f"max_speed {B} 5 30; {FLOWN}"),
    "tether": (mission(*THREE, **limit("within", target="home", distance_m=600)), f"stay_within home 600; {FLOWN}"),
    "once": (mission(*THREE, avoid=[{"target": A, "entries": 1}]), f"only_once {A}; {FLOWN}"),
    "until": (
        mission(*THREE, **limit("altitude", min=30, scope={"until": "g2"})),
        f"min_altitude - 30; go_to {A}; hold - 5; go_to {B}; lift min_altitude; land {C}",
    ),
    "after": (
        mission(*THREE, avoid=[{"target": "school_zone_1", "margin_m": 10, "scope": {"after": "g2"}}]),
        f"go_to {A}; hold - 5; go_to {B}; avoid school_zone_1 10; land {C}",
    ),
}
each_mission = pytest.mark.parametrize(("task_ir", "commands"), MISSIONS.values(), ids=MISSIONS)


def commands_in(text):
    for verb, place, *numbers in (
        f"{each} -".split() if " " not in each else each.split() for each in text.split("; ")
    ):
        yield DroneCommand(Verb(verb), None if place == "-" else place, *map(float, numbers))


@pytest.fixture
def task(riverside):
    text = "Hover for 4 s at the point x=120, y=60, then land on pad B."
    return AgentInput(instruction_id="t", natural_language_instruction=text, initial_state=START, map=riverside.map)


@each_mission
def test_commands_say_the_mission(task_ir, commands, riverside):
    said = mission_of(list(commands_in(commands)), riverside, wide=True)
    assert lower(said, riverside, START) == lower(task_ir, riverside, START)


@each_mission
def test_a_compiled_formula_is_lifted_to_its_normal_form(task_ir, commands, riverside):
    compiled = compile_mission(task_ir, riverside, START)
    assert compile_form(lifted(compiled.stl, riverside), riverside).stl == compiled.stl


@each_mission
def test_code_says_the_formula(task_ir, commands, riverside):
    stl = compile_mission(task_ir, riverside, START).stl
    assert interpret(f"return {to_code(stl, riverside)}", riverside) == stl


def test_every_pattern_in_the_briefing_is_a_formula():
    prompt = build_agent("prompt-only", Settings(ScriptedModel())).preamble[0].content
    patterns = re.findall(r": ((?:[FG][ (]|!over).*?)(?=[.;,] (?:[a-z]+ [a-z\d]|[A-Z][a-z ,]|by|at)|\.\n|; )", prompt)
    assert len(patterns) > 20
    for pattern in patterns:
        for formula in re.split(r"(?<=\)), (?=G\()", re.sub(r"\b[xy][12]?\b", "1", pattern)):
            parse(formula)


@pytest.mark.parametrize("braking", [True, False])
def test_the_autopilot_takes_off_and_lands(braking, task, riverside):
    stops = [RouteStop(10, 150, 60), RouteStop(10, 240, 60, 2), RouteStop(35, 455, 0.4)]
    flight = fly_through(stops, task, braking=braking)
    stl = "F G(landed & over(pad_B)) & G(altitude >= 55 | takeoff | landing)"
    assert verify(flight, riverside, stl, start=START).passed
    assert is_flyable(flight, riverside.rules) == braking


def test_a_formula_with_a_landing_is_flown(task, riverside):
    stl = "F(G[0,4](dist_xy(120, 60) <= 5) & F[4,inf] G(landed & over(pad_B)))"
    model = ScriptedModel(json.dumps({"decision": "FLY", "stl": stl}))
    flight = build_agent("prompt-only", Settings(model)).solve(task).trajectory
    assert verify(flight, riverside, stl, start=START).passed and is_flyable(flight, riverside.rules)


@pytest.mark.parametrize("control", ["straight", "tour"])
def test_the_controls_land_on_data_2(control, task, riverside):
    flight = build_agent(control, Settings(data_version="2.0.0")).solve(task).trajectory
    assert verify(flight, riverside, "F G(landed & over(pad_B))", start=START).passed


def test_the_template_learns_the_wider_language(small_train, task):
    text = "Orbit the Mill at 20 m, then return to launch."
    goals = [{"action": "orbit", "targets": ["building_7"], "radius_m": 20, "span": (0, 22), "name": "a"}]
    goals.append({"action": "reach", "targets": ["home"], "span": (29, 45), "name": "b"})
    gold = small_train[0].gold.model_validate(
        small_train[0].gold.model_dump()
        | {
            "gold_task_ir": TaskIR(goals=goals, sequence=[{"before": "a", "after": "b"}]).model_dump_json(),
            "entity_annotations": [{"text": "the Mill", "span": (6, 14), "entity_ids": ["building_7"], "role": "goal"}],
        }
    )
    said = task.model_copy(update={"natural_language_instruction": text})
    agent = build_agent("template", Settings(examples=[*small_train, *[Example(said, gold)] * 3]))
    other = text.replace("the Mill at 20", "Building 3 at 15")
    answer = agent.solve(task.model_copy(update={"natural_language_instruction": other}))
    read = [(goal["action"], goal["targets"], goal.get("radius_m")) for goal in answer.task_ir["goals"]]
    assert (answer.decision, read) == ("SAT", [("orbit", ["building_3"], 15), ("reach", ["home"], None)])
