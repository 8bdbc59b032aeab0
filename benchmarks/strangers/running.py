"""A run of missions that can be stopped and taken up again."""

import hashlib
import resource
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from benchmarks.strangers.asking import MissionReader, ask_for_flight, ask_for_reading, fly_if_different
from benchmarks.strangers.judging import Judgement, judge, reads_as_gold
from benchmarks.strangers.missions import LabelledMission
from uav_agents import Agent
from uav_nl2stl import World
from uav_schemas import Decision, InputError, Prediction
from uav_schemas.base import StrictRecord

_PACKAGES = ("uav_schemas", "uav_nl2stl", "uav_agents", "uav_eval", "benchmarks.strangers")


class JudgedAnswer(StrictRecord):
    schema_version: Literal[1] = 1
    key: str
    """A hash of the code, the agent's settings, the map and the mission."""
    id: str
    decision: Decision
    judgement: Judgement
    detail: str
    task_ir: Any
    exact: bool
    """The reading has the normal form of a gold reading."""
    repaired: bool
    """A later reading came after the first was sent back. It is known only where the agent flies."""
    seconds: float
    cpu_seconds: float
    peak_mb: float


def code_hash() -> str:
    """Of the source, the prompts and the weights, so that an answer is never kept across a change to them."""
    digest = hashlib.sha256()
    for package in _PACKAGES:
        for path in sorted(Path(import_module(package).__path__[0]).rglob("*")):
            if path.is_file() and path.suffix not in (".pyc", ".md", ".jsonl", ".parquet"):
                digest.update(path.read_bytes())
    return digest.hexdigest()


class ResumableRun:
    """Each answer is added to `log` as it comes. `settings` names all that tells this agent from another."""

    def __init__(
        self, build: Callable[[], Agent], settings: str, worlds: Mapping[str, World], log: Path, readings_only: bool
    ) -> None:
        self._build, self._worlds, self._log, self._readings_only = build, worlds, log, readings_only
        self._prefixes = {
            name: _hash(f"{settings} {readings_only} {world.map.model_dump_json()}") for name, world in worlds.items()
        }
        self._known = _read_log(log)

    @cached_property
    def _agent(self) -> Agent:
        return self._build()

    def answer(self, mission: LabelledMission) -> JudgedAnswer:
        key = _hash(self._prefixes[mission.map] + mission.model_dump_json())
        if key not in self._known:
            self._known[key] = self._judged(key, mission, self._worlds[mission.map])
            self._log.parent.mkdir(parents=True, exist_ok=True)
            with self._log.open("a", encoding="utf-8") as file:
                # The line break goes first, to close a line that an interruption cut short.
                file.write("\n" + self._known[key].model_dump_json())
        return self._known[key]

    def _judged(self, key: str, mission: LabelledMission, world: World) -> JudgedAnswer:
        agent = self._agent
        if self._readings_only and not isinstance(agent, MissionReader):
            raise InputError("--readings-only needs an agent with read(instruction, world, start)")
        began_s, began_cpu_s = time.perf_counter(), time.process_time()
        try:
            if self._readings_only and isinstance(agent, MissionReader):
                said = ask_for_reading(agent, mission, world)
            else:
                said = ask_for_flight(agent, mission, world)
        except Exception as error:  # a crash is a failure that stays in every denominator
            said = Prediction(instruction_id=mission.id, decision=Decision.ERROR, message=repr(error))
        seconds, cpu_seconds = time.perf_counter() - began_s, time.process_time() - began_cpu_s
        flown = fly_if_different(said, mission, world) if self._readings_only else said
        judgement, detail = judge(mission, world, flown) if flown else (Judgement.RIGHT, "")
        decision = flown.decision if flown else mission.label
        return JudgedAnswer(
            key=key,
            id=mission.id,
            decision=decision,
            judgement=judgement,
            detail=detail,
            task_ir=said.task_ir,
            exact=decision is not Decision.NEED_CLARIFICATION and reads_as_gold(mission, world, said.task_ir),
            repaired=any(each.source == "model_repair" for each in said.rounds or ()),
            seconds=seconds,
            cpu_seconds=cpu_seconds,
            peak_mb=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        )


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _read_log(log: Path) -> dict[str, JudgedAnswer]:
    known = {}
    for line in log.read_bytes().splitlines() if log.exists() else ():
        try:
            answer = JudgedAnswer.model_validate_json(line)
        except ValidationError:
            continue  # cut short, so that mission is asked again
        known[answer.key] = answer
    return known
