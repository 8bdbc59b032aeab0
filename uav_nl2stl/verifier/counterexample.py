"""Where a clause fails, and what would mend it."""

import math
from dataclasses import dataclass

import numpy as np

from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.monitor import robustness_signal
from uav_nl2stl.logic.printer import signal_text, to_text
from uav_nl2stl.logic.trace import Predicate, sample_window
from uav_nl2stl.verifier import periods
from uav_nl2stl.verifier.clauses import InUnit, MeasuredClause, unit_of
from uav_nl2stl.verifier.exact import ExactMonitor
from uav_nl2stl.verifier.flight import Flight
from uav_nl2stl.verifier.trace import FlightTrace
from uav_nl2stl.world import geometry
from uav_schemas.diagnostic import TracePoint

_PROBES_PER_BREACH = 17
_MOST_BREACHES = 64


@dataclass(frozen=True)
class Counterexample:
    point: TracePoint
    hint: str
    margin: float = math.inf
    """For an invariant: the least margin seen, between the samples too."""


def find_counterexample(clause: MeasuredClause, trace: FlightTrace, exact: ExactMonitor) -> Counterexample:
    formula = clause.formula
    if isinstance(formula, f.Always) and not f.is_temporal(formula.operand):
        return _breach(clause, formula, trace, exact)
    if robustness_signal(formula, trace)[0] > 0:
        return _between_samples(formula, trace, exact)
    blamed, row, done = _first_unmet(formula, trace, 0)
    return Counterexample(_point(formula, trace, row), _goal_hint(blamed, trace, row, done))


