"""Flights as CSV: a time, and either x, y, z or latitude, longitude and a height."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.record import FileTrack
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.world import World
from uav_schemas.errors import InputError
from uav_schemas.limits import MAX_TRAJECTORY_POINTS
from uav_schemas.units import SI_PER_UNIT

_HEADER_WITHIN_LINES = 30
_LENGTH = SI_PER_UNIT["length"] | {"metres": 1.0, "meters": 1.0, "cm": 0.01, "feet": SI_PER_UNIT["length"]["ft"]}
_TIME = SI_PER_UNIT["time"] | {"sec": 1.0, "seconds": 1.0, "ms": 1e-3, "millisecond": 1e-3, "us": 1e-6, "utc": 1.0}
_ANGLE = {"deg": 1.0, "degrees": 1.0}
_ROLES = {
    "t": (("t", "time", "timestamp", "datetime"), _TIME),
    "x": (("x",), _LENGTH),
    "y": (("y",), _LENGTH),
    "lon": (("lon", "lng", "long", "longitude"), _ANGLE),
    "lat": (("lat", "latitude"), _ANGLE),
    "z": (("z", "agl", "altagl", "altitudeagl", "heightagl", "relalt", "relativealt", "heightabovetakeoff"), _LENGTH),
    "amsl": (("amsl", "msl", "altamsl", "altmsl", "altitudeamsl", "altitudemsl", "altitudeabovesealevel"), _LENGTH),
    "alt": (("alt", "altitude", "height"), _LENGTH),
}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

_Row = tuple[int, list[str]]


@dataclass(frozen=True)
class _TableColumn:
    role: str
    title: str
    position: int
    scale: float


def read_table(text: str, source: str, world: World, ground_elevation_m: float | None) -> FileTrack:
    """Times are left on the file's clock, except that dates count from the first row."""
    columns, rows, delimiter = _table(text, source)
    values = _values(columns, rows, delimiter, source)
    if len(stalls := np.flatnonzero(np.diff(values[:, 0]) <= 0)):
        raise InputError(f"{source}, line {rows[stalls[0] + 1][0]}: the time does not rise")
    notes = []
    if is_log := columns[1].role == "lon":
        values[:, 1:3] = LocalFrame.of(world.map).to_metres(values[:, 1:3])
    height = columns[3]
    if height.role == "amsl" or (height.role == "alt" and ground_elevation_m is not None):
        if ground_elevation_m is None:
            raise InputError(
                f"{source}: {height.title!r} is above sea level; give the ground's with --ground-elevation"
            )
        values[:, 3] -= ground_elevation_m
        notes.append(f"{height.title!r} is taken as above sea level, with the ground at {ground_elevation_m:g} m.")
    elif height.role == "alt":
        notes.append(
            f"{height.title!r} is taken as above the ground. If it is above sea level, give --ground-elevation."
        )
    return FileTrack(values, tuple(notes), default_span_s=(values[0, 0], values[-1, 0]) if is_log else None)


def _table(text: str, source: str) -> tuple[list[_TableColumn], list[_Row], str]:
    """The four columns to read, the rows beneath the header with their line numbers, and the delimiter."""
    lines = text.split("\n")
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], start=1):
        for delimiter in ",;\t|":
            titles = next(_rows(line[:100_000], delimiter, 0, source), (0, []))[1]
            if columns := _columns(titles, source):
                rows = []
                for line_number, cells in _rows("\n".join(lines[number:]), delimiter, number, source):
                    if any(cells[len(titles) :]) or len(cells) <= max(column.position for column in columns):
                        raise InputError(f"{source}, line {line_number}: {len(cells)} cells under {len(titles)} titles")
                    rows.append((line_number, cells))
                    if len(rows) > MAX_TRAJECTORY_POINTS:
                        raise InputError(f"{source}: more rows than the limit of {MAX_TRAJECTORY_POINTS:,}")
                if not rows:
                    raise InputError(f"{source}: no rows beneath the header")
                return columns, rows, delimiter
    raise InputError(f"{source}: no header with the columns t, x, y, z or t, lat, lon, alt")


def _rows(text: str, delimiter: str, lines_before: int, source: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield lines_before + reader.line_num, stripped
    except csv.Error as error:
        raise InputError(f"{source}, line {lines_before + reader.line_num}: {error}") from None


def _columns(titles: list[str], source: str) -> list[_TableColumn] | None:
    found: dict[str, list[_TableColumn]] = {}
    for position, title in enumerate(titles):
        words = re.findall(r"[^\W_]+", title.lower())
        for role, (spellings, units) in _ROLES.items():
            if "".join(words) in spellings:
                found.setdefault(role, []).append(_TableColumn(role, title, position, 1.0))
            elif words and words[-1] in units and "".join(words[:-1]) in spellings:
                found.setdefault(role, []).append(_TableColumn(role, title, position, units[words[-1]]))
    plane = ("x", "y") if "x" in found and "y" in found else ("lon", "lat")
    roles = ("t", *plane, next((role for role in ("z", "amsl") if role in found), "alt"))
    if any(role not in found for role in roles):
        return None
    for first, *others in (found[role] for role in roles):
        if others:
            raise InputError(f"{source}: {first.title!r} and {others[0].title!r} mean the same; rename or remove one")
    return [found[role][0] for role in roles]


def _values(columns: list[_TableColumn], rows: list[_Row], delimiter: str, source: str) -> Floats:
    cells = [[row[column.position].replace("−", "-") for column in columns] for _, row in rows]
    is_dated = re.match(r"\d{4}-\d\d-\d\d", cells[0][0]) is not None
    doubtful = _doubtful_marks([cell for row in cells for cell in row[is_dated:]], delimiter)

    def number(cell: str, column: _TableColumn, line: int) -> float:
        place = f"{source}, line {line}, column {column.title!r}"
        if is_dated and column.role == "t":
            return (_moment(cell, place) - _moment(cells[0][0], place)).total_seconds()
        if not _NUMBER.fullmatch(cell):
            raise InputError(f"{place}: {cell[:40]!r} is not a number" if cell else f"{place}: the cell is empty")
        if any(mark in cell for mark in doubtful):
            raise InputError(f"{place}: {cell[:40]!r} is ambiguous; use one decimal mark and no thousands separator")
        return float(cell.replace(",", ".")) * column.scale

    return np.array(
        [
            [number(cell, column, line) for cell, column in zip(row, columns, strict=True)]
            for row, (line, _) in zip(cells, rows, strict=True)
        ]
    )


def _doubtful_marks(numbers: list[str], delimiter: str) -> str:
    """Those of the comma and the point that may separate thousands here. Semicolons go with decimal commas."""
    commas, points = ([number for number in numbers if mark in number] for mark in ",.")
    if commas:
        return "," if points or all(map(_COULD_BE_THOUSANDS.fullmatch, commas)) else ""
    return "." if delimiter == ";" and all(map(_COULD_BE_THOUSANDS.fullmatch, points)) else ""


def _moment(cell: str, place: str) -> datetime:
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        raise InputError(f"{place}: {cell[:40]!r} is not an ISO 8601 date and time") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
