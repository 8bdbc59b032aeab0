"""The case studies as figures."""

import json

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from uav_leaderboard.cases import CaseKind, CaseStudy
from uav_leaderboard.figures import style
from uav_leaderboard.figures.mission import draw_flight, draw_legend, mark_start, mission_layout
from uav_leaderboard.figures.plan_view import draw_plan_view
from uav_leaderboard.margins import curves, is_invariant, trace_of
from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import as_trajectory
from uav_schemas import Diagnostic

LINE_IN = 0.112
PANEL_LETTERS = 56


def draw_case(case: CaseStudy) -> Figure:
    task, world, gold = case.mission.task, case.mission.world, case.mission.gold
    figure, plan, side, key = mission_layout(f"“{task.natural_language_instruction}”")
    if case.kind is CaseKind.UNSAT:
        start = task.initial_state
        handles = [mark_start(plan, start.x, start.y)]
        routes = [np.array([[start.x, start.y]])]
        _write(side, [("The answer: UNSAT", case.prediction.message or "", style.GREEN)])
    else:
        final = as_trajectory(case.prediction.trajectory)
        handles, routes = draw_flight(plan, final, "repaired flight"), [final[:, 1:3]]
        if case.rejected and case.verdict:
            rejected = as_trajectory(case.rejected.trajectory)
            routes.append(rejected[:, 1:3])
            handles[1:1] = _draw_rejected(plan, rejected, case.verdict)
            _draw_margins(side, case, case.verdict, rejected, final)
        else:
            _write(side, _syntax_story(case))
    draw_legend(key, handles + draw_plan_view(plan, world, gold, routes))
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


def _write(panel: Axes, blocks: list[tuple[str, str, str]]) -> None:
    """Headed paragraphs in place of a chart, sharing its lines equally."""
    panel.set_axis_off()
    page = panel.get_figure(root=True)
    assert page is not None
    step, top = LINE_IN / page.get_figheight(), panel.get_position().y1 + 0.05
    lines = max(int((top - 0.21) / step / max(len(blocks), 1) - 1.8), 1)
    for heading, text, colour in blocks:
        body = style.fit(text, PANEL_LETTERS, lines)
        page.text(0.565, top, heading, va="top", weight="bold", color=colour, fontsize=7)
        page.text(0.565, top - 1.2 * step, body, va="top", family="monospace", fontsize=6.2, linespacing=1.3)
        top -= (body.count("\n") + 2.8) * step


def _draw_rejected(plan: Axes, flight: Floats, verdict: Diagnostic) -> list[Artist]:
    lines = plan.plot(*flight[:, 1:3].T, color=style.VERMILION, ls="--", lw=1.2, zorder=5.5, label="rejected flight")
    for point in verdict.counterexample_trace[:1]:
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
            values = np.where(np.isfinite(curve.values), curve.values, np.nan)
            axes.plot(trace.times, values, color=colour, ls=dashes, lw=1.2)
        if margin is not None:
            label = f"robustness {margin:+.3g} {clause.unit}".replace("-", "−")
            axes.plot([], [], color=colour, ls=dashes, lw=1.2, label=label)
    axes.axhline(0, color=style.INK, lw=0.6)
    # Linear near 0 and logarithmic beyond, so that a graze shows beside a wide berth.
    axes.set_yscale("symlog", linthresh=1, linscale=0.6)
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:g}".replace("-", "−"))
    axes.set_title(style.fit(clause.clause, 42), fontsize=7)
    what = "Margin" if is_invariant(clause.clause) else "Depth in each place"
    axes.set(xlabel="Time (s)", ylabel=f"{what} ({clause.unit})")
    axes.legend(fontsize=6, handlelength=1.5, frameon=True, edgecolor="none")
