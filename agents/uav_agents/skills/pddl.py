"""LLM+P (Liu et al., 2023): the model writes only a PDDL problem, and a classical planner solves it.

The domain is made from the plant. It has one operator for each command that, under calm sensors, keeps the
specifications of the form `G condition`; PDDL cannot say the others. The planner's steps become a plan that waits
while any sensor is not calm.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.util import find_spec
from itertools import groupby
from typing import Any

from uav_agents.chat import Message, ReplyError
from uav_agents.prompt import Prompt
from uav_agents.skills.author import Author, PlanDraft, read_draft
from uav_agents.skills.platform import Platform
from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv.printer import expression_text
from uav_agents.skills.smv.syntax import NEXT_ACTION, Valuation
from uav_nl2stl.logic import formula as f
from uav_schemas.errors import MissingExtraError
from uav_schemas.skills import MAX_PLAN_CHARS, SkillSettings

PROMPT = Prompt.beside(__file__)

_MOST_PLANT_STATES = 2_000
_MOST_WAYPOINTS = 12
_MOST_EXPANSIONS = 20_000
_SETTLING_STEPS = 2


class NoPddlPlan(ValueError):
    """The problem is malformed, unsolvable or past a limit. It is the method's answer, and scores 0."""


def planner_available() -> bool:
    return find_spec("pyperplan") is not None


def llm_p(author: Author, settings: SkillSettings, task: str) -> PlanDraft:
    platform, problem = author.platform, ""
    values = {name: [_object(name, v) for v in platform.variables[name]] for name in platform.plant.start}
    request = PROMPT.part("problem", task=task, values=values, start=_facts(platform.plant.start), platform=platform)
    try:
        problem, _ = author.ask([Message("user", request)], "problem")
        return read_draft(_stepwise(solve(problem, platform), platform), platform)
    except (ReplyError, NoPddlPlan) as error:
        return PlanDraft(problem, None, f"No plan: {error}.")


def solve(problem: str, platform: Platform) -> list[str]:
    """A shortest sequence of the platform's actions, by pyperplan's breadth-first search."""
    if not planner_available():
        raise MissingExtraError("LLM+P", "pddl")
    from pyperplan.grounding import ground
    from pyperplan.pddl.parser import Parser
    from pyperplan.search import breadth_first_search

    if len(problem) > MAX_PLAN_CHARS:
        raise NoPddlPlan(f"the problem is longer than the limit of {MAX_PLAN_CHARS:,} characters")
    parser, domain = Parser(None), _domain(platform)
    parser.probInput = problem
    try:
        parsed = parser.parse_problem(domain, read_from_file=False)
        if len(parsed.objects) > _MOST_WAYPOINTS:
            raise ValueError(f"more than the limit of {_MOST_WAYPOINTS} objects")
        task = ground(parsed)
    except Exception as error:  # pyperplan has no common class, and meets bad text with almost any of Python's
        raise NoPddlPlan(f"not a problem of the domain ({str(error)[:200] or type(error).__name__})") from None
    successors, allowance = task.get_successor_states, iter(range(_MOST_EXPANSIONS))

    def limited(state: object) -> Any:
        if next(allowance, None) is None:
            raise NoPddlPlan(f"the planner gave up after {_MOST_EXPANSIONS:,} states")
        return successors(state)

    task.get_successor_states = limited
    if (operators := breadth_first_search(task)) is None:
        raise NoPddlPlan("the problem has no solution")
    return [step.name.split("-")[1] for step in operators if step.name.startswith("(do-")]


@lru_cache(maxsize=4)
def _domain(platform: Platform) -> Any:
    from pyperplan.pddl.parser import Parser

    values = {name: [_object(name, v) for v in platform.variables[name]] for name in platform.plant.start}
    if not values:
        raise NoPddlPlan(f"{platform.name} has no plant to plan on")
    parser = Parser(None)
    parser.domInput = PROMPT.part("domain", values=values, platform=platform, moves=list(_moves(platform)))
    return parser.parse_domain(read_from_file=False)


def _moves(platform: Platform) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each action with the facts before it, and those once the plant has settled."""
    conditions = (spec.operand for spec in platform.specifications.values() if isinstance(spec, f.Always))
    invariants = [platform.scope.term(platform.condition(c)).evaluate for c in conditions if not f.is_temporal(c)]
    idle, places = platform.spec.idle, [platform.plant.start]
    seen = {tuple(places[0].values())}
    for place in places:
        if len(places) > _MOST_PLANT_STATES:
            raise NoPddlPlan(f"the plant has more than the planner's limit of {_MOST_PLANT_STATES:,} states")
        for action in platform.actions:
            states = [{**platform.calm, **place, s.ACTION: idle}]
            for command in (action, *[idle] * _SETTLING_STEPS):
                after = platform.plant.step(states[-1] | {NEXT_ACTION: command})
                states.append({**platform.calm, **after, s.ACTION: command})
            if after != place and all(holds(state) for state in states[1:] for holds in invariants):
                yield action, _facts(place), _facts(after)
                if tuple(after.values()) not in seen:
                    seen.add(tuple(after.values()))
                    places.append(after)


def _object(name: str, value: s.Value) -> str:
    return f"{name}_{str(value).replace('-', 'minus')}".lower()


def _facts(place: Valuation) -> list[str]:
    return [f"(is {_object(name, value)})" for name, value in place.items()]


def _stepwise(actions: Sequence[str], platform: Platform) -> str:
    idle, count = platform.spec.idle, len(actions)
    alarms = [f"{name} != {expression_text(s.literal(value))} : {idle};" for name, value in platform.calm.items()]
    runs = ((max(index for index, _ in run), action) for action, run in groupby(enumerate(actions), lambda p: p[1]))
    arms = [*alarms, *(f"pddl_step <= {last} : {action};" for last, action in runs), f"TRUE : {idle};"]
    return PROMPT.part("plan", count=count, idle=idle, arms=arms)
