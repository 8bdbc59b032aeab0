"""Verdicts in continuous time against the sampled monitor on the same flight slowed down, which samples it densely."""

import json
import random

import numpy as np

from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import parse, to_text
from uav_nl2stl.logic.monitor import robustness
from uav_nl2stl.verifier import Flight, FlightTrace, verify
from uav_nl2stl.verifier.exact import ExactMonitor

DENSER = 100
ATOMS = [
    parse(text)
    for text in (
        "in(depot_2)",
        "over(crane_1)",
        "dist(crane_1) <= 12",
        "clearance > 8",
        "z >= 65",
        "x < 335",
        "y > 345",
    )
]
OTHER_ATOMS = [parse(text) for text in ("speed < 9", "climb >= 1", "time <= 4", "last", "takeoff", "active(closure_1)")]


def random_flight(rng):
    points = [[0.0, rng.uniform(315, 345), rng.uniform(320, 360), rng.uniform(55, 80)]]
    for _ in range(rng.randint(1, 5)):
        seconds = rng.choice([0.04, 1, 3]) * rng.uniform(0.5, 1.5)
        rates = (1, rng.uniform(-9, 9), rng.uniform(-9, 9), rng.uniform(-4, 4))
        points.append([value + rate * seconds for value, rate in zip(points[-1], rates, strict=True)])
    return np.array(points)


def slowed(formula):
    formula = f.with_children(formula, tuple(map(slowed, f.children(formula))))
    if isinstance(formula, f.Always | f.Eventually | f.Until):
        return type(formula)(*f.children(formula), f.Interval(*(bound * DENSER for bound in formula.interval)))
    return formula


def test_the_exact_verdict_agrees_with_dense_sampling(riverside, random_formula):
    rng, verdicts = random.Random(8), []
    for _ in range(150):
        flight = Flight(random_flight(rng), riverside)
        dense, exact = FlightTrace(flight, np.arange(0, flight.duration_s, 0.1 / DENSER)), ExactMonitor(flight)
        for _ in range(8):
            formula = random_formula(rng, ATOMS, 3, timed=True)
            margin = robustness(slowed(formula), dense)
            if abs(margin) > 0.1:  # more than the flight moves in a few dense samples
                verdicts.append(margin > 0)
                assert exact.holds(formula) == verdicts[-1], (to_text(formula), flight.trajectory.tolist())
    assert min(sum(verdicts), len(verdicts) - sum(verdicts)) > 300


def test_every_failure_is_explained(riverside, random_formula):
    rng = random.Random(9)
    for _ in range(400):
        flight, timed = random_flight(rng)[: rng.randint(1, 6)], rng.random() < 0.7
        formula = random_formula(rng, ATOMS + OTHER_ATOMS, 3, timed)
        diagnostic = verify(flight, riverside, **{"stl" if timed else "ltl": formula})
        json.dumps(diagnostic.model_dump(), allow_nan=False)
        if not diagnostic.passed:
            assert diagnostic.violated_clause and diagnostic.repair_hint and (diagnostic.robustness or 0) <= 0
