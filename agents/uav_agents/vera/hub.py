"""Pretrained models, downloaded once into the Hugging Face cache."""

from collections.abc import Sequence
from pathlib import Path

from uav_schemas import InputError


def cached_model(model: str, revision: str, file_names: Sequence[str], *, megabytes: int) -> Path:
    """The folder that holds the files."""
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(model, name, revision=revision) for name in file_names]
    except OSError as error:
        raise InputError(
            f"the model {model} ({megabytes} MB) is not cached and could not be downloaded ({type(error).__name__}). "
            f"With a network, run `hf download {model} {' '.join(file_names)} --revision {revision}`, "
            "and copy the Hugging Face cache here if need be"
        ) from None
    return Path(paths[0]).parent
