"""A table's dates and times of day, as seconds from the first."""

import re
from datetime import UTC, datetime

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.logs.fixes import LogError

_YEAR_FIRST = re.compile(r"\d{4}([-/.])\d\d\1\d\d(?!.*[AP]M$)", re.IGNORECASE)
_TIME_OF_DAY = re.compile(r"(?:(.{6,20}?),? +)?(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?) ?([AP]M)?", re.IGNORECASE)
_DAY_S = 86_400


def is_dated(cell: str) -> bool:
    return bool(_YEAR_FIRST.match(cell) or _TIME_OF_DAY.fullmatch(cell))


def seconds_of(cells: list[tuple[int, str]], title: str) -> Floats:
    """For cells with their line numbers. Day and month may stand in either order, since only a change of day counts."""
    is_iso, times_s, days = bool(_YEAR_FIRST.match(cells[0][1])), [], []
    for line, cell in cells:
        if is_iso and (moment_s := _moment_s(cell)) is not None:
            times_s.append(moment_s)
        elif not is_iso and (clock := _TIME_OF_DAY.fullmatch(cell)):
            hours = int(clock[2]) % 12 + 12 * (clock[5].upper() == "PM") if clock[5] else int(clock[2])
            times_s.append(hours * 3600 + int(clock[3]) * 60 + float(clock[4].replace(",", ".")))
            days.append(clock[1])
            if len(days) > 1 and days[-1] != days[-2] and times_s[-2] - times_s[-1] < _DAY_S / 2:
                raise LogError(f"line {line}, column {title!r}: the day changes; write its date with the year first")
        else:
            form = "an ISO 8601 date and time" if is_iso else "a time of day"
            raise LogError(f"line {line}, column {title!r}: {cell[:40]!r} is not {form}")
    clock_s = np.array(times_s) if is_iso else np.unwrap(times_s, period=_DAY_S)
    return np.asarray(np.round(clock_s - clock_s[0], 6))


def _moment_s(cell: str) -> float | None:
    try:
        moment = datetime.fromisoformat(re.sub("[/.]", "-", cell[:10]) + cell[10:].removesuffix("UTC").rstrip())
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
