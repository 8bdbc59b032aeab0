"""The pretrained model that adapters build on, and the file format of an adapter."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from uav_agents.vera.hub import cached_model
from uav_schemas import InputError
from uav_schemas.files import write_atomically

BASE_MODEL = "google/flan-t5-small"
BASE_REVISION = "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab"
BASE_FILES = ("config.json", "model.safetensors", "spiece.model")
LAYERS, HEADS = 8, 6
START, END, UNKNOWN = "<pad>", "</s>", "<unk>"
ADAPTER_FORMAT = 2
SKETCH_ADAPTER = Path(__file__).with_name("sketch.safetensors")
FORMULA_ADAPTER = Path(__file__).with_name("formula.safetensors")


def base_folder() -> Path:
    return cached_model(BASE_MODEL, BASE_REVISION, BASE_FILES, megabytes=310)


def stacked(name: str) -> list[str]:
    """The base's weights that a name such as `….SelfAttention.q+k+v` stands for, one on top of the next."""
    module, _, parts = name.rpartition(".")
    return [f"{module}.{part}.weight" for part in parts.split("+")]


@dataclass(frozen=True)
class Adapter:
    """`NAME.up @ NAME.down` is added to the weights `stacked(NAME)`. `embedding` and `head` span the output words."""

    tensors: dict[str, NDArray[np.float32]]
    words: tuple[str, ...]

    def save(self, path: Path) -> None:
        about = {"schema_version": ADAPTER_FORMAT, "base": BASE_MODEL, "words": self.words}
        stored: dict[str, NDArray[Any]] = {}
        for name, tensor in self.tensors.items():
            step = np.maximum(abs(tensor).max(int(not name.endswith(".up")), keepdims=True) / 127, 1e-9)
            stored |= {name: np.rint(tensor / step).astype(np.int8), f"{name}:step": step}
        write_atomically(path, safetensors.numpy.save(stored, metadata={"about": json.dumps(about)}))

    @staticmethod
    def load(path: Path) -> "Adapter":
        try:
            with safe_open(path, "numpy") as file:
                about = json.loads((file.metadata() or {})["about"])
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise InputError(f"{path}: not an adapter from `uav-eval train` ({error})") from None
        if about["schema_version"] > ADAPTER_FORMAT:
            raise InputError(f"{path}: adapter format {about['schema_version']} is newer than this release reads")
        stored = safetensors.numpy.load_file(path)
        tensors = {
            name: tensor.astype(np.float32) * stored.get(f"{name}:step", 1)
            for name, tensor in stored.items()
            if ":" not in name
        }
        return Adapter(tensors, tuple(about["words"]))
