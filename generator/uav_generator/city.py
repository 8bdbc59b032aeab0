"""Cities: what stands on a street plan. Each comes in three editions that differ in one fact, for twin tasks."""

import math
from dataclasses import dataclass
from random import Random

import shapely
from shapely import Point, Polygon, box

from uav_generator.naming import Namer, id_for, name_pool
from uav_generator.streets import CELL_M, StreetPlan, building_on, draw_streets, lots_of, rounded, square_in
from uav_nl2stl.dataset import map_hash
from uav_schemas.world import Entity, Grid, Kind, Rules, WorldMap

CEILING_M = 120
LAYERS_M = ((30, 60, 90), (25, 50, 75, 100), (20, 40, 60, 80, 100))
SIDES_CELLS = (50, 50, 55, 60, 60, 65, 70, 80, 100)
SITE_M = 30


@dataclass(frozen=True)
class City:
    plain: WorldMap
    closed: WorldMap  # one temporary closure never ends
    namesake: WorldMap  # a category that had one place has two

    @property
    def editions(self) -> tuple[WorldMap, ...]:
        return (self.plain, self.closed, self.namesake)


class _NoRoomError(Exception):
    """The street plan cannot hold all that a city needs."""


def build_city(rng: Random, pool: str, prefix: str, cells: int | None = None) -> City:
    """A city named from the pool, `cells` wide. Its map ids start with `prefix`."""
    cells = cells or rng.choice(SIDES_CELLS)
    depth = cells if cells in (50, 100) else cells + rng.choice((-5, 0, 5))
    while True:
        try:
            return _CityBuilder(
                rng, Namer(name_pool(pool), rng), draw_streets(rng, (cells * CELL_M, depth * CELL_M))
            ).city(prefix)
        except _NoRoomError:
            continue


