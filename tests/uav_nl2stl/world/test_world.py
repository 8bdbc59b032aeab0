import math

import numpy as np
import pytest

from uav_nl2stl.world import TrajectoryError, TrajectoryLimitError, as_trajectory
from uav_schemas import InitialState, InputError
from uav_schemas.limits import MAX_FLIGHT_TIME_S, MAX_TRAJECTORY_POINTS
from uav_schemas.task_ir import Selector


@pytest.mark.parametrize(
    ("zones", "blocked"),
    [
        ([(0, 50, {})], True),
        ([(0, 50, {"active": (0, None)})], True),
        ([(0, 20, {}), (20, 50, {})], True),
        ([(0, 50, {"z": (0, 60)}), (0, 50, {"z": (60, 120)})], True),
        ([], False),
        ([(0, 29, {})], False),
        ([(0, 50, {"z": (0, 100)})], False),
        ([(0, 50, {"active": (0, 9000)})], False),
        ([(0, 50, {"active": (1, None)})], False),
        ([(0, 50, {"track": [(0, 0, 0), (9, 99, 0)]})], False),
    ],
)
def test_a_place_is_blocked_only_when_covered_whole_and_for_ever(world_of, box, zones, blocked):
    closures = [box(f"z{n}", "no_fly_zone", west, 0, east, 50, **more) for n, (west, east, more) in enumerate(zones)]
    assert world_of(box("pad", "pad", 10, 10, 30, 30), *closures).is_blocked("pad") is blocked


@pytest.mark.parametrize(
    ("selector", "winners"),
    [
        ({"rank": "nearest", "kind": "pad"}, ["pad_A"]),  # pad_C is nearer, but blocked
        ({"rank": "nearest", "kind": "pad", "anchor": "pad_A"}, ["roof_pad_9"]),
        ({"rank": "farthest", "kind": "pad"}, ["pad_D"]),
        ({"rank": "tallest", "kind": "building"}, ["building_7"]),
        ({"rank": "shortest", "kind": "building"}, ["building_9"]),
        ({"rank": "northmost", "category": "School"}, ["school_zone_1"]),
        ({"rank": "southmost", "category": "school"}, ["school_zone_2"]),
        ({"rank": "eastmost", "kind": "building"}, ["building_9"]),
        ({"rank": "westmost", "kind": "building"}, ["building_7"]),
        ({"rank": "northmost", "kind": "pad"}, ["pad_A", "pad_B"]),
        ({"rank": "nearest", "category": "zoo"}, []),
    ],
)
def test_superlatives(riverside, selector, winners):
    assert riverside.select(Selector(**selector), InitialState(x=330, y=450, z=60)) == winners


@pytest.mark.parametrize("footprint", [[(0, 0), (9, 9), (9, 0), (0, 9)], [(0, 0), (1, 1), (2, 2)], [(1, 1)] * 3])
def test_a_footprint_must_be_a_simple_polygon(world_of, footprint):
    with pytest.raises(InputError, match="footprint of knot is not a simple polygon"):
        world_of({"id": "knot", "kind": "building", "footprint": footprint, "z": (0, 9)})


def test_an_unknown_entity_gets_a_suggestion(riverside):
    with pytest.raises(InputError, match="did you mean depot_2"):
        riverside.entity("depot2")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        *((value, "non-empty list") for value in (None, [], "0123", [0, 1, 2, 3], [[0, 1, 2]], np.zeros(4))),
        *(([[0, 1, 2, z]], "all numbers") for z in ("3", True, None, [3], 10**400)),
        ([[0, 1, 2, 3], [1, 1, 2]], "non-empty list"),
        ([[0, 1, 2, 3], [1, math.nan, 2, 3]], "point 2 is not finite"),
        ([[1, 1, 2, 3]], "start at t = 0"),
        ([[0, 1, 2, 3], [1, 1, 2, 3], [1, 1, 2, 3]], "does not rise at point 3"),
        ([[0, 1e300, 2, 3]], "coordinate"),
    ],
)
def test_what_is_not_a_trajectory(value, words):
    with pytest.raises(TrajectoryError, match=words):
        as_trajectory(value)


def test_trajectory_limits():
    assert len(as_trajectory([[0, 1, 2, 3], [MAX_FLIGHT_TIME_S, 1, 2, 3]])) == 2
    for value in ([[0, 1, 2, 3], [MAX_FLIGHT_TIME_S + 1, 1, 2, 3]], np.zeros((MAX_TRAJECTORY_POINTS + 1, 4))):
        with pytest.raises(TrajectoryLimitError, match="past the limit"):
            as_trajectory(value)
