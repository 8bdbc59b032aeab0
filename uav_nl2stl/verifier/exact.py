"""When a formula holds in continuous time, decided on whole segments: nothing hides between two samples.

Negations are pushed to the atoms, and an atom or its negation holds only with a positive margin, as on samples.
"""

from functools import reduce

import numpy as np

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.trace import Predicate, threshold
from uav_nl2stl.verifier import periods
from uav_nl2stl.verifier.flight import Flight
from uav_nl2stl.verifier.periods import Periods
from uav_nl2stl.verifier.trace import COLUMNS

_TOUCH = 1e-7  # a margin this small is a touch; well below the tolerance of <= and >=


class ExactMonitor:
    def __init__(self, flight: Flight) -> None:
        self._flight = flight
        self._end_s = flight.duration_s
        self._whole: Periods = [(0.0, self._end_s)]
        self._literals: dict[tuple[Predicate, bool], Periods] = {}

    def holds(self, formula: f.Formula) -> bool:
        """Whether the formula holds at t = 0. A flight of one point has no segments to object to."""
        if self._end_s == 0:
            return True
        found = self.periods(formula)
        return bool(found) and found[0][0] == 0

    def periods(self, formula: f.Formula, wanted: bool = True) -> Periods:
        """The times at which the formula (or, if not `wanted`, its negation) holds."""
        match formula:
            case f.Proposition() | f.Region() | f.Compare():
                if (formula, wanted) not in self._literals:
                    self._literals[formula, wanted] = self._literal(formula, wanted)
                return self._literals[formula, wanted]
            case f.Always(operand, interval) | f.Eventually(operand, interval):
                operator = periods.always if isinstance(formula, f.Always) == wanted else periods.eventually
                return operator(self.periods(operand, wanted), interval, self._end_s)
            case f.And(operands) | f.Or(operands):
                parts = [self.periods(operand, wanted) for operand in operands]
                if isinstance(formula, f.And) == wanted:
                    return reduce(periods.intersection, parts)
                return periods.merged((period for part in parts for period in part), self._end_s)
            case f.Not(operand):
                return self.periods(operand, not wanted)
            case f.Implies(left, right):
                return self.periods(f.Or((f.Not(left), right)), wanted)
            case f.Until(left, right, interval):
                found = periods.until(self.periods(left), self.periods(right), interval, self._end_s)
                return found if wanted else periods.complement(found, self._end_s)
            case f.Constant(value):
                return self._whole if value == wanted else []
            case f.Next():
                raise ValueError("X has no meaning in continuous time")

    def _literal(self, atom: Predicate, wanted: bool) -> Periods:
        if isinstance(atom, f.Compare):
            return self._comparison(atom, above=(atom.op[0] == ">") == wanted)
        if isinstance(atom, f.Region) and atom.relation != "active":
            signal = "dist_over" if atom.relation == "over" else "dist"
            found = self._flight.periods_near(signal, atom.entity, -_TOUCH if wanted else _TOUCH)
        else:
            found = self._flight.periods_of(atom)
        return found if wanted else periods.complement(found, self._end_s)

    def _comparison(self, atom: f.Compare, above: bool) -> Periods:
        level = threshold(atom) + (_TOUCH if above else -_TOUCH)
        sign, trajectory = (1.0 if above else -1.0), self._flight.trajectory
        if atom.signal in COLUMNS or atom.signal == "altitude":
            column = COLUMNS.get(atom.signal)
            times, values = self._flight.height_profile if column is None else trajectory[:, [0, column]].T
            margins = sign * (values - level)
            return self._where_positive(times, margins[:-1], margins[1:])
        if atom.signal in self._flight.rates:
            margins = sign * (self._flight.rates[atom.signal] - level)
            return self._where_positive(trajectory[:, 0], margins, margins)
        found = self._flight.periods_near(atom.signal, atom.place, level) if level > 0 else []
        return periods.complement(found, self._end_s) if above else found

    def _where_positive(self, times: Floats, starts: Floats, ends: Floats) -> Periods:
        """The times at which a margin that is linear on each segment is at least 0."""
        if starts.min() >= 0 and ends.min() >= 0:
            return self._whole
        rows = np.flatnonzero((starts >= 0) | (ends >= 0))
        starts, ends = starts[rows], ends[rows]
        since, until = times[rows], times[rows + 1]
        with np.errstate(divide="ignore", invalid="ignore"):
            crossing = since + (until - since) * starts / (starts - ends)
        since, until = np.where(starts >= 0, since, crossing), np.where(ends >= 0, until, crossing)
        return periods.merged(zip(since.tolist(), until.tolist(), strict=True), self._end_s)
