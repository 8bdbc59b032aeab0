"""`uav-eval verify`."""

import json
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
            metavar="FLIGHT", help="A trajectory or prediction in JSON, or a .csv, .plan, .waypoints or .bin."
        ),
    ],
    map_file: Annotated[Path, typer.Option("--map", metavar="FILE", help="The map, with its standing rules.")],
    mission: Annotated[str | None, typer.Option(metavar="SENTENCE", help="The mission, in plain English.")] = None,
    stl: Annotated[str | None, typer.Option(metavar="FORMULA", help="The mission, as a formula.")] = None,
    task_ir: Annotated[Path | None, typer.Option(metavar="FILE", help="The mission, as a TaskIR.")] = None,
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
    home: Annotated[str | None, typer.Option(metavar="LAT,LON", help="For a plan: where it takes off.")] = None,
    airborne: Annotated[
        bool, typer.Option("--airborne", help="For a plan: the mission starts at the top of the take-off.")
    ] = False,
    finish: Annotated[
        str | None, typer.Option(metavar="ACTION", help="For a Litchi mission: hover, land, return or first.")
    ] = None,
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
    from uav_nl2stl import verifier
    from uav_nl2stl.flight_files import PlanOptions, read_flight
    from uav_nl2stl.logic import Formula
    from uav_nl2stl.mission import compile_mission, read_back
    from uav_nl2stl.world import load_world
    from uav_schemas import InitialState, TaskIR
    from uav_schemas.files import read_record

    if sum(given is not None for given in (mission, stl, task_ir)) > 1:
        raise InputError("give --mission, --stl or --task-ir: one, not both")
    world = load_world(map_file)
    options = PlanOptions.from_text(
        autopilot=autopilot, home=home, airborne=airborne, finish=finish, parameters=parameters
    )
    record = read_flight(
        flight, world, from_s=from_s, to_s=to_s, ground_elevation_m=ground_elevation, plan_options=options
    )
    formula: Formula | str | None = stl
    _, x, y, z = record.trajectory[0]
    start, meaning = InitialState(x=x, y=y, z=z), None
    if task_ir is not None:
        formula = compile_mission(meaning := read_record(TaskIR, task_ir), world, start).stl
    if mission is not None:
        from uav_eval.workflows.plan import read_mission

        read = compile_mission(meaning := read_mission(mission, world, start), world, start)
        formula = read.stl
        print_lines(["Understood as", *(f"  {line}" for line in read_back(read.form, world)), ""], stderr=as_json)
    if record.plan:
        diagnostic, worst = record.plan.verify(world, formula)
        judged = worst.trajectory
    else:
        diagnostic, judged = verifier.verify(record.trajectory, world, formula), record.trajectory

    notes = [f"Note: {note}" for note in record.notes]
    if formula is None:
        notes.append(
            "Note: No mission was given (--mission, --stl or --task-ir), so only the standing rules were checked."
        )
    output = diagnostic.model_dump(mode="json")
    if drift:
        from uav_nl2stl.verifier.drift import ErrorModel, drift_risk

        risk = drift_risk(record.trajectory, world, formula, ErrorModel(drift_sigma, drift_time))
        output["drift"] = risk.model_dump(mode="json")
        notes += [] if as_json else risk.lines()
    if html:
        from uav_eval.workflows.briefing import write_verdict_page

        lines = [note.removeprefix("Note: ") for note in notes]
        write_verdict_page(
            judged, diagnostic, world, start, html, name=flight.name, instruction=mission, task_ir=meaning, notes=lines
        )
        notes.append(f"Wrote {html}")
    if as_json:
        print(json.dumps(output, allow_nan=False))
    else:
        print_diagnostic(diagnostic)
        print_lines(f"Map: {assumption}" for assumption in world.map.assumptions)
    print_lines(notes, stderr=as_json)
    if not diagnostic.passed:
        raise typer.Exit(1)
