"""A verified flight as a file for a ground station. What is verified last is the file itself, read back."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.geofence import geofence
from uav_nl2stl.flight_files.geojson_track import track_text
from uav_nl2stl.flight_files.itinerary import to_mission
from uav_nl2stl.flight_files.qgc_plan import plan_text
from uav_nl2stl.flight_files.reader import parse_flight
from uav_nl2stl.flight_files.record import pads_at, surface_height_m
from uav_nl2stl.flight_files.thinning import thinned
from uav_nl2stl.flight_files.timing import lost_timing
from uav_nl2stl.flight_files.waypoints import waypoints_text
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import parse
from uav_nl2stl.verifier import Flight, FlightTrace, verify
from uav_nl2stl.world import World, as_trajectory
from uav_schemas.diagnostic import Diagnostic
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike, write_atomically
from uav_schemas.world import InitialState

# Tolerance in metres, and whether to keep the pace within a leg: from the fewest waypoints to the most faithful.
_THINNINGS = ((0.4, False), (0.1, False), (0.4, True), (0.1, True), (0.02, True), (1e-6, True))
_SLOWEST_VERTICAL_MPS = 0.5


class ExportError(InputError):
    """The flight, as the file would hold it, does not pass. Nothing was written."""

    def __init__(self, path: Path, when: str, diagnostic: Diagnostic, advice: str = "") -> None:
        broken = diagnostic.violated_clause or "the form of a trajectory"
        super().__init__(f"{path} not written: {when} breaks {broken}. {diagnostic.repair_hint} {advice}".strip())
        self.diagnostic = diagnostic


@dataclass(frozen=True)
class ExportReport:
    path: Path
    trajectory: Floats
    """The flight that the file describes, take-off and landing included."""
    diagnostic: Diagnostic
    notes: tuple[str, ...]
    """What was added, and what the format cannot hold."""

    def lines(self) -> list[str]:
        """The report, for people."""
        summary = f"{len(self.trajectory)} points, {self.trajectory[-1, 0]:.1f} s"
        verdict = f"read back and verified, with a least margin of {self.diagnostic.margin_m:.2f} m"
        return [f"Wrote {self.path}: {summary}; {verdict}", *(f"Note: {note}" for note in self.notes)]


def check_export_target(path: PathLike, world: World) -> None:
    """Raise an InputError if no flight on this map could be exported under this name."""
    if Path(path).suffix.lower() not in (".plan", ".waypoints", ".geojson"):
        raise InputError(f"{path}: the name must end in .plan, .waypoints or .geojson")
    LocalFrame.of(world.map)


def export_flight(
    trajectory: object, formula: f.Formula | str | None, world: World, start: InitialState | None, path: PathLike
) -> ExportReport:
    """Write the flight, with its take-off and landing, as .plan, .waypoints or .geojson; or raise an ExportError."""
    check_export_target(path, world)
    path, stl = Path(path), parse(formula) if isinstance(formula, str) else formula or f.TRUE
    if not (diagnostic := verify(trajectory, world, stl, start=start)).passed:
        raise ExportError(path, "the flight", diagnostic)
    points, notes = _from_ground_to_ground(as_trajectory(trajectory), world)
    endurance_s = start.endurance_s if start else None

    def judged(flight: Floats) -> Diagnostic:
        _, x, y, z = flight[0]
        return verify(flight, world, stl, start=InitialState(x=x, y=y, z=z, endurance_s=endurance_s))

    if not (diagnostic := judged(points)).passed:
        advice = "Start on a pad or on open ground, at its height, so that the take-off is planned too."
        raise ExportError(path, "with its vertical take-off and landing the flight", diagnostic, advice)
    if not Flight(points, world).takeoff_points:
        raise InputError(f"{path} not written: the flight does not begin with a take-off straight up")
    for tolerance_m, keep_pace in _THINNINGS:
        text, format_notes = _file(_waypoints(points, stl, world, tolerance_m, keep_pace), stl, world, path)
        stored = parse_flight(text, path, world).points
        if (diagnostic := judged(stored)).passed:
            write_atomically(path, text)
            return ExportReport(path, stored, diagnostic, (*notes, *format_notes))
    raise ExportError(path, "rounded to the format's centimetre the flight", diagnostic)


def _from_ground_to_ground(points: Floats, world: World) -> tuple[Floats, list[str]]:
    """The vertical legs are no faster than the rest of the flight, and so keep to the mission's speed limit."""
    rules, notes = world.rules, []
    fastest_mps = max(float(Flight(points, world).rates["speed"].max()), _SLOWEST_VERTICAL_MPS)
    rate_mps = min(rules.max_climb_mps, rules.max_speed_mps, fastest_mps)
    _, x, y, z = points[0]
    home_m = surface_height_m(world, x, y)
    if z - home_m > f.TOLERANCE:
        climb_s = (z - home_m) / rate_mps
        points = np.vstack([(0, x, y, home_m), points + np.array([climb_s, 0, 0, 0])])
        notes.append(f"A take-off of {z - home_m:.1f} m was added, so all else comes {climb_s:.1f} s later.")
    if home_m:
        notes.append(f"Heights count from the roof at home, {home_m:g} m on the map. If it is lower, so is the flight.")
    end_s, x, y, z = points[-1]
    if not pads_at(world, x, y):
        notes.append("The flight does not end over a pad, so it ends in a hover. Add a landing, or take over there.")
    elif (drop_m := z - surface_height_m(world, x, y)) > f.TOLERANCE:
        points = np.vstack([points, (end_s + drop_m / rate_mps, x, y, z - drop_m)])
        notes.append(f"A landing of {drop_m:.1f} m was added, which takes {drop_m / rate_mps:.1f} s.")
    return points, notes


