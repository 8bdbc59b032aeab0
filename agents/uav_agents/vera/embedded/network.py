"""The reader's network, written once for numpy, which runs it, and PyTorch, which trains it.

A BERT encoder gives each word a vector. From those come a tag for each word; from the mean over a mention, its role
and flags; and from two mentions and the words between them, their links.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from uav_agents.vera.embedded.graph import FLAGS, LINKS, ROLES, TAGS
from uav_agents.vera.embedded.units import Shape, TextUnit, alike

WIDTH, HEADS, PAIR_WIDTH = 384, 12, 192
MOST_PIECES = 512
LAYERS = 10
"""Of the encoder's 12. Its last ones serve the meaning of a whole sentence, not that of each word."""
FROZEN_LAYERS = 2
"""Shapes and learnt word vectors enter above these, so that training need not go back through them."""
_WORD_WIDTH = 32
"""Of a word's own learnt vector, which soon parts words that pretraining holds alike, such as above and below."""
_FARTHEST, _MOST_STOPS = 5, 2
HEAD_SHAPES = {
    "word": (WIDTH, _WORD_WIDTH),
    "tag": (len(TAGS), WIDTH),
    "node": (WIDTH, WIDTH),
    "role": (len(ROLES), WIDTH),
    "flag": (len(FLAGS), WIDTH),
    "source": (2 * PAIR_WIDTH, WIDTH),
    "target": (2 * PAIR_WIDTH, WIDTH),
    "between": (PAIR_WIDTH, WIDTH),
    "pair": (PAIR_WIDTH, PAIR_WIDTH),
    "link": (len(LINKS), PAIR_WIDTH),
}
TABLE_SHAPES = {
    "words": (30_522, _WORD_WIDTH),
    "shapes": (len(Shape), WIDTH),
    "layouts": ((2 * _FARTHEST + 1) * (_MOST_STOPS + 1) * 2, PAIR_WIDTH),
}

Array = Any


class Operations(NamedTuple):
    linear: Callable[[Array, Array, Array], Array]
    norm: Callable[[Array, Array, Array], Array]
    gelu: Callable[[Array], Array]
    tanh: Callable[[Array], Array]
    attend: Callable[[Array, Array, Array, Array], Array]
    dropout: Callable[[Array], Array] = lambda hidden: hidden


NUMPY = Operations(
    linear=lambda x, weight, bias: (x.reshape(-1, x.shape[-1]) @ weight.T + bias).reshape(*x.shape[:-1], len(bias)),
    norm=lambda x, scale, bias: (
        (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-12) * scale + bias
    ),
    gelu=lambda x: 0.5 * x * (1 + special.erf(x * 0.5**0.5)),
    tanh=np.tanh,
    attend=lambda q, k, v, padding: special.softmax(q @ k.swapaxes(-1, -2) * q.shape[-1] ** -0.5 + padding, -1) @ v,
)


class Pieces(NamedTuple):
    """An instruction in the encoder's vocabulary. Unit n has the pieces from `starts[n]` up to `starts[n + 1]`."""

    ids: list[int]
    shapes: list[int]
    starts: list[int]


class Mentions(NamedTuple):
    """For each mention, weights over the pieces: its own, and those before it. For each pair, how they lie."""

    own: NDArray[np.float32]
    earlier: NDArray[np.float32]
    layouts: NDArray[np.int64]


