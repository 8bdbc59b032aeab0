"""A verified flight as a file. What is verified last is the file itself, read back and flown as its autopilot would."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.flight_files.autopilots.parameters import autopilot_of, parameters_text
from uav_nl2stl.flight_files.autopilots.tuning import TUNINGS, Autopilot
from uav_nl2stl.flight_files.exporting.fitting import Fitter, Setting
from uav_nl2stl.flight_files.exporting.framing import framings
from uav_nl2stl.flight_files.exporting.geofence import geofence
from uav_nl2stl.flight_files.exporting.launch_site import climb_verdict, from_a_clear_site
from uav_nl2stl.flight_files.exporting.pacing import ExportTrial
from uav_nl2stl.flight_files.exporting.retuning import airframe_of, retunings, tuned_path
from uav_nl2stl.flight_files.exporting.route import polyline, route_of
from uav_nl2stl.flight_files.exporting.thinning import thinned
from uav_nl2stl.flight_files.exporting.timing import timing_notes
from uav_nl2stl.flight_files.geojson_track import track_text
from uav_nl2stl.flight_files.plans.kml import kml_text
from uav_nl2stl.flight_files.plans.wpml_writer import AIRCRAFT
from uav_nl2stl.geo.frame import LocalFrame
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import parse
from uav_nl2stl.verifier import Flight, verify
from uav_nl2stl.world import World, as_trajectory
from uav_schemas.diagnostic import Diagnostic
from uav_schemas.errors import InputError
from uav_schemas.files import PathLike, write_atomically
from uav_schemas.vehicle import Vehicle
from uav_schemas.world import InitialState

_MAVLINK, _DJI, _TO_LOOK_AT = (".plan", ".waypoints"), (".kmz", ".csv"), (".geojson", ".kml")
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
    """The flight that the file comes to: of a plan for either autopilot, ArduCopter's."""
    diagnostic: Diagnostic
    notes: tuple[str, ...]
    """What was added, and what the format cannot hold."""
    summary: str = "verified"
    tuned: Path | None = None
    """The parameters that were written beside it. The plan passes only once they are loaded."""

    def lines(self) -> list[str]:
        """The report, for people."""
        verdict = f"{self.trajectory[-1, 0]:.1f} s, with a least margin of {self.diagnostic.margin_m:.2f} m"
        return [f"Wrote {self.path}: {self.summary}; {verdict}", *(f"Note: {note}" for note in self.notes)]


def check_export_target(
    path: PathLike, world: World, *, autopilot: Autopilot | str | None = None, tune: bool = False
) -> None:
    """Raise an InputError if no flight on this map could be exported under this name."""
    suffix = Path(path).suffix.lower()
    if suffix not in (*_MAVLINK, *_DJI, *_TO_LOOK_AT):
        raise InputError(f"{path}: the name must end in .plan, .waypoints, .kmz (DJI), .csv (Litchi), .kml or .geojson")
    if autopilot and suffix in (_MAVLINK if (named := Autopilot.named(autopilot)) is Autopilot.DJI else _DJI):
        raise InputError(f"{path}: {TUNINGS[named].name} does not fly a {suffix} file")
    if tune and not (autopilot and suffix in _MAVLINK):
        raise InputError(f"{path}: --tune needs a .plan or .waypoints file, and --autopilot")
    LocalFrame.of(world.map)


def export_flight(
    trajectory: object,
    formula: f.Formula | str | None,
    world: World,
    start: InitialState | None,
    path: PathLike,
    *,
    autopilot: Autopilot | str | None = None,
    vehicle: Vehicle | None = None,
    parameters: Mapping[str, float] | None = None,
    tune: bool = False,
) -> ExportReport:
    """Write the flight in the format that the name's ending gives, or raise an ExportError.

    With no `autopilot`, a MAVLink file has to pass with both ArduCopter and PX4. To keep the mission's times it may be
    faster than the flight, up to the limits of the map, the mission, the autopilot and `vehicle`. `parameters`
    are the autopilot's own, by name, where they differ from its defaults. With `tune`, if no plan passes with those,
    others are sought and written beside the plan.
    """
    check_export_target(path, world, autopilot=autopilot, tune=tune)
    path, stl = Path(path), parse(formula) if isinstance(formula, str) else formula or f.TRUE
    if not (diagnostic := verify(trajectory, world, stl, start=start, land_anywhere=True)).passed:
        raise ExportError(path, "the flight", diagnostic)
    points, suffix, endurance_s = as_trajectory(trajectory), path.suffix.lower(), start.endurance_s if start else None
    if suffix in _TO_LOOK_AT:
        return _export_line(points, stl, world, endurance_s, path)
    chosen = Autopilot.DJI if suffix in _DJI else Autopilot.named(autopilot) if autopilot else None
    chosen = chosen or autopilot_of(parameters or {})
    fitter = Fitter(path, stl, world, endurance_s, chosen, vehicle, parameters or {})
    _, x, y, z = points[0].tolist()
    if (sited := points if world.on_surface(x, y, z) else from_a_clear_site(points, world)) is None:
        advice = "Start on a pad or on open ground, at its height, so that the take-off is planned too."
        raise ExportError(
            path, "with its vertical take-off and landing the flight", climb_verdict(x, y, z, world), advice
        )
    if world.on_surface(x, y, z) and not Flight(points, world).takeoff_points:
        raise InputError(f"{path} not written: the flight does not begin with a take-off straight up")
    trial, setting = fitter.fit(sited)
    given, tuned = fitter.parameters, None
    for others in retunings(chosen, given, stl, world, airframe_of(vehicle)) if tune and chosen else ():
        if chosen and not trial.diagnostic.passed:
            fitter, tuned = replace(fitter, parameters=others, vehicle=airframe_of(vehicle)), tuned_path(path, chosen)
            trial, setting = fitter.fit(sited)
    notes = list(setting.framing.notes(trial.route, world))
    if shift_m := math.dist(sited[0], points[0]):
        notes.append(f"There is no room to take off beneath the start, so the flight begins {shift_m:.1f} m from it.")
    if trial.diagnostic.passed and suffix == ".plan":
        fence, fence_notes = geofence(trial.plan, stl, world)
        trial, notes = fitter.judge(trial.route, setting, fence), notes + fence_notes
    if not trial.diagnostic.passed:
        advice = "" if chosen else "With --autopilot, it has to pass with that one alone. "
        if suffix in _MAVLINK and not tune:
            advice += "Give the aircraft's own --parameters, or let --tune look for some that pass."
        raise ExportError(path, f"flown {trial.flight.manner}, the flight", trial.diagnostic, advice)
    if tuned and chosen:
        write_atomically(tuned, parameters_text(chosen, fitter.parameters))
        changes = ", ".join(
            f"{name} {value:g}" for name, value in fitter.parameters.items() if given.get(name) != value
        )
        notes.insert(
            0,
            f"LOAD {tuned} FIRST: without it this plan does not pass. It sets {changes}; make sure that the aircraft "
            "can fly so. To verify the plan, give that file as --parameters.",
        )
    write_atomically(path, trial.content)
    notes += [*timing_notes(trial.diagnostic, stl, world), *_format_notes(fitter, trial, setting, points)]
    count = sum(not point.is_on_surface for point in trial.route)
    manners = " and ".join(flight.manner for flight in trial.plan.flights)
    summary = f"{count} waypoints, read back and verified as flown {manners}"
    return ExportReport(path, trial.plan.flights[0].trajectory, trial.diagnostic, tuple(notes), summary, tuned)


