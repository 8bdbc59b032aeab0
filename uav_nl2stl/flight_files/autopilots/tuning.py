"""The autopilots, and the settings that they ship with. Each number is named after its parameter."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple, Self

from uav_schemas.errors import InputError


class Autopilot(StrEnum):
    ARDUPILOT = "ardupilot"
    PX4 = "px4"
    DJI = "dji"

    @classmethod
    def named(cls, name: str) -> Self:
        try:
            return cls(name.strip().lower().replace("arducopter", "ardupilot"))
        except ValueError:
            raise InputError(f"the autopilot {name!r:.40} is not one of {', '.join(cls)}") from None


MAVLINK_AUTOPILOTS = (Autopilot.ARDUPILOT, Autopilot.PX4)


class Rates(NamedTuple):
    ground_mps: float
    climb_mps: float
    descent_mps: float


@dataclass(frozen=True)
class Tuning:
    name: str
    rates: Rates
    """Until an item commands others."""
    top_speed_mps: float
    accel_mps2: float
    vertical_accel_mps2: float
    jerk_mps3: float
    acceptance_radius_m: float
    lift_off: tuple[float, float, float]
    """Up to this height in metres it climbs at this rate, with this acceleration."""
    landing_heights_m: tuple[float, float]
    """Between these heights a landing slows from the rate of descent to `landing_mps`."""
    landing_mps: float
    return_height_m: float
    return_pause_s: float = 0.0


TUNINGS = {
    Autopilot.ARDUPILOT: Tuning(
        "ArduCopter",
        Rates(10.0, 2.5, 1.5),  # WPNAV_SPEED, WPNAV_SPEED_UP, WPNAV_SPEED_DN
        top_speed_mps=20.0,  # the end of WPNAV_SPEED's range
        accel_mps2=2.5,  # WPNAV_ACCEL
        vertical_accel_mps2=1.0,  # WPNAV_ACCEL_Z
        jerk_mps3=1.0,  # WPNAV_JERK
        acceptance_radius_m=2.0,  # WPNAV_RADIUS
        lift_off=(0.0, 2.5, 1.0),
        landing_heights_m=(10.0, 10.01),  # LAND_ALT_LOW
        landing_mps=0.5,  # LAND_SPEED
        return_height_m=15.0,  # RTL_ALT
        return_pause_s=5.0,  # RTL_LOIT_TIME
    ),
    Autopilot.PX4: Tuning(
        "PX4",
        Rates(5.0, 3.0, 1.5),  # MPC_XY_CRUISE, MPC_Z_V_AUTO_UP, MPC_Z_V_AUTO_DN
        top_speed_mps=12.0,  # MPC_XY_VEL_MAX
        accel_mps2=3.0,  # MPC_ACC_HOR
        vertical_accel_mps2=3.0,  # MPC_ACC_DOWN_MAX
        jerk_mps3=4.0,  # MPC_JERK_AUTO
        acceptance_radius_m=2.0,  # NAV_ACC_RAD of multicopters
        lift_off=(10.0, 1.5, 0.5),  # MPC_LAND_ALT1, MPC_TKO_SPEED, and that over MPC_TKO_RAMP_T
        landing_heights_m=(5.0, 10.0),  # MPC_LAND_ALT2, MPC_LAND_ALT1
        landing_mps=0.7,  # MPC_LAND_SPEED
        return_height_m=30.0,  # RTL_RETURN_ALT of multicopters
    ),
    # DJI documents the top speed of a waypoint mission and nothing else: the rest is assumed, on the slow side.
    Autopilot.DJI: Tuning(
        "DJI",
        Rates(15.0, 3.0, 2.0),
        top_speed_mps=15.0,
        accel_mps2=2.0,
        vertical_accel_mps2=2.0,
        jerk_mps3=4.0,
        acceptance_radius_m=0.0,
        lift_off=(0.0, 3.0, 2.0),
        landing_heights_m=(5.0, 10.0),
        landing_mps=0.7,
        return_height_m=0.0,
    ),
}
