"""The VASO paper's experiment: every method on every test task, with and without symbolic repair."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.metadata import version

from uav_agents.chat import ChatModel, ServerModel
from uav_agents.prompt import prompt_hashes
from uav_agents.skills import pddl
from uav_agents.skills.author import PROMPT, Author, PlanDraft
from uav_agents.skills.baselines import BASELINES
from uav_agents.skills.optimisation import optimise_prompt, optimise_skill
from uav_agents.skills.platform import Platform
from uav_agents.skills.scoring import repaired, score_draft
from uav_agents.skills.synthesis import generate_rule, mended_draft, write_skill
from uav_nl2stl.logic.spot_bridge import require_spot
from uav_schemas.errors import InputError
from uav_schemas.skills import (
    FineTuning,
    MethodResult,
    Optimisation,
    PlanScore,
    RuleGeneration,
    Skill,
    SkillSettings,
    SkillsResult,
)

_Method = tuple[str, str | None, Callable[[str], PlanDraft]]
"""A name, the local rule that it must keep, and its way from a task prompt to a plan."""


def run_experiment(
    model: ChatModel,
    platforms: Sequence[Platform],
    settings: SkillSettings,
    report: Callable[[str], None] = lambda _: None,
    *,
    fine_tunings: Sequence[FineTuning] = (),
) -> SkillsResult:
    """Resumable through the model's cache of replies. `report` is told of each stage. `fine_tunings` join as rows."""
    spot = require_spot("The skill experiment")
    require_tasks(platforms)
    for index, tuning in enumerate(fine_tunings):
        if (tuning.hashes, tuning.settings.episodes) != (platform_hashes(platforms), settings.episodes):
            raise InputError(f"{tuning.method.name} was scored on other platforms, or with other episodes")
        if any(tuning.method.name == earlier.method.name for earlier in fine_tunings[:index]):
            raise InputError(f"{tuning.method.name} is given twice")
    runs = [
        _PlatformRun(Author(model, platform, constrained=settings.constrained), settings, report)
        for platform in platforms
    ]
    plans: defaultdict[str, list[PlanScore]] = defaultdict(list)
    mended: defaultdict[str, list[PlanScore]] = defaultdict(list)
    for run in runs:
        platform = run.author.platform
        for name, rule, write in run.methods():
            report(f"{platform.name}: {name} on the test tasks")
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
        skills=tuple(skill for run in runs for skill in run.skills),
        optimisations=tuple(record for run in runs for record in run.optimisations),
        methods=(*methods, *(tuning.method for tuning in fine_tunings)),
        fine_tuned={tuning.method.name: tuning.model for tuning in fine_tunings} or None,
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


class _PlatformRun:
    """One platform's share: it prepares each method just before that method is tested."""

    def __init__(self, author: Author, settings: SkillSettings, report: Callable[[str], None]) -> None:
        self.author, self.settings, self.report = author, settings, report
        self.rules: list[RuleGeneration] = []
        self.skills: list[Skill] = []
        self.optimisations: list[Optimisation] = []

    def methods(self) -> Iterator[_Method]:
        author, settings, spec = self.author, self.settings, self.author.platform.spec
        for name, baseline in BASELINES.items():
            yield name, None, partial(baseline, author, settings)
        if pddl.planner_available():
            yield "llm-p", None, partial(pddl.llm_p, author, settings)
        else:
            self.report(f"{spec.name}: llm-p is not run: it needs the [pddl] extra")

        self.report(f"{spec.name}: optimising a plain prompt")
        prompt = optimise_prompt(author, settings)
        yield "lad-vf", None, lambda task: author.draft(task, prompt.best.text)

        self.report(f"{spec.name}: generating rules")
        self.rules += [generate_rule(author, task) for task in (spec.purpose, *(t.prompt for t in spec.tasks.train))]
        # With no realizable rule the run goes on under the global specifications alone; `rules` shows that it did.
        rule = self.rules[0].accepted or "true"
        first = write_skill(author, f"{spec.name.replace('_', '-')[:56]}-skill", spec.purpose, rule)
        yield "vaso-initial", rule, lambda task: author.draft(task, first.contract, rule)

        self.report(f"{spec.name}: optimising the contract")
        skill, record = optimise_skill(author, first, settings)
        self.skills.append(skill)
        self.optimisations += [prompt, record]
        yield "vaso", rule, lambda task: author.draft(task, skill.contract, rule)
        yield "vaso-mend", rule, lambda task: mended_draft(author, skill, task, settings.tries)
