"""DJI waypoint missions, as WPML and Litchi both hold them, and the flights that they may come to."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.autopilots.course import Course
from uav_nl2stl.flight_files.autopilots.motion import Leg, follow_legs, hermite, rest
from uav_nl2stl.flight_files.autopilots.tuning import TUNINGS, Autopilot, Rates, Tuning
from uav_nl2stl.flight_files.heights import Above, HeightFrame, launch_height_m
from uav_nl2stl.flight_files.plans.options import Finish
from uav_nl2stl.geo.frame import LocalFrame

SLOWEST_CRUISE_MPS = 2.0
_LEAST_TAKEOFF_M = 1.2


class Turn(Enum):
    STOP = auto()
    """Straight legs, and a stop on the point."""
    ROUND = auto()
    """Straight legs, with the corner cut from `rounding_m` before the point."""
    CURVE = auto()
    """A curve through the point."""
    CURVE_AND_STOP = auto()


@dataclass(frozen=True)
class DjiWaypoint:
    lat: float
    lon: float
    height_m: float
    above: Above = Above.HOME
    speed_mps: float | None = None
    """Of the leg that starts here; None leaves it to the app."""
    hold_s: float = 0.0
    turn: Turn = Turn.STOP
    rounding_m: float = 0.0
    photo_spacing_m: float = 0.0
    """On the leg that starts here."""


@dataclass(frozen=True)
class DjiMission:
    waypoints: tuple[DjiWaypoint, ...]
    home: tuple[float, float] | None = None
    home_amsl_m: float | None = None
    heights_count_from: tuple[float, float] | None = None
    """The place that stands for home in the waypoints' heights, if they stay the same wherever it takes off."""
    safe_height_m: float = 0.0
    """It climbs straight up at least this far."""
    slants_to_first: bool = False
    transit_mps: float | None = None
    finish: Finish = Finish.HOVER
    return_height_m: float | None = None
    follows_terrain: bool = False
    """Between the waypoints too. Otherwise heights above the terrain count as if home were level with the first."""
    notes: tuple[str, ...] = ()


def fly_dji(mission: DjiMission, heights: HeightFrame, cruise_mps: float, *, is_already_up: bool) -> Course:
    """`cruise_mps` stands for every speed that the file leaves to the app, and is kept to on slopes too."""
    world, frame, stock = heights.world, LocalFrame.of(heights.world.map), TUNINGS[Autopilot.DJI]
    climb_mps, descent_mps = (min(rate, world.rules.max_climb_mps) for rate in stock.rates[1:])
    tuning = replace(stock, rates=Rates(cruise_mps, climb_mps, descent_mps))
    course = Course(world, heights.home, tuning, _between_stops)
    course.note(
        f"DJI does not publish how it flies a route. A climb of {climb_mps:g} m/s, a descent of {descent_mps:g} m/s "
        f"and an acceleration of {tuning.accel_mps2:g} m/s² are assumed."
    )

    def go(points: Floats, speed_mps: float | None, *, over_terrain: bool = False) -> None:
        rates = tuning.rates._replace(ground_mps=speed_mps or cruise_mps)
        if not speed_mps and np.ptp([course.here[2], *np.atleast_2d(points)[:, 2]]):
            up_mps, down_mps = (min(rate, cruise_mps * 0.6) for rate in rates[1:])
            rates = Rates(math.sqrt(cruise_mps**2 - max(up_mps, down_mps) ** 2), up_mps, down_mps)
        course.go(points, rates, over_terrain=over_terrain)

    places = frame.to_metres([(waypoint.lon, waypoint.lat) for waypoint in mission.waypoints])
    shift_m = 0.0 if mission.follows_terrain else heights.home[2] - float(world.ground_m(*places[0]))
    datum = heights
    if mission.heights_count_from:
        x, y = frame.to_metres(mission.heights_count_from[::-1]).tolist()
        datum = replace(heights, home=(x, y, launch_height_m(world, x, y)))
    points = np.array(
        [
            (x, y, datum.to_z(each.above, x, y, each.height_m) + shift_m * (each.above is Above.TERRAIN))
            for each, (x, y) in zip(mission.waypoints, places, strict=True)
        ]
    )
    safe_z = heights.home[2] + max(mission.safe_height_m, _LEAST_TAKEOFF_M)
    top_z = safe_z if mission.slants_to_first else max(safe_z, points[0, 2])
    course.take_off(top_z, is_already_up=is_already_up)
    for point in (np.array([*points[0, :2], max(top_z, points[0, 2])]), points[0]):
        if math.dist(point, course.here) > 0.05:
            go(point, mission.transit_mps)
            course.hold()
    course.hold(mission.waypoints[0].hold_s)
    for start, end, path in zip(
        mission.waypoints, mission.waypoints[1:], _legs(mission.waypoints, points), strict=False
    ):
        go(path, start.speed_mps, over_terrain=mission.follows_terrain)
        if _stops(end):
            course.hold(end.hold_s)
    course.hold()
    if mission.finish is Finish.FIRST_WAYPOINT:
        go(points[0], mission.transit_mps)
    if mission.finish is Finish.RETURN:
        if mission.return_height_m is None:
            course.note("The return height is set on the aircraft: it is taken as no higher than the last waypoint.")
        z = max(course.here[2], heights.home[2] + (mission.return_height_m or 0.0))
        for point in np.array([(*course.here[:2], z), (*course.home[:2], z)]):
            go(point, None)
            course.hold()
    if mission.finish in (Finish.RETURN, Finish.LAND):
        course.land()
    return course


