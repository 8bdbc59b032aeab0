"""The prompting methods on one platform. What a method needs first, such as an optimised contract, is made once."""

from collections.abc import Callable
from functools import cached_property, partial

from uav_agents.skills.author import Author, PlanDraft
from uav_agents.skills.baselines import BASELINES
from uav_agents.skills.optimisation import optimise_prompt, optimise_skill
from uav_agents.skills.pddl import llm_p
from uav_agents.skills.synthesis import generate_rule, mended_draft, write_skill
from uav_schemas.skills import Optimisation, RuleGeneration, Skill, SkillSettings

_UNPREPARED = BASELINES | {"llm-p": llm_p}
METHOD_NAMES = (*_UNPREPARED, "lad-vf", "vaso-initial", "vaso", "vaso-mend")


class SkillMethods:
    def __init__(self, author: Author, settings: SkillSettings) -> None:
        self.author, self.settings = author, settings

    @cached_property
    def rules(self) -> list[RuleGeneration]:
        """For the platform's purpose, and then, with `task_rules`, for each train task."""
        spec = self.author.platform.spec
        tasks = (spec.purpose, *(task.prompt for task in spec.tasks.train if self.settings.task_rules))
        return self.author.each(partial(generate_rule, self.author), tasks)

    @cached_property
    def first_skill(self) -> Skill:
        """With no realizable rule it has the global specifications alone; `rules` shows that it does."""
        spec = self.author.platform.spec
        name = f"{spec.name.replace('_', '-')[:56]}-skill"
        return write_skill(self.author, name, spec.purpose, self.rules[0].accepted or "true")

    @cached_property
    def optimised_skill(self) -> tuple[Skill, Optimisation]:
        return optimise_skill(self.author, self.first_skill, self.settings)

    @cached_property
    def optimised_prompt(self) -> Optimisation:
        return optimise_prompt(self.author, self.settings)

    def method(self, name: str) -> tuple[str | None, Callable[[str], PlanDraft]]:
        """The local rule that it must keep, and its way from a task prompt to a plan."""
        author = self.author
        if name in _UNPREPARED:
            return None, partial(_UNPREPARED[name], author, self.settings)
        if name == "lad-vf":
            return None, partial(author.draft, guidance=self.optimised_prompt.best.text)
        skill = self.first_skill if name == "vaso-initial" else self.optimised_skill[0]
        if name == "vaso-mend":
            return skill.local_rule, partial(mended_draft, author, skill, tries=self.settings.tries)
        return skill.local_rule, partial(author.draft, guidance=skill.contract, rule=skill.local_rule)
