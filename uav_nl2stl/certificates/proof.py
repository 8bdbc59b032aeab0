"""The arguments that a mission is impossible, from the plainest to the costliest."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from graphlib import CycleError, TopologicalSorter

from uav_nl2stl.certificates.airspace import SLACK_M, ReachableSpace
from uav_nl2stl.certificates.areas import HeightsAndTimes, Range, narrow, values_of
from uav_nl2stl.certificates.calls import RequiredVisit, read_calls
from uav_nl2stl.certificates.timing import SLACK_S, TimeBound, apart, moments_s
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import to_text
from uav_nl2stl.logic.fragment import Branch, UnsupportedFormula, decompose, push_negations
from uav_nl2stl.verifier import check_formula, standing_rules
from uav_nl2stl.world import World
from uav_schemas.world import InitialState


class CertificateKind(StrEnum):
    CONTRADICTION = "contradiction"
    """The mission's clauses exclude one another, or the start already breaks an invariant."""
    FORBIDDEN_GOAL = "forbidden_goal"
    ENCLOSURE = "enclosure"
    DEADLINE = "deadline"
    """A deadline, or the endurance, is below a lower bound on the flight time."""


@dataclass(frozen=True, slots=True)
class Certificate:
    kind: CertificateKind
    reason: str
    needed_s: float | None = None
    """For a single time limit that is too short: no flight takes less than this."""
    limit_s: float | None = None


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
        if (found := next(_Case(branch, world, start).certificates(detours), None)) is None:
            return None
        certificates.append(found)
    if not certificates:
        return Certificate(CertificateKind.CONTRADICTION, "the formula is false")
    return certificates[0]


def least_time_s(formula: f.Formula, world: World, start: InitialState) -> float:
    """A time that no passing flight ends before, endurance aside; inf if none exists. Raises UnsupportedFormula."""
    check_formula(formula, world)
    cases = [_Case(branch, world, start.model_copy(update={"endurance_s": None})) for branch in decompose(formula)]
    return min((case.least_time_s() for case in cases), default=math.inf)


def _contradiction(reason: str) -> Certificate:
    return Certificate(CertificateKind.CONTRADICTION, reason)


