"""The one description of a task's map that every method's prompt shows."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from uav_nl2stl.world import World
from uav_schemas import AgentInput, Entity, Kind

__all__ = ["describe_map"]

LEGEND = (
    'A map lists its places by kind, as: id "other names" (category) xmin,ymin..xmax,ymax z low..high. '
    "x is east, y north, z up, in metres. The box encloses the footprint, whose corners follow if it is much smaller. "
    "Without z, a place spans all heights. On hills z is not the altitude, which counts from the ground beneath, "
    "as the ceiling does; and a building is as tall as its high less its low."
)
"""How to read a description. It is constant, so it belongs in the system prompt."""

_GROUND_SAMPLES = 11
_MOST_CORNERS = 12
_BOXLIKE_SHARE = 0.75


def describe_map(task: AgentInput, max_places: int) -> str:
    """The rules, then the entities. Of more than `max_places`, those that bear most on the instruction are kept."""
    return describe_part(task, {entity.id for entity in by_relevance(task)[:max_places]})


def describe_part(task: AgentInput, ids: Collection[str]) -> str:
    """The rules and the ground, then only these entities, by kind."""
    world, rules = World.of(task.map), task.map.rules
    lines = [
        f"Airspace 0,0..{_metres(task.map.size)}, ceiling {rules.ceiling_m:g} m, "
        f"clearance over {rules.min_clearance_m:g} m, speed up to {rules.max_speed_mps:g} m/s, "
        f"climb up to {rules.max_climb_mps:g} m/s, dwell {rules.dwell_s:g} s, approach {rules.approach_m:g} m."
    ]
    if task.map.terrain:
        xs, ys = (np.linspace(0, size_m, _GROUND_SAMPLES) for size_m in task.map.size)
        lines.append(f"Ground z at x = {_metres(xs)}:")
        lines += [f"y {y:.0f}: {_metres(world.ground_m(xs, np.full_like(xs, y)))}" for y in ys]
    kept = [entity for entity in task.map.entities if entity.id in ids]
    for kind in Kind:
        if entities := [entity for entity in kept if entity.kind is kind]:
            lines += [f"{kind}:", *(_describe_entity(entity, world) for entity in entities)]
    if left_out := len(task.map.entities) - len(kept):
        lines.append(f"({left_out} more places are not listed.)")
    return "\n".join(lines)


def describe_start(task: AgentInput) -> str:
    start = task.initial_state
    battery = "" if start.endurance_s is None else f", battery {start.endurance_s:g} s"
    landed = ", landed" if World.of(task.map).on_surface(*start.position) else ""
    return f"Start {start.x:g},{start.y:g},{start.z:g}{landed}{battery}."


def _describe_entity(entity: Entity, world: World) -> str:
    xs, ys = zip(*entity.footprint, strict=True)
    parts = [entity.id, *(f'"{" ".join(name.split())}"' for name in entity.names if _words(name) != _words(entity.id))]
    if entity.category and entity.category not in entity.id:
        parts.append(f"({entity.category})")
    if entity.address:
        parts.append(f'at "{" ".join(entity.address.split())}"')
    if entity.parent and entity.parent not in entity.id:
        parts.append(f"of {entity.parent}")
    parts.append(f"{_metres((min(xs), min(ys)))}..{_metres((max(xs), max(ys)))}")
    footprint = world.polygon(entity.id)
    if len(xs) <= _MOST_CORNERS and footprint.area < _BOXLIKE_SHARE * footprint.envelope.area:
        parts.append(f"corners {' '.join(map(_metres, entity.footprint))}")
    if entity.z[0] > 0 or entity.z[1] < world.rules.ceiling_m:
        parts.append(f"z {entity.z[0]:.0f}..{entity.z[1]:.0f}")
    if world.map.terrain and not entity.solid:
        parts.append(f"ground {float(world.ground_m(*footprint.centroid.coords[0])):.0f}")
    if entity.kind is not Kind.NO_FLY_ZONE and world.is_blocked(entity.id):
        parts.append("blocked")
    if entity.active and not entity.permanent:
        begins_s, ends_s = entity.active
        parts.append(f"active from {begins_s:g} s" + ("" if ends_s is None else f" to {ends_s:g} s"))
    if entity.track:
        parts.append("moves " + " ".join(f"{_metres(shift)}@{t:g}s" for t, *shift in entity.track))
    return " ".join(parts)


def by_relevance(task: AgentInput) -> list[Entity]:
    """Entities that share rare words with the instruction, then no-fly zones, then the rest from the tallest solid."""
    entities, said = task.map.entities, set(_words(task.natural_language_instruction))
    words = {
        entity.id: said.intersection(
            _words(" ".join([entity.id, entity.kind, entity.category or "", entity.address or "", *entity.names]))
        )
        for entity in entities
    }
    counts = Counter(word for shared in words.values() for word in shared)

    def relevance(entity: Entity) -> tuple[float, float]:
        score = math.fsum(1 / counts[word] for word in words[entity.id]) + 0.1 * (entity.kind is Kind.NO_FLY_ZONE)
        return score, entity.z[1] * entity.solid

    return sorted(entities, key=relevance, reverse=True)


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.casefold()) if word != "the"]


def _metres(values: Iterable[float]) -> str:
    return ",".join(str(round(value)) for value in values)
