"""The one reader of flight files."""

import math
from pathlib import Path

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.geojson_track import read_track
from uav_nl2stl.flight_files.kinds import FileKind, kind_of
from uav_nl2stl.flight_files.logs.dataflash import read_dataflash
from uav_nl2stl.flight_files.logs.fixes import Fixes, LogError
from uav_nl2stl.flight_files.logs.gpx import read_gpx
from uav_nl2stl.flight_files.logs.options import LogOptions
from uav_nl2stl.flight_files.logs.px4 import read_ulog
from uav_nl2stl.flight_files.logs.subtitles import read_subtitles
from uav_nl2stl.flight_files.logs.table import read_table
from uav_nl2stl.flight_files.logs.tlog import read_tlog
from uav_nl2stl.flight_files.logs.track import FileTrack, local_track, log_track
from uav_nl2stl.flight_files.plans.flown import FlownPlan
from uav_nl2stl.flight_files.plans.options import PlanOptions
from uav_nl2stl.flight_files.plans.reading import read_plan
from uav_nl2stl.flight_files.record import FlightRecord
from uav_nl2stl.world import TrajectoryError, World, as_trajectory
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike, parse_json, read_text
from uav_schemas.world import Origin

_TABLES = (".csv", ".tsv", ".txt", ".log")
_JSON = (".json", ".jsonl", ".geojson")


def read_flight(
    path: PathLike,
    world: World,
    *,
    from_s: float | None = None,
    to_s: float | None = None,
    ground_elevation_m: float | None = None,
    plan_options: PlanOptions | None = None,
    log_options: LogOptions | None = None,
) -> FlightRecord:
    """The flight in a file, in the map's frame and starting at t = 0. Judge it with its own `verify`.

    `from_s` and `to_s` choose a part, on the file's own clock. `ground_elevation_m` converts heights above sea level.
    A log that drops out is refused unless `log_options` is given, since its `trajectory` alone would hide the gap.
    """
    if not all(math.isfinite(value) for value in (from_s, to_s, ground_elevation_m) if value is not None):
        raise InputError("--from, --to and --ground-elevation take finite numbers")
    path, plan_options, options = Path(path), plan_options or PlanOptions(), log_options or LogOptions()
    kind = kind_of(path)
    try:
        if kind is FileKind.BY_NAME and (plan := read_plan(path, world, plan_options, ground_elevation_m)):
            return _plan_record(plan, world, from_s, to_s)
        found, is_local = _contents(path, kind, world)
        if not isinstance(found, Fixes):
            track = FileTrack(found)
        elif is_local:
            track = local_track(found, world, options, ground_elevation_m)
        else:
            track = log_track(found, world, options, ground_elevation_m, plan_options.home)
        since_s, until_s = _span_s(track, from_s, to_s)
        if log_options is None and isinstance(found, Fixes):
            _refuse_dropouts(track, since_s, until_s)
        notes, (first_s, last_s) = track.notes, track.points[[0, -1], 0]
        if (since_s, until_s) != (0, last_s):
            part = f"Judged from {since_s:.1f} s to {until_s:.1f} s of the file's {first_s:.1f} s to {last_s:.1f} s"
            notes += (f"{part}; t = 0 is the start of that part.",)
        observation = None
        if isinstance(found, Fixes) or options.position_error_m is not None:
            observation, source = track.observation(since_s, until_s, options)
            if observation and options.position_error_m is None:
                notes += (f"The position error is {observation.level_error_m:.1f} m ({source}); see --position-error.",)
        return FlightRecord(as_trajectory(_part(track.points, since_s, until_s)), notes, observation=observation)
    except (TrajectoryError, LogError) as error:
        raise InputError(f"{path}: {error}") from None


