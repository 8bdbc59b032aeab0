"""Comparing two readings of one instruction by their normal forms, whose visits both stand in spoken order."""

from dataclasses import replace
from typing import Any

from uav_nl2stl.mission import NormalForm
from uav_nl2stl.mission.normal_form import Land, Pass, Visit


def meaning(form: NormalForm) -> tuple[Any, ...]:
    return form.visits, *map(frozenset, (form.gaps, form.invariants, form.responses, form.entry_limits))


def implies(form: NormalForm, other: NormalForm) -> bool:
    """Whether `form` plainly demands all that `other` does: it differs only by more stay, order, landing or limits."""
    limits = zip(meaning(form)[1:], meaning(other)[1:], strict=True)
    if len(form.visits) != len(other.visits) or not all(ours >= theirs for ours, theirs in limits):
        return False
    ordered = all(ours >= theirs for ours, theirs in zip(form.ancestors, other.ancestors, strict=True))
    return ordered and all(map(_covers, form.visits, other.visits))


def _covers(ours: Visit, theirs: Visit) -> bool:
    same_places = [area.place for area in ours.areas] == [area.place for area in theirs.areas]
    if same_places and ours.final and theirs.final and (ours.manner, theirs.manner) == (Land(), Pass()):
        ours = replace(ours, manner=Pass(), areas=theirs.areas)
    stricter = ours.dwell_s >= theirs.dwell_s and ours.final >= theirs.final
    return stricter and replace(ours, dwell_s=theirs.dwell_s, after=theirs.after, final=theirs.final) == theirs
