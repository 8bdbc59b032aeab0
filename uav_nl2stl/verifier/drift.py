"""How likely position error is to carry a flight out of safe space: a Markov chain in PRISM, checked by Storm.

The error on each axis is a stationary Gauss-Markov process, e' = a e + sigma sqrt(1 - a²) w with a = exp(-dt / tau).
Its length r is then a Markov process too: r'² / (sigma² (1 - a²)) is noncentral chi-squared with 3 degrees of freedom.
The chain's state is the step and r. A step is lost when r reaches the room that the flight has then. Since an error
shorter than the room is safe in any direction, the chance of a lost step bounds that of leaving safe space from above.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pydantic import Field
from scipy import stats

from uav_nl2stl.arrays import Floats, Integers
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic import parse
from uav_nl2stl.logic.monitor import robustness_signal
from uav_nl2stl.logic.trace import Predicate, sample_window
from uav_nl2stl.verifier import Flight, FlightTrace, check_formula, standing_rules
from uav_nl2stl.verifier.clauses import InUnit, split
from uav_nl2stl.verifier.verify import speaks_of_landing
from uav_nl2stl.world import World, as_trajectory
from uav_schemas.base import Record
from uav_schemas.errors import InputError, MissingExtraError

__all__ = ["DriftRisk", "ErrorModel", "drift_risk"]

STEPS_PER_CORRELATION = 50
LEVELS_PER_SIGMA = 10
MAX_STEPS = 20_000
_TOP_LEVEL = 7 * LEVELS_PER_SIGMA  # counted as lost whatever the room, so that cutting the tail hides no risk
_BAND = 10  # levels that r may move in a step: five standard deviations
_QUERY = 'P=? [F "lost"]'


@dataclass(frozen=True)
class ErrorModel:
    sigma_m: float = 1.0
    """The standard deviation on each axis."""
    correlation_s: float = 10.0

    def __post_init__(self) -> None:
        if not (0.001 <= self.sigma_m <= 1_000 and 0.1 <= self.correlation_s <= 3_600):
            raise InputError("drift needs a sigma from 0.001 to 1000 m and a correlation time from 0.1 to 3600 s")

    @property
    def step_s(self) -> float:
        return self.correlation_s / STEPS_PER_CORRELATION


class DriftRisk(Record):
    probability: float
    """At least the chance that the flight ever leaves safe space."""
    least_room_m: float
    tightest_s: float
    assumptions: tuple[str, ...]
    prism: str = Field(exclude=True, repr=False)
    """The chain, as PRISM source."""

    def lines(self) -> list[str]:
        """The report, for people."""
        chance = f"at most {math.ceil(self.probability * 1e4) / 1e4:.2%}" if self.probability >= 1e-4 else "below 0.01%"
        return [
            f"Drift: the chance of leaving safe space is {chance}. "
            f"The least room is {self.least_room_m:.2f} m, at t = {self.tightest_s:.1f} s.",
            *(f"  {assumption}" for assumption in self.assumptions),
        ]


def drift_risk(
    trajectory: object,
    world: World,
    stl: f.Formula | str | None = None,
    model: ErrorModel | None = None,
    *,
    land_anywhere: bool = False,
) -> DriftRisk:
    """Safe space is what the standing rules and the prohibitions of `stl` leave."""
    model = model or ErrorModel()
    formula = parse(stl) if isinstance(stl, str) else stl or f.TRUE
    check_formula(formula, world)
    may_land = land_anywhere or speaks_of_landing(formula)
    flight = Flight(as_trajectory(trajectory), world, may_land)
    steps = max(1, math.ceil(flight.duration_s / model.step_s))
    if steps > MAX_STEPS:
        raise InputError(
            f"drift covers {MAX_STEPS * model.step_s:g} s at this correlation time; choose a part to judge"
        )
    edges_s = np.arange(steps) * model.step_s
    times_s: Floats = np.unique(np.concatenate([edges_s, flight.sampled().times, flight.trajectory[:, 0]]))
    room_m = room_along(FlightTrace(flight, times_s), formula, may_land)
    room_by_step_m = np.minimum.reduceat(room_m, np.searchsorted(times_s, edges_s))
    levels = np.clip(np.floor(room_by_step_m / model.sigma_m * LEVELS_PER_SIGMA), 0, _TOP_LEVEL).astype(np.int64)
    prism = _prism_source(levels)
    assumptions = (
        f"The error is Gaussian, {model.sigma_m:g} m on each axis, with a correlation time of {model.correlation_s:g} s"
        f" and no bias; it changes every {model.step_s:g} s.",
        "An error in any direction counts once it is as long as the room, so the figure is an upper bound.",
        "Safe space is set by the standing rules and the mission's prohibitions. Missing a goal or a deadline, limits"
        " that begin after a visit, wind and errors of the map are not counted.",
    )
    return DriftRisk(
        probability=_check(prism),
        least_room_m=max(0.0, room_m.min()),
        tightest_s=times_s[room_m.argmin()],
        assumptions=assumptions,
        prism=prism,
    )


@dataclass(frozen=True)
class _AcrossTheSlope:
    """A trace whose margins of altitude are distances: over a slope, the ground is nearer than it is far below."""

    trace: FlightTrace

    def __len__(self) -> int:
        return len(self.trace)

    def margins(self, atom: Predicate) -> Floats:
        ground = self.trace.flight.world.ground
        if ground is None or not (isinstance(atom, f.Compare) and atom.signal == "altitude"):
            return self.trace.margins(atom)
        east, north = (np.abs(np.diff(ground.heights_m, axis=axis)).max() / ground.cell_m for axis in (1, 0))
        return self.trace.margins(atom) / math.hypot(1.0, east, north)


def room_along(trace: FlightTrace, formula: f.Formula, may_land: bool = False) -> Floats:
    """At each time, how far the position could be off, in any direction, with no prohibition broken."""
    sampled = trace.flight.sampled()
    in_metres, room_m = InUnit(_AcrossTheSlope(trace), "m"), np.full(len(trace), math.inf)
    for clause in (*(rule.formula for rule in standing_rules(trace.flight.world, None, may_land)), *split(formula)):
        for state, (since_s, until_s) in _prohibitions(clause, sampled):
            during = (since_s <= trace.times) & (trace.times <= until_s)
            room_m = np.minimum(room_m, np.where(during, robustness_signal(state, in_metres), math.inf))
    return room_m


def _prohibitions(clause: f.Formula, trace: FlightTrace) -> list[tuple[f.Formula, f.Interval]]:
    """The states that a clause demands throughout an interval."""
    if isinstance(clause, f.Not) and isinstance(clause.operand, f.Eventually):
        clause = f.Always(f.Not(clause.operand.operand), clause.operand.interval)
    if isinstance(clause, f.Always) and not f.is_temporal(clause.operand):
        return [(clause.operand, clause.interval)]
    if isinstance(clause, f.Until) and not f.is_temporal(clause.left):
        return [(clause.left, f.Interval(0.0, _lifted_s(clause, trace, 0)))]
    return []


def _lifted_s(until: f.Until, trace: FlightTrace, row: int) -> float:
    """When "avoid this until that" is over: after the last step that repeats its guard."""
    row += sample_window(until.interval, len(trace))[0]
    met = np.flatnonzero(robustness_signal(until.right, trace)[row:] > 0)
    if len(met) == 0:
        return math.inf
    row += int(met[0])
    ends_s = [float(trace.times[row])]
    for part in f.conjuncts(until.right):
        if isinstance(part, f.Until):
            ends_s.append(_lifted_s(part, trace, row))
        elif until.left in f.walk(part):
            ends_s.append(math.inf)
    return max(ends_s)


def _prism_source(room_levels: Integers) -> str:
    radii = (np.arange(_TOP_LEVEL + 1) + 0.5) / LEVELS_PER_SIGMA
    kept = math.exp(-1 / STEPS_PER_CORRELATION)
    variance = 1 - kept**2
    # Densities at the levels' centres, not their integrals over the levels, which would add a diffusion of their own.
    moves = radii * stats.ncx2.pdf(radii**2 / variance, 3, (kept * radii[:, None]) ** 2 / variance)
    commands = [f"  [] k=-1 -> {_choice(stats.maxwell.pdf(radii), 0)};"]
    for level, weights in enumerate(moves):
        lowest = max(0, level - _BAND)
        commands.append(f"  [] r={level} & k>=0 & k<last -> {_choice(weights[lowest : level + _BAND + 1], lowest)};")
    changes = np.flatnonzero(np.diff(room_levels, prepend=-1))
    return "\n".join(
        [
            f"// k: the step. r: the length of the position error, in units of sigma / {LEVELS_PER_SIGMA}.",
            f"// Check {_QUERY}",
            "dtmc",
            f"const int last = {len(room_levels) - 1};",
            f"formula room = {_lookup(changes, room_levels[changes])};",
            "module drift",
            "  k : [-1..last] init -1;",
            f"  r : [0..{_TOP_LEVEL}] init 0;",
            *commands,
            "  [] k=last -> true;",
            "endmodule",
            'label "lost" = k>=0 & r>=room;\n',
        ]
    )


def _choice(weights: Floats, lowest: int) -> str:
    chances = weights / weights.sum()
    return " + ".join(f"{chance:.17f}:(r'={lowest + i})&(k'=k+1)" for i, chance in enumerate(chances))


def _lookup(starts: Integers, values: Integers) -> str:
    """A step function of k, as a binary search, so that Storm spends a logarithmic time on each state."""
    if len(starts) == 1:
        return str(values[0])
    half = len(starts) // 2
    return f"(k<{starts[half]} ? {_lookup(starts[:half], values[:half])} : {_lookup(starts[half:], values[half:])})"


def _check(prism: str) -> float:
    try:
        import stormpy
    except ImportError:
        raise MissingExtraError("The drift analysis", "drift") from None
    with TemporaryDirectory() as folder:
        path = Path(folder, "drift.prism")
        path.write_text(prism, encoding="utf-8")
        program = stormpy.parse_prism_program(str(path))
    queries = stormpy.parse_properties(_QUERY, program)
    chain = stormpy.build_model(program, queries)
    return min(1.0, float(stormpy.model_checking(chain, queries[0]).get_value(chain.initial_states[0])))
