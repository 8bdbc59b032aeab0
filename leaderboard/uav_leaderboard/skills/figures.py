"""The skill track's figures. Completion is drawn wherever safety is."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from statistics import fmean

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from uav_leaderboard.figures.style import BLUE, GREEN, MUTED, ORANGE, PAGE_IN, fit
from uav_leaderboard.skills.tables import TITLES, kept_shares, stages
from uav_schemas.skills import Optimisation, PlanScore, SkillsResult


def curve(records: Sequence[Optimisation], measure: Callable[[PlanScore], float]) -> tuple[list[float], list[float]]:
    """At each step, over all platforms: the measure of the best text so far, and of that step's candidate."""
    best = [record.steps[0] for record in records]
    kept, tried = [], []
    for steps in zip(*(record.steps for record in records), strict=False):
        best = [step if step.kept else before for step, before in zip(steps, best, strict=True)]
        kept.append(fmean(measure(score) for step in best for score in step.validation))
        tried.append(fmean(measure(score) for step in steps for score in step.validation))
    return kept, tried


def draw_curve(result: SkillsResult) -> Figure:
    figure = Figure(figsize=(PAGE_IN, 2.3), layout="constrained")
    for axes, measure in zip(figure.subplots(1, 2, sharey=True), ("safety", "completion"), strict=True):
        for method, colour, dashes in (("vaso", BLUE, "-"), ("lad-vf", ORANGE, "--")):
            records = [record for record in result.optimisations if record.method == method]
            kept, tried = curve(records, attrgetter(measure))
            size = sum(len(record.steps[0].validation) for record in records)
            axes.plot(kept, dashes, color=colour, label=f"{TITLES[method]} (n = {size})")
            axes.plot(tried, "o", color=colour, markersize=3, alpha=0.6)
        axes.set(title=measure.capitalize(), xlabel="Optimisation step", ylim=(-0.03, 1.03))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(axis="y")
    axes.legend()
    return figure


def draw_specifications(result: SkillsResult) -> Figure:
    keys = list(kept_shares(result.methods[0].plans))
    figure = Figure(figsize=(PAGE_IN, 0.8 + 0.24 * len(keys)), layout="constrained")
    axes = figure.subplots()
    places, height = [*range(len(keys)), len(keys) + 0.5], 0.27
    for offset, colour, (title, plans) in zip((-1, 0, 1), (MUTED, BLUE, GREEN), stages(result).items(), strict=True):
        if plans:
            shares = kept_shares(plans)
            lengths = [*(fmean(shares.get(key, [0])) for key in keys), fmean(plan.completion for plan in plans)]
            bars = axes.barh([place + offset * height for place in places], lengths, height, color=colour, label=title)
            axes.bar_label(bars, [f"{length * 100:.0f}" for length in lengths], fontsize=4.5, padding=2)
    labels = [f"{fit(name.replace('_', ' '), 30)} ({fit(platform, 16)})" for platform, name in keys]
    axes.set_yticks(places, [*labels, "task completion"])
    axes.set(xlim=(0, 1.05), ylim=(places[-1] + 0.6, -0.6))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x")
    figure.legend(loc="outside upper center", ncols=3)
    return figure