class _CityBuilder:
    def __init__(self, rng: Random, namer: Namer, plan: StreetPlan) -> None:
        self.rng, self.namer, self.plan = rng, namer, plan
        width = plan.size_m[0]
        self.layers_m = LAYERS_M[0 if width <= 500 else 2 if width >= 1000 else rng.randrange(3)]
        self.entities: list[Entity] = []

    def city(self, prefix: str) -> City:
        blocks = self.rng.sample(self.plan.blocks, len(self.plan.blocks))
        single, spare = self._zones(blocks)
        lots = [lot for block in blocks for lot in lots_of(block, self.rng)]
        pads = self._sites(lots)
        self._hazards()
        self._buildings(lots)
        closure = self._closures(pads)
        for _ in range(2):
            self._add(Kind.CORRIDOR, self.namer.in_scheme("corridor"), self.plan.dogleg(self.rng), (10, 110))
        self.rng.shuffle(self.entities)
        names = self.namer.in_category(single)
        renamed = spare.model_copy(update={"id": id_for(names[0]), "names": names, "category": single})
        rules = Rules(
            ceiling_m=CEILING_M,
            min_clearance_m=2,
            max_speed_mps=self.rng.choice((12, 15, 15, 18)),
            max_climb_mps=self.rng.choice((4, 5, 6)),
            max_accel_mps2=4,
            dwell_s=self.rng.choice((3, 3, 4, 5)),
            approach_m=20,
        )

        def edition(changes: dict[str, Entity]) -> WorldMap:
            entities = tuple(changes.get(entity.id, entity) for entity in self.entities)
            grid = Grid(cell_m=CELL_M, layers_m=self.layers_m)
            draft = WorldMap(map_id="", size=self.plan.size_m, grid=grid, rules=rules, entities=entities)
            return draft.model_copy(update={"map_id": f"{prefix}-map-{map_hash(draft)[:8]}"})

        endless = closure.model_copy(update={"active": (0.0, None)})
        return City(edition({}), edition({closure.id: endless}), edition({spare.id: renamed}))

    def _add(self, kind: Kind, names: tuple[str, ...], shape: Polygon, z: tuple[int, int], **more: object) -> Entity:
        fields = {"id": id_for(names[0]), "kind": kind, "names": names, "footprint": shape.exterior.coords[:-1], "z": z}
        self.entities.append(Entity.model_validate(fields | more))
        return self.entities[-1]

    def _zones(self, blocks: list[Polygon]) -> tuple[str, Entity]:
        """Gives whole blocks to zones. Returns a category with one place, and a zone that could be its second."""
        others = [category for category in self.namer.pool.zones if category not in ("school", "hospital", "park")]
        single, spare, *rest = self.rng.sample(others, 3 if len(blocks) < 36 else 4)
        categories = [spare, single, *rest, "school", "school", "hospital", "park"]
        categories += self.rng.sample(["school", "hospital", "park", "park"], 1 if len(blocks) < 36 else 3)
        large = [block for block in blocks if block.area > 3500]
        if len(large) < len(categories) + 6:
            raise _NoRoomError
        shared = self.namer.stem()  # as in real towns, a school and a park may be named after one person
        namesakes = (categories.index("school"), categories.index("park"))
        for index, (category, block) in enumerate(zip(categories, large, strict=False)):
            names = self.namer.in_category(category, shared if index in namesakes else None)
            self._add(Kind.ZONE, names, block, (0, CEILING_M), category=category)
            blocks.remove(block)
        self._add(Kind.NO_FLY_ZONE, self.namer.in_category("prison"), large[-1], (0, CEILING_M), category="prison")
        blocks.remove(large[-1])
        self._add(Kind.ZONE, self.namer.in_category("river"), self.plan.river, (0, CEILING_M), category="river")
        return single, self.entities[0]

    def _sites(self, lots: list[Polygon]) -> list[Entity]:
        """Spreads pads, depots and chargers over the lots. Returns the pads."""
        kinds = [Kind.PAD] * self.rng.randint(5, 6) + [Kind.STATION] * self.rng.randint(2, 3)
        kinds += [Kind.CHARGER] * self.rng.randint(1, 3)
        free = [(lot, square) for lot in lots if (square := square_in(lot, SITE_M))]
        if len(free) < len(kinds) + 3 or len(lots) < len(kinds) + 14:
            raise _NoRoomError
        taken: list[Polygon] = []
        for kind in kinds:
            lot, square = max(self.rng.sample(free, 4), key=lambda site: min(map(site[1].distance, taken), default=0.0))
            free.remove((lot, square))
            lots.remove(lot)
            taken.append(square)
            category = "depot" if kind is Kind.STATION else None
            self._add(kind, self.namer.in_scheme(kind), square, (0, CEILING_M), category=category)
        return [entity for entity in self.entities if entity.kind is Kind.PAD]

    def _hazards(self) -> None:
        """A viaduct to hop over and a heliway to duck under give limits on altitude something to forbid."""
        rng, name = self.rng, self.namer.in_category
        axis = rng.randrange(2)
        low, second = self.layers_m[:2]
        viaduct = self.plan.along_street(rng, axis, 8)
        self._add(Kind.OBSTACLE, name("viaduct"), viaduct, (0, second - rng.randint(6, 9)), category="viaduct")
        floor_m = rng.choice(self.layers_m[:2] if len(self.layers_m) > 3 else (low,)) + rng.randint(8, 14)
        heliway = self.plan.along_street(rng, 1 - axis, 14)
        self._add(Kind.NO_FLY_ZONE, name("heliway"), heliway, (floor_m, CEILING_M), category="heliway")
        crossings = [Point(x, y) for x in self.plan.streets_m[0][1:-1] for y in self.plan.streets_m[1][1:-1]]
        clear = [point for point in crossings if point.distance(viaduct | heliway | self.plan.river) > 50]
        if len(clear) < 2:
            raise _NoRoomError
        mast, crane = (point.buffer(4, cap_style="square") for point in rng.sample(clear, 2))
        self._add(Kind.OBSTACLE, name("mast"), mast, (0, rng.randint(60, 95)), category="mast")
        dx, dy = rng.choice(((40, 0), (-40, 0), (0, 40), (0, -40)))
        leg_s = rng.choice((20, 30, 40))
        track = ((0, 0, 0), (leg_s, dx, dy), (2 * leg_s, 0, 0)) if rng.random() < 0.7 else None
        self._add(Kind.OBSTACLE, name("crane"), crane, (0, rng.randint(55, 85)), category="crane", track=track)

    def _buildings(self, lots: list[Polygon]) -> None:
        """Heights fall away from the centre of town. The tallest stands well above the rest."""
        rng = self.rng
        width, depth = self.plan.size_m
        centre = Point(rng.uniform(0.3, 0.7) * width, rng.uniform(0.3, 0.7) * depth)
        lots = sorted(lots, key=centre.distance)
        landmarks = rng.sample(range(1, len(lots)), 5)
        buildings = []
        for index, lot in enumerate(lots):
            height_m = round(14 + 78 * math.exp(-2.2 * centre.distance(lot) / width) * rng.uniform(0.35, 1))
            names, category = self.namer.in_scheme("building"), None
            if index in landmarks[:3]:
                category = rng.choice(list(self.namer.pool.landmarks))
                names = (*self.namer.in_category(category), *names)
            elif index == 0 or index in landmarks:
                names = (*names, self.namer.nickname())
            z = (0, rng.randint(108, 116) if index == 0 else height_m)
            buildings.append(self._add(Kind.BUILDING, names, building_on(lot, rng), z, category=category))
        rng.shuffle(buildings)
        self._roof_pads(buildings)
        self._faces(buildings)

    def _roof_pads(self, buildings: list[Entity]) -> None:
        roofs = [
            (building, square)
            for building in buildings
            if self.layers_m[0] + 8 < building.z[1] < self.layers_m[-1] - 12
            and (square := square_in(Polygon(building.footprint).buffer(-3.5), 20))
        ]
        if not roofs:
            raise _NoRoomError
        for building, square in roofs[:2]:
            names = (*self.namer.in_scheme("pad"), *self.namer.in_scheme("roof", building.names[0]))
            self._add(Kind.PAD, names, square, (int(building.z[1]) + 3, CEILING_M), parent=building.id)

    def _faces(self, buildings: list[Entity]) -> None:
        taken = shapely.union_all([Polygon(each.footprint) for each in self.entities if each.kind is not Kind.ZONE])
        wanted = 4
        for building in (each for each in buildings if each.z[1] > self.layers_m[0] + 12):
            shape = Polygon(building.footprint)
            west, south, east, north = shape.bounds
            fronts = {
                "east": box(east + 3, south + 3, east + 19, north - 3),
                "west": box(west - 19, south + 3, west - 3, north - 3),
                "north": box(west + 3, north + 3, east - 3, north + 19),
                "south": box(west + 3, south - 19, east - 3, south - 3),
            }
            side = self.rng.choice(list(fronts))
            front = fronts[side]
            lines_the_wall = (front.buffer(4, join_style="mitre") & shape).area > 0.8 * front.area / 16
            if lines_the_wall and not front.intersects(taken) and box(0, 0, *self.plan.size_m).contains(front):
                names = self.namer.in_scheme("face", building.names[0], side)
                self._add(Kind.FACE, names, front, (10, int(building.z[1])), parent=building.id)
                taken |= front
                wanted -= 1
                if not wanted:
                    break
        if wanted > 2:
            raise _NoRoomError

    def _closures(self, pads: list[Entity]) -> Entity:
        """Closes one pad for good, one for a while, and a crossing later on. Returns the second closure."""
        rng = self.rng
        opens_s = rng.randrange(20, 60, 5)
        crossing = Point(*(rng.choice(streets[1:-1]) for streets in self.plan.streets_m))
        areas = [Polygon(pad.footprint).buffer(8, join_style="bevel") for pad in rng.sample(pads, 2)]
        spells = ((0, None), (0, rng.randrange(30, 80, 5)), (opens_s, opens_s + rng.randrange(30, 90, 10)))
        closures = [
            self._add(Kind.NO_FLY_ZONE, self.namer.in_category("closure"), rounded(area), (0, CEILING_M), active=spell)
            for area, spell in zip([*areas, crossing.buffer(13, quad_segs=2)], spells, strict=True)
        ]
        return closures[1]
