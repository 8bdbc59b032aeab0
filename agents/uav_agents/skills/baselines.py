"""The baselines that need no training. None has the model checker; two may watch trial runs, as in their papers."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rapidfuzz import fuzz, utils

from uav_agents.skills.author import PROMPT, Author, PlanDraft, read_draft
from uav_agents.skills.automata import MONITOR, automaton
from uav_agents.skills.plan import Plan
from uav_agents.skills.simulator import HORIZON_STEPS, Moment, simulate
from uav_agents.skills.smv.syntax import Valuation
from uav_agents.skills.translation import load_control
from uav_schemas.skills import SkillSettings

_TRIAL_SEEDS = range(2**31, 2**31 + 5)
"""No scored run has these. One trial would be too few: a short task is often over before anything happens."""


def stand_still(author: Author, settings: SkillSettings, task: str) -> PlanDraft:
    """A control without a model, to show what the safety score alone is worth."""
    return read_draft(f"next(act) := {author.platform.spec.idle};", author.platform)


def direct(author: Author, settings: SkillSettings, task: str) -> PlanDraft:
    return author.draft(task)


def in_context(author: Author, settings: SkillSettings, task: str) -> PlanDraft:
    """The same verified examples for every task."""
    return author.draft(task, examples=_examples(author)[: settings.examples])


def react(author: Author, settings: SkillSettings, task: str) -> PlanDraft:
    """Thought, plan, observation."""
    draft = author.draft(task, PROMPT.part("react"), thinking=True)
    return _replanned(author, draft, settings.tries, thinking=True)


def llm_planner(author: Author, settings: SkillSettings, task: str) -> PlanDraft:
    """The nearest examples, the nearest of all last, and replanning when a run goes wrong."""
    ranked = sorted(
        _examples(author), key=lambda pair: fuzz.token_set_ratio(pair[0], task, processor=utils.default_process)
    )
    return _replanned(author, author.draft(task, examples=ranked[-settings.examples :]), settings.tries)


BASELINES: dict[str, Callable[[Author, SkillSettings, str], PlanDraft]] = {
    "stand-still": stand_still,
    "direct": direct,
    "icl": in_context,
    "react": react,
    "llm-planner": llm_planner,
}


def _examples(author: Author) -> Sequence[tuple[str, str]]:
    return [(task.prompt, task.example) for task in author.platform.spec.tasks.train if task.example]


class TrialRuns(NamedTuple):
    went_wrong: bool
    observation: str


def _replanned(author: Author, draft: PlanDraft, tries: int, *, thinking: bool = False) -> PlanDraft:
    for _ in range(tries - 1):
        trial = try_out(draft)
        if not trial.went_wrong:
            break
        draft = author.redraft(draft, trial.observation, thinking=thinking)
    return draft


def try_out(draft: PlanDraft) -> TrialRuns:
    """What anyone could see in a few runs: the rules broken, and where the last ended. The task's route is not read."""
    if (plan := draft.plan) is None:
        return TrialRuns(True, str(draft.error))
    platform, control = plan.platform, load_control(plan)
    runs = [list(islice(simulate(control, platform.spec, seed), HORIZON_STEPS)) for seed in _TRIAL_SEEDS]
    traces = [list(_states(plan, run)) for run in runs]
    broken = [
        platform.spec.specifications[name]
        for name, formula in platform.specifications.items()
        if any(automaton(formula, platform, MONITOR).fails_at(trace) is not None for trace in traces)
    ]
    if still := all(moment.action == platform.spec.idle for run in runs for moment in run):
        where = "The robot never moved."
    else:
        x_m, y_m, z_m, _ = (round(value) for value in runs[-1][-1].pose)
        where = f"The robot ended {x_m} m ahead, {y_m} m to the right and {z_m} m up."
    return TrialRuns(still or bool(broken), f"Observation: {where}" + "".join(f" It broke {rule}." for rule in broken))


def _states(plan: Plan, run: Sequence[Moment]) -> Iterator[Valuation]:
    core = plan.start
    for moment in run:
        yield (state := core | moment.sensed)
        core = plan.step(state)