def _format_notes(fitter: Fitter, trial: ExportTrial, setting: Setting, planned: Floats) -> Iterator[str]:
    suffix, route, options = fitter.path.suffix.lower(), trial.route, fitter.options(trial.route, setting)
    fastest_mps = max(point.speed_mps for point in route)
    if fastest_mps > max(Flight(planned, fitter.world).rates["speed"].max() + 0.1, 1):
        yield f"To keep the mission's times it flies at up to {fastest_mps:g} m/s, which is faster than planned."
    if setting.is_mended:
        yield "The waypoints were moved off the planned path to pass, which may have used up its margins."
    if setting.vertical_mps:
        yield "It commands a climb of {:g} m/s and a descent of {:g} m/s.".format(*setting.vertical_mps)
    if spacings_m := sorted({point.photo_spacing_m for point in route} - {0.0}):
        yield f"The survey takes a photograph every {spacings_m[0]:g} m. Point the camera down, and check the overlap."
    if any(point.is_on_surface for point in route[1:-1]) and fitter.autopilot is not Autopilot.PX4:
        yield "ArduCopter goes on after a landing only if MIS_OPTIONS has 'continue after land' set."
    if fitter.autopilot is Autopilot.DJI:
        yield from (note for note in trial.plan.notes if note.startswith("DJI"))
    else:
        whose = "the given" if fitter.parameters else "the autopilot's default"
        yield f"It was verified for {whose} parameters. Take off where the plan does."
    if suffix == ".kmz":
        yield f"The file names a {AIRCRAFT}: choose your aircraft when you import it."
    if suffix == ".csv":
        finish = "Land" if options.finish == "land" else "None"
        yield f"In Litchi, choose straight lines and the finish action {finish}. Take off under waypoint 1."
    if suffix != ".plan":
        flags = [f"--{name} {value}" for name in ("autopilot", "finish") if (value := getattr(options, name))]
        flags += ["--airborne"] if options.airborne else []
        yield "This format holds no geofence." + (f" To verify the file, give {' '.join(flags)}." if flags else "")


def _export_line(points: Floats, stl: f.Formula, world: World, endurance_s: float | None, path: Path) -> ExportReport:
    """The planned flight itself, with a take-off and a landing where they pass. No autopilot flies it."""
    fastest_mps = max(float(Flight(points, world).rates["speed"].max()), _SLOWEST_VERTICAL_MPS)
    rate_mps = min(world.rules.max_climb_mps, world.rules.max_speed_mps, fastest_mps)
    for tolerance_m in (0.1, 1e-6):
        route = route_of(thinned(points, tolerance_m, keep_pace=True), world)
        for framing in framings(route, world):
            whole = framing.whole(route, world, rate_mps)[framing.starts_airborne :]
            line = polyline(whole) - np.array([whole[0].arrival_s, 0, 0, 0])
            x, y, z = whole[0].position
            start = InitialState(x=x, y=y, z=z, endurance_s=endurance_s)
            if (diagnostic := verify(line, world, stl, start=start, land_anywhere=True)).passed:
                is_kml = path.suffix.lower() == ".kml"
                write_atomically(path, kml_text(line, world.map) if is_kml else track_text(line, world))
                notes = [] if framing.starts_airborne else list(framing.notes(route, world))
                notes += [] if is_kml else ["The third coordinate is the height above the ground, not the ellipsoid."]
                return ExportReport(path, line, diagnostic, tuple(notes), f"{len(line)} points, verified")
    raise ExportError(path, "thinned to a line the flight", diagnostic)
