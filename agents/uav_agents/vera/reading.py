"""From a proposer's words to formulas, through every check that comes before planning."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from functools import cached_property

from uav_agents.vera.assembly import assemble
from uav_agents.vera.faithfulness import lapses
from uav_agents.vera.formula_words import read_formula
from uav_agents.vera.masking import Masked
from uav_agents.vera.meaning import meaning
from uav_agents.vera.plain import plain_reading
from uav_agents.vera.sketch import QUESTIONS, Clause, SketchError, parse_sketch
from uav_agents.vera.unsayable import unsayable_topic
from uav_nl2stl.logic import Formula, to_text
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.verifier import check_formula
from uav_nl2stl.world import World
from uav_schemas import Diagnostic, InitialState, InputError, Specification, Stage, Status, TaskIR
from uav_schemas.task_ir import Uncertainty


@dataclass(frozen=True)
class Reading:
    """A faithful, well-typed reading. With no `stl`, it is a question."""

    text: str
    task_ir: TaskIR | None = None
    stl: Formula | None = None
    ltl: Formula | None = None
    probability: float = 1.0

    @property
    def meaning(self) -> Hashable:
        return meaning(self.task_ir) if self.task_ir else self.stl

    @property
    def specification(self) -> Specification:
        task_ir = self.task_ir and self.task_ir.model_dump(mode="json", exclude_defaults=True)
        return Specification(task_ir=task_ir, stl=self.stl and to_text(self.stl), ltl=self.ltl and to_text(self.ltl))


@dataclass(frozen=True)
class Rejection:
    text: str
    stage: Stage
    reason: str
    placeholders: tuple[str, ...] = ()
    omitted: bool = False
    task_ir: TaskIR | None = None

    @property
    def diagnostic(self) -> Diagnostic:
        return Diagnostic(status=Status.FAILED, stage=self.stage, repair_hint=self.reason)


@dataclass(frozen=True)
class Scene:
    """One instruction on one map."""

    masked: Masked
    world: World
    start: InitialState

    @cached_property
    def _plain_meaning(self) -> Hashable:
        clauses = plain_reading(self.masked)
        try:
            return meaning(assemble(clauses, self.masked)) if clauses else None
        except SketchError:
            return None

    def read_sketch(self, text: str, may_skip: Collection[str] | None) -> Reading | Rejection:
        try:
            clauses = parse_sketch(text)
        except SketchError as error:
            return Rejection(text, Stage.SYNTAX, str(error))
        if unknown := [word for clause in clauses for word in clause.placeholders if word not in self.masked.spans]:
            return Rejection(text, Stage.GROUNDING, f"the instruction has no {unknown[0]}")
        try:
            task_ir = assemble(clauses, self.masked)
            mission = None if task_ir.uncertainty else compile_mission(task_ir, self.world, self.start)
        except (SketchError, InputError) as error:
            return Rejection(text, Stage.TYPE_CHECK, str(error))
        if not task_ir.uncertainty and (topic := unsayable_topic(self.masked.text)):
            return Reading(text, assemble([Clause("ask", (topic,))], self.masked))
        asks = any(clause.head == "ask" for clause in clauses)
        for lapse in () if asks else lapses(clauses, self.masked, may_skip):
            return Rejection(text, Stage.FAITHFULNESS, lapse.reason, lapse.placeholders, lapse.omitted, task_ir)
        if self._plain_meaning not in (None, meaning(task_ir)):
            return Rejection(text, Stage.FAITHFULNESS, "the instruction plainly says otherwise", task_ir=task_ir)
        return Reading(text, task_ir, mission.stl, mission.ltl) if mission else Reading(text, task_ir)

    def read_formula(self, text: str, may_skip: Collection[str] | None) -> Reading | Rejection:
        """With no typed IR there is nothing to check but the syntax and the names."""
        words = text.split()
        if words[:1] == ["ask"] and words[-1] in QUESTIONS:
            return Reading(text, assemble([Clause("ask", (words[-1],))], self.masked))
        doubts = tuple(
            Uncertainty(reason=place.doubt, text=place.text, span=place.span, candidates=place.entity_ids)
            for letter, place in self.masked.places.items()
            if place.doubt and letter in words
        )
        if doubts:
            return Reading(text, TaskIR(uncertainty=doubts))
        try:
            formula = read_formula(text, self.masked, self.world)
            check_formula(formula, self.world)
        except SketchError as error:
            return Rejection(text, Stage.GROUNDING, str(error))
        except InputError as error:
            return Rejection(text, Stage.SYNTAX, str(error))
        return Reading(text, stl=formula)


def ranked(readings: list[Reading]) -> list[Reading]:
    """Likeliest first, with the probabilities of equal meanings added up."""
    merged: dict[Hashable, Reading] = {}
    for reading in sorted(readings, key=lambda reading: -reading.probability):
        same = merged.get(reading.meaning)
        merged[reading.meaning] = replace(same, probability=same.probability + reading.probability) if same else reading
    return sorted(merged.values(), key=lambda reading: -reading.probability)
