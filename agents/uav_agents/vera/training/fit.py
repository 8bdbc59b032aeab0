"""Fine-tuning the reader on a CPU: one pass over the lessons, resumable from its last checkpoint."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from uav_agents.vera.embedded.network import (
    FROZEN_LAYERS,
    HEAD_SHAPES,
    MOST_PIECES,
    TABLE_SHAPES,
    Operations,
    TaggerNetwork,
)
from uav_agents.vera.embedded.weights import Weights, pretrained, save_reader
from uav_agents.vera.training.labels import UNJUDGED, LabelledLesson

ENCODER_RATE, HEAD_RATE, WORD_RATE = 1.8e-4, 8e-4, 4e-3
PIECES_PER_BATCH = 480
DROPOUT = 0.05
_FURTHER = 0.8
_WARM_UP_STEPS = 30
_CHECKPOINT_STEPS = 200
_SHIFTED_SHARE = 0.15
"""Of batches that start at a later position, as the end of a long briefing does."""
_HAS_BF16 = hasattr(torch.cpu, "get_capabilities") and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
"""Where the CPU lacks it, bfloat16 is slower than float32."""

TORCH = Operations(
    linear=functional.linear,
    norm=lambda x, scale, bias: functional.layer_norm(x, scale.shape, scale, bias, 1e-12),
    gelu=functional.gelu,
    tanh=torch.tanh,
    attend=lambda q, k, v, padding: torch.softmax(q @ k.mT * q.shape[-1] ** -0.5 + padding, -1) @ v,
    dropout=lambda x: x * ((torch.rand_like(x) > DROPOUT) / (1 - DROPOUT)) if x.requires_grad else x,
)


def fit(
    examples: Sequence[LabelledLesson],
    out: Path,
    *,
    seed: int = 0,
    start_from: Weights | None = None,
    report: Callable[[int, int, float], None] = lambda step, steps, loss: None,
) -> None:
    """Writes the reader to `out`, at each checkpoint too."""
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
    earlier = start_from or pretrained()
    weights = {name: torch.tensor(array) for name, array in earlier.items() if not name.startswith(("phrasing", "mix"))}
    weights = _new_heads() | weights
    frozen = ("embeddings.", *(f"encoder.layer.{layer}." for layer in range(FROZEN_LAYERS)))
    trained = {name: tensor.requires_grad_() for name, tensor in weights.items() if not name.startswith(frozen)}
    rates = {
        name: WORD_RATE if name == "words" else ENCODER_RATE if "encoder." in name else HEAD_RATE for name in trained
    }
    groups = [
        {"params": [trained[n] for n in trained if rates[n] == rate], "peak": rate}
        for rate in sorted(set(rates.values()))
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    network, batches = TaggerNetwork(weights, TORCH), _batches(examples, Random(seed))

    digest = hashlib.sha256(repr([[example.pieces.ids for example in batch] for batch in batches]).encode())
    checkpoint, done = out.with_suffix(f".{digest.hexdigest()[:12]}.checkpoint"), 0
    if checkpoint.exists():
        done, tensors, state = torch.load(checkpoint)
        for name, tensor in trained.items():
            tensor.data.copy_(tensors[name])
        optimiser.load_state_dict(state)
    for step, batch in enumerate(batches[done:], done + 1):
        share = min(step / _WARM_UP_STEPS, 1.0, (len(batches) - step + 1) / (0.7 * len(batches)))
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * share * (_FURTHER if start_from else 1.0)
        loss = batch_loss(network, batch, Random(step))
        optimiser.zero_grad()
        loss.backward()
        norm = torch.linalg.vector_norm(
            torch.stack([torch.dot(*[t.grad.flatten()] * 2) for t in trained.values()]).sqrt()
        )
        optimiser.grad_scale, optimiser.found_inf = norm.clamp(min=1.0), None  # clipping, within the fused step
        optimiser.step()
        report(step, len(batches), loss.item())
        if step % _CHECKPOINT_STEPS == 0 or step == len(batches):
            save_reader({name: tensor.detach().numpy() for name, tensor in trained.items()}, out)
            torch.save((step, trained, optimiser.state_dict()), checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
    checkpoint.unlink()


def batch_loss(network: TaggerNetwork, batch: Sequence[LabelledLesson], rng: Random) -> Any:
    """The negative log-likelihood of the right graph, per lesson of 32 pieces."""
    ids = _stacked([example.pieces.ids for example in batch], 0)
    positions = torch.arange(ids.shape[1])
    if rng.random() < _SHIFTED_SHARE:
        positions[1:] += rng.randrange(max(1, min(300, MOST_PIECES - ids.shape[1])))
    shapes = _stacked([example.pieces.shapes for example in batch], 0)
    with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BF16):
        hidden = network.encode(ids, shapes, positions, (ids == 0) * -1e9)
    mentions = (_stacked([example.mentions[part] for example in batch], 0) for part in range(3))
    roles, flags, links = network.relate(hidden, *mentions)
    roles = roles.masked_fill(~_stacked([example.possible_roles for example in batch], True), -1e9)
    loss = loss_among(network.tags(hidden), _stacked([example.tags for example in batch], True))
    loss += loss_among(roles, _stacked([example.roles for example in batch], True))
    loss += loss_of_each(flags, _stacked([example.flags for example in batch], UNJUDGED))
    loss += loss_of_each(links, _stacked([example.links for example in batch], UNJUDGED))
    return loss * 32 / PIECES_PER_BATCH


def loss_among(logits: Any, right: Any) -> Any:
    return (logits.logsumexp(-1) - logits.masked_fill(~right, -1e9).logsumexp(-1)).sum()


def loss_of_each(logits: Any, labels: Any) -> Any:
    judged = labels != UNJUDGED
    return functional.binary_cross_entropy_with_logits(logits[judged], labels[judged].float(), reduction="sum")


def _stacked(rows: Sequence[Any], padding: int) -> Any:
    arrays = [np.asarray(row) for row in rows]
    stacked = np.full((len(arrays), *np.max([array.shape for array in arrays], 0)), padding, arrays[0].dtype)
    for row, array in zip(stacked, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(stacked)


def _new_heads() -> dict[str, Any]:
    scales = {"words": 0.0, "shapes": 0.02, "layouts": 0.3}
    heads = {name: torch.randn(shape) * scales[name] for name, shape in TABLE_SHAPES.items()}
    for name, (outputs, inputs) in HEAD_SHAPES.items():
        heads[f"{name}.weight"] = torch.randn(outputs, inputs) * (0.2 if name == "between" else 1.0) / inputs**0.5
        heads[f"{name}.bias"] = torch.full((outputs,), -3.0 if name in ("flag", "link") else 0.0)
    return heads


def _batches(examples: Sequence[LabelledLesson], rng: Random) -> list[list[LabelledLesson]]:
    """Lessons of like length go together, so that little time is spent on padding."""
    batches: list[list[LabelledLesson]] = [[]]
    for example in sorted(rng.sample(examples, len(examples)), key=lambda example: len(example.pieces.ids)):
        if batches[-1] and (len(batches[-1]) + 1) * len(example.pieces.ids) > PIECES_PER_BATCH:
            batches.append([])
        batches[-1].append(example)
    rng.shuffle(batches)
    return batches
