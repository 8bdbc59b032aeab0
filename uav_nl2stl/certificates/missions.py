"""Certificates for a mission in normal form: the common arguments, and those that its other primitives allow."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import shapely

from uav_nl2stl.certificates.areas import Extent, narrow
from uav_nl2stl.certificates.certificate import Certificate, CertificateKind, contradiction, seconds, too_short
from uav_nl2stl.certificates.cruising import refute_cruise
from uav_nl2stl.certificates.manoeuvres import least_path_m
from uav_nl2stl.certificates.primitives import (
    end_of_stay,
    invariant_states,
    leading_to,
    name_of,
    required_visit,
    requirements_of,
)
from uav_nl2stl.certificates.refuter import Refuter
from uav_nl2stl.certificates.required import RequiredVisit, apart
from uav_nl2stl.certificates.scopes import Stretch, refute_stretches
from uav_nl2stl.certificates.timing import TimeBound
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.fragment import negation
from uav_nl2stl.mission import normal_form as n
from uav_nl2stl.mission.atoms import inside, not_yet_left
from uav_nl2stl.world import World
from uav_schemas.world import InitialState, WorldMap

_MANOEUVRES = {n.Orbit: "a full turn round", n.Survey: "a survey of all of", n.Follow: "a flight along all of"}


def certify_mission(
    form: n.NormalForm, world: World | WorldMap, start: InitialState, *, detours: bool = True
) -> Certificate | None:
    """A proof that no continuous flight from `start` does the mission, or None, which proves nothing.

    Without `detours`, times are bounded by straight lines, which is quicker and proves less.
    """
    world = World.of(world) if isinstance(world, WorldMap) else world
    if found := _MissionRefuter(form, world, start).refute(detours):
        return found
    # A flight enters a trigger or keeps out of it. If it cannot keep out, all that the trigger brings is owed.
    triggers = [*(each.trigger for each in form.responses), *(each.period.trigger for each in form.invariants)]
    entered = [
        trigger
        for trigger in dict.fromkeys(filter(None, triggers))
        if _MissionRefuter(form, world, start, kept_out=trigger).refute(detours)
    ]
    if entered and (found := _MissionRefuter(form, world, start, entered=entered).refute(detours)):
        places = " and ".join(name_of(trigger, world) for trigger in entered)
        return replace(found, reason=f"no flight keeps out of {places}, and then {found.reason}")
    return None


class _MissionRefuter(Refuter):
    def __init__(
        self,
        form: n.NormalForm,
        world: World,
        start: InitialState,
        *,
        kept_out: n.Area | None = None,
        entered: Sequence[n.Area] = (),
    ) -> None:
        """For the flights that are never in `kept_out`, and are at some time in each of `entered`."""
        requirements = requirements_of(form, world)
        self._form, self._states = form, invariant_states(form)
        self._made = dict(zip(requirements.visits, form.visits, strict=True))
        self._own = list(self._made)

        starts = [*(gap.since for gap in form.gaps), *(period.since for period in self._states)]
        tied = sorted({index for since in starts for index in since})
        self._ends = {index: end_of_stay(form.visits[index], self._own[index], world) for index in tied}
        for visit in (*self._own, *self._ends.values()):
            visit.after |= {
                end for index, end in self._ends.items() if self._own[index] in visit.after and end is not visit
            }
        for gap in form.gaps:
            lags_s = self._own[gap.visit].lags_s
            lags_s |= {end: max(gap.least_s, lags_s.get(end, 0.0)) for end in map(self._ends.__getitem__, gap.since)}

        self._entries = {trigger: RequiredVisit(name_of(trigger, world), not_yet_left(trigger)) for trigger in entered}
        self._answers = {each: required_visit(each.visit, world) for each in form.responses if each.trigger in entered}
        for response, answer in self._answers.items():
            answer.after.add(self._entries[response.trigger])
            self._made[answer] = response.visit

        visits = [*self._own, *self._ends.values(), *self._entries.values(), *self._answers.values()]
        invariant = f.all_of([requirements.invariant, negation(inside(kept_out)) if kept_out else f.TRUE])
        super().__init__(replace(requirements, visits=visits, invariant=invariant), world, start)

    def _places(self) -> Iterator[Certificate]:
        for visit, made in self._made.items():
            if not isinstance(made.manner, n.Leave) and all(map(self._is_off_the_map, made.areas)):
                yield contradiction(f"{visit.name} lies outside the map")
        yield from super()._places()

    def _is_off_the_map(self, area: n.Area) -> bool:
        if isinstance(area.place, str):
            return False
        return bool(shapely.box(0, 0, *self._world.map.size).distance(self._world.shape(area.place)) > area.reach_m)

    def _is_within(self, visit: RequiredVisit, area: n.Area) -> bool:
        made = self._made.get(visit)
        if made and made.areas == (area,) and isinstance(made.manner, n.Pass | n.Land | n.Follow):
            return True
        return self._rules_out(negation(inside(area)), visit)

    def _rules_out(self, state: f.Formula, visit: RequiredVisit) -> bool:
        return bool(narrow(visit.area, state, Extent(visit.z, legs=visit.area), self._world).is_empty)

    def _order(self) -> Iterator[Certificate]:
        for response, answer in self._answers.items():
            answer.after |= {v for v in self._own if apart(v, answer) and self._is_within(v, response.trigger)}
        return super()._order()

    def _further_arguments(self) -> Iterator[Certificate]:
        yield from self._manoeuvres()
        yield from refute_cruise(self._form, self._own, self._space)
        yield from refute_stretches(list(self._stretches()), self._space)
        for limit in self._form.entry_limits:
            if (count := self._least_entries(limit.area)) > limit.most:
                allowed = "only once" if limit.most == 1 else f"at most {limit.most} times"
                place = name_of(limit.area, self._world)
                yield contradiction(f"the visits take {count} entries into {place}, allowed {allowed}")
        for gap in self._form.gaps:
            if gap.most_s is not None and gap.least_s > gap.most_s:
                limits = f"at least {seconds(gap.least_s)} and at most {seconds(gap.most_s)}"
                yield contradiction(f"the gap before {self._own[gap.visit].name} is to be {limits}")

    def _manoeuvres(self) -> Iterator[Certificate]:
        for visit, made in self._made.items():
            if (words := _MANOEUVRES.get(type(made.manner))) is None:
                continue
            places = [self._world.shape(area.place) for area in made.areas]
            path_m = min(least_path_m(made.manner, place, visit.area) for place in places)
            if path_m == math.inf:
                room = self._unruled.locate(visit.state)[0]
                if all(least_path_m(made.manner, place, room) == math.inf for place in places):
                    yield contradiction(f"the mission's own constraints rule out {words} {visit.name}")
                yield Certificate(CertificateKind.FORBIDDEN_GOAL, f"forbidden space rules out {words} {visit.name}")
            # In one long stay with two rounds, the visits before and after could fall between the rounds.
            near = [other for other in self._visits if not apart(other, visit)]
            if not (visit.after.intersection(near) and any(visit in other.after for other in near)):
                visit.path_m = path_m

    def _stretches(self) -> Iterator[Stretch]:
        """Each period that begins or ends at a visit, with the visits that are reached while it lasts."""
        for period, state in self._states.items():
            since = [self._ends[index] for index in period.since]
            visits = [self._own[at] for at in leading_to(period.until, self._form)] if period.until else self._visits
            if period.trigger:
                if (entry := self._entries.get(period.trigger)) is None:
                    continue
                inner = {entry, *(visit for visit in self._own if self._is_within(visit, period.trigger))}
                later = [v for v in visits if v.after & inner or self._starts_in(period.trigger)]
                yield Stretch(state, [entry], [visit for visit in later if apart(visit, entry)])
            elif since or period.until:
                later = [v for v in visits if all(end in v.after and apart(v, end) for end in since)]
                yield Stretch(state, since, later)

    def _starts_in(self, area: n.Area) -> bool:
        return not self._space.admits_start(negation(inside(area)))

    def _least_entries(self, area: n.Area) -> int:
        """Along the longest chain of visits that are by turns in the area and out of it."""
        starts_in = self._starts_in(area)
        crossings: dict[RequiredVisit, int] = {}  # odd inside the area, even outside
        for visit in sorted(self._visits, key=lambda visit: len(visit.after)):
            count = max((crossings[earlier] for earlier in visit.after), default=int(starts_in))
            made = self._made.get(visit)
            if count % 2 == 0:
                crosses = self._is_within(visit, area)
            else:
                leaves = made is not None and isinstance(made.manner, n.Leave) and area in made.areas
                crosses = leaves or self._rules_out(not_yet_left(area), visit)
            crossings[visit] = count + crosses
        return (max(crossings.values(), default=0) + 1) // 2

    def _has_time_limit(self) -> bool:
        return super()._has_time_limit() or any(gap.most_s is not None for gap in self._form.gaps)

    def _deadlines(self, bound: TimeBound) -> Iterator[Certificate]:
        for gap in self._form.gaps:
            last, ends = self._own[gap.visit], [self._ends[index] for index in gap.since]
            if gap.most_s is not None and {last, *ends}.issubset(bound.visits):
                what = f"getting from {' and '.join(end.name for end in ends)} to {last.name}"
                yield from too_short(what, min(bound.least_between_s(end, last) for end in ends), gap.most_s)
        yield from super()._deadlines(bound)
