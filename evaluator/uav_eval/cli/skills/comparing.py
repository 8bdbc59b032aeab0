"""The commands that compare methods and models."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from uav_eval.cli.skills import _shared
from uav_eval.cli.skills._shared import (
    BudgetOption,
    ModelOption,
    SetOption,
    UrlOption,
    finish,
    pairs,
    platform_and_rule,
    write,
)

SuiteOption = Annotated[list[str] | None, typer.Option(help="Repeatable; by default jackal_depot and px4_field.")]
SplitOption = Annotated[Literal["train", "validation", "test"], typer.Option(help="Which tasks.")]
_SUITE = ("jackal_depot", "px4_field")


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

    settings = validate(SkillSettings, pairs(setting), "--set")
    robots = [platform_and_rule(None, source, None)[0] for source in platform or ("jackal", "px4")]
    served = _shared.served_model(model, base_url, budget, cache or out / "cache", revision, seed)
    result = run_experiment(served, robots, settings, lambda stage: print_lines([stage], stderr=True))
    write(out / SKILLS_RESULT_FILE, result.model_dump_json(indent=1) + "\n")
    finish(f"Wrote {out / SKILLS_RESULT_FILE}", True)


def train(
    method: Annotated[Literal["rlvf", "roboinstruct"], typer.Argument(help="The baseline.")],
    model: Annotated[str, typer.Option(help="A Hugging Face causal model, or its folder.")],
    out: Annotated[Path, typer.Option(help="The folder for the trained model and its scores.")],
    platform: SuiteOption = None,
    setting: SetOption = None,
) -> None:
    """Fine-tune a model as RLVF or RoboInstruct does, and score it before and after. Needs the train extra."""
    from uav_agents.skills.first_try import scores_text, summary_text
    from uav_agents.skills.training.fine_tuning import fine_tune
    from uav_eval.cli._report import print_lines
    from uav_schemas.files import validate
    from uav_schemas.skills import FineTuningSettings

    settings = validate(FineTuningSettings, pairs(setting), "--set")
    robots = [platform_and_rule(None, source, None)[0] for source in platform or _SUITE]
    record = fine_tune(method, model, robots, settings, out, lambda stage: print_lines([stage], stderr=True))
    *earlier, trained = (stage.result for stage in record.stages)
    before = (f"Before it, {result.name}: {summary_text(result.plans)}" for result in earlier)
    finish("\n".join([scores_text({f"{plan.platform}: {plan.task}": plan for plan in trained.plans}), *before]), True)


def prompts(
    out: Annotated[Path, typer.Option(help="The folder for one file of prompts for each platform.")],
    platform: SuiteOption = None,
    split: SplitOption = "test",
) -> None:
    """Write the prompts of the direct query, for a model that has no server here."""
    from uav_agents.skills import load_platform
    from uav_agents.skills.first_try import write_prompts

    paths = write_prompts([load_platform(source) for source in platform or _SUITE], split, out)
    finish("\n".join(f"Wrote {path}" for path in paths), True)


def score(
    answers: Annotated[Path, typer.Argument(help='JSON Lines of {"key": ..., "plan": ...}.')],
    platform: SuiteOption = None,
    split: SplitOption = "test",
) -> None:
    """Score answers to the prompts. A plan passes if it keeps every specification and completes every run."""
    from uav_agents.skills.first_try import score_answers, scores_text

    robots = [platform_and_rule(None, source, None)[0] for source in platform or _SUITE]
    finish(scores_text(score_answers(answers, robots, split)), True)
