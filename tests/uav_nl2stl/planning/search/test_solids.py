import math
import random

import numpy as np
import pytest
import shapely

from uav_nl2stl.planning.position_clauses import PositionLimit
from uav_nl2stl.planning.search.lattice import FIRST_LINK, CellGrid
from uav_nl2stl.planning.search.segments import violations
from uav_nl2stl.planning.search.solids import screen_solids
from uav_nl2stl.world import World
from uav_schemas.world import Entity, Grid, Kind, Rules, WorldMap

RULES = Rules(
    ceiling_m=120, min_clearance_m=2, max_speed_mps=15, max_climb_mps=5, max_accel_mps2=4, dwell_s=3, approach_m=20
)
LAYERS_M = (10.0, 30.0, 35.0, 80.0)


def town(rng):
    def solid(number):
        x, y, size = rng.uniform(20, 130), rng.uniform(20, 130), rng.choice([1, 8, 19])
        rays = [(2 * math.pi * (ray + rng.random()) / 7, size * rng.uniform(0.2, 1)) for ray in range(7)]
        outline = shapely.Polygon(
            [(x + length * math.cos(angle), y + length * math.sin(angle)) for angle, length in rays]
        )
        base = rng.choice([0, 0, 20])
        heights = (base, base + rng.uniform(3, 70))
        return Entity(id=f"solid_{number}", kind=Kind.BUILDING, footprint=outline.exterior.coords[:-1], z=heights)

    grid = Grid(cell_m=10, layers_m=LAYERS_M)
    return World(WorldMap(map_id="t", size=(150, 150), grid=grid, rules=RULES, entities=tuple(map(solid, range(8)))))


@pytest.mark.parametrize("seed", range(6))
def test_the_screen_never_contradicts_the_exact_test(seed):
    world, grid, clearance_m = town(random.Random(seed)), CellGrid((150, 150), 10, LAYERS_M), (2.0, 12.0)[seed % 2]
    broken, unsure = screen_solids(world, grid, clearance_m)
    graph, limit = grid.graph, PositionLimit("clearance", True, clearance_m, None)
    assert broken.any()
    for slot in range(FIRST_LINK // 2, FIRST_LINK):
        tails = np.flatnonzero(graph.slots >> slot & 1)
        heads = tails + graph.offsets[slot]
        exact = np.isin(np.arange(len(tails)), violations([limit], world, graph.points[tails], graph.points[heads])[0])
        decided = unsure[tails] >> slot & 1 == 0
        assert np.array_equal((broken[tails] >> slot & 1 == 1)[decided], exact[decided])
        assert np.array_equal((broken[heads] >> FIRST_LINK - 1 - slot & 1 == 1)[decided], exact[decided])
