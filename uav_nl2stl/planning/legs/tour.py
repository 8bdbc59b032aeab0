"""Flies a mission's visits in one given order, with the waits, exits and responses that its clauses call for."""

import math
from dataclasses import dataclass, replace

import numpy as np
import shapely

from uav_nl2stl.arrays import Floats
from uav_nl2stl.mission import normal_form as nf
from uav_nl2stl.planning.clock import TICK_S, SearchBudget
from uav_nl2stl.planning.legs.leg_router import LegRouter
from uav_nl2stl.planning.legs.mission_geometry import MissionGeometry
from uav_nl2stl.planning.legs.ordering import START, VisitOrder, VisitOrders
from uav_nl2stl.planning.legs.partial_flight import PartialFlight
from uav_nl2stl.planning.legs.restrictions import Exclusion, Restrictions, Volume
from uav_nl2stl.planning.legs.transits import Approach, NoWay, Transits
from uav_nl2stl.planning.legs.visiting import Visitor

_ONWARD_POINTS = 32
_MEETING_SLACK_S = 15.0


@dataclass(frozen=True)
class Tactics:
    """The choices that one attempt at a mission makes."""

    cells: int = 120_000
    border_m: float = 150.0
    """How far the raster reaches beyond the mission's places."""
    tight_corners: bool = False
    beneath: bool = False
    shun: bool = True
    """Keep out of areas that trigger something, in place of answering them at once."""
    meet_at_rest: bool = False
    """Meet a moving place when its track has ended."""


class TourFailed(Exception):
    def __init__(self, reason: str, late: bool) -> None:
        super().__init__(reason)
        self.late = late


class _LeftTooSoon(Exception):
    """A gap is too long because of a wait, which is better spent before the gap begins."""


