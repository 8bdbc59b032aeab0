"""How near a method's specification is to the gold. A row that lacks what other rows supply scores 0."""

from contextlib import suppress
from dataclasses import dataclass

from uav_eval.answer import GoldTask
from uav_eval.constraints import NO_OVERLAP, overlap
from uav_eval.equivalence import Match, compare
from uav_eval.reading import ParsedSpecification
from uav_nl2stl.mission import MissionError, compile_form


@dataclass(frozen=True)
class SpecificationScores:
    syntax_valid: bool | None = None
    grounding_accuracy: float | None = None
    semantic_precision: float | None = None
    semantic_recall: float | None = None
    semantic_f1: float | None = None
    semantic_match: bool | None = None
    too_large: bool = False


def score_specification(
    case: GoldTask, reading: ParsedSpecification, supplied: frozenset[str], with_spot: bool
) -> SpecificationScores:
    """`supplied` are the fields that any row of the submission has."""
    # A mission with an open question has no formulas.
    expected = supplied if case.formulas and not reading.asks else supplied & {"task_ir"}
    if not expected:
        return SpecificationScores()
    complete = expected <= reading.given
    precision = recall = f1 = None
    if "task_ir" in supplied:
        precision, recall, f1 = (
            NO_OVERLAP if reading.constraints is None else overlap(reading.constraints, case.constraints)
        )
    match = None
    if with_spot:
        match = _match(case, reading, f1 == 1) if complete and not reading.problem else Match.DIFFERENT
    return SpecificationScores(
        syntax_valid=complete and reading.syntax_problem is None,
        grounding_accuracy=_grounding(case, reading, "task_ir" in supplied),
        semantic_precision=precision,
        semantic_recall=recall,
        semantic_f1=f1,
        semantic_match=None if match is None else match is Match.SAME,
        too_large=match is Match.TOO_LARGE,
    )


def _grounding(case: GoldTask, reading: ParsedSpecification, by_task_ir: bool) -> float:
    """Shared places over all places, so that naming the whole map earns little."""
    if (reading.task_ir is None) if by_task_ir else not reading.formulas:
        return 0.0
    if by_task_ir:
        named, wanted = reading.mission_places, case.gold.mission_places
    else:
        named, wanted = reading.formula_places, ParsedSpecification(frozenset(), formulas=case.formulas).formula_places
    return len(named & wanted) / len(named | wanted) if named | wanted else 1.0


def _match(case: GoldTask, reading: ParsedSpecification, same_constraints: bool) -> Match:
    """Everything that the row gives must agree with the gold: its TaskIR by the normal form, its formulas by Spot."""
    if reading.task_ir is not None or not case.formulas:
        if not same_constraints:
            return Match.DIFFERENT
        if reading.asks or not case.formulas:
            return Match.SAME
    gold = case.formulas
    pairs = {name: (formula, gold[name]) for name, formula in reading.formulas.items() if formula != gold[name]}
    if reading.given == {"ltl"}:  # nothing else carries the numbers, so the LTL has to
        pairs = {"ltl": (reading.formulas["ltl"], gold["stl"])}
    if pairs and reading.form is not None:
        with suppress(MissionError):  # what a matching TaskIR compiles to matches too, however large it is
            own = compile_form(reading.form, case.world)
            pairs = {name: pair for name, pair in pairs.items() if pair[0] != getattr(own, name)}
    verdicts = {compare(predicted, wanted, case.world.map) for predicted, wanted in pairs.values()}
    return next((verdict for verdict in (Match.DIFFERENT, Match.TOO_LARGE) if verdict in verdicts), Match.SAME)
