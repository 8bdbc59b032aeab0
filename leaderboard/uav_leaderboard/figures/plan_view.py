"""A map from above, with a mission's places marked and named."""

from collections.abc import Sequence

import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from uav_leaderboard.figures import style
from uav_leaderboard.scene import MarkedPlace, MissionScene, PlaceRole
from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import World
from uav_schemas import Entity, Kind

HEIGHTS = LinearSegmentedColormap.from_list("heights", ["#DADDE1", "#58636F"])
HALO = [withStroke(linewidth=1.8, foreground="white")]
PARTS = {
    PlaceRole.GOAL: (style.GREEN, "-", "goal"),
    PlaceRole.AVOID: (style.ORANGE, "-", "to avoid"),
    PlaceRole.WITHIN: (style.SKY, "-", "stay within"),
    PlaceRole.CONDITION: (style.YELLOW, "--", "sets a condition"),
    PlaceRole.CANDIDATE: (style.PURPLE, ":", "possible meaning"),
}
LARGEST_WHOLE_VIEW_M = 1100.0
HILLS = "#A58A55"
MOST_LABELS = 24
LETTER_WIDTH, LINE_HEIGHT = 0.019, 0.042  # of a label, as shares of the view's longer side


def draw_plan_view(axes: Axes, scene: MissionScene, routes: Sequence[Floats]) -> list[Artist]:
    """Draw all but the routes (rows of x, y), which set the view and which labels keep off. Returns legend handles."""
    world = scene.world
    view = _view(world, scene.shapes(), routes)
    west, south, east, north = view.bounds
    axes.set(xlim=(west, east), ylim=(south, north), aspect="equal", facecolor=style.PAPER)
    axes.set(xlabel="East (m)", ylabel="North (m)")
    axes.spines[:].set_visible(True)
    in_view = np.asarray(shapely.intersects(world.polygons, view))
    entities = [entity for entity, seen in zip(world.map.entities, in_view, strict=True) if seen or entity.track]
    handles = _draw_entities(axes, world, entities) + _draw_contours(axes, world, view)
    for role, (colour, dashes, label) in PARTS.items():
        if marks := [mark for mark in scene.places if mark.role is role]:
            fill = to_rgba(colour, 0.1 if role is PlaceRole.WITHIN else 0.35)
            outlines = [shapely.get_coordinates(_shown(world, mark, view).exterior) for mark in marks]
            axes.add_collection(PolyCollection(outlines, fc=fill, ec=colour, ls=dashes, lw=1, zorder=4))
            rings = [
                shapely.get_coordinates(world.shape(m.place).buffer(m.reach_m).exterior) for m in marks if m.reach_m
            ]
            axes.add_collection(PolyCollection(rings, fc="none", ec=colour, ls="--", lw=0.6, zorder=4))
            handles.append(Patch(fc=fill, ec=colour, ls=dashes, label=label))

    named = [(mark.name, _shown(world, mark, view)) for mark in scene.places if mark.name]
    named = named or [(e.names[0], world.polygon(e.id)) for e in entities if e.names and not e.solid]
    if len(named) <= MOST_LABELS:
        _label(axes, named, view, routes)
    if world.map.attribution:
        credit = style.fit(world.map.attribution, 64, 3)
        backing = {"fc": "white", "ec": "none", "alpha": 0.85, "pad": 1.2}
        axes.text(
            0.992, 0.008, credit, transform=axes.transAxes, ha="right", va="bottom", fontsize=6, bbox=backing, zorder=9
        )
    return handles


def _shown(world: World, mark: MarkedPlace, view: shapely.Polygon) -> shapely.Polygon:
    """Its footprint, or a dot where that is too small to see."""
    shape, dot_m = world.shape(mark.place), view.length / 400
    return shape if isinstance(shape, shapely.Polygon) and shape.length > 4 * dot_m else shape.centroid.buffer(dot_m)


def _draw_contours(axes: Axes, world: World, view: shapely.Polygon) -> list[Artist]:
    west, south, east, north = view.bounds
    x, y = np.meshgrid(np.linspace(west, east, 120), np.linspace(south, north, 120))
    if np.ptp(heights_m := world.ground_m(x, y)) < 1:
        return []
    step_m = np.diff(list(axes.contour(x, y, heights_m, 8, colors=HILLS, linewidths=0.4, zorder=0.5).levels))[0]
    return [Line2D([], [], color=HILLS, lw=0.6, label=f"ground, every {step_m:g} m")]


def _view(world: World, places: list[shapely.Geometry], routes: Sequence[Floats]) -> shapely.Polygon:
    """The whole map or, on a large one, a square around the mission. A flight that strays is shown leaving it."""
    width_m, depth_m = world.map.size
    airspace = shapely.box(0, 0, width_m, depth_m)
    if max(width_m, depth_m) <= LARGEST_WHOLE_VIEW_M or not routes:
        return airspace
    points = np.concatenate([*routes, shapely.get_coordinates(places)]).clip(0, (width_m, depth_m))
    sides_m = np.minimum(max(1.25 * np.ptp(points, axis=0).max(), 400.0), (width_m, depth_m))
    corner = ((points.min(axis=0) + points.max(axis=0) - sides_m) / 2).clip(0, (width_m, depth_m) - sides_m)
    return shapely.Polygon.from_bounds(*corner, *(corner + sides_m))


def _draw_entities(axes: Axes, world: World, entities: list[Entity]) -> list[Artist]:
    handles: list[Artist] = []
    free = [entity.footprint for entity in entities if not entity.solid and entity.kind is not Kind.NO_FLY_ZONE]
    axes.add_collection(PolyCollection(free, fc=to_rgba(style.SKY, 0.1), ec=to_rgba(style.BLUE, 0.3), lw=0.4, zorder=2))
    solids = sorted((entity for entity in entities if entity.solid), key=lambda entity: entity.z[1])
    if solids:
        grounds_m = world.ground_m(*np.array([entity.footprint[0] for entity in solids]).T)
        shades = HEIGHTS(([entity.z[1] for entity in solids] - grounds_m) / world.rules.ceiling_m)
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


def _label(
    axes: Axes, named: list[tuple[str, shapely.Polygon]], view: shapely.Polygon, routes: Sequence[Floats]
) -> None:
    """Put each name on the side of its place where it hides least."""
    west, south, east, north = view.bounds
    span_m = max(east - west, north - south)
    lines = [shapely.LineString(np.vstack([route, route[-1]])).buffer(0.008 * span_m) for route in routes]
    taken = [*lines, *(shape for _, shape in named if shape.area < 0.01 * view.area)]
    for name, place in named:
        text = style.fit(name, 22, 2)
        half_x = LETTER_WIDTH * span_m * max(map(len, text.split("\n"))) / 2
        half_y = LINE_HEIGHT * span_m * (text.count("\n") + 1) / 2
        left, bottom, right, top = place.bounds
        x, y = place.representative_point().coords[0]
        sides = [(x, y), (x, top + half_y), (x, bottom - half_y), (right + half_x, y), (left - half_x, y)]
        spots = np.clip(sides, (west + half_x, south + half_y), (east - half_x, north - half_y))
        boxes = shapely.box(*(spots - (half_x, half_y)).T, *(spots + np.array((half_x, half_y))).T)
        hidden = sum(shapely.area(shapely.intersection(boxes, shape)) for shape in taken) if taken else np.zeros(1)
        best = int(np.argmin(np.round(hidden, 3)))
        taken.append(boxes[best])
        x, y = spots[best]
        axes.text(x, y, text, ha="center", va="center", fontsize=7, path_effects=HALO, zorder=8, clip_on=True)
