"""The diagram of VERA-UAV's loop."""

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

from uav_leaderboard.figures.style import BLUE, GREEN, INK, MUTED, ORANGE, PAGE_IN, VERMILION

WIDTH, HEIGHT = 13.0, 7.0
STAGES_Y, REPAIR_Y, REFUSAL_Y = 17.5, 4.5, 30.0
STAGES = (
    ("Mission", "instruction,\nmap, start", MUTED),
    ("Propose", "a model writes\na typed TaskIR", ORANGE),
    ("Check", "types, places,\nfaithfulness", BLUE),
    ("Compile, plan", "LTL and STL,\nlattice search", BLUE),
    ("Verify", "robustness and\nexact geometry", BLUE),
    ("SAT", "a verified\nflight", GREEN),
)


def draw_pipeline() -> Figure:
    figure = Figure(figsize=(PAGE_IN, 2.45))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 100), ylim=(0, 35))
    axes.set_axis_off()
    x = [7.5 + 17 * index for index in range(len(STAGES))]
    for index, (title, body, colour) in enumerate(STAGES):
        _box(axes, x[index], STAGES_Y, title, body, colour)
        if index:
            _arrow(axes, [(x[index - 1] + WIDTH / 2, STAGES_Y), (x[index] - WIDTH / 2, STAGES_Y)], INK)

    top, bottom = STAGES_Y + HEIGHT / 2, STAGES_Y - HEIGHT / 2
    _box(axes, x[2], REFUSAL_Y, "Clarify", "a question and\nthe candidates", GREEN)
    _box(axes, x[3], REFUSAL_Y, "UNSAT", "the conflict and\nits certificate", GREEN)
    for index, label in ((2, "unclear"), (3, "impossible")):
        _arrow(axes, [(x[index], top), (x[index], REFUSAL_Y - HEIGHT / 2)], INK)
        axes.text(x[index] + 0.8, top + 2.4, label, fontsize=6, color=MUTED, va="center")

    _box(axes, x[3], REPAIR_Y, "Diagnostic", "clause, time,\ncounterexample", VERMILION)
    _box(axes, x[1], REPAIR_Y, "Repair", "by the model,\nthen symbolic", ORANGE)
    rail = bottom - 2.4
    for index, offset in ((2, -3), (4, 3)):
        corners = [(x[index], bottom), (x[index], rail), (x[3] + offset, rail), (x[3] + offset, REPAIR_Y + HEIGHT / 2)]
        _arrow(axes, corners, VERMILION)
    _arrow(axes, [(x[3], bottom), (x[3], REPAIR_Y + HEIGHT / 2)], VERMILION)
    axes.text(x[4] + 0.8, rail + 0.9, "fails", fontsize=6, color=VERMILION, va="center")
    _arrow(axes, [(x[3] - WIDTH / 2, REPAIR_Y), (x[1] + WIDTH / 2, REPAIR_Y)], VERMILION)
    axes.text(x[2], REPAIR_Y - 1, "never loosens what was said", fontsize=6, color=MUTED, ha="center", va="top")
    _arrow(axes, [(x[1], REPAIR_Y + HEIGHT / 2), (x[1], bottom)], VERMILION)
    axes.text(x[1] - 0.8, rail - 0.6, "next candidate", fontsize=6, color=VERMILION, ha="right", va="center")
    return figure


def _box(axes: Axes, x: float, y: float, title: str, body: str, colour: str) -> None:
    corner = (x - WIDTH / 2, y - HEIGHT / 2)
    style = "round,pad=0,rounding_size=0.8"
    axes.add_patch(FancyBboxPatch(corner, WIDTH, HEIGHT, boxstyle=style, fc=to_rgba(colour, 0.12), ec=colour, lw=0.8))
    axes.text(x, y + 1.9, title, ha="center", va="center", weight="bold", fontsize=7.2)
    axes.text(x, y - 1.2, body, ha="center", va="center", fontsize=6.2)


def _arrow(axes: Axes, corners: list[tuple[float, float]], colour: str) -> None:
    axes.add_patch(FancyArrowPatch(path=Path(corners), arrowstyle="-|>", mutation_scale=7, color=colour, lw=0.8))
