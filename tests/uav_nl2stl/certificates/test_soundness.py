"""Draw a flight, write a formula that it only just passes, and check that no certificate denies it."""

import numpy as np
import pytest

from uav_nl2stl.certificates import certify, least_time_s
from uav_nl2stl.logic import parse
from uav_nl2stl.verifier import Flight, verify
from uav_schemas.world import InitialState


def inside(random, world, entity):
    west, south, east, north = world.polygon(entity.id).bounds
    grown = 15 * entity.solid
    return random.uniform(
        (west - grown, south - grown, max(entity.z[0], 1)), (east + grown, north + grown, entity.z[1])
    )


def random_flight(random, world):
    """At full speed through a few places; it may take off, pause and touch down."""
    points = [inside(random, world, entity) for entity in random.choice(world.map.entities, random.integers(2, 5))]
    if random.random() < 0.3:
        points.insert(0, points[0] * (1, 1, 0))
    if random.random() < 0.4:
        pad = random.choice(world.pads)
        above = inside(random, world, pad)
        points += [above, (*above[:2], 40 * bool(pad.parent))]
    rows = [(0.0, *points[0])]
    for point in points[1:]:
        step = np.subtract(point, rows[-1][1:])
        rows.append((rows[-1][0] + max(np.linalg.norm(step) / 15, abs(step[2]) / 5), *point))
        if random.random() < 0.3:
            rows.append((rows[-1][0] + random.uniform(1, 20), *point))
    return np.array(rows)


def tight_clauses(random, flight, world):
    trace = Flight(flight, world).sampled()
    times, visits = trace.times, []
    for entity in world.map.entities:
        place = f"dist({entity.id}) <= 20" if entity.solid else f"in({entity.id})"
        rows = np.flatnonzero(trace.margins(parse(place)) > 0)
        away_m = np.floor(trace.signal("dist_over", entity.id).min() * 10) / 10
        if away_m > 0:
            yield f"G(dist_over({entity.id}) >= {away_m})"
        if len(rows):
            stay_s = max(np.argmax(np.diff(rows, append=-1) != 1) - 2, 0) / 10
            visits.append((round(times[rows[0]], 1), stay_s * random.integers(2), place, entity.id))
            yield f"G(time >= {max(times[rows[0]] - 0.1, 0):.1f} | !({place}))"
            yield f"F G({place})"
    chain = "true"
    for begin_s, stay_s, place, _ in sorted(visits, reverse=True):
        yield f"F[0,{begin_s}](G[0,{stay_s}]({place}) & F[{stay_s},inf] true)"
        yield f"!over({random.choice(visits)[3]}) U ({place})" if visits else "true"
        if random.random() < 0.7:
            chain = f"F(G[0,{stay_s}]({place}) & time <= {begin_s} & F[{stay_s},inf] {chain})"
            yield chain
    cruise = (trace.margins(parse("takeoff")) < 0) & (trace.margins(parse("touchdown")) < 0)
    yield f"G(altitude >= {np.floor(trace.signal('z')[cruise].min(initial=120))} | takeoff | touchdown)"
    yield f"G(altitude <= {np.ceil(flight[:, 3].max())})"
    yield f"G(clearance >= {np.floor(trace.signal('clearance').min())})"


@pytest.mark.parametrize("seed", range(40))
def test_a_flight_that_passes_is_never_certified_away(riverside, seed):
    random = np.random.default_rng(seed)
    while not verify(flight := random_flight(random, riverside), riverside).passed:
        pass
    start = InitialState(x=flight[0, 1], y=flight[0, 2], z=flight[0, 3], endurance_s=flight[-1, 0])
    true = [clause for clause in tight_clauses(random, flight, riverside) if verify(flight, riverside, clause).passed]
    for share in (0.3, 1.0):
        formula = parse(" & ".join(["true", *(f"({clause})" for clause in true if random.random() < share)]))
        assert verify(flight, riverside, formula, start=start).passed
        assert certify(formula, riverside, start) is None
        assert least_time_s(formula, riverside, start) <= flight[-1, 0]
