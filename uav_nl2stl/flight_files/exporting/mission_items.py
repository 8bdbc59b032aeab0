"""A route from the ground up, as a MAVLink or a DJI mission."""

import math
from itertools import pairwise

import numpy as np

from uav_nl2stl.flight_files.autopilots.tuning import TUNINGS, Autopilot
from uav_nl2stl.flight_files.exporting.route import Route, RoutePoint
from uav_nl2stl.flight_files.heights import Above, HeightFrame
from uav_nl2stl.flight_files.plans.dji import DjiMission, DjiWaypoint, Turn
from uav_nl2stl.flight_files.plans.mavlink import (
    DEGREE_DECIMALS,
    Command,
    GeoPoint,
    MavFrame,
    MavlinkMission,
    MissionItem,
    SpeedType,
)
from uav_nl2stl.flight_files.plans.options import Finish
from uav_nl2stl.geo.frame import LocalFrame
from uav_schemas.errors import InputError

_LEAST_HEIGHT_M = 0.02  # to ArduPilot a waypoint at 0, level with home, means "at the present height"
_HOP_M = 1.5
_AT_HOME_M = 0.5
_DJI_LEGS_M = (0.6, 1990.0)
_DJI_ROUNDING_M = 3.0


def _geo_points(route: Route, heights: HeightFrame) -> list[GeoPoint]:
    positions = np.array([point.position for point in route])
    degrees = LocalFrame.of(heights.world.map).to_degrees(positions[:, :2]).round(DEGREE_DECIMALS)
    heights_m = heights.from_z(Above.HOME, *positions.T).round(2)
    return [
        GeoPoint(lat, lon, height_m) for (lon, lat), height_m in zip(degrees.tolist(), heights_m.tolist(), strict=True)
    ]


def _lands_at_home(route: Route) -> bool:
    return route[-1].is_on_surface and math.dist(route[0].position, route[-1].position) < _AT_HOME_M


def to_mavlink(
    route: Route,
    heights: HeightFrame,
    autopilot: Autopilot | None,
    vertical_mps: tuple[float, float] | None,
    *,
    may_return: bool,
) -> MavlinkMission:
    """`vertical_mps` commands a climb and a descent rate, which only ArduCopter understands."""
    items: list[MissionItem] = []

    def add(command: Command, *params: float, at: GeoPoint | None = None) -> None:
        frame, padded = MavFrame.ABOVE_HOME if at else MavFrame.NO_POSITION, (*params, 0, 0, 0, 0)[:4]
        items.append(MissionItem._make((len(items) + 1, command, frame, *padded, *(at or (0, 0, 0)), True)))

    geo, speed_mps, photo_m = _geo_points(route, heights), 0.0, 0.0
    stock = TUNINGS[Autopilot.ARDUPILOT]
    radius_m = TUNINGS[Autopilot.PX4].acceptance_radius_m  # stated, so that it does not hang on NAV_ACC_RAD
    for index, (before, point) in enumerate(pairwise(route), start=1):
        hold_s, at = (
            math.ceil(point.hold_s - 1e-6),
            geo[index]._replace(altitude_m=geo[index].altitude_m or _LEAST_HEIGHT_M),
        )
        if point.photo_spacing_m != photo_m:
            add(Command.CAMERA_DISTANCE, photo_m := point.photo_spacing_m, 0, int(photo_m > 0))
        if before.is_on_surface:
            if before.hold_s:
                add(Command.DELAY, math.ceil(before.hold_s), -1, -1, -1)
            # A take-off ignores commanded rates, so a slower climb is a hop and then a waypoint straight above.
            hop_m = geo[index - 1].altitude_m + _HOP_M
            hops = bool(vertical_mps and vertical_mps[0] < stock.rates.climb_mps and hop_m < at.altitude_m)
            add(Command.TAKEOFF, 0, 0, 0, math.nan, at=at._replace(altitude_m=hop_m) if hops else at)
            for kind, rate_mps in zip((SpeedType.CLIMB, SpeedType.DESCENT), vertical_mps or (), strict=False):
                add(Command.CHANGE_SPEED, kind, rate_mps, -1)
            if hold_s or hops:
                add(Command.WAYPOINT, max(hold_s, 1), radius_m, 0, math.nan, at=at)
            speed_mps = 0.0  # a take-off may restore the default
        elif point is route[-1] and may_return and _lands_at_home(route):
            add(Command.RETURN_TO_LAUNCH)  # from right above home, where the return height plays no part
        elif point.is_on_surface:
            add(Command.LAND, 0, 0, 0, math.nan, at=at._replace(altitude_m=geo[index].altitude_m))
        else:
            if point.speed_mps != speed_mps:
                add(Command.CHANGE_SPEED, SpeedType.GROUND, speed_mps := point.speed_mps, -1)
            add(Command.WAYPOINT, hold_s, radius_m, 0, math.nan, at=at)
    if photo_m:
        add(Command.CAMERA_DISTANCE)
    if not route[-1].is_on_surface:
        add(Command.LOITER_UNLIMITED, at=at)
    elif route[-1].hold_s and items[-1].command == Command.LAND:
        add(Command.DELAY, math.ceil(route[-1].hold_s), -1, -1, -1)
    elevation_m = 0.0 if heights.datum_amsl_m is None else round(heights.home[2] + heights.datum_amsl_m, 2)
    return MavlinkMission(geo[0]._replace(altitude_m=elevation_m), tuple(items), autopilot)


