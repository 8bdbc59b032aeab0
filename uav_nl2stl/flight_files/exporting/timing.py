"""The timing that a flight needs and a mission file cannot hold."""

import math
from collections.abc import Iterator

from uav_nl2stl.logic import formula as f
from uav_nl2stl.world import World
from uav_schemas.diagnostic import Diagnostic
from uav_schemas.world import Kind


def timing_notes(diagnostic: Diagnostic, stl: f.Formula, world: World) -> Iterator[str]:
    timed = ["the mission's times"] if any(map(_reads_the_clock, f.walk(stl))) else []
    timed += [
        f"{entity.id}, which {'moves' if entity.track else 'comes and goes'}"
        for entity in world.map.entities
        if (entity.solid or entity.kind is Kind.NO_FLY_ZONE) and (entity.track or not entity.permanent)
    ]
    if timed:
        yield f"The file holds speeds and holds, not times. Wind or a late start matters for {'; '.join(timed[:6])}."
    if diagnostic.margin_s is not None:
        yield f"In still air the tightest time limit is kept by {diagnostic.margin_s:.1f} s."


def _reads_the_clock(node: f.Formula) -> bool:
    match node:
        case f.Compare(signal="time") | f.Region(relation="active"):
            return True
        case f.Eventually() | f.Until():
            return math.isfinite(node.interval.high_s)
    return isinstance(node, f.Always) and node.interval.low_s > 0
