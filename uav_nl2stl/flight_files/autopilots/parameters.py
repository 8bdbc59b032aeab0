"""An aircraft's own parameters, as Mission Planner, MAVProxy or QGroundControl saves them."""

import re
from collections.abc import Mapping
from dataclasses import replace

from uav_nl2stl.flight_files.autopilots.tuning import TUNINGS, Autopilot, Rates, Tuning
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike, read_text

# For each field of Tuning, its parameters and their scales. ArduCopter 4.7 renamed them, and went over to metres.
_FIELDS: dict[Autopilot, dict[str, dict[str, float]]] = {
    Autopilot.ARDUPILOT: {
        "ground_mps": {"WPNAV_SPEED": 0.01, "WP_SPD": 1},
        "climb_mps": {"WPNAV_SPEED_UP": 0.01, "WP_SPD_UP": 1},
        "descent_mps": {"WPNAV_SPEED_DN": 0.01, "WP_SPD_DN": 1},
        "accel_mps2": {"WPNAV_ACCEL": 0.01, "WP_ACC": 1},
        "vertical_accel_mps2": {"WPNAV_ACCEL_Z": 0.01, "WP_ACC_Z": 1},
        "jerk_mps3": {"WPNAV_JERK": 1, "WP_JERK": 1},
        "acceptance_radius_m": {"WPNAV_RADIUS": 0.01, "WP_RADIUS_M": 1},
        "landing_mps": {"LAND_SPEED": 0.01, "LAND_SPD_MS": 1},
        "return_height_m": {"RTL_ALT": 0.01, "RTL_ALT_M": 1},
        "return_pause_s": {"RTL_LOIT_TIME": 0.001},
    },
    Autopilot.PX4: {
        "ground_mps": {"MPC_XY_CRUISE": 1},
        "climb_mps": {"MPC_Z_V_AUTO_UP": 1},
        "descent_mps": {"MPC_Z_V_AUTO_DN": 1},
        "top_speed_mps": {"MPC_XY_VEL_MAX": 1},
        "accel_mps2": {"MPC_ACC_HOR": 1},
        "jerk_mps3": {"MPC_JERK_AUTO": 1},
        "acceptance_radius_m": {"NAV_ACC_RAD": 1},
        "takeoff_mps": {"MPC_TKO_SPEED": 1},
        "landing_mps": {"MPC_LAND_SPEED": 1},
        "return_height_m": {"RTL_RETURN_ALT": 1},
    },
}
# PX4 cuts the first down to the second, as soon as either is set.
_PX4_CAPS = {"MPC_Z_V_AUTO_UP": "MPC_Z_VEL_MAX_UP", "MPC_Z_V_AUTO_DN": "MPC_Z_VEL_MAX_DN"}
_MAV_PARAM_TYPE_REAL32 = 9
_RANGES = {"return_height_m": (0.0, 3000.0), "return_pause_s": (0.0, 3000.0), "acceptance_radius_m": (0.05, 200.0)}
_RANGE = (0.1, 100.0)
_LINE = re.compile(r"(?:\d+\s+\d+\s+)?([A-Za-z]\w*)[\s,;=]+([^\s;#]+)")


def read_parameters(path: PathLike) -> dict[str, float]:
    """Those that bear on the path."""
    known = {name for fields in _FIELDS.values() for scales in fields.values() for name in scales}
    parameters = {}
    for number, line in enumerate(read_text(path).replace('"', "").split("\n"), start=1):
        if (found := _LINE.match(line.strip())) and found[1].upper() in known:
            try:
                parameters[found[1].upper()] = float(found[2].rstrip(",").replace(",", "."))
            except ValueError:
                raise InputError(f"{path}, line {number}: {found[2]!r:.40} is not a number") from None
    if not parameters:
        raise InputError(f"{path}: holds none of ArduCopter's or PX4's navigation parameters, such as WPNAV_SPEED")
    return parameters


def with_fields(autopilot: Autopilot, parameters: Mapping[str, float], values: Mapping[str, float]) -> dict[str, float]:
    """With these fields of a Tuning set, where the autopilot has a parameter for them, by the names that are in use."""
    fields, changed = _FIELDS[autopilot], dict(parameters)
    is_renamed = any(name in parameters for scales in fields.values() for name in list(scales)[1:])
    for field in (field for field in values if field in fields):
        name, scale = list(fields[field].items())[-1 if is_renamed else 0]
        changed[name] = round(values[field] / scale, 2)
    return changed


def parameters_text(autopilot: Autopilot, parameters: Mapping[str, float]) -> str:
    """As QGroundControl loads PX4's, and as Mission Planner loads ArduCopter's."""
    if autopilot is not Autopilot.PX4:
        return "".join(f"{name},{value:g}\n" for name, value in parameters.items())
    caps = {cap: parameters[name] for name, cap in _PX4_CAPS.items() if name in parameters}
    rows = (f"1\t1\t{name}\t{value:g}\t{_MAV_PARAM_TYPE_REAL32}\n" for name, value in (caps | dict(parameters)).items())
    return "# Vehicle-Id Component-Id Name Value Type\n" + "".join(rows)


def autopilot_of(parameters: Mapping[str, float]) -> Autopilot | None:
    """Whose parameters these are; None if there are none."""
    owners = [each for each, fields in _FIELDS.items() if any(parameters.keys() & names for names in fields.values())]
    if len(owners) > 1:
        raise InputError("the parameters are partly ArduCopter's and partly PX4's")
    return owners[0] if owners else None


def tuning_of(autopilot: Autopilot, parameters: Mapping[str, float]) -> Tuning:
    """The autopilot's defaults, with these in their place."""
    tuning, values = TUNINGS[autopilot], {}
    if (owner := autopilot_of(parameters)) not in (None, autopilot):
        raise InputError(f"the parameters are {TUNINGS[owner or autopilot].name}'s, and not {tuning.name}'s")
    for field, scales in _FIELDS.get(autopilot, {}).items():
        for name in (name for name in scales if name in parameters):
            values[field], (least, most) = parameters[name] * scales[name], _RANGES.get(field, _RANGE)
            if not least <= values[field] <= most:
                raise InputError(f"the parameter {name} cannot be {parameters[name]:g}")
    rates = Rates(*(values.pop(field, default) for field, default in tuning.rates._asdict().items()))
    slow_m, slow_mps, slow_mps2 = tuning.lift_off
    takeoff_mps = values.pop("takeoff_mps", slow_mps)
    lift_off = (slow_m, takeoff_mps, slow_mps2 * takeoff_mps / slow_mps)  # the ramp to it takes a set time
    return replace(tuning, rates=rates, lift_off=lift_off, **values)  # type: ignore[arg-type]
