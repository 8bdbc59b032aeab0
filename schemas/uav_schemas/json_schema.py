"""The JSON Schema files in `json/`. After a change to a wire type, run `python -m uav_schemas.json_schema`."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from uav_schemas import AgentInput, Diagnostic, ManifestRow, Prediction, SubmissionInfo, Task, TaskIR, WorldMap
from uav_schemas.files import write_atomically
from uav_schemas.result import Result, TaskScore
from uav_schemas.vehicle import Vehicle

__all__ = ["FORMATS", "generate_schema", "schema_path"]

FORMATS: dict[str, type[BaseModel]] = {
    "map": WorldMap,
    "task_ir": TaskIR,
    "vehicle": Vehicle,
    "task": Task,
    "manifest": ManifestRow,
    "input": AgentInput,
    "prediction": Prediction,
    "submission": SubmissionInfo,
    "diagnostic": Diagnostic,
    "result": Result,
    "score": TaskScore,
}


def schema_path(name: str) -> Path:
    """The shipped schema of one of FORMATS."""
    return Path(__file__).parent / "json" / f"{name}.schema.json"


def generate_schema(name: str) -> dict[str, Any]:
    return {"$schema": GenerateJsonSchema.schema_dialect, **FORMATS[name].model_json_schema()}


if __name__ == "__main__":
    for name in FORMATS:
        write_atomically(schema_path(name), json.dumps(generate_schema(name), indent=1) + "\n")
