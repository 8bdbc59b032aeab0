"""Low-rank fine-tuning of the base model on pairs of text, on a CPU. It resumes from its last checkpoint."""

import hashlib
import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import safetensors.numpy
import sentencepiece
import torch
from transformers import T5Config, T5Model

from uav_agents.vera.embedded.base_model import END, START, UNKNOWN, Adapter, base_folder

RANK = 24
LEARNING_RATE = 2e-3
TOKENS_PER_BATCH = 900
_WARM_UP_STEPS = 40
_CHECKPOINT_STEPS = 100
_IGNORED = -100

Encoded = tuple[list[int], list[int]]


class _Reader:
    """The frozen base, low-rank updates to each of its linear maps, and an output layer over a few words."""

    def __init__(self, words: Sequence[str], tokenizer: Any) -> None:
        folder = base_folder()
        weights = {k: torch.from_numpy(v) for k, v in safetensors.numpy.load_file(folder / "model.safetensors").items()}
        self.model = T5Model(T5Config.from_pretrained(folder, dropout_rate=0.0, dense_act_fn="gelu_pytorch_tanh"))
        self.model.load_state_dict(weights, strict=False)
        self.model.requires_grad_(False).eval()
        self.source_embedding = weights["shared.weight"]
        pieces = [[tokenizer.piece_to_id(w)] if w in (START, END, UNKNOWN) else tokenizer.encode(w) for w in words]
        self.trained = {
            name: torch.stack([weights[source][ids].mean(0) for ids in pieces]).requires_grad_()
            for name, source in (("embedding", "shared.weight"), ("head", "lm_head.weight"))
        }
        for name, module in self.model.named_modules():
            if isinstance(module, torch.nn.Linear):
                self._adapt(name, module)

    def _adapt(self, name: str, module: Any) -> None:
        down = (torch.randn(RANK, module.in_features) / module.in_features**0.5).requires_grad_()
        up = torch.zeros(module.out_features, RANK, requires_grad=True)
        self.trained |= {f"{name}.down": down, f"{name}.up": up}

        def forward(inputs: Any) -> Any:
            rows = inputs.reshape(-1, module.in_features)
            return (rows @ module.weight.T).addmm_(rows @ down.T, up.T).view(*inputs.shape[:-1], -1)

        module.forward = forward

    def loss(self, batch: Sequence[Encoded]) -> Any:
        def padded(rows: list[list[int]], value: int) -> Any:
            return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=value)

        source, labels = padded([s for s, _ in batch], 0), padded([t for _, t in batch], _IGNORED)
        hidden = self.model(
            inputs_embeds=self.source_embedding[source],
            attention_mask=source != 0,
            decoder_inputs_embeds=self.trained["embedding"][padded([[0, *t[:-1]] for _, t in batch], 0)],
            use_cache=False,
        ).last_hidden_state
        logits = hidden @ self.trained["head"].T
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), ignore_index=_IGNORED)


def _batches(examples: list[Encoded], rng: random.Random) -> list[list[Encoded]]:
    """Examples of like length go together, so that little time is spent on padding."""
    batches: list[list[Encoded]] = [[]]
    rng.shuffle(examples)
    for example in sorted(examples, key=lambda pair: (len(pair[0]) // 4, len(pair[1]))):
        if sum(len(source) + len(target) for source, target in batches[-1]) > TOKENS_PER_BATCH:
            batches.append([])
        batches[-1].append(example)
    rng.shuffle(batches)
    return batches


def fit(
    pairs: Sequence[tuple[str, str]],
    words: Sequence[str],
    out: Path,
    *,
    seed: int = 0,
    report: Callable[[int, int, float], None] = lambda step, steps, loss: None,
) -> None:
    """One pass over (input, output) pairs; each output is made of `words`. Writes the adapter to `out`."""
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    vocabulary = (START, END, UNKNOWN, *words)
    index = {word: number for number, word in enumerate(vocabulary)}
    tokenizer = sentencepiece.SentencePieceProcessor(model_file=str(base_folder() / "spiece.model"))
    encoded = [
        (tokenizer.encode(text, add_eos=True), [index[w] for w in (*target.split(), END)]) for text, target in pairs
    ]
    batches = _batches(encoded, random.Random(seed))
    reader = _Reader(vocabulary, tokenizer)
    optimiser = torch.optim.AdamW(reader.trained.values(), betas=(0.9, 0.98), weight_decay=0.0, fused=True)

    checkpoint = out.with_suffix(f".{hashlib.sha256(repr(batches).encode()).hexdigest()[:12]}.checkpoint")
    done = 0
    if checkpoint.exists():
        done, tensors, state = torch.load(checkpoint)
        for name, tensor in reader.trained.items():
            tensor.data.copy_(tensors[name])
        optimiser.load_state_dict(state)
    for step, batch in enumerate(batches[done:], done + 1):
        share = min(step / _WARM_UP_STEPS, 1.0, (len(batches) - step + 1) / (0.7 * len(batches)))
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * share
        loss = reader.loss(batch)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(reader.trained.values(), 1.0, foreach=True)
        optimiser.step()
        report(step, len(batches), loss.item())
        if step % _CHECKPOINT_STEPS == 0 or step == len(batches):
            Adapter({name: tensor.detach().numpy() for name, tensor in reader.trained.items()}, vocabulary).save(out)
            torch.save((step, reader.trained, optimiser.state_dict()), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
    checkpoint.unlink()
