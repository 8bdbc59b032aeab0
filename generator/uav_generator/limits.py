"""Fills in a mission's limits one by one. Each is chosen so that the quickest flight so far breaks it."""

import math
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from shapely import LineString

from uav_generator.brief import BriefLimit
from uav_generator.draft import TaskDraft
from uav_generator.gazetteer import Reference
from uav_generator.quantities import Amount, draw_unit, rounded_to
from uav_generator.scene import MisfitError
from uav_schemas.world import Kind

ROOM_M = 8  # between what is avoided and the start or a goal
_AVOIDED_KINDS = {Kind.ZONE: 12, Kind.BUILDING: 1, Kind.PAD: 2, Kind.STATION: 2, Kind.CHARGER: 1}
_AVOIDED_CATEGORIES = {"mast": 6, "prison": 8}


def add_limit(draft: TaskDraft, blank: BriefLimit, rng: Random) -> TaskDraft:
    for limit in _proposals(draft, blank, rng):
        brief = replace(draft.brief, limits=(*draft.brief.limits, limit))
        if not draft.obeys(brief):
            return TaskDraft.planned(brief, draft.scene, draft.start)
    raise MisfitError


def leaves_room(draft: TaskDraft, place: str, margin_m: float = 0, until_step: int | None = None) -> bool:
    """Whether the place can be avoided without touching the start or a goal."""
    scene = draft.scene
    distances = [
        scene.distance_from_m(draft.start, place),
        *(scene.distance_m(place, goal) for goal in draft.goals(until_step)),
    ]
    return min(distances) > margin_m + ROOM_M


def _proposals(draft: TaskDraft, blank: BriefLimit, rng: Random) -> Iterator[BriefLimit]:
    scene, key = draft.scene, blank.key
    if key == "stay_within":
        yield blank
    elif key == "speed_max":
        speed_mps = scene.map.rules.max_speed_mps * rng.uniform(0.45, 0.88)
        yield BriefLimit(key, amounts=(rounded_to(speed_mps, draw_unit("speed", rng)),))
    elif key == "clearance_min":
        most_m = min(scene.clearance_m(draft.start) - 1, 17)
        yield BriefLimit(key, amounts=(rounded_to(rng.uniform(7, most_m), draw_unit("length", rng), math.floor),))
    elif key.startswith("altitude"):
        floor, ceiling = _heights(draft, rng)
        yield BriefLimit(key, amounts={"altitude_min": (floor,), "altitude_max": (ceiling,)}.get(key, (floor, ceiling)))
    else:
        for _ in range(3):
            yield _avoid(draft, key, rng)


def _heights(draft: TaskDraft, rng: Random) -> tuple[Amount, Amount]:
    """A floor and a ceiling about the start, short of the next layers."""
    layers, z, unit = draft.scene.map.grid.layers_m, draft.start.z, draw_unit("length", rng)
    gap_m = layers[1] - layers[0]
    floor = rounded_to(z - rng.uniform(3, gap_m / 2), unit, math.floor)
    return floor, rounded_to(z + rng.uniform(3, gap_m - 7), unit, math.ceil)


def _avoid(draft: TaskDraft, key: str, rng: Random) -> BriefLimit:
    scene, steps = draft.scene, draft.brief.steps
    if key == "avoid_by":
        margin = rounded_to(rng.choice((15, 20, 25, 30, 40, 50, 60, 75, 90)), draw_unit("length", rng))
        return BriefLimit(key, (_in_the_way(draft, rng, margin_m=margin.si),), (margin,))
    if key == "avoid_until":
        index = rng.choice([index for index, step in enumerate(steps[:-1]) if step.single])
        return BriefLimit(key, (_in_the_way(draft, rng, until_step=index),), until=steps[index].places[0])
    first = _in_the_way(draft, rng, simple=key == "avoid_two")
    if key == "avoid":
        return BriefLimit(key, (first,))
    # The river is what cuts a goal off in an impossible mission, so possible ones have to speak of it too.
    dry = not LineString(draft.flight[:, 1:3]).intersects(scene.shapes[scene.river])
    if dry and first.ids != (scene.river,) and leaves_room(draft, scene.river) and rng.random() < 0.8:
        second = scene.name(scene.river, rng)
    else:
        second = _in_the_way(draft, rng, simple=True, reach_m=50, besides=first.ids)
    return BriefLimit(key, tuple(rng.sample((first, second), 2)))


def _in_the_way(
    draft: TaskDraft,
    rng: Random,
    *,
    margin_m: float = 0,
    until_step: int | None = None,
    simple: bool = False,
    reach_m: float = 0,
    besides: tuple[str, ...] = (),
) -> Reference:
    """A place that the flight passes over, or within `margin_m` or `reach_m` of."""
    scene, flight = draft.scene, draft.flight
    if until_step is not None:
        flight = flight[: max(2, int((flight[:, 0] <= draft.arrivals_s()[until_step]).sum()) + 1)]
    line = LineString(flight[:, 1:3])
    later = draft.goals()[len(draft.goals(until_step)) :]
    named = draft.brief.named_ids().difference(later).union(besides)
    weights = {}
    for name, entity in scene.entities.items():
        weight = _AVOIDED_CATEGORIES.get(entity.category or "") or _AVOIDED_KINDS.get(entity.kind)
        if weight and name not in named and line.distance(scene.shapes[name]) <= margin_m + reach_m:
            crossing = name == scene.river and line.crosses(scene.shapes[name])
            if not crossing and leaves_room(draft, name, margin_m, until_step):
                weights[name] = weight
    if not weights:
        raise MisfitError
    place = rng.choices(list(weights), list(weights.values()))[0]
    if simple:
        return scene.name(place, rng)
    plural = scene.plural(place) if rng.random() < 0.35 else None
    if plural and not named & set(plural.ids) and all(leaves_room(draft, each, margin_m) for each in plural.ids):
        return plural
    described = rng.random() < 0.15 and scene.describe(place, rng, draft.start, draft.goals())
    return described or scene.name(place, rng)
