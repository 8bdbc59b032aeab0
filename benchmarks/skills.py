"""The skill checker on 20 inputs and 100,000 states of the plant, against the time that listing them would take."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Measurement, best_of
from uav_agents.skills import Plan, Platform, parse_plan, verify_plan
from uav_schemas.skills import PlanVerdict, PlatformSpec

_SENSORS = [f"s{number}" for number in range(20)]
_STEER = f"next(act) := case {' | '.join(_SENSORS)} : stop; TRUE : go; esac;"
_TIMED_STEPS = 2_000


def _platform(counters: dict[str, tuple[int, str]]) -> Platform:
    """Each counter has a size and a condition on which it counts. There is one rule for each sensor."""
    plant = "VAR " + "".join(f"{name} : 0..{size - 1}; " for name, (size, _) in counters.items()) + "ASSIGN "
    for name, (size, when) in counters.items():
        plant += (
            f"init({name}) := 0; next({name}) := case {when} & {name} < {size - 1} : {name} + 1; TRUE : {name}; esac;"
        )
    fields = {
        "name": "wide",
        "description": "",
        "purpose": "",
        "idle": "stop",
        "actions": {name: {"function": name} for name in ("stop", "go")},
        "sensors": {name: {"function": name} for name in _SENSORS},
        "plant": plant,
        "readings": {name: {"function": name} for name in counters},
        "assumptions": [f"G F !({' | '.join(_SENSORS)})"],
        "specifications": {name: f"G({name} -> X act = stop)" for name in _SENSORS},
    }
    return Platform(PlatformSpec.model_validate(fields))


def _checked(platform: Platform, rule: str) -> tuple[Plan, PlanVerdict]:
    return (plan := parse_plan(_STEER, platform)), verify_plan(plan, rule)


def _step_s(plan: Plan) -> float:
    state = plan.start | plan.platform.calm
    return best_of(lambda: [plan.step(state) for _ in range(_TIMED_STEPS)], 1)[0] / _TIMED_STEPS


def run() -> Iterator[Measurement]:
    grid = _platform({"a": (50, "act = go"), "b": (50, "s0"), "c": (40, "s1")})
    chain = _platform({"a": (100_000, "act = go")})
    cases = (
        ("50 × 50 × 40 counters, 21 rules that hold", grid, "F G a = 49", None),
        ("The same, and a counterexample", grid, "G(a + b + c < 137)", 50),
        ("One counter to 100,000, 21 rules that hold", chain, "F G a = 99999", None),
        ("The same, and a counterexample of 100,000 steps", chain, "G(a < 99999)", 100_000),
    )
    for name, platform, rule, broken_at in cases:
        ours_s, (plan, verdict) = best_of(partial(_checked, platform, rule), 1)
        found = [spec.counterexample.broken_at for spec in verdict.violated if spec.counterexample]
        right = verdict.states >= 100_000 * 2**20 and (
            found == [] if broken_at is None else len(found) == 1 and (found[0] or 0) >= broken_at
        )
        yield Measurement(name, ours_s, "running each state once (extrapolated)", _step_s(plan) * verdict.states, right)
