"""The timing that a flight needs and a mission file cannot hold."""

import math
from collections.abc import Iterator

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import to_text
from uav_nl2stl.logic.monitor import robustness_signal
from uav_nl2stl.verifier import Flight, FlightTrace
from uav_nl2stl.world import World
from uav_schemas.world import Kind


def lost_timing(waypoints: Floats, stl: f.Formula, world: World) -> Iterator[str]:
    """Notes for the pilot."""
    yield (
        "The file holds speeds and holds, not times. An autopilot accelerates and rounds corners in its own way, "
        "and may climb and descend at its own rates."
    )
    timed = [to_text(clause) for clause in f.conjuncts(stl) if any(map(_reads_the_clock, f.walk(clause)))]
    timed += [
        f"the stay {to_text(stay)}, flown as a slow pass" for stay in _stays_without_a_hold(waypoints, stl, world)
    ]
    timed += [
        f"keeping clear of {entity.id}, which {'moves' if entity.track else 'comes and goes'}"
        for entity in world.map.entities
        if (entity.solid or entity.kind is Kind.NO_FLY_ZONE) and (entity.track or not entity.permanent)
    ]
    if timed:
        yield "Nothing in the file enforces this timing: " + "; ".join(timed) + "."


def _reads_the_clock(node: f.Formula) -> bool:
    match node:
        case f.Compare(signal="time") | f.Region(relation="active"):
            return True
        case f.Eventually() | f.Until():
            return math.isfinite(node.interval.high_s)
    return isinstance(node, f.Always) and node.interval.low_s > 0


def _stays_without_a_hold(waypoints: Floats, stl: f.Formula, world: World) -> Iterator[f.Always]:
    """The stays that the flight makes with no hold long enough to cover them."""
    flight, steps = Flight(waypoints, world), np.diff(waypoints, axis=0)
    holds_s = np.where(steps[:, 1:].any(axis=1), 0, steps[:, 0])
    starts, whole = FlightTrace(flight, waypoints[:-1, 0]), flight.sampled()
    for node in dict.fromkeys(f.walk(stl)):
        if isinstance(node, f.Always) and 0 < node.interval.high_s < math.inf and not f.is_temporal(node.operand):
            is_held = (holds_s >= node.interval.high_s - f.TOLERANCE) & (robustness_signal(node.operand, starts) > 0)
            if not is_held.any() and robustness_signal(node, whole).max() > 0:
                yield node
