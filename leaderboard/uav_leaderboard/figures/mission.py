"""One mission: the map from above, the flight, and its altitude profile."""

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from uav_leaderboard.figures import style
from uav_leaderboard.figures.plan_view import HALO, HEIGHTS, draw_plan_view
from uav_leaderboard.scene import MissionScene, scene_of
from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import World, as_trajectory
from uav_nl2stl.world.trajectory import length_m, positions_at
from uav_schemas import InitialState, TaskIR, WorldMap
from uav_schemas.files import PathLike

__all__ = ["draw_mission"]


def draw_mission(
    world_map: WorldMap,
    trajectory: object,
    path: PathLike,
    *,
    task_ir: TaskIR | None = None,
    title: str | None = None,
    start: InitialState | None = None,
) -> None:
    """Write a picture of a flight to `path`, which ends in .png or .pdf.

    `task_ir` marks the mission's places and altitude limits, and `title` may be the whole instruction. With None for
    `trajectory` the map is drawn alone, with `start` if that is given.
    """
    world = World.of(world_map)
    flight = None if trajectory is None else as_trajectory(trajectory)
    if start is None and flight is not None:
        start = InitialState(x=flight[0, 1], y=flight[0, 2], z=flight[0, 3])
    # With no start, only a mission that does not depend on one can be placed.
    placeable = start or (task_ir and not any(entity.select or entity.position for entity in task_ir.entities))
    scene = scene_of(task_ir if placeable else None, world, start or InitialState(x=0, y=0, z=1))

    def draw() -> Figure:
        figure, plan, side, key = mission_layout(title or world_map.map_id)
        routes = [flight[:, 1:3]] if flight is not None else [np.array([[start.x, start.y]])] if start else []
        handles = draw_plan_view(plan, scene, routes)
        if flight is None:
            side.set_axis_off()
            handles = ([mark_start(plan, start.x, start.y)] if start else []) + handles
        else:
            handles = draw_flight(plan, flight) + handles
            draw_profile(side, scene, flight)
        draw_legend(key, handles)
        return figure

    style.save_figure(draw, [path])


def mission_layout(words: str) -> tuple[Figure, Axes, Axes, Axes]:
    """The map on the left and, down the right, the words, a panel that takes the room they leave, and the legend."""
    figure = Figure(figsize=(style.PAGE_IN, 3.75))
    lines = style.fit(words, 52, 9)
    figure.text(0.565, 0.973, lines, va="top", linespacing=1.35)
    plan = figure.add_axes((0.072, 0.1, 0.468, 0.873))
    side = figure.add_axes((0.622, 0.3, 0.363, 0.565 - 0.0365 * lines.count("\n")))
    key = figure.add_axes((0.575, 0.0, 0.415, 0.19))
    key.set_axis_off()
    return figure, plan, side, key


def draw_legend(key: Axes, handles: list[Artist]) -> None:
    key.legend(handles=handles, loc="upper left", ncols=2, borderaxespad=0, borderpad=0, labelspacing=0.3)


def mark_start(axes: Axes, x: float, y: float) -> Artist:
    return axes.plot(x, y, "o", ms=5, mfc="white", mec=style.INK, mew=1.2, zorder=7, label="start")[0]


def draw_flight(axes: Axes, flight: Floats, label: str = "flight") -> list[Artist]:
    """The track, with a dot at each tick of the profile's clock."""
    (line,) = axes.plot(*flight[:, 1:3].T, color=style.BLUE, lw=1.5, solid_capstyle="round", zorder=6, label=label)
    axes.plot(*flight[:, 1:3].T, color="white", lw=2.7, alpha=0.8, solid_capstyle="round", zorder=5)
    axes.plot(
        *positions_at(flight, _ticks_s(flight))[:, 1:3].T, "o", ms=2.8, color=style.BLUE, mec="white", mew=0.4, zorder=6
    )
    axes.plot(*flight[-1, 1:3], "s", ms=4.5, color=style.BLUE, mec="white", mew=0.7, zorder=7)
    return [line, mark_start(axes, flight[0, 1], flight[0, 2])]


def draw_profile(axes: Axes, scene: MissionScene, flight: Floats) -> None:
    """The ceiling and the mission's heights count from the ground, so on a hill they rise with it."""
    world, duration_s = scene.world, max(flight[-1, 0], 1.0)
    samples = positions_at(flight, np.linspace(0, flight[-1, 0], 600))
    times, ground_m = samples[:, 0], world.ground_m(samples[:, 1], samples[:, 2])
    axes.fill_between(times, _roofs_m(world, samples), step="mid", color=HEIGHTS(0.35), lw=0)
    axes.fill_between(times, ground_m, color="#D9CBB0", lw=0)
    limits = [(world.rules.ceiling_m, style.MUTED, "ceiling")]
    limits += [(limit, style.ORANGE, f"{limit:.4g} m") for limit in scene.altitudes_m]
    top_m = 1.12 * max(world.rules.ceiling_m + ground_m.max(), flight[:, 3].max())
    for height_m, colour, text in limits:
        if (last_m := height_m + ground_m[-1]) < top_m:
            axes.plot(times, ground_m + height_m, color=colour, ls="--", lw=0.7)
            axes.text(duration_s, last_m, text, ha="right", va="bottom", fontsize=6, path_effects=HALO)
    axes.plot(flight[:, 0], flight[:, 3], color=style.BLUE, lw=1.5)
    ticks = positions_at(flight, _ticks_s(flight))
    axes.plot(ticks[:, 0], ticks[:, 3], "o", ms=2.8, color=style.BLUE, mec="white", mew=0.4, clip_on=False)
    axes.set(
        xlabel="Time (s)",
        ylabel="Height on the map (m)" if world.ground else "Altitude (m)",
        xticks=ticks[:, 0],
        xlim=(0, duration_s),
    )
    axes.set(ylim=(min(0.0, flight[:, 3].min()), top_m), title=f"{length_m(flight):,.0f} m in {flight[-1, 0]:.1f} s")


def _ticks_s(flight: Floats) -> Floats:
    ticks: Floats = np.asarray(MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(0, max(flight[-1, 0], 1.0)))
    return ticks[ticks <= float(flight[-1, 0])]


def _roofs_m(world: World, samples: Floats) -> Floats:
    """The top of the tallest solid at each sample's place and time."""
    heights = np.zeros(len(samples))
    for index in world.solids:
        solid, xy = world.map.entities[index], samples[:, 1:3]
        if solid.track:
            track = np.array(solid.track)
            xy = xy - np.column_stack([np.interp(samples[:, 0], track[:, 0], track[:, axis]) for axis in (1, 2)])
        beneath = shapely.intersects_xy(world.polygon(solid.id), *xy.T)
        if solid.active:
            since, until = solid.active
            beneath &= (since <= samples[:, 0]) & (samples[:, 0] <= (np.inf if until is None else until))
        heights[beneath] = np.maximum(heights[beneath], solid.z[1])
    return heights
