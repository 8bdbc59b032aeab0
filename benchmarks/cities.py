"""Seeded cities to measure on. They do not change when the dataset's generator does."""

import random
from itertools import product

from uav_schemas.world import Entity, Grid, Kind, Rules, WorldMap

RULES = Rules(
    ceiling_m=120, min_clearance_m=2, max_speed_mps=15, max_climb_mps=5, max_accel_mps2=4, dwell_s=3, approach_m=20
)
PLACES = tuple(f"place_{number}" for number in range(8))
"""Squares of 30 m on street crossings, spread over the whole map."""
_WHERE = ((0.9, 0.9), (0.1, 0.8), (0.8, 0.2), (0.5, 0.9), (0.3, 0.3), (0.9, 0.6), (0.6, 0.1), (0.2, 0.6))
BLOCK_M = 100


def _prism(name: str, kind: Kind, corners: list[tuple[float, float]], height_m: float = RULES.ceiling_m) -> Entity:
    return Entity(id=name, kind=kind, footprint=tuple(corners), z=(0, height_m))


def _square(name: str, kind: Kind, x: float, y: float, half_m: float) -> Entity:
    return _prism(name, kind, [(x + dx * half_m, y + dy * half_m) for dx, dy in ((-1, -1), (1, -1), (1, 1), (-1, 1))])


def city(columns: int, rows: int, layers_m: tuple[float, ...] = (20, 40, 60, 80, 100)) -> WorldMap:
    """Blocks of 100 m with an L-shaped building in each, a no-fly zone, a `school` and PLACES; cells of 10 m."""
    rng = random.Random(0)
    entities = []
    for column, row in product(range(columns), range(rows)):
        west, south = (BLOCK_M * index + rng.uniform(18, 28) for index in (column, row))
        east, north = (BLOCK_M * index + rng.uniform(72, 82) for index in (column, row))
        x, y = rng.uniform(west + 15, east - 15), rng.uniform(south + 15, north - 15)
        corners = [(west, south), (east, south), (east, y), (x, y), (x, north), (west, north)]
        entities.append(_prism(f"building_{column}_{row}", Kind.BUILDING, corners, rng.uniform(15, 110)))
    width_m, depth_m = columns * BLOCK_M, rows * BLOCK_M
    for name, (x, y) in zip(PLACES, _WHERE, strict=True):
        entities.append(_square(name, Kind.ZONE, round(x * columns) * BLOCK_M + 1, round(y * rows) * BLOCK_M + 1, 15))
    entities.append(_square("school", Kind.ZONE, 0.5 * width_m, 0.5 * depth_m, 0.12 * width_m))
    entities.append(_square("prison", Kind.NO_FLY_ZONE, 0.72 * width_m, 0.72 * depth_m, 0.07 * width_m))
    grid = Grid(cell_m=10, layers_m=layers_m)
    return WorldMap(map_id="city", size=(width_m, depth_m), grid=grid, rules=RULES, entities=tuple(entities))
