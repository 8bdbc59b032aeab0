"""Litchi's mission CSV. It holds the waypoints alone: the path mode, cruising speed and finish are set in the app."""

import csv
import math
import re
from dataclasses import replace
from itertools import product

from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.plans.dji import DjiMission, DjiWaypoint, Turn
from uav_nl2stl.flight_files.plans.options import Finish
from uav_schemas.errors import InputError

MAX_WAYPOINTS = 99
_ACTIONS = 15
_NO_ACTION, _STAY = -1, 0
_LONGEST_STAY_MS = 32_000
_NO_CURVE_M = 0.2
_HEADER_WITHIN_LINES = 30
_UNITS = {"": 1.0, "m": 1.0, "meters": 1.0, "ft": 0.3048, "feet": 0.3048, "m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704}
_TITLE = re.compile(r"\s*([^(]*?)\s*(?:\(\s*(.*?)\s*\))?\s*")


def is_litchi(text: str) -> bool:
    return _header(text.split("\n", _HEADER_WITHIN_LINES)) is not None


def _header(lines: list[str]) -> tuple[int, str] | None:
    """The header's line number, and the delimiter."""
    for (number, line), delimiter in product(enumerate(lines[:_HEADER_WITHIN_LINES], start=1), ",;\t|"):
        names = {_name_and_unit(title.strip(' "'))[0] for title in line[:10_000].split(delimiter)}
        if {"latitude", "longitude", "altitude"} <= names and names & {"curvesize", "actiontype1"}:
            return number, delimiter
    return None


def _name_and_unit(title: str) -> tuple[str, str]:
    found = _TITLE.fullmatch(" ".join(title.lower().split()))
    return (re.sub(r"[\s_]", "", found[1]), found[2] or "") if found else (title, "")


def parse_litchi(text: str, finish: Finish | None) -> dict[str, DjiMission]:
    """The mission in each path mode that the file may be meant for."""
    lines = ["" if line.startswith("```") else line for line in text.split("\n")]
    header = _header(lines)
    assert header
    number, delimiter = header
    reader = csv.reader(lines[number - 1 :], delimiter=delimiter, skipinitialspace=True)
    try:
        titles = [_name_and_unit(title) for title in next(reader)]
        rows = [(number + reader.line_num - 1, cells) for cells in reader if any(map(str.strip, cells))]
    except csv.Error as error:
        raise InputError(f"line {number + reader.line_num - 1}: {error}") from None
    if not rows:
        raise InputError("no waypoints beneath the header")
    waypoints = tuple(_waypoint(titles, cells, line) for line, cells in rows)
    notes = () if finish else ("The finish action is set in Litchi: judged to the last waypoint. Give --finish.",)
    straight = DjiMission(waypoints, finish=finish or Finish.HOVER, notes=notes)
    if all(waypoint.rounding_m <= _NO_CURVE_M + 0.02 for waypoint in waypoints):
        mode = "With no curves in the file, Litchi's path mode is taken to be straight lines."
        return {"in straight lines": replace(straight, notes=(*notes, mode))}
    # Curved turns skip the actions, stays included.
    curved = tuple(replace(waypoint, turn=Turn.ROUND, hold_s=0.0) for waypoint in waypoints)
    return {"with curved turns": replace(straight, waypoints=curved), "in straight lines": straight}


def _waypoint(titles: list[tuple[str, str]], cells: list[str], line: int) -> DjiWaypoint:
    if any(map(str.strip, cells[len(titles) :])):
        raise InputError(f"line {line}: {len(cells)} cells under {len(titles)} titles")
    columns = {name: (unit, cell.strip()) for (name, unit), cell in zip(titles, cells, strict=False)}

    def value(name: str, default: float | None = None) -> float:
        unit, cell = columns.get(name, ("", ""))
        if not cell and default is not None:
            return default
        try:
            number = float(cell.replace(",", ".")) * _UNITS["" if unit.startswith("deg") else unit]
        except KeyError:
            raise InputError(f"the unit {unit!r:.20} of {name} is not known") from None
        except ValueError:
            number = math.nan
        if not math.isfinite(number) or (name.startswith("actionparam") and re.fullmatch(r"[1-9]\d?[.,]\d{3}", cell)):
            raise InputError(f"line {line}: {name} is {cell!r:.40}, which is not a plain number")
        return number

    actions = range(1, _ACTIONS + 1)
    stays_ms = [value(f"actionparam{n}", 0) for n in actions if value(f"actiontype{n}", _NO_ACTION) == _STAY]
    return DjiWaypoint(
        value("latitude"),
        value("longitude"),
        value("altitude"),
        Above.TERRAIN if value("altitudemode", 0) else Above.HOME,
        speed_mps=max(value("speed", 0), 0) or None,
        hold_s=max(sum(stays_ms), 0) / 1000,
        rounding_m=value("curvesize", 0),
    )


def litchi_text(mission: DjiMission) -> str:
    """For the path mode "straight lines". Heights must be above home."""
    if len(mission.waypoints) > MAX_WAYPOINTS:
        raise InputError(f"the flight needs {len(mission.waypoints)} waypoints, and Litchi takes {MAX_WAYPOINTS}")
    titles = "latitude,longitude,altitude(m),heading(deg),curvesize(m),rotationdir,gimbalmode,gimbalpitchangle,"
    titles += "".join(f"actiontype{n},actionparam{n}," for n in range(1, _ACTIONS + 1))
    titles += "altitudemode,speed(m/s),poi_latitude,poi_longitude,poi_altitude(m),poi_altitudemode,"
    lines = [titles + "photo_timeinterval,photo_distinterval"]
    for waypoint in mission.waypoints:
        hold_ms = round(waypoint.hold_s * 1000)
        stays = [f"{_STAY},{min(left, _LONGEST_STAY_MS)}" for left in range(hold_ms, 0, -_LONGEST_STAY_MS)]
        if len(stays) > _ACTIONS:
            raise InputError(f"Litchi cannot stay for {waypoint.hold_s:g} s at one waypoint")
        actions = ",".join(stays + [f"{_NO_ACTION},0"] * (_ACTIONS - len(stays)))
        position = f"{waypoint.lat:.7f},{waypoint.lon:.7f},{waypoint.height_m}"
        photos = waypoint.photo_spacing_m or -1
        lines.append(f"{position},0,{_NO_CURVE_M},0,0,0,{actions},0,{waypoint.speed_mps},0,0,0,0,-1,{photos}")
    return "\n".join(lines) + "\n"
