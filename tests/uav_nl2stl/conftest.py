import math

import pytest

from uav_nl2stl.logic import formula as f


@pytest.fixture(scope="session")
def random_formula():
    """Draw a formula over `atoms`: STL if `timed`, else LTL with X."""

    def interval(rng):
        low = rng.choice([0.0, 0.0, 0.1, 0.25, 0.7, 3.0])
        return rng.choice([f.UNBOUNDED, f.Interval(low, low + rng.choice([0.0, 0.03, 0.2, 0.5, 2.0, math.inf]))])

    def draw(rng, atoms, depth, timed):
        if depth == 0:
            return rng.choice([f.TRUE, f.FALSE]) if rng.random() < 0.05 else rng.choice(atoms)
        a, b, c = (draw(rng, atoms, levels, timed) for levels in (depth - 1, rng.randrange(depth), 0))
        a, b = rng.sample([a, b], 2)
        bounds = interval(rng) if timed else f.UNBOUNDED
        temporal = [f.Always(a, bounds), f.Eventually(a, bounds), f.Until(a, b, bounds)]
        boolean = [f.Not(a), f.And((a, b)), f.Or((a, b, c)), f.Implies(a, b)]
        return rng.choice([*temporal, *temporal, *boolean, *([] if timed else [f.Next(a), f.Next(b)])])

    return draw


@pytest.fixture(scope="session")
def world_of(riverside):
    """A world with Riverside's size and rules, and the given entities."""
    from uav_nl2stl.world import World
    from uav_schemas import WorldMap

    return lambda *entities: World(WorldMap.model_validate(riverside.map.model_dump() | {"entities": entities}))


@pytest.fixture(scope="session")
def box():
    """An entity with a rectangular footprint."""

    def entity(name, kind, west, south, east, north, z=(0, 120), **more):
        footprint = [(west, south), (east, south), (east, north), (west, north)]
        return {"id": name, "kind": kind, "footprint": footprint, "z": z, **more}

    return entity
