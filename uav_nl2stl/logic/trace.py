"""Sampled traces: what the monitors read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import formula as f
from uav_nl2stl.logic.printer import signal_text, to_text

SAMPLES_PER_S = 10
PERIOD_S = 1 / SAMPLES_PER_S

Predicate = f.Proposition | f.Region | f.Compare


class Trace(Protocol):
    def __len__(self) -> int:
        """The number of samples, PERIOD_S apart; at least 1."""

    def margins(self, atom: Predicate) -> Floats:
        """The atom's robustness at each sample: above 0 where it holds."""


@dataclass(frozen=True)
class Signals:
    """A trace given as arrays: by signal (`x`, `dist(a)`) for comparisons, and by their own text for other atoms."""

    values: Mapping[str, Floats]

    def __len__(self) -> int:
        return len(next(iter(self.values.values())))

    def margins(self, atom: Predicate) -> Floats:
        if isinstance(atom, f.Compare):
            return compare_margins(atom, self.values[signal_text(atom)])
        return self.values[to_text(atom)]


def threshold(atom: f.Compare) -> float:
    """The value at which the comparison's robustness is 0."""
    return atom.value + {"<=": f.TOLERANCE, ">=": -f.TOLERANCE}.get(atom.op, 0.0)


def compare_margins(atom: f.Compare, values: Floats) -> Floats:
    return values - threshold(atom) if atom.op[0] == ">" else threshold(atom) - values


def sample_window(interval: f.Interval, length: int) -> tuple[int, int]:
    """The first and last sample offset inside the interval, neither above `length`. First > last means none."""
    low, high = (min(bound * SAMPLES_PER_S, length) for bound in interval)
    return math.ceil(low - 1e-7), math.floor(high + 1e-7)
