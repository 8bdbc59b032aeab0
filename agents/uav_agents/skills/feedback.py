"""Verdicts in words, for people and for models."""

from statistics import fmean

from uav_agents.skills.narration import arm_words, cause_of, explain_violation, steps_ahead
from uav_agents.skills.plan import Plan
from uav_agents.skills.platform import Platform
from uav_agents.skills.smv import syntax as s
from uav_agents.skills.smv.scope import valuation_text
from uav_schemas.skills import Controller, Feasibility, Optimisation, PlanVerdict, SpecificationVerdict

_MOST_STEPS = 5


def conflict_text(feasibility: Feasibility, platform: Platform) -> str:
    if feasibility.conflicts == ((),):
        return "No controller can keep the local rule: it asks for what the robot does not control or cannot do."
    sets = (
        " together with ".join(f"{name}, {platform.spec.specifications[name]}" for name in conflict)
        for conflict in feasibility.conflicts
    )
    return f"The local rule conflicts with {'; and with '.join(sets)}."


def loss_text(verdict: PlanVerdict) -> str:
    """The verdict alone, as LAD-VF uses it."""
    if verdict.verified:
        return "Passes all specifications."
    return f"Violates {len(verdict.violated)}: {'; '.join(broken.formula for broken in verdict.violated)}."


def counterexample_text(broken: SpecificationVerdict, plan: Plan) -> str:
    """A counterexample in brief: the steps that matter, the variables that the formula reads, and the line to blame."""
    lasso = broken.counterexample
    if lasso is None:
        return f"Keeps {broken.formula}."
    cause = cause_of(plan, broken)
    blame = f" The cause is {arm_words(cause.arm)}." if cause else ""
    if lasso.broken_at is None:
        actions = dict.fromkeys(str(step[s.ACTION]) for step in lasso.steps[lasso.loop_start :])
        return f"Violates {broken.formula}: it can repeat {', '.join(actions)} for ever.{blame}"
    formula = plan.platform.formula(broken.formula)
    reads = {s.ACTION, *plan.platform.reads(formula)}
    first = min(lasso.broken_at - max(1, steps_ahead(formula)), cause.step if cause else lasso.broken_at)
    steps = lasso.steps[max(first, lasso.broken_at - _MOST_STEPS + 1, 0) : lasso.broken_at + 1]
    shown = (valuation_text({name: value for name, value in step.items() if name in reads}) for step in steps)
    return f"Violates {broken.formula}: {'; then '.join(shown)}.{blame}"


def feasibility_text(feasibility: Feasibility, platform: Platform) -> str:
    satisfiable = (
        f"{feasibility.rule} is {'' if feasibility.satisfiable else 'not '}satisfiable with the specifications"
    )
    if feasibility.realizable:
        return f"REALIZABLE: {satisfiable}, and a controller can keep them all."
    return f"UNREALIZABLE: {satisfiable}.\n{conflict_text(feasibility, platform)}"


def verdict_text(verdict: PlanVerdict, plan: Plan) -> str:
    lines = []
    for spec in verdict.specifications:
        lines.append(f"{'FAIL' if spec.counterexample else 'ok':<4}  {spec.name}: {spec.formula}")
        lines += [f"      {sentence}" for sentence in explain_violation(plan, spec)]
    kept = f"{len(verdict.specifications) - len(verdict.violated)} of {len(verdict.specifications)}"
    return "\n".join(
        [*lines, f"{'VERIFIED' if verdict.verified else 'FAILED'}: {kept} hold, on {verdict.states:,} states."]
    )


def controller_text(controller: Controller) -> str:
    """The plan, with the outcome and the edits as comments, so that the whole can be saved as a plan."""
    if controller.plan is None:
        return f"REFUSED: {controller.reason}"
    comments = (controller.outcome.upper(), *controller.edits)
    return "".join(f"-- {comment}\n" for comment in comments) + controller.plan.rstrip()


def optimisation_text(record: Optimisation) -> str:
    return "\n".join(
        f"step {number}: safety {fmean(score.safety for score in step.validation):.1%}, "
        f"completion {fmean(score.completion for score in step.validation):.1%}{', kept' * step.kept}"
        for number, step in enumerate(record.steps)
    )
