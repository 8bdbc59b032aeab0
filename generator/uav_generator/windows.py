"""Fills in a mission's times from its quickest flight: earliest times make it wait, and deadlines leave some slack."""

import math
from dataclasses import replace
from random import Random

from uav_generator.brief import Brief, BriefLimit, BriefStep
from uav_generator.draft import TaskDraft
from uav_generator.quantities import Amount, draw_unit, rounded_to
from uav_generator.scene import MisfitError

TIGHT_RATIO = 1.15
_TIGHT_SLACK, _EASY_SLACK = (1.02, 1.12), (1.18, 1.5)
_NARROWEST_WINDOW_S = 5


def with_step(brief: Brief, index: int, step: BriefStep) -> Brief:
    return replace(brief, steps=(*brief.steps[:index], step, *brief.steps[index + 1 :]))


def add_times(draft: TaskDraft, outline: Brief, rng: Random, *, tight: bool) -> TaskDraft:
    for index in (index for index, blank in enumerate(outline.steps) if blank.earliest):
        wait_s = draft.arrivals_s()[index] + rng.uniform(8, 35)
        earliest = rounded_to(wait_s, draw_unit("time", rng, wait_s), math.ceil)
        brief = with_step(draft.brief, index, replace(draft.brief.steps[index], earliest=earliest))
        draft = TaskDraft.planned(brief, draft.scene, draft.start)

    def deadline(needed_s: float, unit: str | None = None) -> Amount:
        limit_s = max(needed_s * rng.uniform(*(_TIGHT_SLACK if tight else _EASY_SLACK)), needed_s + _NARROWEST_WINDOW_S)
        return rounded_to(limit_s, unit or ("s" if tight else draw_unit("time", rng, limit_s)), math.ceil)

    brief = draft.brief
    timed = [index for index, blank in enumerate(outline.steps) if blank.latest]
    arrivals_s = draft.arrivals_s() if timed else []
    for index in timed:
        step = brief.steps[index]
        latest = deadline(arrivals_s[index], step.earliest.unit if step.earliest else None)
        brief = with_step(brief, index, replace(step, latest=latest))
    if any(limit.key == "flight_time" for limit in outline.limits):
        brief = replace(brief, limits=(*brief.limits, BriefLimit("flight_time", amounts=(deadline(draft.cost_s),))))
    # Deadlines that the quickest flight meets leave it the quickest.
    if timed and not draft.obeys(brief):
        raise MisfitError
    return draft.saying(brief)


def is_tight(draft: TaskDraft) -> bool:
    """Whether a deadline leaves the quickest flight less than 15% of slack."""
    steps = draft.brief.steps
    ratios = [limit.amounts[0].si / draft.cost_s for limit in draft.brief.limits if limit.key == "flight_time"]
    if any(step.latest for step in steps):
        ratios += [step.latest.si / at_s for step, at_s in zip(steps, draft.arrivals_s(), strict=True) if step.latest]
    return min(ratios, default=math.inf) < TIGHT_RATIO
