"""The pretrained model that adapters build on, and the file format of an adapter."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from uav_schemas import InputError
from uav_schemas.files import write_atomically

BASE_MODEL = "google/flan-t5-small"
BASE_REVISION = "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab"
BASE_FILES = ("config.json", "model.safetensors", "spiece.model")
LAYERS, HEADS = 8, 6
START, END, UNKNOWN = "<pad>", "</s>", "<unk>"
ADAPTER_FORMAT = 1


def base_folder() -> Path:
    """The base model's files, downloaded once into the Hugging Face cache."""
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(BASE_MODEL, name, revision=BASE_REVISION) for name in BASE_FILES]
    except OSError as error:
        raise InputError(
            f"the model {BASE_MODEL} (310 MB) is not cached and could not be downloaded ({type(error).__name__}). "
            f"With a network, run `hf download {BASE_MODEL} {' '.join(BASE_FILES)} --revision {BASE_REVISION}`, "
            "and copy the Hugging Face cache here if need be"
        ) from None
    return Path(paths[0]).parent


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
        halves = {name: tensor.astype(np.float16) for name, tensor in self.tensors.items()}
        write_atomically(path, safetensors.numpy.save(halves, metadata={"about": json.dumps(about)}))

    @staticmethod
    def load(path: Path) -> "Adapter":
        try:
            with safe_open(path, "numpy") as file:
                about = json.loads((file.metadata() or {})["about"])
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise InputError(f"{path}: not an adapter from `uav-eval train` ({error})") from None
        if about["schema_version"] != ADAPTER_FORMAT:
            raise InputError(f"{path}: adapter format {about['schema_version']} is newer than this release reads")
        tensors = safetensors.numpy.load_file(path)
        return Adapter({name: tensor.astype(np.float32) for name, tensor in tensors.items()}, tuple(about["words"]))
