"""The commands in which a model writes a skill or a plan."""

from pathlib import Path
from typing import Annotated

import typer

from uav_eval.cli.skills import _shared
from uav_eval.cli.skills._shared import (
    BudgetOption,
    CacheOption,
    FreeOption,
    JsonOption,
    LibraryOption,
    ModelOption,
    PlatformOption,
    PythonOption,
    SetOption,
    SkillArgument,
    UrlOption,
    finish,
    finish_controller,
    pairs,
    platform_and_rule,
    write,
)


def new(
    name: Annotated[str, typer.Argument(help="Lower-case letters, digits and hyphens.")],
    task: Annotated[str, typer.Argument(help="What the skill is for.")],
    platform: Annotated[str, typer.Option(help="A built-in platform, such as px4, or a TOML file.")],
    library: LibraryOption,
    model: ModelOption,
    base_url: UrlOption,
    free: FreeOption = False,
    budget: BudgetOption = None,
) -> None:
    """Have a model write a skill, asking again until its local rule is realizable."""
    from uav_agents.skills import Author, generate_rule, save_skill, write_skill
    from uav_agents.skills.library import vacant_path

    robot, _ = platform_and_rule(None, platform, None)
    vacant_path(library, name)
    author = Author(_shared.served_model(model, base_url, budget), robot, constrained=not free)
    generation = generate_rule(author, task)
    lines = [f"{attempt.text}: {attempt.problem or 'realizable'}" for attempt in generation.attempts]
    if generation.accepted:
        lines.append(f"Wrote {save_skill(write_skill(author, name, task, generation.accepted), library)}")
    finish("\n".join(lines), generation.accepted is not None)


def optimise(
    skill: SkillArgument,
    library: LibraryOption,
    model: ModelOption,
    base_url: UrlOption,
    platform: PlatformOption = None,
    setting: SetOption = None,
    budget: BudgetOption = None,
    cache: Annotated[Path | None, typer.Option(help="For the model's replies; by default LIBRARY/.cache.")] = None,
) -> None:
    """Rewrite a skill's contract from counterexamples, and keep the best on validation. The same command resumes."""
    from uav_agents.skills import Author, check_rule, load_skill, optimise_skill, save_skill
    from uav_agents.skills.feedback import feasibility_text, optimisation_text
    from uav_agents.skills.library import require_replaceable
    from uav_schemas.files import validate
    from uav_schemas.skills import SkillSettings

    settings = validate(SkillSettings, pairs(setting), "--set")
    robot, rule = platform_and_rule(skill, platform, None)
    if not (feasibility := check_rule(rule, robot)).realizable:
        finish(feasibility_text(feasibility, robot), False)
    served = _shared.served_model(model, base_url, budget, cache or library / ".cache")
    best, record = optimise_skill(Author(served, robot, constrained=settings.constrained), load_skill(skill), settings)
    require_replaceable(best, [step.text for step in record.steps], library)
    finish(f"{optimisation_text(record)}\nWrote {save_skill(best, library)}", True)


def plan(
    skill: SkillArgument,
    task: Annotated[str, typer.Argument(help="What to do, in plain language.")],
    model: ModelOption,
    base_url: UrlOption,
    platform: PlatformOption = None,
    tries: Annotated[int, typer.Option(min=1, help="Answers of the model, each after the counterexamples.")] = 3,
    repair: Annotated[bool, typer.Option(help="Mend symbolically what the model cannot.")] = True,
    free: FreeOption = False,
    budget: BudgetOption = None,
    cache: CacheOption = None,
    python: PythonOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have a model plan a task with a skill. The answer is a verified controller or a refusal."""
    from uav_agents.skills import Author, load_skill, synthesise

    robot, _ = platform_and_rule(skill, platform, None)
    author = Author(_shared.served_model(model, base_url, budget, cache), robot, constrained=not free)
    controller = synthesise(author, load_skill(skill), task, tries=tries, repair=repair)
    write(python, controller.python)
    finish_controller(controller, as_json)
