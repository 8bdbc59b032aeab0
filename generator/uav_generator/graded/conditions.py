"""Statements that the map settles. Each has a rival that says the opposite with one other word."""

from random import Random

import numpy as np

from uav_generator.graded.atlas import MARGIN_M, TownAtlas
from uav_generator.graded.fillers import SlotFiller
from uav_generator.scene import MisfitError
from uav_schemas.world import Kind

_TRIES = 60


def draw_condition(atlas: TownAtlas, random: Random) -> SlotFiller:
    make = random.choice([_closed, _taller, _nearer, _nearer, _count, _count])
    for _ in range(_TRIES):
        if statements := make(atlas, random):
            holds, tag = random.random() < 0.6, "condition_" + make.__name__.lstrip("_")
            said, other = statements if holds else statements[::-1]
            return SlotFiller(said, holds, tag, rival=SlotFiller(other, not holds, tag))
    raise MisfitError


# Each of these gives a true statement and a false one, or None if the draw is too close to call.


def _closed(atlas: TownAtlas, random: Random) -> tuple[str, str] | None:
    closed = random.random() < 0.5
    place = random.choice(sorted(atlas.town.closed) if closed else atlas.of_kinds(Kind.PAD, Kind.ZONE))
    if not atlas.own_name(place) or (not closed and place in atlas.shut):
        return None
    true, false = (
        atlas.words.phrases["closed"].format(place=atlas.own_name(place), state=state)
        for state in (("closed", "open") if closed else ("open", "closed"))
    )
    return true, false


def _taller(atlas: TownAtlas, random: Random) -> tuple[str, str] | None:
    pair = random.sample([place for place in atlas.landmarks if atlas.places[place].solid], 2)
    (low, high), (other_low, other_high) = (atlas.places[place].z for place in pair)
    gaps_m = np.array([high - other_high, high - low - other_high + other_low])
    if not (abs(gaps_m).min() >= 2 and gaps_m.prod() > 0):
        return None
    names = {"place": atlas.own_name(pair[0]), "other": atlas.own_name(pair[1])}
    words = ("taller", "shorter") if gaps_m[0] > 0 else ("shorter", "taller")
    true, false = (atlas.words.phrases["taller"].format(more=more, **names) for more in words)
    return true, false


def _nearer(atlas: TownAtlas, random: Random) -> tuple[str, str] | None:
    anchor, *pair = random.sample(atlas.landmarks, 3)
    distances_m = atlas.distances_m(atlas.world.polygon(anchor), pair)
    gaps_m = distances_m[:, 1] - distances_m[:, 0]
    if not (MARGIN_M <= abs(gaps_m).min() <= 40 and gaps_m.min() * gaps_m.max() > 0):
        return None
    names = dict(zip(("anchor", "place", "other"), map(atlas.own_name, (anchor, *pair)), strict=True))
    words = ("less", "more") if gaps_m[0] > 0 else ("more", "less")
    true, false = (atlas.words.phrases["nearer"].format(more=f"{m} distant from", link="from", **names) for m in words)
    return true, false


def _count(atlas: TownAtlas, random: Random) -> tuple[str, str] | None:
    nouns = atlas.words.plurals | {"landing pad": "landing pads", "cafe": "cafes", "pharmacy": "pharmacies"}
    noun, anchor = random.choice(list(nouns)), random.choice(atlas.landmarks)
    radius_m = random.randrange(200, 460, 10)
    found = atlas.within(atlas.world.polygon(anchor), radius_m, atlas.pool(noun))
    if not found or len(found) < 2 or atlas.noun(anchor) == noun or not atlas.shut.isdisjoint(found):
        return None
    parts = {"nouns": nouns[noun], "radius": f"{radius_m} m", "anchor": atlas.own_name(anchor)}
    true, false = (atlas.words.phrases["count"].format(count=len(found) + more, **parts) for more in (0, 1))
    return true, false