def to_dji(route: Route, heights: HeightFrame, *, rounds_corners: bool) -> DjiMission:
    if any(point.is_on_surface for point in route[1:-1]):
        raise InputError("a DJI mission cannot land on its way; export it as .plan or .waypoints")
    airborne = _spaced([point for point in route if not point.is_on_surface])
    if len(airborne) < 2:
        raise InputError("a DJI mission needs two waypoints, and this flight only goes up")
    geo, waypoints = _geo_points(airborne, heights), []
    for index, (point, following) in enumerate(pairwise([*airborne, airborne[-1]])):
        arm_m = min(math.dist(point.position, other.position) for other in (airborne[max(index - 1, 0)], following))
        rounding_m = round(min(_DJI_ROUNDING_M, 0.4 * arm_m), 1) if rounds_corners and not point.hold_s else 0.0
        waypoints.append(
            DjiWaypoint(
                *geo[index],
                speed_mps=following.speed_mps,
                hold_s=math.ceil(point.hold_s + (route[0].hold_s if index == 0 else 0) - 1e-6),
                turn=Turn.ROUND if rounding_m else Turn.STOP,
                rounding_m=rounding_m,
                photo_spacing_m=0.0 if following is point else following.photo_spacing_m,
            )
        )
    return DjiMission(
        tuple(waypoints),
        home=geo[0][:2],
        safe_height_m=max(geo[0].altitude_m, 2.0),
        transit_mps=waypoints[0].speed_mps,
        finish=Finish.LAND if route[-1].is_on_surface else Finish.HOVER,
        return_height_m=max(point.altitude_m for point in geo),
    )


def _spaced(route: Route) -> list[RoutePoint]:
    """Within the shortest and the longest leg that DJI's waypoint missions take."""
    spaced = route[:1]
    for point in route[1:]:
        start, length_m = np.array(spaced[-1].position), math.dist(spaced[-1].position, point.position)
        if length_m < _DJI_LEGS_M[0]:
            spaced.pop()
        for position in np.linspace(start, point.position, math.ceil(length_m / _DJI_LEGS_M[1]) + 1)[1:-1]:
            between = RoutePoint(point.position, 0, 0, False, point.speed_mps, 0, point.photo_spacing_m)
            spaced.append(between.at(position))
        spaced.append(point)
    return spaced
