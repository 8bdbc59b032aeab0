"""A ground station's telemetry log: MAVLink packets, each after the time at which it was received."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.logs.fixes import Fixes, LogError, above_first_home, latest_before
from uav_schemas.errors import MissingExtraError

_STAMP_BYTES = 8
_FIX_3D = 3
_ARMED_FLAG = 128
_NO_AUTOPILOT = 8
_RESTART_S = 5.0
# Packets of MAVLink 1 and 2 with the ids of HEARTBEAT, GPS_RAW_INT and GLOBAL_POSITION_INT. Searching for them, and
# trusting the checksum, is quick and survives the broken packets of a poor link.
_PACKET_START = re.compile(rb"(?=\xfe.{4}[\x00\x18\x21]|\xfd.[\x00\x01].{4}[\x00\x18\x21]\x00\x00)", re.DOTALL)


def read_tlog(path: Path) -> Fixes:
    """The positions from the first arming on, in seconds since the autopilot started."""
    packets = list(_packets(path.read_bytes()))
    positions = [(at_s, m) for at_s, m in packets if m.get_type() == "GLOBAL_POSITION_INT" and (m.lat or m.lon)]
    beats = [(at_s, m) for at_s, m in packets if m.get_type() == "HEARTBEAT" and m.autopilot != _NO_AUTOPILOT]
    senders = {_sender(message) for _, message in positions}
    # A gimbal or a companion computer may pass on a position too.
    senders = senders & {_sender(message) for _, message in beats} or senders
    if not senders:
        raise LogError("holds no MAVLink position (GLOBAL_POSITION_INT) with a fix")
    if len(systems := sorted({system for system, _ in senders})) > 1:
        raise LogError(f"holds several vehicles (system ids {', '.join(map(str, systems))}); give the log of one")
    vehicle = min(senders)
    armed = [(at_s, bool(m.base_mode & _ARMED_FLAG)) for at_s, m in beats if _sender(m) == vehicle]
    first_armed = next((index for index, (_, is_armed) in enumerate(armed) if is_armed), 0)
    since_s = armed[first_armed][0] if first_armed else -np.inf
    own = [(at_s, m) for at_s, m in positions if _sender(m) == vehicle and at_s >= since_s]
    if not own:
        raise LogError("holds no position after arming")
    received_s = np.array([at_s for at_s, _ in own])
    rows = np.array([(m.time_boot_ms / 1e3, m.lon / 1e7, m.lat / 1e7, m.relative_alt / 1e3) for _, m in own])
    rows[:, 0] = _one_clock(rows[:, 0], received_s)
    rows[:, 3] = above_first_home(rows[:, 3], np.array([m.alt / 1e3 for _, m in own]))
    raw = [(at_s, m) for at_s, m in packets if m.get_type() == "GPS_RAW_INT" and _sender(m) == vehicle]
    accuracies = [(at_s, m.h_acc / 1e3 if m.fix_type >= _FIX_3D else np.inf) for at_s, m in raw]
    _, in_order = np.unique(rows[:, 0], return_index=True)
    accuracy_m = latest_before(received_s[in_order], accuracies)
    return Fixes(rows[in_order], "GLOBAL_POSITION_INT.relative_alt", Above.HOME, accuracy_m)


def _sender(message: Any) -> tuple[int, int]:
    return message.get_srcSystem(), message.get_srcComponent()


def _packets(data: bytes) -> Iterator[tuple[float, Any]]:
    try:
        from pymavlink.dialects.v20.common import MAVError, MAVLink
    except ImportError:
        raise MissingExtraError("Reading telemetry logs", "geo") from None
    link = MAVLink(None)
    for match in _PACKET_START.finditer(data, _STAMP_BYTES):
        start = match.start()
        framing = 8 if data[start] == 0xFE else 12 + 13 * data[start + 2]  # the flag says that a signature follows
        try:
            message = link.decode(bytearray(data[start : start + framing + data[start + 1]]))
        except MAVError:
            continue
        yield int.from_bytes(data[start - _STAMP_BYTES : start]) / 1e6, message


def _one_clock(boot_s: Floats, received_s: Floats) -> Floats:
    """The vehicle's clock, which radio delays do not disturb, carried across restarts by the station's."""
    steps_s = np.diff(boot_s)
    lost_s = np.where(steps_s < -_RESTART_S, np.maximum(np.diff(received_s), 0) - steps_s, 0.0)
    return np.asarray(boot_s + np.append(0.0, np.cumsum(lost_s)))
