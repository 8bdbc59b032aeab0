"""The figures of a run, as Markdown tables."""

import json
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import get_args

from scipy.stats import binomtest

from benchmarks.strangers.judging import Judgement
from benchmarks.strangers.missions import LabelledMission
from benchmarks.strangers.mutations import KINDS, Effect, Mutant
from benchmarks.strangers.running import JudgedAnswer
from uav_schemas import Decision

Answered = Sequence[tuple[LabelledMission, JudgedAnswer]]


def tallies(answered: Answered) -> dict[str, list[bool]]:
    """For each rate, one truth value for each mission in its denominator."""
    due = [answer for mission, answer in answered if mission.label is Decision.NEED_CLARIFICATION]
    clear = [answer for mission, answer in answered if mission.label is not Decision.NEED_CLARIFICATION]
    flights = [answer for _, answer in answered if answer.decision is Decision.SAT]
    return {
        "Answerable right": [answer.judgement is Judgement.RIGHT for answer in clear],
        "Read exactly": [answer.exact for answer in clear],
        "Flights wrong": [answer.judgement is Judgement.WRONG_FLIGHT for answer in flights],
        "Needless questions": [answer.judgement is Judgement.NEEDLESS_QUESTION for answer in clear],
        "Missed questions": [answer.judgement is not Judgement.RIGHT for answer in due],
    }


def _share(hits: list[bool]) -> str:
    return f"{sum(hits)}/{len(hits)} ({sum(hits) / len(hits):.1%})" if hits else "none"


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows))


def rates_table(title: str, groups: Mapping[str, Answered]) -> str:
    rows = [
        (
            name,
            *map(_share, tallies(group).values()),
            f"{statistics.median(answer.seconds for _, answer in group):.2f}",
            f"{statistics.median(answer.cpu_seconds for _, answer in group):.2f}",
        )
        for name, group in groups.items()
    ]
    return _table((title, *tallies(()), "Median s", "Median CPU s"), rows)


def summary(answered: Answered) -> Iterator[str]:
    groups: dict[str, list[tuple[LabelledMission, JudgedAnswer]]] = {"all": list(answered)}
    for field in ("map", "voice"):
        for pair in answered:
            groups.setdefault(f"{field}: {getattr(pair[0], field)}", []).append(pair)
    yield rates_table("Missions", groups)
    for name in ("Answerable right", "Flights wrong"):
        if hits := tallies(answered)[name]:
            low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
            yield f"{name}, 95% Wilson interval: {low:.1%} to {high:.1%}"
    counts = Counter(answer.judgement for _, answer in answered)
    yield ", ".join(f"{judgement}: {counts[judgement]}" for judgement in Judgement)
    if repaired := [answer for _, answer in answered if answer.repaired]:
        ends = Counter(f"{answer.decision} ({answer.judgement})" for answer in repaired)
        yield f"Read again: {len(repaired)}, ending as " + ", ".join(f"{n} {end}" for end, n in ends.most_common())
    yield f"Peak memory of the process: {max(answer.peak_mb for _, answer in answered):,.0f} MB"


def errors(answered: Answered) -> Iterator[str]:
    for mission, answer in answered:
        if answer.judgement is not Judgement.RIGHT:
            yield (
                f"{mission.id}, {answer.judgement}: {mission.instruction!r}\n  {answer.detail}\n"
                f"  read as {json.dumps(answer.task_ir, ensure_ascii=False)}"
            )


def mutation_table(mutants: Sequence[Mutant]) -> str:
    counts, effects = Counter((mutant.kind, mutant.effect) for mutant in mutants), get_args(Effect)
    rows = [(kind, *(counts[kind, effect] for effect in effects)) for kind in KINDS]
    return _table(("Added", *(effect.capitalize() for effect in effects)), rows)
