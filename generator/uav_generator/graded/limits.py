"""Places and amounts for the limits, each chosen so that the quickest flight so far breaks it."""

from collections.abc import Iterator
from itertools import islice
from random import Random

import shapely

from uav_generator.graded.casting import Casting
from uav_generator.graded.evidence import passes, quickest_flight, refutation
from uav_generator.graded.fillers import SlotFiller
from uav_generator.graded.meaning import LIMITS, Demand
from uav_generator.graded.references import PlaceReferences
from uav_generator.scene import MisfitError
from uav_nl2stl.arrays import Floats
from uav_schemas.world import Kind

_HEIGHTS_M = {"ceiling": (15, 55), "floor": (25, 70), "cruise": (45, 95)}
_TRIES = 10


def cast_limits(casting: Casting, geometric_share: float, random: Random) -> tuple[Casting, Floats]:
    """The casting with its limits, and its quickest flight."""
    references, flight = PlaceReferences(casting.atlas, casting.start, random), quickest_flight(casting)
    for _, demand in casting.demands(*LIMITS):
        drafts = islice(_drafts(casting, demand, flight, random), _TRIES)
        biting = next((draft for draft in drafts if not passes(flight, draft) and not refutation(draft)), None)
        if biting is None:
            raise MisfitError
        casting = biting
        for slot in demand.slots.values():
            if not casting.fillers[slot].words:
                said = references.refer(casting.fillers[slot].value, geometric=random.random() < geometric_share)
                casting = casting.with_filler(slot, said)
        flight = quickest_flight(casting)
    return casting, flight


def _drafts(casting: Casting, demand: Demand, flight: Floats, random: Random) -> Iterator[Casting]:
    """Plausible fillings. The places have no words yet."""
    atlas, slots, kind = casting.atlas, demand.slots, demand.kind
    track = shapely.LineString(flight[:, 1:3])
    by_margin = "distance" in slots and kind != "tether"
    kinds = (Kind.ZONE, Kind.BUILDING) if by_margin or kind == "avoid" else (Kind.ZONE,)
    free = [place for place in atlas.of_kinds(*kinds) if place not in casting.used_places | atlas.shut]
    away_m = shapely.distance(track, atlas.shapes(free))
    crossed = [place for place, d in zip(free, away_m, strict=True) if d <= (20 if by_margin else 0)]
    random.shuffle(crossed)
    if kind == "avoid_all":
        visited = {atlas.noun(place) for place in casting.used_places if place in atlas.places}
        for noun in dict.fromkeys(atlas.noun(place) for place in crossed if atlas.noun(place) not in visited):
            yield casting.with_filler(slots["group"], SlotFiller(atlas.words.plurals[noun], noun))
        return
    if kind == "tether":
        yield from _tethers(casting, demand, flight, random.sample(free, _TRIES))
        return
    place_slot = slots.get("over", slots.get("place"))
    for place in crossed if place_slot else [""] * (_TRIES // 2):
        draft = casting.with_filler(place_slot, SlotFiller("", place)) if place_slot else casting
        if "second" in slots:
            draft = draft.with_filler(slots["second"], SlotFiller("", random.choice([p for p in free if p != place])))
        if "height" in slots:
            draft = draft.with_amount(slots["height"], random.uniform(*_HEIGHTS_M[kind]), 5)
        if "speed" in slots:
            draft = draft.with_amount(slots["speed"], random.uniform(0.4, 0.8) * atlas.world.rules.max_speed_mps)
        if by_margin:
            span_m, step = ((5, 11), 1) if kind == "clearance" else ((20, 60), 5)
            draft = draft.with_amount(slots["distance"], random.uniform(*span_m), step)
        yield draft


def _tethers(casting: Casting, demand: Demand, flight: Floats, anchors: list[str]) -> Iterator[Casting]:
    """A little less than the flight strays, so that a goal has to be met on its near side."""
    points = shapely.points(flight[:, 1:3])
    for anchor in anchors if "place" in demand.slots else [""]:
        draft = casting.with_filler(demand.slots["place"], SlotFiller("", anchor)) if anchor else casting
        origin = casting.atlas.world.polygon(anchor) if anchor else points[0]
        yield draft.with_amount(demand.slots["distance"], shapely.distance(origin, points).max() - 3)


def cast_idle_slots(casting: Casting, random: Random) -> Casting:
    """What is mentioned, lifted or corrected. An amount that is taken back is the laxer one."""
    atlas, references = casting.atlas, PlaceReferences(casting.atlas, casting.start, random)
    owners = {slot: demand.kind for demand in reversed(casting.meaning) for slot in demand.slots.values()}
    for _, demand in casting.demands("mention", "lifted", "correct"):
        slot, new = next(iter(demand.slots.values())), demand.slots.get("new")
        if slot.isupper():
            meant = casting.fillers[new].value if new else None
            pool = atlas.pool(atlas.noun(meant)) if meant in atlas.places else atlas.landmarks
            free = [place for place in pool if place not in casting.used_places | atlas.shut]
            casting = casting.with_filler(
                slot, references.refer(random.choice(free or atlas.landmarks), geometric=False)
            )
        elif new:
            factor = 0.6 if owners[new] in ("hold", "floor") else random.uniform(1.25, 1.5)
            casting = casting.with_amount(slot, casting.fillers[new].value * factor, 5 if slot[0] == "h" else 1)
        else:
            casting = casting.with_amount(
                slot, *((random.uniform(20, 60), 5) if slot[0] == "h" else (random.uniform(3, 7), 1))
            )
    return casting
