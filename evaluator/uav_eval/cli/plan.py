"""`uav-eval plan`."""

from pathlib import Path
from typing import Annotated

import typer

from uav_schemas.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(plan)


def plan(
    map_file: Annotated[Path, typer.Option("--map", metavar="FILE", help="The map, with its standing rules.")],
    start: Annotated[
        str,
        typer.Option(metavar="WHERE", help="A place; degrees, as 43.7347N,7.4206E; or X,Y,Z in the map's metres."),
    ],
    instruction: Annotated[
        str | None,
        typer.Argument(
            metavar="[INSTRUCTION]",
            help="The mission, in plain English. Left out, a terminal asks for missions in turn.",
        ),
    ] = None,
    task_ir_file: Annotated[
        Path | None, typer.Option("--task-ir", metavar="FILE", help="The mission as a TaskIR: no model is used.")
    ] = None,
    vehicle: Annotated[
        str | None,
        typer.Option(
            metavar="PRESET|FILE", help="The aircraft: generic (the default), ardupilot, px4, dji, or a file."
        ),
    ] = None,
    quickest: Annotated[
        bool, typer.Option("--quickest", help="The quickest legal flight, with no cruise height or margin.")
    ] = False,
    airborne: Annotated[
        bool, typer.Option("--airborne", help="Start in a hover over the place, and not by taking off from it.")
    ] = False,
    answers: Annotated[
        list[str] | None,
        typer.Option("--answer", metavar="TEXT", help="A choice's number, or words. Repeat it for each question."),
    ] = None,
    endurance: Annotated[float | None, typer.Option(metavar="S", help="The flight must end by then.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the flight, as .png or .pdf.")] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one page with the map, flight and margins.")
    ] = None,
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
    tune: Annotated[
        bool,
        typer.Option("--tune", help="With --export: if the autopilot is too slow, also write parameters that pass."),
    ] = False,
    model: Annotated[str | None, typer.Option(help="A chat model, in place of the embedded one.")] = None,
    base_url: Annotated[str | None, typer.Option(help="Its server, such as http://127.0.0.1:8000/v1.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the prediction, with any question or preflight, as JSON.")
    ] = False,
) -> None:
    """From a sentence or a TaskIR, and a map, to a verified flight, a reasoned "impossible", or a question."""
    from uav_agents.vera import MissionDialogue, plan_mission
    from uav_agents.vera.start import read_start
    from uav_eval.cli._asking import answer_questions, in_a_terminal, typed_missions
    from uav_eval.cli._plan_outputs import PlanOutputs
    from uav_eval.cli._report import print_lines
    from uav_eval.workflows.plan import GivenMission, chosen_vehicle, vera_on
    from uav_nl2stl.flight_files import PlanOptions
    from uav_nl2stl.world import load_world
    from uav_schemas import TaskIR
    from uav_schemas.files import read_record

    asking = in_a_terminal() and not as_json
    if (instruction is None) == (task_ir_file is None) and (task_ir_file or answers or not asking):
        raise InputError("give the mission as an INSTRUCTION or with --task-ir, and only one of them")
    if task_ir_file and (model or base_url or answers):
        raise InputError("--task-ir uses no model, so --model, --base-url and --answer do not go with it")
    if (autopilot or parameters or tune) and not export:
        raise InputError("--autopilot, --tune and --parameters go with --export")
    flown_by = PlanOptions.from_text(autopilot=autopilot, parameters=parameters)
    aircraft = chosen_vehicle(vehicle, quickest)
    if aircraft and aircraft.endurance_s:
        endurance = aircraft.endurance_s if endurance is None else min(endurance, aircraft.endurance_s)
    world = load_world(map_file)
    read_start(start, world)  # so that a fault in it is told before a model loads
    outputs = PlanOutputs(
        world, plot, export, flown_by, aircraft if vehicle else None, as_json, html, not task_ir_file, tune
    )
    if task_ir_file:
        given = GivenMission(read_record(TaskIR, task_ir_file), aircraft)
        planned = plan_mission(given, task_ir_file.name, world, start, endurance_s=endurance, airborne=airborne)
        raise typer.Exit(0 if outputs.deliver(planned, None) else 1)
    vera = vera_on(model, base_url, aircraft)

    def flies(sentence: str) -> bool:
        dialogue = MissionDialogue(vera, sentence, world, start, endurance_s=endurance, airborne=airborne)
        answer_questions(dialogue, answers or (), quiet=as_json, ask=asking)
        return outputs.deliver(dialogue.planned, dialogue.question)

    if instruction is not None:
        raise typer.Exit(0 if flies(instruction) else 1)
    for sentence in typed_missions():
        try:
            flies(sentence)
        except InputError as error:
            print_lines([f"error: {error}"], stderr=True)
