"""From a plan's file to the flights that it may come to."""

import re
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

import numpy as np

from uav_nl2stl.flight_files.autopilots.arducopter import fly_arducopter
from uav_nl2stl.flight_files.autopilots.course import Course
from uav_nl2stl.flight_files.autopilots.parameters import autopilot_of, tuning_of
from uav_nl2stl.flight_files.autopilots.px4 import fly_px4
from uav_nl2stl.flight_files.autopilots.tuning import MAVLINK_AUTOPILOTS, TUNINGS, Autopilot
from uav_nl2stl.flight_files.heights import Above, HeightFrame
from uav_nl2stl.flight_files.plans.arducopter_items import ArduCopterFollower
from uav_nl2stl.flight_files.plans.dji import SLOWEST_CRUISE_MPS, DjiMission, Turn, fly_dji
from uav_nl2stl.flight_files.plans.flown import FlownPlan, PlanFlight
from uav_nl2stl.flight_files.plans.litchi import is_litchi, parse_litchi
from uav_nl2stl.flight_files.plans.mavlink import HEIGHT_FRAMES, POSITION_COMMANDS, MavlinkMission
from uav_nl2stl.flight_files.plans.options import Finish, PlanOptions
from uav_nl2stl.flight_files.plans.px4_items import ARDUCOPTER_ONLY, Px4Follower
from uav_nl2stl.flight_files.plans.qgc_plan import parse_plan
from uav_nl2stl.flight_files.plans.waypoints import parse_waypoints
from uav_nl2stl.flight_files.plans.wpml import MAX_XML_BYTES, parse_kmz, parse_wpml
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.world import World
from uav_schemas.errors import InputError, MissingExtraError
from uav_schemas.files import parse_json, read_text

PLAN_SUFFIXES = (".plan", ".waypoints", ".kmz", ".wpml")
"""Always plans. A .json, .txt, .mission, .csv or .kml is one if its content says so."""
_MAYBE_PLANS = (".json", ".txt", ".mission", ".csv", ".tsv", ".kml")
_DATUMS_DIFFER_M = 10.0
_OFF_THE_MAP_M = 1000.0


def read_plan(
    path: Path, world: World, options: PlanOptions, ground_elevation_m: float | None = None
) -> FlownPlan | None:
    """None if the file is not a plan."""
    suffix = _suffix(path)
    if suffix not in (*PLAN_SUFFIXES, *_MAYBE_PLANS):
        return None
    if suffix != ".kmz":
        return fly_plan(read_text(path, errors="replace"), path, world, options, ground_elevation_m)
    try:
        if path.stat().st_size > 8 * MAX_XML_BYTES:
            raise InputError(f"{path}: larger than the limit of {8 * MAX_XML_BYTES // 2**20} MB")
        return fly_plan(path.read_bytes(), path, world, options, ground_elevation_m)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def fly_plan(
    content: str | bytes, path: Path, world: World, options: PlanOptions, ground_elevation_m: float | None = None
) -> FlownPlan | None:
    """The same, for what a file of this name would hold."""
    suffix = _suffix(path)
    is_json = isinstance(content, str) and (suffix == ".plan" or re.search(r'"fileType"\s*:', content))
    document = parse_json(str(content), str(path)) if is_json else None
    try:
        if isinstance(content, bytes):
            return _fly_dji({"": parse_kmz(content)}, world, options, ground_elevation_m)
        if is_json:
            return _fly_mavlink(parse_plan(document), world, options, ground_elevation_m)
        content = normalize("NFKC", content).replace("−", "-")
        if suffix == ".waypoints" or re.search(r"^\W*QGC\s+WPL", content[:1000], re.MULTILINE | re.IGNORECASE):
            return _fly_mavlink(parse_waypoints(content), world, options, ground_elevation_m)
        if suffix == ".wpml" or (suffix == ".kml" and "/wpmz/" in content):
            return _fly_dji({"": parse_wpml(content)}, world, options, ground_elevation_m)
        if is_litchi(content):
            return _fly_dji(parse_litchi(content, options.finish), world, options, ground_elevation_m)
    except MissingExtraError:
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return None


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _fly_mavlink(
    mission: MavlinkMission, world: World, options: PlanOptions, ground_elevation_m: float | None
) -> FlownPlan:
    notes = list(mission.notes)
    placed = [item for item in mission.items if item.command in POSITION_COMMANDS]
    first = next(((item.lat, item.lon) for item in placed if item.has_position), None)
    if not placed:
        raise InputError("no item moves the vehicle")
    home_amsl_m = mission.home.altitude_m or None if mission.home and not options.home else None
    home = options.home or (mission.home[:2] if mission.home else None)
    heights = _height_frame(world, home, first, ground_elevation_m, home_amsl_m, notes)
    if any(HEIGHT_FRAMES.get(item.frame) is Above.SEA_LEVEL for item in placed):
        notes += _sea_level_notes(heights, home_amsl_m)
    flights = []
    for autopilot in _autopilots(mission, options, notes):
        is_px4, tuning = autopilot is Autopilot.PX4, tuning_of(autopilot, options.parameters)
        course = Course(world, heights.home, tuning, fly_px4 if is_px4 else fly_arducopter)
        follower = Px4Follower if is_px4 else ArduCopterFollower
        trajectory = follower(mission, heights, course, is_already_up=options.airborne or mission.starts_airborne).fly()
        flights.append(PlanFlight(f"by {tuning.name}", trajectory))
        notes += course.notes
    return _plan(flights, notes, options.airborne or mission.starts_airborne, mission)


