"""Which columns of a table are its time, its position and its height, and in what units."""

import re
from dataclasses import dataclass, replace
from itertools import product

from uav_nl2stl.flight_files.logs.fixes import LogError
from uav_schemas.units import SI_PER_UNIT

_LENGTH = SI_PER_UNIT["length"] | {"metres": 1.0, "meters": 1.0, "cm": 0.01, "mm": 0.001}
_LENGTH |= {"feet": SI_PER_UNIT["length"]["ft"]}
_TIME = SI_PER_UNIT["time"] | dict.fromkeys(("sec", "secs", "second", "seconds"), 1.0)
_TIME |= dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3)
_TIME |= dict.fromkeys(("us", "μs", "usec", "microsecond", "microseconds"), 1e-6) | {"ns": 1e-9, "nanoseconds": 1e-9}
_ANGLE = dict.fromkeys(("deg", "degree", "degrees"), 1.0)
_SPELLINGS: dict[str, tuple[dict[str, float], tuple[str, ...]]] = {
    "t": (
        _TIME,
        (
            "t ts time timestamp timeboot",
            "flytime clockoffsettime offsettime elapsed elapsedtime timeelapsed flighttime unixtime timeunix epoch",
            "datetime datetimeutc timeutc timestamputc utc utctime customdatetime customupdatetime",
            "customupdatetimelocal",
        ),
    ),
    "x": (_LENGTH, ("x",)),
    "y": (_LENGTH, ("y",)),
    "lon": (_ANGLE, ("lon lng long longitude coord1",)),
    "lat": (_ANGLE, ("lat latitude coord0",)),
    "z": (_LENGTH, ("z",)),
    "home": (
        _LENGTH,
        (
            "relalt altrel relativealt altrelative relaltitude altituderel relativealtitude altituderelative",
            "relhomealt heightabovetakeoff altitudeabovetakeoff heightabovehome altitudeabovehome",
            "osdheight relativeheight relativeheightc ascent aircraftbarometricaltitude",
        ),
    ),
    "terrain": (_LENGTH, ("agl altagl altitudeagl heightagl", "heightaboveground heightabovegroundatdronelocation")),
    "sea": (
        _LENGTH,
        (
            "amsl msl altamsl altmsl altitudeamsl altitudemsl altitudeabovesealevel absalt absolutealtitude",
            "osdaltitude heightmsl gpsalt gpsaltitude posalt globalpositionintalt",
        ),
    ),
    "unsaid": (_LENGTH, ("alt altitude", "height")),
    "elevation": (_LENGTH, ("ele elevation",)),  # beside another height it is the ground's, or a camera's angle
}
"""For each role: its units, and its titles without case or punctuation, in ranks from the best."""
_SOURCES: tuple[str, ...] = (
    "",
    "osd",
    "aircraft",
    "drone",
    "uav",
    "vehicle",
    "pos",
    "position",
    "globalpositionint",
    "general",
)
_SOURCES += ("imuatti0", "gps", "gps0")
"""What may stand before a title, from the best. The position of home or of the pilot is not among them."""
_DATUMS = ("agl", "amsl", "msl", "rel", "relative")
_HEIGHTS = ("z", "home", "terrain", "sea", "unsaid", "elevation")


@dataclass(frozen=True)
class TableColumn:
    role: str
    title: str
    position: int
    scale: float | None
    """To metres, seconds or degrees. None if the title names no unit."""


def find_columns(titles: list[str]) -> list[TableColumn] | None:
    """Time, x or longitude, y or latitude, and height. None if these titles are no header."""
    if len(titles) < 4:
        return None
    found: dict[str, dict[int, list[TableColumn]]] = {}
    for position, title in enumerate(titles):
        words = re.findall(r"[^\W_]+", re.sub(r"(?<=Time)(?=[MU]S$)", " ", title).casefold())
        for role, (units, ranks) in _SPELLINGS.items():
            at = next((at for at in range(len(words) - 1, 0, -1) if words[at] in units), None)
            if at and at < len(words) - 1 and words[-1] not in _DATUMS:  # "alt (ft AGL)" is a height, "alt m/s" none
                at = None
            name, scale = ("".join(words[:at] + words[at + 1 :]), units[words[at]]) if at else ("".join(words), None)
            sources = _SOURCES if role not in ("x", "y", "z") else ("",)
            for rank, (spellings, source) in enumerate(product(ranks, sources)):
                if name.startswith(source) and name.removeprefix(source) in spellings.split():
                    found.setdefault(role, {}).setdefault(rank, []).append(TableColumn(role, title, position, scale))
    # Beside degrees and a height of their own, x, y and z are the aircraft's: from its take-off, or of a sensor.
    in_degrees = {"lon", "lat"} <= found.keys() and not found.keys().isdisjoint(_HEIGHTS[1:])
    plane = ("x", "y") if {"x", "y"} <= found.keys() and not in_degrees else ("lon", "lat")
    roles = ("t", *plane, next((role for role in _HEIGHTS[in_degrees:] if role in found), "z"))
    if any(role not in found for role in roles):
        return None
    return [_one_of(found[role][min(found[role])]) for role in roles]


def with_units(titles: list[str], beneath: list[str], columns: list[TableColumn]) -> list[TableColumn] | None:
    """The columns, if the row beneath the titles holds their units."""
    units = [beneath[column.position].strip("-[]()° ") for column in columns if column.position < len(beneath)]
    if len(units) < len(columns) or re.search(r"\d", "".join(beneath)) or columns[0].role == "px4":
        return None
    titled = [
        f"{titles[column.position]} {unit}" if not column.scale else column.title
        for column, unit in zip(columns, units, strict=True)
    ]
    found = find_columns([title.strip() for title in titled])
    return found and [replace(new, position=old.position) for new, old in zip(found, columns, strict=True)]


def _one_of(columns: list[TableColumn]) -> TableColumn:
    """Exporters write a quantity twice, once with its unit, as in `OSD.flyTime` and `OSD.flyTime [s]`."""
    first, *others = [column for column in columns if column.scale] or columns
    if others and len({column.scale for column in (first, *others)}) == 1:
        raise LogError(f"{first.title!r} and {others[0].title!r} mean the same; rename or remove one")
    return first