def _stops(waypoint: DjiWaypoint) -> bool:
    return waypoint.turn in (Turn.STOP, Turn.CURVE_AND_STOP) or waypoint.hold_s > 0


def _legs(waypoints: tuple[DjiWaypoint, ...], points: Floats) -> Iterator[Floats]:
    """The points of each leg after its start. A cut corner belongs half to each leg."""
    last = len(points) - 1
    corners = [
        _corner(points[index - 1 : index + 2], waypoint.rounding_m)
        if 0 < index < last and waypoint.turn is Turn.ROUND and not _stops(waypoint)
        else points[index][None]
        for index, waypoint in enumerate(waypoints)
    ]
    is_curved = [waypoint.turn in (Turn.CURVE, Turn.CURVE_AND_STOP) for waypoint in waypoints]
    for index in range(last):
        before, after = corners[index], corners[index + 1]
        start, end = before[-1], after[0]
        # Catmull and Rom's tangents, where the curve goes through a point.
        tangents = [
            (points[at + 1] - points[at - 1]) / 2 if is_curved[at] and 0 < at < last else end - start
            for at in (index, index + 1)
        ]
        between = hermite(start, end, *tangents)[1:-1] if is_curved[index] or is_curved[index + 1] else np.empty((0, 3))
        yield np.vstack([before[len(before) // 2 + 1 :], between, after[: len(after) // 2 + 1]])


def _corner(points: Floats, rounding_m: float) -> Floats:
    """The parabola that leaves one leg and joins the next at a distance from the middle point."""
    arms = points[[0, 2]] - points[1]
    lengths_m = np.linalg.norm(arms, axis=1, keepdims=True)
    back, on = arms / np.maximum(lengths_m, 1e-9) * min(rounding_m, float(lengths_m.min()) / 2)
    u = np.linspace(0, 1, 25)[:, None]
    curve: Floats = points[1] + (1 - u) ** 2 * back + u**2 * on
    return curve


def _between_stops(legs: list[Leg], tuning: Tuning) -> Iterator[Floats]:
    run: list[Leg] = []
    for leg in legs:
        run.append(leg)
        if leg.stops or leg is legs[-1]:
            yield follow_legs(run, tuning)
            yield rest(leg.path[-1], leg.hold_s)
            run = []
