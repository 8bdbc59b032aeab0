"""A formula's goal steps as calls that every flight has to make, in a partial order.

A step that occurs in several places is one call: the latest of its witnesses serves all its parents.
"""

import math
from dataclasses import dataclass, field

from uav_nl2stl.certificates.areas import NOWHERE, Area, Range, hull, values_of
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import to_text
from uav_nl2stl.logic.fragment import GoalStep as Step
from uav_nl2stl.logic.fragment import Witness
from uav_nl2stl.world import World


@dataclass(eq=False)
class RequiredVisit:
    state: f.Formula
    """True when the call begins, and for `dwell_s` after that or, for a landing, to the end of the flight."""
    begins: Range
    dwell_s: float
    landing: bool
    guard: f.Formula
    """True from t = 0 until the call begins."""
    after: set["RequiredVisit"] = field(default_factory=set)
    """The calls that begin no later, and whose dwell is over by then."""
    area: Area = NOWHERE
    z: Range = field(default_factory=Range)

    @property
    def name(self) -> str:
        places = dict.fromkeys(entity for atom in f.atoms(self.state) if (entity := getattr(atom, "entity", None)))
        return " or ".join(places) or to_text(self.state)


def read_calls(roots: tuple[Step, ...], world: World) -> list[RequiredVisit]:
    """The calls, each after those that precede it."""
    found: dict[tuple[Step, f.Formula, bool], RequiredVisit] = {}
    children: dict[RequiredVisit, list[RequiredVisit]] = {}

    def read(step: Step, guard: f.Formula, root: bool) -> RequiredVisit:
        key = (step, guard if step.guard == guard else f.TRUE, root)
        if key not in found:
            owed = [child for child in step.options[0].then if all(child in option.then for option in step.options)]
            call = _call(step, owed, key[1], root, world)
            children[call] = [read(child, key[1], False) for child in owed]
            found[key] = call
        return found[key]

    for step in roots:
        read(step, step.guard, True)
    calls = list(reversed(found.values()))
    for call in calls:
        for child in children[call]:
            child.after |= call.after | {call}
    return calls


def _call(step: Step, owed: list[Step], guard: f.Formula, root: bool, world: World) -> RequiredVisit:
    begins = hull([values_of("time", option.state, world) for option in step.options])
    stay_s = min(_stay_s(option) for option in step.options)
    return RequiredVisit(
        state=f.any_of(f.all_of(_untimed(option)) for option in step.options),
        begins=begins.meet(Range(step.delay.low_s, step.delay.high_s if root else math.inf)),
        # A dwell binds only as far as the flight is shown to outlast it.
        dwell_s=min(stay_s, min((child.delay.low_s for child in owed), default=0.0)),
        landing=stay_s == math.inf,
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
