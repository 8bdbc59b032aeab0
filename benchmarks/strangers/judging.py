"""An agent's answer against the gold: a flight by the verifier, and a reading by its normal form."""

from enum import StrEnum

from benchmarks.strangers.missions import LabelledMission
from uav_eval.constraints import Constraints, constraints_of, overlap
from uav_nl2stl import World, compile_mission, verify
from uav_nl2stl.mission import MissionError
from uav_schemas import Decision, InitialState, Prediction, TaskIR


class Judgement(StrEnum):
    RIGHT = "right"
    WRONG_FLIGHT = "wrong flight"
    NEEDLESS_QUESTION = "needless question"
    WRONG_REFUSAL = "wrong refusal"
    NO_ANSWER = "no answer"


def judge(mission: LabelledMission, world: World, prediction: Prediction) -> tuple[Judgement, str]:
    """With the clause of the first reading that a wrong flight breaks, or else the agent's own message."""
    if prediction.decision is Decision.SAT:
        fault = _fault(mission, world, prediction.trajectory)
        return (Judgement.RIGHT, "") if fault is None else (Judgement.WRONG_FLIGHT, fault)
    if prediction.decision is mission.label:
        return Judgement.RIGHT, ""
    misses = {Decision.NEED_CLARIFICATION: Judgement.NEEDLESS_QUESTION, Decision.UNSAT: Judgement.WRONG_REFUSAL}
    return misses.get(prediction.decision, Judgement.NO_ANSWER), prediction.message or ""


def _fault(mission: LabelledMission, world: World, trajectory: object) -> str | None:
    faults = []
    for reading in mission.readings:
        gold = compile_mission(reading, world, mission.start)
        diagnostic = verify(trajectory, world, gold.stl, ltl=gold.ltl, start=mission.start)
        if diagnostic.passed:
            return None
        faults.append(f"breaks {diagnostic.violated_clause}")
    return faults[0] if faults else f"a question was due: {mission.defect}"


def meaning_of(task_ir: object, world: World, start: InitialState) -> Constraints | None:
    """None if it is no TaskIR that compiles."""
    try:
        reading = TaskIR.model_validate_json(task_ir) if isinstance(task_ir, str) else TaskIR.model_validate(task_ir)
        return constraints_of(compile_mission(reading, world, start).form, world)
    except (MissionError, ValueError):
        return None


def same_meaning(one: Constraints | None, other: Constraints | None) -> bool:
    return one is not None and other is not None and overlap(one, other).f1 == 1


def reads_as_gold(mission: LabelledMission, world: World, task_ir: object) -> bool:
    meaning = meaning_of(task_ir, world, mission.start)
    return any(same_meaning(meaning, meaning_of(reading, world, mission.start)) for reading in mission.readings)
