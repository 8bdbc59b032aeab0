"""From a proposer's words to a mission, through every check that comes before planning."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from functools import cached_property

from uav_agents.vera.comparison import implies, meaning
from uav_agents.vera.first_language import in_first_language
from uav_agents.vera.map_names import spelt_names
from uav_agents.vera.masking import Masked
from uav_agents.vera.qualifier_check import misread_places
from uav_agents.vera.rejection import Rejection
from uav_agents.vera.sketches.reading import formula_of, sketched_task_ir
from uav_agents.vera.word_check import unplaced_words
from uav_nl2stl.logic import Formula, to_text
from uav_nl2stl.mission import Mission, MissionError, NormalForm, compile_form, lower
from uav_nl2stl.mission import read_back as read_form_back
from uav_nl2stl.world import World
from uav_schemas import InitialState, InputError, Specification, Stage, TaskIR
from uav_schemas.files import parse_json, validate
from uav_schemas.task_ir import Doubt, Span, Uncertainty


@dataclass(frozen=True)
class Reading:
    """A faithful, well-typed reading. It has a normal form, or a bare formula, or else it is a question."""

    text: str
    task_ir: TaskIR | None = None
    form: NormalForm | None = None
    world: World | None = None
    formula: Formula | None = None
    probability: float = 1.0

    @cached_property
    def mission(self) -> Mission | None:
        return compile_form(self.form, self.world) if self.form is not None and self.world else None

    @property
    def is_question(self) -> bool:
        return self.form is None and self.formula is None

    @property
    def stl(self) -> Formula | None:
        return self.mission.stl if self.mission else self.formula

    @property
    def ltl(self) -> Formula | None:
        return self.mission.ltl if self.mission else None

    @cached_property
    def meaning(self) -> Hashable:
        """All questions are alike in that nothing flies."""
        return self.formula if self.form is None else meaning(self.form)

    def implies(self, other: "Reading") -> bool:
        return implies(self.form, other.form) if self.form and other.form else self.meaning == other.meaning

    @property
    def specification(self) -> Specification:
        task_ir = self.task_ir and self.task_ir.model_dump(mode="json", exclude_defaults=True)
        return Specification(task_ir=task_ir, stl=self.stl and to_text(self.stl), ltl=self.ltl and to_text(self.ltl))


@dataclass(frozen=True)
class Scene:
    """One instruction on one map."""

    masked: Masked
    first_language: bool = False

    @property
    def world(self) -> World:
        return self.masked.world

    @property
    def start(self) -> InitialState:
        return self.masked.start

    @cached_property
    def names(self) -> list[Span]:
        return spelt_names(self.masked.instruction, self.world)

    def read(self, text: str, may_set_aside: Collection[Span] | None) -> Reading | Rejection:
        """`text` is a TaskIR as JSON, or a sketch."""
        if text.startswith("{"):
            try:
                task_ir = validate(TaskIR, parse_json(text, "the reading"), "the reading")
            except InputError as error:
                return Rejection(text, Stage.SYNTAX, str(error))
        elif isinstance(sketched := sketched_task_ir(text, self.masked), Rejection):
            return sketched
        else:
            task_ir = sketched
        if task_ir.uncertainty:
            return self._question(text, task_ir)
        instruction = self.masked.instruction
        unplaced = [
            *unplaced_words(instruction, task_ir, self.names, may_set_aside),
            *misread_places(instruction, task_ir, self.world),
        ]
        if unplaced:
            reason = "; ".join(f'"{instruction[slice(*span)]}": {why}' for span, why in unplaced)
            return Rejection(
                text, Stage.FAITHFULNESS, reason, task_ir=task_ir, spans=tuple(span for span, _ in unplaced)
            )
        if doubts := tuple(self._doubts_of(task_ir)):
            return Reading(text, task_ir.model_copy(update={"uncertainty": doubts}))
        task_ir = in_first_language(task_ir) if self.first_language else task_ir
        try:
            return Reading(text, task_ir, lower(task_ir, self.world, self.start), self.world)
        except MissionError as error:
            stage = Stage.GROUNDING if error.problem.unknown_entity else Stage.TYPE_CHECK
            return Rejection(
                text, stage, error.problem.message, task_ir=task_ir, spans=_cited(task_ir, error.problem.field)
            )

    def _question(self, text: str, task_ir: TaskIR) -> Reading | Rejection:
        offered = (place for doubt in task_ir.uncertainty for place in doubt.candidates)
        if unknown := [place for place in offered if place not in self.world.index]:
            return Rejection(text, Stage.GROUNDING, f"the map has no {unknown[0]}")
        return Reading(text, task_ir)

    def _doubts_of(self, task_ir: TaskIR) -> list[Uncertainty]:
        """What is well said, and still cannot be flown without an answer."""
        reserves = [w.span for w in task_ir.time_windows if w.reserve_s is not None or w.reserve_share is not None]
        return [
            Uncertainty(reason=Doubt.MISSING_NUMBER, span=span, text=self.masked.instruction[slice(*span or (0, 0))])
            for span in (reserves if self.start.endurance_s is None else ())
        ] + [Uncertainty(reason=Doubt.NO_GOAL)] * (not task_ir.goals)

    def read_formula(self, text: str, may_set_aside: Collection[Span] | None) -> Reading | Rejection:
        """With no typed IR there is nothing to check but the syntax and the names."""
        found = formula_of(text, self.masked)
        if isinstance(found, Rejection):
            return found
        return Reading(text, found) if isinstance(found, TaskIR) else Reading(text, formula=found)


def _cited(task_ir: TaskIR, field: str) -> tuple[Span, ...]:
    """The words of a field such as `goals.2`."""
    name, _, number = field.partition(".")
    span = getattr(task_ir, name)[int(number)].span if number.isdigit() else None
    return (span,) if span else ()


def ranked(readings: list[Reading]) -> list[Reading]:
    """Likeliest first, with the probabilities of equal meanings added up."""
    merged: dict[Hashable, Reading] = {}
    for reading in sorted(readings, key=lambda reading: -reading.probability):
        same = merged.get(reading.meaning)
        merged[reading.meaning] = replace(same, probability=same.probability + reading.probability) if same else reading
    return sorted(merged.values(), key=lambda reading: -reading.probability)


def read_back(task_ir: TaskIR, world: World, start: InitialState | None = None) -> list[str]:
    """One sentence for each thing that a well-typed TaskIR enforces. Home, a reserve and "nearest" need the start."""
    return read_form_back(lower(task_ir, world, start or InitialState(x=0, y=0, z=1)), world)
