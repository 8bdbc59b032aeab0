"""A map from above, with a mission's places marked and named."""

from collections.abc import Sequence

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Polygon
from matplotlib.patheffects import withStroke

from uav_leaderboard.figures import style
from uav_leaderboard.scene import PlaceRole, parts_of
from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import World
from uav_schemas import Entity, Kind, TaskIR

HEIGHTS = LinearSegmentedColormap.from_list("heights", ["#DADDE1", "#58636F"])
HALO = [withStroke(linewidth=1.8, foreground="white")]
PARTS = {
    PlaceRole.GOAL: (style.GREEN, "-", "goal"),
    PlaceRole.AVOID: (style.ORANGE, "-", "to avoid"),
    PlaceRole.WITHIN: (style.SKY, "-", "stay within"),
    PlaceRole.FALLBACK: (style.GREEN, ":", "fallback"),
    PlaceRole.CANDIDATE: (style.PURPLE, ":", "possible meaning"),
}
LARGEST_WHOLE_VIEW_M = 1100.0
MOST_LABELS = 24
LETTER_WIDTH, LINE_HEIGHT = 0.0145, 0.034  # of a label, as shares of the view's longer side


def draw_plan_view(axes: Axes, world: World, task_ir: TaskIR | None, routes: Sequence[Floats]) -> list[Artist]:
    """Draw all but the routes (rows of x, y), which set the view and which labels keep off. Returns legend handles."""
    parts = {place: part for place, part in parts_of(task_ir or TaskIR()).items() if place in world.index}
    view = _view(world, [world.polygon(place) for place in parts], routes)
    west, south, east, north = view.bounds
    axes.set(xlim=(west, east), ylim=(south, north), aspect="equal", facecolor=style.PAPER)
    axes.set(xlabel="East (m)", ylabel="North (m)")
    axes.spines[:].set_visible(True)
    in_view = np.asarray(shapely.intersects(world.polygons, view))
    entities = [entity for entity, seen in zip(world.map.entities, in_view, strict=True) if seen or entity.track]
    handles = _draw_entities(axes, entities, world.rules.ceiling_m)

    for part, (colour, dashes, label) in PARTS.items():
        places = [world.entity(place).footprint for place in parts if parts[place] is part]
        if places:
            fill = to_rgba(colour, 0.1 if part is PlaceRole.WITHIN else 0.35)
            axes.add_collection(PolyCollection(places, fc=fill, ec=colour, ls=dashes, lw=1, zorder=4))
            handles.append(Patch(fc=fill, ec=colour, ls=dashes, label=label))
    for avoid in task_ir.avoid if task_ir else ():
        if avoid.margin_m and avoid.target in parts and not world.entity(avoid.target).track:
            ring = world.polygon(avoid.target).buffer(avoid.margin_m).exterior
            axes.add_patch(Polygon(np.asarray(ring.coords), fill=False, ec=style.ORANGE, ls="--", lw=0.7, zorder=4))

    named = [world.entity(place) for place in parts] or [e for e in entities if e.names and not e.solid]
    if len(named) <= MOST_LABELS:
        _label(axes, world, named, view, routes)
    if world.map.attribution:
        credit = style.fit(world.map.attribution, 84, 3)
        backing = {"fc": "white", "ec": "none", "alpha": 0.85, "pad": 1.2}
        axes.text(
            0.992, 0.008, credit, transform=axes.transAxes, ha="right", va="bottom", fontsize=5, bbox=backing, zorder=9
        )
    return handles


def _view(world: World, places: list[shapely.Polygon], routes: Sequence[Floats]) -> shapely.Polygon:
    """The whole map or, on a large one, a square around the mission. A flight that strays is shown leaving it."""
    width_m, depth_m = world.map.size
    airspace = shapely.box(0, 0, width_m, depth_m)
    if max(width_m, depth_m) <= LARGEST_WHOLE_VIEW_M or not routes:
        return airspace
    points = np.concatenate([*routes, shapely.get_coordinates(places)]).clip(0, (width_m, depth_m))
    sides_m = np.minimum(max(1.25 * np.ptp(points, axis=0).max(), 400.0), (width_m, depth_m))
    corner = ((points.min(axis=0) + points.max(axis=0) - sides_m) / 2).clip(0, (width_m, depth_m) - sides_m)
    return shapely.Polygon.from_bounds(*corner, *(corner + sides_m))