class _Case:
    """One branch of a formula. Each argument builds on what the earlier ones found, so only the first result counts."""

    def __init__(self, branch: Branch, world: World, start: InitialState) -> None:
        self._branch, self._world, self._start = branch, world, start
        rules = [push_negations(f.children(rule.formula)[0]) for rule in standing_rules(world, start.endurance_s)]
        self._said = f.all_of(branch.invariants)
        self._space = ReachableSpace(f.all_of([self._said, *rules]), world, start)
        self._end_s = values_of("time", self._space.invariant, world).high
        self._calls = read_calls(branch.steps, world)

    def certificates(self, detours: bool) -> Iterator[Certificate]:
        yield from self._timeless()
        yield from self._windows()
        if min([self._end_s, *(call.begins.high for call in self._calls)]) < math.inf:
            timetable = TimeBound(self._timed_calls(), self._space)
            if detours:
                timetable.add_detours()
            yield from self._deadlines(timetable)

    def least_time_s(self) -> float:
        if next(self._timeless(), None):
            return math.inf
        timetable = TimeBound(self._timed_calls(), self._space)
        timetable.add_detours()
        return timetable.earliest_end_s()

    def _timeless(self) -> Iterator[Certificate]:
        for state in f.conjuncts(f.all_of([self._branch.initially, self._space.invariant])):
            if not self._space.admits_start(state):
                yield _contradiction(f"the start already breaks {to_text(state)}")
        for signal in ("speed", "climb"):
            if values_of(signal, self._space.invariant, self._world).meet(Range(0.0)).empty:
                yield _contradiction(f"no {signal} is within all its bounds")
        yield from self._places()
        yield from self._guards()
        yield from self._order()

    def _places(self) -> Iterator[Certificate]:
        located = {state: self._space.locate(state) for state in dict.fromkeys(call.state for call in self._calls)}
        for call in self._calls:
            call.area, call.z = located[call.state]
            if not call.area.is_empty:
                continue
            if ReachableSpace(self._said, self._world, self._start).locate(call.state, reachable=False)[0].is_empty:
                yield _contradiction(f"the mission's own constraints rule out all of {call.name}")
            elif self._space.locate(call.state, reachable=False)[0].is_empty:
                yield Certificate(CertificateKind.FORBIDDEN_GOAL, f"all of {call.name} lies in forbidden space")
            else:
                yield Certificate(CertificateKind.ENCLOSURE, f"forbidden space cuts {call.name} off from the start")

    def _guards(self) -> Iterator[Certificate]:
        """An "until": its calls must be reachable while the guard holds, and all that it shuts out comes after them."""
        for guard in dict.fromkeys(call.guard for call in self._calls if call.guard != f.TRUE):
            space = ReachableSpace(f.all_of([self._space.invariant, guard]), self._world, self._start)
            # The guard may fail at the very moment of a witness, so a call can be made on the edge of what it allows.
            within_reach = space.cruising_area.union(space.origin).buffer(2 * SLACK_M, quad_segs=2)
            guarded = [call for call in self._calls if call.guard == guard]
            for call in guarded:
                if not within_reach.intersects(call.area):
                    yield _contradiction(f"{call.name} cannot be reached while {to_text(guard)} holds")
            for call in self._calls:
                if narrow(call.area, guard, HeightsAndTimes(call.z, legs=call.area), self._world).is_empty:
                    call.after.update(earlier for earlier in guarded if apart(call, earlier))

    def _order(self) -> Iterator[Certificate]:
        for landing in (call for call in self._calls if call.landing):
            for call in self._calls:
                if apart(call, landing):
                    if landing in call.after:
                        yield _contradiction(f"{call.name} has to come after the flight ends at {landing.name}")
                    landing.after.add(call)
        # In a fixed order, so that of several cycles the same one is named in every run.
        earlier_calls = {call: [other for other in self._calls if other in call.after] for call in self._calls}
        try:
            in_order = list(TopologicalSorter(earlier_calls).static_order())
        except CycleError as error:
            names = dict.fromkeys(call.name for call in self._calls if call in error.args[1])
            yield _contradiction(f"each of {' and '.join(names)} has to come before the other")
        else:
            for call in in_order:
                call.after.update(*(earlier.after for earlier in tuple(call.after)))

    def _windows(self) -> Iterator[Certificate]:
        """Earliest times against deadlines, with no time for travel."""
        opens_s = {call: call.begins.low for call in self._calls}
        for moment_s in moments_s(self._said, self._space):
            for call in self._calls:
                before = HeightsAndTimes(call.z, Range(0.0, moment_s - SLACK_S), call.area)
                if narrow(call.area, self._said, before, self._world).is_empty:
                    opens_s[call] = max(opens_s[call], moment_s)
        said_end_s = values_of("time", self._said, self._world).high
        for call in self._calls:
            limit_s = min(call.begins.high, said_end_s)
            for earlier in self._calls:
                if (earlier is call or earlier in call.after) and opens_s[earlier] > limit_s + 2 * SLACK_S:
                    order = "" if earlier is call else f"comes after {earlier.name}, which "
                    reason = f"{call.name} is due by {_s(limit_s)}, but {order}opens at {_s(opens_s[earlier])}"
                    yield Certificate(CertificateKind.CONTRADICTION, reason, opens_s[earlier], round(limit_s, 3))

    def _timed_calls(self) -> list[RequiredVisit]:
        """Leaving a call out is sound. Those that could be made almost anywhere, or twice over, would only blur."""
        anywhere_m2 = self._space.cruising_area.area / 2
        placed = [
            call
            for call in self._calls
            if call.area.area < anywhere_m2 or call.dwell_s or call.begins.high < math.inf or _is_place(call.state)
        ]
        plain = [call for call in placed if call.guard == f.TRUE]
        return [
            call
            for call in placed
            if call in plain
            or all(call.state != other.state for other in plain)
            or any(call in other.after and not other.landing for other in plain)
        ]

    def _deadlines(self, timetable: TimeBound) -> Iterator[Certificate]:
        if timetable.earliest_end_s(greedy=True) <= min(self._end_s, 1e12):
            return
        for call in timetable.calls:
            if call.begins.high < math.inf:
                yield from _too_short(f"reaching {call.name}", timetable.earliest_begin_s(call), call.begins.high)
        needed_s = timetable.earliest_end_s()
        yield from _too_short("the flight", needed_s, self._end_s)
        if needed_s == math.inf:
            yield Certificate(CertificateKind.DEADLINE, "no order of the goals keeps to all the time limits")


def _is_place(state: f.Formula) -> bool:
    return isinstance(state, f.Region)


def _too_short(what: str, needed_s: float, limit_s: float) -> Iterator[Certificate]:
    if limit_s + SLACK_S < needed_s < math.inf:
        reason = f"{what} takes at least {_s(math.floor(needed_s * 100) / 100)}, and the limit is {_s(limit_s)}"
        yield Certificate(CertificateKind.DEADLINE, reason, needed_s, round(limit_s, 3))


def _s(time_s: float) -> str:
    return f"{round(time_s, 3):g} s"