def _autopilots(mission: MavlinkMission, options: PlanOptions, notes: list[str]) -> tuple[Autopilot, ...]:
    stated = options.autopilot or mission.autopilot or autopilot_of(options.parameters)
    if stated is Autopilot.DJI:
        raise InputError("is a MAVLink mission, which DJI aircraft do not fly")
    needs_arducopter = any(
        item.command in ARDUCOPTER_ONLY
        or (item.command in POSITION_COMMANDS and HEIGHT_FRAMES.get(item.frame) is Above.TERRAIN)
        for item in mission.items
    )
    autopilot = stated or (Autopilot.ARDUPILOT if needs_arducopter else None)
    if autopilot is None:
        notes.append(
            "The file names no autopilot, so it must pass as both ArduCopter and PX4 fly it with their default "
            "parameters. Choose one with --autopilot."
        )
        return MAVLINK_AUTOPILOTS
    why = "" if stated else " PX4 would not accept it."
    whose = f"the given {', '.join(options.parameters)}, and otherwise " if options.parameters else ""
    notes.append(f"Judged as {TUNINGS[autopilot].name} flies it with {whose}its default parameters.{why}")
    return (autopilot,)


def _fly_dji(
    missions: dict[str, DjiMission], world: World, options: PlanOptions, ground_elevation_m: float | None
) -> FlownPlan:
    if options.autopilot in MAVLINK_AUTOPILOTS:
        raise InputError(f"is a DJI mission, which {TUNINGS[options.autopilot].name} does not fly")
    mission = next(iter(missions.values()))
    notes, waypoints = list(mission.notes), mission.waypoints
    home_amsl_m = None if options.home else mission.home_amsl_m
    first = (waypoints[0].lat, waypoints[0].lon)
    heights = _height_frame(world, options.home or mission.home, first, ground_elevation_m, home_amsl_m, notes)
    if any(waypoint.above is Above.SEA_LEVEL for waypoint in waypoints):
        notes += _sea_level_notes(heights, home_amsl_m)
    if any(waypoint.turn in (Turn.CURVE, Turn.CURVE_AND_STOP) for waypoint in waypoints):
        straight = tuple(replace(waypoint, turn=Turn.STOP) for waypoint in waypoints)
        missions = {"on a spline": mission, "in straight lines": replace(mission, waypoints=straight)}
    if len(missions) > 1:
        notes.append(f"The file does not fix the curves, so it must pass both {' and '.join(missions)}.")
    fastest_mps = min(world.rules.max_speed_mps, TUNINGS[Autopilot.DJI].top_speed_mps)
    speeds = {"": fastest_mps}
    if mission.finish is Finish.RETURN:
        notes.append(f"The return is taken to fly at {fastest_mps:g} m/s.")
    if not all(waypoint.speed_mps for waypoint in waypoints[:-1]):
        speeds = {
            f"at {speed_mps:g} m/s": speed_mps for speed_mps in (fastest_mps, min(SLOWEST_CRUISE_MPS, fastest_mps))
        }
        notes.append(f"The file leaves speeds to the app, so it must pass both {' and '.join(speeds)}.")
    flights = []
    for way, each in missions.items():
        for pace, cruise_mps in speeds.items():
            course = fly_dji(each, heights, cruise_mps, is_already_up=options.airborne)
            flights.append(PlanFlight(" ".join(filter(None, ("by DJI", way, pace))), course.trajectory()))
            notes += course.notes
    return _plan(flights, notes, options.airborne)


def _plan(
    flights: list[PlanFlight], notes: list[str], is_airborne: bool, mission: MavlinkMission | None = None
) -> FlownPlan:
    if is_airborne:
        notes.append("The mission starts in a hover: the take-off is not judged, and t = 0 is at its top.")
    return FlownPlan(tuple(flights), mission.fence if mission else (), tuple(dict.fromkeys(notes)))


def _height_frame(
    world: World,
    home: tuple[float, float] | None,
    first: tuple[float, float] | None,
    ground_elevation_m: float | None,
    home_amsl_m: float | None,
    notes: list[str],
) -> HeightFrame:
    if (place := home or first) is None:
        raise InputError("holds no position, so the flight has no start; give --home")
    if home is None:
        notes.append("The file has no home: the take-off is taken to be under its first position. Give --home.")
    x, y = LocalFrame.of(world.map).to_metres(place[::-1]).tolist()
    if (off_m := float(np.hypot(*(np.clip((x, y), 0, world.map.size) - (x, y))))) > _OFF_THE_MAP_M:
        raise InputError(f"home is {off_m / 1000:,.0f} km off the map {world.map.map_id}; use its map, or give --home")
    heights = HeightFrame.at(world, x, y, ground_elevation_m, home_amsl_m)
    if (roof_m := heights.home[2] - float(world.ground_m(x, y))) > 0:
        notes.append(f"Home is on a roof, so heights count from that roof, {roof_m:g} m up.")
    return heights


def _sea_level_notes(heights: HeightFrame, home_amsl_m: float | None) -> list[str]:
    if heights.datum_amsl_m is None:
        return []
    used_m = heights.home[2] + heights.datum_amsl_m
    notes = [f"Heights above sea level are converted with home at {used_m:g} m."]
    if home_amsl_m is not None and abs(home_amsl_m - used_m) > _DATUMS_DIFFER_M:
        notes.append(f"The file puts home at {home_amsl_m:g} m. If that is right, give it as --ground-elevation.")
    return notes
