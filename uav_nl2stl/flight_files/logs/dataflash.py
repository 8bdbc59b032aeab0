"""ArduPilot's DataFlash logs, binary or as text, read with pymavlink."""

from pathlib import Path
from typing import Any

import numpy as np

from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.logs.fixes import Fixes, LogError, above_first_home, latest_before, third_party_parser
from uav_schemas.errors import MissingExtraError

_ARMED_EVENT = 10
_FIX_3D = 3
_TYPES = ["POS", "GPS", "GPA", "EV", "ARM"]


def read_dataflash(path: Path, *, is_text: bool) -> Fixes:
    """The positions from the first arming on, in seconds since the autopilot started."""
    try:
        from pymavlink.DFReader import DFReader_binary, DFReader_text
    except ImportError:
        raise MissingExtraError("Reading ArduPilot logs", "geo") from None
    with third_party_parser(), (DFReader_text if is_text else DFReader_binary)(str(path), zero_time_base=True) as log:
        messages = list(iter(lambda: log.recv_match(type=_TYPES, strict=True), None))
        arming = next((index for index, message in enumerate(messages) if _is_arming(message)), None)
        return _fixes(messages[arming:], was_armed=arming is not None)


def _seconds(message: Any) -> float:
    """Since the start of the autopilot. Old logs count milliseconds, and in GPS records call them T."""
    if hasattr(message, "TimeUS"):
        return float(message.TimeUS) / 1e6
    return float(message.T) / 1e3 if hasattr(message, "T") else float(message._timestamp)


def _is_arming(message: Any) -> bool:
    return bool(getattr(message, "ArmState", 0) or (message.get_type() == "EV" and message.Id == _ARMED_EVENT))


def _fixes(messages: list[Any], was_armed: bool) -> Fixes:
    """From the best source that the log has. Of several receivers, the first is read."""

    def records(kind: str) -> list[Any]:
        return [message for message in messages if message.get_type() == kind and getattr(message, "I", 0) == 0]

    def has_fix(record: Any) -> bool:
        return bool((record.Lat or record.Lng) and getattr(record, "Status", _FIX_3D) >= _FIX_3D)

    sources = {"POS": records("POS"), "GPS": records("GPS")}
    accuracies = [(_seconds(record), record.HAcc) for record in records("GPA") if hasattr(record, "HAcc")]
    for kind, height in (("POS", "RelHomeAlt"), ("POS", "RelAlt"), ("GPS", "RelAlt"), ("POS", "Alt"), ("GPS", "Alt")):
        if any(map(has_fix, sources[kind])) and hasattr(sources[kind][0], height):
            rows = np.array([(_seconds(r), r.Lng, r.Lat, getattr(r, height)) for r in sources[kind]], dtype=float)
            rows[[not has_fix(record) for record in sources[kind]], 1:3] = np.nan
            if height == "RelHomeAlt":
                rows[:, 3] = above_first_home(rows[:, 3], np.array([record.Alt for record in sources[kind]]))
            above = Above.SEA_LEVEL if height == "Alt" else Above.HOME
            accuracy_m = latest_before(rows[:, 0], accuracies)
            name = f"{kind}.{height}"
            return Fixes(rows, name, above, accuracy_m, starts_on_surface=was_armed or None, begins_at_arming=True)
    raise LogError("the log has no positions with a 3D fix" + (" after arming" if was_armed else ""))
