"""`uav-eval skills`: the second track, verified skills for reactive behaviour."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from uav_schemas.errors import InputError

if TYPE_CHECKING:
    from uav_agents.chat import ServerModel
    from uav_agents.skills import Platform
    from uav_schemas.skills import Controller

SkillArgument = Annotated[str, typer.Argument(help="drive, aerial-nav, or a SKILL.md or its folder.")]
PlanArgument = Annotated[Path, typer.Argument(help="A plan in the NuSMV subset.")]
SkillOption = Annotated[str | None, typer.Option(help="A skill, which gives the platform and the local rule.")]
PlatformOption = Annotated[str | None, typer.Option(help="jackal, px4, or a platform's TOML file.")]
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


def register(app: typer.Typer) -> None:
    skills = typer.Typer(help="Verified skills for reactive behaviour (VASO).", no_args_is_help=True)
    for command in (check, verify, repair, new, optimise, plan, experiment):
        skills.command()(command)
    app.add_typer(skills, name="skills")


def check(
    skill: SkillOption = None, platform: PlatformOption = None, rule: RuleOption = None, as_json: JsonOption = False
) -> None:
    """Decide whether any plan can keep a local rule together with the global specifications."""
    from uav_agents.skills import check_rule
    from uav_agents.skills.feedback import feasibility_text

    robot, rule = _target(skill, platform, rule)
    feasibility = check_rule("true" if rule is None else rule, robot)
    _finish(feasibility.model_dump_json() if as_json else feasibility_text(feasibility, robot), feasibility.realizable)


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

    robot, rule = _target(skill, platform, rule)
    checked = load_plan(plan, robot)
    verdict = verify_plan(checked, rule)
    _write(smv, to_smv(checked, rule), plan)
    _finish(verdict.model_dump_json() if as_json else verdict_text(verdict, checked), verdict.verified)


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

    robot, rule = _target(skill, platform, rule)
    controller = build_controller(load_plan(plan, robot), rule)
    _write(python, controller.python, plan)
    _finish_controller(controller, as_json)


def new(
    name: Annotated[str, typer.Argument(help="Lower-case letters, digits and hyphens.")],
    task: Annotated[str, typer.Argument(help="What the skill is for.")],
    platform: Annotated[str, typer.Option(help="jackal, px4, or a platform's TOML file.")],
    library: LibraryOption,
    model: ModelOption,
    base_url: UrlOption,
    free: FreeOption = False,
    budget: BudgetOption = None,
) -> None:
    """Have a model write a skill, asking again until its local rule is realizable."""
    from uav_agents.skills import Author, generate_rule, save_skill, write_skill
    from uav_agents.skills.library import vacant_path

    robot, _ = _target(None, platform, None)
    vacant_path(library, name)
    author = Author(_served(model, base_url, budget), robot, constrained=not free)
    generation = generate_rule(author, task)
    lines = [f"{attempt.text}: {attempt.problem or 'realizable'}" for attempt in generation.attempts]
    if generation.accepted:
        lines.append(f"Wrote {save_skill(write_skill(author, name, task, generation.accepted), library)}")
    _finish("\n".join(lines), generation.accepted is not None)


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

    settings = validate(SkillSettings, _pairs(setting), "--set")
    robot, rule = _target(skill, platform, None)
    if not (feasibility := check_rule(rule, robot)).realizable:
        _finish(feasibility_text(feasibility, robot), False)
    served = _served(model, base_url, budget, cache or library / ".cache")
    best, record = optimise_skill(Author(served, robot, constrained=settings.constrained), load_skill(skill), settings)
    require_replaceable(best, [step.text for step in record.steps], library)
    _finish(f"{optimisation_text(record)}\nWrote {save_skill(best, library)}", True)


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

    robot, _ = _target(skill, platform, None)
    author = Author(_served(model, base_url, budget, cache), robot, constrained=not free)
    controller = synthesise(author, load_skill(skill), task, tries=tries, repair=repair)
    _write(python, controller.python)
    _finish_controller(controller, as_json)


def experiment(
    out: Annotated[Path, typer.Option(help="The folder for skills.json. The same command resumes there.")],
    model: ModelOption,
    base_url: UrlOption,
    revision: Annotated[str | None, typer.Option(help="The commit or hash of the model, for the record.")] = None,
    platform: Annotated[list[str] | None, typer.Option(help="Repeatable; by default jackal and px4.")] = None,
    setting: SetOption = None,
    budget: BudgetOption = None,
    seed: int = 0,
    cache: Annotated[Path | None, typer.Option(help="For the model's replies; by default OUT/cache.")] = None,
) -> None:
    """Run VASO and its baselines. `uav-eval leaderboard OUT` then makes the tables and figures."""
    from uav_agents.skills import run_experiment
    from uav_eval.cli._report import print_lines
    from uav_schemas.files import validate
    from uav_schemas.skills import SKILLS_RESULT_FILE, SkillSettings

    settings = validate(SkillSettings, _pairs(setting), "--set")
    robots = [_target(None, source, None)[0] for source in platform or ("jackal", "px4")]
    served = _served(model, base_url, budget, cache or out / "cache", revision, seed)
    result = run_experiment(served, robots, settings, lambda stage: print_lines([stage], stderr=True))
    _write(out / SKILLS_RESULT_FILE, result.model_dump_json(indent=1) + "\n")
    _finish(f"Wrote {out / SKILLS_RESULT_FILE}", True)


def _target(skill: str | None, platform: str | None, rule: str | None) -> tuple["Platform", str | None]:
    from uav_agents.skills import load_platform, load_skill, platform_of
    from uav_nl2stl.logic.spot_bridge import require_spot

    require_spot("uav-eval skills")
    if skill is not None:
        loaded = load_skill(skill)
        return platform_of(loaded, platform), loaded.local_rule if rule is None else rule
    if platform is None:
        raise InputError("give --skill or --platform")
    return load_platform(platform), rule


def _pairs(changes: list[str] | None) -> dict[str, str]:
    return dict(change.partition("=")[::2] for change in changes or ())


def _served(
    name: str, url: str, budget: list[str] | None, cache: Path | None = None, revision: str | None = None, seed: int = 0
) -> "ServerModel":
    from uav_agents import Budget
    from uav_agents.chat import ModelSpec, ServerModel
    from uav_schemas.files import validate

    spec = validate(ModelSpec, {"name": name, "base_url": url, "revision": revision}, "model")
    model = ServerModel(spec, validate(Budget, _pairs(budget), "--budget"), seed=seed, cache=cache)
    model.check()
    return model


def _write(path: Path | None, text: str | None, source: Path | None = None) -> None:
    from uav_schemas.files import write_atomically

    if path is not None and text is not None:
        if source is not None and path.resolve() == source.resolve():
            raise InputError(f"{path} is the plan itself; write to another file")
        write_atomically(path, text)


def _finish_controller(controller: "Controller", as_json: bool) -> None:
    from uav_agents.skills.feedback import controller_text

    _finish(controller.model_dump_json() if as_json else controller_text(controller), controller.plan is not None)


def _finish(text: str, positive: bool) -> None:
    from uav_eval.cli._report import print_lines

    print_lines(text.split("\n"))
    raise typer.Exit(0 if positive else 1)
