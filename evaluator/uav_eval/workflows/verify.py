"""The mission that a flight is judged against: a sentence, a formula, a TaskIR, or what a prediction holds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from uav_nl2stl.logic import Formula
from uav_nl2stl.mission import compile_mission, read_back
from uav_nl2stl.world import World
from uav_schemas import InitialState, InputError, TaskIR
from uav_schemas.files import parse_json, read_text, validate


@dataclass(frozen=True)
class MissionToJudge:
    formula: Formula | str | None = None
    task_ir: TaskIR | None = None
    endurance_s: float | None = None
    understood: tuple[str, ...] = ()
    """The readback, where the operator has not written the mission formally."""
    notes: tuple[str, ...] = ()


def mission_to_judge(
    flight: Path, world: World, start: InitialState, sentence: str | None, stl: str | None, task_ir_file: Path | None
) -> MissionToJudge:
    """With none of the three, the mission inside the flight's own file, if it is a prediction."""
    if stl is not None:
        return MissionToJudge(stl, endurance_s=start.endurance_s)
    if sentence is not None:
        from uav_eval.workflows.plan import read_mission

        return _compiled(read_mission(sentence, world, start), world, start, ())
    path = task_ir_file or flight
    is_json = task_ir_file or path.name.lower().removesuffix(".gz").endswith((".json", ".jsonl"))
    document = parse_json(read_text(path), str(path)) if is_json else None
    if isinstance(document, dict) and document.keys() & {"task_ir", "stl", "decision"}:
        if found := _of_prediction(document, path, world, start):
            return found
        if task_ir_file:
            raise InputError(f"{path}: this prediction holds no mission")
    if task_ir_file:
        task_ir = validate(TaskIR, document, str(path))
        return MissionToJudge(compile_mission(task_ir, world, start).stl, task_ir, start.endurance_s)
    note = "No mission was given (--mission, --stl or --task-ir), so only the standing rules were checked."
    return MissionToJudge(endurance_s=start.endurance_s, notes=(note,))


def _of_prediction(document: dict[str, Any], path: Path, world: World, start: InitialState) -> MissionToJudge | None:
    notes = [f"The mission is the one in {path.name}: the planner's own reading of it."]
    match document.get("preflight"):
        case {"battery_left_s": float(left_s) | int(left_s), "duration_s": float(flown_s) | int(flown_s)}:
            if start.endurance_s is None and (endurance_s := round(left_s + flown_s, 6)) > 0:
                start = start.model_copy(update={"endurance_s": endurance_s})
                notes.append(f"The endurance is the {endurance_s:g} s that it was planned for.")
    if (stored := document.get("task_ir")) is not None:
        source = f"{path}, task_ir"
        task_ir = validate(TaskIR, parse_json(stored, source) if isinstance(stored, str) else stored, source)
        return _compiled(task_ir, world, start, tuple(notes))
    stl = document.get("stl")
    return MissionToJudge(stl, None, start.endurance_s, (), tuple(notes)) if isinstance(stl, str) else None


def _compiled(task_ir: TaskIR, world: World, start: InitialState, notes: tuple[str, ...]) -> MissionToJudge:
    mission = compile_mission(task_ir, world, start)
    return MissionToJudge(mission.stl, task_ir, start.endurance_s, tuple(read_back(mission.form, world)), notes)
