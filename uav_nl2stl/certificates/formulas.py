"""Certificates for a formula. Its goal steps are the visits that every flight has to make.

A step that occurs in several places is one visit: the latest of its witnesses serves all its parents.
"""

import math

from uav_nl2stl.certificates.areas import Range, hull, place_of, values_of
from uav_nl2stl.certificates.certificate import Certificate, contradiction
from uav_nl2stl.certificates.refuter import Refuter
from uav_nl2stl.certificates.required import RequiredVisit, Requirements
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import to_text
from uav_nl2stl.logic.fragment import Branch, GoalStep, UnsupportedFormula, Witness, decompose
from uav_nl2stl.verifier import check_formula
from uav_nl2stl.verifier.verify import speaks_of_landing
from uav_nl2stl.world import World
from uav_schemas.world import InitialState


def certify(formula: f.Formula, world: World, start: InitialState, *, detours: bool = True) -> Certificate | None:
    """A proof that no continuous flight from `start` passes the verifier, or None, which proves nothing.

    Without `detours`, times are bounded by straight lines, which is quicker and proves less.
    """
    check_formula(formula, world)
    try:
        branches = decompose(formula)
    except UnsupportedFormula:
        return None
    certificates = []
    for branch in branches:
        if (found := Refuter(_requirements(branch, formula, world), world, start).refute(detours)) is None:
            return None
        certificates.append(found)
    return certificates[0] if certificates else contradiction("the formula is false")


def least_time_s(formula: f.Formula, world: World, start: InitialState) -> float:
    """A time that no passing flight ends before, endurance aside; inf if none exists. Raises UnsupportedFormula."""
    check_formula(formula, world)
    tireless = start.model_copy(update={"endurance_s": None})
    refuters = (Refuter(_requirements(branch, formula, world), world, tireless) for branch in decompose(formula))
    return min((refuter.least_time_s() for refuter in refuters), default=math.inf)


def _requirements(branch: Branch, formula: f.Formula, world: World) -> Requirements:
    landings = f.Constant(speaks_of_landing(formula))
    return Requirements(_visits(branch.steps, world), f.all_of(branch.invariants), branch.initially, landings)


def _visits(roots: tuple[GoalStep, ...], world: World) -> list[RequiredVisit]:
    """The visits, each after those that precede it."""
    found: dict[tuple[GoalStep, f.Formula, bool], RequiredVisit] = {}
    children: dict[RequiredVisit, list[RequiredVisit]] = {}

    def read(step: GoalStep, guard: f.Formula, root: bool) -> RequiredVisit:
        key = (step, guard if step.guard == guard else f.TRUE, root)
        if key not in found:
            owed = [child for child in step.options[0].then if all(child in option.then for option in step.options)]
            visit = _visit(step, owed, key[1], root, world)
            children[visit] = [read(child, key[1], False) for child in owed]
            found[key] = visit
        return found[key]

    for step in roots:
        read(step, step.guard, True)
    visits = list(reversed(found.values()))
    for visit in visits:
        for child in children[visit]:
            child.after |= visit.after | {visit}
    return visits


def _visit(step: GoalStep, owed: list[GoalStep], guard: f.Formula, root: bool, world: World) -> RequiredVisit:
    begins = hull([values_of("time", option.state, world) for option in step.options])
    stay_s = min(_stay_s(option) for option in step.options)
    state = f.any_of(f.all_of(_untimed(option)) for option in step.options)
    places = dict.fromkeys(place for place in map(place_of, f.atoms(state)) if isinstance(place, str))
    return RequiredVisit(
        name=" or ".join(places) or to_text(state),
        state=state,
        begins=begins.meet(Range(step.delay.low_s, step.delay.high_s if root else math.inf)),
        # A dwell binds only as far as the flight is shown to outlast it.
        dwell_s=min(stay_s, min((child.delay.low_s for child in owed), default=0.0)),
        final=stay_s == math.inf,
        guard=guard,
    )


def _untimed(witness: Witness) -> list[f.Formula]:
    return [part for part in f.conjuncts(witness.state) if not (isinstance(part, f.Compare) and part.signal == "time")]


def _stay_s(witness: Witness) -> float:
    """For how long the witness's whole state stays true."""
    if witness.last:
        return math.inf
    holds = [hold for hold in witness.holds if hold.interval.low_s == 0]
    spans_s = [
        max((hold.interval.high_s for hold in holds if part in f.conjuncts(hold.state)), default=0.0)
        for part in _untimed(witness)
    ]
    return min(spans_s, default=0.0)
