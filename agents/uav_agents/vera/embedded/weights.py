"""The pretrained encoder, and the file that holds what training changed in it."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from uav_agents.vera.embedded.network import LAYERS, Pieces
from uav_agents.vera.embedded.units import TextUnit
from uav_agents.vera.hub import cached_model
from uav_schemas import InputError
from uav_schemas.files import write_atomically

ENCODER = "sentence-transformers/all-MiniLM-L12-v2"
ENCODER_REVISION = "a50ef00143b4d5391434df20ae11632588ac25be"
READER_FORMAT = 1
_GROUP, _LEVELS = 32, 7
_MOST_PIECES_OF_A_WORD, _LONGEST_WORD = 4, 30

Weights = dict[str, NDArray[Any]]


def encoder_folder() -> Path:
    return cached_model(ENCODER, ENCODER_REVISION, ("model.safetensors", "vocab.txt"), megabytes=134)


def pretrained() -> Weights:
    tensors = safetensors.numpy.load_file(encoder_folder() / "model.safetensors")
    used = ("embeddings.", *(f"encoder.layer.{layer}." for layer in range(LAYERS)))
    return {name: tensor for name, tensor in tensors.items() if name.startswith(used) and "position_ids" not in name}


class WordPieces:
    def __init__(self) -> None:
        lines = (encoder_folder() / "vocab.txt").read_text("utf-8").split("\n")
        self._ids = {piece: number for number, piece in enumerate(lines)}
        self._open, self._close = self._ids["[CLS]"], self._ids["[SEP]"]

    def is_whole(self, word: str) -> bool:
        return word in self._ids

    def ids_of(self, words: str) -> list[int]:
        """WordPiece: the longest known piece each time. The start of a very long word says enough."""
        ids: list[int] = []
        for word in words.split():
            start, word = 0, word[:_LONGEST_WORD]
            while start < len(word):
                prefix = "##" if start else ""
                stop = next((s for s in range(len(word), start, -1) if prefix + word[start:s] in self._ids), start + 1)
                ids.append(self._ids.get(prefix + word[start:stop], self._ids["[UNK]"]))
                start = stop
        return ids[:_MOST_PIECES_OF_A_WORD] or [self._ids["[UNK]"]]

    def pieces(self, units: Sequence[TextUnit]) -> Pieces:
        ids, shapes, starts = [self._open], [0], []
        for unit in units:
            starts.append(len(ids))
            ids += self.ids_of(unit.word)
            shapes += [unit.shape] * (len(ids) - len(shapes))
        return Pieces([*ids, self._close], [*shapes, 0], [*starts, len(ids)])


def save_reader(trained: Mapping[str, NDArray[Any]], path: Path) -> None:
    """The encoder's matrices are stored as their change, in 4 bits a weight; tables of words in 8; the rest in 16."""
    base = pretrained()
    tensors: Weights = {}
    for name, tensor in trained.items():
        if name in base and np.array_equal(tensor, base[name]):
            continue
        if name in base and tensor.ndim == 2:
            change = (tensor - base[name]).reshape(-1, _GROUP)
            step = np.maximum(abs(change).max(1, keepdims=True) / _LEVELS, 1e-6).astype(np.float16)
            levels = (np.clip(np.rint(change / step), -_LEVELS, _LEVELS) + _LEVELS).astype(np.uint8)
            tensors |= {f"{name}:levels": levels[:, ::2] << 4 | levels[:, 1::2], f"{name}:step": step}
        elif name.endswith(".table") or name == "words":
            step = np.maximum(abs(tensor).max(keepdims=True) / 127, 1e-6)
            tensors |= {f"{name}:bytes": np.rint(tensor / step).astype(np.int8), f"{name}:step": step}
        else:
            tensors[name] = tensor if name.endswith(".keys") else tensor.astype(np.float16)
    about = {"schema_version": READER_FORMAT, "base": ENCODER}
    write_atomically(path, safetensors.numpy.save(tensors, metadata={"reader": json.dumps(about)}))


def is_reader(path: Path) -> bool:
    """Whether the file holds a tagger, and not a sequence-to-sequence adapter."""
    try:
        with safe_open(path, "numpy") as file:
            about = (file.metadata() or {}).get("reader")
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: not weights from `uav-eval train` ({error})") from None
    if about and (version := json.loads(about)["schema_version"]) != READER_FORMAT:
        raise InputError(f"{path}: reader format {version} is newer than this release reads")
    return about is not None


def load_reader(path: Path) -> Weights:
    if not is_reader(path):
        raise InputError(f"{path}: an adapter of the sequence-to-sequence model, not a reader")
    weights, stored = pretrained(), safetensors.numpy.load_file(path)
    for key, tensor in stored.items():
        name, _, part = key.partition(":")
        if part == "levels":
            levels = np.stack([tensor >> 4, tensor & 15], -1).reshape(-1, _GROUP).astype(np.float32) - _LEVELS
            weights[name] = weights[name] + (levels * stored[f"{name}:step"]).reshape(weights[name].shape)
        elif part == "bytes":
            weights[name] = tensor * stored[f"{name}:step"]
        elif not part:
            weights[name] = tensor if name.endswith(".keys") else tensor.astype(np.float32)
    return weights
