"""The two sets of missions, and the maps that they are set on."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from pydantic import model_validator

from uav_nl2stl import World, load_maps, load_world
from uav_schemas import Decision, InitialState, InputError, TaskIR
from uav_schemas.base import StrictRecord

SETS = ("dev", "test")
REAL_MAPS = ("monaco", "helsinki")


class LabelledMission(StrictRecord):
    schema_version: Literal[1] = 1
    id: str
    map: str
    """A real city, or the id of a map in the dev split of data 1.0.0."""
    voice: str
    instruction: str
    start: InitialState
    label: Decision
    readings: tuple[TaskIR, ...] = ()
    """Every fair meaning; a flight has to satisfy one."""
    defect: str | None = None
    """Why a question is due."""

    @model_validator(mode="after")
    def _check_gold(self) -> Self:
        asks = self.label is Decision.NEED_CLARIFICATION
        if asks == bool(self.readings) or asks != bool(self.defect):
            raise ValueError("a mission has a defect if a question is due, and readings otherwise")
        return self


def load_missions(name: str) -> list[LabelledMission]:
    lines = Path(__file__).with_name(f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [LabelledMission.model_validate_json(line) for line in lines]


def spread(missions: list[LabelledMission], limit: int | None, offset: int = 0) -> list[LabelledMission]:
    """At most `limit` missions, evenly spaced from the one at `offset`, since a set is grouped by voice."""
    if limit is None or limit >= len(missions):
        return missions
    return [missions[(offset + index * len(missions) // limit) % len(missions)] for index in range(limit)]


def load_worlds(missions: Iterable[LabelledMission], folder: Path) -> dict[str, World]:
    return {name: _load(name, folder) for name in sorted({mission.map for mission in missions})}


def _load(name: str, folder: Path) -> World:
    if name not in REAL_MAPS:
        return World.of(load_maps("dev", version="1.0.0")[name])
    path = folder / f"{name}.map.json"
    if not path.is_file():
        raise InputError(f"{path} is missing; benchmarks/strangers/README.md says how to import it")
    return load_world(path)
