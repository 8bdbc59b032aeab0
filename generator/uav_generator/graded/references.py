"""Words that single out one place, by name or by geometry, and near misses that fit several or none."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random

import numpy as np
import shapely

from uav_generator.graded.atlas import MARGIN_M, TownAtlas
from uav_generator.graded.fillers import SlotFiller, differ_in_one_word
from uav_generator.scene import MisfitError
from uav_nl2stl.arrays import Floats
from uav_schemas.task_ir import Doubt, Position
from uav_schemas.world import InitialState, Kind

GEOMETRIC_TAGS = ("by_rank", "by_midpoint", "by_height", "by_area", "by_compass", "by_ground", "by_radius")
_ORDINALS = ("", "second-", "third-", "fourth-", "fifth-")
_SIDES = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}
_AREA_MARGIN = 0.02  # of the logarithm
_HEIGHT_MARGIN_M = 2.0
_TRIES = 40


class PlaceReferences:
    def __init__(self, atlas: TownAtlas, start: InitialState, random: Random) -> None:
        self._atlas, self._start, self._random, self._phrases = atlas, start, random, atlas.words.phrases

    def refer(self, place: str, *, geometric: bool) -> SlotFiller:
        found = (geometric and self._by_geometry(place)) or self._by_name(place) or self._by_geometry(place)
        if not found:
            raise MisfitError
        return found

    def position(self, slot: str, x: float, y: float) -> SlotFiller:
        """A spot near (x, y), by its coordinates or as an offset from a landmark."""
        random, atlas = self._random, self._atlas
        if random.random() < 0.3:
            words = self._phrases["position"].format(x=round(x), y=round(y))
            return SlotFiller(words, f"spot_{slot}", "by_position", Position(x=round(x), y=round(y)))
        anchor = atlas.landmarks[int(atlas.distances_m(shapely.Point(x, y), atlas.landmarks)[0].argmin())]
        side, radius_m = random.choice(list(_SIDES)), random.randrange(40, 130, 10)
        east_m, north_m = (radius_m * sign for sign in _SIDES[side])
        words = self._phrases["offset"].format(radius=f"{radius_m} m", side=side, anchor=atlas.own_name(anchor))
        return SlotFiller(words, f"spot_{slot}", "by_offset", Position(anchor=anchor, east_m=east_m, north_m=north_m))

    def near_miss(self, place: str, doubt: Doubt) -> tuple[SlotFiller, SlotFiller]:
        """Sound words for a place, and words that have the doubt; where it can be done, one word apart."""
        atlas, random = self._atlas, self._random
        name, namesakes = atlas.own_name(place), tuple(other.id for other in atlas.namesakes(place))
        if doubt is Doubt.SEVERAL_MATCHES and len(namesakes) > 1 and atlas.shut.isdisjoint(namesakes):
            unclear = SlotFiller(atlas.places[place].names[0], None, "by_name", doubt=doubt, candidates=namesakes)
            return self.refer(place, geometric=False), unclear
        if doubt is Doubt.NO_MATCH and name and random.random() < 0.4:
            first, *rest = name.split()
            numbered = atlas.places[place].kind is Kind.PAD
            words = [first, *rest[:-1], f"{rest[-1]}{random.randint(0, 9)}"] if numbered else [self._absent(), *rest]
            if not atlas.name_counts[" ".join(words)]:
                return SlotFiller(name, place, "by_name"), SlotFiller(" ".join(words), None, "by_name", doubt=doubt)
        for _ in range(_TRIES):
            fits = self._radii(place)
            sound = [words for words, found in fits.items() if found == [place]]
            counts = (2, 3) if doubt is Doubt.SEVERAL_MATCHES else (0,)
            unsound = [words for words, found in fits.items() if len(found) in counts and atlas.shut.isdisjoint(found)]
            if sound and unsound:
                bad = unsound[0 if doubt is Doubt.SEVERAL_MATCHES else -1]
                spoilt = SlotFiller(bad, None, "by_radius", doubt=doubt, candidates=tuple(fits[bad]))
                return SlotFiller(random.choice(sound), place, "by_radius"), spoilt
        raise MisfitError

    def _absent(self) -> str:
        return self._random.choice(self._atlas.words.absent)

    def _by_name(self, place: str) -> SlotFiller | None:
        atlas, entity = self._atlas, self._atlas.places[place]
        if name := atlas.own_name(place):
            alike = [p for p in atlas.pool(atlas.noun(place)) if differ_in_one_word(name, atlas.own_name(p) or "")]
            other = self._random.choice(alike) if alike else None
            rival = SlotFiller(atlas.own_name(other) or "", other, "by_name") if other else None
            return SlotFiller(name, place, "by_name", rival=rival)
        if entity.kind is Kind.BUILDING and entity.address:
            return SlotFiller(entity.address, place, "by_address")
        if entity.address and [other.address for other in atlas.namesakes(place)].count(entity.address) == 1:
            words = self._phrases["street"].format(name=entity.names[0], street=entity.address)
            return SlotFiller(words, place, "by_street")
        return None

    def _by_geometry(self, place: str) -> SlotFiller | None:
        kind = self._atlas.places[place].kind
        if kind is Kind.CORRIDOR or place in self._atlas.shut:
            return None
        ways: list[Callable[[str], SlotFiller | None]] = [self._by_rank, self._by_rank, self._by_midpoint]
        ways += [self._by_radius, self._by_compass] * (kind is not Kind.BUILDING)
        ways += {Kind.BUILDING: [self._by_height] * 2, Kind.ZONE: [self._by_area]}.get(kind, [])
        ways += [self._by_ground] * 2 * (kind is Kind.POINT and self._atlas.world.ground is not None)
        for way in self._random.sample(ways, len(ways)):
            if found := next(filter(None, (way(place) for _ in range(_TRIES // 5))), None):
                return found
        return None

    def _anchor(self, place: str, reach_m: float) -> tuple[str, shapely.Geometry]:
        """The words and shape of something to measure from, which is never of the place's own sort."""
        atlas, random = self._atlas, self._random
        if random.random() < 0.1:
            return self._phrases["launch"], shapely.Point(self._start.x, self._start.y)
        others = [other for other in atlas.landmarks if atlas.noun(other) != atlas.noun(place)]
        away_m = shapely.distance(atlas.world.polygon(place), atlas.shapes(others))
        anchor = random.choice([other for other, d in zip(others, away_m, strict=True) if d < reach_m] or others)
        return atlas.own_name(anchor) or "", atlas.world.polygon(anchor)

    def _ranked(
        self, place: str, pool: Sequence[str], scores: Floats, margin: float, phrase: str, tag: str, **parts: str
    ) -> SlotFiller | None:
        def said(which: str) -> SlotFiller | None:
            rank = self._atlas.rank(which, pool, scores, margin)
            if rank is None or rank >= min(len(_ORDINALS), (len(pool) + 1) // 2 + 1):
                return None
            words = self._phrases[phrase].format(nth=_ORDINALS[rank], noun=self._atlas.noun(place), **parts)
            return SlotFiller(words, which, tag)

        if (found := said(place)) is None:
            return None
        neighbours = np.argsort(abs(scores[0] - scores[0, pool.index(place)]), kind="stable")[1:2]
        return replace(found, rival=next((said(pool[at]) for at in neighbours), None))

    def _by_rank(self, place: str) -> SlotFiller | None:
        pool = self._atlas.pool(self._atlas.noun(place))
        anchor, origin = self._anchor(place, 140 if len(pool) > 20 else 450)
        if anchor == self._phrases["launch"] and self._atlas.places[place].solid:
            return None  # the building that it stands on may or may not count
        scores, extreme = self._atlas.distances_m(origin, pool), self._random.choice(["nearest", "closest"])
        return self._ranked(place, pool, scores, MARGIN_M, "rank", "by_rank", extreme=extreme, anchor=anchor)

    def _by_midpoint(self, place: str) -> SlotFiller | None:
        atlas, pool = self._atlas, self._atlas.pool(self._atlas.noun(place))
        (anchor, one), centre = self._anchor(place, 400), atlas.world.polygon(place).centroid
        mirror = shapely.Point(2 * centre.x - one.centroid.x, 2 * centre.y - one.centroid.y)
        nearest = atlas.distances_m(mirror, atlas.landmarks)[0].argsort(kind="stable")
        other = atlas.landmarks[nearest[self._random.randrange(2 if len(pool) > 20 else 12)]]
        middle = shapely.MultiPoint([one.centroid, atlas.world.polygon(other).centroid]).centroid
        if atlas.noun(other) == atlas.noun(place) or atlas.own_name(other) == anchor:
            return None
        if atlas.rank(place, pool, atlas.distances_m(middle, pool), 3 * MARGIN_M) != 0:
            return None
        words = self._phrases["midway"].format(noun=atlas.noun(place), anchor=anchor, other=atlas.own_name(other))
        return SlotFiller(words, place, "by_midpoint")

    def _by_height(self, place: str) -> SlotFiller | None:
        atlas, radius_m = self._atlas, self._random.randrange(120, 260, 10)
        anchor, origin = self._anchor(place, radius_m - 30)
        low, high = atlas.places[place].z
        # Only those that could outrank it need to be clearly in or out.
        tall = [
            other
            for other in atlas.pool("building")
            if max(atlas.places[other].z[1] - high, np.ptp(atlas.places[other].z) - high + low) > -3 * _HEIGHT_MARGIN_M
        ]
        pool = atlas.within(origin, radius_m, tall)
        if not pool or place not in pool:
            return None
        lows, highs = np.array([atlas.places[other].z for other in pool]).T
        rank = atlas.rank(place, pool, -np.array([highs, highs - lows]), _HEIGHT_MARGIN_M)
        if rank is None or rank >= len(_ORDINALS):
            return None
        parts = {"nth": _ORDINALS[rank], "extreme": "tallest", "radius": f"{radius_m} m", "anchor": anchor}
        return SlotFiller(self._phrases["tallest"].format(**parts), place, "by_height")

    def _by_area(self, place: str) -> SlotFiller | None:
        pool, (extreme, sign) = self._atlas.pool(self._atlas.noun(place)), self._either("smallest", "largest")
        scores = sign * np.log(shapely.area(self._atlas.shapes(pool)))[None]
        return self._ranked(place, pool, scores, _AREA_MARGIN, "area", "by_area", extreme=extreme)

    def _by_ground(self, place: str) -> SlotFiller | None:
        pool, (extreme, sign) = self._atlas.pool(self._atlas.noun(place)), self._either("lowest", "highest")
        centres = shapely.get_coordinates(shapely.centroid(self._atlas.shapes(pool)))
        scores = sign * self._atlas.world.ground_m(*centres.T)[None]
        return self._ranked(place, pool, scores, _HEIGHT_MARGIN_M, "ground", "by_ground", extreme=extreme)

    def _by_compass(self, place: str) -> SlotFiller | None:
        pool, side = self._atlas.pool(self._atlas.noun(place)), self._random.choice(list(_SIDES))
        corners = np.array([self._atlas.places[other].footprint for other in pool]) @ _SIDES[side]
        scores = -np.array([corners.mean(axis=1), corners.max(axis=1)])
        return self._ranked(place, pool, scores, MARGIN_M, "compass", "by_compass", extreme=f"{side}ernmost")

    def _either(self, least: str, greatest: str) -> tuple[str, int]:
        return self._random.choice([(least, 1), (greatest, -1)])

    def _by_radius(self, place: str) -> SlotFiller | None:
        sound = [words for words, found in self._radii(place).items() if found == [place]]
        return SlotFiller(self._random.choice(sound), place, "by_radius") if sound else None

    def _radii(self, place: str) -> dict[str, list[str]]:
        """Phrases round one anchor, from the least radius up, each with the places that it clearly fits."""
        atlas, noun = self._atlas, self._atlas.noun(place)
        anchor, origin = self._anchor(place, 300)
        reach_m = round(atlas.distances_m(origin, [place]).mean(), -1)
        radii_m = (radius_m for radius_m in range(int(reach_m) - 60, int(reach_m) + 130, 20) if radius_m >= 60)
        fits = {radius_m: atlas.within(origin, radius_m, atlas.pool(noun)) for radius_m in radii_m}
        return {
            self._phrases["within"].format(noun=noun, radius=f"{radius_m} m", anchor=anchor): found
            for radius_m, found in fits.items()
            if found is not None and (not found or place in found)
        }
