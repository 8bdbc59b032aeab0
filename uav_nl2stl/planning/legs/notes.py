"""What a flight gave up of the vehicle's profile, measured on the flight itself."""

from collections.abc import Iterator

import numpy as np

from uav_nl2stl.mission import normal_form as nf
from uav_nl2stl.planning.legs.mission_geometry import MissionGeometry
from uav_nl2stl.planning.legs.partial_flight import PartialFlight
from uav_nl2stl.planning.legs.restrictions import ClearanceLimit, Exclusion
from uav_nl2stl.planning.legs.timing import Pacing
from uav_nl2stl.planning.outcome import LegKind
from uav_nl2stl.world import geometry
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas.vehicle import Vehicle

_PROBE_S = 0.1
_NOTICEABLE_M = 0.1


def concessions(flight: PartialFlight, mission: MissionGeometry, vehicle: Vehicle, pacing: Pacing) -> Iterator[str]:
    if not pacing.flyable:
        yield "No flight within the acceleration limit was found: this one turns and stops at once."
    elif vehicle.cruise_height_m and not pacing.vehicle.cruise_height_m:
        yield "No flight at the cruise height and speed was found: this one goes the quickest way, at top speed."
    if vehicle.assumed and pacing.vehicle != vehicle:
        yield "It flies and climbs as fast as the map allows; name a vehicle to keep to its limits."
    if vehicle.margin_m:
        yield from _cut_margins(flight, mission, vehicle.margin_m)
    if vehicle.acceptance_radius_m:
        yield from _shallow_visits(flight, mission, vehicle.acceptance_radius_m)


def _cut_margins(flight: PartialFlight, mission: MissionGeometry, margin_m: float) -> Iterator[str]:
    """The least margin from the solids, and that from the closed places, if it is under the one wanted."""
    world, solid, closed = mission.world, (np.inf, 0.0, 0.0), (np.inf, 0.0, "")
    windows = world.prisms.active.copy()
    for since_s, until_s, restrictions in flight.stretches:
        points = positions_at(flight.rows, np.arange(since_s, until_s + _PROBE_S / 2, _PROBE_S))
        least_m = max(each.low_m for each in restrictions if isinstance(each, ClearanceLimit) and each.where is None)
        clearances_m = geometry.clearances(world.prisms, world.solids, windows, points)
        for x, y, z in _surface_points(flight):
            above = np.hypot(points[:, 1] - x, points[:, 2] - y) < 0.01
            spared = windows.copy()
            spared[world.roofs_beneath(x, y, z)] = (np.inf, -np.inf)
            clearances_m[above] = geometry.clearances(world.prisms, world.solids, spared, points[above])
        solid = min(solid, (clearances_m.min() - least_m, points[clearances_m.argmin(), 0], clearances_m.min()))
        low, high = points[:, 1:3].min(axis=0) - margin_m, points[:, 1:3].max(axis=0) + margin_m
        for each in restrictions:
            if isinstance(each, Exclusion) and each.hazard and each.volume.may_touch(low, high):
                active = points[(each.period_s[0] <= points[:, 0]) & (points[:, 0] <= each.period_s[1])]
                if len(spare_m := each.volume.distances_m(active)):
                    closed = min(closed, (spare_m.min(), active[spare_m.argmin(), 0], each.volume.name))
    wanted = f"of the {margin_m:g} m margin"
    if solid[0] < margin_m - _NOTICEABLE_M:
        yield f"At {solid[1]:.0f} s the flight is {solid[2]:.1f} m from a solid, leaving {solid[0]:.1f} m {wanted}."
    if closed[0] < margin_m - _NOTICEABLE_M:
        yield f"At {closed[1]:.0f} s the flight keeps off {closed[2]} with {closed[0]:.1f} m {wanted}."


def _surface_points(flight: PartialFlight) -> set[tuple[float, float, float]]:
    ends = [flight.waypoints[0], *(each for each in flight.waypoints if each.leg is LegKind.LANDING)]
    return {(each.x, each.y, each.z) for each in ends}


def _shallow_visits(flight: PartialFlight, mission: MissionGeometry, radius_m: float) -> Iterator[str]:
    areas = [area for visit in mission.form.visits if isinstance(visit.manner, nf.Pass) for area in visit.areas]
    for waypoint in flight.waypoints:
        volumes = [volume for volume in mission.volumes(*areas) if volume.name == waypoint.visit]
        if volumes and waypoint.leg is LegKind.TRANSIT:
            row = np.array([[waypoint.t_s + waypoint.stay_s, waypoint.x, waypoint.y, waypoint.z]])
            if (depth_m := -min(volume.distances_m(row)[0] for volume in volumes)) <= radius_m:
                yield (
                    f"The visit to {waypoint.visit} is only {depth_m:.1f} m deep, "
                    f"and the autopilot may turn {radius_m:g} m short of a waypoint."
                )
