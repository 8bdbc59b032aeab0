"""The direct query without a server: prompts go to files, and any model's answers come back in one."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Literal

from scipy.stats import binomtest

from uav_agents.skills.author import read_draft, request_for, system_message
from uav_agents.skills.platform import Platform
from uav_agents.skills.scoring import score_draft
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike, read_json_lines, validate, write_atomically
from uav_schemas.skills import PlanAnswer, PlanScore, SkillTask

TaskSplit = Literal["train", "validation", "test"]


def keyed_tasks(platform: Platform, split: TaskSplit) -> dict[str, SkillTask]:
    if not (tasks := getattr(platform.spec.tasks, split)):
        raise InputError(f"{platform.name} has no {split} tasks")
    return {f"{platform.name}-{split}-{number:02}": task for number, task in enumerate(tasks, start=1)}


def write_prompts(platforms: Sequence[Platform], split: TaskSplit, folder: PathLike) -> Iterator[Path]:
    """One file for each platform: its system prompt, and then each task's request under its key."""
    for platform in platforms:
        parts = {"system": system_message(platform, constrained=False)}
        parts |= {key: request_for(task.prompt) for key, task in keyed_tasks(platform, split).items()}
        path = Path(folder, f"{platform.name}.txt")
        write_atomically(path, "\n".join(f"===== {key}\n{message.content}\n" for key, message in parts.items()))
        yield path


def score_answers(
    path: PathLike, platforms: Sequence[Platform], split: TaskSplit, episodes: int = 10
) -> dict[str, PlanScore]:
    """A task with no answer scores 0, as an invalid plan does."""
    tasks = {key: (platform, task) for platform in platforms for key, task in keyed_tasks(platform, split).items()}
    plans: dict[str, str] = {}
    for source, line in read_json_lines(path):
        answer = validate(PlanAnswer, line, source)
        if answer.key in plans:
            raise InputError(f"{source}: {answer.key} is answered twice")
        if answer.key not in tasks:
            raise InputError(f"{source}: {answer.key} is no {split} task of {' or '.join(p.name for p in platforms)}")
        plans[answer.key] = answer.plan
    scores = {}
    for key, (platform, task) in tasks.items():
        draft = read_draft(plans.get(key, ""), platform)
        draft = draft if key in plans else draft._replace(error="No answer.")
        scores[key] = score_draft(draft, platform, task, None, episodes)
    return scores


def scores_text(scores: Mapping[str, PlanScore]) -> str:
    lines = []
    for key, score in scores.items():
        faults = [f"breaks {name}" for name, holds in score.holds.items() if not holds]
        faults += [f"completes {score.completion:.0%} of its runs"] * (score.completion < 1)
        lines.append(f"{key}: {score.error or ', '.join(faults) or 'passes'}")
    return "\n".join([*lines, summary_text(list(scores.values()))])


def summary_text(scores: Sequence[PlanScore]) -> str:
    passed = sum(score.passes for score in scores)
    low, high = binomtest(passed, len(scores)).proportion_ci(method="wilson")
    safety, completion = (fmean(getattr(score, part) for score in scores) for part in ("safety", "completion"))
    summary = f"{passed} of {len(scores)} pass ({passed / len(scores):.1%}; 95% interval {low:.1%} to {high:.1%})"
    return f"{summary}, with safety {safety:.1%} and completion {completion:.1%}."
