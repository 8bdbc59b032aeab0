"""Labels and their evidence: a verified flight, a certificate, or the doubt in the gold. All judge the final gold."""

from dataclasses import dataclass

from uav_generator.brief import Brief
from uav_generator.composer import Composed
from uav_generator.draft import TaskDraft
from uav_generator.scene import CityIndex, MisfitError
from uav_generator.tags import tags_of
from uav_generator.windows import is_tight
from uav_nl2stl.certificates import CertificateKind, certify
from uav_nl2stl.dataset import instruction_id, map_hash
from uav_nl2stl.logic import to_text
from uav_nl2stl.mission import Mission, compile_mission
from uav_nl2stl.planning import smooth
from uav_nl2stl.verifier import verify
from uav_schemas.dataset import Certificate, Label, Task, TaskType
from uav_schemas.diagnostic import Status
from uav_schemas.task_ir import Doubt
from uav_schemas.world import InitialState

_PLAINLY_LATE = 1.05


@dataclass(frozen=True)
class Sample:
    family: TaskType
    brief: Brief
    words: Composed
    scene: CityIndex
    start: InitialState
    label: Label
    mission: Mission | None = None
    trajectory: list[list[float]] | None = None
    cost_s: float | None = None
    failure: str | None = None
    certificate: Certificate | None = None
    tight: bool = False

    def id_in(self, split: str) -> str:
        return instruction_id(split, self.words.text, self.start, map_hash(self.scene.map))

    def task(self, split: str, *, twin: bool) -> Task:
        tags = tags_of(self.brief, self.scene, held_out=split != "train") | self.words.tags
        tags |= {tag for tag, holds in (("twin", twin), ("tight_window", self.tight)) if holds}
        return Task.model_validate(
            {
                "instruction_id": self.id_in(split),
                "map_id": self.scene.map.map_id,
                "natural_language_instruction": self.words.text,
                "initial_state": self.start,
                "entity_annotations": self.words.annotations,
                "gold_task_ir": self.words.task_ir.model_dump_json(exclude_none=True),
                "gold_ltl": self.mission and to_text(self.mission.ltl),
                "gold_stl": self.mission and to_text(self.mission.stl),
                "satisfiability_label": self.label,
                "reference_trajectory": self.trajectory,
                "failure_type": self.failure,
                "oracle_cost": self.cost_s,
                "task_type": self.family if self.label is Label.SAT else TaskType.AMBIGUOUS_IMPOSSIBLE,
                "tags": sorted(tags),
            }
        )


def flown(family: TaskType, draft: TaskDraft, words: Composed, *, smooth_only: bool) -> Sample:
    scene, start = draft.scene, draft.start
    mission = compile_mission(words.task_ir, scene.world, start)
    smoothed = smooth(draft.flight, mission.stl, scene.world)
    for flight in (smoothed,) if smooth_only else (smoothed, draft.flight):
        if flight is not None and (
            verify(flight, scene.world, mission.stl, ltl=mission.ltl, start=start).status is Status.PASSED
        ):
            evidence = (mission, flight.tolist(), round(draft.cost_s, 3))
            return Sample(family, draft.brief, words, scene, start, Label.SAT, *evidence, tight=is_tight(draft))
    raise MisfitError


def spoilt(
    family: TaskType,
    brief: Brief,
    words: Composed,
    scene: CityIndex,
    start: InitialState,
    failure: CertificateKind | Doubt,
) -> Sample:
    said = (family, brief, words, scene, start)
    if isinstance(failure, Doubt):
        if [doubt.reason for doubt in words.task_ir.uncertainty] != [failure]:
            raise MisfitError
        return Sample(*said, Label.NEED_CLARIFICATION, failure=failure.value)
    mission = compile_mission(words.task_ir, scene.world, start)
    # The defect has to be the cause, and not an endurance that was drawn for the unspoilt mission.
    tireless = start.model_copy(update={"endurance_s": None})
    proof = certify(mission.stl, scene.world, tireless, detours=failure is CertificateKind.DEADLINE)
    if proof is None or proof.kind is not failure:
        raise MisfitError
    if proof.needed_s and proof.limit_s and proof.needed_s < _PLAINLY_LATE * proof.limit_s:
        raise MisfitError
    if (proof := certify(mission.stl, scene.world, start)) is None or proof.kind is not failure:
        raise MisfitError
    fields = {
        "kind": failure.value,
        "reason": proof.reason,
        "lower_bound_s": proof.needed_s,
        "deadline_s": proof.limit_s,
    }
    return Sample(*said, Label.UNSAT, mission, failure=failure.value, certificate=Certificate.model_validate(fields))