def _contents(path: Path, kind: FileKind, world: World) -> tuple[Fixes | Floats, bool]:
    """A log's fixes or a trajectory, and whether that is in the map's x and y."""
    match kind:
        case FileKind.ULOG:
            return read_ulog(path), False
        case FileKind.DATAFLASH | FileKind.DATAFLASH_TEXT:
            return read_dataflash(path, is_text=kind is FileKind.DATAFLASH_TEXT), False
        case FileKind.TELEMETRY:
            return read_tlog(path), False
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    # Exporters write names and messages in any code page, and only the numbers are read.
    if suffix in _TABLES:
        return read_table(read_text(path, errors="replace"))
    if suffix == ".gpx":
        return read_gpx(read_text(path)), False
    if suffix == ".srt":
        return read_subtitles(read_text(path, errors="replace"), world.map.origin or Origin(lat=0, lon=0)), False
    if suffix in _JSON:
        return _json_trajectory(read_text(path), str(path), suffix, world), True
    if suffix == ".kml":
        raise InputError(f"{path}: KML other than DJI's template is only for viewing; give the plan or the log itself")
    raise InputError(
        f"{path}: the name must end in .json, .geojson, .csv, .plan, .waypoints, .kmz, .ulg, .bin, .log, .tlog, "
        ".srt or .gpx"
    )


def _json_trajectory(text: str, source: str, suffix: str, world: World) -> Floats:
    if suffix == ".jsonl" and "\n" in text.strip():
        raise InputError(f"{source}: holds several predictions; verify one line of it, or score all with `submit`")
    document = parse_json(text, source)
    if suffix == ".geojson" or (isinstance(document, dict) and "features" in document):
        return as_trajectory(read_track(document, source, world))
    if isinstance(document, dict):
        if document.get("trajectory") is None:
            decision = f" (its decision is {document['decision']!s:.30})" if "decision" in document else ""
            raise InputError(f"{source}: has no trajectory{decision}")
        document = document["trajectory"]
    return as_trajectory(document)


def _span_s(track: FileTrack, from_s: float | None, to_s: float | None) -> tuple[float, float]:
    first_s, last_s = track.points[[0, -1], 0].tolist()
    if from_s is None and first_s != 0 and track.default_span_s is None:
        raise TrajectoryError(f"starts at t = {first_s:.10g}, not 0; to count from there, give --from {first_s:.10g}")
    since_s, until_s = track.default_span_s or (first_s, last_s)
    since_s = since_s if from_s is None else max(from_s, first_s)
    until_s = until_s if to_s is None else min(to_s, last_s)
    if since_s >= until_s and (from_s, to_s) != (None, None):
        raise TrajectoryError(f"runs from {first_s:.12g} s to {last_s:.12g} s, and --from and --to leave none of it")
    return float(since_s), float(until_s)


def _refuse_dropouts(track: FileTrack, since_s: float, until_s: float) -> None:
    """A straight line across a gap in the log would vouch for a path that nobody saw."""
    for first_s, last_s in track.gaps_s(LogOptions()):
        is_unusual = last_s - first_s > 3 * np.median(np.diff(track.points[:, 0]))
        if is_unusual and last_s > since_s and first_s < until_s:
            raise TrajectoryError(
                f"has no position from {first_s:.1f} s to {last_s:.1f} s; choose a part without that gap, "
                "or give log_options and judge the record with its own verify"
            )


def _plan_record(plan: FlownPlan, world: World, from_s: float | None, to_s: float | None) -> FlightRecord:
    def part_of(points: Floats) -> Floats:
        since_s, until_s = max(from_s or 0.0, 0.0), min(math.inf if to_s is None else to_s, points[-1, 0])
        if since_s >= until_s:
            raise TrajectoryError(f"runs from 0 s to {points[-1, 0]:.10g} s, and --from and --to leave none of it")
        return as_trajectory(_part(points, since_s, until_s))

    plan = plan.cut(part_of)
    cut = () if (from_s, to_s) == (None, None) else ("Only a part is judged; t = 0 is the start of that part.",)
    return FlightRecord(plan.flights[0].trajectory, (*plan.notes, *plan.fence_notes(world), *cut), plan)


def _part(points: Floats, since_s: float, until_s: float) -> Floats:
    times_s = points[:, 0]
    # A cut that misses a point by rounding alone would leave a sliver of a leg, with a meaningless speed.
    is_cut = (times_s > since_s + (since_s > times_s[0]) * 1e-6) & (times_s < until_s - (until_s < times_s[-1]) * 1e-6)
    part = positions_at(points, np.unique([since_s, *times_s[is_cut], until_s]))
    part[:, 0] -= since_s
    return part
