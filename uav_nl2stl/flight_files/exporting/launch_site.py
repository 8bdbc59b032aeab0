"""Where to take off for a flight that was planned from a hover."""

import math
from itertools import product

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.heights import launch_height_m
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas.diagnostic import Diagnostic

_SHIFTS_M = (1.0, 2.5, 4.0, 5.5)
_ROUNDING_M = 0.1
_BACK_ON_THE_PATH_M = 30.0


def climb_verdict(x: float, y: float, z: float, world: World) -> Diagnostic:
    """The climb to a point, by the standing rules alone, from the lowest place where it might be taken to begin."""
    nearby = product((x - _ROUNDING_M, x + _ROUNDING_M), (y - _ROUNDING_M, y + _ROUNDING_M))
    rise_m = min(launch_height_m(world, *place) - float(world.ground_m(*place)) for place in nearby)
    home_z = float(world.ground_m(x, y)) + rise_m
    if abs(home_z - world.surface_m(x, y, z)) < 0.5 or home_z >= z:
        home_z = world.surface_m(x, y, z)
    climb_s = (z - home_z) / min(world.rules.max_climb_mps, world.rules.max_speed_mps)
    return verify([[0, x, y, home_z], [climb_s, x, y, z]], world, land_anywhere=True)


def from_a_clear_site(points: Floats, world: World) -> Floats | None:
    """The flight, begun a few metres aside if it starts above a wall; None if nowhere near is clear."""
    x, y, z = points[0, 1:].tolist()
    bearings = np.arange(8) * math.pi / 4
    shifts = [(0.0, 0.0), *((far * math.cos(to), far * math.sin(to)) for far in _SHIFTS_M for to in bearings)]
    shift = next(((dx, dy) for dx, dy in shifts if climb_verdict(x + dx, y + dy, z, world).passed), None)
    if shift is None:
        return None
    covered_m = np.append(0, np.cumsum(np.hypot(*np.diff(points[:, 1:3], axis=0).T)))
    fading = np.maximum(1 - covered_m / _BACK_ON_THE_PATH_M, 0)
    shifted: Floats = points + np.outer(fading, (0, *shift, 0))
    return shifted
