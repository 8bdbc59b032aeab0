"""On random plans: the Python, the printed text, the counterexamples and the repairs all agree with the model."""

from itertools import islice

import networkx as nx
from hypothesis import given, settings
from hypothesis import strategies as st

from uav_agents.skills import load_platform, parse_plan, verify_plan
from uav_agents.skills.repair import repair_plan
from uav_agents.skills.simulator import simulate
from uav_agents.skills.translation import load_control

PLATFORMS = [load_platform("jackal"), load_platform("px4")]


def conditions(platform, memory):
    integers = [name for name, domain in platform.variables.items() if isinstance(domain, range)] + ["n"] * memory
    number = st.sampled_from([*integers, *integers, "-1", "2", "3", "8"])
    sums = number | st.builds("{} {} {}".format, number, st.sampled_from("+-"), number)
    flags = [name for name in platform.propositions if name not in platform.actions] + ["seen", "mode = calm"] * memory
    leaves = (
        st.sampled_from(flags)
        | st.builds("{} {} {}".format, sums, st.sampled_from(["<", "<=", "=", "!=", ">=", ">"]), sums)
        | st.builds("act {} {}".format, st.sampled_from(["=", "!="]), st.sampled_from(platform.actions))
    )
    return st.recursive(
        leaves,
        lambda inner: (
            st.builds("!({})".format, inner)
            | st.builds("{} {} {}".format, inner, st.sampled_from(["&", "|", "->"]), inner)
            | st.builds("({}) = ({})".format, inner, inner)
            | st.builds("case {} : {}; TRUE : {}; esac".format, inner, inner, inner)
        ),
        max_leaves=4,
    )


def plan_texts(platform, memory):
    condition, action = conditions(platform, memory), st.sampled_from(platform.actions)
    arms = st.lists(st.builds("{} : {}; ".format, condition, action), max_size=4).map("".join)
    steering = st.builds("next(act) := case {}TRUE : {}; esac;".format, arms, action)
    if not memory:
        return steering
    template = """VAR n : 0..2; seen : boolean; mode : {{calm, busy}};
        DEFINE top := n = 2;
        ASSIGN init(n) := 1; init(seen) := FALSE; init(mode) := calm;
        next(seen) := {}; next(n) := case top : 0; seen : n + 1; TRUE : n; esac;
        next(mode) := case next(act) = {} : busy; TRUE : calm; esac; {}"""
    return st.builds(template.format, condition, action, steering)


def plans(memories=(False, True)):
    return st.one_of(
        [
            st.builds(parse_plan, plan_texts(platform, memory), st.just(platform))
            for platform in PLATFORMS
            for memory in memories
        ]
    )


class Replay:
    """A robot that reports one state of the model and records the commands that it gets."""

    def __init__(self, spec):
        self.spec, self.state, self.commands = spec, {}, []

    def __getattr__(self, function):
        def call(*arguments):
            for name, reading in (self.spec.sensors | self.spec.readings).items():
                if (reading.function, reading.arguments) == (function, arguments):
                    return self.state[name]
            return self.commands.append((function, arguments))

        return call


@given(plans(), st.randoms(use_true_random=False))
def test_the_python_takes_the_steps_of_the_kripke_structure(plan, chance):
    robot, width = Replay(plan.platform.spec), len(plan.platform.inputs)
    actions, core = load_control(plan)(robot), 0
    for step in range(40):
        number = core * width + chance.randrange(width)
        robot.state, core = plan.states[number], plan.next_core[number]
        expected = plan.states[core * width]["act"]
        call = robot.spec.actions[expected]
        assert next(actions) == expected
        assert robot.commands[step:] == [(call.function, call.arguments)]


@given(plans())
@settings(max_examples=30)
def test_printing_keeps_the_tree(plan):
    assert parse_plan(plan.text, plan.platform).module == plan.module


@given(plans())
@settings(max_examples=30)
def test_a_counterexample_is_a_fair_run_of_the_plan(plan):
    sensors = plan.platform.spec.sensors
    for broken in verify_plan(plan, f"G F !{plan.platform.spec.idle}").violated:
        steps, loop_start = broken.counterexample.steps, broken.counterexample.loop_start
        assert steps[0] in plan.states[: len(plan.platform.inputs)]
        for state, after in zip(steps, [*steps[1:], steps[loop_start]], strict=True):
            assert plan.step(state).items() <= after.items()
        assert any(not any(step[name] for name in sensors) for step in steps[loop_start:])


def broken_by_search(plan):
    """Every shipped specification is G p or G(p -> X q), so a look at each transition decides it without Spot."""
    platform, width, broken = plan.platform, len(plan.platform.inputs), set()
    for name, formula in platform.specifications.items():
        body = formula.operand
        delayed = type(getattr(body, "right", None)).__name__ == "Next"
        parts = (body.left, body.right.operand) if delayed else (body, body)
        now, then = (platform.scope.term(platform.condition(part)).evaluate for part in parts)
        for state, core in zip(plan.states, plan.next_core, strict=True):
            if (now(state) and not then(plan.states[core * width])) if delayed else not now(state):
                broken.add(name)
    return broken


@given(plans())
def test_spot_agrees_with_a_plain_search(plan):
    assert {broken.name for broken in verify_plan(plan).violated} == broken_by_search(plan)


@given(plans(memories=[False]))
@settings(max_examples=30)
def test_spot_agrees_with_a_search_for_fair_cycles(plan):
    """`G F !idle` fails exactly when a cycle of idle states has a state in which every sensor is quiet."""
    spec, width = plan.platform.spec, len(plan.platform.inputs)
    idle = [number for number, state in enumerate(plan.states) if state["act"] == spec.idle]
    graph = nx.DiGraph((n, plan.next_core[n] * width + sensed) for n in idle for sensed in range(width))
    parts = (part for part in nx.strongly_connected_components(graph) if graph.subgraph(part).number_of_edges())
    stalls = any(not any(plan.states[n][name] for name in spec.sensors) for part in parts for n in part)
    assert bool(verify_plan(plan, f"G F !{spec.idle}").specifications[-1].counterexample) == stalls


@given(plans(memories=[False]), st.integers(0, 99))
@settings(max_examples=30)
def test_a_repaired_plan_is_safe_and_the_simulated_body_follows_the_plant(plan, seed):
    mended, edits = repair_plan(plan)
    assert broken_by_search(mended) == set()
    assert bool(edits) == bool(broken_by_search(plan))
    core = mended.states[0]
    for sensed, action, pose in islice(simulate(load_control(mended), plan.platform.spec, seed), 40):
        core = mended.step(core | sensed)
        assert core["act"] == action
        if plan.platform.name == "px4":
            assert pose[:3] == (core["north"], core["east"], core["altitude"])
        else:
            assert core["heading"] == ("ahead", "right", "behind", "left")[int(pose.heading_deg // 90) % 4]
