"""The parameters to set on an autopilot whose own are too slow, or too fast, for a mission."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from uav_nl2stl.flight_files.autopilots.parameters import tuning_of, with_fields
from uav_nl2stl.flight_files.autopilots.tuning import MAVLINK_AUTOPILOTS, Autopilot
from uav_nl2stl.flight_files.exporting.pacing import SPEED_SHARE, speed_limit_mps
from uav_nl2stl.logic import formula as f
from uav_nl2stl.world import World
from uav_schemas.vehicle import Vehicle

FASTEST_VERTICAL_MPS = (5.0, 3.0)
"""Well within both autopilots' ranges, and short of sinking into the aircraft's own downwash."""
_FASTEST_MPS, _HARDEST_MPS2, _JERK_MPS3 = 20.0, 5.0, 20.0
_TAKEOFF_MPS, _LANDING_MPS = 3.0, 1.0
_SHARES = (0.4, 1.0)


def tuned_path(path: Path, autopilot: Autopilot) -> Path:
    """Not the plan's bare name, which the pilot's own parameters may have."""
    return path.with_suffix(".tuned.params" if autopilot is Autopilot.PX4 else ".tuned.param")


def airframe_of(vehicle: Vehicle | None) -> Vehicle | None:
    """An autopilot's preset holds its default parameters, and says nothing of what the aircraft can do."""
    return None if vehicle is None or vehicle.assumed or vehicle.name in MAVLINK_AUTOPILOTS else vehicle


def retunings(
    autopilot: Autopilot, parameters: Mapping[str, float], stl: f.Formula, world: World, airframe: Vehicle | None
) -> Iterator[dict[str, float]]:
    """The given parameters with a part, then all, of the change that the map, the mission and the aircraft allow."""
    tuning, rules, top_mps = tuning_of(autopilot, parameters), world.rules, speed_limit_mps(stl, world)
    own = (math.inf,) * 4
    if airframe:
        own = (airframe.top_speed_mps, airframe.accel_mps2, airframe.climb_mps, airframe.descent_mps)
    accel_mps2 = min(_HARDEST_MPS2, rules.max_accel_mps2, own[1])
    climb_mps, descent_mps = (
        min(*pair, SPEED_SHARE * rules.max_climb_mps, top_mps)
        for pair in zip(FASTEST_VERTICAL_MPS, own[2:], strict=True)
    )
    fields = {
        "climb_mps": (tuning.rates.climb_mps, climb_mps),
        "descent_mps": (tuning.rates.descent_mps, descent_mps),
        "takeoff_mps": (tuning.lift_off[1], min(_TAKEOFF_MPS, climb_mps)),
        "landing_mps": (tuning.landing_mps, min(_LANDING_MPS, descent_mps)),
        "accel_mps2": (tuning.accel_mps2, max(accel_mps2, tuning.accel_mps2)),
        "vertical_accel_mps2": (tuning.vertical_accel_mps2, max(min(accel_mps2, 3.0), tuning.vertical_accel_mps2)),
        "jerk_mps3": (tuning.jerk_mps3, max(_JERK_MPS3, tuning.jerk_mps3)),
        "top_speed_mps": (tuning.top_speed_mps, max(min(_FASTEST_MPS, top_mps, own[0]), tuning.top_speed_mps)),
    }
    for share in _SHARES:
        values = {
            name: math.floor(10 * min(now + share * (most - now), most)) / 10 for name, (now, most) in fields.items()
        }
        yield with_fields(autopilot, parameters, {name: v for name, v in values.items() if v != fields[name][0]})
