"""Positions in words: degrees, the map's metres, and offsets by compass."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uav_agents.grounding.quantities import find_quantities
from uav_nl2stl.world import World
from uav_schemas.limits import MAX_COORDINATE_M
from uav_schemas.task_ir import Position, Span

_POINTS = "n nne ne ene e ese se sse s ssw sw wsw w wnw nw nnw"
_WAY = r"(?:north|south|east|west)"
COMPASS = rf"(?:{_WAY}(?:[- ]?{_WAY}){{0,2}}(?:wards?|ern|erly)?|{_POINTS.replace(' ', '|')})\b"
_LABEL = (
    r"(?:(?:the|an?|this|these|gps|wgs ?84|map|grid|local|position|pos|point|spot|location|coordinates?"
    r"|coords?|waypoint|wp|fix|at|of|located|lat(?:itude)?[/ ,-]+lon(?:g|gitude)?|x[/,] ?y)\b[\s:=]*)*"
)
_SIGNED = r"[-+]?\d+(?:\.\d+)?"
_ANGLE = (
    r"[-+]?\d{1,3}(?:[.,]\d+)?(?:\s*(?:°|º|deg(?:rees)?\b|d(?=\s?\d)))?"
    r"""(?:[\s:]*(?<![\d.])\d{1,2}(?:\.\d+)?\s*(?:['′’]|min\b)?"""
    r"""(?:[\s:]*(?<![\d.])\d{1,2}(?:\.\d+)?\s*(?:["″”]|''|sec\b)?)?)??"""
)
_SIDE = rf"(?:{_WAY}|[nsew])"
_APART = r"\s*(?:[,;/]|and|by)?\s*"
_MARKED = (
    rf"(?P<a>{_ANGLE})\s*(?P<p>{_SIDE}){_APART}(?P<b>{_ANGLE})\s*(?P<q>{_SIDE})",
    rf"(?P<p>{_SIDE}|lat|latitude|lon|long|lng|longitude)[\s:=.]*(?P<a>{_ANGLE}){_APART}"
    rf"(?P<q>{_SIDE}|lat|latitude|lon|long|lng|longitude)[\s:=.]*(?P<b>{_ANGLE})",
    rf"lat(?:itude)?[\s:=]*(?P<a>{_ANGLE})\s*(?P<p>{_SIDE}){_APART}(?:lon|long|lng|longitude)[\s:=]*"
    rf"(?P<b>{_ANGLE})\s*(?P<q>{_SIDE})",
)
_METRES = rf"([xy])[\s:=]*({_SIGNED}) ?m?{_APART}([xy])[\s:=]*({_SIGNED}) ?m?"
_PAIR = rf"({_SIGNED})(°?)(?:\s*[,;/]\s*|\s+)({_SIGNED})°?"
_BEARING = (
    r"(?:(?:on|at) )?(?:an? )?(?:bearing|heading|azimuth)(?: of)? (?P<degrees>\d{1,3})(?: ?°"
    r"| deg(?:rees)?\b)?(?: true)?"
)
_LEG = (
    rf"(?:(?:out |away |off )?(?:(?P<onward>further|farther|more) )?(?:(?:to|on|towards?) (?:the )?|due "
    rf"|directly |straight )?(?:(?P<way>{COMPASS})|{_BEARING}))"
)
_NEAR_THE_MAP_DEG = 1.0
_HEADING = rf"(?:(?:due|straight|directly) )?{_WAY}(?:[- ]?{_WAY}){{0,2}}(?:wards?)?|{_BEARING}"
_HEADING_BEFORE = re.compile(
    rf"\b(?:go|fly|head|move|travel|proceed|continue|track|out|then|and) (?P<way>{_HEADING}) (?:by |for )?"
    r"(?:about |roughly |around |exactly )?$",
    re.I,
)
_HEADING_AFTER = re.compile(rf" ?(?:(?:to|towards?) the )?(?:{_HEADING})\b(?![- ]?(?:bound|facing))", re.I)
_NO_LEG = re.compile(r" (?:of|from|off|high|up|above|below|over|agl|amsl|alt\w*|height|max\w*|min\w*)\b", re.I)


class OffsetWords(NamedTuple):
    east_m: float
    north_m: float
    anchor: str
    """The words for what it counts from; empty if there are none."""


def bearing_of(direction: str) -> float | None:
    """Radians clockwise from north, for "north-east", "NNE" or "southern"."""
    initials = "".join(way[0] for way in re.findall(_WAY, direction.lower())) or direction.lower()
    return _POINTS.split().index(initials) * math.tau / 16 if initials in _POINTS.split() else None


def read_coordinates(text: str, world: World) -> Position | None:
    """A bare pair is degrees if it has three decimals or, read so, lies near the map. Otherwise it is x and y."""
    text = re.sub(rf"^{_LABEL}", "", re.sub(r"[()\[\]]", " ", text.replace("−", "-")).strip(), flags=re.I).strip()
    if len(text) > 80:
        return None
    if metres := re.fullmatch(_METRES, text, re.I):
        given = {metres[1].lower(): float(metres[2]), metres[3].lower(): float(metres[4])}
        return _in_metres(given["x"], given["y"]) if len(given) == 2 else None
    if pair := re.fullmatch(_PAIR, text):
        first, second, origin = float(pair[1]), float(pair[3]), world.map.origin
        fine = all(len(number.partition(".")[2]) >= 3 for number in (pair[1], pair[3]))
        near = origin and "." in pair[1] and math.dist((first, second), (origin.lat, origin.lon)) < _NEAR_THE_MAP_DEG
        degrees = _in_degrees(first, second) if pair[2] or fine or near else None
        return degrees or (None if pair[2] else _in_metres(first, second))
    for marked in filter(None, (re.fullmatch(pattern, text, re.I) for pattern in _MARKED)):
        angles = dict(_angle(marked[number], marked[side].lower()) for number, side in ("ap", "bq"))
        if len(angles) == 2:
            return _in_degrees(angles["lat"], angles["lon"])
    return None


def _angle(text: str, side: str) -> tuple[str, float]:
    parts = [float(part) for part in re.findall(r"\d+(?:\.\d+)?", text.replace(",", "."))]
    size = sum(part / 60**place for place, part in enumerate(parts)) if max(parts[1:], default=0) < 60 else math.inf
    axis = "lat" if side.startswith(("n", "s", "lat")) else "lon"
    return axis, round(-size if text.startswith("-") or side.startswith(("s", "w")) else size, 8)


def _in_degrees(lat: float, lon: float) -> Position | None:
    return Position(lat=lat, lon=lon) if abs(lat) <= 90 and abs(lon) <= 180 else None


def _in_metres(x: float, y: float) -> Position | None:
    return Position(x=x, y=y) if max(abs(x), abs(y)) <= MAX_COORDINATE_M else None


class HeadedLength(NamedTuple):
    span: Span
    is_a_leg: bool
    """The heading comes first, and nothing follows that makes the length a height or gives it an anchor."""


def headed_lengths(text: str, names: Sequence[Span] = ()) -> Iterator[HeadedLength]:
    """Each length with a heading beside it, as in "fly east for 150 m" and "150 m east"."""
    for length in find_quantities(text, names):
        start, end = length.span
        if length.dimension != "length":
            continue
        if before := _HEADING_BEFORE.search(text, max(start - 80, 0), start):
            yield HeadedLength((before.start("way"), end), is_a_leg=not _NO_LEG.match(text, end))
        elif (after := _HEADING_AFTER.match(text, end)) and not any(a < after.end() <= b for a, b in names):
            yield HeadedLength((start, after.end()), is_a_leg=False)


def read_offset(text: str) -> OffsetWords | None:
    """As in "200 m north and 50 ft east of the mill", "north 200 m" and "1 km on a bearing of 045 from home"."""
    lead = re.match(
        rf"{_LABEL}(?:(?:that|which) (?:is|lies) )?(?:about |roughly |around |some |exactly |~)?", text, re.I
    )
    at = lead.end() if lead else 0
    east_m = north_m = 0.0
    legs, onward = 0, False
    for length in (each for each in find_quantities(text) if each.dimension == "length"):
        before = text[at : length.span[0]] if length.span[0] >= at else ""
        joint = r"\s*,?\s*(?:and |then )?" if legs else r"\s*"
        ahead = re.fullmatch(rf"{joint}{_LEG}[ ,]+(?:by |for )?", before, re.I)
        after = re.compile(rf"\s*{_LEG}", re.I).match(text, length.span[1]) if re.fullmatch(joint, before) else None
        if not (leg := after or ahead):
            break
        bearing = bearing_of(leg["way"]) if leg["way"] else math.radians(int(leg["degrees"]))
        if bearing is None:
            return None
        east_m, north_m = east_m + length.value * math.sin(bearing), north_m + length.value * math.cos(bearing)
        at, legs, onward = after.end() if after else length.span[1], legs + 1, onward or bool(leg["onward"])
    rest = re.fullmatch(r"\s*(?:(?:of|from|off) (.+))?", text[at:], re.I)
    if not legs or not rest or math.hypot(east_m, north_m) > MAX_COORDINATE_M / 2:
        return None
    return OffsetWords(round(east_m, 3) + 0.0, round(north_m, 3) + 0.0, rest[1] or ("there" if onward else ""))
