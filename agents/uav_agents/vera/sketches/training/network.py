"""T5 for fine-tuning on a CPU: frozen weights, low-rank updates, and an output layer over a few words.

Maps that read the same input are stacked and share one update. Their products run in bfloat16 where the
processor has it, which is four times faster; attention and the residual stream stay in float32.
"""

import math
from collections.abc import Sequence
from typing import Any

import safetensors.numpy
import torch
from torch.nn import functional

from uav_agents.vera.sketches.base_model import END, HEADS, LAYERS, START, UNKNOWN, base_folder, stacked

RANK = 32
EMBEDDING_NOISE = 0.2
_BUCKETS, _FARTHEST = 32, 128
_IGNORED = -100

Encoded = tuple[list[int], list[int]]


class Network:
    def __init__(self, words: Sequence[str], tokenizer: Any) -> None:
        loaded = safetensors.numpy.load_file(base_folder() / "model.safetensors")
        self.weights = {name: torch.from_numpy(array) for name, array in loaded.items()}
        self.dtype = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        self.frozen: dict[str, Any] = {}
        pieces = [[tokenizer.piece_to_id(w)] if w in (START, END, UNKNOWN) else tokenizer.encode(w) for w in words]
        self.trained = {
            name: torch.stack([self.weights[source][ids].mean(0) for ids in pieces]).requires_grad_()
            for name, source in (("embedding", "shared.weight"), ("head", "lm_head.weight"))
        }
        self.loss([([1], [1])])  # creates every update

    def loss(self, batch: Sequence[Encoded]) -> Any:
        source, labels = _padded([s for s, _ in batch], 0), _padded([t for _, t in batch], _IGNORED)
        padding = torch.zeros(source.shape).masked_fill(source == 0, -1e9)[:, None, None, :]
        embedded = self.weights["shared.weight"][source]
        # Noise keeps the model from leaning on the exact words of a wording.
        embedded += EMBEDDING_NOISE * embedded.std(-1, keepdim=True) * torch.randn_like(embedded)
        memory = self._stack("encoder", embedded, self._position_bias("encoder", source.shape[1]) + padding)
        previous = self.trained["embedding"][_padded([[0, *t[:-1]] for _, t in batch], 0)]
        future = torch.full((labels.shape[1],) * 2, -1e9).triu(1)
        bias = self._position_bias("decoder", labels.shape[1]) + future
        logits = self._stack("decoder", previous, bias, memory, padding) @ self.trained["head"].T
        return functional.cross_entropy(logits.flatten(0, 1), labels.flatten(), ignore_index=_IGNORED)

    def _stack(self, side: str, hidden: Any, bias: Any, memory: Any = None, padding: Any = None) -> Any:
        for layer in range(LAYERS):
            at = f"{side}.block.{layer}.layer"
            normed = self._norm(f"{at}.0.layer_norm", hidden)
            queries, keys, values = self._linear(f"{at}.0.SelfAttention.q+k+v", normed).float().chunk(3, -1)
            attended = _attend(queries, keys, values, bias)
            hidden = hidden + self._linear(f"{at}.0.SelfAttention.o", attended)
            if memory is not None:
                queries = self._linear(f"{at}.1.EncDecAttention.q", self._norm(f"{at}.1.layer_norm", hidden)).float()
                keys, values = self._linear(f"{at}.1.EncDecAttention.k+v", memory).float().chunk(2, -1)
                hidden = hidden + self._linear(f"{at}.1.EncDecAttention.o", _attend(queries, keys, values, padding))
            at += ".1" if memory is None else ".2"
            normed = self._norm(f"{at}.layer_norm", hidden)
            gate, value = self._linear(f"{at}.DenseReluDense.wi_0+wi_1", normed).chunk(2, -1)
            gated = functional.gelu(gate.contiguous(), approximate="tanh") * value
            hidden = hidden + self._linear(f"{at}.DenseReluDense.wo", gated)
        return self._norm(f"{side}.final_layer_norm", hidden)

    def _norm(self, name: str, hidden: Any) -> Any:
        scale = torch.rsqrt(torch.linalg.vector_norm(hidden, dim=-1, keepdim=True) ** 2 / hidden.shape[-1] + 1e-6)
        return hidden * scale * self.weights[f"{name}.weight"]

    def _linear(self, name: str, inputs: Any) -> Any:
        if name not in self.frozen:
            weight = torch.cat([self.weights[part] for part in stacked(name)])
            self.frozen[name] = weight.to(self.dtype)
            self.trained[f"{name}.down"] = (
                torch.randn(RANK, weight.shape[1]) / weight.shape[1] ** 0.5
            ).requires_grad_()
            self.trained[f"{name}.up"] = torch.zeros(weight.shape[0], RANK, requires_grad=True)
        down, up = (self.trained[f"{name}.{part}"].to(self.dtype) for part in ("down", "up"))
        rows = inputs.flatten(0, 1).to(self.dtype)
        return (rows @ self.frozen[name].T).addmm_(rows @ down.T, up.T).unflatten(0, inputs.shape[:2])

    def _position_bias(self, side: str, length: int) -> Any:
        offsets = torch.arange(length)[None, :] - torch.arange(length)[:, None]
        count = _BUCKETS // 2 if side == "encoder" else _BUCKETS
        distance = offsets.abs() if side == "encoder" else (-offsets).clamp(min=0)
        exact = count // 2
        far = exact + (torch.log(distance.clamp(min=1) / exact) / math.log(_FARTHEST / exact) * (count - exact)).long()
        buckets = torch.where(distance < exact, distance, far.clamp(max=count - 1))
        if side == "encoder":
            buckets += (offsets > 0) * count
        table = self.weights[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        return table[buckets].permute(2, 0, 1)


def _attend(queries: Any, keys: Any, values: Any, bias: Any) -> Any:
    queries, keys, values = (part.unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in (queries, keys, values))
    attended = functional.scaled_dot_product_attention(queries, keys, values, attn_mask=bias, scale=1.0)
    return attended.transpose(1, 2).flatten(2)


def _padded(rows: list[list[int]], value: int) -> Any:
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=value)
