"""Figures that set the methods of a board side by side."""

from collections import Counter
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from uav_leaderboard.boards import Board
from uav_leaderboard.entries import Entry
from uav_leaderboard.figures import style
from uav_leaderboard.protocol import MethodRole
from uav_leaderboard.tables.model import Estimate
from uav_schemas.result import Failure

# Colour gives the family and hatching the member, since no palette keeps fourteen colours apart.
FAMILIES = {
    style.VERMILION: (Failure.STL_VIOLATION, Failure.LTL_VIOLATION, Failure.INVALID_TRAJECTORY),
    style.ORANGE: (Failure.UNSAT_MISSED, Failure.CLARIFICATION_MISSED),
    style.PURPLE: (Failure.SEMANTIC_MISS, Failure.ENTITY_ERROR, Failure.SYNTAX_ERROR),
    style.SKY: (Failure.FALSE_CLARIFICATION, Failure.FALSE_UNSAT, Failure.WRONG_REFUSAL),
    style.MUTED: (Failure.TIMEOUT, Failure.NO_ANSWER, Failure.REPAIR_REGRESSION),
}
PAINTS = {
    failure: (colour, hatch)
    for colour, members in FAMILIES.items()
    for failure, hatch in zip(members, ("", "//////", "......"), strict=False)
}


def draw_taxonomy(board: Board) -> Figure:
    """Each method's failures as shares of all tasks, after the first round and at the end."""
    entries = _shown(board)
    figure = Figure(figsize=(style.PAGE_IN, 1.15 + 0.27 * len(entries)), layout="constrained")
    first, final = figure.subplots(1, 2, sharex=True, sharey=True)
    seen: set[Failure] = set()
    for axes, title, field in ((first, "First round", "first_failure"), (final, "Final answer", "failure")):
        for row, entry in enumerate(entries):
            counts = Counter(getattr(score, field) for score in entry.scores)
            left = 0.0
            for failure, (colour, hatch) in PAINTS.items():
                if share := 100 * counts[failure] / len(entry.scores):
                    axes.barh(row, share, 0.66, left, fc=colour, ec="white", hatch=hatch, lw=0.4)
                    left += share
                    seen.add(failure)
            axes.annotate(f"{left:.1f}", (left, row), (3, 0), textcoords="offset points", va="center", fontsize=6)
        axes.set(title=title, xlabel="Tasks failed (%)", xlim=(0, 112), xticks=range(0, 101, 20))
        axes.set_ylim(len(entries) - 0.4, -0.6)
        axes.grid(axis="x")
        axes.tick_params(axis="y", length=0, labelcolor=style.INK)
    first.set_yticks(range(len(entries)), [_two_lines(entry) for entry in entries])
    handles = [
        Patch(fc=colour, ec="white", hatch=hatch, label=_in_words(failure))
        for failure, (colour, hatch) in PAINTS.items()
        if failure in seen
    ]
    if handles:
        figure.legend(handles=handles, loc="outside lower center", ncols=5, handleheight=1.1)
    return figure


def draw_tradeoff(board: Board) -> Figure:
    """ESS against FSR, with intervals. A method that never says SAT has no FSR, and is named in the legend alone."""
    entries = _shown(board)
    figure = Figure(figsize=(style.PAGE_IN, max(3.0, 0.4 + 0.25 * len(entries))), layout="constrained")
    axes = figure.subplots()
    colours = cycle((style.BLUE, style.VERMILION, style.GREEN, style.ORANGE, style.PURPLE, style.SKY))
    for entry, marker in zip(entries, cycle("osD^vPX")):
        control = entry.role is MethodRole.CONTROL
        _point(axes, entry, marker, style.MUTED if control else next(colours), hollow=control)
    axes.set(xlim=(-3, 103), ylim=(-3, 103), xlabel="FSR: flights falsely called safe (%)")
    axes.set(ylabel="ESS: feasible tasks flown safely (%)", title="Top left is best")
    axes.grid()
    figure.legend(loc="outside right center", labelspacing=0.7)
    return figure


def _point(axes: Axes, entry: Entry, marker: str, colour: str, hollow: bool) -> None:
    fsr, ess = entry.measure("fsr"), entry.measure("ess")
    if not (isinstance(fsr, Estimate) and isinstance(ess, Estimate)):
        missing = "ESS" if isinstance(fsr, Estimate) else "FSR"
        axes.plot([], [], " ", label=f"{_two_lines(entry)}: {missing} is N/A")
        return
    x, y = 100 * fsr.value, 100 * ess.value
    if fsr.low is not None and fsr.high is not None:
        axes.plot([100 * fsr.low, 100 * fsr.high], [y, y], color=colour, lw=0.8, alpha=0.7)
    if ess.low is not None and ess.high is not None:
        axes.plot([x, x], [100 * ess.low, 100 * ess.high], color=colour, lw=0.8, alpha=0.7)
    face = "white" if hollow else colour
    axes.plot(x, y, marker, color=colour, mfc=face, ms=5, mew=0.8, zorder=3, label=_two_lines(entry))


def _in_words(failure: Failure) -> str:
    return " ".join(word.upper() if word in ("stl", "ltl", "unsat") else word for word in failure.split("_"))


def _shown(board: Board) -> list[Entry]:
    return board.having(MethodRole.MAIN, MethodRole.CONTROL) or list(board.entries)


def _two_lines(entry: Entry) -> str:
    # A legend leaves out a label that starts with an underscore, so such a one gets a space before it.
    lines = "\n".join(style.fit(text, 44) for text in (entry.label, entry.detail) if text)
    return f" {lines}" if lines.startswith("_") else lines
