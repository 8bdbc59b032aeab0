"""A random town, and a random flight over it that does a few goals of the mission language."""

import math
from dataclasses import dataclass
from itertools import product
from random import Random

import numpy as np
import shapely

from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_schemas import InitialState, WorldMap

RULES = {"ceiling_m": 120, "min_clearance_m": 2, "max_speed_mps": 15, "max_climb_mps": 5, "max_accel_mps2": 4}
ZONES = ("zone_1", "zone_2", "zone_3", "zone_4")
TOWERS = ("tower_1", "tower_2")
STEPS = ("reach", "hold", "inspect", "deck", "position", "land", "orbit", "survey", "follow", "twice", "patrol")


def random_town(random):
    """One place in each block of 140 m. Half of the towns stand on a hillside."""
    document = {"map_id": "town", "size": [560, 560], "grid": {"cell_m": 10, "layers_m": [20, 45, 70, 95]}}
    document |= {"rules": RULES | {"dwell_s": 3, "approach_m": 20}, "entities": []}
    if random.random() < 0.5:
        heights = [[4 * i + 2 * j + random.uniform(0, 3) for i in range(9)] for j in range(9)]
        document["terrain"] = {"cell_m": 70, "heights_m": heights, "datum_amsl_m": 0}
    ground_m = World(WorldMap.model_validate(document)).ground_m
    blocks = [(70 + 140 * i, 70 + 140 * j) for i, j in product(range(4), repeat=2)]
    random.shuffle(blocks)

    def add(name, kind, half, z=None, block=None, **more):
        (x, y), (dx, dy) = block or blocks.pop(), half
        z = (0, 300) if z is None else [height and height + float(ground_m(x, y)) for height in z]
        footprint = [(x - dx, y - dy), (x + dx, y - dy), (x + dx, y + dy), (x - dx, y + dy)]
        document["entities"].append({"id": name, "kind": kind, "footprint": footprint, "z": z, **more})
        return x, y

    for name in ZONES:
        add(
            name,
            "zone",
            (random.uniform(15, 35), random.uniform(15, 35)),
            category="school" * (name > "zone_2") or None,
        )
    for name in TOWERS:
        add(name, "building", (random.uniform(10, 18), random.uniform(10, 18)), (0, random.uniform(32, 36)))
    add("deck", "zone", (12, 12), (12, 28), add("shed", "building", (15, 15), (0, 8)))
    add("pad_1", "pad", (10, 10))
    add("pad_2", "pad", (10, 10))
    add("lane", "corridor", random.choice([(65, 12), (12, 65)]))
    add("closed_pad", "pad", (10, 10), None, add("closed", "no_fly_zone", (30, 30)))
    add("closure", "no_fly_zone", (30, 30), active=(0, random.uniform(20, 90)))
    return World(WorldMap.model_validate(document)), blocks


@dataclass
class PlantedGoal:
    goal: dict
    place: str
    begins_s: float
    """The flight is in the goal's area by then, and has done all before it."""
    done_s: float


