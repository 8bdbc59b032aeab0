"""What the events of a scenario do to the map and the battery."""

import math
from collections.abc import Sequence

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.world import World
from uav_schemas.errors import InputError
from uav_schemas.guard import BatteryDrop, FlightEvent, GuardScenario, Intruder, PadClosure
from uav_schemas.world import Entity, Kind


def world_with(events: Sequence[FlightEvent], world: World, since_s: float = 0.0) -> World:
    """The map with the events as entities, on a clock that starts at `since_s`."""
    added = [_entity(e, f"event:{n}", world) for n, e in enumerate(events, start=1) if not isinstance(e, BatteryDrop)]
    if taken := {entity.id for entity in added} & {entity.id for entity in world.map.entities}:
        raise InputError(f"the map's id {min(taken)} is needed for an event")
    entities = tuple(_later(entity, since_s) for entity in (*world.map.entities, *added))
    return World(world.map.model_copy(update={"entities": entities}))


def empty_at_s(scenario: GuardScenario, known_s: float = math.inf) -> float:
    """When the battery will be empty, by the drops up to `known_s`."""
    full_s = scenario.start.endurance_s or math.inf
    drops = (event for event in scenario.events if isinstance(event, BatteryDrop) and event.t_s <= known_s)
    return min([full_s, *(drop.t_s + drop.to_pct / 100 * full_s for drop in drops)])


def nearest_m(intruder: Intruder, flight: Floats) -> float:
    """Its least distance from rows of t, x, y, z, if it flies on as it does."""
    centres = np.outer(flight[:, 0] - intruder.t_s, (intruder.east_mps, intruder.north_mps, 0.0))
    offsets = np.abs(flight[:, 1:] - centres - (intruder.x, intruder.y, intruder.z)) - intruder.size_m / 2
    return float(np.linalg.norm(np.maximum(offsets, 0.0), axis=1).min())


def _entity(event: Intruder | PadClosure, entity_id: str, world: World) -> Entity:
    if isinstance(event, PadClosure):
        pads = {entity.id: entity for entity in world.map.entities if entity.kind is Kind.PAD}
        if (pad := pads.get(event.pad)) is None:
            raise InputError(f"{event.pad} cannot close: it is not a pad of the map")
        return Entity(
            id=entity_id,
            kind=Kind.NO_FLY_ZONE,
            names=(f"the closed {world.name_of(pad.id)}",),
            footprint=pad.footprint,
            z=(min(pad.z[0], 0.0), pad.z[1]),
            active=(event.t_s, None),
            track=pad.track,
        )
    half_m, end_s = event.size_m / 2, event.t_s + event.duration_s
    corners = ((-1, -1), (1, -1), (1, 1), (-1, 1))
    return Entity(
        id=entity_id,
        kind=Kind.OBSTACLE,
        names=("the intruder",),
        footprint=tuple((event.x + east * half_m, event.y + north * half_m) for east, north in corners),
        z=(event.z - half_m, event.z + half_m),
        active=(event.t_s, end_s),
        track=((event.t_s, 0, 0), (end_s, event.east_mps * event.duration_s, event.north_mps * event.duration_s)),
    )


def _later(entity: Entity, by_s: float) -> Entity:
    if not by_s or not (entity.active or entity.track):
        return entity
    active = entity.active and tuple(None if t_s is None else t_s - by_s for t_s in entity.active)
    track = entity.track and tuple((t_s - by_s, dx, dy) for t_s, dx, dy in entity.track)
    return entity.model_copy(update={"active": active, "track": track})
