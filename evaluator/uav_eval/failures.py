"""The failure taxonomy: a first-match table that gives every failed answer exactly one type."""

from collections.abc import Sequence
from typing import NamedTuple

from uav_eval.answer import Answer
from uav_eval.constraints import overlap
from uav_nl2stl.logic import formula as f
from uav_nl2stl.mission.readback import cited_sentences
from uav_schemas import Decision, Diagnostic, Label, Stage
from uav_schemas.diagnostic import Rule
from uav_schemas.result import Failure

MAX_OWN_NODES = 2_000
"""A larger formula is not checked against the flight to see whether it was to blame."""


class Cause(NamedTuple):
    failure: Failure
    reason: str


_WRONG_DECISIONS = {
    (Label.UNSAT, Decision.SAT): Failure.UNSAT_MISSED,
    (Label.NEED_CLARIFICATION, Decision.SAT): Failure.CLARIFICATION_MISSED,
    (Label.SAT, Decision.UNSAT): Failure.FALSE_UNSAT,
    (Label.SAT, Decision.NEED_CLARIFICATION): Failure.FALSE_CLARIFICATION,
    (Label.UNSAT, Decision.NEED_CLARIFICATION): Failure.WRONG_REFUSAL,
    (Label.NEED_CLARIFICATION, Decision.UNSAT): Failure.WRONG_REFUSAL,
}
_LOGGED_STAGES: dict[Stage | None, Failure] = {
    Stage.SYNTAX: Failure.SYNTAX_ERROR,
    Stage.TYPE_CHECK: Failure.SYNTAX_ERROR,
    Stage.GROUNDING: Failure.ENTITY_ERROR,
    Stage.FAITHFULNESS: Failure.SEMANTIC_MISS,
}


def classify(answer: Answer, earlier: Sequence[Answer] = ()) -> Cause | None:
    """Why the answer failed, or None if it did not. `earlier` are the rounds that led to it."""
    label, decision, reading = answer.case.task.satisfiability_label, answer.decision, answer.reading
    if answer.success:
        return None
    if decision is None:
        return Cause(Failure.NO_ANSWER, "the submission lacks this task")
    if decision is Decision.TIMEOUT:
        return Cause(Failure.TIMEOUT, "the method ran out of budget")
    if failure := _WRONG_DECISIONS.get((label, decision)):
        return Cause(failure, f"the answer is {decision}, but the task is {label}{_ground_of_label(answer)}")
    if clause := _regression(answer, earlier):
        return Cause(Failure.REPAIR_REGRESSION, f"a repair broke what an earlier round met: {clause}")
    if reading.syntax_problem:
        return Cause(Failure.SYNTAX_ERROR, reading.syntax_problem)
    if problem := _wrong_entity(answer):
        return Cause(Failure.ENTITY_ERROR, problem)
    if problem := _omission(answer):
        return Cause(Failure.SEMANTIC_MISS, problem)
    if answer.diagnostic is not None:
        return _flight_failure(answer.diagnostic)
    if decision is Decision.SAT:
        return Cause(Failure.INVALID_TRAJECTORY, "the answer is SAT, but has no trajectory")
    if failure := _LOGGED_STAGES.get(answer.logged_stage):
        return Cause(failure, f"by its own log, the method stopped at {answer.logged_stage}")
    return Cause(Failure.NO_ANSWER, "the method gave neither a flight nor a refusal")


def _ground_of_label(answer: Answer) -> str:
    """What the method overlooked or, if it refused a task that can be flown, what it said."""
    task, gold = answer.case.task, answer.case.gold.task_ir
    if task.satisfiability_label is Label.SAT:
        return f"; the method said: {answer.message}" if answer.message else ""
    if gold and gold.uncertainty:
        return f': "{gold.uncertainty[0].text}" needs a question ({gold.uncertainty[0].reason})'
    words = [f'"{task.natural_language_instruction[slice(*each.span)]}"' for each in task.conflict if each.span]
    return f": no flight meets {' and '.join(words)}" if words else f" ({task.failure_type})" * bool(task.failure_type)


def _regression(answer: Answer, earlier: Sequence[Answer]) -> str | None:
    """A clause that was lost on the way from a flight that passed, or in exchange for another clause."""
    broken = _broken_clauses(answer)
    for attempt in earlier:
        was_broken = _broken_clauses(attempt)
        if attempt.decision is Decision.SAT and attempt.success:
            return min(broken, default="a flight that passed")
        if broken - was_broken and was_broken - broken:
            return min(broken - was_broken)
    return None


def _broken_clauses(answer: Answer) -> set[str]:
    return {clause.clause for clause in answer.diagnostic.clauses if not clause.passed} if answer.diagnostic else set()


def _wrong_entity(answer: Answer) -> str | None:
    reading, gold = answer.reading, answer.case.gold
    strays = (reading.mission_places or reading.formula_places) - gold.mission_places
    # To restate a standing rule is no error of grounding.
    strays -= {zone.id for zone in answer.case.world.no_fly_zones}
    if reading.entity_problem or not strays:
        return reading.entity_problem
    world, stray = answer.case.world, min(strays)
    return f"its reading acts on {world.name_of(stray) if stray in world.index else stray}, and the gold does not"


def _omission(answer: Answer) -> str | None:
    reading, case = answer.reading, answer.case
    if reading.constraints is not None and (recall := overlap(reading.constraints, case.constraints).recall) < 1:
        return f"the TaskIR holds {recall:.0%} of the gold's constraints{_first_lacking(answer)}"
    formulas = reading.formulas
    nodes = sum(1 for formula in formulas.values() for _ in f.walk(formula))
    if answer.diagnostic and 0 < nodes <= MAX_OWN_NODES and case.verify(answer.trajectory, formulas).passed:
        return f"the flight meets the method's own formula, but not {answer.diagnostic.violated_clause}"
    return None


def _first_lacking(answer: Answer) -> str:
    own, gold, world = answer.reading.form, answer.case.gold.form, answer.case.world
    if own is None or gold is None:
        return ""
    said = {sentence for sentence, _ in cited_sentences(own, world)}
    return next((f"; it lacks: {each}" for each, _ in cited_sentences(gold, world) if each not in said), "")


def _flight_failure(diagnostic: Diagnostic) -> Cause:
    reason = ": ".join(filter(None, (diagnostic.violated_clause, diagnostic.repair_hint)))
    if diagnostic.stage is Stage.TRAJECTORY:
        return Cause(Failure.INVALID_TRAJECTORY, reason)
    collided = diagnostic.min_clearance_m is not None and diagnostic.min_clearance_m <= f.TOLERANCE
    trespassed = any(clause.rule is Rule.NO_FLY_ZONE and not clause.passed for clause in diagnostic.clauses)
    discrete = collided or trespassed or diagnostic.ltl_passed is False
    return Cause(Failure.LTL_VIOLATION if discrete else Failure.STL_VIOLATION, reason)
