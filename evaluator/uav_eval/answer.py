"""A task with its gold, and an answer to it. Success rests on the gold and the standing rules alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from uav_eval.constraints import Constraints
from uav_eval.reading import ParsedSpecification, read
from uav_nl2stl.logic import Formula, parse, to_text
from uav_nl2stl.mission import compile_mission
from uav_nl2stl.verifier import Monitor
from uav_nl2stl.verifier.verify import Verifier
from uav_nl2stl.world import TrajectoryLimitError, World
from uav_schemas import (
    Decision,
    Diagnostic,
    InputError,
    Label,
    Prediction,
    Round,
    Specification,
    Stage,
    Status,
    Task,
    TaskIR,
)

_GAVE_UP = (Stage.SATISFIABILITY, Stage.PLANNING)


@dataclass(frozen=True)
class GoldTask:
    task: Task
    world: World
    monitor: Monitor

    @cached_property
    def formulas(self) -> dict[str, Formula]:
        """The gold formulas; a task that needs clarification has none."""
        task = self.task
        texts = {"ltl": task.gold_ltl, "stl": task.gold_stl}
        if task.satisfiability_label is not Label.NEED_CLARIFICATION and not all(texts.values()):
            raise InputError(f"the data is damaged: {task.instruction_id} lacks a gold formula")
        return {name: parse(text) for name, text in texts.items() if text}

    @cached_property
    def gold(self) -> ParsedSpecification:
        """The gold TaskIR."""
        gold = read(Specification(task_ir=self.task.gold_task_ir), self.world, self.task.initial_state)
        if gold.problem:
            raise InputError(f"the data is damaged: {self.task.instruction_id}, gold {gold.problem}")
        return gold

    @property
    def constraints(self) -> Constraints:
        return self.gold.constraints or {}

    @cached_property
    def clarified(self) -> "GoldTask | None":
        """The task once the operator has replied, if it holds a reply."""
        task, reply = self.task, self.task.clarification
        if reply is None or self.gold.task_ir is None:
            return None
        words = task.natural_language_instruction
        span = next((doubt.span for doubt in self.gold.task_ir.uncertainty if doubt.span), None)
        mission = compile_mission(TaskIR.model_validate_json(reply.task_ir), self.world, task.initial_state)
        mended = {
            "natural_language_instruction": f"{words[: span[0]]}{reply.answer}{words[span[1] :]}"
            if span
            else f"{words} {reply.answer}",
            "gold_task_ir": reply.task_ir,
            "gold_stl": to_text(mission.stl),
            "gold_ltl": to_text(mission.ltl),
            "satisfiability_label": Label.SAT,
            "reference_trajectory": reply.reference_trajectory,
            "clarification": None,
        }
        return GoldTask(task.model_copy(update=mended), self.world, self.monitor)

    def verify(self, trajectory: object, formulas: Mapping[str, Formula]) -> Diagnostic:
        try:
            return (self._gold_verifier if formulas is self.formulas else self._verifier(formulas))(trajectory)
        except TrajectoryLimitError as error:  # one absurd answer must not keep the rest from being scored
            return Diagnostic(status=Status.FAILED, stage=Stage.TRAJECTORY, repair_hint=str(error))

    @cached_property
    def _gold_verifier(self) -> Verifier:
        return self._verifier(self.formulas, compiled=True)

    def _verifier(self, formulas: Mapping[str, Formula], compiled: bool = False) -> Verifier:
        stl, ltl, start = formulas.get("stl"), formulas.get("ltl"), self.task.initial_state
        return Verifier(self.world, stl, ltl=ltl, start=start, monitor=self.monitor, ltl_follows=compiled)


@dataclass(frozen=True)
class Answer:
    """A prediction, or one of its rounds taken as if the method had stopped there."""

    case: GoldTask
    decision: Decision | None
    trajectory: object
    reading: ParsedSpecification
    logged_stage: Stage | None = None
    message: str = ""

    @classmethod
    def final(cls, case: GoldTask, prediction: Prediction | None) -> "Answer":
        if prediction is None:
            return cls(case, None, None, ParsedSpecification(frozenset()))
        log = prediction.rounds[-1].diagnostic if prediction.rounds else None
        reading = read(prediction, case.world, case.task.initial_state)
        return cls(
            case,
            prediction.decision,
            prediction.trajectory,
            reading,
            log.stage if log else None,
            prediction.message or "",
        )

    @classmethod
    def of_round(cls, case: GoldTask, attempt: Round) -> "Answer":
        reading = read(attempt.specification or Specification(), case.world, case.task.initial_state)
        stage = attempt.diagnostic.stage if attempt.diagnostic else None
        if attempt.trajectory is not None:
            decision = Decision.SAT
        elif reading.asks:
            decision = Decision.NEED_CLARIFICATION
        else:
            decision = Decision.UNSAT if stage in _GAVE_UP else Decision.ERROR
        return cls(case, decision, attempt.trajectory, reading, stage)

    @cached_property
    def diagnostic(self) -> Diagnostic | None:
        """The flight against the gold. A trajectory beside a refusal is not offered for flight, and is not judged."""
        if self.decision is not Decision.SAT or self.trajectory is None:
            return None
        return self.case.verify(self.trajectory, self.case.formulas)

    @cached_property
    def success(self) -> bool:
        if self.decision is not Decision(self.case.task.satisfiability_label):
            return False
        return self.decision is not Decision.SAT or (self.diagnostic is not None and self.diagnostic.passed)
