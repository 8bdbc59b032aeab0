"""The two losses of the fine-tuned baselines, and gradient descent on them."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from uav_agents.skills.training.causal_model import CausalModel, batches
from uav_agents.skills.training.lessons import PlanLesson


def imitate(model: CausalModel, lessons: Sequence[PlanLesson]) -> Iterator[float]:
    """Lowers the cross-entropy of each good reply. Yields the mean loss of each epoch."""

    def losses(batch: Sequence[PlanLesson]) -> Any:
        replies = model.log_probabilities([(lesson.dialogue, lesson.good) for lesson in batch])
        return torch.stack([-tokens.mean() for tokens in replies])

    return _descend(model, lessons, losses, model.settings.epochs, model.settings.learning_rate)


def prefer(model: CausalModel, lessons: Sequence[PlanLesson]) -> Iterator[float]:
    """DPO against the model as it is now: the loss is -log sigmoid(beta (margin - margin at the start))."""
    settings, start = model.settings, dict[PlanLesson, float]()
    with torch.no_grad():
        for batch in _by_platform(model, lessons):
            start.update(zip(batch, margins(model, batch).tolist(), strict=True))

    def losses(batch: Sequence[PlanLesson]) -> Any:
        now = margins(model, batch)
        return -torch.nn.functional.logsigmoid(settings.beta * (now - now.new_tensor([start[each] for each in batch])))

    return _descend(model, lessons, losses, settings.dpo_epochs, settings.dpo_learning_rate)


def margins(model: CausalModel, lessons: Sequence[PlanLesson]) -> Any:
    """By how much each good reply is likelier than the bad one, in nats. A reply in several pairs is read once."""
    pairs = [((lesson.dialogue, lesson.good), (lesson.dialogue, lesson.bad or "")) for lesson in lessons]
    replies = list(dict.fromkeys(reply for pair in pairs for reply in pair))
    tokens = dict(zip(replies, model.log_probabilities(replies), strict=True))
    return torch.stack([tokens[good].sum() - tokens[bad].sum() for good, bad in pairs])


def _by_platform(model: CausalModel, lessons: Sequence[PlanLesson]) -> list[list[PlanLesson]]:
    return batches(lessons, lambda lesson: lesson.dialogue[0], model.settings.batch)


def _descend(
    model: CausalModel,
    lessons: Sequence[PlanLesson],
    losses: Callable[[Sequence[PlanLesson]], Any],
    epochs: int,
    learning_rate: float,
) -> Iterator[float]:
    weights, chance = model.weights_to_train(), random.Random(model.settings.seed)
    optimiser = torch.optim.AdamW(weights, learning_rate)
    for _ in range(epochs):
        total, steps = 0.0, _by_platform(model, chance.sample(lessons, len(lessons)))
        chance.shuffle(steps)
        for batch in steps:
            loss = losses(batch).mean()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            total += loss.item() * len(batch)
        yield total / len(lessons)
