"""The case studies as figures."""

import json

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from uav_leaderboard.cases import CaseKind, CaseStudy
from uav_leaderboard.figures import style
from uav_leaderboard.figures.mission import draw_flight, mark_start
from uav_leaderboard.figures.plan_view import draw_plan_view
from uav_leaderboard.margins import curves, is_invariant, trace_of
from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import as_trajectory
from uav_schemas import Diagnostic

PROSE_LETTERS, CODE_LETTERS = 56, 54
TEXT_PT, LINE_IN = 7.0, 0.122
MAP_IN, KEY_IN, CHART_IN = 3.1, 0.62, 1.45


def draw_case(case: CaseStudy) -> Figure:
    """One column wide, from the top: the instruction, the map, its key, and the margins or the story."""
    task, margins = case.mission.task, case.verdict is not None
    story = [("The answer: UNSAT", case.prediction.message or "", style.GREEN)] if case.kind is CaseKind.UNSAT else []
    story = [(title, style.fit(text, CODE_LETTERS, 5), ink) for title, text, ink in story or _syntax_story(case)]
    words = style.fit(f"“{task.natural_language_instruction}”", PROSE_LETTERS, 9)
    foot_in = CHART_IN if margins else sum(text.count("\n") + 2.6 for _, text, _ in story) * LINE_IN
    height_in = (words.count("\n") + 1.9) * LINE_IN + MAP_IN + KEY_IN + foot_in
    figure = Figure(figsize=(style.COLUMN_IN, height_in))
    figure.text(0.01, 1 - 0.04 / height_in, words, va="top", fontsize=TEXT_PT, linespacing=1.3)

    def band(bottom_in: float, tall_in: float, left: float = 0.15) -> Axes:
        return figure.add_axes((left, bottom_in / height_in, 0.975 - left, tall_in / height_in))

    plan, key = band(foot_in + KEY_IN + 0.38, MAP_IN - 0.38), band(foot_in, KEY_IN, 0.01)
    key.set_axis_off()
    if case.kind is CaseKind.UNSAT:
        start = task.initial_state
        handles, routes = [mark_start(plan, start.x, start.y)], [np.array([[start.x, start.y]])]
    else:
        final = as_trajectory(case.prediction.trajectory)
        handles, routes = draw_flight(plan, final, "repaired flight"), [final[:, 1:3]]
        if case.rejected and case.verdict:
            rejected = as_trajectory(case.rejected.trajectory)
            routes.append(rejected[:, 1:3])
            handles[1:1] = _draw_rejected(plan, rejected, case.verdict)
            _draw_margins(band(0.36, CHART_IN - 0.58), case, case.verdict, rejected, final)
    for title, text, ink in [] if margins else story:
        figure.text(0.01, foot_in / height_in, title, va="top", weight="bold", color=ink, fontsize=TEXT_PT)
        top = (foot_in - 1.1 * LINE_IN) / height_in
        figure.text(0.01, top, text, va="top", family="monospace", fontsize=TEXT_PT, linespacing=1.3)
        foot_in -= (text.count("\n") + 2.6) * LINE_IN
    handles += draw_plan_view(plan, case.mission.gold, routes)
    layout = {"columnspacing": 0.8, "handlelength": 1.3, "handletextpad": 0.4, "labelspacing": 0.25}
    key.legend(handles=handles, loc="upper left", ncols=3, borderaxespad=0, borderpad=0, **layout)
    return figure


def _syntax_story(case: CaseStudy) -> list[tuple[str, str, str]]:
    assert case.rejected is not None
    first, final = case.rejected, case.prediction
    written = first.specification and (
        first.specification.stl or first.specification.task_ir or first.specification.ltl
    )
    story = [
        ("The first answer", first.output or written, style.VERMILION),
        ("The diagnostic", first.diagnostic and first.diagnostic.repair_hint, style.MUTED),
        (f"After repair, in round {len(final.rounds or ())}", final.stl or final.task_ir or final.ltl, style.GREEN),
    ]
    return [
        (title, text if isinstance(text, str) else json.dumps(text), colour) for title, text, colour in story if text
    ]


def _draw_rejected(plan: Axes, flight: Floats, verdict: Diagnostic) -> list[Artist]:
    lines = plan.plot(*flight[:, 1:3].T, color=style.VERMILION, ls="--", lw=1.2, zorder=5.5, label="rejected flight")
    for point in verdict.violations[:1]:
        lines += plan.plot(
            point.x, point.y, "X", ms=7, color=style.VERMILION, mec="white", mew=0.6, zorder=9, label="violation"
        )
    return list(lines)


def _draw_margins(axes: Axes, case: CaseStudy, verdict: Diagnostic, rejected: Floats, final: Floats) -> None:
    """The broken clause over time, before and after the repair."""
    clause = next(clause for clause in verdict.clauses if clause.clause == verdict.violated_clause)
    judged = case.score.diagnostic.clauses if case.score.diagnostic else ()
    mended = next((other.margin for other in judged if other.clause == clause.clause), None)
    moments_s = [point.t for point in verdict.counterexample_trace]
    for flight, moments, margin, colour, dashes in (
        (rejected, moments_s, clause.margin, style.VERMILION, "--"),
        (final, [], mended, style.BLUE, "-"),
    ):
        trace = trace_of(flight, case.mission.world, moments)
        for curve in curves(clause.clause, clause.unit, trace):
            values = np.where(np.isfinite(curve), curve, np.nan)
            axes.plot(trace.times, values, color=colour, ls=dashes, lw=1.2)
        if margin is not None:
            label = f"robustness {margin:+.3g} {clause.unit}".replace("-", "−")
            axes.plot([], [], color=colour, ls=dashes, lw=1.2, label=label)
    axes.axhline(0, color=style.INK, lw=0.6)
    # Linear near 0 and logarithmic beyond, so that a graze shows beside a wide berth.
    axes.set_yscale("symlog", linthresh=1, linscale=0.6)
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}".replace("-", "−"))
    axes.set_title(style.fit(clause.clause, 40), fontsize=7)
    what = "Margin" if is_invariant(clause.clause) else "Depth in each place"
    axes.set(xlabel="Time (s)", ylabel=f"{what} ({clause.unit})")
    axes.legend(handlelength=1.5, frameon=True, edgecolor="none")
