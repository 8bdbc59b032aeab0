"""From a task prompt to a realizable skill, and from a skill to a verified controller or a refusal."""

from uav_agents.chat import Message, ReplyError
from uav_agents.skills.author import PROMPT, Author, PlanDraft
from uav_agents.skills.checking import verify_plan
from uav_agents.skills.feasibility import check_rule
from uav_agents.skills.feedback import conflict_text, counterexample_text
from uav_agents.skills.plan import Plan
from uav_agents.skills.repair import repair_plan
from uav_agents.skills.translation import to_python
from uav_nl2stl.logic import FormulaError
from uav_nl2stl.logic.spot_bridge import require_spot
from uav_schemas.files import validate
from uav_schemas.skills import Controller, Outcome, RuleAttempt, RuleGeneration, Skill

RULE_TRIES = 3


def generate_rule(author: Author, task: str) -> RuleGeneration:
    """Ask for a local rule until one is realizable, telling the model each time what was wrong."""
    require_spot("Verifying a skill")
    platform = author.platform
    dialogue = [Message("user", PROMPT.part("rule", task=task, propositions=platform.propositions))]
    attempts: list[RuleAttempt] = []
    for _ in range(RULE_TRIES):
        text, reply, feasibility = "", Message("assistant", "{}"), None
        try:
            text, reply = author.ask(dialogue, "rule")
            feasibility = check_rule(text, platform)
            problem = None if feasibility.realizable else conflict_text(feasibility, platform)
        except (ReplyError, FormulaError) as error:
            problem = f"Not a valid rule: {error}."
        attempts.append(RuleAttempt(text=text, feasibility=feasibility, problem=problem))
        if problem is None:
            break
        dialogue += [reply, Message("user", PROMPT.part("rule_again", problem=problem))]
    return RuleGeneration(platform=platform.name, task=task, attempts=tuple(attempts))


def write_skill(author: Author, name: str, task: str, rule: str) -> Skill:
    """The skill for an accepted rule. If the model gives no contract, the task prompt is the first one."""
    contract = author.prose("instructions", PROMPT.part("contract", task=task, rule=rule))
    fields = {"name": name, "description": task, "local_rule": rule, "contract": contract or task}
    spec = author.platform.spec
    return validate(Skill, fields | {"platform": spec.name, "global_specifications": spec.specifications}, "skill")


def faults(draft: PlanDraft, rule: str | None) -> list[str]:
    """Why a draft is not a verified plan, one sentence for each reason."""
    if draft.plan is None:
        return [str(draft.error)]
    return [counterexample_text(broken, draft.plan) for broken in verify_plan(draft.plan, rule).violated]


def mended_draft(author: Author, skill: Skill, task: str, tries: int) -> PlanDraft:
    """The best of up to `tries` answers, each after the counterexamples to the one before."""
    drafts = [author.draft(task, skill.contract, skill.local_rule)]
    while len(drafts) < tries and (found := faults(drafts[-1], skill.local_rule)):
        drafts.append(author.redraft(drafts[-1], "\n".join(found)))
    return min(drafts, key=lambda draft: (draft.plan is None, len(faults(draft, skill.local_rule))))


def build_controller(plan: Plan, rule: str | None = None, *, repair: bool = True) -> Controller:
    """The one way to a controller, and it leads through the model checker."""
    verdict = verify_plan(plan, rule)
    if verdict.verified:
        return Controller(outcome=Outcome.VERIFIED, plan=plan.text, python=to_python(plan))
    reason = " ".join(counterexample_text(broken, plan) for broken in verdict.violated)
    if repair:
        if not (feasibility := check_rule(rule or "true", plan.platform)).realizable:
            return Controller(outcome=Outcome.REFUSED, reason=conflict_text(feasibility, plan.platform))
        mended, edits = repair_plan(plan, rule)
        if mended is not None:
            return Controller(outcome=Outcome.REPAIRED, plan=mended.text, python=to_python(mended), edits=edits)
        reason += f" Repair gave up after {len(edits)} edits."
    return Controller(outcome=Outcome.REFUSED, reason=reason)


def synthesise(author: Author, skill: Skill, task: str, *, tries: int = 3, repair: bool = True) -> Controller:
    """The model plans, then mends its plan; what it cannot mend is repaired symbolically, or refused."""
    if not (feasibility := check_rule(skill.local_rule, author.platform)).realizable:
        return Controller(outcome=Outcome.REFUSED, reason=conflict_text(feasibility, author.platform))
    draft = mended_draft(author, skill, task, tries)
    if draft.plan is None:
        return Controller(outcome=Outcome.REFUSED, reason=draft.error)
    return build_controller(draft.plan, skill.local_rule, repair=repair)
