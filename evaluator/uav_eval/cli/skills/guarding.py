"""The command that flies a mission under a verified guard."""

from pathlib import Path
from typing import Annotated

import typer

from uav_eval.cli.skills._shared import JsonOption, PlatformOption, RuleOption, SkillOption, finish, platform_and_rule


def guard(
    scenario: Annotated[Path, typer.Argument(help="JSON with a task_ir, a start and events.")],
    map_file: Annotated[Path, typer.Option("--map", metavar="FILE", help="The map, without the events.")],
    plan: Annotated[Path | None, typer.Option(help="The guard's plan, in place of the built-in one.")] = None,
    skill: SkillOption = None,
    platform: PlatformOption = None,
    rule: RuleOption = None,
    vehicle: Annotated[str | None, typer.Option(help="A preset or a JSON file, for the planner.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Plan a mission, fly it through intruders, battery drops and closed pads under a guard, and verify the flight."""
    from uav_agents.skills import load_plan
    from uav_agents.skills.guard.flight import DEFAULT_GUARD, guard_flight, guarded_text
    from uav_nl2stl.world import load_world
    from uav_schemas.files import read_record
    from uav_schemas.guard import GuardScenario
    from uav_schemas.vehicle import load_vehicle

    robot, rule = platform_and_rule(skill or (None if platform else "flight-guard"), platform, rule)
    flight = guard_flight(
        load_plan(plan or DEFAULT_GUARD, robot),
        read_record(GuardScenario, scenario),
        load_world(map_file),
        rule,
        vehicle=None if vehicle is None else load_vehicle(vehicle),
    )
    finish(flight.model_dump_json() if as_json else guarded_text(flight), flight.finished and flight.mission.passed)
