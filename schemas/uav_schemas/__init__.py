"""The wire types of UAV-NL2STL. Names load on first use, so that `uav-eval --help` builds no record."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uav_schemas.dataset import SPLITS, Certificate, Label, ManifestRow, Task, TaskType
    from uav_schemas.diagnostic import Diagnostic, Stage, Status
    from uav_schemas.errors import InputError
    from uav_schemas.submission import AgentInput, Decision, Prediction, Round, Specification, SubmissionInfo, Usage
    from uav_schemas.task_ir import TaskIR
    from uav_schemas.world import Entity, InitialState, Kind, WorldMap

__all__ = [
    "SPLITS",
    "AgentInput",
    "Certificate",
    "Decision",
    "Diagnostic",
    "Entity",
    "InitialState",
    "InputError",
    "Kind",
    "Label",
    "ManifestRow",
    "Prediction",
    "Round",
    "Specification",
    "Stage",
    "Status",
    "SubmissionInfo",
    "Task",
    "TaskIR",
    "TaskType",
    "Usage",
    "WorldMap",
]

_MODULES = ("errors", "world", "task_ir", "diagnostic", "submission", "dataset")


def __getattr__(name: str) -> object:
    for module in (import_module(f"{__name__}.{each}") for each in _MODULES if name in (*__all__, *_MODULES)):
        if name in __all__ and hasattr(module, name):
            globals()[name] = getattr(module, name)
        if name in globals():
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
