"""A town's places as a speaker sees them: nouns, names, and facts that hold however a distance is measured."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import shapely

from uav_generator.graded.town import Town
from uav_generator.graded.vocabulary import TownVocabulary
from uav_nl2stl.arrays import Floats
from uav_schemas.world import Entity, Kind

MARGIN_M = 4.0
"""By how much a distance must settle a question."""


class TownAtlas:
    def __init__(self, town: Town, words: TownVocabulary) -> None:
        self.town, self.world, self.words = town, town.world, words
        self.places = {e.id: e for e in town.world.map.entities if e.kind is not Kind.NO_FLY_ZONE}
        self.shut = town.closed | set(town.closing)
        self.name_counts = Counter(name for place in self.places.values() for name in place.names)
        self.landmarks = [place for place in self.places if self.own_name(place) and self.noun(place) != "corridor"]
        self._pools: dict[str, list[str]] = {}
        for place in self.places:
            self._pools.setdefault(self.noun(place), []).append(place)

    def noun(self, place: str) -> str:
        entity = self.places[place]
        return entity.category or ("landing pad" if entity.kind is Kind.PAD else entity.kind.value)

    def pool(self, noun: str) -> list[str]:
        return self._pools[noun]

    def of_kinds(self, *kinds: Kind) -> list[str]:
        return [place.id for place in self.places.values() if place.kind in kinds]

    def own_name(self, place: str) -> str | None:
        """Its name, if no other place has it."""
        return next((name for name in self.places[place].names if self.name_counts[name] == 1), None)

    def namesakes(self, place: str) -> list[Entity]:
        names = self.places[place].names
        return [other for other in self.places.values() if names and other.names == names]

    def shapes(self, places: Sequence[str]) -> np.ndarray:
        shapes: np.ndarray = self.world.polygons[[self.world.index[place] for place in places]]
        return shapes

    def distances_m(self, origin: shapely.Geometry, places: Sequence[str]) -> Floats:
        """One row for each way to measure: from and to a centroid or the nearest edge."""
        shapes = self.shapes(places)
        ends = (shapely.centroid(shapes), shapes)
        return np.array([shapely.distance(one, other) for one in (origin.centroid, origin) for other in ends])

    def within(self, origin: shapely.Geometry, radius_m: float, pool: Sequence[str]) -> list[str] | None:
        """Those of the pool within a radius, or None if that depends on how one measures."""
        distances_m = self.distances_m(origin, pool)
        inside, outside = distances_m.max(axis=0) < radius_m - MARGIN_M, distances_m.min(axis=0) > radius_m + MARGIN_M
        return [p for p, is_in in zip(pool, inside, strict=True) if is_in] if (inside | outside).all() else None

    def rank(self, place: str, pool: Sequence[str], scores: Floats, margin: float) -> int | None:
        """How many score less, if every row of scores agrees and it does not matter whether closed places count."""
        gaps = np.delete(scores - scores[:, [pool.index(place)]], pool.index(place), axis=1)
        ahead, behind = (gaps <= -margin).all(axis=0), (gaps >= margin).all(axis=0)
        others = [other for other in pool if other != place]
        counted = [place, *(others[at] for at in np.flatnonzero(ahead))]
        return len(counted) - 1 if (ahead | behind).all() and self.shut.isdisjoint(counted) else None
