"""A judged flight: where and when each clause is first broken, and what a log did not see."""

import numpy as np
from matplotlib.figure import Figure

from uav_leaderboard.figures import style
from uav_leaderboard.figures.mission import draw_flight, draw_legend, draw_profile, mission_layout
from uav_leaderboard.figures.plan_view import HALO, draw_plan_view
from uav_leaderboard.scene import scene_of
from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas import Diagnostic, InitialState, TaskIR
from uav_schemas.files import PathLike

_MOST_MARKED = 5


def draw_verdict(
    world: World, flight: Floats, diagnostic: Diagnostic, path: PathLike, task_ir: TaskIR | None = None
) -> None:
    """Write the picture to `path`, which ends in .png or .pdf."""
    violations = diagnostic.violations[:_MOST_MARKED]
    words = [f"{(diagnostic.finding or diagnostic.status).replace('_', ' ').upper()}."]
    words += [f"({number}) The flight {each.text}." for number, each in enumerate(violations, start=1)]
    words += [diagnostic.repair_hint] if diagnostic.repair_hint and not violations else []
    scene = scene_of(task_ir, world, InitialState(x=flight[0, 1], y=flight[0, 2], z=flight[0, 3]))

    def draw() -> Figure:
        figure, plan, side, key = mission_layout(" ".join(words))
        places = draw_plan_view(plan, scene, [flight[:, 1:3]])
        handles = draw_flight(plan, flight)
        draw_profile(side, scene, flight)

        def mark(since_s: float, until_s: float, label: str, **look: object) -> None:
            part = positions_at(flight, np.linspace(since_s, until_s, 100))
            side.plot(part[:, 0], part[:, 3], zorder=8, **look)  # type: ignore[arg-type]
            (line,) = plan.plot(part[:, 1], part[:, 2], zorder=8, label=label, **look)  # type: ignore[arg-type]
            if all(handle.get_label() != label for handle in handles):
                handles.append(line)

        for since_s, until_s in diagnostic.log.gaps_s if diagnostic.log else ():
            mark(since_s, until_s, "not observed", color=style.MUTED, gapcolor="white", ls=":", lw=2)
        for number, each in enumerate(violations, start=1):
            mark(each.t, each.until_s or each.t, "broken", color=style.VERMILION, lw=2, marker="X", markevery=[0])
            for axes, point in ((plan, (each.x, each.y)), (side, (each.t, each.z))):
                axes.annotate(str(number), point, (3, 5), textcoords="offset points", zorder=9, path_effects=HALO)
        for doubt in () if violations else diagnostic.counterexample_trace:
            mark(doubt.t, doubt.t, "in doubt", color=style.ORANGE, marker="D", ls="")
        draw_legend(key, handles + places)
        return figure

    style.save_figure(draw, [path])
