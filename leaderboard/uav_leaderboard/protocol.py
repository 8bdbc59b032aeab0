"""The pre-registered design of the study, read from protocol.toml."""

import tomllib
from enum import StrEnum
from functools import cache
from pathlib import Path

from uav_schemas.base import StrictRecord
from uav_schemas.files import read_text


class MethodRole(StrEnum):
    MAIN = "main"
    ABLATION = "ablation"
    CONTROL = "control"


class Method(StrictRecord):
    label: str
    role: MethodRole = MethodRole.MAIN
    variant: str | None = None


class Criterion(StrictRecord):
    claim: str
    measure: str
    opponents: tuple[str, ...]
    also_better: str | None = None


class Protocol(StrictRecord):
    reference: str
    alpha: float
    models: tuple[str, ...]
    thresholds: dict[str, float]
    slices: dict[str, str]
    methods: dict[str, Method]
    criteria: tuple[Criterion, ...]

    def method(self, name: str) -> Method:
        return self.methods.get(name) or Method(label=name)

    def position(self, name: str) -> int:
        """Where the paper lists a method; unlisted ones come first."""
        return list(self.methods).index(name) if name in self.methods else -1


@cache
def protocol() -> Protocol:
    return Protocol.model_validate(tomllib.loads(read_text(Path(__file__).with_suffix(".toml"))))