class PlantedFlight:
    def __init__(self, random: Random):
        self.random = random
        self.world, self._empty_blocks = random_town(random)
        self.cruise_m = 46 if random.random() < 0.25 else None
        self.speed_mps = random.choice([6, 10, 14.9])
        self.goals: list[PlantedGoal] = []
        self.entities: list[dict] = []
        x, y = self._empty_blocks.pop()
        grounded, self._height_m = random.random() < 0.5, self._next_height_m()
        self.rows = [(0.0, x, y, float(self.world.ground_m(x, y)) + self._height_m * (not grounded))]
        self._straight(x, y, float(self.world.ground_m(x, y)) + self._height_m)
        self._zones, self._towers = random.sample(ZONES, 4), random.sample(TOWERS, 2)
        steps = [step for step in STEPS if not (step == "deck" and self.cruise_m)]
        for step in random.sample(steps, random.randint(1, 3)):
            getattr(self, f"_{step}")()
        self.ending = random.choice(["home", "home", "touch_down", "finish", None])
        if self.ending is None and self.goals[-1].goal["action"] == "touch_down":
            self.ending = "finish"
        if self.ending == "home":
            self._fly_to(x, y)
            if grounded:
                self._straight(*self.rows[0][1:])
            self._goal("reach", "home", self.now_s)
        elif self.ending == "touch_down":
            self._touch_down("pad_2")
        elif self.ending == "finish":
            self._reach("pad_2", "finish")
        self.trajectory = np.array(self.rows)
        self.start = InitialState(x=x, y=y, z=self.rows[0][3])

    @classmethod
    def lawful(cls, random):
        """One that keeps the standing rules."""
        while not verify((flight := cls(random)).trajectory, flight.world, land_anywhere=True).passed:
            pass
        return flight

    @property
    def now_s(self):
        return self.rows[-1][0]

    def _next_height_m(self):
        return self.cruise_m or self.random.uniform(45, 100)

    def _straight(self, x, y, z):
        step = np.subtract((x, y, z), self.rows[-1][1:])
        if step.any():
            self.rows.append((self.now_s + max(np.linalg.norm(step) / self.speed_mps, abs(step[2]) / 4.9), x, y, z))

    def _fly_to(self, x, y, height_m=None):
        """Following the ground, and changing height evenly."""
        here, height_m = self.rows[-1][1:3], height_m or self._height_m
        count = math.ceil(math.dist(here, (x, y)) / 15) + 1 if self.world.ground else 2
        for px, py, above_m in np.linspace((*here, self._height_m), (x, y, height_m), max(count, 2))[1:].tolist():
            self._straight(px, py, float(self.world.ground_m(px, py)) + above_m)
        self._height_m = height_m

    def _wait(self, wait_s):
        self.rows.append((self.now_s + wait_s, *self.rows[-1][1:]))

    def _inside(self, place):
        west, south, east, north = self.world.polygon(place).bounds
        return self.random.uniform(west + 3, east - 3), self.random.uniform(south + 3, north - 3)

    def _goal(self, action, place, begins_s, **more):
        goal = {"name": f"g{len(self.goals)}", "action": action, "targets": [place], **more}
        self.goals.append(PlantedGoal(goal, place, begins_s, self.now_s))

    def _reach(self, place=None, action="reach", height_m=None):
        place = place or self._zones.pop()
        self._fly_to(*self._inside(place), height_m or self._next_height_m())
        begins_s = self.now_s
        self._wait(0.3)
        self._goal(action, place, begins_s)

    def _hold(self):
        self._reach()
        self._wait(dwell_s := self.random.choice([3, 8, 20]))
        self.goals[-1].goal |= {"action": "hold", "dwell_s": dwell_s}
        self.goals[-1].done_s = self.now_s

    def _inspect(self):
        self._reach(self._towers.pop(), height_m=46)

    def _deck(self):
        self._reach("deck", height_m=20)
        self._fly_to(*self.rows[-1][1:3], 50)

    def _position(self):
        x, y = self._empty_blocks.pop()
        west, south = self.world.polygon("zone_1").centroid.coords[0]
        said = self.random.choice([{"x": x, "y": y}, {"anchor": "zone_1", "east_m": x - west, "north_m": y - south}])
        self.entities.append({"id": "spot", "position": said})
        self._fly_to(x + 2, y, self._next_height_m())
        self._wait(0.3)
        self._goal("reach", "spot", self.now_s - 0.3)

    def _touch_down(self, place, **more):
        self._fly_to(x := self._inside(place)[0], y := self._inside(place)[1])
        self._straight(x, y, self.world.surface_m(x, y))
        begins_s = self.now_s
        self._wait(more.get("dwell_s", 0) + 0.3)
        self._goal("touch_down", place, begins_s, **more)

    def _land(self):
        self._touch_down(self.random.choice(["pad_1", "shed", self._zones.pop()]), dwell_s=self.random.choice([4, 15]))
        self._fly_to(*self.rows[-1][1:3])

    def _orbit(self):
        place, radius_m = self._towers.pop(), self.random.choice([None, 25, 40])
        ring = shapely.get_coordinates(self.world.polygon(place).buffer(radius_m or 12, quad_segs=4)).tolist()
        self._fly_to(*ring[0])
        begins_s = self.now_s
        for corner in [*ring[1:], ring[1]]:
            self._fly_to(*corner)
        self._goal("orbit", place, begins_s, **({"radius_m": radius_m} if radius_m else {}))

    def _survey(self):
        place, spacing_m = self._zones.pop(), self.random.choice([None, 18])
        west, south, east, north = self.world.polygon(place).bounds
        xs = np.linspace(west + 2, east - 2, math.ceil((east - west) / (spacing_m or 30)) + 1).tolist()
        corners = [(x, y) for line, x in enumerate(xs) for y in [south, north][:: 1 - 2 * (line % 2)]]
        self._fly_to(*corners[0])
        begins_s = self.now_s
        for corner in corners[1:]:
            self._fly_to(*corner)
        self._goal("survey", place, begins_s, **({"spacing_m": spacing_m} if spacing_m else {}))

    def _follow(self):
        west, south, east, north = self.world.polygon("lane").bounds
        ends = [(west + 12, south + 12), (east - 12, north - 12)][:: self.random.choice([1, -1])]
        self._fly_to(*ends[0])
        begins_s = self.now_s
        self._fly_to(*ends[1])
        self._goal("follow", "lane", begins_s)

    def _twice(self):
        place = self._zones.pop()
        for point in (inner := self._inside(place), (inner[0], self.world.polygon(place).bounds[3] + 10), inner):
            self._fly_to(*point)
        self._wait(0.3)
        self._goal("reach", place, self.now_s - 0.3, times=2)

    def _patrol(self):
        places = [self._zones.pop(), self._zones.pop()]
        for place in places * 2:
            self._fly_to(*self._inside(place))
        self._wait(0.3)
        self._goal("patrol", places[1], self.now_s - 0.3, targets=places, laps=2, ordered=self.random.random() < 0.5)
