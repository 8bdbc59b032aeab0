"""The verifier's time for one flight, and how it grows with the waypoints and with the entities."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from benchmarks.cities import PLACES, city
from benchmarks.harness import Measurement, best_of, peak_mb
from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import rtamt_bridge
from uav_nl2stl.planning import plan
from uav_nl2stl.verifier import verify
from uav_nl2stl.world import World
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas import Diagnostic, InitialState, Status

START = InitialState(x=5, y=5, z=40)
FORMULA = (
    f"F(G[0,3] in({PLACES[4]}) & F[3,inf](in({PLACES[1]}) & time <= 90 & F G in({PLACES[0]})))"
    " & G !over(school) & G(altitude <= 90)"
)


def _with_waypoints(flight: Floats, count: int) -> Floats:
    """The same flight, with about `count` waypoints."""
    times_s = np.linspace(0, flight[-1, 0], count)
    apart = np.abs(times_s[:, None] - flight[:, 0]).min(axis=1) > 1e-4
    return positions_at(flight, np.union1d(times_s[apart], flight[:, 0]))


def _growth(
    name: str, what: str, small: Callable[[], Diagnostic], large: Callable[[], Diagnostic]
) -> Iterator[Measurement]:
    (small_s, one), (large_s, other) = best_of(small, 20), best_of(large, 10)
    agree = one.status is other.status is Status.PASSED
    yield Measurement(name, small_s, f"10 x the {what}", large_s, agree, at_most=12)
    yield Measurement("... its memory", peak_mb(small), "10 x", peak_mb(large), agree, at_most=12, unit="MB")


def run() -> Iterator[Measurement]:
    world = World(city(10, 10))
    flight = plan(FORMULA, world, START).trajectory
    assert flight is not None
    check = partial(verify, world=world, stl=FORMULA, start=START)
    ours_s, ours = best_of(partial(check, flight), 100)
    name = f"a flight of {flight[-1, 0]:.0f} s among 100 buildings ({1 / ours_s:,.0f} a second)"
    if rtamt_bridge.rtamt_available():
        peer_s, theirs = best_of(partial(check, flight, monitor=rtamt_bridge.robustness))
        yield Measurement(name, ours_s, "RTAMT as its monitor", peer_s, ours == theirs)
    few, many = (partial(check, _with_waypoints(flight, count)) for count in (10_000, 100_000))
    yield from _growth("10,000 waypoints", "waypoints", few, many)

    # The same flight in a city that goes on beyond the first one.
    def among(rows: int) -> Callable[[], Diagnostic]:
        beyond = [entity for entity in city(10, rows).entities if entity.solid and entity.footprint[0][1] > 1000]
        larger = world.map.model_copy(update={"entities": (*world.map.entities, *beyond)})
        return lambda: verify(flight, World(larger), FORMULA, start=START)

    yield from _growth("1,000 buildings, new map", "buildings", among(100), among(1000))
