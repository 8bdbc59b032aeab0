"""The one reader of flight files."""

import math
from pathlib import Path

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.dataflash import read_dataflash
from uav_nl2stl.flight_files.geojson_track import read_track
from uav_nl2stl.flight_files.plans.flown import FlownPlan
from uav_nl2stl.flight_files.plans.options import PlanOptions
from uav_nl2stl.flight_files.plans.reading import read_plan
from uav_nl2stl.flight_files.record import FileTrack, FlightRecord
from uav_nl2stl.flight_files.table import read_table
from uav_nl2stl.world import TrajectoryError, World, as_trajectory
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike, parse_json, read_text

MAX_LOG_GAP_S = 5.0
_TABLES = (".csv", ".tsv")
_JSON = (".json", ".jsonl", ".geojson")


def read_flight(
    path: PathLike,
    world: World,
    *,
    from_s: float | None = None,
    to_s: float | None = None,
    ground_elevation_m: float | None = None,
    plan_options: PlanOptions | None = None,
) -> FlightRecord:
    """The flight in a file, in the map's frame and starting at t = 0. The name's ending gives the format.

    `from_s` and `to_s` choose a part, on the file's own clock. `ground_elevation_m` converts heights above sea level.
    """
    if not all(math.isfinite(value) for value in (from_s, to_s, ground_elevation_m) if value is not None):
        raise InputError("--from, --to and --ground-elevation take finite numbers")
    path = Path(path)
    is_dataflash = path.suffix.lower() == ".bin"
    try:
        if plan := read_plan(path, world, plan_options or PlanOptions(), ground_elevation_m):
            return _plan_record(plan, world, from_s, to_s)
        if is_dataflash:
            reading = read_dataflash(path, world)
        else:
            reading = parse_flight(read_text(path), path, world, ground_elevation_m)
        first_s, last_s = reading.points[0, 0], reading.points[-1, 0]
        if from_s is None and first_s != 0 and reading.default_span_s is None:
            raise TrajectoryError(
                f"starts at t = {first_s:.10g}, not 0; to count from there, give --from {first_s:.10g}"
            )
        since_s, until_s = reading.default_span_s or (first_s, last_s)
        since_s = since_s if from_s is None else max(from_s, first_s)
        until_s = until_s if to_s is None else min(to_s, last_s)
        if since_s >= until_s and (from_s, to_s) != (None, None):
            raise TrajectoryError(
                f"runs from {first_s:.10g} s to {last_s:.10g} s, and --from and --to leave none of it"
            )
        if is_dataflash:
            _refuse_gaps(reading.points[:, 0], since_s, until_s)
        notes = reading.notes
        if (since_s, until_s) != (0, last_s):
            part = f"Judged from {since_s:.1f} s to {until_s:.1f} s of the file's {first_s:.1f} s to {last_s:.1f} s"
            notes += (f"{part}; t = 0 is the start of that part.",)
        return FlightRecord(as_trajectory(_part(reading.points, since_s, until_s)), notes)
    except TrajectoryError as error:
        raise InputError(f"{path}: {error}") from None


def parse_flight(text: str, path: Path, world: World, ground_elevation_m: float | None = None) -> FileTrack:
    """What a text file of this name would hold."""
    source, suffix = str(path), Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (*_TABLES, ".txt"):
        return read_table(text, source, world, ground_elevation_m)
    if suffix not in _JSON:
        raise InputError(f"{source}: the name must end in .json, .csv, .plan, .waypoints, .kmz, .geojson or .bin")
    if suffix == ".jsonl" and "\n" in text.strip():
        raise InputError(f"{source}: holds several predictions; verify one line of it, or score all with `submit`")
    document = parse_json(text, source)
    keys = document if isinstance(document, dict) else {}
    if suffix == ".geojson" or "features" in keys:
        track = read_track(document, source, world)
        return FileTrack(as_trajectory(track.points))
    if isinstance(document, dict):
        if document.get("trajectory") is None:
            decision = f" (its decision is {document['decision']!s:.30})" if "decision" in document else ""
            raise InputError(f"{source}: has no trajectory{decision}")
        document = document["trajectory"]
    return FileTrack(as_trajectory(document))


def _plan_record(plan: FlownPlan, world: World, from_s: float | None, to_s: float | None) -> FlightRecord:
    def part_of(points: Floats) -> Floats:
        since_s, until_s = max(from_s or 0.0, 0.0), min(math.inf if to_s is None else to_s, points[-1, 0])
        if since_s >= until_s:
            raise TrajectoryError(f"runs from 0 s to {points[-1, 0]:.10g} s, and --from and --to leave none of it")
        return as_trajectory(_part(points, since_s, until_s))

    plan = plan.cut(part_of)
    cut = () if (from_s, to_s) == (None, None) else ("Only a part is judged; t = 0 is the start of that part.",)
    return FlightRecord(plan.flights[0].trajectory, (*plan.notes, *plan.fence_notes(world), *cut), plan)


def _refuse_gaps(times_s: Floats, since_s: float, until_s: float) -> None:
    """A straight line across a gap in the log would vouch for a path that nobody saw."""
    for index in np.flatnonzero(
        (np.diff(times_s) > MAX_LOG_GAP_S) & (times_s[1:] > since_s) & (times_s[:-1] < until_s)
    ):
        raise TrajectoryError(
            f"has no position from {times_s[index]:.1f} s to {times_s[index + 1]:.1f} s; "
            "choose a part without that gap with --from and --to"
        )


def _part(points: Floats, since_s: float, until_s: float) -> Floats:
    times_s = points[:, 0]
    # A cut that misses a point by rounding alone would leave a sliver of a leg, with a meaningless speed.
    is_cut = (times_s > since_s + (since_s > times_s[0]) * 1e-6) & (times_s < until_s - (until_s < times_s[-1]) * 1e-6)
    part = positions_at(points, np.unique([since_s, *times_s[is_cut], until_s]))
    part[:, 0] -= since_s
    return part