def _lands(points: Floats, world: World) -> bool:
    is_down = points[-1, 3] - surface_height_m(world, *points[-1, 1:3]) <= 2 * f.TOLERANCE
    return bool(is_down and Flight(points, world).touchdown_points)


def _waypoints(points: Floats, stl: f.Formula, world: World, tolerance_m: float, keep_pace: bool) -> Floats:
    """The verifier lets a take-off or a touchdown stray by a centimetre; in a file each is exactly vertical."""
    flight, upright = Flight(points, world), points.copy()
    upright[: flight.takeoff_points, 1:3] = points[0, 1:3]
    if flight.touchdown_points:
        upright[-flight.touchdown_points :, 1:3] = points[-1, 1:3]
    # The legs that enter or leave a place of the mission stay as they are, and so do the times of visits and stays.
    trace, keep = FlightTrace(flight, points[:, 0]), set()
    for atom in f.atoms(stl):
        if not isinstance(atom, f.Proposition) and atom.entity:
            crossings = np.flatnonzero(np.diff(trace.margins(atom) > 0))
            keep |= {*crossings.tolist(), *(crossings + 1).tolist()}
    return thinned(upright, tolerance_m, keep_pace=keep_pace, keep=keep)


def _file(points: Floats, stl: f.Formula, world: World, path: Path) -> tuple[str, list[str]]:
    if path.suffix.lower() == ".geojson":
        return track_text(points, world.map), [
            "The third coordinate is the height above the ground, not the ellipsoid."
        ]
    mission = to_mission(points, LocalFrame.of(world.map), lands=_lands(points, world))
    notes = list(lost_timing(points, stl, world))
    if any(item.param1 % 1 for item in mission.items):
        notes.append("Some holds have fractions of a second, which an autopilot may drop.")
    if path.suffix.lower() == ".waypoints":
        return waypoints_text(mission), [*notes, "This format holds no geofence; a .plan does."]
    fence = geofence(points, stl, world)
    return plan_text(mission, fence.inclusion, fence.exclusions), notes + fence.notes
