"""Comparing two readings of one instruction by their normal forms, whose visits both stand in spoken order."""

from collections.abc import Hashable
from dataclasses import replace

from uav_nl2stl.mission import NormalForm


def meaning(form: NormalForm) -> Hashable:
    return form.visits, *map(frozenset, (form.gaps, form.invariants, form.responses, form.entry_limits))


def implies(form: NormalForm, other: NormalForm) -> bool:
    """Whether the two differ only in stays and orders that `form` has more of, so that a flight of it serves both."""
    if len(form.visits) != len(other.visits) or meaning(replace(form, visits=())) != meaning(replace(other, visits=())):
        return False
    return all(
        replace(ours, dwell_s=theirs.dwell_s, after=theirs.after) == theirs
        and ours.dwell_s >= theirs.dwell_s
        and earlier >= their_earlier
        for ours, theirs, earlier, their_earlier in zip(
            form.visits, other.visits, form.ancestors, other.ancestors, strict=True
        )
    )
