"""One mission on one self-contained page, to brief from or to print."""

import base64
import hashlib
from dataclasses import dataclass

import numpy as np
import shapely

from uav_leaderboard.scene import MissionScene, scene_of
from uav_leaderboard.site.templating import HERE, render
from uav_leaderboard.site.views import Json, VerdictViews, compact_json, flight_view, map_view, scene_view
from uav_nl2stl.arrays import Floats
from uav_nl2stl.preflight import Preflight
from uav_nl2stl.world import World, as_trajectory
from uav_schemas import Diagnostic, InitialState, TaskIR
from uav_schemas.files import PathLike, read_text, write_atomically

__all__ = ["Briefing", "write_mission_page"]

LEAST_REACH_M = 1100.0
STYLES = ("site.css", "drawing.css", "briefing.css")
SCRIPTS = ("dom.js", "terrain.js", "map.js", "charts.js", "clauses.js", "clock.js", "briefing.js")


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """A flight with the verifier's `diagnostic` of it or, where there is no flight, the `refusal`."""

    world: World
    start: InitialState
    title: str
    instruction: str = ""
    """The words that the TaskIR's spans cite."""
    task_ir: TaskIR | None = None
    trajectory: object = None
    diagnostic: Diagnostic | None = None
    refusal: tuple[str, str] = ("No flight", "")
    """A heading, and the reason or the question."""
    preflight: Preflight | None = None
    notes: tuple[str, ...] = ()


def write_mission_page(briefing: Briefing, path: PathLike) -> None:
    """The page needs no other file and no network."""
    world, diagnostic = briefing.world, briefing.diagnostic
    scene = scene_of(briefing.task_ir, world, briefing.start)
    flight = None if briefing.trajectory is None else as_trajectory(briefing.trajectory)
    answer: Json = {"flight": flight_view(flight)}
    if diagnostic and flight is not None:
        verdicts = VerdictViews(scene, briefing.instruction, may_land=True)
        answer |= verdicts.view(diagnostic, flight, lambda clause: not (clause.rule and clause.passed))
    mission = {
        "map": map_view(world, _window(scene, briefing.start, flight)),
        "gold": scene_view(scene) | {"start": briefing.start.model_dump()},
        "answer": answer,
    }
    style, script = ("\n".join(read_text(HERE / "static" / name) for name in names) for names in (STYLES, SCRIPTS))
    page = render(
        "briefing.html",
        briefing=briefing,
        violations=answer.get("violations", ()),
        sentences=[sentence for sentence, _ in scene.sentences],
        judged="clauses" in answer,
        mission=compact_json(mission).decode().replace("<", "\\u003c"),
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src '{_digest(style)}'; script-src '{_digest(script)}'",
    )
    write_atomically(path, page)


def _window(scene: MissionScene, start: InitialState, flight: Floats | None) -> shapely.Polygon:
    """More than any view of the mission takes in, so that a city's map does not weigh on the page."""
    route = np.array([[start.x, start.y]]) if flight is None else flight[:, 1:3]
    points = np.concatenate([route, shapely.get_coordinates(scene.shapes())])
    low, high = points.min(axis=0), points.max(axis=0)
    reach_m = max(1.25 * float((high - low).max()), LEAST_REACH_M)
    return shapely.Polygon.from_bounds(*(high - reach_m), *(low + reach_m))


def _digest(text: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}"
