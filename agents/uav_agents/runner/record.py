"""`run.json`: what was run, on what, and where."""

import os
import platform
import shutil
import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any, Literal

from pydantic import Field, NonNegativeInt

from uav_agents.agent import AgentCard
from uav_agents.budget import Budget
from uav_agents.chat import ModelSpec, ServerModel
from uav_schemas.base import Record, added

_PACKAGES = ("uav-nl2stl", "numpy", "numba", "openai", "ctranslate2")
_FREE_TO_CHANGE = ("base_url", "retries")


class RunSettings(Record):
    """All that the user chooses and that may change an answer."""

    agent: str
    model: ModelSpec | None = None
    budget: Budget = Field(default_factory=Budget)
    seed: NonNegativeInt = 0


class Selection(Record):
    """Which tasks a run covers."""

    split: str | None = Field(None, description="Null for a file of inputs")
    dataset_hash: str = Field(description="Of the data that gave the train examples, and the split")
    inputs_hash: str = Field(description="Of the inputs, before the limit and the shard")
    limit: int | None = None
    shard: tuple[int, int] | None = Field(None, description="Part i of n, counted from 1")

    @property
    def partial(self) -> bool:
        return self.limit is not None or self.shard is not None


class Session(Record):
    """One start of a run. The hardware is that of the runner's machine, which need not be the server's."""

    started: datetime
    workers: int
    platform: str
    cpus: int | None
    gpus: tuple[str, ...]
    versions: dict[str, str]
    sent: dict[str, Any] | None = added(
        description="The parameters of a request that asks for a schema and for likelihoods, as they went to the server"
    )
    refused: tuple[str, ...] = added((), "The parameters that the model would not take, which were left out")

    @classmethod
    def now(cls, workers: int, model: ServerModel | None = None) -> "Session":
        return cls(
            started=datetime.now(UTC),
            workers=workers,
            platform=platform.platform(),
            cpus=os.cpu_count(),
            gpus=_gpus(),
            versions={"python": platform.python_version()} | {name: version(name) for name in _PACKAGES},
            sent=model.parameters({"type": "object"}, likelihoods=True) if model else None,
            refused=model.refused if model else (),
        )


class RunRecord(Record):
    schema_version: Literal[1] = 1
    settings: RunSettings
    budget_overrides: dict[str, int | float] = Field(description="Where the budget is not the registered one")
    selection: Selection
    card: AgentCard
    sessions: tuple[Session, ...] = ()


def differences(old: Record, new: Record) -> list[str]:
    """Each value that differs, in words. A server may move between starts."""
    return list(_differences("", old.model_dump(mode="json"), new.model_dump(mode="json")))


def _differences(place: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key not in _FREE_TO_CHANGE:
                yield from _differences(f"{place}.{key}".lstrip("."), old.get(key), new.get(key))
    elif old != new:
        yield f"{place} was {str(old)[:40]} and is now {str(new)[:40]}"


def _gpus() -> tuple[str, ...]:
    if shutil.which("nvidia-smi") is None:
        return ()
    query = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False)
    return tuple(listing.stdout.splitlines()) if listing.returncode == 0 else ()
