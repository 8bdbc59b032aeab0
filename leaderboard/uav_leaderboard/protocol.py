"""The pre-registered design of the study, read from protocol.toml."""

import tomllib
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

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
    about: str | None = None


class Criterion(StrictRecord):
    claim: str
    measure: str
    opponents: tuple[str, ...]
    also_better: str | None = None


class TestFamily(NamedTuple):
    """Tests that Holm's method corrects together. The design sets its size, not the runs that happen to be at hand."""

    name: str
    measure: str | None
    size: int


class Protocol(StrictRecord):
    reference: str
    alpha: float
    models: tuple[str, ...]
    thresholds: dict[str, float]
    slices: dict[str, str]
    causes: dict[str, str]
    methods: dict[str, Method]
    criteria: tuple[Criterion, ...]

    def method(self, name: str) -> Method:
        return self.methods.get(name) or Method(label=name)

    def family(self, reference: str, opponent: str, measure: str) -> TestFamily:
        """Each test is in exactly one."""
        tests = {
            (each.measure, name) for each in self.criteria for name in each.opponents if reference == self.reference
        }
        if (measure, opponent) in tests:
            return TestFamily("criteria", None, len(tests))
        rivals = [name for name, each in self.methods.items() if each.role is not MethodRole.CONTROL]
        rivals = [name for name in rivals if name != reference and (measure, name) not in tests]
        if opponent not in rivals:
            return TestFamily("others", measure, 1)
        is_variant = bool(self.methods[opponent].variant)
        size = sum(bool(self.methods[name].variant) == is_variant for name in rivals)
        return TestFamily("variants" if is_variant else "baselines", measure, size)

    def position(self, name: str) -> int:
        """Where the paper lists a method; unlisted ones come first."""
        return list(self.methods).index(name) if name in self.methods else -1


@cache
def protocol() -> Protocol:
    return Protocol.model_validate(tomllib.loads(read_text(Path(__file__).with_suffix(".toml"))))
