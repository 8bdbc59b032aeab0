"""A sketch as a TaskIR that cites its words, and a formula over placeholders as a formula about the map."""

from collections.abc import Hashable

from uav_agents.vera.comparison import meaning
from uav_agents.vera.map_names import content_words, is_familiar
from uav_agents.vera.masking import Masked
from uav_agents.vera.rejection import Rejection
from uav_agents.vera.sketches.assembly import assemble
from uav_agents.vera.sketches.faithfulness import lapses
from uav_agents.vera.sketches.formula_words import read_formula
from uav_agents.vera.sketches.notation import QUESTIONS, SketchClause, SketchError, parse_sketch
from uav_agents.vera.sketches.plain import plain_reading
from uav_agents.vera.stretches import SEGMENT_END, SENTENCE_END, covering, overlap, stretches
from uav_nl2stl.logic import Formula
from uav_nl2stl.mission import lower
from uav_nl2stl.verifier import check_formula
from uav_schemas import InputError, Stage, TaskIR
from uav_schemas.task_ir import Note, Uncertainty

_CLAUSES = ("goals", "avoid", "metric_bounds", "time_windows", "fallbacks")


def sketched_task_ir(text: str, masked: Masked) -> TaskIR | Rejection:
    try:
        clauses = parse_sketch(text)
    except SketchError as error:
        return Rejection(text, Stage.SYNTAX, str(error))
    if unknown := [word for clause in clauses for word in clause.placeholders if word not in masked.spans]:
        return Rejection(text, Stage.GROUNDING, f"the instruction has no {unknown[0]}")
    try:
        task_ir = assemble(clauses, masked)
        read = meaning_of(task_ir, masked)
    except (SketchError, InputError) as error:
        return Rejection(text, Stage.TYPE_CHECK, str(error))
    for lapse in () if any(clause.head == "ask" for clause in clauses) else lapses(clauses, masked):
        spans = tuple(masked.spans[name] for name in lapse.placeholders)
        return Rejection(text, Stage.FAITHFULNESS, lapse.reason, spans, lapse.omitted, task_ir)
    if _plain_meaning(masked) not in (None, read):
        return Rejection(text, Stage.FAITHFULNESS, "the instruction plainly says otherwise", task_ir=task_ir)
    return _citing_sentences(task_ir, clauses, masked)


def meaning_of(task_ir: TaskIR, masked: Masked) -> Hashable:
    if task_ir.uncertainty:
        return frozenset((doubt.reason, doubt.candidates) for doubt in task_ir.uncertainty)
    return meaning(lower(task_ir, masked.world, masked.start))


def _plain_meaning(masked: Masked) -> Hashable:
    clauses = plain_reading(masked)
    try:
        return meaning_of(assemble(clauses, masked), masked) if clauses else None
    except (SketchError, InputError):
        return None


def _citing_sentences(task_ir: TaskIR, clauses: list[SketchClause], masked: Masked) -> TaskIR:
    """A sketch names only places and numbers. So a clause claims its sentences, and other remarks are noted."""
    anchors = [*(mention.span for _, mention in masked.mentions), *masked.spans.values()]
    sentences = stretches(masked.instruction, SENTENCE_END, anchors)
    fields = {
        name: tuple(
            clause.model_copy(update={"span": covering(each for each in sentences if overlap(each, clause.span))})
            for clause in getattr(task_ir, name)
        )
        for name in _CLAUSES
    }
    skipped = (name for clause in clauses if clause.head == "skip" for name in clause.arguments)
    noted = [masked.spans[name] for name in skipped if name in masked.quantities]
    noted += [each for each in sentences if not any(overlap(each, anchor) for anchor in anchors)]
    segments = [
        each
        for each in stretches(masked.instruction, SEGMENT_END, anchors)
        if not any(overlap(each, other) for other in (*anchors, *noted))
    ]
    noted += [each for each in segments if not is_familiar(content_words(masked.instruction, each))]
    notes = tuple(Note(text=masked.instruction[slice(*span)], span=span) for span in sorted(noted))
    return task_ir.model_copy(update={**fields, "noted": notes})


def formula_of(text: str, masked: Masked) -> Formula | TaskIR | Rejection:
    """A TaskIR here is a question."""
    words = text.split()
    if words[:1] == ["ask"] and words[-1] in QUESTIONS:
        return assemble([SketchClause("ask", (words[-1],))], masked)
    doubts = tuple(
        Uncertainty(reason=place.doubt, text=place.text, span=place.span, candidates=place.entity_ids)
        for letter, place in masked.places.items()
        if place.doubt and letter in words
    )
    if doubts:
        return TaskIR(uncertainty=doubts)
    try:
        formula = read_formula(text, masked, masked.world)
        check_formula(formula, masked.world)
    except SketchError as error:
        return Rejection(text, Stage.GROUNDING, str(error))
    except InputError as error:
        return Rejection(text, Stage.SYNTAX, str(error))
    return formula
