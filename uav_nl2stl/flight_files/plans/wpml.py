"""Reading DJI's WPML: a .kmz with the route to fly (waylines.wpml) and the template that it was made from."""

import io
import math
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, ParseError, fromstring

from uav_nl2stl.flight_files.heights import Above
from uav_nl2stl.flight_files.plans.dji import DjiMission, DjiWaypoint, Turn
from uav_nl2stl.flight_files.plans.options import Finish
from uav_nl2stl.geo.zone_limits import SLACK_M
from uav_schemas.errors import InputError

MAX_XML_BYTES = 32 * 2**20
FINISH_ACTIONS = {
    "noAction": Finish.HOVER,
    "autoLand": Finish.LAND,
    "goHome": Finish.RETURN,
    "gotoFirstWaypoint": Finish.FIRST_WAYPOINT,
}
TURN_MODES = {
    "toPointAndStopWithDiscontinuityCurvature": Turn.STOP,
    "coordinateTurn": Turn.ROUND,
    "toPointAndPassWithContinuityCurvature": Turn.CURVE,
    "toPointAndStopWithContinuityCurvature": Turn.CURVE_AND_STOP,
}
_STRAIGHTENED = {Turn.CURVE: Turn.ROUND, Turn.CURVE_AND_STOP: Turn.STOP}
_HEIGHT_MODES = {
    "relativeToStartPoint": Above.HOME,
    "EGM96": Above.SEA_LEVEL,
    "aboveGroundLevel": Above.TERRAIN,
    "realTimeFollowSurface": Above.TERRAIN,
}


def parse_kmz(data: bytes) -> DjiMission:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {
                PurePosixPath(info.filename.replace("\\", "/")).name.lower(): info for info in archive.infolist()
            }
            found = [members.get(name) for name in ("waylines.wpml", "template.kml")]
            if any(info and info.file_size > MAX_XML_BYTES for info in found):
                raise InputError(f"holds a file larger than the limit of {MAX_XML_BYTES // 2**20} MB")
            waylines, template = (_root(archive.read(info)) if info else None for info in found)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"not a whole .kmz archive ({error})") from None
    if (route := template if waylines is None else waylines) is None:
        raise InputError("holds no waylines.wpml or template.kml, so it is no DJI mission")
    return _mission(route, route if template is None else template)


def parse_wpml(text: str) -> DjiMission:
    """One of the archive's two files, on its own."""
    root = _root(text.strip())
    return _mission(root, root)


def _root(content: str | bytes) -> Element:
    try:
        return fromstring(content)
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"not valid XML ({error})") from None


def _text(parent: Element, name: str) -> str:
    return (parent.findtext(f".//{{*}}{name}") or "").strip()


def _numbers(parent: Element, name: str) -> list[float]:
    text = _text(parent, name)
    try:
        numbers = [float(part) for part in text.split(",")] if text else []
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise InputError(f"{name} is {text!r:.40}, which is not a number")
    return numbers


def _number(parent: Element, name: str) -> float | None:
    if len(numbers := _numbers(parent, name)) > 1:
        raise InputError(f"{name} is {_text(parent, name)!r:.40}; a number takes a full stop for decimals")
    return numbers[0] if numbers else None


