"""When a formula holds in continuous time, decided on whole segments: nothing hides between two samples.

Negations are pushed to the atoms, and an atom or its negation holds only with a positive margin, as on samples.
"""

from functools import reduce

from uav_nl2stl.arrays import Floats, kernel
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.trace import Predicate, threshold
from uav_nl2stl.verifier import periods
from uav_nl2stl.verifier.flight import Flight
from uav_nl2stl.verifier.periods import Periods

TOUCH = 1e-7  # a margin this small is a touch; well below the tolerance of <= and >=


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
        if isinstance(formula, f.Always) and formula.interval == f.UNBOUNDED:
            return self.periods(formula.operand) == self._whole
        found = self.periods(formula)
        return bool(found) and found[0][0] == 0

    def periods(self, formula: f.Formula, wanted: bool = True) -> Periods:
        """The times at which the formula (or, if not `wanted`, its negation) holds."""
        match formula:
            case f.Proposition() | f.Region() | f.Compare():
                if (found := self._literals.get((formula, wanted))) is None:
                    found = self._literals[formula, wanted] = self._literal(formula, wanted)
                return found
            case f.Always(operand, interval) | f.Eventually(operand, interval):
                operator = periods.always if isinstance(formula, f.Always) == wanted else periods.eventually
                return operator(self.periods(operand, wanted), interval, self._end_s)
            case f.And(operands) | f.Or(operands):
                if isinstance(formula, f.And) == wanted:
                    return reduce(periods.intersection, [self.periods(operand, wanted) for operand in operands])
                pieces: Periods = []
                for operand in operands:
                    if (found := self.periods(operand, wanted)) == self._whole:
                        return found
                    pieces += found
                return periods.merged(pieces, self._end_s)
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
            found = self._flight.periods_near(signal, atom.entity, -TOUCH if wanted else TOUCH)
        else:
            found = self._flight.periods_of(atom)
        return found if wanted else periods.complement(found, self._end_s)

    def _comparison(self, atom: f.Compare, above: bool) -> Periods:
        level = threshold(atom) + (TOUCH if above else -TOUCH)
        sign, trajectory = (1.0 if above else -1.0), self._flight.trajectory
        if atom.place is None and atom.signal != "clearance":
            values = self._flight.at_corners(atom.signal)
            times = self._flight.height_profile[0] if atom.signal == "altitude" else trajectory[:, 0]
            starts, ends = (values, values) if atom.signal in self._flight.rates else (values[:-1], values[1:])
            return _where_beyond(times, starts, ends, level, sign) if self._end_s else []
        found = self._flight.periods_near(atom.signal, atom.place, level) if level > 0 else []
        return periods.complement(found, self._end_s) if above else found


@kernel
def _where_beyond(times: Floats, starts: Floats, ends: Floats, level: float, sign: float) -> Periods:
    """When a value that is linear on each segment is at least (sign 1) or at most (sign -1) the level."""
    found = [(0.0, 0.0)]
    found.pop()
    for row in range(len(starts)):
        first, last = sign * (starts[row] - level), sign * (ends[row] - level)
        if not (first >= 0 or last >= 0):
            continue
        since, until = times[row], times[row + 1]
        if not (first >= 0 and last >= 0):
            crossing = min(since + (until - since) * first / (first - last), until)
            since, until = (since, crossing) if first >= 0 else (crossing, until)
        if len(found) > 0 and since <= found[-1][1]:
            found[-1] = (found[-1][0], until)
        else:
            found.append((since, until))
    return found
