"""The arguments that a mission is impossible, from the plainest to the costliest."""

import math
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from uav_nl2stl.certificates.areas import Extent, Range, narrow, values_of
from uav_nl2stl.certificates.certificate import SLACK_S, Certificate, CertificateKind, contradiction, seconds, too_short
from uav_nl2stl.certificates.reachable import SLACK_M, ReachableSpace
from uav_nl2stl.certificates.required import RequiredVisit, Requirements, apart
from uav_nl2stl.certificates.timing import TimeBound, moments_s
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import to_text
from uav_nl2stl.logic.fragment import push_negations
from uav_nl2stl.verifier import standing_rules
from uav_nl2stl.world import World
from uav_schemas.world import InitialState


class Refuter:
    """Each argument builds on what the earlier ones found, so only the first result counts."""

    def __init__(self, requirements: Requirements, world: World, start: InitialState) -> None:
        self._world, self._start = world, start
        self._visits, self._said, self._initially = requirements.visits, requirements.invariant, requirements.initially
        rules = standing_rules(world, start.endurance_s, requirements.landings != f.FALSE)
        self._unruled = ReachableSpace(self._said, world, start, landings=requirements.landings)
        self._space = self._unruled.keeping(f.all_of(push_negations(f.children(rule.formula)[0]) for rule in rules))
        self._end_s = values_of("time", self._space.invariant, world).high

    def refute(self, detours: bool) -> Certificate | None:
        if found := next(self._timeless(), None) or next(self._windows(), None):
            return found
        return next(self._deadlines(self._time_bound(detours)), None) if self._has_time_limit() else None

    def least_time_s(self) -> float:
        return math.inf if next(self._timeless(), None) else self._time_bound(True).earliest_end_s()

    def _has_time_limit(self) -> bool:
        return min([self._end_s, *(visit.begins.high for visit in self._visits)]) < math.inf

    def _time_bound(self, detours: bool) -> TimeBound:
        bound = TimeBound(self._timed_visits(), self._space)
        if detours:
            bound.add_detours()
        bound.add_lags()
        return bound

    def _timeless(self) -> Iterator[Certificate]:
        for state in f.conjuncts(f.all_of([self._initially, self._space.invariant])):
            if not self._space.admits_start(state):
                yield contradiction(f"the start already breaks {to_text(state)}")
        for signal in ("speed", "climb"):
            if values_of(signal, self._space.invariant, self._world).meet(Range(0.0)).empty:
                yield contradiction(f"no {signal} is within all its bounds")
        yield from self._places()
        yield from self._guards()
        yield from self._order()
        yield from self._further_arguments()

    def _further_arguments(self) -> Iterator[Certificate]:
        """For a subclass that knows more of the mission. Each visit has its area, and the order is complete."""
        yield from ()

    def _places(self) -> Iterator[Certificate]:
        located = {state: self._space.locate(state) for state in dict.fromkeys(visit.state for visit in self._visits)}
        for visit in self._visits:
            visit.area, visit.z = located[visit.state]
            if not visit.area.is_empty:
                continue
            if self._unruled.locate(visit.state, reachable=False)[0].is_empty:
                yield contradiction(f"the mission's own constraints rule out all of {visit.name}")
            elif self._space.locate(visit.state, reachable=False)[0].is_empty:
                yield Certificate(CertificateKind.FORBIDDEN_GOAL, f"all of {visit.name} lies in forbidden space")
            else:
                yield Certificate(CertificateKind.ENCLOSURE, f"forbidden space cuts {visit.name} off from the start")

    def _guards(self) -> Iterator[Certificate]:
        """An "until": its visits are reached while the guard holds, and all that it shuts out comes after them."""
        for guard in dict.fromkeys(visit.guard for visit in self._visits if visit.guard != f.TRUE):
            space = self._space.keeping(guard)
            # The guard may fail at the very moment of a witness, so a visit can be made on the edge of what it allows.
            within_reach = space.cruising_area.union(space.origin).buffer(2 * SLACK_M, quad_segs=2)
            guarded = [visit for visit in self._visits if visit.guard == guard]
            for visit in guarded:
                if not within_reach.intersects(visit.area):
                    yield contradiction(f"{visit.name} cannot be reached while {to_text(guard)} holds")
            for visit in self._visits:
                if narrow(visit.area, guard, Extent(visit.z, legs=visit.area), self._world).is_empty:
                    visit.after.update(earlier for earlier in guarded if apart(visit, earlier))

    def _order(self) -> Iterator[Certificate]:
        for final in (visit for visit in self._visits if visit.final):
            for visit in self._visits:
                if apart(visit, final):
                    if final in visit.after:
                        yield contradiction(f"{visit.name} has to come after the flight ends at {final.name}")
                    final.after.add(visit)
        # In a fixed order, so that of several cycles the same one is named in every run.
        earlier_visits = {visit: [other for other in self._visits if other in visit.after] for visit in self._visits}
        try:
            in_order = list(TopologicalSorter(earlier_visits).static_order())
        except CycleError as error:
            names = dict.fromkeys(visit.name for visit in self._visits if visit in error.args[1])
            yield contradiction(f"each of {' and '.join(names)} has to come before the other")
        else:
            for visit in in_order:
                visit.after.update(*(earlier.after for earlier in tuple(visit.after)))

    def _windows(self) -> Iterator[Certificate]:
        """Earliest times against deadlines, with no time for travel."""
        opens_s = {visit: visit.begins.low for visit in self._visits}
        for moment_s in moments_s(self._said, self._space):
            for visit in self._visits:
                before = Extent(visit.z, Range(0.0, moment_s - SLACK_S), visit.area)
                if narrow(visit.area, self._said, before, self._world).is_empty:
                    opens_s[visit] = max(opens_s[visit], moment_s)
        said_end_s = values_of("time", self._said, self._world).high
        for visit in self._visits:
            limit_s = min(visit.begins.high, said_end_s)
            for earlier in self._visits:
                if (earlier is visit or earlier in visit.after) and opens_s[earlier] > limit_s + 2 * SLACK_S:
                    order = "" if earlier is visit else f"comes after {earlier.name}, which "
                    reason = (
                        f"{visit.name} is due by {seconds(limit_s)}, but {order}opens at {seconds(opens_s[earlier])}"
                    )
                    yield Certificate(CertificateKind.CONTRADICTION, reason, opens_s[earlier], round(limit_s, 3))

    def _timed_visits(self) -> list[RequiredVisit]:
        """Leaving a visit out is sound. Those that could be made almost anywhere, or twice over, would only blur."""
        anywhere_m2 = self._space.cruising_area.area / 2
        placed = [
            visit
            for visit in self._visits
            if visit.area.area < anywhere_m2
            or visit.dwell_s
            or visit.path_m
            or visit.begins.high < math.inf
            or _is_place(visit.state)
        ]
        plain = [visit for visit in placed if visit.guard == f.TRUE]
        return [
            visit
            for visit in placed
            if visit in plain
            or all(visit.state != other.state for other in plain)
            or any(visit in other.after and not other.final for other in plain)
        ]

    def _deadlines(self, bound: TimeBound) -> Iterator[Certificate]:
        if bound.earliest_end_s(greedy=True) <= min(self._end_s, 1e12):
            return
        for visit in bound.visits:
            if visit.begins.high < math.inf:
                yield from too_short(f"reaching {visit.name}", bound.earliest_begin_s(visit), visit.begins.high)
        needed_s = bound.earliest_end_s()
        yield from too_short("the flight", needed_s, self._end_s)
        if needed_s == math.inf:
            reason = "no order of the goals keeps to all the time limits"
            if shutting := dict.fromkeys(visit.name for visit in bound.visits if bound.shuts_for_good(visit)):
                places = " and ".join(shutting)
                reason = f"a no-fly zone closes {places} in mid-flight, and no allowed order of the goals is in time"
            yield Certificate(CertificateKind.DEADLINE, reason)


def _is_place(state: f.Formula) -> bool:
    return isinstance(state, f.Region) or (isinstance(state, f.Compare) and bool(state.place) and state.op[0] == "<")
