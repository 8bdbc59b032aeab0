"""The subtitles (.SRT) that DJI aircraft write beside a video.

[latitude: 47.39] [longitude: 8.54] [rel_alt: 30.1 abs_alt: 430.1]      Mini 3 and 4, Air 3, Mavic 3
[latitude : 47.39] [longtitude : 8.54] [altitude: 430.1]                Mavic 2, Air 2
GPS (8.54, 47.39, 19), D 12.0m, H 30.1m, H.S 1.2m/s                     Mini, Mini 2, Phantom 4
HOME(8.54,47.39) ... GPS(8.54,47.39,16) BAROMETER:30.1                  Mavic Pro
GPS(47.39,8.54,0.0M) BAROMETER:30.1M                                    Matrice, with the latitude first
"""

import math
import re
from datetime import UTC, datetime

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.logs.fixes import Fixes, LogError
from uav_schemas.units import SI_PER_UNIT
from uav_schemas.world import Origin

_NUMBER = r"([-+]?\d+(?:\.\d+)?)"
_CUE = re.compile(r"^[ \t]*(\d+):(\d\d):(\d\d)[,.](\d{1,3})\s*-->.*$", re.MULTILINE)
_LATITUDE, _LONGITUDE = (re.compile(rf"\b{name}\s*:\s*{_NUMBER}", re.I) for name in ("latitude", "longt?itude"))
_PAIR, _HOME = (re.compile(rf"\b{name}\s*\(\s*{_NUMBER}\s*,\s*{_NUMBER}", re.I) for name in ("(?:GPS|RTK)", "HOME"))
_DATE = re.compile(r"(\d{4})[-./](\d\d?)[-./](\d\d?)[ T](\d\d?):(\d\d):(\d\d)(?:[,.](\d{3}))?")
_HEIGHTS = {"rel_alt": Above.HOME, "H": Above.HOME, "BAROMETER": Above.HOME, "Hb": Above.HOME}
_HEIGHTS |= {"abs_alt": Above.SEA_LEVEL, "altitude": Above.SEA_LEVEL}
_CLOCKS_DIFFER = 0.1


def _height_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.]){name}\s*[:=\s]\s*{_NUMBER}\s*(ft)?", re.IGNORECASE)


def read_subtitles(text: str, near: Origin) -> Fixes:
    """In seconds of the video. Models differ in the order of a pair, so the one that lies `near` the map is taken."""
    _, *parts = _CUE.split(text)
    times_s = [
        int(h) * 3600 + int(m) * 60 + float(f"{s}.{ms}")
        for h, m, s, ms in zip(*(parts[i::5] for i in range(4)), strict=True)
    ]
    cues = parts[4::5]
    if not (_LATITUDE.search(text) or _PAIR.search(text)) or not cues:
        raise LogError("these subtitles hold no positions; switch on video captions in DJI's app, and fly with GPS")
    name = next((name for name in _HEIGHTS if _height_pattern(name).search(text)), None)
    if name is None:
        raise LogError(f"these subtitles hold no height ({', '.join(_HEIGHTS)})")
    pattern = _height_pattern(name)
    rows = np.array([(t, *_position(cue), _metres(pattern.search(cue))) for t, cue in zip(times_s, cues, strict=True)])
    if not _LATITUDE.search(text):
        rows[:, 1:3] = _longitude_first(rows[:, 1:3], near)
    homes = [pair for match in _HOME.finditer(text) if any(pair := tuple(map(float, match.groups())))]
    lon, lat = _longitude_first(np.array(homes[:1] or [(0.0, 0.0)]), near)[0].tolist()
    first = next((cue for cue in cues if pattern.search(cue)), "")
    notes: tuple[str, ...] = ()
    dated_s = _dated_s(cues)
    if dated_s is not None and abs(dated_s[-1] - np.ptp(rows[:, 0])) > 2 + _CLOCKS_DIFFER * dated_s[-1]:
        rows[:, 0], notes = dated_s, ("The video does not run in real time, so the subtitles' own clock is used.",)
    home, away = (lon, lat) if homes else None, _height_pattern("D").search(first)
    return Fixes(
        rows,
        name,
        _HEIGHTS[name],
        home=home,
        is_video=True,
        first_from_home_m=_metres(away) if away else None,
        notes=notes,
    )


def _position(cue: str) -> tuple[float, float]:
    if (lat := _LATITUDE.search(cue)) and (lon := _LONGITUDE.search(cue)):
        return float(lon[1]), float(lat[1])
    return (float(pair[1]), float(pair[2])) if (pair := _PAIR.search(cue)) else (math.nan, math.nan)


def _metres(match: re.Match[str] | None) -> float:
    return float(match[1]) * (SI_PER_UNIT["length"]["ft"] if match[2] else 1.0) if match else math.nan


def _longitude_first(pairs: Floats, near: Origin) -> Floats:
    known = pairs[np.nan_to_num(pairs).any(axis=1)]
    middle = np.median(known, axis=0) if len(known) else np.zeros(2)
    as_read, swapped = (
        (abs(lat) > 90, math.dist((lon, lat), (near.lon, near.lat))) for lon, lat in (middle, middle[::-1])
    )
    return pairs[:, ::-1].copy() if swapped < as_read else pairs


def _dated_s(cues: list[str]) -> Floats | None:
    """Seconds by the dates in the cues, which slow motion and time-lapse do not stretch."""
    moments_s = []
    for cue in cues:
        if not (match := _DATE.search(cue)):
            return None
        year, month, day, hour, minute, second, milliseconds = (int(part or 0) for part in match.groups())
        try:
            moments_s.append(datetime(year, month, day, hour, minute, second, milliseconds * 1000, UTC).timestamp())
        except ValueError:
            return None
    return np.asarray(np.subtract(moments_s, moments_s[0]))
