"""`uav-eval skills`: the second track, verified skills for reactive behaviour."""

import typer

from uav_eval.cli.skills.authoring import new, optimise, plan
from uav_eval.cli.skills.checking import check, repair, verify
from uav_eval.cli.skills.comparing import experiment, prompts, score


def register(app: typer.Typer) -> None:
    skills = typer.Typer(help="Verified skills for reactive behaviour (VASO).", no_args_is_help=True)
    for command in (check, verify, repair, new, optimise, plan, experiment, prompts, score):
        skills.command()(command)
    app.add_typer(skills, name="skills")
