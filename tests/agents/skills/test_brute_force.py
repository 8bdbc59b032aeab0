"""Random plans and rules, against an oracle that runs the plan on every input and uses no decision diagram."""

import random

import pytest

from uav_agents.skills import Platform, SmvError, check_rule, explain_violation, parse_plan, verify_plan
from uav_agents.skills.repair import repair_plan
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.spot_bridge import require_spot, to_spot
from uav_schemas.skills import PlatformSpec

LIFT = Platform(
    PlatformSpec(
        name="lift",
        description="",
        purpose="",
        idle="wait",
        actions={name: {"function": name} for name in ("wait", "up", "down")},
        sensors={
            "load": {"function": "load", "values": "-1..1", "calm": 0},
            "light": {"function": "light", "values": "{green, amber, red}"},
        },
        plant="""VAR level : -2..2; DEFINE top := level = 2; ASSIGN init(level) := 0; next(level) := case
            act = up & !top : level + 1; next(act) = down & level > -2 : level - 1; TRUE : level; esac;""",
        readings={"level": {"function": "level"}},
        assumptions=("G F light = green", "G F load >= 0"),
        specifications={"heed": "G(light = red -> X act != up)"},
    )
)


def atom(chance, *memory):
    def number():
        first, second = (chance.choice(["level", "level", "load", "-1", "0", "2", *memory]) for _ in range(2))
        return chance.choice([first, first, f"{first} {chance.choice('+-*')} {second}"])

    return chance.choice(
        [
            f"{number()} {chance.choice(['<', '<=', '=', '!=', '>=', '>'])} {number()}",
            f"level in {chance.randint(-2, 0)}..{chance.randint(0, 1)}",
            f"act {chance.choice(['=', '!='])} {chance.choice(LIFT.actions)}",
            f"act in {{{', '.join(chance.sample(LIFT.actions, 2))}}}",
            f"light = {chance.choice(['green', 'amber', 'red'])}",
            "top",
        ]
    )


def random_rule(chance, depth=3):
    if depth == 0:
        return f"({atom(chance)})"
    shape = chance.choice(
        ["G {}", "G {}", "F {}", "G F {}", "X {}", "!{}", "{} U {}", "{} & {}", "{} | {}", "{} -> {}"]
    )
    return "(" + shape.format(*(random_rule(chance, chance.randrange(depth)) for _ in range(2))) + ")"


def random_plan(chance):
    guards = [f"{atom(chance, 'n')} {chance.choice('&|')} {atom(chance, 'n')}" for _ in range(4)]
    arms = "\n".join(f"{guard} : {chance.choice(LIFT.actions)};" for guard in [*guards[1:], "TRUE"])
    memory = f"VAR n : 1..3; ASSIGN init(n) := 1; next(n) := case n = 3 : 1; {guards[0]} : n + 1; TRUE : n; esac;"
    return parse_plan(f"{memory} next(act) := case {arms} esac;", LIFT)


def truth(node, state):
    return LIFT.scope.term(LIFT.condition(node)).evaluate(state)


def violated_by_brute_force(plan, formula):
    spot = require_spot()
    import buddy

    violation = f.all_of([*LIFT.assumptions, f.Not(formula)])
    reader, width = spot.translate(to_spot(violation), "low", "any"), len(LIFT.inputs)
    runs = spot.make_twa_graph(reader.get_dict())
    runs.new_states(len(plan.states) // width)
    runs.set_init_state(0)
    atoms = [
        (buddy.bdd_ithvar(runs.register_ap(to_spot(each))), LIFT.scope.term(LIFT.condition(each)).evaluate)
        for each in f.atoms(violation)
    ]
    for number, (state, core) in enumerate(zip(plan.states, plan.next_core, strict=True)):
        label = buddy.bddtrue
        for variable, holds in atoms:
            label &= variable if holds(state) else buddy.bdd_not(variable)
        runs.new_edge(number // width, core, label)
    return runs.intersects(reader)


def holds_on(lasso, node):
    """At each step of the lasso, by the definition of LTL."""
    following = [*range(1, len(lasso.steps)), lasso.loop_start]
    if not f.is_temporal(node):
        return [truth(node, step) for step in lasso.steps]
    match node:
        case f.Always(operand):
            return holds_on(lasso, f.Not(f.Eventually(f.Not(operand))))
        case f.Eventually(operand):
            return holds_on(lasso, f.Until(f.TRUE, operand))
    parts = [holds_on(lasso, child) for child in f.children(node)]
    if isinstance(node, f.Next):
        return [parts[0][index] for index in following]
    if isinstance(node, f.Until):
        values = parts[1]
        for _ in following:
            values = [now or (left and values[i]) for now, left, i in zip(values, parts[0], following, strict=True)]
        return values
    join = {f.Not: lambda v: not v[0], f.And: all, f.Or: any, f.Implies: lambda v: v[0] <= v[1]}[type(node)]
    return list(map(join, zip(*parts, strict=True)))


def test_the_checker_agrees_with_brute_force_and_every_counterexample_replays():
    verdicts = []
    for seed in range(40):
        plan = random_plan(chance := random.Random(seed))
        assert plan.state_count == len(plan.states)
        for rule in (random_rule(chance) for _ in range(5)):
            formula, verdict = LIFT.formula(rule), verify_plan(plan, rule).specifications[-1]
            verdicts.append(bool(lasso := verdict.counterexample))
            assert bool(lasso) == violated_by_brute_force(plan, formula), (seed, rule)
            if lasso:
                assert plan.start.items() <= lasso.steps[0].items()
                for state, after in zip(lasso.steps, [*lasso.steps[1:], lasso.steps[lasso.loop_start]], strict=True):
                    assert state in plan.states and plan.step(state).items() <= after.items()
                assert holds_on(lasso, f.all_of([*LIFT.assumptions, f.Not(formula)]))[0], (seed, rule)
                assert explain_violation(plan, verdict)
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8


def test_a_rule_that_some_plan_keeps_is_realizable_and_repairs_are_right():
    kept = 0
    for seed in range(100, 160):
        plan, rule = random_plan(chance := random.Random(seed)), random_rule(chance)
        mended, _ = repair_plan(plan, rule)
        if mended:
            kept += 1
            assert check_rule(rule, LIFT).realizable, (seed, rule)
            assert not any(violated_by_brute_force(mended, formula) for formula in LIFT.obligations(rule).values())
    assert kept > 15


@pytest.mark.parametrize("seed", range(20))
def test_a_range_is_refused_just_when_some_state_leaves_it(seed):
    chance = random.Random(seed)
    value = f"case {atom(chance)} : level {chance.choice('+-*')} load; TRUE : 0; esac"
    text = "VAR n : {}..{}; ASSIGN init(n) := 0; next(n) := " + value.replace("{", "{{").replace("}", "}}")
    text += "; next(act) := wait;"
    update = parse_plan(text.format(-9, 9), LIFT).machine.updates["n"].evaluate
    states = [{**i, "level": level, "act": act} for i in LIFT.inputs for level in range(-2, 3) for act in LIFT.actions]
    low, high = min(0, *map(update, states)), max(0, *map(update, states))
    parse_plan(text.format(low, high), LIFT)
    for narrower in {(min(low + 1, 0), high), (low, max(high - 1, 0))} - {(low, high)}:
        with pytest.raises(SmvError, match="would leave its range"):
            parse_plan(text.format(*narrower), LIFT)
