"""From a rough flight to a better one that does the same things in the same order. Nothing here is verified."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.certificates.areas import values_of
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.fragment import decompose
from uav_nl2stl.logic.trace import PERIOD_S
from uav_nl2stl.planning.position_clauses import PositionClause, check_expressible, is_fixed
from uav_nl2stl.planning.smoothing.dynamics import KNOT, Knots, Limits
from uav_nl2stl.planning.smoothing.itinerary import Itinerary, read_itinerary
from uav_nl2stl.planning.smoothing.margins import Table, depth_m, shortfall_m, spatial_clauses, tabulate
from uav_nl2stl.planning.smoothing.schedule import Schedule
from uav_nl2stl.planning.smoothing.shaping import shape
from uav_nl2stl.verifier import Flight, check_formula
from uav_nl2stl.verifier.exact import ExactMonitor
from uav_nl2stl.verifier.flyability import WINDOW_S
from uav_nl2stl.world import World, as_trajectory
from uav_nl2stl.world.trajectory import positions_at
from uav_schemas.errors import InputError

MARGIN_M = 1.0
RESERVE = 0.03
"""The share of the limits on speed and climb that is left unused, because a controller overshoots."""
_TAUT_MARGIN_M = 0.15
ROUNDING_M = 0.002  # how much rounding both ends to the millimetre can lengthen a step
_PATIENCE_S = 60.0  # how long to wait for a moving obstacle


def smooth(
    trajectory: object, formula: f.Formula, world: World, *, margin_m: float = MARGIN_M, reserve: float = RESERVE
) -> Floats | None:
    """A flyable flight with the same visits, shortened, rounded and timed to keep `margin_m` where there is room.

    It may break a clause, above all a deadline: verify it. None if the given flight does not make the formula's
    visits, or the speed limit leaves no way to move. Raises UnsupportedFormula outside the planner's fragment.
    """
    if not 0 <= margin_m < math.inf:
        raise InputError(f"margin_m must be a number from 0 up, not {margin_m}")
    if not 0 <= reserve < 1:
        raise InputError(f"reserve must be a share from 0 to below 1, not {reserve}")
    accel_mps2 = world.rules.max_accel_mps2 - 2 * ROUNDING_M / WINDOW_S**2
    return _improve(as_trajectory(trajectory), formula, world, margin_m, reserve, accel_mps2)


def tighten(trajectory: Floats, formula: f.Formula, world: World) -> Floats | None:
    """Like `smooth`, but as quick as the verifier allows: straight at any angle, at full speed, with sharp corners."""
    return _improve(trajectory, formula, world, _TAUT_MARGIN_M, 0.0, math.inf)


def _improve(
    rough: Floats, formula: f.Formula, world: World, margin_m: float, reserve: float, accel_mps2: float
) -> Floats | None:
    check_formula(formula, world)
    check_expressible(formula, world)
    if len(rough) == 1:
        rough = np.vstack([rough, rough + np.array([PERIOD_S, 0, 0, 0])])
    found = filter(None, (read_itinerary(rough, branch, world) for branch in decompose(formula)))
    exact = ExactMonitor(Flight(rough, world))
    readings = list(found)
    if len(readings) > 1:
        readings.sort(key=lambda reading: not exact.holds(f.Always(reading.invariant)))
    if not readings:
        return None
    itinerary, sharp = readings[0], accel_mps2 == math.inf
    spare_mps = f.TOLERANCE if sharp else ROUNDING_M / WINDOW_S
    tops_mps = (values_of(rate, itinerary.invariant, world).high for rate in ("speed", "climb"))
    speed_mps, climb_mps = (top_mps * (1 - reserve) - spare_mps for top_mps in tops_mps)
    limits = Limits(speed_mps, climb_mps, accel_mps2)
    if min(limits) <= spare_mps:
        return None

    clauses = spatial_clauses(itinerary.invariant, world)
    pins_s = sorted({0.0, *(visit.at_s for visit in itinerary.visits), *_vertical_legs_s(rough, clauses, world)})
    knots, table = _route(itinerary, pins_s, clauses, world, margin_m, sharp)
    knots = shape(knots, table, world.prisms, limits, finest_m=0.125 if sharp else 1.0)

    timed = [clause for clause in clauses if not is_fixed(clause, world)]
    opened_s = max((clause.until_s for clause in timed if clause.until_s < math.inf), default=0.0)
    horizon_s = max(opened_s, 2 * rough[-1, 0]) + _PATIENCE_S
    visits = {visit: pins_s.index(visit.at_s) for visit in itinerary.visits}
    schedule = Schedule(knots, limits, PERIOD_S if sharp else WINDOW_S, world)
    return schedule.settle(visits, tabulate(timed, world, min(margin_m, _TAUT_MARGIN_M)), horizon_s)


def _vertical_legs_s(rough: Floats, clauses: list[PositionClause], world: World) -> Iterator[float]:
    """When a take-off ends and a touchdown begins and ends, if the flight relies on their exemptions."""
    flight, table = Flight(rough, world), tabulate((c for c in clauses if is_fixed(c, world)), world, 0.0)
    if flight.takeoff_points and depth_m(world.prisms, table, *rough[0]) < 0:
        yield float(rough[flight.takeoff_points - 1, 0])
    if flight.touchdown_points and depth_m(world.prisms, table, *rough[-1]) < 0:
        yield from rough[[-flight.touchdown_points, -1], 0].tolist()


def _route(
    itinerary: Itinerary, pins_s: list[float], clauses: list[PositionClause], world: World, margin_m: float, sharp: bool
) -> tuple[Knots, Table]:
    """The rough flight as knots, and the table of what each leg keeps clear of and each pin stays in."""
    rough = itinerary.trajectory
    points = positions_at(rough, np.union1d(pins_s, rough[rough[:, 0] < pins_s[-1], 0]))
    knots = np.zeros(len(points), KNOT)
    knots["t"], knots["x"], knots["y"], knots["z"] = points.T
    knots["pin"] = -1
    pins = np.searchsorted(points[:, 0], pins_s)
    knots["pin"][pins] = range(len(pins))
    knots["rest"][pins if sharp else pins[[0, -1]]] = True

    fixed = tabulate((clause for clause in clauses if is_fixed(clause, world)), world, margin_m, shaping=True)
    changing = [clause for clause in clauses if not is_fixed(clause, world)]
    tables, size = [fixed[:0]], 0
    for before, pin in pairwise(pins):
        path = points[before : pin + 1]
        guards = [
            state for state, since_s, until_s in itinerary.guards if since_s < path[-1, 0] and path[0, 0] < until_s
        ]
        # A closure that the rough leg stays out of is kept out of at all times. One that it enters is waited for.
        optional = [PositionClause(clause.limits) for clause in (*changing, *spatial_clauses(f.all_of(guards), world))]
        kept = [clause for clause in optional if not shortfall_m(world.prisms, tabulate([clause], world, 0.0), path)]
        visits = [visit for visit in itinerary.visits if visit.at_s == path[-1, 0]]
        leg = np.concatenate([fixed, tabulate(kept, world, margin_m, shaping=True)])
        place = tabulate(spatial_clauses(f.all_of(visit.state for visit in visits), world), world, margin_m)
        knots["leg_from"][before + 1 : pin + 1], knots["leg_to"][before + 1 : pin + 1] = size, size + len(leg)
        knots["place_from"][pin], knots["place_to"][pin] = size + len(leg), size + len(leg) + len(place)
        tables, size = [*tables, leg, place], size + len(leg) + len(place)
        knots["stay_s"][pin] = max((visit.stay_s for visit in visits), default=0.0)
        knots["rest"][pin] |= knots["stay_s"][pin] > 0
        knots["due"][pin] = pin == pins[-1] and any(visit.window.high < math.inf for visit in visits)
        if min(depth_m(world.prisms, fixed, *point) for point in path[[0, -1]]) < 0:  # a take-off or a touchdown
            knots["fixed"][before : pin + 1] = knots["rest"][[before, pin]] = True
    return knots, np.concatenate(tables)
