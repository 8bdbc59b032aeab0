"""A dense town whose names repeat, the starts that its tasks share, and the closures that are timed to them."""

import math
from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import Any

import shapely

from uav_generator.graded.layouts import LOT_M, SIZE_M, TownLot, hills, lots_of
from uav_generator.graded.vocabulary import TownVocabulary
from uav_nl2stl.dataset import map_hash
from uav_nl2stl.world import World
from uav_nl2stl.world.ground import Ground
from uav_schemas.world import Entity, Grid, InitialState, Kind, Rules, WorldMap

_SKY_M = 300.0
_PADS, _ROOF_PADS, _ZONES_A_CATEGORY, _SHOPS_A_CATEGORY, _CORRIDORS = 11, 3, 4, 7, 3


@dataclass(frozen=True)
class Town:
    world: World
    style: str
    starts: tuple[InitialState, ...]
    closed: frozenset[str]
    """The places that are blocked for good."""
    closing: dict[str, InitialState]
    """Places that close for good soon after a direct flight from that start could be there."""


def build_town(split: str, words: TownVocabulary, random: Random) -> Town:
    return _TownPlan(words, random).town(split)


class _TownPlan:
    def __init__(self, words: TownVocabulary, random: Random) -> None:
        self._words, self._random = words, random
        self._style = random.choice(words.styles)
        self._lots = lots_of(self._style, random)
        random.shuffle(self._lots)
        self._terrain = hills(random) if random.random() < 0.4 else None
        self._stems = [stem for family in random.sample(words.stems, 5) for stem in family]
        streets = [f"{stem} {suffix}" for stem in self._stems for suffix in words.streets]
        self._streets = dict(zip(range(-8, 14), random.sample(streets, 22), strict=True))
        self._entities: list[Entity] = []
        self._counts = Counter[str]()
        self._rules = Rules(
            ceiling_m=120,
            min_clearance_m=random.choice([2, 3]),
            max_speed_mps=random.choice([10, 12, 14, 15]),
            max_climb_mps=random.choice([5, 6]),
            max_accel_mps2=random.choice([5, 6]),
            dwell_s=random.choice([3, 4, 5]),
            approach_m=random.choice([12, 15]),
        )

    def town(self, split: str) -> Town:
        random, words = self._random, self._words
        pattern, numbers = random.choice(words.pads), random.sample(range(1, 32), _PADS + _ROOF_PADS)
        pad_names = [pattern.format(n=n, letter=random.choice("BDP")) for n in numbers]
        self._add_corridors()
        ground_start = self._lots.pop()
        pads = [self._add(Kind.PAD, self._lots.pop().corners(14, 14), pad_names.pop()) for _ in range(_PADS)]
        zones = [
            self._add_zone(category, f"{stem} {suffix}")
            for category, suffix in words.zones.items()
            for stem in self._stems_with_a_repeat(_ZONES_A_CATEGORY)
        ]
        shops = [
            (category, f"{stem} {suffix}")
            for category, suffix in words.shops.items()
            for stem in random.choices(random.sample(self._stems, 4), k=_SHOPS_A_CATEGORY)
        ]
        roof_start = self._add_buildings(shops, pad_names)
        x, y = round(ground_start.x), round(ground_start.y)
        starts = (InitialState(x=x, y=y, z=round(self._ground_m([(x, y)])[0], 3)), roof_start)
        closed = [*random.sample(pads, 2), *random.sample(zones, 3)]
        for place in closed:
            self._close(place, None)
        closing = self._add_timed_closures([place for place in (*pads, *zones) if place not in closed], starts)
        random.shuffle(self._entities)
        world_map = WorldMap(
            schema_version=2,
            map_id="",
            size=(SIZE_M, SIZE_M),
            grid=Grid(cell_m=20, layers_m=(30, 60, 90)),
            rules=self._rules,
            entities=tuple(self._entities),
            terrain=self._terrain,
        )
        world = World.of(world_map.model_copy(update={"map_id": f"{split}-map-{map_hash(world_map)[:8]}"}))
        return Town(world, self._style, starts, frozenset(place.id for place in closed), closing)

    def _stems_with_a_repeat(self, count: int) -> list[str]:
        stems = self._random.sample(self._stems, count)
        return [*stems[1:], stems[1]] if self._random.random() < 0.4 else stems

    def _ground_m(self, points: Any) -> list[float]:
        xs, ys = zip(*points, strict=True)
        return list(map(float, Ground(self._terrain).at(xs, ys))) if self._terrain else [0.0] * len(xs)

    def _add(self, kind: Kind, footprint: Any, name: str | None, **fields: Any) -> Entity:
        """Ids are serial numbers, so that only the map says which name is whose."""
        prefix = fields.get("category") or kind.value
        self._counts[prefix] += 1
        stated = {"z": (0.0, _SKY_M), "names": (name,) if name else ()} | fields
        self._entities.append(Entity(id=f"{prefix}_{self._counts[prefix]}", kind=kind, footprint=footprint, **stated))
        return self._entities[-1]

    def _add_zone(self, category: str, name: str) -> Entity:
        sides = (self._random.uniform(30, LOT_M + 6) for _ in range(2))
        return self._add(Kind.ZONE, self._lots.pop().corners(*sides), name, category=category)

    def _add_corridors(self) -> None:
        for stem in self._random.sample(self._stems, _CORRIDORS):
            x, y = (self._random.uniform(170, SIZE_M - 170) for _ in range(2))
            outline = TownLot(x, y, self._random.uniform(0, math.pi), 0).corners(self._random.uniform(160, 260), 20)
            self._add(Kind.CORRIDOR, outline, self._random.choice(self._words.corridors).format(stem=stem))
            strip = shapely.Polygon(outline)
            self._lots = [lot for lot in self._lots if strip.distance(shapely.Point(lot[:2])) > LOT_M * 0.6]

    def _add_buildings(self, shops: list[tuple[str, str]], pad_names: list[str]) -> InitialState:
        """One on each lot that is left; returns a start on the last one's roof."""
        random, numbers = self._random, Counter[int]()
        names = [f"{stem} {suffix}" for stem in self._stems for suffix in self._words.buildings]
        names += random.sample(names, 5)
        random.shuffle(names)
        for lot in self._lots:
            outline, street = lot.corners(random.uniform(28, 50), random.uniform(24, 36)), self._streets[lot.row]
            base_m = round(self._ground_m([lot[:2]])[0])
            roof_m = base_m + round(random.triangular(14, 75, 18))
            numbers[lot.row] += random.randint(1, 6)
            address, name = f"{numbers[lot.row]} {street}", names.pop() if names else None
            building = self._add(Kind.BUILDING, outline, name, z=(base_m, roof_m), address=address)
            if lot is self._lots[-1]:
                break
            if shops:
                (category, name), (x, y) = shops.pop(), lot.corners(0, 66)[0]
                square = ((x - 1, y - 1), (x + 1, y - 1), (x + 1, y + 1), (x - 1, y + 1))
                self._add(Kind.POINT, square, name, category=category, address=street)
            elif pad_names:
                self._add(Kind.PAD, lot.corners(12, 12), pad_names.pop(), z=(roof_m, _SKY_M), parent=building.id)
        return InitialState(x=round(lot.x), y=round(lot.y), z=roof_m)

    def _close(self, place: Entity, active: tuple[float, float | None] | None) -> None:
        outline = shapely.Polygon(place.footprint).buffer(6, join_style="mitre").exterior.coords[:-1]
        self._add(Kind.NO_FLY_ZONE, [(round(x), round(y)) for x, y in outline], None, active=active)

    def _add_timed_closures(self, places: list[Entity], starts: tuple[InitialState, ...]) -> dict[str, InitialState]:
        closing: dict[str, InitialState] = {}
        for start in starts * 2:
            origin = shapely.Point(start.x, start.y)
            away_m = {place: origin.distance(shapely.Polygon(place.footprint)) for place in places}
            far = [place for place in places if 300 < away_m[place] < 650 and place.id not in closing]
            place = self._random.choice(far)
            self._close(place, (round(away_m[place] / self._rules.max_speed_mps + 16), None))
            closing[place.id] = start
        return closing
