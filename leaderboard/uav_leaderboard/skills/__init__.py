"""The skill track's page: the VASO paper's table, curve and bars, from `skills experiment` and `skills train`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from uav_leaderboard.section import Plate, Section
from uav_leaderboard.skills.figures import draw_curve, draw_specifications
from uav_leaderboard.skills.tables import TITLES, method_table, rule_table, specification_table
from uav_schemas.files import read_record
from uav_schemas.skills import FINE_TUNING_FILE, FineTuning, SkillsResult

__all__ = ["skills_section"]

_SUMMARY = (
    "A model writes reactive plans for a ground robot and a drone. Safety is the share of global specifications that "
    "the model checker proves of a plan; completion is the share of simulated runs in which its controller does the "
    "task. Read them together: a plan that stands still is safe."
)
_NOTES = (
    "The paper's figures are quoted from Yang et al., Automated Skill Optimization via Formal Verification for "
    "Embodied Agents, Table 2. They come from other models, tasks and specifications, so they give context and are "
    "no like-for-like comparison. Its direct query is GPT-4o-mini.",
    "A method of the paper that has no row was not run.",
)


def skills_section(files: Sequence[Path]) -> Section:
    results = [read_record(SkillsResult, file) for file in files if file.name != FINE_TUNING_FILE]
    tunings = [read_record(FineTuning, file) for file in files if file.name == FINE_TUNING_FILE]
    figures: list[Plate] = []
    for number, result in enumerate(results, start=1):
        suffix = f"-{number}" if len(results) > 1 else ""
        curve = (
            f"{result.model}: validation safety and completion of the best text so far. Dots are each step's candidate."
        )
        bars = f"{result.model}: the share of test plans that keep each specification, and that complete their task."
        figures += [
            Plate(f"skill-curve{suffix}", curve, partial(draw_curve, result)),
            Plate(f"skill-specifications{suffix}", bars, partial(draw_specifications, result)),
        ]
    details = (specification_table(results), rule_table(results)) if results else ()
    notes = (*map(_size, results), *map(_training, tunings), *_NOTES)
    tables = (method_table(results, tunings), *details)
    return Section("skills", "Verified skills", _SUMMARY, tables, tuple(figures), notes)


def _training(tuning: FineTuning) -> str:
    stages = (
        f"{TITLES.get(stage.result.name, stage.result.name)}, {len(stage.losses)} epochs on {stage.lessons} lessons"
        for stage in tuning.stages[1:]
    )
    return f"{tuning.model} was fine-tuned: {'; then '.join(stages)}."


def _size(result: SkillsResult) -> str:
    settings = result.settings
    return (
        f"{result.model}: {len(result.methods[0].plans)} test tasks with one plan each, {settings.episodes} simulated "
        f"runs of each plan, {settings.steps} optimisation steps of {settings.batch} train tasks, at most "
        f"{settings.tries} answers for a plan, and {result.calls} requests in all. Replies were "
        f"{'held to the vocabulary of each platform' if settings.constrained else 'not constrained'}. "
        f"{result.answering or ''}"
    ).strip()
