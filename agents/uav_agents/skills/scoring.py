"""Safety and completion of one plan. They always go together, since a plan that stands still is safe."""

from uav_agents.skills.author import PlanDraft
from uav_agents.skills.checking import verify_plan
from uav_agents.skills.platform import Platform
from uav_agents.skills.repair import repair_plan
from uav_agents.skills.simulator import completion
from uav_agents.skills.smv.syntax import SmvError
from uav_schemas.skills import LOCAL_RULE, PlanScore, SkillTask


def score_draft(draft: PlanDraft, platform: Platform, task: SkillTask, rule: str | None, episodes: int) -> PlanScore:
    holds, completed = dict.fromkeys(platform.obligations(rule), False), 0.0
    if draft.plan is not None:
        try:
            holds = {spec.name: spec.counterexample is None for spec in verify_plan(draft.plan, rule).specifications}
            completed = completion(draft.plan, task, episodes)
        except SmvError as error:
            draft = draft._replace(error=f"No verdict: {error}.")
    keeps_rule = holds.pop(LOCAL_RULE, None)
    return PlanScore(
        platform=platform.name,
        task=task.prompt,
        plan=draft.text,
        error=draft.error,
        holds=holds,
        keeps_rule=keeps_rule,
        completion=completed,
    )


def repaired(draft: PlanDraft, rule: str | None) -> PlanDraft:
    if draft.plan is None:
        return draft
    try:
        plan, edits = repair_plan(draft.plan, rule)
    except SmvError as error:
        return PlanDraft("", None, f"No verdict: {error}.")
    if plan is None:
        return PlanDraft("", None, f"Refused: repair gave up after {len(edits)} edits.")
    return PlanDraft(plan.text, plan, None) if edits else draft
