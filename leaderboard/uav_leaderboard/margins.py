"""Each clause's margin over time, from the verifier's own signals."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import parse
from uav_nl2stl.logic.monitor import robustness_signal
from uav_nl2stl.logic.trace import PERIOD_S
from uav_nl2stl.verifier import Flight, FlightTrace
from uav_nl2stl.verifier.clauses import InUnit, unit_of
from uav_nl2stl.world import World
from uav_schemas.diagnostic import Unit

MOST_SAMPLES = 600


def trace_of(trajectory: Floats, world: World, moments_s: Iterable[float] = (), may_land: bool = False) -> FlightTrace:
    """The flight at the monitor's period, or coarser if it is long, at its corners, and at moments of note."""
    duration_s = float(trajectory[-1, 0])
    regular = np.arange(0, duration_s, max(PERIOD_S, duration_s / MOST_SAMPLES))
    corners = trajectory[:: 1 + len(trajectory) // MOST_SAMPLES, 0]
    times = np.unique(np.concatenate([regular, corners, [duration_s, *moments_s]]))
    return FlightTrace(Flight(trajectory, world, may_land), times)


def curves(clause: str, unit: Unit | None, trace: FlightTrace) -> list[Floats]:
    """For an invariant, its margin at each moment. For a goal, how far inside each of its places the flight is.

    Each is above 0 where it holds, and infinite where it does not bind.
    """
    return [robustness_signal(state, InUnit(trace, unit)) for state in _states(clause)]


@lru_cache(maxsize=4096)
def is_invariant(clause: str) -> bool:
    formula = parse(clause)
    return isinstance(formula, f.Always) and not f.is_temporal(formula.operand)


@lru_cache(maxsize=4096)
def _states(clause: str) -> list[f.Formula]:
    formula = parse(clause)
    if is_invariant(clause):
        return list(f.children(formula))
    return [atom for atom in f.atoms(formula) if unit_of(atom) == "m"]
