"""The VASO paper's experiment: every method on every test task, with and without symbolic repair."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version

from uav_agents.chat import ChatModel, ServerModel
from uav_agents.prompt import prompt_hashes
from uav_agents.skills import pddl
from uav_agents.skills.author import PROMPT, Author, PlanDraft
from uav_agents.skills.methods import METHOD_NAMES, SkillMethods
from uav_agents.skills.platform import Platform
from uav_agents.skills.scoring import repaired, score_draft
from uav_nl2stl.logic.spot_bridge import require_spot
from uav_schemas.errors import InputError
from uav_schemas.skills import (
    MethodResult,
    PlanScore,
    SkillSettings,
    SkillsResult,
)


def run_experiment(
    model: ChatModel,
    platforms: Sequence[Platform],
    settings: SkillSettings,
    report: Callable[[str], None] = lambda _: None,
) -> SkillsResult:
    """Resumable through the model's cache of replies. `report` is told of each stage."""
    spot = require_spot("The skill experiment")
    require_tasks(platforms)
    runs = [SkillMethods(Author(model, each, constrained=settings.constrained), settings) for each in platforms]
    names = [name for name in METHOD_NAMES if name != "llm-p" or pddl.planner_available()]
    if "llm-p" not in names:
        report("llm-p is not run: it needs the [pddl] extra")
    plans: defaultdict[str, list[PlanScore]] = defaultdict(list)
    mended: defaultdict[str, list[PlanScore]] = defaultdict(list)
    for run in runs:
        platform = run.author.platform
        for name in names:
            report(f"{platform.name}: {name}")
            rule, write = run.method(name)
            for score, after_repair in score_method(write, platform, rule, settings.episodes):
                plans[name].append(score)
                mended[name].append(after_repair)
    methods = [MethodResult(name=name, plans=tuple(plans[name]), repaired=tuple(mended[name])) for name in plans]
    served = model if isinstance(model, ServerModel) else None
    return SkillsResult(
        model=model.name,
        revision=served.spec.revision if served else None,
        temperature=served.budget.temperature if served else None,
        seed=served.seed if served else 0,
        settings=settings,
        versions={"uav-nl2stl": version("uav-nl2stl"), "spot": spot.version()},
        hashes=prompt_hashes(PROMPT, pddl.PROMPT) | platform_hashes(platforms),
        calls=sum(run.author.calls for run in runs),
        model_s=round(sum(run.author.seconds for run in runs), 1),
        rules=tuple(rule for run in runs for rule in run.rules),
        skills=tuple(run.optimised_skill[0] for run in runs),
        optimisations=tuple(record for run in runs for record in (run.optimised_prompt, run.optimised_skill[1])),
        methods=tuple(methods),
    )


def require_tasks(platforms: Sequence[Platform]) -> None:
    if len({platform.name for platform in platforms}) < len(platforms):
        raise InputError("a platform is given twice")
    for spec in (platform.spec for platform in platforms):
        if not (spec.kinematics and spec.tasks.train and spec.tasks.validation and spec.tasks.test):
            raise InputError(f"{spec.name} needs kinematics, and train, validation and test tasks")


def platform_hashes(platforms: Sequence[Platform]) -> dict[str, str]:
    return {each.name: hashlib.sha256(each.spec.model_dump_json().encode()).hexdigest() for each in platforms}


def score_method(
    write: Callable[[str], PlanDraft], platform: Platform, rule: str | None, episodes: int
) -> Iterator[tuple[PlanScore, PlanScore]]:
    """For each test task, the score of its plan as written and after repair."""
    for task in platform.spec.tasks.test:
        draft = write(task.prompt)
        score, mended = score_draft(draft, platform, task, rule, episodes), repaired(draft, rule)
        yield score, score if mended is draft else score_draft(mended, platform, task, rule, episodes)
