"""What a planner answers."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray


class PlanStatus(StrEnum):
    FOUND = "FOUND"
    INFEASIBLE = "INFEASIBLE"
    """No flight exists on the lattice. That is no proof about continuous flight."""
    TIMEOUT = "TIMEOUT"
    UNSUPPORTED = "UNSUPPORTED"


@dataclass(frozen=True, slots=True, eq=False)
class PlanResult:
    status: PlanStatus
    trajectory: NDArray[np.float64] | None = None
    """Rows of t, x, y, z; present when FOUND."""
    cost_s: float | None = None
    """The flight time; present when FOUND."""
    reason: str = ""
    """Why there is no flight."""
