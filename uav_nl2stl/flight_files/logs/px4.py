"""PX4's logs: ULog files, read with pyulog, and the tables that ulog2csv makes of their topics."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.logs.fixes import Fixes, LogError, latest_before, third_party_parser
from uav_nl2stl.geo.frame import LocalFrame, in_degree_range
from uav_schemas.errors import MissingExtraError
from uav_schemas.world import Origin

_POSITION_TOPICS = ("vehicle_global_position", "vehicle_local_position", "vehicle_gps_position", "sensor_gps")
"""The best first."""
_FIX_3D = 3
_VALID = ("lat_lon_valid", "alt_valid", "xy_valid", "z_valid", "xy_global", "z_global")
_LOCAL = ("x", "y", "z", "ref_lat", "ref_lon", "ref_alt")
FIELDS = ("timestamp", "lat", "lon", "alt", "latitude_deg", "longitude_deg", "altitude_msl_m", "eph", "fix_type")
FIELDS_READ = (*FIELDS, *_VALID, *_LOCAL)
_ONLY_IN_PX4 = {"eph", "timestamp_sample", "lat_lon_reset_counter", "xy_valid", "alt_ellipsoid", "s_variance_m_s"}


def is_px4_topic(titles: Collection[str]) -> bool:
    return "timestamp" in titles and not _ONLY_IN_PX4.isdisjoint(titles)


def read_ulog(path: Path) -> Fixes:
    try:
        from pyulog import ULog
    except ImportError:
        raise MissingExtraError("Reading PX4 logs", "geo") from None
    with third_party_parser(), path.open("rb") as stream:
        log = ULog(stream, [*_POSITION_TOPICS, "vehicle_land_detected", "home_position"])
        topics = {each.name: each.data for each in log.data_list if each.multi_id == 0}
        found = (fixes_of_topic(topics[name], name) for name in _POSITION_TOPICS if name in topics)
        fixes = next((each for each in found if each and np.nan_to_num(each.rows[:, 1:3]).any()), None)
        if fixes is None:
            raise LogError("the log has no global position: it was flown with no GPS fix, or is cut short")
        if log.file_corruption:
            fixes = replace(fixes, notes=("The file is damaged in places, and what could be read is judged.",))
        if home := topics.get("home_position"):
            lon, lat, amsl_m = (float(home[field][0]) for field in ("lon", "lat", "alt"))
            fixes = replace(fixes, home=(lon, lat), home_amsl_m=amsl_m) if lat or lon else fixes
        if ground := topics.get("vehicle_land_detected"):
            first_s = fixes.rows[np.nan_to_num(fixes.rows[:, 1:3]).any(axis=1), 0][:1]
            landed = latest_before(first_s, list(zip(ground["timestamp"] / 1e6, ground["landed"], strict=True)))
            fixes = replace(fixes, starts_on_surface=None if landed is None else bool(landed[0]))
    return fixes


def fixes_of_topic(topic: Mapping[str, Floats], name: str) -> Fixes | None:
    """None for a topic that holds no position."""
    fields = {field: np.asarray(topic[field], float) for field in FIELDS_READ if field in topic}
    if {"latitude_deg", "longitude_deg", "altitude_msl_m"} <= fields.keys():
        lon, lat, amsl_m = fields["longitude_deg"], fields["latitude_deg"], fields["altitude_msl_m"]
    elif {"lat", "lon", "alt"} <= fields.keys():
        # Before PX4 1.14 a receiver's fixes are whole numbers: degrees times 1e7, and millimetres.
        per_degree, per_metre = (1e7, 1e3) if "fix_type" in fields else (1.0, 1.0)
        lon, lat, amsl_m = fields["lon"] / per_degree, fields["lat"] / per_degree, fields["alt"] / per_metre
    elif set(_LOCAL) <= fields.keys():
        lon, lat = _in_degrees(fields).T
        amsl_m = fields["ref_alt"] - fields["z"]
    else:
        return None
    rows = np.column_stack([fields["timestamp"] / 1e6, lon, lat, amsl_m])
    valid = [fields.get("fix_type", np.full(len(rows), _FIX_3D)) >= _FIX_3D]
    rows[~np.all(valid + [fields[flag] > 0 for flag in _VALID if flag in fields], axis=0), 1:] = np.nan
    return Fixes(rows, f"those of {name}", Above.SEA_LEVEL, fields.get("eph"), begins_at_arming=True)


def _in_degrees(local: Mapping[str, Floats]) -> Floats:
    """A local position is north, east and down from a reference, which may be set again in flight."""
    references = np.nan_to_num(np.column_stack([local["ref_lon"], local["ref_lat"]]))
    lon_lat = np.full_like(references, np.nan)
    for lon, lat in np.unique(references, axis=0):
        if (lon or lat) and in_degree_range((lon, lat)):
            rows = (references == (lon, lat)).all(axis=1)
            east_north = np.column_stack([local["y"][rows], local["x"][rows]])
            lon_lat[rows] = LocalFrame(Origin(lat=lat, lon=lon)).to_degrees(east_north)
    return lon_lat
