"""`uav-eval skills`: the second track, verified skills for reactive behaviour."""

import typer

from uav_eval.cli.skills.authoring import new, optimise, plan
from uav_eval.cli.skills.checking import check, repair, verify
from uav_eval.cli.skills.comparing import experiment, prompts, score, train
from uav_eval.cli.skills.guarding import guard


def register(app: typer.Typer) -> None:
    skills = typer.Typer(help="Verified skills for reactive behaviour (VASO).", no_args_is_help=True)
    for command in (check, verify, repair, guard, new, optimise, plan, experiment, prompts, score, train):
        skills.command()(command)
    app.add_typer(skills, name="skills")