def _mission(route: Element, template: Element) -> DjiMission:
    folders = [folder for folder in route.findall(".//{*}Folder") if folder.find("{*}Placemark/{*}Point") is not None]
    if not folders:
        raise InputError("holds no waypoints. For an area template, export the route with its waylines.wpml")
    if (finish := _text(route, "finishAction")) not in FINISH_ACTIONS:
        raise InputError(f"finishAction is {finish!r:.40}, not one of {', '.join(FINISH_ACTIONS)}")
    reference = _numbers(template, "takeOffRefPoint")
    geoid_m = _geoid_height_m(template)
    notes = [f"The file's {len(folders)} routes are judged as flown one after the other."] if len(folders) > 1 else []
    waypoints: list[DjiWaypoint] = []
    counts_from = None
    for folder in folders:
        mode = _text(folder, "executeHeightMode") or _text(folder, "heightMode")
        if mode == "WGS84" and geoid_m is not None:
            above, zero_m = Above.SEA_LEVEL, geoid_m
        elif mode == "WGS84" and len(reference) == 3 and reference[2]:
            above, zero_m, counts_from = Above.HOME, reference[2], (reference[0], reference[1])
            notes.append("Heights above the ellipsoid are converted with the ground at the file's take-off point.")
        elif mode in _HEIGHT_MODES:
            above, zero_m = _HEIGHT_MODES[mode], 0.0
        elif mode == "WGS84":
            raise InputError("its heights are above the ellipsoid, and no template.kml relates that to the ground")
        else:
            raise InputError(f"the height mode {mode!r:.40} is not known")
        waypoints += [replace(each, above=above, height_m=each.height_m - zero_m) for each in _waypoints(folder)]
    return DjiMission(
        tuple(waypoints),
        home=(reference[0], reference[1]) if len(reference) > 1 and any(reference[:2]) else None,
        home_amsl_m=reference[2] - geoid_m if len(reference) == 3 and reference[2] and geoid_m is not None else None,
        heights_count_from=counts_from,
        safe_height_m=_number(route, "takeOffSecurityHeight") or 0.0,
        slants_to_first=_text(route, "flyToWaylineMode") == "pointToPoint",
        transit_mps=_speed(route, "globalTransitionalSpeed"),
        finish=FINISH_ACTIONS[finish],
        return_height_m=_number(route, "globalRTHHeight"),
        follows_terrain=mode == "realTimeFollowSurface",
        notes=tuple(notes),
    )


def _geoid_height_m(template: Element) -> float | None:
    """Sea level's height above the ellipsoid, where the template gives a waypoint's height above both."""
    placemark = template.find(".//{*}Placemark/{*}Point/..")
    if placemark is None or _text(template, "heightMode") != "EGM96":
        return None
    above_ellipsoid_m, above_sea_m = _number(placemark, "ellipsoidHeight"), _number(placemark, "height")
    if above_ellipsoid_m is None or above_sea_m is None:
        return None
    # Area templates, and programs that know no geoid, write one number under both names.
    return geoid_m if 0 < abs(geoid_m := above_ellipsoid_m - above_sea_m) <= SLACK_M["WGS84"] else None


def _speed(parent: Element, name: str) -> float | None:
    speed_mps = _number(parent, name)
    return speed_mps if speed_mps and speed_mps > 0 else None


def _waypoints(folder: Element) -> Iterator[DjiWaypoint]:
    """In a template, a waypoint may defer to the route's height, speed and turn."""
    placemarks = [placemark for placemark in folder.findall("{*}Placemark") if placemark.find("{*}Point") is not None]
    for position, placemark in enumerate(sorted(placemarks, key=lambda each: _number(each, "index") or 0)):
        place, height_m = _numbers(placemark, "coordinates"), _number(placemark, "executeHeight")
        if height_m is None and _text(placemark, "useGlobalHeight") == "1":
            height_m = _number(folder, "globalHeight")
        height_m = _number(placemark, "height") if height_m is None else height_m
        if len(place) not in (2, 3) or height_m is None:
            raise InputError(f"waypoint {position} needs a longitude, a latitude and a height")
        own_mps = None if _text(placemark, "useGlobalSpeed") == "1" else _speed(placemark, "waypointSpeed")
        own_mode = "" if _text(placemark, "useGlobalTurnParam") == "1" else _text(placemark, "waypointTurnMode")
        mode = own_mode or _text(folder, "globalWaypointTurnMode")
        if mode and mode not in TURN_MODES:
            raise InputError(f"waypoint {position}: the turn mode {mode!r:.60} is not known")
        turn = TURN_MODES.get(mode, Turn.STOP)
        if (_text(placemark, "useStraightLine") or _text(folder, "globalUseStraightLine")) == "1":
            turn = _STRAIGHTENED.get(turn, turn)
        hovers_s = [_number(action, "hoverTime") or 0.0 for action in placemark.findall(".//{*}action")]
        yield DjiWaypoint(
            place[1],
            place[0],
            height_m,
            speed_mps=own_mps or _speed(folder, "autoFlightSpeed"),
            hold_s=sum(max(hover_s, 0.0) for hover_s in hovers_s),
            turn=turn,
            rounding_m=max(_number(placemark, "waypointTurnDampingDist") or 0.0, 0.0),
        )
