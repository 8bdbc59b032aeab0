"""Flies one visit, whatever its manner."""

from collections.abc import Sequence

from uav_nl2stl.mission import normal_form as nf
from uav_nl2stl.planning.legs.height_field import LEAST_MARGIN_M, HeightField
from uav_nl2stl.planning.legs.leg_router import LegRouter
from uav_nl2stl.planning.legs.mission_geometry import MissionGeometry
from uav_nl2stl.planning.legs.partial_flight import PartialFlight
from uav_nl2stl.planning.legs.pattern_flights import PatternFlights
from uav_nl2stl.planning.legs.restrictions import Volume
from uav_nl2stl.planning.legs.stations import Stations, landing_spots
from uav_nl2stl.planning.legs.transits import Approach, Transits
from uav_schemas.world import Kind


class Visitor:
    def __init__(self, geometry: MissionGeometry, router: LegRouter, flight: PartialFlight, transits: Transits) -> None:
        self._geometry, self._flight, self._transits = geometry, flight, transits
        self._world, self._pacing, self._patterns = (
            geometry.world,
            router.pacing,
            PatternFlights(router, flight, transits),
        )

    def make(self, visit: nf.Visit, approach: Approach, meet_s: float, also: Sequence[Volume] = ()) -> float:
        """Returns when the visit began. A place that moves is met where it is at `meet_s`; `also` hold the station."""
        volumes = [volume.at(meet_s) for volume in self._geometry.volumes(*visit.areas)]
        flight, stay_s = self._flight, self._pacing.whole_ticks_s(visit.dwell_s)
        moving = any(volume.track is not None for volume in self._geometry.volumes(*visit.areas))
        match visit.manner:
            case nf.Leave():
                self._transits.leave(volumes, approach)
                return flight.now_s
            case nf.Pass():
                kinds = map(self._geometry.kind_of, visit.areas)
                central = self._transits.depth_m > LEAST_MARGIN_M and {Kind.PAD, Kind.POINT}.issuperset(kinds)
                # What moves must hold the station for the whole stay, but must not be flown into.
                central |= moving and not volumes[0].reach_m
                depth_m = max(self._transits.depth_m, volumes[0].reach_m / 2 * moving)
                self._transits.go(
                    lambda fields: self._transits.inside(volumes, also, fields, central, depth_m),
                    approach,
                    stay_s,
                    volumes,
                )
                began_s = self._entered_s(volumes)
                ready_s = max(meet_s if moving else 0.0, visit.earliest_s)
                flight.stay(self._pacing.whole_ticks_s(ready_s - flight.now_s), approach.during)
            case nf.Land():
                stay_s += self._pacing.tick_s if visit.dwell_s or not visit.final else 0.0
                self._transits.go(
                    lambda fields: self._spots(visit, volumes, also, fields[0], approach), approach, stay_s, volumes
                )
                flight.stay(self._pacing.whole_ticks_s(visit.earliest_s - flight.now_s), approach.during)
                began_s = flight.now_s
            case manner:
                began_s = self._patterns.fly(manner, volumes, approach)
        flight.stay(stay_s, approach.during)
        flight.mark_visit(min(volumes, key=lambda volume: volume.across_m(flight.here[None, :2])[0]).name)
        return began_s

    def _entered_s(self, volumes: Sequence[Volume]) -> float:
        """When the unbroken stay that the flight is in began."""
        since_s = self._flight.now_s
        for entry_s, exit_s in reversed(self._flight.times_in(*volumes)):
            since_s = min(since_s, entry_s) if exit_s >= since_s else since_s
        return since_s

    def _spots(
        self, visit: nf.Visit, volumes: Sequence[Volume], also: Sequence[Volume], field: HeightField, approach: Approach
    ) -> Stations:
        parts = []
        for area, volume in zip(visit.areas, volumes, strict=True):
            kind = self._geometry.kind_of(area)
            # A pad or a position was chosen by the operator: its middle is worth more than a margin.
            margin_m = 0.0 if kind in (Kind.PAD, Kind.POINT) else self._pacing.vehicle.margin_m
            roof = kind in (Kind.BUILDING, Kind.OBSTACLE, Kind.PAD, Kind.POINT)
            parts.append(landing_spots(volume, field, approach.before, self._world, margin_m, roof))
        spots = Stations.joined(parts)
        for volume in also:
            spots = spots.where(volume.across_m(spots.points) < volume.reach_m)
        return spots
