"""Does a refusal say what is wrong? A question has to point at the defect, and an UNSAT at the conflict.

Both are judged on words alone, with no model. Pointing at everything counts as pointing at nothing.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from uav_eval.answer import Answer
from uav_nl2stl.world import World
from uav_schemas import Decision, Label, Task, TaskIR
from uav_schemas.dataset import ConflictingClause
from uav_schemas.task_ir import Doubt, Span, Uncertainty

MAX_JUDGED_CHARS = 4_000
SPARE_WORDS = 5
"""How many other words of the instruction a question may repeat, to say where the defect stands."""
SPARE_PLACES = 9
"""How many other places a question may offer, as when a name fits none."""
SPARE_CLAUSES = 2
_FUNCTION_WORDS = re.compile(
    "a|about|an|and|any|are|as|at|be|but|by|can|could|did|do|does|for|from|has|have|how|i|if|in|is|it|me|mean|my|no|"
    "not|of|on|one|or|please|s|should|so|that|the|then|there|this|to|was|we|what|when|where|which|will|with|would|"
    "you|your"
)
_ASKS_FOR_A_GOAL = re.compile(r"\b(where|goals?|destinations?|targets?|waypoints?|what should)\b")
_QUOTED = re.compile(r"[\"“«`]([^\"”»`]+)[\"”»`]|(?<!\w)['‘](.+?)['’](?!\w)")
_LIMIT_FIELDS = ("avoid", "metric_bounds", "time_windows")


def question_is_apt(answer: Answer) -> bool | None:
    """Of a task that needs clarification: whether the answer asks, and points at the defect."""
    task, gold = answer.case.task, answer.case.gold.task_ir
    if task.satisfiability_label is not Label.NEED_CLARIFICATION or gold is None:
        return None
    if answer.decision is not Decision.NEED_CLARIFICATION:
        return False
    instruction, message = task.natural_language_instruction, answer.message[:MAX_JUDGED_CHARS]
    own = answer.reading.task_ir.uncertainty if answer.reading.task_ir else ()
    # What the operator reads is the question. A TaskIR speaks for the method only when there is none.
    asked = message or " ".join(doubt.text or _cut(instruction, doubt.span) for doubt in own)
    if not message:
        asked += " " + " ".join(place for doubt in own for place in doubt.candidates)
        asked += " where" * any(doubt.reason is Doubt.NO_GOAL for doubt in own)
    return any(_points_at(doubt, asked, instruction, answer.case.world) for doubt in gold.uncertainty)


def conflict_is_true(answer: Answer) -> bool | None:
    """Of an UNSAT task with a stored conflict: whether the answer refuses, and names that conflict and little else."""
    task, gold = answer.case.task, answer.case.gold.task_ir
    if not task.conflict or gold is None:
        return None
    if answer.decision is not Decision.UNSAT:
        return False
    named = _clauses_named(answer.message[:MAX_JUDGED_CHARS], gold, task, answer.case.world)
    spoken = [each for each in task.conflict if each.field.partition(".")[0] in (*_LIMIT_FIELDS, "goals")]
    limits = {each.field for each in spoken if each.field.startswith(_LIMIT_FIELDS)}
    members = {each.field for each in spoken}
    # A deadline's conflict holds every goal on the way, and no one lists them all.
    enough = limits <= named if limits else bool(members & named)
    blamed = {field for field in named - members if not _shares_words(field, spoken, gold)}
    everything = len(blamed) > 0 and named >= {field for field, _ in _spoken_clauses(gold)}
    return enough and len(blamed) <= SPARE_CLAUSES and not everything


@lru_cache(maxsize=8192)
def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold())
    return " ".join(re.findall(r"\d+(?:\.\d+)?|[^\W\d_]+", "".join(c for c in letters if not unicodedata.combining(c))))


def _content(text: str) -> set[str]:
    words = (word for word in _plain(text).split() if not _FUNCTION_WORDS.fullmatch(word))
    return {word.removesuffix("s") if len(word) > 3 else word for word in words}


def _cut(instruction: str, span: Span | None) -> str:
    return instruction[span[0] : span[1]] if span else ""


def _names(place: str, text: str, world: World) -> bool:
    names = (place, *world.entity(place).names) if place in world.index else ()
    return any(f" {_plain(name).removeprefix('the ')} " in f" {_plain(text)} " for name in names)


def _points_at(doubt: Uncertainty, question: str, instruction: str, world: World) -> bool:
    if doubt.reason is Doubt.NO_GOAL:
        return bool(_ASKS_FOR_A_GOAL.search(_plain(question))) and _plain(instruction) not in _plain(question)
    offered = {entity.id for entity in world.map.entities if _names(entity.id, question, world)}
    fitting = offered.intersection(doubt.candidates)
    unrelated = [place for place in offered - fitting if not _names(place, instruction, world)]
    if len(fitting) >= max(2, len(unrelated)):
        return True
    if len(unrelated) > SPARE_PLACES:
        return False
    words = doubt.text or _cut(instruction, doubt.span)
    defect = _content(words) or set(_plain(words).split())
    quotes = [part for found in _QUOTED.findall(question) for part in found if part]
    quotes = [quote for quote in quotes if _plain(quote) and _plain(quote) in _plain(instruction)]
    said = " ".join(quotes) if quotes else question
    heard, others = _content(said) | (set(_plain(said).split()) & defect), _content(instruction) - defect
    strays = heard & others
    echoes = len(others) > 2 and strays == others
    return 2 * len(heard & defect) >= len(defect) > 0 and len(strays) <= SPARE_WORDS and not echoes


def _spoken_clauses(task_ir: TaskIR) -> Iterator[tuple[str, dict[str, object]]]:
    for name in ("goals", *_LIMIT_FIELDS):
        yield from ((f"{name}.{at}", dict(each)) for at, each in enumerate(getattr(task_ir, name)))


def _shares_words(field: str, conflict: Iterable[ConflictingClause], task_ir: TaskIR) -> bool:
    """Whether a clause was said in one breath with a member of the conflict, so that quoting one quotes both."""
    name, _, at = field.partition(".")
    span = getattr(task_ir, name)[int(at)].span
    return bool(span) and any(each.span and each.span[0] < span[1] and span[0] < each.span[1] for each in conflict)


def _clauses_named(message: str, task_ir: TaskIR, task: Task, world: World) -> set[str]:
    """The clauses whose words, places or numbers the message has."""
    heard = _content(message)
    numbers = [float(word) for word in heard if word[0].isdigit() and word.isascii()]
    named = set()
    for field, parts in _spoken_clauses(task_ir):
        span = parts.pop("span")
        words = _content(_cut(task.natural_language_instruction, span if isinstance(span, tuple) else None))
        values = [value for part in parts.values() for value in (part if isinstance(part, tuple) else (part,))]
        if (
            (words and 3 * len(words & heard) >= 2 * len(words))
            or any(isinstance(value, str) and _names(value, message, world) for value in values)
            or any(
                isinstance(value, float) and value and abs(value - each) < 0.51 for value in values for each in numbers
            )
        ):
            named.add(field)
    return named
