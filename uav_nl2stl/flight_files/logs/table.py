"""Flights as CSV: a time, and either x, y, z or latitude, longitude and a height."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from unicodedata import normalize

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.logs import clocks
from uav_nl2stl.flight_files.logs.columns import TableColumn, find_columns, with_units
from uav_nl2stl.flight_files.logs.fixes import Fixes, LogError
from uav_nl2stl.flight_files.logs.px4 import FIELDS_READ, fixes_of_topic, is_px4_topic
from uav_schemas.limits import MAX_LOG_ROWS

_HEADER_WITHIN_LINES = 60
_AN_EXPORT_HAS_TITLES = 12
_ABOVE = {"z": Above.TERRAIN, "home": Above.HOME, "terrain": Above.TERRAIN, "sea": Above.SEA_LEVEL}
_ABOVE["elevation"] = Above.SEA_LEVEL
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_NO_VALUE = {"", "nan", "-nan", "inf", "null", "none", "n/a", "na", "-", "--", "--.--"}
_EPOCH_YEARS_S = (6e8, 4.2e9)  # 1989 to 2103
_STANDSTILL_MPS = 0.1
_METRES_PER_DEGREE = 111_000.0

_Row = tuple[int, list[str]]


def read_table(text: str) -> tuple[Fixes, bool]:
    """The rows, and whether they are in the map's x and y. Dates and times of day count from the first row."""
    columns, rows, delimiter, width = _table(text)
    if columns[0].role == "px4":
        values = _values(columns, rows, delimiter, may_lack=True)
        fixes = fixes_of_topic({column.title: values[:, slot] for slot, column in enumerate(columns)}, "the PX4 topic")
        if fixes is None:
            raise LogError("this PX4 topic holds no global position; give the .ulg, or its vehicle_global_position")
        return fixes, False
    time, across, _, height = columns
    is_local = across.role == "x"
    values = _values(columns, rows, delimiter, may_lack=not is_local)
    steps_s = np.diff(values[:, 0])
    if len(stalls := np.flatnonzero(steps_s <= 0 if is_local else steps_s < 0)):
        raise LogError(f"line {rows[stalls[0] + 1][0]}: the time does not rise")
    notes = []
    degrees = np.nan_to_num(values[:, 1:3])
    if not is_local and np.abs(degrees).max() > 1e4 and np.all(degrees % 1 == 0):
        in_millimetres = height.scale is None and np.all(np.nan_to_num(values[:, 3]) % 1 == 0)
        values[:, 1:] /= (1e7, 1e7, 1e3 if in_millimetres else 1.0)
        notes.append(f"The table is taken to be in degrees times 1e7{', and millimetres' * bool(in_millimetres)}.")
    elif not is_local and height.scale is None:
        notes.append(f"{height.title!r} names no unit, and is taken to be in metres.")
    if (per_s := _epoch_units_per_s(values[0, 0])) > 1:
        values[:, 0] /= per_s
        unit = {3: "milli", 6: "micro", 9: "nano"}[round(math.log10(per_s))]
        notes.append(f"{time.title!r} is taken as {unit}seconds since 1970.")
    elif time.scale is None:
        _refuse_an_unlikely_clock(values, time, 1.0 if is_local else _METRES_PER_DEGREE)
    above = None if is_local and height.role == "z" else _ABOVE.get(height.role)
    fixes = Fixes(values, "z" if height.role == "z" else repr(height.title), above, notes=tuple(notes))
    return replace(fixes, includes_standing=width > _AN_EXPORT_HAS_TITLES), is_local


def _epoch_units_per_s(value: float) -> float:
    """The ranges of a date in seconds, milli-, micro- and nanoseconds do not overlap. 0 if it is in none."""
    low_s, high_s = _EPOCH_YEARS_S
    return next((per_s for per_s in (1.0, 1e3, 1e6, 1e9) if low_s <= value / per_s <= high_s), 0.0)


def _refuse_an_unlikely_clock(values: Floats, time: TableColumn, metres_per_unit: float) -> None:
    """Milliseconds taken for seconds would make any flight slow enough to pass."""
    known = values[np.isfinite(values).all(axis=1) & values[:, 1:3].any(axis=1)]
    lengths_m = np.linalg.norm(np.diff(known[:, 1:], axis=0) * (metres_per_unit, metres_per_unit, 1.0), axis=1)
    if lengths_m.sum() > 5 and np.all(lengths_m <= _STANDSTILL_MPS * np.diff(known[:, 0])):
        raise LogError(
            f"if {time.title!r} is in seconds, the aircraft never moves at {_STANDSTILL_MPS:g} m/s; "
            "put its unit in the title, as in time_ms, time_us or time_s"
        )


