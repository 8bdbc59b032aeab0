"""A map, a flight, a mission and a verdict as the scripts in static/ take them."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from pydantic_core import PydanticSerializationError, to_json

from uav_leaderboard.margins import curves, is_invariant, trace_of
from uav_leaderboard.scene import MissionScene
from uav_leaderboard.site.clause_words import ClauseWords, mission_words, rule_words
from uav_nl2stl.arrays import Floats, Integers
from uav_nl2stl.world import World
from uav_schemas import Diagnostic, Entity
from uav_schemas.diagnostic import ClauseMargin, Rule

Json = dict[str, Any]

MOST_CHARACTERS = 3_000
MOST_POINTS = 500
FLIGHT_TOLERANCE_M = 0.05
CURVE_TOLERANCE = 0.012  # on the viewer's asinh scale


def map_view(world: World, window: shapely.Polygon | None = None) -> Json:
    """With `window`, only what lies there or moves."""
    held, entities = world.map, list(world.map.entities)
    if window is not None:
        seen = shapely.intersects(world.polygons, window)
        entities = [entity for entity, inside in zip(entities, seen, strict=True) if inside or entity.track]
    view: Json = {"size": held.size, "ceiling": held.rules.ceiling_m, "attribution": held.attribution}
    if world.ground:
        cell_m, heights = world.ground.cell_m, world.ground.heights_m
        west, south, east, north = np.maximum((window.bounds if window else (0, 0, *held.size)), 0) // cell_m
        i, j = int(min(west, heights.shape[1] - 2)), int(min(south, heights.shape[0] - 2))
        part = heights[j : int(north) + 2, i : int(east) + 2].round(1).tolist()
        view["terrain"] = {"cell": cell_m, "corner": [i * cell_m, j * cell_m], "heights": part}
    return view | {"entities": [_entity(entity) for entity in entities]}


def _entity(entity: Entity) -> Json:
    view = {"id": entity.id, "kind": entity.kind, "names": entity.names, "footprint": entity.footprint, "z": entity.z}
    return view | {name: value for name in ("active", "track") if (value := getattr(entity, name))}


def flight_view(flight: Floats | None) -> list[list[float]] | None:
    """A long one loses the points that a straight line passes anyway."""
    if flight is None:
        return None
    if len(flight) > MOST_POINTS:
        corners = [_corners(flight[:, 0], flight[:, axis], FLIGHT_TOLERANCE_M) for axis in (1, 2, 3)]
        flight = flight[np.unique(np.concatenate(corners))]
    points: list[list[float]] = flight.round(2).tolist()
    return points


def scene_view(scene: MissionScene) -> Json:
    places = [{"place": at.place, "role": at.role, "name": at.name, "reach": at.reach_m} for at in scene.places]
    return {"places": places, "limits": scene.altitudes_m}


@dataclass
class VerdictViews:
    """The verdicts on any number of flights for one mission."""

    scene: MissionScene
    instruction: str
    may_land: bool

    def view(self, diagnostic: Diagnostic, flight: Floats, drawn: Callable[[ClauseMargin], bool]) -> Json:
        """Each clause, with a curve if it is `drawn`. Of the no-fly zones that are kept, only the nearest."""
        kept_zones = [clause for clause in diagnostic.clauses if clause.rule is Rule.NO_FLY_ZONE and clause.passed]
        farther = {clause.clause for clause in sorted(kept_zones, key=_margin)[1:]}
        shown = [clause for clause in diagnostic.clauses if clause.rule is None or clause.clause not in farther]
        views = [self._clause(clause) for clause in shown]
        if curved := [at for at, clause in enumerate(shown) if drawn(clause) and clause.rule is not Rule.GEOFENCE]:
            moments_s = [each.t for each in diagnostic.counterexample_trace] + [
                each.t for each in diagnostic.violations
            ]
            trace = trace_of(flight, self.scene.world, moments_s, self.may_land)
            for at in curved:
                text, unit = shown[at].clause, shown[at].unit
                views[at]["invariant"] = is_invariant(text)
                views[at]["curves"] = [_runs(trace.times, curve) for curve in curves(text, unit, trace)]
        return {"clauses": views, "violations": violations_view(diagnostic)}

    @cached_property
    def _words(self) -> dict[str, ClauseWords]:
        return mission_words(self.scene)

    @cached_property
    def _known(self) -> dict[tuple[Rule | None, str], Json]:
        return {}

    def _clause(self, clause: ClauseMargin) -> Json:
        key = clause.rule, clause.clause
        if key not in self._known:
            if clause.rule:
                words = ClauseWords(rule_words(clause.rule, clause.clause, self.scene.world))
            else:
                words = self._words.get(clause.clause, ClauseWords(""))
            said = [self.instruction[slice(*span)] for span in _joined(words.spans)] if self.instruction else []
            about = {"meaning": clipped(words.meaning), "said": said, "standing": bool(clause.rule)}
            self._known[key] = about | {"formula": clipped(clause.clause), "unit": clause.unit}
        figures = {"passed": clause.passed, "margin": _rounded(clause.margin), "slack": _rounded(clause.slack_s)}
        return self._known[key] | figures


def violations_view(diagnostic: Diagnostic) -> list[Json]:
    """The earliest first. A method's own log, or a verdict that names no clause, has at most a point and a hint."""
    found = [(each.text, each) for each in diagnostic.violations]
    views = [{"text": clipped(f"The flight {text}."), "at": [at.t, at.x, at.y, at.z]} for text, at in found]
    if views or diagnostic.passed:
        return views
    point = next(([at.t, at.x, at.y, at.z] for at in diagnostic.counterexample_trace), None)
    return [{"text": clipped(diagnostic.repair_hint), "at": point}]


def compact_json(view: object) -> bytes:
    try:
        return to_json(view, inf_nan_mode="null")
    except PydanticSerializationError:  # a model's output may hold half of a surrogate pair
        return json.dumps(view).encode()


def clipped(value: object) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= MOST_CHARACTERS:
        return text
    half = MOST_CHARACTERS // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"


def _joined(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Sorted spans, with those that overlap or are a space apart as one."""
    joined: list[tuple[int, int]] = []
    for start, end in spans:
        if joined and start <= joined[-1][1] + 1:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _runs(times: Floats, values: Floats) -> list[list[float]]:
    """The finite stretches of a curve as t, v, t, v, ..., thinned but keeping their least and greatest values."""
    edges = np.flatnonzero(np.diff(np.isfinite(values), prepend=False, append=False))
    runs = []
    for first, end in edges.reshape(-1, 2):
        t, v = times[first:end], values[first:end]
        kept = np.union1d(_corners(t, np.arcsinh(v), CURVE_TOLERANCE), [v.argmin(), v.argmax()])
        runs.append(np.column_stack([t[kept], v[kept]]).round(2).ravel().tolist())
    return runs


def _corners(times: Floats, values: Floats, tolerance: float) -> Integers:
    """The indices that Douglas and Peucker's method keeps. Time is stretched, so only errors in value count."""
    if len(times) < 3:
        return np.arange(len(times))
    stretched = times * 1024
    line = shapely.simplify(shapely.linestrings(stretched, values), tolerance, preserve_topology=False)
    kept: Floats = shapely.get_coordinates(line)[:, 0]
    return np.searchsorted(stretched, kept)


def _margin(clause: ClauseMargin) -> float:
    return math.inf if clause.margin is None else clause.margin


def _rounded(value: float | None) -> float | None:
    return None if value is None else float(f"{value:.4g}")
