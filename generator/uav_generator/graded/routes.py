"""Places for the steps: a few blocks apart, and in an order that is not simply nearest first."""

from random import Random

import shapely

from uav_generator.graded.casting import Casting
from uav_generator.graded.conditions import draw_condition
from uav_generator.graded.meaning import STEPS, Demand
from uav_generator.graded.references import PlaceReferences
from uav_generator.scene import MisfitError
from uav_schemas.world import Kind

_ANYWHERE = (Kind.ZONE, Kind.PAD, Kind.POINT, Kind.BUILDING)
_SUITED = {
    **dict.fromkeys(("repeat", "finish", "fallback"), (Kind.ZONE, Kind.PAD)),
    **dict.fromkeys(("land", "stopover"), (Kind.PAD, Kind.PAD, Kind.PAD, Kind.ZONE, Kind.BUILDING)),
    "land_fallback": (Kind.PAD,),
    "follow": (Kind.CORRIDOR,),
    "orbit": (Kind.BUILDING,),
    "survey": (Kind.ZONE,),
}
_AMOUNTS = {"time": (4, 25), "count": (2, 2.9), "distance": (14, 28)}
_HOP_M, _FAR_HOP_M = (130, 520), (400, 900)


class RouteCaster:
    def __init__(self, casting: Casting, geometric_share: float, random: Random) -> None:
        self.casting, self._share, self._random = casting, geometric_share, random
        self._atlas, self._references = casting.atlas, PlaceReferences(casting.atlas, casting.start, random)
        self._home = self._here = shapely.Point(casting.start.x, casting.start.y)

    def cast(self, *, closure: bool, far: bool) -> Casting:
        """With `far` the legs are long, so that what a proof leaves out is a small share of the time."""
        self._hop_m = _FAR_HOP_M if far else _HOP_M
        for number, (_, demand) in enumerate(self.casting.demands(*STEPS)):
            if closure and number == 0:
                self._race_a_closure(demand)
            for role, slot in demand.slots.items():
                if slot in self.casting.fillers:
                    continue
                if slot.isupper():
                    self._place(demand, role, slot)
                elif role in _AMOUNTS:
                    self.casting = self.casting.with_amount(slot, self._random.uniform(*_AMOUNTS[role]))
                else:
                    self.casting = self.casting.with_filler(slot, draw_condition(self._atlas, self._random))
        return self.casting

    def _put(self, slot: str, place: str) -> None:
        filler = self._references.refer(place, geometric=self._random.random() < self._share)
        self.casting, self._here = self.casting.with_filler(slot, filler), self._atlas.world.polygon(place).centroid

    def _choose(self, kind: Kind, hop_m: tuple[float, float]) -> str:
        atlas, used = self._atlas, self.casting.used_places
        free = [place for place in atlas.of_kinds(kind) if place not in atlas.shut and place not in used]
        # A roof with a pad on it is spoken of as the pad.
        free = [place for place in free if all(other.parent != place for other in atlas.places.values())]
        shapes = atlas.shapes(free)
        hops_m, home_m = shapely.distance(self._here, shapes), shapely.distance(self._home, shapes)
        fitting = [p for p, d, h in zip(free, hops_m, home_m, strict=True) if hop_m[0] <= d <= hop_m[1] and h > 60]
        if not fitting:
            raise MisfitError
        return self._random.choice(fitting)

    def _place(self, demand: Demand, role: str, slot: str) -> None:
        random, atlas, casting = self._random, self._atlas, self.casting
        kinds = _SUITED.get(demand.kind, _ANYWHERE)
        if casting.wording.has("cruise", "floor", "clearance") and demand.kind != "orbit":
            kinds = tuple(kind for kind in kinds if kind is not Kind.BUILDING)  # they are visited from close by
        if demand.kind.endswith("fallback") and role != list(demand.slots)[-1] and random.random() < 0.6:
            closed = [p for p in atlas.of_kinds(*kinds) if p in atlas.town.closed and p not in casting.used_places]
            if closed:
                filler = self._references.refer(random.choice(closed), geometric=False)
                self.casting = casting.with_filler(slot, filler)
                return
        first = not casting.used_places
        place = self._choose(random.choice(kinds), (320, 800) if first else self._hop_m)
        if demand.kind in ("reach", "hold") and random.random() < 0.15:
            self._here = atlas.world.polygon(place).centroid
            self.casting = casting.with_filler(slot, self._references.position(slot, self._here.x, self._here.y))
        else:
            self._put(slot, place)

    def _race_a_closure(self, demand: Demand) -> None:
        """One place is about to close, and a nearer one tempts. Where the order is said, it is the one that works."""
        atlas, start = self._atlas, self.casting.start
        closing = self._random.choice([place for place, own in atlas.town.closing.items() if own == start])
        slots = [demand.slots["place"], demand.slots["second"]]
        urgent, other = slots if demand.kind == "order" else self._random.sample(slots, 2)
        reach_m = self._home.distance(atlas.world.polygon(closing))
        self._put(other, self._choose(self._random.choice(_ANYWHERE[:3]), (130, reach_m - 30)))
        self._put(urgent, closing)
