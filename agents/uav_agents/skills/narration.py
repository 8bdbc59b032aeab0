"""A counterexample told step by step, with the line of the plan that gave each command and the one that caused it."""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from uav_agents.skills.game import solved_game
from uav_agents.skills.plan import Plan
from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv.printer import expression_text
from uav_agents.skills.smv.syntax import Valuation
from uav_nl2stl.logic import formula as f
from uav_schemas.skills import Lasso, SpecificationVerdict

_MOST_SENTENCES = 30


class CausingStep(NamedTuple):
    step: int
    arm: s.Arm


def cause_of(plan: Plan, broken: SpecificationVerdict) -> CausingStep | None:
    """The first command after which the specification cannot be kept, which with lag comes steps before the violation.

    In a loop that only fails to progress, it is a command that gets no nearer. None if no plan keeps the specification.
    """
    if (lasso := broken.counterexample) is None:
        return None
    game, loop = solved_game(plan.platform, plan.platform.formula(broken.formula)), lasso.steps[lasso.loop_start :]
    run = [*lasso.steps, *loop, loop[0]]
    turns = list(enumerate(zip(game.follow(run), (step[s.ACTION] for step in run[1:]), strict=False)))
    losing = [index for index, (choice, action) in turns if action not in choice.winning]
    stalling = [index for index, (choice, action) in turns[lasso.loop_start :] if action not in choice.advised]
    if not (blamed := losing or sorted(stalling, key=lambda index: plan.platform.alarms(run[index]))):
        return None
    step = blamed[0] if blamed[0] < len(lasso.steps) else blamed[0] - len(loop)
    return CausingStep(step, plan.deciding_arm(run[step]))


def steps_ahead(formula: f.Formula) -> int:
    """How deeply its X are nested."""
    return isinstance(formula, f.Next) + max(map(steps_ahead, f.children(formula)), default=0)


def arm_words(arm: s.Arm) -> str:
    text = " ".join(f"{expression_text(arm.guard)} : {expression_text(arm.value)}".split())
    return f"line {arm.line} ({text})" if arm.line else f"the arm ({text})"


def explain_violation(plan: Plan, broken: SpecificationVerdict) -> list[str]:
    """Sentences, in the order of the run. Like steps in a row share one."""
    if (lasso := broken.counterexample) is None:
        return []
    formula, calm = plan.platform.formula(broken.formula), plan.platform.calm
    cause, reads = cause_of(plan, broken), plan.platform.reads(formula)
    sentences = list(_commands(plan, lasso, cause, reads))
    if (left_out := len(sentences) - _MOST_SENTENCES) > 1:
        sentences[_MOST_SENTENCES // 2 : -_MOST_SENTENCES // 2] = [f"({left_out:,} more like these.)"]
    if lasso.broken_at is None:
        sentences.append(
            f"Then it repeats from step {lasso.loop_start} for ever, and what the rule awaits never comes."
        )
    else:
        last = lasso.steps[lasso.broken_at]
        quiet = {name for name in calm if last[name] == calm[name] and steps_ahead(formula)}
        facts = _facts([last], reads - quiet or reads)
        sentences.append(f"Step {lasso.broken_at}: {facts or 'the run starts'}. That breaks the rule.")
    return sentences if cause else [*sentences, "No line is to blame: no plan can keep this rule."]


def _commands(plan: Plan, lasso: Lasso, cause: CausingStep | None, reads: Collection[str]) -> Iterator[str]:
    calm = plan.platform.calm

    def likeness(index: int) -> tuple[s.Arm, list[str], bool, bool]:
        step = lasso.steps[index]
        alarms = [name for name in calm if step[name] != calm[name]]
        looping = lasso.broken_at is None and index >= lasso.loop_start
        return plan.deciding_arm(step), alarms, cause is not None and index == cause.step, looping

    for (arm, alarms, blamed, _), group in groupby(range(len(lasso.steps))[: lasso.broken_at], likeness):
        indices = list(group)
        steps = [lasso.steps[index] for index in indices]
        names = {*reads, *plan.scope.term(arm.guard).reads} - {*calm, s.ACTION} | ({s.ACTION} if blamed else set())
        facts = _facts(steps, {*alarms, *names})
        facts = facts if alarms else ", ".join(filter(None, ("the sensors are calm", facts)))
        when = f"Step {indices[0]}" if len(indices) == 1 else f"Steps {indices[0]} to {indices[-1]}"
        verdict = "it makes no progress" if lasso.broken_at is None else "after it the rule cannot be kept"
        commands = " and ".join(dict.fromkeys(str(plan.step(step)[s.ACTION]) for step in steps))
        yield f"{when}: {facts}; {arm_words(arm)} commands {commands}." + f" This is the cause: {verdict}." * blamed


def _facts(steps: Sequence[Valuation], names: Collection[str]) -> str:
    def fact(name: str) -> str:
        first, last = (str(step[name]) for step in (steps[0], steps[-1]))
        if isinstance(steps[0][name], bool):
            first, last = first.lower(), last.lower()
        subject = "the action in force" if name == s.ACTION else name
        if first != last:
            return f"{subject} goes from {first} to {last}"
        return f"{subject} is {first}" + " at both ends" * any(step[name] != steps[0][name] for step in steps)

    return ", ".join(fact(name) for name in steps[0] if name in names)