def finite_or_none(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _point(formula: f.Formula, trace: FlightTrace, row: int) -> TracePoint:
    values = {}
    for atom in f.atoms(formula):
        if isinstance(atom, f.Compare):
            values[signal_text(atom)] = finite_or_none(trace.signal(atom.signal, atom.place)[row])
        elif unit_of(atom):
            values[to_text(atom)] = finite_or_none(trace.margins(atom)[row])
    t, x, y, z = trace.points[row].tolist()
    return TracePoint(t=t, x=x, y=y, z=z, values=values)


def _breach(clause: MeasuredClause, invariant: f.Always, trace: FlightTrace, exact: ExactMonitor) -> Counterexample:
    flight, window = trace.flight, invariant.interval
    times = trace.times[(window.low_s <= trace.times) & (trace.times <= window.high_s)]
    if flight.duration_s > 0:
        broken = periods.complement(exact.periods(invariant.operand), flight.duration_s)
        breaches = periods.intersection(broken, [window])[:_MOST_BREACHES]
        times = np.sort(np.concatenate([times, *(np.linspace(*breach, _PROBES_PER_BREACH) for breach in breaches)]))
    probes = FlightTrace(flight, times if len(times) else trace.times[-1:])
    margins = robustness_signal(invariant.operand, InUnit(probes, clause.unit))
    row = int(np.argmin(margins))
    atom = next((atom for atom in f.atoms(invariant) if unit_of(atom) == clause.unit), None)
    hint = f"At t = {probes.times[row]:.2f} s " + (_state_hint(atom, probes, row) if atom else "the clause is false.")
    return Counterexample(_point(invariant, probes, row), hint, float(margins[row]))


def _state_hint(atom: Predicate, trace: FlightTrace, row: int) -> str:
    if not isinstance(atom, f.Compare):
        if not isinstance(atom, f.Region) or atom.relation == "active":
            return f"{to_text(atom)} has the wrong value."
        depth_m = trace.margins(atom)[row]
        if depth_m < 0:
            return f"the flight is {-depth_m:.2f} m outside {atom.entity}. Keep the route inside it."
        where = "inside" if atom.relation == "in" else "in or above"
        return f"the flight is {where} {atom.entity}, {depth_m:.2f} m deep. Route around it, or wait if it opens later."
    value = trace.signal(atom.signal, atom.place)[row]
    if atom.signal == "time":
        return f"the flight is past its limit of {atom.value:g} s. Take a shorter route, or fly faster."
    if atom.signal == "clearance" and math.isfinite(value):
        solid = _nearest_solid(trace.flight, trace, row)
        place = f"is {value:.2f} m from" if value > 0 else "hits"
        return f"the flight {place} {solid}, and the limit is {atom.value:g} m. Route around or over it."
    return f"{signal_text(atom)} is {value:.2f} {unit_of(atom)}, which breaks the bound of {atom.value:g}."


def _nearest_solid(flight: Flight, trace: FlightTrace, row: int) -> str:
    world, point = flight.world, trace.points[row : row + 1]
    _, nearest = min(
        (geometry.clearances(world.prisms, solids[slot : slot + 1], windows, point)[0], int(solids[slot]))
        for solids, windows in flight.solid_layers
        for slot in range(len(solids))
    )
    return world.map.entities[nearest].id


def _between_samples(formula: f.Formula, trace: FlightTrace, exact: ExactMonitor) -> Counterexample:
    """The samples satisfy the clause but the segments do not: look for an atom that flips and returns unseen."""
    for atom in f.atoms(formula):
        for wanted in (True, False):
            for since, until in periods.complement(exact.periods(atom, wanted), trace.flight.duration_s):
                if np.searchsorted(trace.times, since) == np.searchsorted(trace.times, until, side="right"):
                    probe = FlightTrace(trace.flight, np.array([(since + until) / 2]))
                    hint = f"At t = {probe.times[0]:.2f} s, between two samples, " + _state_hint(atom, probe, 0)
                    return Counterexample(_point(formula, probe, 0), hint)
    hint = "A stay or a window is missed by less than one sample. Stay a little longer, or arrive a little sooner."
    return Counterexample(_point(formula, trace, len(trace) - 1), hint)


def _first_unmet(
    formula: f.Formula, trace: FlightTrace, row: int, done: f.Formula | None = None
) -> tuple[f.Formula, int, f.Formula | None]:
    """Follow a false goal tree to its first part that fails. Also gives the sample, and the last witness met."""
    if isinstance(formula, f.And):
        failing = next(part for part in formula.operands if robustness_signal(part, trace)[row] <= 0)
        return _first_unmet(failing, trace, row, done)
    if not isinstance(formula, f.Eventually | f.Until):
        return formula, row, done
    first, last = sample_window(formula.interval, len(trace))
    body = formula.operand if isinstance(formula, f.Eventually) else formula.right
    parts = f.conjuncts(body)
    witness = parts[0]
    margins = robustness_signal(witness, trace)[row + first : row + last + 1]
    if len(margins) == 0:
        return f.TRUE, len(trace) - 1, done
    met = np.flatnonzero(margins > 0)
    arrival = row + first + int(met[0] if len(met) else np.argmax(margins))
    if isinstance(formula, f.Until):
        guard = robustness_signal(formula.left, trace)[row:arrival]
        if len(guard) and guard.min() <= 0:
            return formula, row + int(np.argmin(guard)), done
    if not len(met):
        return witness, arrival, done
    return _first_unmet(body, trace, arrival, witness)


def _goal_hint(blamed: f.Formula, trace: FlightTrace, row: int, done: f.Formula | None) -> str:
    time_s = trace.times[row]
    if blamed == f.TRUE:
        return f"The flight ends at t = {time_s:.1f} s, before a stay or a window is over. Stay longer."
    if isinstance(blamed, f.Until):
        goal = to_text(f.conjuncts(blamed.right)[0])
        return f"At t = {time_s:.1f} s {to_text(blamed.left)} is broken before the visit ({goal}) is done."
    if isinstance(blamed, f.Compare) and blamed.signal == "time" and done:
        return f"{to_text(done)} is first met at t = {time_s:.1f} s, which breaks {to_text(blamed)}. Get there sooner."
    after = f" after {to_text(done)}" if done else ""
    return f"{to_text(blamed)} is not met in its time{after}; the flight comes closest at t = {time_s:.1f} s."
