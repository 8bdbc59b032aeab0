"""What each fine-tuned baseline learns from. Only train tasks are shown to the model."""

import json
import random
from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import NamedTuple

from rapidfuzz.utils import default_process

from uav_agents.chat import Message
from uav_agents.prompt import Prompt
from uav_agents.skills.author import Author, PlanDraft, read_draft, request_for
from uav_agents.skills.baselines import try_out
from uav_agents.skills.scoring import score_draft
from uav_schemas.skills import FineTuningSettings

PROMPT = Prompt.beside(__file__)
_SEEDS_SHOWN = 4


class PlanLesson(NamedTuple):
    dialogue: tuple[Message, ...]
    good: str
    bad: str | None = None
    """A reply that ranks below `good`, for DPO."""


def example_lessons(author: Author) -> list[PlanLesson]:
    return [_imitation(author, task.prompt, task.example) for task in author.platform.spec.tasks.train if task.example]


def ranked_pairs(author: Author, settings: FineTuningSettings) -> Iterator[PlanLesson]:
    """RLVF (Yang et al., 2024): of two plans for a task, the one that keeps more specifications is preferred.

    Completion breaks ties, or standing still would rank first. A task's example is one of the plans.
    """
    platform = author.platform
    tasks, samples = platform.spec.tasks.train, range(1, settings.samples + 1)
    drawn = iter(author.each(lambda asked: author.draft(asked[0].prompt, sample=asked[1]), product(tasks, samples)))
    for task in tasks:
        drafts = list(islice(drawn, settings.samples))
        drafts += [read_draft(task.example, platform)] if task.example else []
        distinct = {_reply(draft): draft for draft in drafts}
        scores = {reply: score_draft(draft, platform, task, None, 3) for reply, draft in distinct.items()}
        ranked = sorted(((score.safety, score.completion), reply) for reply, score in scores.items())
        for (lower, bad), (higher, good) in combinations(ranked, 2):
            if lower < higher:
                yield PlanLesson((author.system, request_for(task.prompt)), good, bad)


def simulated_examples(author: Author, settings: FineTuningSettings) -> Iterator[PlanLesson]:
    """RoboInstruct (Hu et al., 2024): the model invents a task and plans it until the simulator finds no fault, and
    then rewords the task to fit the plan. The platform's examples are its seeds. No model checker is used.
    """
    tasks, chance = author.platform.spec.tasks, random.Random(settings.seed)
    seeds = [(task.prompt, task.example) for task in tasks.train if task.example]
    prompts = [task.prompt for task in tasks.train]
    shown = [chance.sample(prompts, min(_SEEDS_SHOWN, len(prompts))) for _ in range(settings.tasks)]

    def invented(number: int) -> tuple[str, str] | None:
        if not (task := author.prose("task", PROMPT.part("invent", shown=shown[number]), sample=number + 1)):
            return None
        drafts = (author.draft(task, examples=seeds[:2], sample=sample) for sample in range(1, settings.samples + 1))
        if not (draft := next((draft for draft in drafts if not try_out(draft).went_wrong), None)):
            return None
        return author.prose("task", PROMPT.part("align", task=task, plan=draft.text)) or task, draft.text

    yield from example_lessons(author)
    taken = {default_process(task.prompt) for task in (*tasks.validation, *tasks.test)}
    taken |= {default_process(prompt) for prompt, _ in seeds}
    for task, plan in filter(None, author.each(invented, range(settings.tasks))):
        if default_process(task) not in taken:
            taken.add(default_process(task))
            yield _imitation(author, task, plan)


def _imitation(author: Author, task: str, plan: str) -> PlanLesson:
    return PlanLesson((author.system, request_for(task)), json.dumps({"plan": plan}))


def _reply(draft: PlanDraft) -> str:
    """As the model wrote it, so that DPO moves against what it really says."""
    return draft.dialogue[-1].content if draft.dialogue else json.dumps({"plan": draft.text})
