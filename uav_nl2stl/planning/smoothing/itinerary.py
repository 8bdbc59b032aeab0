"""What a rough flight does and when: the visits and the legs between them, which any better flight has to keep."""

import math
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.certificates.areas import Range, values_of
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.fragment import Branch, GoalStep, Witness, push_negations
from uav_nl2stl.planning.smoothing.margins import depth_m, spatial_clauses, tabulate
from uav_nl2stl.verifier import Flight, periods, standing_rules
from uav_nl2stl.verifier.exact import ExactMonitor
from uav_nl2stl.verifier.periods import Periods
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at

_DEEP_M = 4.0
_PROBES = 13
_ROUNDING_S = 1e-4


@dataclass(eq=False)
class RoughVisit:
    state: f.Formula
    window: Range
    stay_s: float
    at_s: float
    """A moment of the rough flight, well inside the place, that stands for the visit."""
    after: list[tuple["RoughVisit", float]] = field(default_factory=list)
    """The visits that begin before this one, and by how many seconds at least."""


@dataclass(frozen=True, eq=False)
class Itinerary:
    trajectory: Floats
    invariant: f.Formula
    visits: list[RoughVisit]
    """Each after those that it follows."""
    guards: list[tuple[f.Formula, float, float]]
    """States to keep, from one moment of the rough flight to another."""


def full_invariant(branch: Branch, world: World) -> f.Formula:
    rules = (push_negations(f.children(rule.formula)[0]) for rule in standing_rules(world))
    return f.all_of([*branch.invariants, *rules])


def place_of(witness: Witness) -> f.Formula:
    """The witness's state without its bounds on time."""
    parts = f.conjuncts(witness.state)
    return f.all_of(part for part in parts if not (isinstance(part, f.Compare) and part.signal == "time"))


def stay_of(witness: Witness) -> float:
    """The length of the dwell; infinite for a landing."""
    return math.inf if witness.last else max((hold.interval.high_s for hold in witness.holds), default=0.0)


def in_order(roots: tuple[GoalStep, ...]) -> list[GoalStep]:
    """Every step, after all that can lead to it."""
    children: dict[GoalStep, list[GoalStep]] = {}
    pending = list(roots)
    while pending:
        if (step := pending.pop()) not in children:
            children[step] = [child for option in step.options for child in option.then]
            pending += children[step]
    return list(TopologicalSorter(children).static_order())[::-1]


def read_itinerary(trajectory: Floats, branch: Branch, world: World) -> Itinerary | None:
    """None unless the flight makes the branch's steps in their order. It may be late, and break invariants."""
    exact, end_s = ExactMonitor(Flight(trajectory, world)), float(trajectory[-1, 0])
    steps = in_order(branch.steps)
    possible = _possible(steps, exact, world, end_s)
    owed: dict[GoalStep, list[tuple[RoughVisit, float]]] = {step: [] for step in branch.steps}
    visits, guards = [], []
    for step in (step for step in steps if step in owed):
        since_s = max((begin_s for _, begin_s in owed[step]), default=0.0)
        due_s = since_s + step.delay.low_s
        open_now = [(due_s - _ROUNDING_S, end_s)]
        found = [(met, option) for option in step.options for met in periods.intersection(possible[option], open_now)]
        if not found:
            return None
        # A period that ends just as the step falls due is the last resort: entering a place is no way to leave it.
        (begin_s, latest_s), option = min(found, key=lambda pair: (pair[0][1] < due_s + _ROUNDING_S, pair[0][0]))
        window, stay_s = values_of("time", option.state, world), stay_of(option)
        if step in branch.steps:
            window = window.meet(Range(*step.delay))
        visit = RoughVisit(place_of(option), window, stay_s if stay_s < math.inf else 0.0, end_s)
        visit.after = [(parent, step.delay.low_s) for parent, _ in owed[step]]
        left_s = max((parent.at_s for parent, _ in owed[step]), default=0.0)
        if stay_s < math.inf and visit.state != f.TRUE:
            until_s = min(begin_s + stay_s if stay_s else latest_s, end_s)
            visit.at_s = _well_inside_s(trajectory, visit, min(max(begin_s, left_s), until_s), until_s, world)
        if step.guard != f.TRUE:
            guards.append((step.guard, left_s, begin_s))
        guards += [(hold.state, visit.at_s, begin_s + hold.interval.high_s) for hold in option.holds]
        visits.append(visit)
        for child in option.then:
            owed.setdefault(child, []).append((visit, begin_s))
    return Itinerary(trajectory, full_invariant(branch, world), visits, guards)


def _possible(steps: list[GoalStep], exact: ExactMonitor, world: World, end_s: float) -> dict[Witness, Periods]:
    """When each witness holds, with all that follows from it, deadlines aside."""
    found: dict[Witness, Periods] = {}
    due: dict[GoalStep, Periods] = {}
    for step in reversed(steps):
        for option in step.options:
            opens_s = end_s if option.last else values_of("time", option.state, world).low
            met = periods.intersection(exact.periods(place_of(option)), [(opens_s, end_s)])
            holds = [exact.periods(f.Always(hold.state, hold.interval)) for hold in option.holds]
            for part in (*holds, *(due[child] for child in option.then)):
                met = periods.intersection(met, part)
            found[option] = met
        either = periods.merged((period for option in step.options for period in found[option]), end_s)
        due[step] = periods.until(exact.periods(step.guard), either, f.Interval(step.delay.low_s), end_s)
    return found


def _well_inside_s(trajectory: Floats, visit: RoughVisit, since_s: float, until_s: float, world: World) -> float:
    """The middle of a stay, or the first moment of a pass that is deep enough; failing that, the deepest."""
    times, table = trajectory[:, 0], tabulate(spatial_clauses(visit.state, world), world, 0.0)
    moments = np.union1d(np.linspace(since_s, until_s, _PROBES), times[(since_s < times) & (times < until_s)])
    if visit.stay_s:
        moments = moments[np.argsort(np.abs(moments - (since_s + until_s) / 2), kind="stable")]
    depths = [min(depth_m(world.prisms, table, *point), _DEEP_M) for point in positions_at(trajectory, moments)]
    return float(moments[np.argmax(depths)])
