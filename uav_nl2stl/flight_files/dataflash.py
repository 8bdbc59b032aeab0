"""ArduPilot's DataFlash logs, read with pymavlink."""

import contextlib
import io
from pathlib import Path
from typing import Any

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.heights import launch_height_m
from uav_nl2stl.flight_files.record import FileTrack
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.world import World
from uav_schemas.errors import InputError, MissingExtraError
from uav_schemas.limits import MAX_FILE_BYTES

_MAGIC = b"\xa3\x95"
_ARMED_EVENT = 10
_FIX_3D = 3
_AIRBORNE_M = 0.5
_PARKED_WITHIN_M = 3.0


def read_dataflash(path: Path, world: World) -> FileTrack:
    """The positions from the first arming on, in seconds since the autopilot started."""
    frame = LocalFrame.of(world.map)
    messages = _messages(path)
    arming = next((index for index, message in enumerate(messages) if _is_arming(message)), 0)
    points, source = _positions(messages[arming:], path)
    points[:, 1:3] = frame.to_metres(points[:, 1:3])
    span_s = _airborne_span(points)
    points[:, 3] += (surface_m := launch_height_m(world, *points[0, 1:3]))
    base = f"a roof {surface_m:g} m high" if surface_m else "the map's ground"
    return FileTrack(points, (f"Heights are {source}, and home is taken to be on {base}.",), span_s)


def _messages(path: Path) -> list[Any]:
    try:
        from pymavlink.DFReader import DFReader_binary
    except ImportError:
        raise MissingExtraError("Reading ArduPilot logs", "geo") from None
    try:
        with path.open("rb") as stream:
            if stream.read(len(_MAGIC)) != _MAGIC:
                raise InputError(f"{path}: not an ArduPilot DataFlash log")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 2**20} MB")
    try:
        # pymavlink prints about damaged records, and raises whatever its parsing happens to meet.
        with contextlib.redirect_stdout(io.StringIO()), DFReader_binary(str(path), zero_time_base=True) as log:
            return list(iter(lambda: log.recv_match(type=["POS", "GPS", "EV", "ARM"], strict=True), None))
    except Exception as error:
        raise InputError(f"{path}: the log is damaged ({type(error).__name__}: {error})") from None


def _seconds(message: Any) -> float:
    """Since the start of the autopilot. Old logs count milliseconds, and in GPS records call them T."""
    if hasattr(message, "TimeUS"):
        return float(message.TimeUS) / 1e6
    return float(message.T) / 1e3 if hasattr(message, "T") else float(message._timestamp)


def _is_arming(message: Any) -> bool:
    return bool(getattr(message, "ArmState", 0) or (message.get_type() == "EV" and message.Id == _ARMED_EVENT))


def _positions(messages: list[Any], path: Path) -> tuple[Floats, str]:
    """Rows of time, longitude, latitude and height above home, from the best source that the log has."""
    estimates = [message for message in messages if message.get_type() == "POS" and (message.Lat or message.Lng)]
    fixes = [m for m in messages if m.get_type() == "GPS" and m.Status >= _FIX_3D and getattr(m, "I", 0) == 0]
    for records, height in ((estimates, "RelHomeAlt"), (estimates, "RelAlt"), (fixes, "RelAlt"), (fixes, "Alt")):
        if records and hasattr(records[0], height):
            points = np.array([(_seconds(r), r.Lng, r.Lat, getattr(r, height)) for r in records], dtype=float)
            if np.any(np.diff(points[:, 0]) < 0) or not np.isfinite(points).all():
                raise InputError(f"{path}: the log is damaged (its clock runs backwards, or a position is no number)")
            points = points[np.diff(points[:, 0], prepend=-np.inf) > 0]
            if height == "Alt":
                points[:, 3] -= points[0, 3]
                return points, "GPS.Alt less its first value"
            return points, f"{records[0].get_type()}.{height}"
    raise InputError(f"{path}: the log has no positions with a 3D fix")


def _airborne_span(points: Floats) -> tuple[float, float]:
    """All but the time spent standing where the log begins and where it ends."""

    def has_left(spot: Floats) -> np.ndarray:
        moved = np.linalg.norm(points[:, 1:] - spot[1:], axis=1) > _PARKED_WITHIN_M
        return np.flatnonzero(moved | (points[:, 3] > _AIRBORNE_M))

    after_start, before_end = has_left(points[0]), has_left(points[-1])
    if len(after_start) == 0 or len(before_end) == 0 or after_start[0] >= before_end[-1]:
        return points[0, 0], points[-1, 0]
    return points[after_start[0], 0], points[before_end[-1], 0]
