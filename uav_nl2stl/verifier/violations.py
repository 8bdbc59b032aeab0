"""A broken clause in words: what the flight did, when, where and by how much."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.monitor import robustness_signal
from uav_nl2stl.logic.printer import to_text
from uav_nl2stl.verifier import periods
from uav_nl2stl.verifier.blame import JUST_AFTER_S, Blame, BlameFinder, negated, places_in
from uav_nl2stl.verifier.clauses import InUnit, unit_of
from uav_nl2stl.verifier.exact import ExactMonitor
from uav_nl2stl.verifier.trace import FlightTrace
from uav_nl2stl.world import geometry
from uav_nl2stl.world.trajectory import positions_at
from uav_nl2stl.world.world import SURFACE_TOLERANCE_M
from uav_schemas.diagnostic import Unit, Violation
from uav_schemas.world import Kind

_PROBES = 33
_EDGE_M = 0.011  # a distance this small only says "inside"
_BEYOND = {
    "altitude": ("dropped below {} m", "rose above {} m"),
    "speed": ("flew slower than {} m/s", "flew faster than {} m/s"),
    "ground_speed": ("flew slower than {} m/s over the ground", "flew faster than {} m/s over the ground"),
    "climb": ("climbed or sank slower than {} m/s", "climbed or sank faster than {} m/s"),
}
"""How a floor and a cap on each signal are broken."""
_MANOEUVRES = {"orbit": "the orbit of", "survey": "the survey of"}


class _Told(NamedTuple):
    text: str
    time_s: float
    amount: float | None = None
    unit: Unit | None = None
    place: str | f.Point | None = None
    until_s: float | None = None


def first_violation(
    formula: f.Formula, trace: FlightTrace, exact: ExactMonitor, proven: Blame | None = None
) -> Violation:
    """For a formula that the flight breaks. Of a log, the first breach that is `proven`, from where it begins."""

    def on_samples(part: f.Formula) -> periods.Periods:
        return periods.periods_where(robustness_signal(part, trace) > 0, trace.times)

    finder = BlameFinder(on_samples if exact.holds(formula) else exact.periods, trace.flight.duration_s)
    blame, teller = finder.blame(formula), _Teller(trace, finder)
    if proven and not proven.is_goal:
        kept_s = [until for _, until in finder.periods(proven.formula) if until < proven.since_s]
        since_s = max([0.0 if blame.is_goal else blame.since_s, *(time_s + JUST_AFTER_S for time_s in kept_s)])
        breach = finder.blame(proven.formula, min(since_s, proven.since_s))
        blame = replace(proven, since_s=breach.since_s, until_s=breach.until_s)
    told = teller.goal(blame) if blame.is_goal else teller.breach(blame)
    t, x, y, z = positions_at(trace.flight.trajectory, np.array([told.time_s]))[0].tolist()
    measured = told.amount is not None and math.isfinite(told.amount)
    return Violation(
        text=told.text,
        t=t,
        x=x,
        y=y,
        z=z,
        until_s=told.until_s,
        amount=told.amount if measured else None,
        unit=told.unit if measured else None,
        place=told.place if isinstance(told.place, str) else None,
    )


def figure(value: float) -> str:
    """To a tenth, or to two digits if that would read as nothing."""
    if 1e-6 <= abs(value) < 0.095:
        return np.format_float_positional(value, precision=2, fractional=False, trim="-")
    return f"{round(value, 1) + 0.0:.10g}"


class _Teller:
    def __init__(self, trace: FlightTrace, finder: BlameFinder) -> None:
        self._trace, self._finder = trace, finder
        self._flight, self._world = trace.flight, trace.flight.world

    def _during(self, since_s: float, until_s: float) -> FlightTrace:
        since_s, until_s = (min(time_s, self._flight.duration_s) for time_s in (since_s, until_s))
        times = self._trace.times
        inner = times[(since_s < times) & (times < until_s)]
        return FlightTrace(self._flight, np.sort(np.append(inner, np.linspace(since_s, until_s, _PROBES))))

    def _name(self, place: str | f.Point) -> str:
        if isinstance(place, f.Point):
            for index in np.flatnonzero(shapely.intersects_xy(self._world.polygons, *place)):
                if (entity := self._world.map.entities[index]).kind is Kind.POINT:
                    return self._world.name_of(entity.id)
            at_home = math.dist(place, self._flight.trajectory[0, 1:3]) < 0.1
            return "home" if at_home else f"the point x {figure(place.x)}, y {figure(place.y)}"
        if self._world.is_group(place):
            return "any " + place.partition(":")[2].replace("_", " ")
        return self._world.name_of(place)

    def _names(self, formula: f.Formula) -> str:
        """The places of a visit. Beside an entity, points only mark its ends."""
        places = places_in(formula)
        return " or ".join(map(self._name, [place for place in places if isinstance(place, str)] or places))

    def breach(self, blame: Blame) -> _Told:
        """The amount is the worst of this first breach."""
        probes = self._during(blame.since_s, blame.until_s)
        literal, conditions = self._culprit(blame.formula, blame.since_s)
        atom = literal.operand if isinstance(literal, f.Not) else literal
        if not isinstance(atom, f.Region | f.Compare) or unit_of(atom) is None:
            return _Told(f"broke {to_text(blame.formula)} at {figure(blame.since_s)} s", blame.since_s)
        margins = robustness_signal(literal, probes)
        row = int(np.argmin(margins))
        amount, unit = max(0.0, -float(margins[row])), unit_of(atom)
        place = self._nearest(atom, probes, 0)
        did, how_much = self._deed(atom, atom is literal, amount, place, blame.since_s)
        if f.Proposition("landing") in conditions and places_in(blame.formula):
            did, how_much = f"landed away from {self._names(blame.formula)}", f"{figure(amount)} m off"
            conditions = []
        again = place is not None and place in places_in(blame.after) and atom is not literal
        text = f"{did}{' again' if again else ''} at {figure(blame.since_s)} s" + (f", {how_much}" if how_much else "")
        lifted_s = min([blame.lifted_s if blame.after else math.inf, *self._opening_times(blame.formula)])
        if math.isfinite(lifted_s):
            text += f", {figure(lifted_s - blame.since_s)} s too soon"
        if near := " and ".join(self._names(each) for each in conditions if set(places_in(each)) - {place}):
            text += f", while at or near {near}"
        if blame.before and places_in(blame.before):
            text += f", before reaching {self._names(blame.before)}"
        elif blame.after and places_in(blame.after) and not again:
            text += f", after {self._names(blame.after)}"
        return _Told(text, blame.since_s, amount, unit, place, blame.until_s)

    @staticmethod
    def _opening_times(state: f.Formula) -> list[float]:
        parts = state.operands if isinstance(state, f.Or) else ()
        return [
            part.value for part in parts if isinstance(part, f.Compare) and (part.signal, part.op) == ("time", ">=")
        ]

    def _culprit(self, state: f.Formula, time_s: float) -> tuple[f.Formula, list[f.Formula]]:
        """The literal that a false state is about, and the conditions under which it binds."""
        match state:
            case f.Implies(left, right):
                literal, conditions = self._culprit(right, time_s)
                return literal, [left, *conditions]
            case f.And(parts):
                return self._culprit(next((p for p in parts if not self._finder.holds(p, time_s)), parts[0]), time_s)
            case f.Or(parts):
                # Exemptions (a take-off, a time, a change of height on the spot) are in no unit or in another one.
                found = [self._culprit(part, time_s) for part in parts]
                probe = self._during(time_s, time_s)

                def rank(literal: f.Formula) -> tuple[int, float]:
                    unit = next((unit_of(atom) for atom in f.atoms(literal)), None)
                    return ("m", "m/s", "s", None).index(unit), -float(robustness_signal(literal, probe)[0])

                return min(found, key=lambda each: rank(each[0]))
            case f.Not(f.Not() | f.And() | f.Or() | f.Implies() as operand):
                return self._culprit(negated(operand), time_s)
        return state, []

    def _nearest(self, atom: f.Region | f.Compare, probes: FlightTrace, row: int) -> str | f.Point | None:
        """The atom's place; of all solids or a whole kind, the nearest."""
        world, place = self._world, next(iter(places_in(atom)), None)
        if isinstance(atom, f.Compare) and atom.signal == "clearance":
            prisms, layers = world.prisms, self._flight.solid_layers
        elif isinstance(atom, f.Compare) and isinstance(place, str) and world.is_group(place):
            prisms = world.prisms if atom.signal == "dist" else world.columns
            layers = [(world.members(place), world.at_all_times)]
        else:
            return place
        point, found = probes.points[row : row + 1], []
        for members, windows in layers:
            while len(members) > 1:
                halves = np.array_split(members, 2)
                members = min(halves, key=lambda half: geometry.clearances(prisms, half, windows, point)[0])
            found += [(geometry.clearances(prisms, members, windows, point)[0], int(index)) for index in members]
        return world.map.entities[min(found)[1]].id if found else None

    def _deed(
        self, atom: f.Region | f.Compare, wanted: bool, amount: float, place: str | f.Point | None, time_s: float
    ) -> tuple[str, str]:
        name, by = self._name(place) if place else "a solid", figure(amount)
        if isinstance(atom, f.Region):
            if wanted:
                return f"{'left' if time_s else 'was outside'} {name}", f"by {by} m"
            verb = "flew over" if atom.relation == "over" else "entered" if time_s else "was inside"
            return f"{verb} {name}", f"{by} m deep"
        is_cap, limit = (atom.op[0] == "<") == wanted, figure(atom.value)
        if atom.signal == "time":
            return ("was still flying", f"{by} s past the limit") if is_cap else ("was too early", f"by {by} s")
        if atom.signal == "altitude" and atom.value == 0 and not is_cap:
            return "met the ground", f"{by} m below it" if amount > _EDGE_M else ""
        if atom.signal in _BEYOND:
            return _BEYOND[atom.signal][is_cap].format(limit), f"by {by} {unit_of(atom)}"
        if atom.signal in ("x", "y", "z"):
            edges = dict(zip("xy", self._world.map.size, strict=True))
            off_map = atom.signal in edges and atom.value == (edges[atom.signal] if is_cap else 0)
            return "left the map" if off_map else f"crossed {atom.signal} = {limit}", f"by {by} m"
        if is_cap:
            return f"left {name}" if atom.value < _EDGE_M else f"went more than {limit} m from {name}", f"by {by} m"
        contact = {"clearance": "hit", "dist": "entered"}.get(atom.signal, "flew over")
        if atom.value < _EDGE_M:
            return f"{contact} {name}", ""
        least_m = atom.value - amount
        return (
            f"came within {limit} m of {name}",
            f"as near as {figure(least_m)} m" if least_m > 1e-4 else f"and {contact} it",
        )

    def goal(self, blame: Blame) -> _Told:
        witness, end_s = blame.formula, self._flight.duration_s
        if witness == f.TRUE:
            short_s = blame.since_s - end_s
            where = f"the stay at {self._names(blame.after)}" if blame.after and places_in(blame.after) else "a wait"
            return _Told(
                f"ended at {figure(end_s)} s, {figure(short_s)} s before {where} was over", end_s, short_s, "s"
            )
        places, met = places_in(witness), self._finder.periods(witness)
        place, name = next(iter(places), None), self._names(witness)
        holding = next((node for node in f.walk(witness) if isinstance(node, f.Always)), None)
        state = _without_holding(witness)
        do, did = self._verbs(state, name)
        follows = blame.after is not None and places_in(blame.after) and self._names(blame.after) != name
        after = f" after {self._names(blame.after)}" if blame.after and follows else ""
        late_s = next((since for since, _ in met if since > blame.until_s), None)
        if late_s is not None and do.startswith(("reach", "land", "meet")):
            by_s = late_s - blame.until_s
            return _Told(f"{did} at {figure(late_s)} s, {figure(by_s)} s late{after}", blame.until_s, by_s, "s", place)
        stays = periods.intersection(self._finder.periods(state), [(blame.since_s, end_s)])
        if holding and math.isfinite(holding.interval.high_s) and stays:
            since_s, until_s = max(stays, key=lambda stay: stay[1] - stay[0])
            stayed_s, needed_s = until_s - since_s, holding.interval.high_s
            text = f"{'lifted off from' if do.startswith('land') else 'left'} {name or to_text(state)}"
            text += f" at {figure(until_s)} s, after {figure(stayed_s)} s of the {figure(needed_s)} s asked for"
            return _Told(text, until_s, max(0.0, needed_s - stayed_s), "s", place)
        at_end = holding is not None and math.isinf(holding.interval.high_s)
        probes = self._during(end_s if at_end else blame.since_s, end_s if at_end else blame.until_s)
        located = f.all_of(part for part in f.conjuncts(state) if not isinstance(part, f.Proposition))
        margins = robustness_signal(located, InUnit(probes, "m"))
        row = int(np.argmax(margins))
        time_s, short_m = float(probes.times[row]), -float(margins[row])
        missed = 0 < short_m < math.inf
        if at_end and missed and name:
            return _Told(f"ended {figure(short_m)} m from {name}, at {figure(end_s)} s", end_s, short_m, "m", place)
        by = f" by {figure(blame.until_s)} s" if blame.until_s < end_s else ""
        text = f"did not {do}{after}{by}"
        if do.startswith("follow") and blame.after and not follows:
            return _Told(f"left {name} at {figure(blame.until_s)} s, before its far end", blame.until_s, place=place)
        if met and met[0][0] < blame.since_s and not do.startswith("leave"):
            return _Told(f"{text}; it did so only before, at {figure(met[0][0])} s", end_s, place=place)
        if do.startswith("land") and (margins > 0).any():
            t, x, y, z = min(probes.points[margins > 0].tolist(), key=lambda point: point[3])
            above_m = z - self._world.surface_m(x, y, z + SURFACE_TOLERANCE_M)
            if above_m > SURFACE_TOLERANCE_M:
                return _Told(f"{text}; it came lowest at {figure(t)} s, {figure(above_m)} m up", t, above_m, "m", place)
            return _Told(f"{text}; it met the surface at {figure(t)} s, but not straight down to rest", t, place=place)
        if missed:
            return _Told(
                f"{text}; it came closest at {figure(time_s)} s, {figure(short_m)} m short", time_s, short_m, "m", place
            )
        return _Told(text, time_s if math.isfinite(short_m) else min(blame.until_s, end_s), place=place)

    @staticmethod
    def _verbs(state: f.Formula, name: str) -> tuple[str, str]:
        """What a visit asks for, as "did not ..." and in the past."""
        atoms = f.atoms(state)
        for word, noun in _MANOEUVRES.items():
            if any(isinstance(atom, f.Manoeuvre) and word in atom.name for atom in atoms):
                return f"complete {noun} {name}", f"completed {noun} {name}"
        if atoms and all(isinstance(atom, f.Compare) and atom.signal == "altitude" for atom in atoms):
            return "reach the height asked for", "reached the height asked for"
        if not name:
            return f"meet {to_text(state)}", f"met {to_text(state)}"
        if f.Proposition("landed") in atoms:
            return f"land at {name}", f"landed at {name}"
        if all(isinstance(part, f.Not) for part in f.conjuncts(state)):
            return f"leave {name}", f"left {name}"
        kinds = {type(place) for place in places_in(state)}
        if kinds == {str, f.Point} and not isinstance(state, f.Or):
            return f"follow {name} from end to end", f"followed {name}"
        return f"reach {name}", f"reached {name}"


def _without_holding(formula: f.Formula) -> f.Formula:
    if isinstance(formula, f.Always):
        return _without_holding(formula.operand)
    return f.with_children(formula, tuple(map(_without_holding, f.children(formula))))
