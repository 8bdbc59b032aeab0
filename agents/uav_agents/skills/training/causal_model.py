"""A Hugging Face causal model in this process: it answers as a chat model, and learns through a LoRA adapter."""

import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import peft
import torch
import transformers

from uav_agents.chat import Message, Reply
from uav_agents.chat.model import JsonSchema
from uav_agents.skills.training.lessons import PlanLesson
from uav_schemas.errors import InputError
from uav_schemas.skills import FineTuningSettings

_PLAIN_TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:"
"""For a base model, which has none."""


class CausalModel:
    """On a GPU if there is one. Sample 0 is greedy. Replies are not held to a schema, and no remote code is run."""

    def __init__(self, name: str, settings: FineTuningSettings) -> None:
        self.name, self.settings = name, settings
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        dtype = torch.bfloat16 if self._device == "cuda" and torch.cuda.is_bf16_supported() else torch.float32
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            network: Any = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(f"{name} cannot be loaded as a causal model: {str(error).splitlines()[0]}") from None
        self._network = network.to(self._device).eval()
        self._tokenizer.chat_template = self._tokenizer.chat_template or _PLAIN_TEMPLATE
        self._context: int = getattr(network.config, "max_position_embeddings", 1 << 30)

    def chat(
        self,
        messages: Sequence[Message],
        *,
        schema: JsonSchema | None = None,
        sample: int = 0,
        likelihoods: bool = False,
    ) -> Reply:
        began, prompt = time.monotonic(), self._tensor(self._prompt(messages), room=1)
        most = min(self.settings.max_tokens, self._context - prompt.shape[1])
        torch.manual_seed(self.settings.seed * 1_000_003 + sample)
        sampling = {"do_sample": True, "temperature": self.settings.temperature} if sample else {"do_sample": False}
        whole = self._network.generate(
            input_ids=prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=most, **sampling
        )
        written = whole[0, prompt.shape[1] :]
        text = self._tokenizer.decode(written, skip_special_tokens=True)
        return Reply(text=text, tokens=whole.shape[1], seconds=time.monotonic() - began, truncated=len(written) == most)

    def learn(self, lessons: Sequence[PlanLesson], report: Callable[[str], None]) -> list[float]:
        """The mean loss of each epoch. A lesson with a bad reply takes DPO's loss against the model as it came,
        -log sigmoid(beta (margin - margin at the start)); one without takes the cross-entropy of its good reply.
        """
        settings = self.settings
        torch.manual_seed(settings.seed)
        with torch.no_grad():
            pending = [(lesson, None if lesson.bad is None else self.margin(lesson)) for lesson in lessons]
        adapter = peft.LoraConfig(r=settings.rank, lora_alpha=2 * settings.rank, target_modules="all-linear")
        # It stays in evaluation mode: dropout would make the margins differ from those at the start.
        self._network = peft.get_peft_model(self._network, adapter).eval()
        weights = [weight for weight in self._network.parameters() if weight.requires_grad]
        optimiser, chance, means = torch.optim.AdamW(weights, settings.learning_rate), random.Random(settings.seed), []
        for epoch in range(1, settings.epochs + 1):
            chance.shuffle(pending)
            losses = []
            for first in range(0, len(pending), settings.batch):
                for lesson, reference in (batch := pending[first : first + settings.batch]):
                    if reference is None:
                        loss = -self._log_probabilities(lesson.dialogue, lesson.good).mean()
                    else:
                        loss = -torch.nn.functional.logsigmoid(settings.beta * (self.margin(lesson) - reference))
                    (loss / len(batch)).backward()
                    losses.append(loss.item())
                torch.nn.utils.clip_grad_norm_(weights, 1.0)
                optimiser.step()
                optimiser.zero_grad()
            means.append(fmean(losses))
            report(f"epoch {epoch} of {settings.epochs}: loss {means[-1]:.4f}")
        self._network = self._network.merge_and_unload()
        return means

    def margin(self, lesson: PlanLesson) -> Any:
        """By how much the good reply is likelier than the bad one, in nats."""
        good, bad = (self._log_probabilities(lesson.dialogue, reply or "").sum() for reply in (lesson.good, lesson.bad))
        return good - bad

    def save(self, folder: Path) -> None:
        self._network.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def _log_probabilities(self, dialogue: Sequence[Message], reply: str) -> Any:
        """Of each token of the reply, and of its end."""
        prompt = self._prompt(dialogue)
        written = self._tokenizer.encode(reply + (self._tokenizer.eos_token or ""), add_special_tokens=False)
        tokens = self._tensor(prompt + written)
        logits = self._network(input_ids=tokens).logits[0, len(prompt) - 1 : -1].float()
        return -torch.nn.functional.cross_entropy(logits, tokens[0, len(prompt) :], reduction="none")

    def _prompt(self, messages: Sequence[Message]) -> list[int]:
        turns = [message._asdict() for message in messages]
        text = self._tokenizer.apply_chat_template(
            turns, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def _tensor(self, tokens: list[int], room: int = 0) -> Any:
        if len(tokens) + room > self._context:
            raise InputError(f"{self.name} takes {self._context:,} tokens, and a dialogue has {len(tokens):,}")
        return torch.tensor([tokens], device=self._device)
