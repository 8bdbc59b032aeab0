"""`uav-eval verify`."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from uav_schemas.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(verify)


def verify(
    flight: Annotated[
        Path,
        typer.Argument(
            metavar="FLIGHT",
            help="A trajectory or prediction (.json), a plan, or a log (.ulg, .bin, .tlog, .csv, .srt, .gpx).",
        ),
    ],
    map_file: Annotated[Path, typer.Option("--map", metavar="FILE", help="The map, with its standing rules.")],
    mission: Annotated[str | None, typer.Option(metavar="SENTENCE", help="The mission, in plain English.")] = None,
    stl: Annotated[str | None, typer.Option(metavar="FORMULA", help="The mission, as a formula.")] = None,
    task_ir: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The mission, as a TaskIR or in a prediction.")
    ] = None,
    from_s: Annotated[float | None, typer.Option("--from", metavar="S", help="Start at this time of the file.")] = None,
    to_s: Annotated[float | None, typer.Option("--to", metavar="S", help="Stop at this time of the file.")] = None,
    ground_elevation: Annotated[
        float | None, typer.Option(metavar="M", help="The ground's height above sea level, for heights in AMSL.")
    ] = None,
    autopilot: Annotated[
        str | None, typer.Option(metavar="NAME", help="For a plan: ardupilot or px4, in place of what the file says.")
    ] = None,
    parameters: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For a plan: the autopilot's parameters, as a station saves them."),
    ] = None,
    home: Annotated[str | None, typer.Option(metavar="LAT,LON", help="Where a plan or a log takes off.")] = None,
    airborne: Annotated[
        bool, typer.Option("--airborne", help="For a plan: the mission starts at the top of the take-off.")
    ] = False,
    finish: Annotated[
        str | None, typer.Option(metavar="ACTION", help="For a Litchi mission: hover, land, return or first.")
    ] = None,
    endurance: Annotated[float | None, typer.Option(metavar="S", help="The flight must end by then.")] = None,
    position_error: Annotated[
        float | None,
        typer.Option(metavar="M", help="For a log: the most that a position is off. Default: its own figure, or 2.5."),
    ] = None,
    height_error: Annotated[
        float | None, typer.Option(metavar="M", help="For a log: the same for a height. Default: 1.5.")
    ] = None,
    heights: Annotated[
        str | None, typer.Option(metavar="DATUM", help="For a log: its heights count from home, sea or terrain.")
    ] = None,
    start_height: Annotated[
        float | None, typer.Option(metavar="M", help="For a log: how far above its take-off it begins.")
    ] = None,
    max_gap: Annotated[
        float, typer.Option(metavar="S", help="For a log: a longer time with no position is not observed.")
    ] = 5.0,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the verdict, as .png or .pdf.")] = None,
    drift: Annotated[
        bool, typer.Option("--drift", help="Bound the chance that position error leaves safe space.")
    ] = False,
    drift_sigma: Annotated[float, typer.Option(metavar="M", help="With --drift: the error on each axis.")] = 1.0,
    drift_time: Annotated[float, typer.Option(metavar="S", help="With --drift: its correlation time.")] = 10.0,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one page with the map, flight and margins.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the diagnostic as JSON.")] = False,
) -> None:
    """Judge a flight, a flight plan or a log against a mission and the map's standing rules."""
    from uav_eval.cli._report import print_diagnostic, print_lines
    from uav_eval.workflows.verify import mission_to_judge
    from uav_nl2stl.flight_files import LogOptions, PlanOptions, read_flight
    from uav_nl2stl.world import load_world

    if sum(given is not None for given in (mission, stl, task_ir)) > 1:
        raise InputError("give the mission in one way: --mission, or --stl or --task-ir, not both")
    if endurance is not None and not 0 < endurance < math.inf:
        raise InputError("--endurance takes a number of seconds above 0")
    if plot and plot.suffix.lower() not in (".png", ".pdf"):
        raise InputError(f"{plot}: the name of a picture must end in .png or .pdf")
    world = load_world(map_file)
    record = read_flight(
        flight,
        world,
        from_s=from_s,
        to_s=to_s,
        ground_elevation_m=ground_elevation,
        plan_options=PlanOptions.from_text(
            autopilot=autopilot, home=home, airborne=airborne, finish=finish, parameters=parameters
        ),
        log_options=LogOptions.from_text(position_error, height_error, heights, max_gap, start_height),
    )
    start = record.start(world, endurance)
    asked = mission_to_judge(flight, world, start, mission, stl, task_ir)
    diagnostic, judged = record.verify(world, asked.formula, endurance_s=asked.endurance_s)

    notes = [f"Note: {note}" for note in (*record.notes, *asked.notes)]
    output = diagnostic.model_dump(mode="json")
    if drift:
        from uav_nl2stl.verifier.drift import ErrorModel, drift_risk

        risk = drift_risk(record.trajectory, world, asked.formula, ErrorModel(drift_sigma, drift_time))
        output["drift"] = risk.model_dump(mode="json")
        notes += [] if as_json else risk.lines()
    if html:
        from uav_eval.workflows.briefing import write_verdict_page

        lines = [note.removeprefix("Note: ") for note in notes]
        write_verdict_page(
            judged,
            diagnostic,
            world,
            start,
            html,
            name=flight.name,
            instruction=mission,
            task_ir=asked.task_ir,
            notes=lines,
        )
        notes.append(f"Wrote {html}")
    if plot:
        from uav_leaderboard.figures.verdict import draw_verdict

        draw_verdict(world, judged, diagnostic, plot, asked.task_ir)
        notes.append(f"Wrote {plot}")
    if asked.understood:
        print_lines(["Understood as", *(f"  {line}" for line in asked.understood), ""], stderr=as_json)
    if as_json:
        print(json.dumps(output, allow_nan=False))
    else:
        print_diagnostic(diagnostic)
    print_lines([*(f"Map: {assumption}" for assumption in world.map.assumptions), *notes], stderr=as_json)
    if not diagnostic.passed:
        raise typer.Exit(1)