class LegTour:
    def __init__(
        self, geometry: MissionGeometry, router: LegRouter, tactics: Tactics, orders: VisitOrders, budget: SearchBudget
    ) -> None:
        self._geometry, self._router, self._tactics, self._orders = geometry, router, tactics, orders
        self._form, self._budget = geometry.form, budget
        self._leave_after_s: dict[int, float] = {}

    def fly(self, order: VisitOrder) -> PartialFlight:
        router, start = self._router, self._geometry.start
        if cruise_m := router.pacing.vehicle.cruise_height_m:
            middles = [self._volumes(index)[0].middle for index in order]
            points = np.array([start.position[:2], *middles])
            router.cruise_m = max(cruise_m, router.roof_height_m(points, self._geometry.throughout))
        for _ in range(len(self._form.gaps)):
            try:
                return self._fly(order, patient=True)
            except _LeftTooSoon:
                continue
        return self._fly(order, patient=False)

    def _fly(self, order: VisitOrder, patient: bool) -> PartialFlight:
        self._flight = flight = PartialFlight(self._geometry.world, self._geometry.start)
        self._transits = Transits(self._router, flight)
        self._visitor = Visitor(self._geometry, self._router, flight, self._transits)
        self._ends_s: dict[int, float] = {}
        self._answered_s: dict[nf.Response, float] = {}
        self._barred: Restrictions = frozenset()
        for number, index in enumerate(order):
            self._budget.check()
            visit, done, later = self._form.visits[index], frozenset(order[:number]), order[number + 1 :]
            name = self._volumes(index)[0].name
            try:
                self._step_out(order[:number], index)
                if visit.final or not self._tactics.shun:
                    self._respond(done)
                finals = [self._volumes(other)[0] for other in later if visit.final and self._form.visits[other].final]
                approach = self._approach(index, done, later[0] if later else None)
                began_s = self._visitor.make(visit, approach, self._meeting_s(visit), finals)
            except NoWay:
                self._orders.blocked(index, done)
                raise TourFailed(
                    f"no way was found to {_verb(visit.manner)} {name}", late=flight.now_s > 0 and self._is_timed()
                ) from None
            self._orders.took(order[number - 1] if number else START, index, self._transits.travel_s)
            self._check_times(index, began_s, name, patient)
            wait_s = self._leave_after_s.get(index, 0.0) - flight.now_s
            flight.stay(self._router.pacing.whole_ticks_s(wait_s), approach.during)
            self._ends_s[index] = flight.now_s
        try:
            self._respond(frozenset(order))
        except NoWay:
            raise TourFailed("no way was found to a place that a response calls for", late=False) from None
        if len(flight.rows) == 1:
            flight.stay(self._router.pacing.tick_s, self._geometry.throughout)
        if flight.now_s > self._geometry.horizon_s:
            limit = f"the limit is {self._geometry.horizon_s:g} s"
            raise TourFailed(f"the best flight found takes {flight.now_s:.0f} s, and {limit}", late=True)
        return flight

    def _volumes(self, index: int) -> tuple[Volume, ...]:
        return self._geometry.volumes(*self._form.visits[index].areas)

    def _is_timed(self) -> bool:
        return bool(self._router.timed_exclusions(self._geometry.throughout))

    def _approach(self, index: int | None, done: frozenset[int], following: int | None) -> Approach:
        geometry, then = self._geometry, done if index is None else done | {index}
        kept, shunned, if_entered = self._barred, set(geometry.shunned if self._tactics.shun else ()), self._barred
        for trigger, restrictions in geometry.triggered:
            if self._flight.times_in(trigger.volume) or not self._tactics.shun:
                kept |= restrictions
            else:
                shunned.add(trigger)
                if_entered |= restrictions
        if not self._tactics.shun:  # a chance pass may have begun what holds after a visit
            kept = kept.union(*(each.restrictions for each in geometry.scoped if not each.period.until))
        before, during = geometry.on_leg(done) | kept, geometry.during(index, done) | kept
        after = during if following is None else geometry.on_leg(then) | kept
        return Approach(before, during, after, frozenset(shunned), if_entered, self._onward(following))

    def _onward(self, index: int | None) -> Floats:
        """Points round the edge of a visit's places."""
        if index is None:
            return np.empty((0, 2))
        shares = np.linspace(0.0, 1.0, _ONWARD_POINTS, endpoint=False)
        edges = [volume.outline.buffer(volume.reach_m + 1e-3).exterior for volume in self._volumes(index)]
        points: Floats = shapely.get_coordinates([edge.interpolate(shares, normalized=True) for edge in edges])
        return points

    def _step_out(self, earlier: VisitOrder, index: int) -> None:
        """Leave the last place first, if a gap counts from then or if what holds from then forbids being in it."""
        flight, done = self._flight, frozenset(earlier)
        approach = self._approach(None, done, index)
        last = earlier[-1] if earlier else None
        gaps = [gap for gap in self._form.gaps if gap.least_s and last in gap.since and done.issuperset(gap.since)]
        field = self._router.fields.under(approach.before)
        barred = not field.open_at(flight.here[None, :2])[0]
        inside = [each.volume for each, _ in self._geometry.triggered if self._router.holds(each.volume, flight.here)]
        lasting = self._geometry.throughout if last is None else self._geometry.during(last, done - {last})
        inside += self._volumes(last) if last is not None and (gaps or lasting != approach.before) else ()
        if inside and (gaps or barred):
            self._transits.leave(inside, replace(approach, before=lasting, during=lasting), may_stay=not gaps)
        for gap in gaps:
            period_s = (-math.inf, self._left_s(gap) + gap.least_s + 0.1)
            self._barred |= {Exclusion(volume, period_s, hazard=False) for volume in self._volumes(gap.visit)}

    def _left_s(self, gap: nf.Gap) -> float:
        """When the flight left the last of the places that the gap counts from."""
        last = max(gap.since, key=self._ends_s.__getitem__)
        left_s = self._ends_s[last]
        for entry_s, exit_s in self._flight.times_in(*self._volumes(last)):
            left_s = max(left_s, exit_s) if entry_s <= left_s else left_s
        return left_s

    def _respond(self, done: frozenset[int]) -> None:
        """Make the visits that times in a trigger have called for. One may call for another."""
        for _ in self._form.responses:
            for response in self._form.responses:
                times = self._flight.times_in(*self._geometry.volumes(response.trigger))
                if times and times[-1][1] > self._answered_by_s(response) + 0.01:
                    approach = self._approach(None, done, None)
                    self._visitor.make(response.visit, approach, self._meeting_s(response.visit))
                    self._answered_s[response] = self._flight.now_s

    def _answered_by_s(self, response: nf.Response) -> float:
        """When the response's visit was last made, for its own sake or on the way."""
        visit, answered_s = response.visit, self._answered_s.get(response, -1.0)
        stays = self._flight.times_in(*self._geometry.volumes(*visit.areas)) if visit.manner == nf.Pass() else []
        needed_s = visit.dwell_s + 2 * TICK_S
        return max([answered_s, *(exit_s - needed_s for entry_s, exit_s in stays if exit_s - entry_s >= needed_s)])

    def _meeting_s(self, visit: nf.Visit) -> float:
        """A time by which a moving place can be reached."""
        volume, flight = self._geometry.volumes(*visit.areas)[0], self._flight
        if volume.track is None:
            return 0.0
        meet_s = flight.now_s
        while meet_s < volume.track[-1, 0]:
            travel_s = math.dist(flight.here[:2], volume.at(meet_s).middle) / self._router.pacing.speed_mps
            if not self._tactics.meet_at_rest and flight.now_s + 1.3 * travel_s + _MEETING_SLACK_S <= meet_s:
                break
            meet_s = min(meet_s + _MEETING_SLACK_S / 3, volume.track[-1, 0])
        return float(meet_s)

    def _check_times(self, index: int, began_s: float, name: str, patient: bool) -> None:
        if (latest_s := self._form.visits[index].latest_s) is not None and began_s > latest_s:
            reason = f"the best flight found reaches {name} at {began_s:.0f} s, and the limit is {latest_s:g} s"
            raise TourFailed(reason, late=True)
        for gap in self._form.gaps:
            if gap.visit == index and gap.most_s is not None and (took_s := began_s - self._left_s(gap)) > gap.most_s:
                last = max(gap.since, key=self._ends_s.__getitem__)
                if patient:
                    self._leave_after_s[last] = self._ends_s[last] + took_s - gap.most_s + 1.0
                    raise _LeftTooSoon
                reason = f"the best flight found takes {took_s:.0f} s to {name}, and the limit is {gap.most_s:g} s"
                raise TourFailed(reason, late=True)


def _verb(manner: nf.Manner) -> str:
    return {nf.Pass: "reach", nf.Land: "land at"}.get(type(manner), type(manner).__name__.lower())