def mentions_of(ranges: Sequence[tuple[int, int]], units: Sequence[TextUnit], pieces: Pieces, text: str) -> Mentions:
    """`ranges` are the units [first, stop) of each mention, in the order of the text."""
    own, earlier = np.zeros((2, len(ranges), len(pieces.ids)), np.float32)
    for row, (first, stop) in enumerate(ranges):
        own[row, pieces.starts[first] : pieces.starts[stop]] = 1 / (pieces.starts[stop] - pieces.starts[first])
        earlier[row, : pieces.starts[first]] = 0.25
    stops = np.cumsum([unit.word in (".", ";", "!", "?") for unit in units])[[first for first, _ in ranges]]
    phrases = [text[units[first].span[0] : units[stop - 1].span[1]] for first, stop in ranges]
    repeats = np.array([[alike(a, b) for b in phrases] for a in phrases], np.int64).reshape(len(ranges), len(ranges))
    order = np.arange(len(ranges))
    apart = np.clip(order[None] - order[:, None], -_FARTHEST, _FARTHEST) + _FARTHEST
    sentences = np.minimum(abs(stops[None] - stops[:, None]), _MOST_STOPS)
    return Mentions(own, earlier, ((apart * (_MOST_STOPS + 1) + sentences) * 2 + repeats).astype(np.int64))


@dataclass(frozen=True)
class TaggerNetwork:
    """Every array has a batch as its first axis. Outputs are logits."""

    weights: Mapping[str, Array]
    ops: Operations = NUMPY

    def encode(self, ids: Array, shapes: Array, positions: Array, padding: Array) -> Array:
        weights, ops = self.weights, self.ops
        hidden = (
            weights["embeddings.word_embeddings.weight"][ids] + weights["embeddings.token_type_embeddings.weight"][0]
        )
        hidden = self._norm("embeddings", hidden + weights["embeddings.position_embeddings.weight"][positions])
        for layer in range(LAYERS):
            at = f"encoder.layer.{layer}"
            if layer == FROZEN_LAYERS:
                hidden = ops.dropout(hidden + weights["shapes"][shapes] + self._linear("word", weights["words"][ids]))
            queries, keys, values = (
                self._linear(f"{at}.attention.self.{part}", hidden).reshape(*ids.shape, HEADS, -1).swapaxes(1, 2)
                for part in ("query", "key", "value")
            )
            attended = ops.attend(queries, keys, values, padding[:, None, None, :]).swapaxes(1, 2).reshape(hidden.shape)
            attended = self._linear(f"{at}.attention.output.dense", attended)
            hidden = self._norm(f"{at}.attention.output", hidden + ops.dropout(attended))
            inner = ops.gelu(self._linear(f"{at}.intermediate.dense", hidden))
            hidden = self._norm(f"{at}.output", hidden + self._linear(f"{at}.output.dense", inner))
        return hidden

    def encode_one(self, pieces: Pieces) -> Array:
        """With numpy, a batch of one."""
        ids = np.array([pieces.ids])
        return self.encode(ids, np.array([pieces.shapes]), np.arange(ids.shape[1]), np.zeros(ids.shape, np.float32))

    def tags(self, hidden: Array) -> Array:
        return self._linear("tag", hidden)

    def relate(self, hidden: Array, own: Array, earlier: Array, layouts: Array) -> tuple[Array, Array, Array]:
        """Roles and flags by mention, and links by source and target."""
        nodes = own @ hidden
        nodes = nodes + self.ops.gelu(self._linear("node", nodes))
        sources, targets = self._linear("source", nodes)[:, :, None], self._linear("target", nodes)[:, None]
        passed = earlier @ self._linear("between", hidden)
        pairs = (
            sources[..., :PAIR_WIDTH]
            + targets[..., :PAIR_WIDTH]
            + sources[..., PAIR_WIDTH:] * targets[..., PAIR_WIDTH:]
        )
        pairs = pairs + self.ops.tanh(passed[:, None] - passed[:, :, None]) + self.weights["layouts"][layouts]
        pairs = pairs + self.ops.gelu(self._linear("pair", self.ops.gelu(pairs)))
        return self._linear("role", nodes), self._linear("flag", nodes), self._linear("link", self.ops.gelu(pairs))

    def _linear(self, name: str, inputs: Array) -> Array:
        return self.ops.linear(inputs, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _norm(self, name: str, inputs: Array) -> Array:
        return self.ops.norm(inputs, self.weights[f"{name}.LayerNorm.weight"], self.weights[f"{name}.LayerNorm.bias"])