def _table(text: str) -> tuple[list[TableColumn], list[_Row], str, int]:
    """The columns to read, the rows beneath the header with their line numbers, the delimiter and the width."""
    lines = normalize("NFKC", text).replace("−", "-").replace("\0", "").split("\n")
    lines = ["" if line.startswith("```") else line for line in lines]
    for number, line in enumerate(lines[:_HEADER_WITHIN_LINES], start=1):
        for delimiter in ",;\t|":
            titles = next(_rows(line[:100_000], delimiter, 0), (0, []))[1]
            if columns := _px4_columns(titles) or find_columns(titles):
                beneath = next(_rows("".join(lines[number : number + 1])[:100_000], delimiter, 0), (0, []))[1]
                has_units = bool(with_unit := with_units(titles, beneath, columns))
                columns, skipped = with_unit or columns, number + has_units
                rows = _body("\n".join(lines[skipped:]), delimiter, skipped, titles, columns)
                return columns, rows, delimiter, len(titles)
    raise LogError("no header with the columns t, x, y, z, or with a time, a latitude, a longitude and a height")


def _px4_columns(titles: list[str]) -> list[TableColumn] | None:
    names = [title.lower() for title in titles]
    if not is_px4_topic(names):
        return None
    return [TableColumn("px4", name, names.index(name), 1.0) for name in FIELDS_READ if name in names]


def _body(text: str, delimiter: str, lines_before: int, titles: list[str], columns: list[TableColumn]) -> list[_Row]:
    rows, last = [], max(column.position for column in columns)
    # Exporters leave the commas in their messages unquoted, and a log that was cut off ends in part of a row.
    is_export = len(titles) > _AN_EXPORT_HAS_TITLES
    short = None
    for line, cells in _rows(text, delimiter, lines_before):
        if short or (any(cells[len(titles) :]) and not is_export):
            line, cells = short or (line, cells)
            raise LogError(f"line {line}: {len(cells)} cells under {len(titles)} titles")
        if len(cells) <= last or (is_export and len(cells) == last + 1 < len(titles)):
            short = line, cells
        elif cells != titles:
            rows.append((line, [cells[column.position] for column in columns]))
        if len(rows) > MAX_LOG_ROWS:
            raise LogError(f"more rows than the limit of {MAX_LOG_ROWS:,}")
    if short and not is_export:
        raise LogError(f"line {short[0]}: {len(short[1])} cells under {len(titles)} titles")
    if not rows:
        raise LogError("no rows beneath the header")
    return rows


def _rows(text: str, delimiter: str, lines_before: int) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield lines_before + reader.line_num, stripped
    except csv.Error as error:
        raise LogError(f"line {lines_before + reader.line_num}: {error}") from None


def _values(columns: list[TableColumn], rows: list[_Row], delimiter: str, *, may_lack: bool) -> Floats:
    """With `may_lack`, a position or a height with no value is NaN."""
    is_dated = clocks.is_dated(rows[0][1][0])
    doubtful = _doubtful_marks([cell for _, row in rows for cell in row[is_dated:]], delimiter)

    def number(cell: str, column: TableColumn, line: int) -> float:
        is_time = column is columns[0]
        if is_time and is_dated:
            return math.nan
        if not _NUMBER.fullmatch(cell):
            if may_lack and not is_time and cell.lower() in _NO_VALUE:
                return math.nan
            fault = f"{cell[:40]!r} is not a number" if cell else "the cell is empty"
            fault += ", nor a date with its hours, minutes and seconds" if cell and is_time else ""
        elif any(mark in cell for mark in doubtful):
            fault = f"{cell[:40]!r} is ambiguous; use one decimal mark and no thousands separator"
        elif math.isfinite(value := float(cell.replace(",", ".")) * (column.scale or 1.0)):
            return value
        else:
            fault = f"{cell[:40]!r} is too large"
        raise LogError(f"line {line}, column {column.title!r}: {fault}")

    values = np.array([[number(*pair, line) for pair in zip(row, columns, strict=True)] for line, row in rows])
    if is_dated:
        values[:, 0] = clocks.seconds_of([(line, row[0]) for line, row in rows], columns[0].title)
    return values


def _doubtful_marks(numbers: list[str], delimiter: str) -> str:
    """Those of the comma and the point that may separate thousands here. Semicolons go with decimal commas."""
    commas, points = ([number for number in numbers if mark in number] for mark in ",.")
    if commas:
        return "," if points or all(map(_COULD_BE_THOUSANDS.fullmatch, commas)) else ""
    return "." if delimiter == ";" and all(map(_COULD_BE_THOUSANDS.fullmatch, points)) else ""
