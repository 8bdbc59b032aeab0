"""A Hugging Face causal model in this process: it answers as a chat model, and learns through a LoRA adapter.

A platform's dialogues all start with its long system prompt, so they go in batches, and what they share is read once.
"""

import inspect
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import peft
import torch
import transformers

from uav_agents.chat import Message, Reply
from uav_agents.chat.model import JsonSchema
from uav_agents.skills.author import Author
from uav_agents.skills.platform import Platform
from uav_schemas.errors import InputError
from uav_schemas.skills import FineTuningSettings

S = TypeVar("S")
T = TypeVar("T")
Dialogue = tuple[Message, ...]

_PLAIN_TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:"
"""For a base model, which has none."""
_CLOSED_STRING = re.compile(r'(?:[^"\\]|\\.)*"', re.DOTALL)


class _ModelRequest(NamedTuple):
    dialogue: Dialogue
    key: str
    sample: int


class _AwaitingBatch(Exception):
    """The question waits for the others of its batch."""


class CausalModel:
    """On a GPU if there is one. Sample 0 is greedy. No remote code is run.

    A reply is a JSON object of one string. Its opening is given to the model, and the string is free.
    """

    def __init__(self, name: str, settings: FineTuningSettings) -> None:
        self.name, self.settings = name, settings
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        dtype = torch.bfloat16 if _has_bfloat16(self._device) else torch.float32
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            network: Any = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise InputError(f"{name} cannot be loaded as a causal model: {str(error).splitlines()[0]}") from None
        self.revision = None if Path(name).is_dir() else _hub_commit(name)
        self._network = network.to(self._device).eval()
        self._tokenizer.chat_template = self._tokenizer.chat_template or _PLAIN_TEMPLATE
        self._context: int = getattr(network.config, "max_position_embeddings", 1 << 30)
        self._padding: int = self._tokenizer.eos_token_id or 0
        # transformers renamed this argument within its version 5.
        self._cache_name = "cache" if "cache" in inspect.signature(network.forward).parameters else "past_key_values"
        self._replies: dict[_ModelRequest, Reply] = {}
        self._waiting: dict[_ModelRequest, None] | None = None
        torch.manual_seed(settings.seed)

    def chat(
        self,
        messages: Sequence[Message],
        *,
        schema: JsonSchema | None = None,
        sample: int = 0,
        likelihoods: bool = False,
    ) -> Reply:
        keys: Any = (schema or {}).get("required", ["reply"])
        question = _ModelRequest(tuple(messages), keys[-1], sample)
        if question not in self._replies:
            if self._waiting is not None:
                self._waiting[question] = None
                raise _AwaitingBatch
            self._answer([question])
        return self._replies[question]

    def together(self, write: Callable[[S], T], items: Sequence[S]) -> list[T]:
        """Runs `write` on each item as far as its next new question, answers those in batches, and runs it again."""
        written: dict[int, T] = {}
        try:
            while len(written) < len(items):
                self._waiting = {}
                for index, item in enumerate(items):
                    with suppress(_AwaitingBatch):
                        written[index] = written[index] if index in written else write(item)
                for batch in batches(self._waiting, lambda q: (q.dialogue[0], q.sample > 0), self.settings.batch):
                    self._answer(batch)
        finally:
            self._waiting = None
        return [written[index] for index in range(len(items))]

    def weights_to_train(self) -> list[Any]:
        """Those of the adapter, which the first call adds. The replies so far are forgotten."""
        self._replies.clear()
        if not isinstance(self._network, peft.PeftModel):
            rank = self.settings.rank
            adapter = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules="all-linear", task_type="CAUSAL_LM")
            # It stays in evaluation mode: dropout would make DPO's margins differ from those at the start.
            self._network = peft.get_peft_model(self._network, adapter).eval()
        return [weight for weight in self._network.parameters() if weight.requires_grad]

    def log_probabilities(self, replies: Sequence[tuple[Dialogue, str]]) -> list[Any]:
        """For each reply to its dialogue: of each of its tokens, and of its end."""
        prompts = [self._encode(self._prompt(dialogue)) for dialogue, _ in replies]
        endings = [self._encode(reply + (self._tokenizer.eos_token or "")) for _, reply in replies]
        rows = [prompt + ending for prompt, ending in zip(prompts, endings, strict=True)]
        width = self._fitting(max(map(len, rows)))
        shared, cache = self._read_shared(prompts)
        # Padding comes last, where no token attends to it.
        tokens = self._tensor([row[shared:] + [self._padding] * (width - len(row)) for row in rows])
        logits = self._network(input_ids=tokens, **cache).logits
        spans = [(len(prompt) - shared, len(row) - shared) for prompt, row in zip(prompts, rows, strict=True)]
        return [
            -torch.nn.functional.cross_entropy(scores[start - 1 : end - 1].float(), row[start:end], reduction="none")
            for scores, row, (start, end) in zip(logits.unbind(), tokens, spans, strict=True)
        ]

    def save(self, folder: Path) -> None:
        """The adapter alone: merged into 16-bit weights, its small changes would be rounded away."""
        self._network.save_pretrained(folder)
        self._tokenizer.save_pretrained(folder)

    def _answer(self, questions: Sequence[_ModelRequest]) -> None:
        openings = [f'{{"{question.key}": "' for question in questions]
        rows = [self._encode(self._prompt(q.dialogue) + text) for q, text in zip(questions, openings, strict=True)]
        width = self._fitting(max(map(len, rows)) + 1) - 1
        with torch.no_grad():
            shared, cache = self._read_shared(rows)
        gaps = [width - len(row) for row in rows]
        padded = [row[:shared] + [self._padding] * gap + row[shared:] for row, gap in zip(rows, gaps, strict=True)]
        sampling = {"temperature": self.settings.temperature} if questions[0].sample else {}

        def texts(tokens: Any) -> list[str]:
            return list(self._tokenizer.batch_decode(tokens[:, width:], skip_special_tokens=True))

        def closed(tokens: Any, *_: Any, **__: Any) -> Any:
            return self._tensor([bool(_CLOSED_STRING.match(text)) for text in texts(tokens)])

        whole = self._network.generate(
            input_ids=self._tensor(padded),
            attention_mask=self._tensor([[1] * shared + [0] * gap + [1] * (width - shared - gap) for gap in gaps]),
            max_new_tokens=min(self.settings.max_tokens, self._context - width),
            stopping_criteria=[closed],
            pad_token_id=self._padding,
            do_sample=bool(sampling),
            **sampling,
            **cache,
        )
        for question, opening, text in zip(questions, openings, texts(whole), strict=True):
            string = _CLOSED_STRING.match(text)
            rest = string[0].replace("\n", r"\n") + "}" if string else text
            self._replies[question] = Reply(text=opening + rest, truncated=not string)

    def _read_shared(self, prompts: Sequence[list[int]]) -> tuple[int, dict[str, Any]]:
        """How many first tokens they share, short of a whole prompt, and the argument that holds their cache."""
        columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
        start = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
        if not start:
            return 0, {}
        cache = transformers.DynamicCache(config=self._network.config)
        self._network(input_ids=self._tensor([start]), use_cache=True, logits_to_keep=1, **{self._cache_name: cache})
        cache.batch_repeat_interleave(len(prompts))
        return len(start), {self._cache_name: cache}

    def _prompt(self, dialogue: Dialogue) -> str:
        turns, render = [message._asdict() for message in dialogue], self._tokenizer.apply_chat_template
        return str(render(turns, add_generation_prompt=True, tokenize=False, enable_thinking=False))

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))

    def _fitting(self, length: int) -> int:
        if length > self._context:
            raise InputError(f"{self.name} takes {self._context:,} tokens, and a dialogue needs {length:,}")
        return length

    def _tensor(self, values: Sequence[object]) -> Any:
        return torch.tensor(values, device=self._device)


class CausalAuthor(Author):
    def __init__(self, model: CausalModel, platform: Platform) -> None:
        super().__init__(model, platform, constrained=False)
        self._causal = model

    def each(self, write: Callable[[S], T], items: Iterable[S]) -> list[T]:
        return self._causal.together(write, list(items))


def batches(items: Iterable[T], kind: Callable[[T], object], size: int) -> list[list[T]]:
    """Each of one kind."""
    groups = defaultdict(list)
    for item in items:
        groups[kind(item)].append(item)
    return [group[first : first + size] for group in groups.values() for first in range(0, len(group), size)]


def _has_bfloat16(device: str) -> bool:
    return bool(torch.cuda.is_bf16_supported() if device == "cuda" else torch.cpu._is_avx512_bf16_supported())


def _hub_commit(name: str) -> str | None:
    """The hub's cache names each snapshot's folder for its commit."""
    path = transformers.utils.cached_file(name, "tokenizer_config.json", local_files_only=True)
    return Path(path).parent.name if path else None
