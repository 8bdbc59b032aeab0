"""Low-rank fine-tuning of the base model on pairs of text, on a CPU. It resumes from its last checkpoint."""

import hashlib
import random
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

import sentencepiece
import torch

from uav_agents.vera.sketches.base_model import END, START, UNKNOWN, Adapter, base_folder
from uav_agents.vera.sketches.training.network import Encoded, Network

LEARNING_RATE = 2e-3
FURTHER_LEARNING_RATE = 1.2e-3
TOKENS_PER_BATCH = 1200
_WARM_UP_STEPS = 40
_CHECKPOINT_STEPS = 200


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
    start_from: Adapter | None = None,
    batch_size: int | None = None,
    report: Callable[[int, int, float], None] = lambda step, steps, loss: None,
) -> None:
    """One pass over (input, output) pairs; each output is made of `words`. Writes the adapter to `out`.

    With `batch_size`, the pairs are taken as they come, so that the steps do not depend on the outputs' lengths.
    """
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    vocabulary = (START, END, UNKNOWN, *words)
    index = {word: number for number, word in enumerate(vocabulary)}
    tokenizer = sentencepiece.SentencePieceProcessor(model_file=str(base_folder() / "spiece.model"))
    encoded = [
        (tokenizer.encode(text, add_eos=True), [index[w] for w in (*target.split(), END)]) for text, target in pairs
    ]
    if batch_size:
        batches = [encoded[at : at + batch_size] for at in range(0, len(encoded), batch_size)]
    else:
        batches = _batches(encoded, random.Random(seed))
    network = Network(vocabulary, tokenizer)
    if start_from:
        for name, tensor in network.trained.items():
            if name not in ("embedding", "head"):
                tensor.data.copy_(torch.from_numpy(start_from.tensors[name]))
        for name, word in product(("embedding", "head"), set(vocabulary) & set(start_from.words)):
            row = start_from.tensors[name][start_from.words.index(word)]
            network.trained[name].data[index[word]] = torch.from_numpy(row)
    peak = FURTHER_LEARNING_RATE if start_from else LEARNING_RATE
    optimiser = torch.optim.AdamW(network.trained.values(), betas=(0.9, 0.98), weight_decay=0.0, fused=True)

    checkpoint = out.with_suffix(f".{hashlib.sha256(repr(batches).encode()).hexdigest()[:12]}.checkpoint")
    done = 0
    if checkpoint.exists():
        done, tensors, state = torch.load(checkpoint)
        for name, tensor in network.trained.items():
            tensor.data.copy_(tensors[name])
        optimiser.load_state_dict(state)
    for step, batch in enumerate(batches[done:], done + 1):
        share = min(step / _WARM_UP_STEPS, 1.0, (len(batches) - step + 1) / (0.7 * len(batches)))
        optimiser.param_groups[0]["lr"] = peak * share
        loss = network.loss(batch)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.trained.values(), 1.0, foreach=True)
        optimiser.step()
        report(step, len(batches), loss.item())
        if step % _CHECKPOINT_STEPS == 0 or step == len(batches):
            Adapter({name: tensor.detach().numpy() for name, tensor in network.trained.items()}, vocabulary).save(out)
            torch.save((step, network.trained, optimiser.state_dict()), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
    checkpoint.unlink()
