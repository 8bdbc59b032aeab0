"""The normal form to STL and LTL."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from uav_nl2stl.logic import formula as f
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.mission.atoms import LANDING, at_height, inside, not_yet_left, state_of
from uav_nl2stl.mission.lowering import lower
from uav_nl2stl.mission.places import presence_area
from uav_nl2stl.mission.type_check import MissionError, Problem
from uav_nl2stl.mission.unfolding import Guard, unfold
from uav_nl2stl.mission.witnesses import ways_of
from uav_nl2stl.world import World
from uav_schemas.limits import MAX_FORMULA_DEPTH
from uav_schemas.task_ir import TaskIR
from uav_schemas.world import InitialState, WorldMap

ClauseSource = n.Invariant | n.Response | n.EntryLimit | None
"""The primitive that a clause stands for; None for the visits, with their gaps and the scopes between them."""


@dataclass(frozen=True)
class Mission:
    """What a TaskIR demands, apart from the map's standing rules."""

    stl: f.Formula
    ltl: f.Formula
    form: n.NormalForm = field(default=n.NormalForm(), compare=False, repr=False)

    @property
    def clauses(self) -> tuple[f.Formula, ...]:
        return f.conjuncts(self.stl)


def compile_mission(task_ir: TaskIR, world: World | WorldMap, start: InitialState) -> Mission:
    """Both formulas, or a MissionError for a TaskIR that is ill typed or has an open question."""
    world = World.of(world) if isinstance(world, WorldMap) else world
    return compile_form(lower(task_ir, world, start), world)


def compile_form(form: n.NormalForm, world: World) -> Mission:
    stl, ltl = (f.all_of(clause for clause, _ in clauses_of(form, world, timed=timed)) for timed in (True, False))
    if f.depth(stl) > MAX_FORMULA_DEPTH:
        raise MissionError(Problem("goals", f"the formula nests deeper than the limit of {MAX_FORMULA_DEPTH}"))
    return Mission(stl, ltl, form)


def presence(place: str, world: World) -> f.Formula:
    """Being at an entity: inside it or, for a solid, within the map's approach distance."""
    return inside(presence_area(place, world))


def clauses_of(form: n.NormalForm, world: World, *, timed: bool = True) -> Iterator[tuple[f.Formula, ClauseSource]]:
    """Each part of the formula, with the primitive that it stands for."""
    lands = bool(form.landing_areas)
    states = {each: state_of(each, lands=lands, timed=timed) for each in form.invariants}
    states = {each: state for each, state in states.items() if state != f.TRUE}
    # With no tie, starting a visit sooner never hurts, so an "until" can stand apart and still share its witnesses.
    tied = bool(form.gaps) or any(each.period.since and each.period.until for each in states)
    woven = [each for each in states if tied and each.period.until]
    yield unfold(form, world, [Guard(states[each], each.period) for each in woven], timed=timed), None
    for invariant, state in states.items():
        if invariant not in woven:
            yield _invariant(state, invariant.period, form, world, timed), invariant
        if isinstance(invariant.requirement, n.Cruise) and invariant.period == n.THROUGHOUT and not invariant.where:
            # A flight made of nothing but exempt parts has not cruised.
            yield f.Eventually(at_height(invariant.requirement.height_m)), invariant
    for response in form.responses:
        answer = unfold(n.NormalForm((response.visit,)), world, timed=timed)
        yield f.Always(f.Implies(inside(response.trigger), answer)), response
    for limit in form.entry_limits:
        yield _at_most(limit), limit
    if lands:
        yield f.Always(f.Implies(LANDING, f.any_of(map(inside, form.landing_areas)))), None


def _invariant(state: f.Formula, period: n.Period, form: n.NormalForm, world: World, timed: bool) -> f.Formula:
    if period.until:
        needed = frozenset(period.until).union(*(form.ancestors[index] for index in period.until))
        return unfold(form, world, [Guard(state, period)], timed=timed, only=needed)
    if period.since:
        return _since(period.since, f.Always(state), form, world, timed)
    if period.trigger:
        return f.Always(f.Implies(inside(period.trigger), f.Until(not_yet_left(period.trigger), f.Always(state))))
    if period.before_s is not None:
        return f.Always(f.Or((f.Compare("time", ">=", period.before_s), state))) if timed else f.TRUE
    return f.Always(state)


def _since(visits: tuple[int, ...], lasting: f.Formula, form: n.NormalForm, world: World, timed: bool) -> f.Formula:
    """`lasting` holds from when the flight leaves the last of the visits, each made as early as the order allows.

    Once true, `lasting` stays true. So it holds at the latest of several moments just if it holds at one of them.
    """
    involved = frozenset(visits).union(*(form.ancestors[index] for index in visits))
    if not timed and any(form.visits[index].dwell_s for index in involved):
        return f.TRUE  # without its length, a stay would count too soon

    @cache
    def at_end_of(index: int, owed: f.Formula | None) -> f.Formula:
        visit, cases = form.visits[index], []
        for way in ways_of(visit, world, form.counts_exits):
            then = owed or f.Until(way.there, lasting)
            if way.done is not None:
                cases.append(f.Implies(way.begun, f.Not(f.Until(way.during, f.And((way.done, f.Not(then)))))))
            elif visit.dwell_s and timed:
                later = f.Always(owed, f.Interval(visit.dwell_s, math.inf)) if owed else then
                cases.append(f.Implies(f.Always(way.during, f.Interval(0.0, visit.dwell_s)), later))
            else:
                cases.append(f.Implies(way.begun, then))
        whenever = f.Always(f.all_of(cases))
        return f.any_of(at_end_of(earlier, whenever) for earlier in visit.after) if visit.after else whenever

    return f.any_of(at_end_of(index, None) for index in visits)


def _at_most(limit: n.EntryLimit) -> f.Formula:
    within, there = inside(limit.area), not_yet_left(limit.area)
    formula: f.Formula = f.Always(f.Not(within))
    for _ in range(limit.most):
        formula = f.Always(f.Implies(within, f.Or((f.Always(there), f.Until(there, formula)))))
    return formula
