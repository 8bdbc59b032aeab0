"""The commands that need no model."""

from pathlib import Path
from typing import Annotated

import typer

from uav_eval.cli.skills._shared import (
    JsonOption,
    PlanArgument,
    PlatformOption,
    PythonOption,
    RuleOption,
    SkillOption,
    finish,
    finish_controller,
    platform_and_rule,
    write,
)


def check(
    skill: SkillOption = None, platform: PlatformOption = None, rule: RuleOption = None, as_json: JsonOption = False
) -> None:
    """Decide whether any plan can keep a local rule together with the global specifications."""
    from uav_agents.skills import check_rule
    from uav_agents.skills.feedback import feasibility_text

    robot, rule = platform_and_rule(skill, platform, rule)
    feasibility = check_rule("true" if rule is None else rule, robot)
    finish(feasibility.model_dump_json() if as_json else feasibility_text(feasibility, robot), feasibility.realizable)


def verify(
    plan: PlanArgument,
    skill: SkillOption = None,
    platform: PlatformOption = None,
    rule: RuleOption = None,
    smv: Annotated[Path | None, typer.Option(help="Also write the whole model to this file, for NuSMV.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Model-check a plan, with a counterexample for each specification that it violates."""
    from uav_agents.skills import load_plan, to_smv, verify_plan
    from uav_agents.skills.feedback import verdict_text

    robot, rule = platform_and_rule(skill, platform, rule)
    checked = load_plan(plan, robot)
    verdict = verify_plan(checked, rule)
    write(smv, to_smv(checked, rule), plan)
    finish(verdict.model_dump_json() if as_json else verdict_text(verdict, checked), verdict.verified)


def repair(
    plan: PlanArgument,
    skill: SkillOption = None,
    platform: PlatformOption = None,
    rule: RuleOption = None,
    python: PythonOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn a plan into a verified controller, mending its guards if need be, or refuse. No model is used."""
    from uav_agents.skills import build_controller, load_plan

    robot, rule = platform_and_rule(skill, platform, rule)
    controller = build_controller(load_plan(plan, robot), rule)
    write(python, controller.python, plan)
    finish_controller(controller, as_json)
