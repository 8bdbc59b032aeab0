"""Waypoints flown in straight lines, with a real take-off and real landings. Nothing is avoided or checked."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from uav_nl2stl.world import World
from uav_schemas import AgentInput
from uav_schemas.submission import Waypoints

_TICKS_PER_S = 10
_SURFACE_REACH_M = 1.0
"""A prompt gives heights in whole metres, so a waypoint this near a surface means that surface."""
_LEAST_CLIMB_M = 2.0
_ACCEL_SHARE = 0.95
_MOST_RAMP_S = 30.0


class RouteStop(NamedTuple):
    x: float
    y: float
    z: float
    wait_s: float = 0.0
    speed_mps: float = math.inf
    """The most on the leg that ends here."""


def with_vertical_legs(stops: Iterable[RouteStop], task: AgentInput) -> list[RouteStop]:
    """A stop at or under a surface is set on it, and is reached and left straight down and up."""
    world, here = World.of(task.map), RouteStop(*task.initial_state.position)
    route: list[RouteStop] = []
    landed = world.on_surface(*here[:3])
    for stop in stops:
        surface_m = world.surface_m(stop.x, stop.y, stop.z + _SURFACE_REACH_M)
        lands = stop.z < surface_m + _SURFACE_REACH_M
        stop = stop._replace(z=surface_m) if lands else stop
        if math.dist(here[:2], stop[:2]) < _SURFACE_REACH_M and (landed or lands):
            beneath_m = here.z if landed else world.surface_m(here.x, here.y, stop.z + _SURFACE_REACH_M)
            stop = stop._replace(x=here.x, y=here.y, z=beneath_m if lands else stop.z)
        else:
            level_m = max(here.z + _LEAST_CLIMB_M * landed, stop.z + _LEAST_CLIMB_M * lands)
            route += [RouteStop(here.x, here.y, level_m, 0.0, stop.speed_mps)] * landed
            route += [RouteStop(stop.x, stop.y, level_m, 0.0, stop.speed_mps)] * lands
        route.append(stop)
        here, landed = stop, lands
    return route


def fly_through(stops: Iterable[RouteStop], task: AgentInput, *, braking: bool) -> Waypoints:
    """The flight from the task's start. With `braking` it comes to rest at each stop, which makes it flyable."""
    rules = task.map.rules
    flight: Waypoints = [(0.0, *task.initial_state.position)]
    for x, y, z, wait_s, speed_mps in with_vertical_legs(stops, task):
        now_s, *here = flight[-1]
        if least_s := _least_leg_s(here, (x, y, z), task, speed_mps):
            flight += _leg(
                now_s, here, (x, y, z), least_s, _ACCEL_SHARE * rules.max_accel_mps2 if braking else math.inf
            )
        if wait_s > 0:
            # One sample more, so that a stay is as long on the samples as it is on the clock.
            flight.append((_later(flight[-1][0], wait_s + 1 / _TICKS_PER_S), x, y, z))
    return flight


def _least_leg_s(here: Sequence[float], there: Sequence[float], task: AgentInput, speed_mps: float = math.inf) -> float:
    """The least time of a straight leg."""
    rules = task.map.rules
    return max(
        math.dist(here, there) / min(speed_mps, rules.max_speed_mps), abs(there[2] - here[2]) / rules.max_climb_mps
    )


def _leg(now_s: float, here: Sequence[float], there: Sequence[float], least_s: float, accel_mps2: float) -> Waypoints:
    """From rest to rest, with a trapezoid of speed."""
    if accel_mps2 == math.inf:
        return [(_later(now_s, least_s), there[0], there[1], there[2])]
    length_m = math.dist(here, there)
    ramp_s = min(length_m / least_s / accel_mps2, math.sqrt(length_m / accel_mps2), _MOST_RAMP_S)
    ramp_ticks, cruise_ticks = _ticks(ramp_s), _ticks(max(least_s, ramp_s))
    ramp = np.arange(1, ramp_ticks + 1)
    gained = ramp**2 / (2 * ramp_ticks * cruise_ticks)
    end = cruise_ticks + ramp_ticks
    shares = dict(
        zip([*ramp.tolist(), *(end - ramp).tolist()], [*gained.tolist(), *(1 - gained).tolist()], strict=True)
    )
    flight: Waypoints = []
    for tick, share in sorted(shares.items()):
        x, y, z = (a + share * (b - a) for a, b in zip(here, there, strict=True))
        flight.append((_later(now_s, tick / _TICKS_PER_S), x, y, z))
    return [*flight, (_later(now_s, end / _TICKS_PER_S), there[0], there[1], there[2])]


def _later(now_s: float, span_s: float) -> float:
    """Rounded up to a hundredth of a second."""
    return (round(now_s * 100) + max(math.ceil(span_s * 100 - 1e-7), 1)) / 100


def _ticks(span_s: float) -> int:
    return max(math.ceil(span_s * _TICKS_PER_S - 1e-9), 1)
