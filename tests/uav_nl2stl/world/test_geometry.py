"""The kernels against shapely and dense sampling, on concave, floating, moving and timed prisms."""

import math
import random

import numpy as np
import pytest
import shapely

from uav_nl2stl.world import geometry
from uav_nl2stl.world.trajectory import positions_at


def random_prism(rng, name):
    x, y, count = rng.uniform(30, 70), rng.uniform(30, 70), rng.randint(4, 8)
    spokes = [(2 * math.pi * (n + rng.uniform(0, 0.8)) / count, rng.uniform(4, 25)) for n in range(count)]
    footprint = [(round(x + r * math.cos(a), 1), round(y + r * math.sin(a), 1)) for a, r in spokes]
    low, since = rng.choice([0, 0, 20]), rng.uniform(0, 10)
    track = [(t, rng.uniform(-30, 30), rng.uniform(-30, 30)) for t in sorted(rng.sample(range(1, 20), 3))]
    return {
        "id": name,
        "kind": "obstacle",
        "footprint": footprint[:: rng.choice([1, -1])],
        "z": (low, low + rng.uniform(5, 40)),
        "track": rng.choice([None, track]),
        "active": rng.choice([None, (since, None), (since, since + 5)]),
    }


def random_flight(rng):
    """Some legs are level, upright or still, and some flights are longer than one block of the kernels."""
    point, points = [50.0, 50.0, 30.0], []
    for t in np.linspace(0, 20, rng.choice([2, 6, 45])):
        point = [
            old if rng.random() < 0.3 else rng.uniform(1, top) for old, top in zip(point, (99, 99, 70), strict=True)
        ]
        points.append([t, *point])
    return np.array(points)


def reference_distances(entity, points, over=False):
    t, x, y, z = points.T
    if entity.track:
        times, dx, dy = np.array(entity.track).T
        x, y = x - np.interp(t, times, dx), y - np.interp(t, times, dy)
    polygon = shapely.Polygon(entity.footprint)
    across = shapely.distance(polygon.exterior, shapely.points(x, y))
    across[shapely.contains_xy(polygon, x, y)] *= -1
    vertical = np.maximum((entity.z[0] or -math.inf) - z, z - (math.inf if over else entity.z[1]))
    return np.hypot(across.clip(0), vertical.clip(0)) + np.maximum(across, vertical).clip(max=0)


def nearest_while_active(world, points, over=False):
    nearest = np.full(len(points), math.inf)
    for entity in world.map.entities:
        since, until = entity.active or (0, None)
        active = (since <= points[:, 0]) & (points[:, 0] <= (until or math.inf))
        nearest = np.minimum(nearest, np.where(active, reference_distances(entity, points, over), math.inf))
    return nearest


@pytest.fixture(scope="module")
def scenes(world_of):
    rng = random.Random(6)
    flights = [random_flight(rng) for _ in range(40)]
    worlds = [world_of(*(random_prism(rng, f"p{n}") for n in range(rng.randint(1, 4)))) for _ in flights]
    times = np.linspace(0, 20, 2003)
    return [(world, flight, positions_at(flight, times)) for world, flight in zip(worlds, flights, strict=True)]


@pytest.mark.parametrize("over", [False, True])
def test_signed_distances(scenes, over):
    for world, _, points in scenes:
        expected = reference_distances(world.map.entities[0], points, over)
        np.testing.assert_allclose(geometry.signed_distances(world.prisms, 0, over, points), expected, atol=1e-9)


def test_clearances(scenes):
    for world, _, points in scenes:
        found = geometry.clearances(world.prisms, world.solids, world.prisms.active, points)
        np.testing.assert_allclose(found, nearest_while_active(world, points).clip(0), atol=1e-9)


@pytest.mark.parametrize("over", [False, True])
def test_exact_periods_agree_with_dense_sampling(scenes, over):
    crossings = 0
    for world, flight, points in scenes:
        distances = nearest_while_active(world, points, over)
        for level in (-2.0, -1e-7, 1e-7, 3.0, 17.0):
            covered = np.zeros(len(points), bool)
            for since, until in geometry.times_within(
                world.prisms, world.solids, world.prisms.active, over, level, flight
            ):
                covered |= (since <= points[:, 0]) & (points[:, 0] <= until)
            assert (covered == (distances <= level)).all()
            crossings += np.count_nonzero(np.diff(covered))
    assert crossings > 500
