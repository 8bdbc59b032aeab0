"""Is each number of the gold the one that was said, in the unit that was said?"""

import math
import re
from collections.abc import Iterator

from uav_eval.workflows.audit.corpus import AuditedTask
from uav_schemas.task_ir import Bound, Clause

# Its own table, so that a wrong factor in the generator's shows.
_UNITS = {
    r"m/s|met(?:re|er)s (?:per|a) second": 1.0,
    r"km/h|kph|kilomet(?:re|er)s (?:per|an) hour": 1000 / 3600,
    r"mph|miles (?:per|an) hour": 1609.344 / 3600,
    r"knots?|kts?|kn": 1852 / 3600,
    r"minutes?|mins?": 60.0,
    r"seconds?|secs?|s": 1.0,
    r"feet|foot|ft": 0.3048,
    r"met(?:re|er)s?|m": 1.0,
}
_SMALL = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: n for n, word in enumerate(f"zero {_SMALL} eighteen nineteen".split())}
_VALUES |= {word: 10 * n for n, word in enumerate(_TENS.split(), start=2)}
_WORD = "|".join(_VALUES)
_NUMBER = r"\d+(?:\.\d+)?"
_QUANTITY = re.compile(rf"(?:({_NUMBER})(?: and | to |-))?({_NUMBER})[ -]?({'|'.join(_UNITS)})\b")


def numbers(entry: AuditedTask) -> Iterator[str]:
    used = []
    for field, clause, value in _gold_numbers(entry):
        used.append(value)
        if not _among(value, _quantities(entry.text[slice(*clause.span)] if clause.span else entry.text)):
            yield f"{field} holds a number that its words do not say"
    # A clause about an unclear place has no gold, and a remark may hold a number that asks for nothing.
    if not entry.task_ir.uncertainty:
        task_ir = entry.task_ir
        for clause in (*task_ir.goals, *task_ir.avoid, *task_ir.metric_bounds, *task_ir.time_windows):
            words = _without_places(entry)[slice(*clause.span)] if clause.span else ""
            if not all(_among(value, used) for value in _quantities(words)):
                yield "the gold lacks a quantity that one of its clauses states"
                return


def stated_anywhere(entry: AuditedTask) -> Iterator[str]:
    """For data 2, where a correction may give a clause its number sentences later."""
    task_ir, text = entry.task_ir, _without_places(entry)
    said = _quantities(re.sub(r"(\d+) minutes? (\d+) seconds?", r"\1 min \2 s", text))
    said += [int(percent) / 100 for percent in re.findall(r"(\d+)%", text)]
    for clause in (*task_ir.goals, *task_ir.avoid, *task_ir.metric_bounds, *task_ir.time_windows):
        for name, value in clause:
            if isinstance(value, float) and value and not _among(value, said):
                yield f"{name} holds a number that the instruction does not say"
    if "battery" in entry.task.tags and not _among(entry.task.initial_state.endurance_s or 0.0, said):
        yield "the endurance that is spoken is not that of the initial state"


def _gold_numbers(entry: AuditedTask) -> Iterator[tuple[str, Clause, float]]:
    task_ir = entry.task_ir
    bounds = [bound for bound in task_ir.metric_bounds if isinstance(bound, Bound)]
    for field, clauses, names in (
        ("goals", task_ir.goals, ["dwell_s"]),
        ("avoid", task_ir.avoid, ["margin_m"]),
        ("metric_bounds", bounds, ["min", "max"]),
        ("time_windows", task_ir.time_windows, ["earliest_s", "latest_s"]),
    ):
        for clause in clauses:
            yield from ((f"{field}.{name}", clause, value) for name in names if (value := getattr(clause, name)))


def _without_places(entry: AuditedTask) -> str:
    text = entry.text
    for start, end in (annotation.span for annotation in entry.task.entity_annotations):
        text = text[:start] + "_" * (end - start) + text[end:]
    return text


def _quantities(text: str) -> list[float]:
    """In SI units. The first number of a range takes the unit of the second."""
    text = re.sub(rf"\b({_WORD})(?:-({_WORD}))?\b( and a half)?", _in_digits, text.lower())
    text = text.replace("half a minute", "30 s")
    text = re.sub(r"(\d+) min (\d+) s(?:ec)?\b", lambda found: f"{60 * int(found[1]) + int(found[2])} s", text)
    return [
        float(number) * next(factor for pattern, factor in _UNITS.items() if re.fullmatch(pattern, unit))
        for *said, unit in _QUANTITY.findall(text)
        for number in said
        if number
    ]


def _in_digits(found: re.Match[str]) -> str:
    return f"{_VALUES[found[1]] + _VALUES.get(found[2], 0) + 0.5 * bool(found[3]):g}"


def _among(value: float, others: list[float]) -> bool:
    return any(math.isclose(value, other, abs_tol=1e-3) for other in others)
