"""The optimisation loop, for VASO's contracts and for LAD-VF's plain prompts.

It holds no state of its own: every request is a function of the replies before it. With a model that caches its
replies, running it again replays what was done and goes on from there.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import cycle, islice
from statistics import fmean

from uav_agents.skills.author import PROMPT, Author, PlanDraft
from uav_agents.skills.checking import verify_plan
from uav_agents.skills.feedback import loss_text
from uav_agents.skills.scoring import score_draft
from uav_agents.skills.synthesis import faults
from uav_schemas.errors import InputError
from uav_schemas.skills import Optimisation, OptimisationStep, PlanScore, Skill, SkillSettings, SkillTask

Gradient = Callable[[str, Sequence[PlanDraft]], str]
"""From a text and the plans written from it to feedback, which is empty when all of them pass."""


def optimise_skill(author: Author, skill: Skill, settings: SkillSettings) -> tuple[Skill, Optimisation]:
    """VASO: the counterexamples, put into words, are the gradient of the contract."""

    def gradient(_: str, drafts: Sequence[PlanDraft]) -> str:
        return "\n".join(dict.fromkeys(fault for draft in drafts for fault in faults(draft, skill.local_rule)))

    record = _optimise("vaso", author, skill.contract, skill.local_rule, gradient, settings)
    return skill.model_copy(update={"contract": record.best.text}), record


def optimise_prompt(author: Author, settings: SkillSettings) -> Optimisation:
    """LAD-VF: the loss names the violated specifications; the model's critique of a plain prompt is the gradient."""

    def gradient(text: str, drafts: Sequence[PlanDraft]) -> str:
        failed = [draft for draft in drafts if faults(draft, None)]
        if not failed:
            return ""
        loss = "\n".join(loss_text(verify_plan(draft.plan)) if draft.plan else str(draft.error) for draft in failed)
        return "\n".join(filter(None, (loss, author.prose("critique", PROMPT.part("critique", text=text, loss=loss)))))

    return _optimise("lad-vf", author, PROMPT.part("plain_start"), None, gradient, settings)


def _optimise(
    method: str, author: Author, start: str, rule: str | None, gradient: Gradient, settings: SkillSettings
) -> Optimisation:
    platform, tasks = author.platform, author.platform.spec.tasks
    if not tasks.train or not tasks.validation:
        raise InputError(f"{platform.name} needs train and validation tasks to optimise on")

    def drafted(text: str, chosen: Iterable[SkillTask]) -> list[PlanDraft]:
        return author.each(lambda task: author.draft(task, text, rule), (task.prompt for task in chosen))

    def validated(text: str) -> tuple[PlanScore, ...]:
        drafts = zip(tasks.validation, drafted(text, tasks.validation), strict=True)
        return tuple(score_draft(draft, platform, task, rule, settings.episodes) for task, draft in drafts)

    best = OptimisationStep(gradient="", text=start, validation=validated(start), kept=True)
    steps, stream = [best], cycle(tasks.train)
    for number in range(1, settings.steps + 1):
        batch = islice(stream, min(settings.batch, len(tasks.train)))
        feedback = gradient(best.text, drafted(best.text, batch))
        request = PROMPT.part("rewrite", text=best.text, gradient=feedback)
        text = (feedback and author.prose("instructions", request, sample=number)) or best.text
        scores = best.validation if text == best.text else validated(text)
        kept = _merit(scores) > _merit(best.validation)
        steps.append(OptimisationStep(gradient=feedback, text=text, validation=scores, kept=kept))
        best = steps[-1] if kept else best
    return Optimisation(method=method, platform=platform.name, steps=tuple(steps))


def _merit(scores: Sequence[PlanScore]) -> tuple[float, ...]:
    """Safety first; ties go to the local rule, and then to completion."""
    columns = zip(*((score.safety, bool(score.keeps_rule), score.completion) for score in scores), strict=True)
    return tuple(round(fmean(column), 9) for column in columns)
