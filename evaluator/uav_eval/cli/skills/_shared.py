"""The options, inputs and outputs that the skill commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from uav_schemas.errors import InputError

if TYPE_CHECKING:
    from uav_agents.chat import ServerModel
    from uav_agents.skills import Platform
    from uav_schemas.skills import Controller

SkillArgument = Annotated[str, typer.Argument(help="A built-in skill, such as drive, or a SKILL.md or its folder.")]
PlanArgument = Annotated[Path, typer.Argument(help="A plan in the NuSMV subset.")]
SkillOption = Annotated[str | None, typer.Option(help="A skill, which gives the platform and the local rule.")]
PlatformOption = Annotated[str | None, typer.Option(help="A built-in platform, such as px4, or a TOML file.")]
RuleOption = Annotated[str | None, typer.Option(help="A local rule in LTL, in place of a skill's.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
PythonOption = Annotated[Path | None, typer.Option(help="Write the verified controller to this Python file.")]
LibraryOption = Annotated[Path, typer.Option(help="The library folder to write NAME/SKILL.md into.")]
ModelOption = Annotated[str, typer.Option(help="The model's name on the server.")]
UrlOption = Annotated[str, typer.Option(help="The server, such as http://127.0.0.1:8000/v1.")]
CacheOption = Annotated[Path | None, typer.Option(help="A folder for the model's replies; the same command resumes.")]
BudgetOption = Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help="Change a budget. Repeatable.")]
SetOption = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Such as steps=3. Repeatable.")]
FreeOption = Annotated[bool, typer.Option("--free", help="Do not hold replies to the platform's vocabulary.")]


def platform_and_rule(skill: str | None, platform: str | None, rule: str | None) -> tuple["Platform", str | None]:
    from uav_agents.skills import load_platform, load_skill, platform_of
    from uav_nl2stl.logic.spot_bridge import require_spot

    require_spot("uav-eval skills")
    if skill is not None:
        loaded = load_skill(skill)
        return platform_of(loaded, platform), loaded.local_rule if rule is None else rule
    if platform is None:
        raise InputError("give --skill or --platform")
    return load_platform(platform), rule


def pairs(changes: list[str] | None) -> dict[str, str]:
    return dict(change.partition("=")[::2] for change in changes or ())


def served_model(
    name: str, url: str, budget: list[str] | None, cache: Path | None = None, revision: str | None = None, seed: int = 0
) -> "ServerModel":
    from uav_agents import Budget
    from uav_agents.chat import ModelSpec, ServerModel
    from uav_schemas.files import validate

    spec = validate(ModelSpec, {"name": name, "base_url": url, "revision": revision}, "model")
    model = ServerModel(spec, validate(Budget, pairs(budget), "--budget"), seed=seed, cache=cache)
    model.check()
    return model


def write(path: Path | None, text: str | None, source: Path | None = None) -> None:
    from uav_schemas.files import write_atomically

    if path is not None and text is not None:
        if source is not None and path.resolve() == source.resolve():
            raise InputError(f"{path} is the plan itself; write to another file")
        write_atomically(path, text)


def finish_controller(controller: "Controller", as_json: bool) -> None:
    from uav_agents.skills.feedback import controller_text

    finish(controller.model_dump_json() if as_json else controller_text(controller), controller.plan is not None)


def finish(text: str, positive: bool) -> None:
    from uav_eval.cli._report import print_lines

    print_lines(text.split("\n"))
    raise typer.Exit(0 if positive else 1)