def _draw_entities(axes: Axes, entities: list[Entity], ceiling_m: float) -> list[Artist]:
    handles: list[Artist] = []
    free = [entity.footprint for entity in entities if not entity.solid and entity.kind is not Kind.NO_FLY_ZONE]
    axes.add_collection(PolyCollection(free, fc=to_rgba(style.SKY, 0.1), ec=to_rgba(style.BLUE, 0.3), lw=0.4, zorder=2))
    solids = sorted((entity for entity in entities if entity.solid), key=lambda entity: entity.z[1])
    if solids:
        shades = HEIGHTS([entity.z[1] / ceiling_m for entity in solids])
        axes.add_collection(PolyCollection([e.footprint for e in solids], fc=shades, ec="white", lw=0.25, zorder=1))
        handles.append(Patch(fc=HEIGHTS(0.5), label="solid (darker is taller)"))
    for permanent, dashes, label in ((True, "-", "no-fly zone"), (False, "--", "timed closure")):
        zones = [e.footprint for e in entities if e.kind is Kind.NO_FLY_ZONE and e.permanent is permanent]
        if zones:
            fill, hatch = to_rgba(style.VERMILION, 0.12), "/////" if permanent else ""
            axes.add_collection(
                PolyCollection(zones, fc=fill, ec=style.VERMILION, ls=dashes, lw=0.6, hatch=hatch, zorder=3)
            )
            handles.append(Patch(fc=fill, ec=style.VERMILION, ls=dashes, lw=0.6, hatch=hatch, label=label))
    tracks = [np.mean(e.footprint, axis=0) + np.array(e.track)[:, 1:] for e in entities if e.track]
    for track in tracks:
        axes.plot(*track.T, color=style.PURPLE, ls=(0, (1, 1)), lw=1.1, zorder=3)
    if tracks:
        handles.append(Line2D([], [], color=style.PURPLE, ls=(0, (1, 1)), lw=1.1, label="obstacle's track"))
    return handles


def _label(axes: Axes, world: World, entities: list[Entity], view: shapely.Polygon, routes: Sequence[Floats]) -> None:
    """Put each name on the side of its place where it hides least."""
    west, south, east, north = view.bounds
    span_m = max(east - west, north - south)
    lines = [shapely.LineString(np.vstack([route, route[-1]])).buffer(0.008 * span_m) for route in routes]
    taken = [*lines, *(world.polygon(e.id) for e in entities if world.polygon(e.id).area < 0.01 * view.area)]
    for entity in entities:
        text = style.fit(entity.names[0] if entity.names else entity.id, 22, 2)
        half_x = LETTER_WIDTH * span_m * max(map(len, text.split("\n"))) / 2
        half_y = LINE_HEIGHT * span_m * (text.count("\n") + 1) / 2
        left, bottom, right, top = world.polygon(entity.id).bounds
        x, y = world.polygon(entity.id).representative_point().coords[0]
        sides = [(x, y), (x, top + half_y), (x, bottom - half_y), (right + half_x, y), (left - half_x, y)]
        spots = np.clip(sides, (west + half_x, south + half_y), (east - half_x, north - half_y))
        boxes = shapely.box(*(spots - (half_x, half_y)).T, *(spots + np.array((half_x, half_y))).T)
        hidden = sum(shapely.area(shapely.intersection(boxes, shape)) for shape in taken) if taken else np.zeros(1)
        best = int(np.argmin(np.round(hidden, 3)))
        taken.append(boxes[best])
        x, y = spots[best]
        axes.text(x, y, text, ha="center", va="center", fontsize=6, path_effects=HALO, zorder=8, clip_on=True)
