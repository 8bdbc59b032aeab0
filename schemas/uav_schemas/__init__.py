"""The wire types of UAV-NL2STL."""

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
