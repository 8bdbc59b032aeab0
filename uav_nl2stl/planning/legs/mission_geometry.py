"""A normal form as geometry: the volumes of its areas, and the restrictions in force at each stage of the flight."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from uav_nl2stl.mission import normal_form as nf
from uav_nl2stl.planning.legs.restrictions import (
    ALWAYS,
    ClearanceLimit,
    Confinement,
    Exclusion,
    HeightLimit,
    Restriction,
    Restrictions,
    SpeedLimit,
    Volume,
    standing_restrictions,
)
from uav_nl2stl.world import World
from uav_schemas.limits import MAX_FLIGHT_TIME_S
from uav_schemas.world import InitialState, Kind


@dataclass(frozen=True, eq=False)
class ScopedRestrictions:
    period: nf.Period
    restrictions: Restrictions

    def on_leg(self, done: frozenset[int]) -> bool:
        """Whether the order of visits puts them in force on the leg that follows those done."""
        period = self.period
        return done.issuperset(period.since) and not (period.until and done.issuperset(period.until))


class MissionGeometry:
    def __init__(self, form: nf.NormalForm, world: World, start: InitialState) -> None:
        self.form, self.world, self.start = form, world, start
        self.horizon_s = start.endurance_s or MAX_FLIGHT_TIME_S
        self._volumes: dict[nf.Area, tuple[Volume, ...]] = {}
        self.throughout = standing_restrictions(world)
        self.scoped: list[ScopedRestrictions] = []
        self.triggered: list[tuple[Exclusion, Restrictions]] = []
        """Areas, and what holds once the flight has been in them."""
        for invariant in form.invariants:
            restrictions, period = frozenset(self._restrictions(invariant)), invariant.period
            if period.trigger:
                self.triggered += [(trigger, restrictions) for trigger in self._shunned(period.trigger)]
            elif period.since or period.until:
                self.scoped.append(ScopedRestrictions(period, restrictions))
            else:
                self.throughout |= restrictions
        areas = [*(each.trigger for each in form.responses), *(each.area for each in form.entry_limits)]
        # A chance pass would begin a scope, or end a gap, out of turn.
        early = [index for each in self.scoped if not each.period.until for index in each.period.since]
        early += [gap.visit for gap in form.gaps if gap.most_s is not None]
        passes = (form.visits[index] for index in early if isinstance(form.visits[index].manner, nf.Pass))
        areas += [area for visit in passes for area in visit.areas if isinstance(area.place, str)]
        self.shunned = frozenset(exclusion for area in dict.fromkeys(areas) for exclusion in self._shunned(area))
        """Areas that may be entered, but at a price: a leg keeps out of them if it can."""

    def volumes(self, *areas: nf.Area) -> tuple[Volume, ...]:
        for area in areas:
            if area not in self._volumes:
                self._volumes[area] = tuple(self._volumes_of(area))
        return tuple(volume for area in areas for volume in self._volumes[area])

    def kind_of(self, area: nf.Area) -> Kind:
        return self.world.entity(area.place).kind if isinstance(area.place, str) else Kind.POINT

    def on_leg(self, done: frozenset[int]) -> Restrictions:
        return self.throughout.union(*(each.restrictions for each in self.scoped if each.on_leg(done)))

    def during(self, visit: int | None, done: frozenset[int]) -> Restrictions:
        """What holds during a stay, less what held only up to its start."""
        then = done if visit is None else done | {visit}
        kept = (each for each in self.scoped if each.on_leg(done) and (each.period.through_stay or each.on_leg(then)))
        return self.throughout.union(*(each.restrictions for each in kept))

    def _volumes_of(self, area: nf.Area) -> Iterator[Volume]:
        if not isinstance(area.place, str):
            name = area.label or f"x = {area.place.x:.0f}, y = {area.place.y:.0f}"
            yield Volume(name, np.array([area.place], float), area.reach_m)
            return
        for index in self.world.members(area.place):
            volume = Volume.of(self.world.map.entities[index].id, self.world, area.reach_m)
            if area.nearness is nf.Nearness.OVER:
                volume = replace(volume, high_m=math.inf)
            yield volume.column if area.nearness is nf.Nearness.LEVEL else volume

    def _shunned(self, area: nf.Area) -> list[Exclusion]:
        return [Exclusion(volume, hazard=False) for volume in self.volumes(area)]

    def _restrictions(self, invariant: nf.Invariant) -> Iterator[Restriction]:
        """A few rare mixes of requirement, period and place are made stricter than they are."""
        before_s = invariant.period.before_s
        regions = self.volumes(invariant.where) if invariant.where else (None,)
        match invariant.requirement:
            case nf.KeepOut(area):
                period_s = ALWAYS if before_s is None else (-math.inf, before_s)
                yield from (Exclusion(volume, period_s, hazard=before_s is None) for volume in self.volumes(area))
            case nf.KeepIn(area):
                yield Confinement(self.volumes(area))
            case nf.Cruise(height_m):
                band_m = (height_m - nf.CRUISE_TOLERANCE_M, height_m + nf.CRUISE_TOLERANCE_M)
                yield from (HeightLimit(*band_m, where, aim_m=height_m) for where in regions)
            case nf.Limit("time", "max", value):
                self.horizon_s = min(self.horizon_s, value)
            case nf.Limit("clearance", "max", value):
                solids = (self.world.map.entities[index] for index in self.world.solids)
                lasting = (solid.id for solid in solids if solid.permanent and not solid.track)
                yield Confinement(tuple(Volume.of(solid, self.world, value) for solid in lasting))
            case nf.Limit("clearance", "min", value):
                yield from (ClearanceLimit(value, where) for where in regions)
            case nf.Limit("altitude", end, value):
                band_m = (value, math.inf) if end == "min" else (-math.inf, value)
                yield from (HeightLimit(*band_m, where) for where in regions)
            case nf.Limit("speed", end, value, pace):
                band_mps = (value, math.inf) if end == "min" else (0.0, value)
                yield from (SpeedLimit(*band_mps, where, cruise=pace) for where in regions)
