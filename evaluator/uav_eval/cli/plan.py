"""`uav-eval plan`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from uav_schemas.errors import InputError

if TYPE_CHECKING:
    from uav_agents.vera import PlannedMission


def register(app: typer.Typer) -> None:
    app.command()(plan)


def plan(
    map_file: Annotated[Path, typer.Option("--map", metavar="FILE", help="The map, with its standing rules.")],
    start: Annotated[
        str,
        typer.Option(metavar="WHERE", help="A place; degrees, as 43.7347N,7.4206E; or X,Y,Z in the map's metres."),
    ],
    instruction: Annotated[
        str | None, typer.Argument(metavar="[INSTRUCTION]", help="The mission, in plain English.")
    ] = None,
    task_ir_file: Annotated[
        Path | None, typer.Option("--task-ir", metavar="FILE", help="The mission as a TaskIR: no model is used.")
    ] = None,
    vehicle: Annotated[
        str | None,
        typer.Option(metavar="PRESET|FILE", help="The aircraft: generic (the default), ardupilot, px4, or a file."),
    ] = None,
    quickest: Annotated[
        bool, typer.Option("--quickest", help="The quickest legal flight, with no cruise height or margin.")
    ] = False,
    airborne: Annotated[
        bool, typer.Option("--airborne", help="Start in a hover over the place, and not by taking off from it.")
    ] = False,
    endurance: Annotated[float | None, typer.Option(metavar="S", help="The flight must end by then.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the flight, as .png or .pdf.")] = None,
    export: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write it as .plan, .waypoints, .kmz (DJI), .csv (Litchi), .kml or .geojson."
        ),
    ] = None,
    autopilot: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --export: ardupilot or px4. Without it, both must pass.")
    ] = None,
    parameters: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="With --export: the autopilot's parameters, if not its defaults."),
    ] = None,
    model: Annotated[str | None, typer.Option(help="A chat model, in place of the embedded one.")] = None,
    base_url: Annotated[str | None, typer.Option(help="Its server, such as http://127.0.0.1:8000/v1.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the prediction as JSON.")] = False,
) -> None:
    """From a sentence or a TaskIR, and a map, to a verified flight, a reasoned "impossible", or a question."""
    from uav_agents.vera import plan_mission
    from uav_agents.vera.start import read_start
    from uav_eval.cli._mission_report import print_mission
    from uav_eval.cli._report import print_lines
    from uav_eval.workflows.plan import GivenMission, chosen_vehicle, vera_on
    from uav_nl2stl.flight_files import PlanOptions, check_export_target, export_flight
    from uav_nl2stl.world import load_world
    from uav_schemas import Decision, TaskIR
    from uav_schemas.files import read_record

    if (instruction is None) == (task_ir_file is None):
        raise InputError("give the mission as an INSTRUCTION or with --task-ir, and only one of them")
    if task_ir_file and (model or base_url):
        raise InputError("--task-ir uses no model, so --model and --base-url do not go with it")
    if (autopilot or parameters) and not export:
        raise InputError("--autopilot and --parameters go with --export")
    flown_by = PlanOptions.from_text(autopilot=autopilot, parameters=parameters)
    aircraft = chosen_vehicle(vehicle, quickest)
    if aircraft and aircraft.endurance_s:
        endurance = aircraft.endurance_s if endurance is None else min(endurance, aircraft.endurance_s)
    world = load_world(map_file)
    read_start(start, world)  # so that a fault in it is told before a model loads
    if export:
        check_export_target(export, world, autopilot=flown_by.autopilot)
    if plot and plot.suffix.lower() not in (".png", ".pdf"):
        raise InputError(f"{plot}: the name of a picture must end in .png or .pdf")
    agent = (
        GivenMission(read_record(TaskIR, task_ir_file), aircraft)
        if task_ir_file
        else vera_on(model, base_url, aircraft)
    )
    planned = plan_mission(
        agent,
        task_ir_file.name if task_ir_file else instruction or "",
        world,
        start,
        endurance_s=endurance,
        airborne=airborne,
    )
    asking = not (as_json or task_ir_file) and sys.stdin.isatty() and sys.stdout.isatty()
    while asking and (mended := _ask(planned)):
        planned = plan_mission(agent, mended, world, start, endurance_s=endurance, airborne=airborne)
    prediction, notes = planned.prediction, []
    if prediction.decision is Decision.ERROR:
        raise InputError(prediction.message or "the mission could not be planned")

    if not as_json:
        print_mission(planned, world)
    if plot:
        from uav_leaderboard import draw_mission

        task_ir = None if prediction.decision is Decision.NEED_CLARIFICATION else planned.task_ir
        draw_mission(
            world.map, prediction.trajectory, plot, task_ir=task_ir, title=planned.instruction, start=planned.start
        )
        notes.append(f"Wrote {plot}")
    if export and prediction.decision is Decision.SAT:
        notes += export_flight(
            prediction.trajectory,
            prediction.stl,
            world,
            planned.start,
            export,
            autopilot=flown_by.autopilot,
            vehicle=aircraft if vehicle else None,
            parameters=flown_by.parameters,
        ).lines()
    elif export:
        notes.append(f"{export} not written: only a verified flight is exported")
    if as_json:
        print(prediction.model_dump_json(exclude_none=True))
    print_lines(notes, stderr=as_json)
    if prediction.decision is not Decision.SAT:
        raise typer.Exit(1)


def _ask(planned: "PlannedMission") -> str | None:
    """The instruction with the operator's answer in it; None if there is no question, or no answer."""
    from uav_agents.vera import with_answer
    from uav_eval.cli._report import print_lines

    task_ir = planned.task_ir
    if not (task_ir and task_ir.uncertainty):
        return None
    doubt = task_ir.uncertainty[0]
    print_lines([planned.prediction.message or ""])
    print_lines([f'Say what should stand in place of "{doubt.text}", or nothing to stop.'] if doubt.span else [])
    if not (answer := typer.prompt(">", default="", show_default=False, prompt_suffix=" ").strip()):
        return None
    mended = with_answer(planned.instruction, doubt, answer)
    print_lines([f"Mission: {mended}", ""])
    return mended
